// A loop that never reads its state would otherwise build a graph without end. The cuts depend only
// on the graph, so they fall at the same places on each iteration and the kernels are used again.
#include "runtime/eval/growth.hpp"

#include <algorithm>

#include "ir/planner/estimates.hpp"
#include "runtime/eval/evaluate.hpp"

namespace onepass::detail::inline runtime {
namespace {

constexpr Id max_nodes = 4096;
constexpr std::int64_t max_bytes_kept = std::int64_t{256} << 20;
/// Charged to each node, so that the graph is also measured after this share of `max_nodes`.
constexpr std::int64_t node_charge = max_bytes_kept / (max_nodes / 4);

/// Storing it unasked could take vast memory, or raise an error that the user has guarded against.
bool is_fragile(const Node& node) { return (node.marks & (mark::window | mark::unguarded)) != 0; }

/// A generated array is cheap to compute again, and may belong to another target.
bool is_state(const Snapshot& snapshot, Id id) {
  const Node& node = snapshot.node(id);
  return !node.runs_anywhere && !is_fragile(node) && snapshot.is_held_outside(id);
}

/// The nodes to evaluate: none, or the root and all other pending ones that something else holds.
/// Those are the rest of the loop's state, and would keep the whole history alive.
std::vector<NodePtr> find_cut(const Snapshot& snapshot, Node& root) {
  const Graph& graph = snapshot.graph();
  std::int64_t kept = 0;
  for (Id id = 0; id < graph.size(); ++id) {
    const Node& node = snapshot.node(id);
    if (graph[id].op == Op::buffer && !node.buffer->is_borrowed() && !snapshot.is_held_outside(id))
      kept += std::min(node.bytes(), static_cast<std::int64_t>(node.buffer->home().bytes));
    // A scan is stored before what reads it can run, and so may all others be.
    if (graph[id].op == Op::scan || graph[id].op == Op::rolling) kept += node.bytes();
  }
  std::vector<NodePtr> cut;
  if (graph.size() <= max_nodes && (kept <= max_bytes_kept || kept / 4 <= root.bytes())) return cut;
  if (is_fragile(root) && graph.size() <= 2 * max_nodes && kept <= 2 * max_bytes_kept) {
    root.marks |= mark::overdue;
    return cut;
  }
  for (Id id = 0; id < graph.size(); ++id) {
    Node& node = snapshot.node(id);
    if (graph[id].operand_count > 0 && (is_state(snapshot, id) || &node == &root))
      cut.emplace_back(&node);
  }
  return cut;
}

/// Walks the graph under `root`. Where operands are shared, the estimate of growth doubles at each
/// level, so the next walk is put off until enough levels have been added to pay for it.
std::vector<NodePtr> measure(Node& root) {
  constexpr std::int64_t visits_per_level = 16;
  root.marks &= ~mark::overdue;
  const Snapshot snapshot(std::array{&root}, 0);
  root.patience = std::min<std::int64_t>(snapshot.graph().size(), max_bytes_kept / root.bytes()) /
                  visits_per_level;
  return find_cut(snapshot, root);
}

}  // namespace

void note_computed(const Snapshot& snapshot) {
  if (!snapshot.has_survivors()) return;
  for (Id id = 0; id < snapshot.graph().size(); ++id) {
    if (snapshot.graph()[id].operand_count == 0) continue;
    // A count that is lost to another thread only delays or hastens a store.
    std::atomic<std::uint8_t>& times = snapshot.node(id).times_computed;
    times.store(std::min(times.load(std::memory_order_relaxed) + 1, UINT8_MAX),
                std::memory_order_relaxed);
  }
}

std::vector<NodePtr> find_lagging_state(const Snapshot& snapshot) {
  if (!snapshot.has_survivors()) return {};
  const Graph& graph = snapshot.graph();
  const auto age = [&](Id id) {
    return snapshot.node(id).times_computed.load(std::memory_order_relaxed);
  };
  std::optional<Estimates> estimates;
  const auto is_kept_fold = [&](Id id) {
    if (!is_fold(graph[id].op) || snapshot.is_dead(id)) return false;
    if (!estimates) estimates.emplace(graph);
    return estimates->is_worth_keeping(id, age(id) > 0);
  };
  std::vector<NodePtr> state;
  std::vector<bool> has_history;
  for (Id id = 0; id < graph.size(); ++id) {
    if (graph[id].operand_count == 0) continue;
    // Work stands on older work that has lost its name, as after `x = f(x)`.
    const auto is_history = [&](Id operand) {
      return (!has_history.empty() && has_history[operand]) ||
             (graph[operand].operand_count > 0 && age(operand) > age(id) &&
              !snapshot.is_held_outside(operand));
    };
    const bool stands_on_history = std::ranges::any_of(graph.operands(id), is_history);
    if (stands_on_history) {
      has_history.resize(graph.size());
      has_history[id] = true;
    }
    if (graph[id].is(role::output)) continue;
    if (is_kept_fold(id) || (stands_on_history && is_state(snapshot, id)))
      state.emplace_back(&snapshot.node(id));
  }
  return state;
}

void limit_growth(Node& node) {
  // A shared operand counts once for each way down to it, so this errs towards measuring early.
  std::int64_t growth = is_fold(node.op) ? std::min(node.bytes(), max_bytes_kept) : 0;
  for (const NodePtr& operand : node.operands.view()) {
    const bool is_materialised = operand->is_materialised();
    growth += node_charge + (is_materialised ? std::min(operand->bytes(), max_bytes_kept)
                                             : operand->unchecked_growth);
    if (!is_materialised) node.patience = std::max(node.patience, operand->patience - 1);
  }
  const bool ends_wait = (node.marks & mark::overdue) != 0 && !is_fragile(node);
  if (!ends_wait && (growth < max_bytes_kept || node.patience > 0)) {
    node.unchecked_growth = std::min(growth, max_bytes_kept);
    return;
  }
  const std::vector<NodePtr> cut = measure(node);
  std::vector<Node*> nodes(cut.size());
  std::ranges::transform(cut, nodes.begin(), &NodePtr::get);
  evaluate(nodes);
}

}  // namespace onepass::detail::inline runtime
