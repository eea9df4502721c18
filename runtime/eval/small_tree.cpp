#include "runtime/eval/small_tree.hpp"

#include <algorithm>
#include <bit>

#include "runtime/device/host_memory.hpp"
#include "runtime/device/spans.hpp"
#include "runtime/eval/plans.hpp"
#include "runtime/profile/timed.hpp"
#include "runtime/support/counters.hpp"

namespace onepass::detail::inline runtime {
namespace {

constexpr std::size_t most_nodes = 32;
constexpr std::size_t most_axes = 4;
constexpr std::size_t most_operands = 8;
constexpr std::size_t most_arguments = 128;

/// One of a thread's recent trees. The plan is null if it is not one plain launch.
struct Known {
  std::vector<std::uint64_t> words;
  std::shared_ptr<const CompiledPlan> plan;
};
using KnownTrees = std::array<Known, 32>;

bool is_one_plain_launch(const Plan& plan, Id root) {
  if (plan.launches.size() != 1 || !plan.aliases.empty() || !plan.sites.empty()) return false;
  const Launch& launch = plan.launches[0];
  return launch.results.size() == 1 && launch.results[0].array == root &&
         launch.arguments.size() <= most_arguments;
}

/// A forked child may be the only owner of a node that another thread had half computed.
bool is_unclaimed(const Node& node) {
  return node.state.load(std::memory_order_acquire) == Node::State::pending;
}

/// Its nodes are numbered as in a `Snapshot`, and its words say all that their `Graph` would.
class Tree {
 public:
  /// Unless it is null, a `store` into the span is the last node.
  explicit Tree(const RawSpan* span) : span_(span) {}
  Tree(const Tree&) = delete;
  Tree& operator=(const Tree&) = delete;
  ~Tree() {
    for (std::size_t i = 0; i < borrow_count_; ++i) borrows_[i]->unlock();
  }

  bool capture(Node& root) {
    put(static_cast<std::uint64_t>(kind_of(root.target)));
    if (span_ != nullptr && !claim_if_borrow(root)) return false;
    if (!add(root, most_nodes)) return false;
    if (span_ == nullptr) {
      find_expiring();
    } else {
      put(span_->strides);
    }
    put(std::uint64_t{expiring_} << 1U | (span_ != nullptr ? 1U : 0U));
    return true;
  }

  /// Valid until this thread's next call.
  [[nodiscard]] const CompiledPlan* find_plan(Target target) const {
    auto& trees = per_thread<KnownTrees>();
    std::uint64_t mixed = 0;
    for (const std::uint64_t word : words()) mixed = std::rotl(mixed, 7) + word;
    Known& known = trees[mixed * golden_ratio >> std::countl_zero(trees.size() - 1)];
    if (!std::ranges::equal(known.words, words())) known = learn(target);
    return known.plan.get();
  }

  [[nodiscard]] const Node& node(Id id) const { return *items_[id].node; }

  void run(const CompiledPlan& plan, void* result, bool in_place) const {
    const Launch& launch = plan.launches[0];
    std::array<std::uint64_t, most_arguments> arguments;
    std::ranges::copy(launch.arguments, arguments.begin());
    for (const auto [slot, id, byte_offset, line_bytes, worker_bytes] : launch.bindings) {
      if (id == launch.results[0].array) {
        arguments[slot] = reinterpret_cast<std::uintptr_t>(result) + byte_offset;
      } else if (const Node& input = node(id); input.op == Op::buffer) {
        arguments[slot] = reinterpret_cast<std::uintptr_t>(input.buffer->home().data) +
                          input.byte_offset + byte_offset;
      } else {
        bind_scalar(input.scalar, &arguments[slot]);
      }
    }
    plan.programs[0]->run(launch, {{arguments.data(), launch.arguments.size()}, {}}, in_place);
    counters.launches.fetch_add(1, std::memory_order_relaxed);
  }

 private:
  struct Item {
    Node* node;
    std::uint32_t uses;
    /// A byte for each id, with the first lowest.
    std::uint64_t operands;
  };

  [[nodiscard]] std::span<const std::uint64_t> words() const { return {words_.data(), end_}; }

  void put(std::uint64_t word) { *end_++ = word; }
  void put(const Shape& values) {
    for (const std::int64_t value : values) put(static_cast<std::uint64_t>(value));
  }

  [[gnu::noinline]] bool add_operands(std::span<NodePtr> operands, std::size_t depth_left,
                                      std::uint64_t& ids) {
    if (operands.size() > most_operands || depth_left == 0) return false;
    for (std::size_t i = 0; i < operands.size(); ++i) {
      Node& operand = *operands[i];
      // The count comes first, since another owner could materialise the node and then let go.
      const bool is_private = operand.references.load(std::memory_order_acquire) == 1;
      if (!(is_private && is_unclaimed(operand)) && !operand.is_materialised()) return false;
      std::size_t id = is_private ? count_ : 0;
      while (id < count_ && items_[id].node != &operand) ++id;
      if (id == count_) {
        if (!claim_if_borrow(operand) || !add(operand, depth_left - 1)) return false;
        id = count_ - 1;
      }
      ++items_[id].uses;
      ids |= std::uint64_t{id} << 8 * i;
    }
    return true;
  }

