#include "frontend/program/register_loop.hpp"

#include <algorithm>
#include <map>

#include "frontend/array/nodes.hpp"
#include "ir/planner/body_writer.hpp"

namespace onepass::detail::inline frontend {
namespace {

class RegisterLoop {
 public:
  explicit RegisterLoop(const Subgraph& subgraph)
      : subgraph_(subgraph),
        graph_(subgraph.graph),
        is_counted_(subgraph.kind == Subgraph::Kind::counted),
        varies_(graph_.size(), false),
        inputs_(subgraph.arguments.begin(),
                subgraph.arguments.begin() + std::ssize(subgraph.results)) {
    for (const Id argument : inputs_) varies_[argument] = true;
    for (Id id = 0; id < graph_.size(); ++id) {
      const std::span<const Id> operands = graph_.operands(id);
      if (!graph_[id].is(role::output) &&
          std::ranges::none_of(operands, [&](Id operand) { return varies_[operand]; }))
        continue;
      varies_[id] = true;
      for (const Id operand : operands) {
        if (!varies_[operand] && std::ranges::count(inputs_, operand) == 0)
          inputs_.push_back(operand);
      }
    }
  }

  /// The shape of the state, if all of it has that shape or one element, and the body is
  /// elementwise.
  [[nodiscard]] std::optional<Shape> shape() const {
    // Beyond these the code takes long to compile, and its state would not fit the registers
    // anyway.
    constexpr std::ptrdiff_t most_nodes = 512;
    constexpr std::size_t most_states = 17;
    if (std::ranges::count(varies_, true) > most_nodes || subgraph_.results.size() > most_states)
      return std::nullopt;
    const auto states = std::span(inputs_).first(subgraph_.results.size());
    const Shape shape = graph_.shape(std::ranges::max(
        states, {}, [&](Id state) { return std::pair(graph_.count(state), graph_[state].rank); }));
    for (Id id = 0; id < graph_.size(); ++id) {
      if (varies_[id] && (!is_pointwise(graph_[id].op) || graph_[id].op == Op::view))
        return std::nullopt;
    }
    const auto suits = [&](Id state) {
      return graph_.shape(state) == shape ||
             (graph_.count(state) == 1 && graph_[state].rank <= shape.size());
    };
    return std::ranges::all_of(states, suits) ? std::optional(shape) : std::nullopt;
  }

  /// The stand-ins, and then the nodes that do not change from trip to trip.
  [[nodiscard]] const std::vector<Id>& inputs() const { return inputs_; }

  Function write() {
    Builder builder;
    std::vector<Value> values(graph_.size());
    for (std::size_t i = 0; i < inputs_.size(); ++i)
      values[inputs_[i]] = builder.add(Op::parameter, graph_[inputs_[i]].type, {}, i);
    const Value trips = values[inputs_[0]];
    std::vector<Value> variables;
    variables.reserve(subgraph_.results.size());
    for (std::size_t i = 0; i < subgraph_.results.size(); ++i)
      variables.push_back(
          builder.variable(is_counted_ && i == 0 ? trips.like(0) : values[inputs_[i]]));

    const Value loop = builder.statement(Op::loop);
    for (std::size_t i = 0; i < variables.size(); ++i)
      values[inputs_[i]] = builder.read(variables[i]);
    const Value control = values[inputs_[0]];
    builder.when(is_counted_ ? trips <= control : ~control,
                 [&] { builder.statement(Op::leave, {loop}); });
    write_body(builder, values);
    for (std::size_t i = 0; i < variables.size(); ++i)
      builder.assign(variables[i], is_counted_ && i == 0 ? control + control.like(1)
                                                         : values[subgraph_.results[i]]);
    builder.statement(Op::end);

    for (std::size_t i = 1; i < variables.size(); ++i)
      builder.statement(Op::result, {builder.read(variables[i])}, i - 1);
    return builder.finish();
  }

 private:
  void write_body(Builder& builder, std::vector<Value>& values) const {
    std::map<std::vector<Id>, std::vector<Value>> calls;
    for (Id id = 0; id < graph_.size(); ++id) {
      const GraphNode& node = graph_[id];
      if (!varies_[id] || node.operand_count == 0) continue;
      std::vector<Value> operands;
      std::vector<Id> key{node.callee};
      for (const Id operand : graph_.operands(id)) {
        operands.push_back(values[operand]);
        key.push_back(operand);
      }
      builder.set_float_mode(float_mode_of(node.roles));
      if (node.op == Op::call && !calls.contains(key))
        calls[key] = builder.inline_call(graph_.callee(id), operands);
      values[id] = node.op == Op::call ? calls[key][node.payload.call().result]
                                       : compute_arithmetic(node, operands);
      builder.set_float_mode({});
    }
  }

  const Subgraph& subgraph_;
  const Graph& graph_;
  const bool is_counted_;
  std::vector<bool> varies_;
  std::vector<Id> inputs_;
};

}  // namespace

std::optional<Nodes> try_register_loop(const Recorded& recorded, const Nodes& operands) {
  const Subgraph& subgraph = *recorded.callee->subgraph;
  RegisterLoop loop(subgraph);
  const std::optional<Shape> shape = loop.shape();
  // Outside the loop, a check would fail even if no trip ran.
  if (!shape || (recorded.marks & mark::may_fail) != 0) return std::nullopt;

  const auto callee = std::make_shared<const Callee>(loop.write(), recorded.callee->name);
  Nodes inputs = rebuild(recorded, operands, loop.inputs());
  Nodes results(subgraph.results.size());
  for (std::uint32_t i = 1; i < results.size(); ++i) {
    Node& node = *(results[i] = pending_node(Op::call, operands[i]->type, *shape, recorded.target));
    node.callee = callee;
    node.payload = payload::Call{i - 1};
    for (const NodePtr& input : inputs) node.operands.push_back(input);
  }
  inputs.clear();
  finish_family(std::span(results).subspan(1));
  // A state with one element has been computed for all, and any of them will do.
  for (std::size_t i = 1; i < results.size(); ++i) {
    if (operands[i]->shape != *shape)
      results[i] = view_node(results[i], row_major(operands[i]->shape));
  }
  return results;
}

}  // namespace onepass::detail::inline frontend
