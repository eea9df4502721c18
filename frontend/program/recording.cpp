#include "frontend/program/recording.hpp"

#include <algorithm>
#include <unordered_map>

#include "frontend/array/nodes.hpp"
#include "runtime/eval/snapshot.hpp"

namespace onepass::detail::inline frontend {
namespace {

constinit thread_local std::uint8_t open_recordings = 0;

std::uint8_t open_recording() {
  constexpr std::uint8_t deepest = 100;
  if (open_recordings == deepest)
    raise<LimitError>("compile and iterate are inside one another more than {} deep", deepest);
  return ++open_recordings;
}

bool is_number(const Node& node) { return node.is_materialised() && node.op == Op::parameter; }

/// Where work on these nodes runs. Numbers have no preference.
template <class Range, class NodeOf = std::identity>
Target common_target(const Range& items, NodeOf node_in = {}) {
  std::optional<Target> target;
  for (const auto& item : items) {
    const Node& node = node_of(std::invoke(node_in, item));
    if (!is_number(node)) target = preferred(target.value_or(node.target), node.target);
  }
  return target ? *target : default_target();
}

}  // namespace

NodePtr number_node(Scalar value) { return scalar_node(value); }

Recording::Recording() : scope_(open_recording()) {}

Recording::~Recording() { --open_recordings; }

NodePtr Recording::add_stand_in(DType type, const Shape& shape, Target target) {
  NodePtr node = pending_node(Op::argument, type, shape, target);
  node->scope = scope_;
  return stand_ins_.emplace_back(std::move(node));
}

Bundle Recording::add_stand_ins(const Bundle& arrays, Target target) {
  Bundle stand_ins = arrays;
  for (auto& [node, tag] : stand_ins.leaves) {
    if (element_count(node->shape) > 0) node = add_stand_in(node->type, node->shape, target);
  }
  return stand_ins;
}

/// Work that is the same in each call or trip is done once, outside, unless it is better not
/// stored.
bool Recording::is_hoisted(const Node& node) const {
  if (node.is_borrow || (node.scope > 0 && node.op == Op::argument)) return true;
  return !depends(node) && !node.is_view && !node.runs_anywhere &&
         (node.marks & (mark::window | mark::expansion | mark::unguarded)) == 0;
}

Recorded Recording::finish(Subgraph::Kind kind, std::span<const NodePtr> results,
                           std::string name) const {
  const bool is_loop = kind != Subgraph::Kind::call;
  const auto states = std::span(stand_ins_)
                          .subspan(!is_loop                          ? stand_ins_.size()
                                   : kind == Subgraph::Kind::counted ? 1
                                                                     : 0);
  Recorded recorded;
  Nodes outputs;
  std::vector<Node*> roots;
  for (const NodePtr& result : results) {
    NodePtr& output = outputs.emplace_back(result);
    if (result.get() == nullptr) continue;
    const bool is_state = std::ranges::count(states, result.get(), &NodePtr::get) > 0;
    if (!is_state && (!depends(*result) || result->is_view || result->op == Op::argument)) {
      output = pending_node(Op::cast, result->type, result->shape, result->target);
      output->scope = scope_;
      output->operands.push_back(result);
      finish_pending(*output);
    }
    roots.push_back(output.get());
    recorded.marks |= result->is_materialised() ? 0 : result->marks & mark::may_fail;
  }

  Nodes all = stand_ins_;
  std::ranges::copy_if(results, std::back_inserter(all),
                       [](const NodePtr& result) { return result.get() != nullptr; });
  recorded.target = common_target(all);
  const Snapshot::Boundary boundary = [&](const Node& node) { return is_hoisted(node); };
  const Snapshot snapshot(roots, &boundary);
  auto subgraph = std::make_shared<Subgraph>(Subgraph{kind, snapshot.graph(), {}, {}, {}, {}});
  Graph& graph = subgraph->graph;
  std::unordered_map<const Node*, Id> ids;
  for (Id id = 0; id < graph.size(); ++id) ids[&snapshot.node(id)] = id;
  for (const NodePtr& stand_in : stand_ins_) {
    const Shape strides = row_major_strides(stand_in->shape);
    const auto [entry, is_unused] = ids.try_emplace(stand_in.get(), graph.size());
    if (is_unused) graph.add({Op::buffer, stand_in->type}, {}, stand_in->shape, strides);
    subgraph->arguments.push_back(entry->second);
  }
  for (const NodePtr& output : outputs)
    subgraph->results.push_back(output.get() != nullptr ? ids.at(output.get()) : no_id);
  for (const Id argument : subgraph->arguments) {
    if (std::ranges::count(subgraph->results, argument) == 0)
      graph.add_role(argument, role::expiring | role::disposable);
  }

  for (Id id = 0; id < snapshot.graph().size(); ++id) {
    Node& node = snapshot.node(id);
    if (graph[id].callee != no_id) subgraph->callees.push_back(node.callee);
    if (snapshot.is_pending(id) || graph[id].op == Op::index ||
        std::ranges::count(subgraph->arguments, id) > 0)
      continue;
    if (depends(node)) {
      throw TraceError(
          "an array from another call of compile or iterate is used here, but it only stood for "
          "that call's argument; return it from that function instead");
    }
    // A function is recorded once, but a loop at each call, when its numbers may be others.
    if (!is_loop && graph[id].op == Op::parameter) {
      subgraph->numbers.emplace_back(id, node.scalar);
      continue;
    }
    subgraph->arguments.push_back(id);
    recorded.captures.emplace_back(&node);
  }
  recorded.callee = std::make_shared<Callee>(std::move(subgraph), std::move(name));
  return recorded;
}

Nodes invoke(const Recorded& recorded, Nodes operands, std::uint8_t roles) {
  const Subgraph& subgraph = *recorded.callee->subgraph;
  operands.insert(operands.end(), recorded.captures.begin(), recorded.captures.end());
  for (NodePtr& operand : operands) operand = operand_node({&operand, &operand}, recorded.target);
  Nodes results(subgraph.results.size());
  for (std::uint32_t i = 0; i < results.size(); ++i) {
    const Id result = subgraph.results[i];
    if (result == no_id) continue;
    Node& node = *(results[i] = pending_node(Op::invoke, subgraph.graph[result].type,
                                             subgraph.graph.shape(result), recorded.target));
    node.callee = recorded.callee;
    node.payload = payload::Call{i};
    node.roles = roles;
    node.marks = recorded.marks;
    for (const NodePtr& operand : operands) node.operands.push_back(operand);
  }
  operands.clear();
  finish_family(std::span(results).subspan(subgraph.kind == Subgraph::Kind::counted ? 1 : 0));
  return results;
}

Nodes rebuild(const Recorded& recorded, Nodes operands, std::span<const Id> wanted,
              std::uint8_t roles) {
  const Subgraph& subgraph = *recorded.callee->subgraph;
  const Graph& graph = subgraph.graph;
  operands.insert(operands.end(), recorded.captures.begin(), recorded.captures.end());
  Nodes nodes(graph.size());
  for (std::size_t i = 0; i < operands.size(); ++i)
    nodes[subgraph.arguments[i]] = operand_node({&operands[i], &operands[i]}, recorded.target);
  for (const auto& [id, number] : subgraph.numbers) nodes[id] = scalar_node(number);
  std::vector<bool> is_needed(graph.size(), false);
  for (const Id id : wanted) is_needed[id] = true;
  for (Id id = graph.size(); id-- > 0;) {
    for (const Id operand : is_needed[id] ? graph.operands(id) : std::span<const Id>())
      is_needed[operand] = true;
    // A scatter, sort or loop needs a row-major buffer, which an argument was and an operand may
    // not be.
    const Op op = graph[id].op;
    const std::size_t whole = is_scatter(op) ? 1 : is_opaque(op) ? graph[id].operand_count : 0;
    for (const Id operand : graph.operands(id).first(whole)) {
      if (graph[operand].op == Op::buffer)
        nodes[operand] = whole_node(nodes[operand], recorded.target);
    }
  }
  for (Id id = 0; id < graph.size(); ++id) {
    const GraphNode& about = graph[id];
    if (about.op == Op::index) nodes[id] = index_node(graph.count(id));
    if (about.operand_count == 0 || !is_needed[id]) continue;
    Node& node =
        *(nodes[id] = pending_node(about.op, about.type, graph.shape(id), recorded.target));
    node.roles = (about.roles & ~role::output) | roles;
    node.payload = about.payload;
    node.strides = graph.strides(id);
    node.is_view = about.op == Op::view;
    if (const Callee* callee = graph.callee_of(id))
      node.callee = *std::ranges::find(subgraph.callees, callee->hash, &Callee::hash);
    if (about.op == Op::take && about.operand_count > 2)
      node.marks = mark::unguarded | mark::may_fail;
    if (about.op == Op::invoke) node.marks = recorded.marks;
    if (node.is_view && overlaps_itself(graph.layout(id))) node.marks = mark::window;
    for (const Id operand : graph.operands(id)) node.operands.push_back(nodes[operand]);
    finish_pending(node);
  }
  Nodes results;
  for (const Id id : wanted) results.push_back(nodes[id]);
  return results;
}

Target target_of(const Bundle& arrays) { return common_target(arrays.leaves, &Bundle::Leaf::node); }

Nodes take_nodes(Bundle& arrays) {
  Nodes nodes;
  nodes.reserve(arrays.leaves.size());
  for (auto& [node, tag] : arrays.leaves) {
    if (element_count(node_of(node).shape) > 0) nodes.push_back(std::move(node));
  }
  return nodes;
}

}  // namespace onepass::detail::inline frontend
