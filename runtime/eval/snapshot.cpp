#include "runtime/eval/snapshot.hpp"

#include <algorithm>
#include <ranges>

namespace onepass::detail::inline runtime {

using State = Node::State;

void Snapshot::Tables::clear() {
  for (const Visit& visit : visits | std::views::reverse) {
    if (visit.is_claimed) visit.node->enter(State::pending);
  }
  // Operands go first: once a node is free, another thread may materialise it and so drop them.
  for (const Entry& entry : entries) {
    if (entry.is_claimed) entry.node->unlock();
  }
  for (const Entry& entry : entries) {
    if (entry.is_retained) release(entry.node);
  }
  for (const Visit& visit : visits) {
    if (visit.is_retained) release(visit.node);
  }
  if (!many_leaves.empty()) many_leaves.clear();
  few_leaves.clear();
  graph.clear();
  entries.clear();
  callees.clear();
  visits.clear();
  finished.clear();
}

Id Snapshot::Tables::note_among_many(const Node& leaf, Id id) {
  return many_leaves.try_emplace(&leaf, id).first->second;
}

/// Adds nodes to the tables, depth first.
class Snapshot::Walk {
 public:
  Walk(Tables& tables, const Boundary* boundary) : tables_(tables), boundary_(boundary) {}

  /// Adds the work under the root, whose id is then the last of `finished`. Gives the first node
  /// that another thread has claimed, or null on success.
  NodePtr from(Node& root) const {
    tables_.finished.clear();
    const Found found = visit(root, true);
    if (found != Found::pending) return found == Found::busy ? NodePtr(&root) : NodePtr();
    do {
      // Copies, since a visit to an operand may move the stack.
      const Node& node = *tables_.visits.back().node;
      const NodePtr* next = tables_.visits.back().next;
      const NodePtr* const end = tables_.visits.back().end;
      Found last = Found::added;
      while (next != end && last == Found::added) last = visit(**next++, false);
      if (last == Found::busy) return next[-1];
      if (last == Found::pending) {
        tables_.visits.end()[-2].next = next;
        continue;
      }
      end_visit();
      if (node.family == nullptr) [[likely]]
        continue;
      if (NodePtr busy = add_siblings(node); busy.get() != nullptr) return busy;
    } while (!tables_.visits.empty());
    return {};
  }

 private:
  enum class Found : std::uint8_t { added, pending, busy };

  /// Adds a leaf, finds a node that was added before, or begins a visit.
  [[gnu::always_inline]] Found visit(Node& node, bool is_root) const {
    // Another thread may have the very handle of a root, unless that is private.
    const bool is_shared =
        (is_root && !node.is_private) || node.references.load(std::memory_order_acquire) > 1;
    State state = node.state.load(std::memory_order_acquire);
    if (state != State::materialised && (boundary_ == nullptr || !(*boundary_)(node))) {
      if (state != State::pending) {
        const Id id = node.place.load(std::memory_order_relaxed);
        if (id < tables_.entries.size() && tables_.entries[id].node == &node) {
          tables_.finished.push_back(id);
          return Found::added;
        }
      }
      const bool must_claim =
          is_shared || state != State::pending || node.is_borrow || node.family != nullptr;
      // Nothing may fail between claiming the node and noting that.
      tables_.visits.reserve_one();
      if (must_claim) state = node.try_enter(State::inspected);
      if (state == State::pending) [[likely]] {
        const std::span<NodePtr> operands = node.operands.view();
        tables_.visits.emplace_back(&node, operands.data(), operands.data() + operands.size(),
                                    static_cast<std::uint32_t>(operands.size()), must_claim, false);
        return Found::pending;
      }
      if (state != State::materialised) return Found::busy;
    }
    tables_.finished.push_back(add_leaf(node, is_shared));
    return Found::added;
  }

  [[gnu::always_inline]] Id add_leaf(Node& node, bool is_shared) const {
    const Id id = tables_.graph.size();
    if (const Id known = is_shared ? tables_.note_leaf(node, id) : id; known != id) return known;
    tables_.entries.emplace_back(&node);
    if (boundary_ != nullptr && (!node.is_materialised() || node.op == Op::buffer)) [[unlikely]]
      return add_as_buffer(node);
    return tables_.graph.add(node.op, node.type, 0, {}, {}, node.shape, node.strides, nullptr);
  }

  [[gnu::noinline]] Id add_as_buffer(const Node& node) const {
    return tables_.graph.add({Op::buffer, node.type}, {}, node.shape,
                             row_major_strides(node.shape));
  }