  /// Locks a pending borrow, which other threads can reach although it has one reference.
  bool claim_if_borrow(Node& node) {
    if (!node.is_borrow || node.is_materialised()) return true;
    if (borrow_count_ == most_nodes || node.try_enter(Node::State::locked) != Node::State::pending)
      return false;
    borrows_[borrow_count_++] = &node;
    return true;
  }

  [[nodiscard]] bool may_take(const Node& node) const {
    if (node.shape.size() > most_axes || node.op == Op::take || node.op == Op::store) return false;
    // A fold that outlives the call is stored, so that it runs only once.
    if (node.op != Op::buffer) return span_ == nullptr || !is_fold(node.op);
    const Memory& memory = node.buffer->home();
    return memory.space == nullptr && (span_ == nullptr || !written_.overlaps(memory));
  }

  bool add(Node& node, std::size_t depth_left) {
    std::uint64_t operands = 0;
    const std::span<NodePtr> below = node.operands.view();
    if (!may_take(node) || (!below.empty() && !add_operands(below, depth_left, operands)) ||
        count_ == most_nodes)
      return false;
    items_[count_++] = {&node, 0, operands};
    const auto byte = [](auto value, int place) {
      return static_cast<std::uint64_t>(value) << 8 * place;
    };
    put(byte(node.op, 0) | byte(node.type, 1) | byte(node.roles, 2) | byte(node.shape.size(), 3) |
        byte(below.size(), 4) | byte(node.callee != nullptr, 5));
    put(node.shape);
    if (has_strides(node.op)) put(node.graph_strides());
    if (below.empty()) return true;
    put(operands);
    for (const std::uint64_t word : node.payload.bits()) put(word);
    if (node.callee != nullptr) {
      put(node.callee->hash.low);
      put(node.callee->hash.high);
    }
    return true;
  }

  void find_expiring() {
    for (std::size_t id = 0; id < count_; ++id) {
      const auto& [node, uses, operands] = items_[id];
      if (node->op == Op::buffer && node->references.load(std::memory_order_acquire) == uses &&
          node->has_own_memory())
        expiring_ |= 1U << id;
    }
  }

  [[nodiscard, gnu::noinline]] Known learn(Target target) const {
    Graph graph;
    for (Id id = 0; id < count_; ++id) {
      const auto& [node, uses, packed] = items_[id];
      std::vector<Id> operands(node->operands.view().size());
      for (std::size_t i = 0; i < operands.size(); ++i) operands[i] = packed >> 8 * i & 0xFF;
      graph.add(node->description(), operands, node->shape,
                has_strides(node->op) ? &node->graph_strides() : nullptr, node->callee.get());
      if ((expiring_ >> id & 1U) != 0) graph.add_role(id, role::expiring);
    }
    if (span_ != nullptr) {
      graph.add({Op::store, span_->type}, std::array{graph.size() - 1}, span_->shape,
                &span_->strides);
    }
    const Id root = graph.size() - 1;
    graph.add_role(root, role::output);
    std::shared_ptr<const CompiledPlan> plan = compiled_plan(graph, target, device_for(target));
    return {{words().begin(), words().end()}, is_one_plain_launch(*plan, root) ? plan : nullptr};
  }

  const RawSpan* span_;
  Footprint written_ = span_ != nullptr ? Footprint(*span_) : Footprint();
  std::size_t count_ = 0;
  std::size_t borrow_count_ = 0;
  /// A bit for each id.
  std::uint32_t expiring_ = 0;
  // Clearing these would take as long as filling them.
  std::array<Item, most_nodes> items_;
  std::array<Node*, most_nodes> borrows_;
  std::array<std::uint64_t, (most_nodes + 1) * (6 + 2 * most_axes)> words_;
  std::uint64_t* end_ = words_.data();
};

/// A profile gets its zones from the general way.
bool is_candidate(const Node& root) {
  return !root.is_materialised() && !is_profiling() &&
         device_for(root.target).memory_space() == nullptr;
}

}  // namespace

bool try_evaluate_small(Node& root) {
  if (!is_candidate(root) || root.try_enter(Node::State::locked) != Node::State::pending)
    return false;
  const struct Claim {
    Node& node;
    ~Claim() { node.unlock(); }
  } claim{root};

  std::shared_ptr<Buffer> buffer;
  Shape strides = row_major_strides(root.shape);
  {
    // The tree must let go of the nodes before `materialise` frees them.
    Tree tree(nullptr);
    const CompiledPlan* plan = tree.capture(root) ? tree.find_plan(root.target) : nullptr;
    if (plan == nullptr) return false;
    const auto [array, bytes, reused, is_for_each_worker] = plan->launches[0].results[0];
    buffer = make_recycled<Buffer>(reused != no_id ? tree.node(reused).buffer->in(nullptr, nullptr)
                                                   : allocate_host(bytes));
    tree.run(*plan, buffer->home().data, reused != no_id);
  }
  root.materialise(std::move(buffer), std::move(strides), 0);
  return true;
}

bool try_write_small(Node& root, const RawSpan& span) {
  if (!is_candidate(root) || !is_unclaimed(root)) return false;
  Tree tree(&span);
  const CompiledPlan* plan = tree.capture(root) ? tree.find_plan(root.target) : nullptr;
  if (plan == nullptr) return false;
  tree.run(*plan, span.data, false);
  return true;
}

}  // namespace onepass::detail::inline runtime
