// A call that is made again and again builds the same nodes each time. Checking them against the
// graph of a recent program is much quicker than copying them out and looking the copy up.
#include "runtime/eval/program.hpp"
#include "runtime/eval/snapshot.hpp"

namespace onepass::detail::inline runtime {
namespace {

/// Whether the node is what the graph has at `id`, apart from its operands and roles.
[[gnu::always_inline]] inline bool is_like(const Node& node, const Program& program, Id id) {
  const GraphNode& wanted = program.graph[id];
  return node.op == wanted.op && node.type == wanted.type && node.payload == wanted.payload &&
         program.graph.has_sizes(id, node.shape, node.strides) &&
         (wanted.callee == no_id ||
          (node.callee != nullptr && node.callee->hash == program.callees[wanted.callee]));
}

}  // namespace

// This goes from the roots down, so it sees all users of a node first. A node whose references are
// all uses can be reached only through the roots, and needs no claim.
bool Snapshot::try_matching(std::span<Node* const> roots, const Program& program,
                            std::uint8_t roles) {
  const Graph& graph = program.graph;
  if (roots.size() != program.roots.size() || graph.has_writes()) return false;
  // A first look, which may read only what never changes in a node.
  const Node& last = *roots.back();
  const GraphNode& top = graph[program.roots.back()];
  if (last.type != top.type || last.shape.size() != top.rank ||
      last.is_private != (top.op == Op::store))
    return false;
  FlatList<Entry>& entries = tables_->entries;
  for (Id id = 0; id < graph.size(); ++id) entries.emplace_back();
  for (std::size_t i = 0; i < roots.size(); ++i) {
    Node& root = *roots[i];
    if (!root.is_private && root.try_enter(Node::State::locked) != Node::State::pending)
      return false;
    Entry& entry = entries[program.roots[i]];
    entry.node = &root;
    entry.is_root = true;
    entry.is_claimed = !root.is_private;
  }

  for (Id id = graph.size(); id-- > 0;) {
    Entry& entry = entries[id];
    if (entry.node == nullptr) return false;
    Node& node = *entry.node;
    const GraphNode& wanted = graph[id];
    entry.is_pending = wanted.operand_count > 0;
    entry.is_dead = !entry.is_root && node.references.load(std::memory_order_acquire) == entry.uses;
    if (!entry.is_pending) {
      if (!node.is_materialised() || !is_like(node, program, id)) return false;
      if (!entry.is_dead && tables_->note_leaf(node, id) != id) return false;
      const bool expires = entry.is_dead && node.op == Op::buffer && node.has_own_memory(0);
      if (wanted.roles != (roles | (expires ? role::expiring : 0))) return false;
      continue;
    }
    const bool is_ours =
        entry.is_root ||
        (entry.is_dead && node.state.load(std::memory_order_acquire) == Node::State::pending);
    if (!is_ours || node.is_borrow || node.family != nullptr || !is_like(node, program, id) ||
        (wanted.roles & ~role::output) != (node.roles | roles) ||
        node.operands.view().size() != wanted.operand_count)
      return false;
    const NodePtr* operand = node.operands.view().data();
    for (const Id place : graph.operands(id)) {
      Node* const found = (operand++)->get();
      Entry& below = entries[place];
      if (below.node != nullptr && below.node != found) return false;
      below.node = found;
      ++below.uses;
    }
  }
  return true;
}

Snapshot::Snapshot(std::span<Node* const> roots, Device& device, std::uint8_t roles) {
  const auto suits = [&](const Program& program) {
    if (try_matching(roots, program, roles)) return true;
    if (!tables_->entries.empty()) tables_->clear();
    return false;
  };
  program_ = find_recent(device, std::cref(suits));
  if (program_ == nullptr) walk(roots, nullptr);
}

}  // namespace onepass::detail::inline runtime
