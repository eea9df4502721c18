// A loop that never reads its state would otherwise build a graph without end. The graph is cut in
// the past, between two steps: where the fewest values are alive. That place depends only on the
// graph, so each part of the loop has the same steps, and finds the same program.
#include "runtime/eval/growth.hpp"

#include <algorithm>
#include <bit>

#include "runtime/eval/evaluate.hpp"
#include "runtime/eval/keeping.hpp"

namespace onepass::detail::inline runtime {
namespace {

/// A loop is cut within the first of these many nodes that hold a few steps, so that its nodes stay
/// in cache. Any other graph is cut within the last.
constexpr std::array<Id, 3> spans{1024, 2048, 4096};
constexpr Id max_nodes = spans.back();

/// An eighth more nodes show which values a cut must store.
constexpr Id with_lookahead(Id span) { return span + span / 8; }
/// A graph is measured whenever it may have gained so many nodes.
constexpr Id nodes_between_measures = with_lookahead(spans[0]) + spans[0] / 16;

/// The memory that a graph alone may keep alive, if that is several times its result. Many arrays
/// are the past steps of a loop, which are best used up while they are in cache.
constexpr std::int64_t max_bytes_kept = std::int64_t{256} << 20;
constexpr std::int64_t max_bytes_of_steps = std::int64_t{8} << 20;
constexpr std::int64_t several = 4;
/// The elements from which on a small part of an array counts as all of it.
constexpr std::int64_t least_sampled = 1 << 16;

/// What the thread has made so far: nodes, and bytes in arrays. The counts may wrap around.
struct Clock {
  std::uint32_t nodes = 0;
  std::uint64_t bytes = 0;

  [[nodiscard]] std::uint32_t mebibytes() const { return static_cast<std::uint32_t>(bytes >> 20U); }
};

constinit thread_local Clock made;
constexpr std::uint32_t counted = UINT32_MAX;

void set_growth(Node& node, std::uint32_t nodes, std::uint32_t mebibytes_before) {
  node.growth.nodes.store(nodes, std::memory_order_relaxed);
  node.growth.nodes_made.store(made.nodes, std::memory_order_relaxed);
  node.growth.mebibytes_made.store(mebibytes_before, std::memory_order_relaxed);
}

bool is_loop_state(const Node& node) {
  return is_write(node.op) ||
         node.succession.load(std::memory_order_relaxed) != Node::Succession::none;
}

/// A log of a little from each step keeps all those steps pending, and they would be stored at once
/// or computed again. So each entry counts as the array that it comes from.
[[gnu::noinline]] void note_samples(Node& node, Clock& clock) {
  bool is_log = is_write(node.op);
  std::uint8_t bits = 0;
  for (const NodePtr& operand : node.operands.view()) {
    if (operand->is_materialised()) continue;
    const bool is_sampled = is_loop_state(*operand) &&
                            element_count(operand->shape) >= least_sampled &&
                            operand->bytes() / several > node.bytes();
    is_log |= !is_sampled && is_loop_state(*operand);
    bits = std::max(bits, is_sampled ? static_cast<std::uint8_t>(
                                           std::bit_width<std::uint64_t>(operand->bytes()))
                                     : operand->sampled_bits);
  }
  const std::int64_t bytes = (std::int64_t{1} << bits) / 2;
  if (bytes / several <= node.bytes()) return;
  if (is_log) clock.bytes += bytes;
  node.sampled_bits = is_log ? 0 : bits;
}

/// The memory that would be freed with the graph.
struct Kept {
  Kept() = default;
  explicit Kept(const Snapshot& snapshot) {
    const Graph& graph = snapshot.graph();
    for (Id id = 0; id < graph.size(); ++id) {
      const Op op = graph[id].op;
      // A scan or sort is stored before what reads it can run, and so may all others be.
      const bool is_staged = op == Op::scan || op == Op::rolling || is_sort(op);
      if (!is_staged && (op != Op::buffer || snapshot.is_held_outside(id))) continue;
      const Node& node = snapshot.node(id);
      if (!is_staged && node.buffer->is_borrowed()) continue;
      const std::int64_t own = is_staged ? node.bytes()
                                         : static_cast<std::int64_t>(node.buffer->home().bytes) /
                                               node.buffer.use_count();
      bytes += own;
      if (is_staged || node.buffer.use_count() == 1) ++arrays;
    }
    add_sampled(snapshot);
  }

  /// Adds the past states of a loop that a much smaller root reads directly.
  void add_sampled(const Snapshot& snapshot) {
    const Graph& graph = snapshot.graph();
    const Id root = graph.size() - 1;
    std::vector<bool, Recycler<bool>> is_reached(graph.size(), false);
    is_reached[root] = true;
    for (Id id = graph.size(); id-- > 0;) {
      if (!is_reached[id] || !snapshot.is_pending(id)) continue;
      const Node& node = snapshot.node(id);
      if (node.bytes() / several <= snapshot.node(root).bytes() || !is_loop_state(node) ||
          graph.count(id) < least_sampled) {
        for (const Id operand : graph.operands(id)) is_reached[operand] = true;
      } else if (!snapshot.is_held_outside(id)) {
        bytes += node.bytes();
        ++arrays;
      }
    }
  }

