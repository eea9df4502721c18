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

Snapshot::Snapshot(std::span<Node* const> roots, const Boundary* boundary) : boundary_(boundary) {
  Tables& tables = *tables_;
  for (std::size_t next = 0; next < roots.size();) {
    Node& root = *roots[next++];
    if (root.is_materialised()) continue;
    // Claiming nothing while waiting rules out deadlock.
    if (const NodePtr busy = try_walk(root); busy.get() != nullptr) {
      tables.clear();
      busy->await_unlock();
      next = 0;
    } else if (const Id id = tables.finished.back(); tables.entries[id].is_pending) {
      tables.entries[id].is_root = true;
      tables.graph.add_role(id, role::output);
    }
  }
  find_dead();
}

/// Adds the work under the root, whose id is then the last of `finished`. Gives the first node that
/// another thread has claimed, or null on success.
NodePtr Snapshot::try_walk(Node& root) {
  Tables& tables = *tables_;
  tables.finished.clear();
  if (!try_visit(root, true)) return NodePtr(&root);
  while (!tables.visits.empty()) {
    Visit& visit = tables.visits.back();
    if (visit.next < visit.operands.size()) {
      Node& operand = *visit.operands[visit.next++];
      const bool is_shared = operand.references.load(std::memory_order_acquire) > 1 ||
                             operand.is_borrow || operand.family != nullptr;
      if (!try_visit(operand, is_shared)) return NodePtr(&operand);
      continue;
    }
    const Node& node = *visit.node;
    end_visit();
    if (node.family == nullptr) continue;
    if (NodePtr busy = add_siblings(node); busy.get() != nullptr) return busy;
  }
  return {};
}

/// The id of a pending node that this snapshot has claimed and added, or `no_id`.
Id Snapshot::place_of(const Node& node) const {
  const Id id = node.place.load(std::memory_order_relaxed);
  return id < tables_->entries.size() && tables_->entries[id].node == &node ? id : no_id;
}

/// Adds a leaf, finds a node that was added before, or begins a visit. False if the node is busy.
bool Snapshot::try_visit(Node& node, bool is_shared) {
  Tables& tables = *tables_;
  const State seen = node.state.load(std::memory_order_acquire);
  if (seen == State::materialised || (boundary_ != nullptr && (*boundary_)(node))) {
    add_leaf(node, is_shared);
    return true;
  }
  if (const Id id = seen != State::pending ? place_of(node) : no_id; id != no_id) {
    tables.finished.push_back(id);
    return true;
  }
  Visit& visit = tables.visits.emplace_back(node);
  if (is_shared || seen != State::pending) {
    const State state = node.try_enter(State::inspected);
    if (state != State::pending) {
      tables.visits.pop_back();
      return state == State::materialised && try_visit(node, is_shared);
    }
    visit.is_claimed = true;
  }
  visit.operands = node.operands.view();
  return true;
}

void Snapshot::add_leaf(Node& node, bool is_shared) {
  constexpr std::size_t few = 8;
  Tables& tables = *tables_;
  if (is_shared) {
    for (const Id id : tables.few_leaves) {
      if (tables.entries[id].node == &node) return tables.finished.push_back(id);
    }
    if (tables.few_leaves.size() < few) {
      tables.few_leaves.push_back(tables.graph.size());
    } else if (const auto [known, is_new] =
                   tables.many_leaves.try_emplace(&node, tables.graph.size());
               !is_new) {
      return tables.finished.push_back(known->second);
    }
  }
  Id id = no_id;
  if (boundary_ != nullptr && (!node.is_materialised() || node.op == Op::buffer)) {
    const Shape strides = row_major_strides(node.shape);
    id = tables.graph.add({Op::buffer, node.type}, {}, node.shape, &strides);
  } else {
    id = tables.graph.add({node.op, node.type}, {}, node.shape, &node.strides);
  }
  tables.entries.emplace_back().node = &node;
  tables.finished.push_back(id);
}

/// Adds the node of the latest visit. Its operands are the last entries of `finished`, and it
/// replaces them there.
void Snapshot::end_visit() {
  Tables& tables = *tables_;
  const Visit& visit = tables.visits.back();
  Node& node = *visit.node;
  const std::span<const Id> operands = std::span(tables.finished).last(visit.operands.size());
  for (const Id operand : operands) ++tables.entries[operand].uses;
  const Id id = tables.graph.add(
      {.op = node.op, .type = node.type, .roles = node.roles, .payload = node.payload}, operands,
      node.shape, &node.strides, node.callee.get());
  node.place.store(id, std::memory_order_relaxed);
  Entry& entry = tables.entries.emplace_back();
  entry.node = &node;
  entry.is_pending = true;
  entry.is_claimed = visit.is_claimed;
  entry.is_retained = visit.is_retained;
  tables.visits.pop_back();
  tables.finished.erase(tables.finished.end() - std::ssize(operands), tables.finished.end());
  tables.finished.push_back(id);
}

/// Adds the other pending results of the node's loop or call, which have the same operands.
NodePtr Snapshot::add_siblings(const Node& node) {
  Tables& tables = *tables_;
  const Id first = tables.finished.back();
  for (Node* member : node.family->members) {
    if (member == &node || !member->try_retain()) continue;
    NodePtr sibling = NodePtr::adopt(member);
    Visit& visit = tables.visits.emplace_back(*member);
    const State state = member->try_enter(State::inspected);
    if (state != State::pending) {
      tables.visits.pop_back();
      if (state == State::materialised) continue;
      return sibling;
    }
    visit.is_claimed = true;
    visit.is_retained = sibling.detach() != nullptr;
    visit.operands = member->operands.view();
    const std::span<const Id> operands = tables.graph.operands(first);
    tables.finished.insert(tables.finished.end(), operands.begin(), operands.end());
    end_visit();
    tables.finished.pop_back();
  }
  return {};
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
  // The graph has the callee of the first node with such a hash, and no other thread can change
  // that.
  return is_dead(id) || graph()[id].is(role::output) ? node(id).callee : nullptr;
}

void Snapshot::keep(Id id) {
  tables_->graph.add_role(id, role::output);
  has_changed_ = true;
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
  has_changed_ = true;
}

// Users come before operands here, so a reference that another thread is passing downwards is seen
// at one end or the other.
void Snapshot::find_dead() {
  const Graph& graph = tables_->graph;
  std::vector<Entry>& entries = tables_->entries;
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
  std::vector<Entry>& entries = tables.spare_entries;
  renamed.clear();
  entries.clear();
  entries.reserve(tables.entries.size());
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
                      std::array{tables.renumbered[base]}, view.shape, &view.strides);
    }
  }
  entries.insert(entries.end(), tables.entries.begin() + graph.size(), tables.entries.end());
  std::swap(tables.graph, renamed);
  std::swap(tables.entries, entries);
}

void Snapshot::close() {
  Tables& tables = *tables_;
  Graph& graph = tables.graph;
  if (has_changed_) find_dead();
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
    const bool is_output = graph[id].is(role::output);
    if (is_output || entry.is_claimed) node.enter(is_output ? State::locked : State::pending);
    entry.is_claimed = is_output;
  }
  for (Entry& entry : std::span(tables.entries).subspan(graph.size())) {
    if (std::exchange(entry.is_claimed, false)) entry.node->enter(State::pending);
  }
}

}  // namespace onepass::detail::inline runtime
