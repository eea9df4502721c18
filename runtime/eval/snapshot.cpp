#include "runtime/eval/snapshot.hpp"

namespace onepass::detail::inline runtime {

using State = Node::State;

void Snapshot::Tables::clear() {
  // Clearing visits every bucket, which a small graph should not pay for after a large one.
  if (ids.bucket_count() > 32 * ids.size()) {
    for (const Entry& entry : entries) ids.erase(entry.node.get());
  }
  if (!ids.empty()) ids.clear();
  for (Node* node : locked_roots) node->unlock();
  locked_roots.clear();
  graph.clear();
  entries.clear();
  callees.clear();
  ahead.clear();
  visits.clear();
  finished.clear();
}

Snapshot::Snapshot(std::span<Node* const> roots, std::uint8_t roles) : roles_(roles) {
  // Holding no lock while waiting rules out deadlock.
  for (NodePtr busy; (busy = try_capture(roots)).get() != nullptr;) {
    tables_->clear();
    busy->await_unlock();
  }
  find_expiring();
}

/// Locks the roots and walks the graph. Gives the first node that another thread has locked, or
/// null on success.
NodePtr Snapshot::try_capture(std::span<Node* const> roots) {
  Tables& tables = *tables_;
  tables.locked_roots.reserve(roots.size());
  for (Node* root : roots) {
    if (tables.ids.contains(root)) continue;
    const State state = root->try_enter(State::locked);
    if (state == State::locked) return NodePtr(root);
    if (state == State::materialised) continue;
    tables.locked_roots.push_back(root);
    tables.ids.emplace(root, no_id);
  }
  for (Node* root : tables.locked_roots) {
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
    const auto seen = tables.ids.find(node.get());
    if (seen != tables.ids.end() && seen->second != no_id) {
      tables.finished.push_back(seen->second);
    } else if (seen != tables.ids.end()) {
      begin_visit(std::move(node), true);
    } else if (node->is_materialised()) {
      add_leaf(std::move(node));
    } else if (const State state = node->try_enter(State::inspected); state == State::pending) {
      begin_visit(std::move(node), false);
    } else if (state == State::materialised) {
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

/// A root stays locked. Any other node is in the state `inspected` until this returns.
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
  // Leading leaves are added without going through the stack, and leaves seen before need no
  // further reference.
  auto rest = operands.begin();
  for (; rest != operands.end() && (*rest)->is_materialised(); ++rest) {
    const auto seen = tables.ids.find(rest->get());
    seen != tables.ids.end() ? tables.finished.push_back(seen->second) : add_leaf(NodePtr(*rest));
  }
  for (auto operand = operands.end(); operand != rest;) tables.ahead.push_back(*--operand);
}

void Snapshot::add_leaf(NodePtr&& node) {
  const GraphNode description = describe(*node);
  add(std::move(node), description, nullptr);
}

void Snapshot::end_visit() {
  Tables& tables = *tables_;
  auto& [node, callee, description] = tables.visits.back();
  add(std::move(node), description, callee.get());
  if (tables.graph[tables.graph.size() - 1].callee == tables.callees.size())
    tables.callees.push_back(std::move(callee));
  tables.visits.pop_back();
}

/// Adds the node to the graph. Its operands are the last entries of `finished`, and it replaces
/// them there.
void Snapshot::add(NodePtr&& node, const GraphNode& description, const Callee* callee) {
  Tables& tables = *tables_;
  const std::span<const Id> operands = std::span(tables.finished).last(description.operand_count);
  for (const Id operand : operands) ++tables.entries[operand].uses;
  const Shape& strides = description.op == Op::view ? node->view_strides : node->strides;
  const Id id = tables.graph.add(description, operands, node->shape,
                                 has_strides(description.op) ? &strides : nullptr, callee);
  tables.finished.erase(tables.finished.end() - description.operand_count, tables.finished.end());
  tables.finished.push_back(id);
  tables.ids[node.get()] = id;
  tables.entries.emplace_back().node = std::move(node);
}

std::shared_ptr<const Callee> Snapshot::callee(Id id) const {
  return graph()[id].callee != no_id ? tables_->callees[graph()[id].callee] : nullptr;
}

bool Snapshot::is_held_outside(Id id) const {
  const Entry& entry = tables_->entries[id];
  return entry.node->references.load(std::memory_order_acquire) > entry.uses + 1;
}

// Finds the dead nodes, and the buffers that results may reuse. Users come before operands here, so
// a reference that another thread is passing downwards is seen at one end or the other.
void Snapshot::find_expiring() {
  Graph& graph = tables_->graph;
  std::vector<Entry>& entries = tables_->entries;
  for (Id id = graph.size(); id-- > 0;) {
    const Node& node = *entries[id].node;
    const bool is_dead =
        node.references.load(std::memory_order_acquire) == entries[id].dead_uses + 1;
    entries[id].is_dead = is_dead;
    if (graph[id].op == Op::buffer) {
      if (is_dead && node.has_own_memory()) graph.add_role(id, role::expiring);
    } else if (graph[id].is(role::output) || (is_dead && !node.is_materialised())) {
      for (const Id operand : graph.operands(id)) ++entries[operand].dead_uses;
    } else if (graph[id].operand_count > 0) {
      has_survivors_ = true;
    }
  }
}

}  // namespace onepass::detail::inline runtime