  [[nodiscard]] bool is_too_much_for(const Node& root) const {
    return bytes / several > root.bytes() &&
           bytes > (arrays >= 2 * several ? max_bytes_of_steps : max_bytes_kept);
  }

  std::int64_t bytes = 0;
  std::int64_t arrays = 0;
};

class Cutter {
 public:
  explicit Cutter(Snapshot& snapshot) : snapshot_(snapshot), graph_(snapshot.graph()) {
    if (graph_.contains(Op::take)) find_fully_checked(graph_, false, is_checked_);
  }

  /// Storing it unasked could take vast memory, or raise an error that the user has guarded
  /// against.
  [[nodiscard]] bool is_fragile(Id id) const {
    const std::uint8_t marks = snapshot_.node(id).marks;
    return (marks & mark::window) != 0 ||
           ((marks & mark::unguarded) != 0 && (is_checked_.empty() || !is_checked_[id]));
  }

  /// How many nodes to evaluate, at most `span`, or 0 if no place will do. Among equally narrow
  /// places, the end of a step is the one whose values are read most. In a loop, that place recurs.
  [[nodiscard]] Id find_narrowest(Id span) const {
    constexpr std::int64_t value_cost = 1 << 16;
    constexpr std::int64_t widest = 64;
    const Id first = span / 2;
    // By place: how the cost of a cut there differs from that of the place before.
    std::vector<std::int64_t> changes(graph_.size() + 1, 0);
    std::vector<Id> last_users(graph_.size(), 0);
    const auto add = [&](Id value, Id user, std::int64_t cost) {
      changes[value + 1] += cost;
      changes[user + 1] -= cost;
    };
    for (Id user = graph_.size(); user-- > first;) {
      for (const Id value : graph_.operands(user)) {
        if (!is_state(value)) continue;
        add(value, user, -1);
        if (last_users[value] != 0) continue;
        last_users[value] = user;
        add(value, user,
            value_cost * (is_fragile(value)              ? widest
                          : graph_[value].op == Op::view ? 2
                                                         : 1));
      }
    }
    // The places with the least cost.
    Id earliest = 0;
    Id latest = 0;
    int count = 0;
    std::int64_t least = widest * value_cost - value_cost / 2;
    std::int64_t cost = 0;
    for (Id place = 0; place <= span; ++place) {
      cost += changes[place];
      if (place < first || cost == 0 || cost > least || !is_state(place - 1)) continue;
      const Family* family = snapshot_.node(place).family;
      if (family != nullptr && family == snapshot_.node(place - 1).family) continue;
      if (std::exchange(least, cost) != cost) count = 0;
      if (count++ == 0) earliest = place;
      latest = place;
    }
    const bool recurs = count >= 3 && latest - earliest >= first / 2;
    return recurs || span == max_nodes ? latest : 0;
  }

  /// Makes outputs of the values before `place` that are needed after it.
  void cut(Id place) {
    std::vector<bool> is_needed(place, false);
    is_needed[place - 1] = true;
    for (Id user = place; user < graph_.size(); ++user) {
      for (const Id value : graph_.operands(user)) {
        if (value < place && is_state(value)) is_needed[value] = true;
      }
    }
    // What something else holds is the rest of the loop's state, and would keep the history alive.
    // An old version of an array is not: storing it would copy all that the next write leaves
    // alone.
    std::vector<bool> is_superseded(place, false);
    std::int64_t bytes = 0;
    for (Id id = place; id-- > 0;) {
      if (is_write(graph_[id].op)) is_superseded[graph_.operands(id)[0]] = true;
      if (is_needed[id] || (is_superseded[id] && is_write(graph_[id].op)) || !is_state(id) ||
          !snapshot_.is_held_outside(id) || is_fragile(id))
        continue;
      const Node& node = snapshot_.node(id);
      is_needed[id] =
          node.family != nullptr || bytes <= most_unasked_bytes(node.bytes()) - node.bytes();
      if (is_needed[id]) bytes += node.bytes();
    }
    for (Id id = place; id < graph_.size(); ++id) {
      if (snapshot_.is_pending(id))
        set_growth(snapshot_.node(id), std::min(id - place + 1, spans[0]), made.mebibytes());
    }
    snapshot_.truncate(place);
    for (Id id = 0; id < place; ++id) {
      if (is_needed[id]) snapshot_.keep(id);
    }
  }