  /// Adds the node of the latest visit. Its operands are the last entries of `finished`, and it
  /// replaces them there.
  [[gnu::always_inline]] void end_visit() const {
    const Visit& visit = tables_.visits.back();
    Node& node = *visit.node;
    const std::span<const Id> operands(tables_.finished.end() - visit.count, visit.count);
    for (const Id operand : operands) ++tables_.entries[operand].uses;
    const Id id = tables_.graph.add(node.op, node.type, node.roles, node.payload, operands,
                                    node.shape, node.strides, node.callee.get());
    node.place.store(id, std::memory_order_relaxed);
    Entry& entry = tables_.entries.emplace_back(&node);
    entry.is_pending = true;
    entry.is_retained = visit.is_retained;
    entry.is_claimed = visit.is_claimed;
    tables_.visits.pop_back();
    tables_.finished.pop_back(operands.size());
    tables_.finished.push_back(id);
  }

  /// Adds the other pending results of the node's loop or call, which have the same operands.
  [[gnu::noinline]] NodePtr add_siblings(const Node& node) const {
    const Id first = tables_.finished.back();
    for (Node* member : node.family->members) {
      if (member == &node || !member->try_retain()) continue;
      NodePtr sibling = NodePtr::adopt(member);
      tables_.visits.reserve_one();
      const State state = member->try_enter(State::inspected);
      if (state == State::materialised) continue;
      if (state != State::pending) return sibling;
      tables_.visits.push_back(
          {sibling.detach(), nullptr, nullptr, tables_.graph[first].operand_count, true, true});
      tables_.finished.append(tables_.graph.operands(first));
      end_visit();
      tables_.finished.pop_back();
    }
    return {};
  }

