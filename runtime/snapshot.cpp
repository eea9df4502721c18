#include "runtime/snapshot.hpp"

#include <bit>
#include <ranges>
#include <thread>

#include "runtime/fork.hpp"

namespace onepass::detail {
namespace {

using State = Node::State;

constexpr std::size_t usual_size = 16;

constexpr int state_bits = 2;

/// A thread that takes a node notes which process it is in.
State in_this_process(State state) {
  return static_cast<State>(static_cast<std::uint32_t>(state) | fork_generation << state_bits);
}

State without_process(State state) {
  return static_cast<State>(static_cast<std::uint32_t>(state) % (1U << state_bits));
}

/// Moves a pending node into the state `next` and gives `pending`, or gives the state that it is
/// in.
State try_enter(Node& node, State next) {
  for (;;) {
    State state = node.state.load(std::memory_order_acquire);
    if (state == State::settled) return state;
    if (state == in_this_process(State::claimed)) return State::claimed;
    // Its inputs may be half overwritten.
    if (without_process(state) == State::claimed) {
      raise<ValueError>(
          "eval: another thread was computing this array when the process forked; eval shared "
          "arrays before the fork");
    }
    if (state != in_this_process(State::inspected) &&
        node.state.compare_exchange_strong(state, in_this_process(next)))
      return State::pending;
    std::this_thread::yield();
  }
}

}  // namespace

void Snapshot::Claims::release() {
  for (Node* node : nodes) {
    if (node->is_settled()) continue;
    node->state.store(State::pending);
    node->state.notify_all();
  }
  nodes.clear();
}

Snapshot::Snapshot(std::span<Node* const> roots, std::uint8_t roles) : roles_(roles) {
  entries_.reserve(usual_size);
  // Holding no claim while waiting rules out deadlock.
  for (NodePtr busy; (busy = try_capture(roots)).get() != nullptr;) {
    claims_.release();
    entries_.clear();
    graph_ = Graph(&memory_);
    busy->state.wait(in_this_process(State::claimed));
  }
  find_expiring();
}

/// Gives the node that another thread has claimed, if there is one.
NodePtr Snapshot::try_capture(std::span<Node* const> roots) {
  slots_.assign(2 * usual_size, {});
  slots_used_ = 0;
  claims_.nodes.reserve(roots.size());
  for (Node* root : roots) {
    reserve_slot();
    if (slot(root).node != nullptr) continue;
    const State state = try_enter(*root, State::claimed);
    if (state == State::claimed) return NodePtr(root);
    if (state == State::settled) continue;
    claims_.nodes.push_back(root);
    slot(root).node = root;
  }
  for (Node* root : claims_.nodes) {
    if (NodePtr busy = try_walk(root); busy.get() != nullptr) return busy;
  }
  return {};
}

NodePtr Snapshot::try_walk(Node* root) {
  struct Visit {
    Entry entry;
    GraphNode description{};
    bool is_expanded = false;
  };
  std::pmr::vector<Visit> stack(&memory_);
  std::pmr::vector<Id> finished(&memory_);
  stack.reserve(usual_size);
  finished.reserve(usual_size);
  stack.push_back({{NodePtr(root), {}}});

  while (!stack.empty()) {
    Node& node = *stack.back().entry.node;
    if (stack.back().is_expanded) {
      const std::size_t first = finished.size() - stack.back().description.operand_count;
      add(std::move(stack.back().entry), stack.back().description,
          std::span(finished).subspan(first));
      finished.resize(first);
      finished.push_back(graph_.size() - 1);
      stack.pop_back();
      continue;
    }
    const Slot known = slot(&node);
    if (known.id != no_id) {
      finished.push_back(known.id);
      stack.pop_back();
      continue;
    }
    const bool is_root = known.node != nullptr;
    const State state = is_root ? State::claimed : try_enter(node, State::inspected);
    if (state == State::claimed && !is_root) return NodePtr(&node);

    const struct Inspection {
      Node* node;
      ~Inspection() {
        if (node != nullptr) node->state.store(State::pending, std::memory_order_release);
      }
    } inspection{state == State::pending ? &node : nullptr};

    const std::span<NodePtr> operands = node.operands.view();
    Visit& visit = stack.back();
    visit.is_expanded = true;
    visit.entry.callee = node.callee;
    visit.description = {
        .op = node.op,
        .type = node.type,
        .roles = static_cast<std::uint8_t>(node.roles | roles_ | (is_root ? role::output : 0)),
        .operand_count = static_cast<std::uint32_t>(operands.size()),
        .result = node.result,
        .immediate = node.immediate};
    for (const NodePtr& operand : operands | std::views::reverse) stack.push_back({{operand, {}}});
  }
  return {};
}

void Snapshot::add(Entry&& entry, const GraphNode& description, std::span<const Id> operands) {
  const Node& node = *entry.node;
  const Shape& strides = description.op == Op::view ? node.view_strides : node.strides;

  for (const Id operand : operands) ++entries_[operand].uses;
  const Id id = graph_.add(description, operands, node.shape,
                           has_strides(description.op) ? &strides : nullptr, entry.callee.get());
  reserve_slot();
  slot(&node) = {&node, id};
  entries_.push_back(std::move(entry));
}

Snapshot::Slot& Snapshot::slot(const Node* node) {
  constexpr std::uint64_t golden_ratio = 0x9E37'79B9'7F4A'7C15;
  const std::size_t mask = slots_.size() - 1;
  std::size_t at = reinterpret_cast<std::uintptr_t>(node) * golden_ratio >> std::countl_zero(mask);
  while (slots_[at].node != nullptr && slots_[at].node != node) at = (at + 1) & mask;
  return slots_[at];
}

void Snapshot::reserve_slot() {
  if (2 * ++slots_used_ <= slots_.size()) return;
  const std::pmr::vector<Slot> old =
      std::exchange(slots_, std::pmr::vector<Slot>(4 * slots_.size(), &memory_));
  for (const Slot& each : old) {
    if (each.node != nullptr) slot(each.node) = each;
  }
}

bool Snapshot::is_held_outside(Id id) const {
  return entries_[id].node->references.load(std::memory_order_acquire) > entries_[id].uses + 1;
}

// Users come before operands here, so a reference that another thread is passing downwards is seen
// at one end or the other.
void Snapshot::find_expiring() {
  for (Id id = graph_.size(); id-- > 0;) {
    const Node& node = *entries_[id].node;
    const bool is_doomed =
        node.references.load(std::memory_order_acquire) == entries_[id].doomed_uses + 1;
    entries_[id].is_doomed = is_doomed;
    if (graph_[id].op == Op::buffer) {
      if (is_doomed && node.buffer.use_count() == 1 && node.buffer->is_sole_owner() &&
          node.is_dense())
        graph_.add_role(id, role::expiring);
    } else if (graph_[id].is(role::output) || (is_doomed && !node.is_settled())) {
      for (const Id operand : graph_.operands(id)) ++entries_[operand].doomed_uses;
    }
  }
}

}  // namespace onepass::detail