 private:
  /// A generated array is cheap to compute again, and may belong to another target.
  [[nodiscard]] bool is_state(Id id) const {
    return snapshot_.is_pending(id) && !snapshot_.node(id).runs_anywhere;
  }

  Snapshot& snapshot_;
  const Graph& graph_;
  std::vector<bool> is_checked_;
};

/// Without `counts_nodes` only the memory matters, so that where a loop is cut does not depend on
/// it.
[[gnu::noinline]] void measure(Node& root, bool counts_nodes, bool counts_bytes) {
  root.marks &= ~mark::overdue;
  Snapshot snapshot(std::array{&root});
  const Id size = snapshot.graph().size();
  const Kept kept = counts_bytes ? Kept(snapshot) : Kept();
  const bool keeps_too_much = kept.is_too_much_for(root);
  const auto span = std::find_if(spans.rbegin(), spans.rend(),
                                 [&](Id nodes) { return with_lookahead(nodes) <= size; });
  const bool is_long = counts_nodes && span != spans.rend();
  if (keeps_too_much || is_long) {
    Cutter cutter(snapshot);
    Id place = keeps_too_much ? 0 : cutter.find_narrowest(*span);
    if (place == 0 && (keeps_too_much || *span == max_nodes)) {
      const bool can_wait =
          cutter.is_fragile(size - 1) && size <= 2 * max_nodes && kept.bytes <= 2 * max_bytes_kept;
      if (can_wait) root.marks |= mark::overdue;
      place = can_wait ? 0 : size;
    }
    if (place > 0) {
      cutter.cut(place);
      return evaluate(snapshot, root.target);
    }
  }
  for (Id id = 0; id < size; ++id) {
    if (!snapshot.is_pending(id)) continue;
    Node& node = snapshot.node(id);
    if (counts_nodes) set_growth(node, is_long ? 0 : id + 1, made.mebibytes());
    node.growth.mebibytes_made.store(made.mebibytes(), std::memory_order_relaxed);
  }
}

}  // namespace

void note_stored(std::int64_t bytes) { made.bytes += bytes; }

void limit_growth(Node& node) {
  // The sum over the operands counts shared work several times. All that the thread has made since
  // an operand was counted has it once, but has other graphs too. The lesser of the two serves.
  Clock& clock = made;
  const std::uint32_t now = clock.mebibytes();
  std::uint32_t own = 1;
  std::uint32_t sum = 0;
  std::uint32_t by_age = 0;
  std::uint32_t mebibytes = 0;
  const bool shrinks = node.op == Op::view || node.op == Op::reduce || node.op == Op::take;
  bool may_sample = false;
  if (is_fold(node.op) || is_sort(node.op)) clock.bytes += node.bytes();
  for (const NodePtr& operand : node.operands.view()) {
    if (operand->is_materialised()) {
      // A leaf with more references is probably in the graph already.
      if (operand->references.load(std::memory_order_relaxed) <= 2) ++own;
      // An array's bytes count once, which its own `nodes` remembers.
      if (operand->op == Op::buffer &&
          operand->growth.nodes.load(std::memory_order_relaxed) != counted) {
        operand->growth.nodes.store(counted, std::memory_order_relaxed);
        // A view of an array with few other views keeps all of it alive.
        clock.bytes +=
            operand->buffer.use_count() <= 2 ? operand->buffer->home().bytes : operand->bytes();
      }
      continue;
    }
    may_sample |=
        operand->sampled_bits != 0 || (shrinks && element_count(operand->shape) >= least_sampled);
    const Node::Growth& growth = operand->growth;
    const std::uint32_t nodes =
        std::min(growth.nodes.load(std::memory_order_relaxed), nodes_between_measures);
    const std::uint32_t age = clock.nodes - growth.nodes_made.load(std::memory_order_relaxed);
    sum = std::min(sum + nodes, nodes_between_measures);
    by_age = std::max(by_age, nodes + std::min(age, nodes_between_measures));
    mebibytes = std::max(mebibytes, now - growth.mebibytes_made.load(std::memory_order_relaxed));
  }
  if (may_sample) note_samples(node, clock);
  clock.nodes += own;
  const std::uint32_t nodes = std::min(own + std::min(sum, by_age), nodes_between_measures);
  set_growth(node, nodes, now - mebibytes);

  const std::int64_t bytes = std::int64_t{mebibytes + clock.mebibytes() - now} << 20U;
  const bool may_keep_much = bytes > max_bytes_of_steps && bytes / several > node.bytes();
  const bool ends_wait =
      (node.marks & (mark::overdue | mark::window | mark::unguarded)) == mark::overdue;
  const bool counts_nodes = nodes == nodes_between_measures || ends_wait;
  if ((counts_nodes || may_keep_much) && node.scope == 0)
    measure(node, counts_nodes, mebibytes > 0 || may_keep_much || ends_wait);
}

}  // namespace onepass::detail::inline runtime