  Tables& tables_;
  const Boundary* const boundary_;
};

void Snapshot::walk(std::span<Node* const> roots, const Boundary* boundary) {
  Tables& tables = *tables_;
  for (std::size_t next = 0; next < roots.size();) {
    Node& root = *roots[next++];
    if (root.is_materialised()) continue;
    // Claiming nothing while waiting rules out deadlock.
    if (const NodePtr busy = Walk(tables, boundary).from(root); busy.get() != nullptr) {
      tables.clear();
      busy->await_unlock();
      next = 0;
    } else if (const Id id = tables.finished.back(); tables.entries[id].is_pending) {
      tables.entries[id].is_root = true;
      tables.graph.add_role(id, role::output);
    }
  }
}

bool Snapshot::is_held_outside(Id id) const {
  const Entry& entry = tables_->entries[id];
  return entry.node->references.load(std::memory_order_acquire) >
         entry.uses + (entry.is_retained ? 1 : 0);
}

std::shared_ptr<const Callee> Snapshot::callee(Id id) const {
  const Callee* callee = graph().callee_of(id);
  if (callee == nullptr) return nullptr;
  const auto kept =
      std::ranges::find(tables_->callees, callee, &std::shared_ptr<const Callee>::get);
  if (kept != tables_->callees.end()) return *kept;
  // Nodes with equal callees share the first one's. No other thread can change a node that is ours.
  return is_dead(id) || graph()[id].is(role::output) ? node(id).callee : nullptr;
}

void Snapshot::keep(Id id) {
  tables_->graph.add_role(id, role::output);
  knows_dead_ = false;
}

void Snapshot::truncate(Id size) {
  Tables& tables = *tables_;
  for (Id id = 0; id < tables.graph.size(); ++id) {
    tables.entries[id].is_root = false;
    tables.graph.remove_role(id, role::output);
    if (id < size) continue;
    for (const Id operand : tables.graph.operands(id)) --tables.entries[operand].uses;
  }
  tables.graph.truncate(size);
  knows_dead_ = false;
}

// Users come before operands here, so a reference that another thread is passing downwards is seen
// at one end or the other.
bool Snapshot::find_dead() {
  const Graph& graph = tables_->graph;
  FlatList<Entry>& entries = tables_->entries;
  knows_dead_ = true;
  has_survivors_ = false;
  for (Id id = graph.size(); id-- > 0;) {
    Entry& entry = entries[id];
    const std::uint32_t ours = std::exchange(entry.dead_uses, 0) + (entry.is_retained ? 1 : 0);
    entry.is_dead =
        !entry.is_root && entry.node->references.load(std::memory_order_acquire) == ours;
    if (!entry.is_pending) continue;
    const bool survives = !entry.is_dead && !graph[id].is(role::output);
    has_survivors_ |= survives;
    // A write to borrowed memory may evaluate the borrow on any thread.
    const bool may_drop_operands = survives || entry.node->is_borrow;
    for (const Id operand : graph.operands(id)) {
      if (!survives) ++entries[operand].dead_uses;
      entries[operand].is_exposed |= may_drop_operands;
    }
  }
  return has_survivors_;
}

/// Turns the leaves that share memory with the base of a write into views of that base, so that
/// the planner sees what the write would overwrite.
void Snapshot::name_bases() {
  Tables& tables = *tables_;
  const Graph& graph = tables.graph;
  std::vector<Id>& bases = tables.bases;
  const auto buffer_of = [&](Id leaf) { return node(leaf).buffer.get(); };
  bases.clear();
  for (Id id = 0; id < graph.size(); ++id) {
    const Id base = is_write(graph[id].op) ? graph.operands(id)[0] : no_id;
    if (base != no_id && graph[base].op == Op::buffer && node(base).buffer.use_count() > 1 &&
        node(base).is_dense())
      bases.push_back(base);
  }
  if (bases.empty()) return;
  std::ranges::sort(bases, {}, [&](Id base) { return std::pair(buffer_of(base), base); });
  bases.erase(std::ranges::unique(bases, {}, buffer_of).begin(), bases.end());

  // The bases move to the front, in the order of the graph, which does not depend on addresses.
  Graph& renamed = tables.spare_graph;
  FlatList<Entry>& entries = tables.spare_entries;
  renamed.clear();
  entries.clear();
  tables.renumbered.assign(graph.size(), no_id);
  const auto base_for = [&](Id id) {
    if (graph[id].op != Op::buffer) return no_id;
    const auto base = std::ranges::lower_bound(bases, buffer_of(id), {}, buffer_of);
    return base != bases.end() && buffer_of(*base) == buffer_of(id) ? *base : no_id;
  };
  for (const bool takes_bases : {true, false}) {
    for (Id id = 0; id < graph.size(); ++id) {
      const Id base = base_for(id);
      if ((base == id) != takes_bases) continue;
      entries.push_back(tables.entries[id]);
      if (base == no_id || base == id) {
        tables.finished.clear();
        for (const Id operand : graph.operands(id))
          tables.finished.push_back(tables.renumbered[operand]);
        tables.renumbered[id] = renamed.add_copy(graph, id, tables.finished);
        continue;
      }
      const Node& view = node(id);
      Entry& viewed = entries[tables.renumbered[base]];
      ++viewed.views;
      viewed.is_dead &= entries.back().is_dead;
      tables.renumbered[id] =
          renamed.add({.op = Op::view,
                       .type = view.type,
                       .payload = payload::View{view.byte_offset / size_of(view.type)}},
                      std::array{tables.renumbered[base]}, view.shape, view.strides);
    }
  }
  entries.append(std::span(tables.entries).subspan(graph.size()));
  std::swap(tables.graph, renamed);
  std::swap(tables.entries, entries);
}

void Snapshot::close() {
  Tables& tables = *tables_;
  Graph& graph = tables.graph;
  if (!knows_dead_) find_dead();
  if (graph.has_writes()) name_bases();
  for (Id id = 0; id < graph.size() && has_survivors_; ++id) {
    const Entry& entry = tables.entries[id];
    if (graph[id].callee != no_id && !entry.is_dead) tables.callees.push_back(entry.node->callee);
  }

  for (Id id = 0; id < graph.size(); ++id) {
    Entry& entry = tables.entries[id];
    Node& node = *entry.node;
    if (graph[id].op == Op::buffer && entry.is_dead && node.has_own_memory(entry.views))
      graph.add_role(id, role::expiring);
    const bool may_be_freed = entry.is_exposed || (entry.is_pending && !entry.is_dead);
    if (may_be_freed && !entry.is_root && !std::exchange(entry.is_retained, true)) retain(&node);
    const bool is_output = graph[id].is(role::output) && !node.is_private;
    if (is_output || entry.is_claimed) node.enter(is_output ? State::locked : State::pending);
    entry.is_claimed = is_output;
  }
  for (Entry& entry : std::span(tables.entries).subspan(graph.size())) {
    if (std::exchange(entry.is_claimed, false)) entry.node->enter(State::pending);
  }
}

}  // namespace onepass::detail::inline runtime
