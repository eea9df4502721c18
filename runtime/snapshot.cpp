#include "runtime/snapshot.hpp"

#include <algorithm>
#include <bit>

namespace onepass::detail {

using State = Node::State;

void Snapshot::Tables::clear() {
  for (Node* node : claims) node->end_claim();
  claims.clear();
  graph.clear();
  entries.clear();
  callees.clear();
  ahead.clear();
  visits.clear();
  finished.clear();
  slots_used = 0;
  if (++era != 0) return;
  std::ranges::fill(slots, Slot{});
  era = 1;
}

Snapshot::Snapshot(std::span<Node* const> roots, std::uint8_t roles) : roles_(roles) {
  // Holding no claim while waiting rules out deadlock.
  for (NodePtr busy; (busy = try_capture(roots)).get() != nullptr;) {
    tables_->clear();
    busy->await_claim();
  }
  find_expiring();
}

/// Gives the node that another thread has claimed, if there is one.
NodePtr Snapshot::try_capture(std::span<Node* const> roots) {
  Tables& tables = *tables_;
  tables.claims.reserve(roots.size());
  for (Node* root : roots) {
    Slot& place = slot(root);
    if (place.era == tables.era) continue;
    const State state = root->try_enter(State::claimed);
    if (state == State::claimed) return NodePtr(root);
    if (state == State::settled) continue;
    tables.claims.push_back(root);
    place = {root, no_id, tables.era};
    if (2 * ++tables.slots_used > tables.slots.size()) grow_slots();
  }
  for (Node* root : tables.claims) {
    if (NodePtr busy = try_walk(root); busy.get() != nullptr) return busy;
  }
  return {};
}

NodePtr Snapshot::try_walk(Node* root) {
  Tables& tables = *tables_;
  tables.ahead.emplace_back(root);
  while (!tables.ahead.empty()) {
    NodePtr node = std::move(tables.ahead.back());
    tables.ahead.pop_back();
    if (node.get() == nullptr) {
      end_visit();
      continue;
    }
    Slot& place = slot(node.get());
    if (place.era == tables.era && place.id != no_id) {
      tables.finished.push_back(place.id);
    } else if (place.era == tables.era) {
      begin_visit(std::move(node), true);
    } else if (node->is_settled()) {
      add_leaf(std::move(node), place);
    } else if (const State state = node->try_enter(State::inspected); state == State::pending) {
      begin_visit(std::move(node), false);
    } else if (state == State::settled) {
      tables.ahead.push_back(std::move(node));
    } else {
      return node;
    }
  }
  return {};
}

GraphNode Snapshot::describe(const Node& node) const {
  GraphNode description = node.description();
  description.roles |= roles_;
  return description;
}

/// A root stays claimed. Any other node is inspected until this returns.
void Snapshot::begin_visit(NodePtr&& node, bool is_root) {
  const struct Inspection {
    Node* node;
    ~Inspection() {
      if (node != nullptr) node->state.store(State::pending, std::memory_order_release);
    }
  } inspection{is_root ? nullptr : node.get()};

  Tables& tables = *tables_;
  const std::span<NodePtr> operands = node->operands.view();
  Visit& visit = tables.visits.emplace_back();
  visit.callee = node->callee;
  visit.description = describe(*node);
  visit.description.operand_count = static_cast<std::uint32_t>(operands.size());
  if (is_root) visit.description.roles |= role::output;
  visit.node = std::move(node);
  tables.ahead.emplace_back();
  // Leading leaves need no turn on the stack, and those seen before no further reference.
  auto rest = operands.begin();
  for (; rest != operands.end() && (*rest)->is_settled(); ++rest) {
    Slot& place = slot(rest->get());
    place.era == tables.era ? tables.finished.push_back(place.id) : add_leaf(NodePtr(*rest), place);
  }
  for (auto operand = operands.end(); operand != rest;) tables.ahead.push_back(*--operand);
}

void Snapshot::add_leaf(NodePtr&& node, Slot& place) {
  const GraphNode description = describe(*node);
  add(std::move(node), description, nullptr, place);
}

void Snapshot::end_visit() {
  Tables& tables = *tables_;
  auto& [node, callee, description] = tables.visits.back();
  Slot& place = slot(node.get());
  add(std::move(node), description, callee.get(), place);
  if (tables.graph[tables.graph.size() - 1].callee == tables.callees.size())
    tables.callees.push_back(std::move(callee));
  tables.visits.pop_back();
}

/// Its operands are the last of those finished, and it takes their place there.
void Snapshot::add(NodePtr&& node, const GraphNode& description, const Callee* callee,
                   Slot& place) {
  Tables& tables = *tables_;
  const std::span<const Id> operands = std::span(tables.finished).last(description.operand_count);
  for (const Id operand : operands) ++tables.entries[operand].uses;
  const Shape& strides = description.op == Op::view ? node->view_strides : node->strides;
  const Id id = tables.graph.add(description, operands, node->shape,
                                 has_strides(description.op) ? &strides : nullptr, callee);
  tables.finished.erase(tables.finished.end() - description.operand_count, tables.finished.end());
  tables.finished.push_back(id);
  if (place.era != tables.era) ++tables.slots_used;
  place = {node.get(), id, tables.era};
  tables.entries.emplace_back().node = std::move(node);
  if (2 * tables.slots_used > tables.slots.size()) grow_slots();
}

/// Where the node is, or would go.
Snapshot::Slot& Snapshot::slot(const Node* node) {
  std::vector<Slot>& slots = tables_->slots;
  const std::size_t mask = slots.size() - 1;
  std::size_t at = reinterpret_cast<std::uintptr_t>(node) * golden_ratio >> std::countl_zero(mask);
  while (slots[at].era == tables_->era && slots[at].node != node) at = (at + 1) & mask;
  return slots[at];
}

[[gnu::noinline]] void Snapshot::grow_slots() {
  std::vector<Slot>& slots = tables_->slots;
  for (const Slot& each : std::exchange(slots, std::vector<Slot>(4 * slots.size()))) {
    if (each.era == tables_->era) slot(each.node) = each;
  }
}

std::shared_ptr<const Callee> Snapshot::callee(Id id) const {
  return graph()[id].callee != no_id ? tables_->callees[graph()[id].callee] : nullptr;
}

bool Snapshot::is_held_outside(Id id) const {
  const Entry& entry = tables_->entries[id];
  return entry.node->references.load(std::memory_order_acquire) > entry.uses + 1;
}

// Users come before operands here, so a reference that another thread is passing downwards is seen
// at one end or the other.
void Snapshot::find_expiring() {
  Graph& graph = tables_->graph;
  std::vector<Entry>& entries = tables_->entries;
  for (Id id = graph.size(); id-- > 0;) {
    const Node& node = *entries[id].node;
    const bool is_doomed =
        node.references.load(std::memory_order_acquire) == entries[id].doomed_uses + 1;
    entries[id].is_doomed = is_doomed;
    if (graph[id].op == Op::buffer) {
      if (is_doomed && node.has_own_memory()) graph.add_role(id, role::expiring);
    } else if (graph[id].is(role::output) || (is_doomed && !node.is_settled())) {
      for (const Id operand : graph.operands(id)) ++entries[operand].doomed_uses;
    } else if (graph[id].operand_count > 0) {
      has_survivors_ = true;
    }
  }
}

}  // namespace onepass::detail
