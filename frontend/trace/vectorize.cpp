#include <algorithm>
#include <onepass/vectorize.hpp>

#include "frontend/array/nodes.hpp"
#include "frontend/array/reduce.hpp"
#include "frontend/array/tags.hpp"
#include "frontend/trace/trace.hpp"
#include "runtime/profile/timed.hpp"

namespace onepass::detail::inline frontend {

struct ScalarFunction::State {
  std::string name;
  std::optional<Target> target;
  std::vector<DType> parameters;
  std::vector<DType> results;
  std::shared_ptr<const Callee> callee;
  bool is_reorderable;
  DType widest_result = std::ranges::max(results, {}, size_of);

  /// The array in the function's type, and on its target.
  [[nodiscard]] NodePtr to_fold(std::string_view operation, const ArrayBase& array) const {
    require_widening(operation, array.dtype(), results[0]);
    const Target where = target.value_or(array.target());
    device_for(where);
    const Array<> values = in_type(array, results[0]);
    return cast_node(operand_node({&handle_of(values)}, where), results[0], where);
  }

  /// For one call on contiguous arrays.
  [[nodiscard]] Plan plan_alone(Target where) const {
    const Shape shape{2};
    const Shape strides{1};
    Graph graph;
    std::vector<Id> inputs;
    inputs.reserve(parameters.size());
    for (const DType type : parameters)
      inputs.push_back(graph.add({Op::buffer, type}, {}, shape, strides));
    for (std::uint32_t i = 0; i < results.size(); ++i) {
      graph.add(
          {.op = Op::call, .type = results[i], .roles = role::output, .payload = payload::Call{i}},
          inputs, shape, {}, callee.get());
    }
    return plan(graph, backend_for(where).model());
  }
};

ScalarFunction::ScalarFunction(std::span<const DType> parameters, std::size_t results,
                               FunctionRef<void(const Traced*, Traced*)> body,
                               std::optional<Target> target, const Options& options) {
  const Timed timed(Activity::planning, "trace", options.name);
  Trace trace(options, nullptr);
  std::vector<Traced> inputs;
  for (const DType type : parameters)
    inputs.push_back(trace.declare(trace.builder.add(Op::parameter, type, {}, inputs.size())));
  std::vector<Traced> outputs(results);
  body(inputs.data(), outputs.data());

  std::vector<DType> types;
  for (const Traced output : outputs) {
    const Value value = trace.read({output});
    trace.builder.statement(Op::result, {value}, types.size());
    types.push_back(value.type());
  }
  const std::string name = options.name.empty() ? "vectorized function" : options.name;
  state_ = std::make_shared<State>(State{name,
                                         target,
                                         {parameters.begin(), parameters.end()},
                                         types,
                                         std::make_shared<Callee>(trace.builder.finish(), name),
                                         options.reorderable});
}

void ScalarFunction::call(std::span<const ArrayOperand> arguments,
                          std::span<NodePtr> results) const {
  const State& function = *state_;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const DType type = type_of(arguments[i]);
    if (type == function.parameters[i] || widens(type, function.parameters[i])) continue;
    raise<TypeError>(
        "{}: argument {} is {}, which its parameter of {} cannot hold; use astype to convert it",
        function.name, i + 1, name_of(type), name_of(function.parameters[i]));
  }
  const Placement placement(std::string_view(function.name), arguments, function.widest_result,
                            function.target);

  for (std::uint32_t i = 0; i < results.size(); ++i) {
    results[i] = pending_node(Op::call, function.results[i], placement.shape(), placement.target());
    results[i]->callee = function.callee;
    results[i]->payload = payload::Call{i};
  }
  // All results share their operands, which is how the planner knows them for one call.
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    NodePtr operand = operand_node(arguments[i], placement.target());
    if (arguments[i].tag != Tag::none) [[unlikely]]
      operand = handle_of(Array<>(operand, arguments[i].tag).astype(function.parameters[i]));
    for (const NodePtr& result : results.subspan(1)) result->operands.push_back(operand);
    results[0]->operands.push_back(std::move(operand));
  }
  for (NodePtr& result : results) result = finish(std::move(result));
}

void ScalarFunction::call(std::span<const TracedOperand> arguments,
                          std::span<Traced> results) const {
  Trace& trace = Trace::current("an Expr");
  std::vector<Value> values;
  bool runs_atomic = false;
  for (const TracedOperand& argument : arguments) {
    values.push_back(trace.read_as(argument, state_->parameters[values.size()], state_->name));
    runs_atomic |= trace.runs_atomic(argument);
  }
  const std::vector<Value> returned = trace.builder.inline_call(state_->callee->function, values);
  for (std::size_t i = 0; i < results.size(); ++i)
    results[i] = trace.declare(returned[i], runs_atomic);
}

NodePtr ScalarFunction::reduce(const ArrayBase& array, const Axes& axes, KeepDims keep) const {
  const std::string name = state_->name + ".reduce";
  return reduce_with(name, state_->callee, state_->is_reorderable, state_->to_fold(name, array),
                     axes, keep);
}

NodePtr ScalarFunction::accumulate(const ArrayBase& array, std::int64_t axis) const {
  const std::string name = state_->name + ".accumulate";
  return scan_with(name, state_->callee, state_->is_reorderable, state_->to_fold(name, array),
                   axis);
}

void ScalarFunction::warm_up(std::optional<Target> target) const {
  if (!target) target = state_->target;
  const Target where = target ? *target : default_target();
  Device& device = device_for(where);
  const Timed timed(Activity::compiling, "compile", state_->name);
  const Plan planned = state_->plan_alone(where);
  for (const Launch& launch : planned.launches) device.compile(launch.kernel);
}

std::string ScalarFunction::source(Target target) const {
  std::string text;
  const Plan planned = state_->plan_alone(target);
  for (const Launch& launch : planned.launches)
    text += backend_for(target).stages_source(launch.kernel);
  return text;
}

}  // namespace onepass::detail::inline frontend
