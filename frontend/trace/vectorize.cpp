#include <algorithm>
#include <onepass/math.hpp>
#include <onepass/vectorize.hpp>

#include "frontend/array/nodes.hpp"
#include "frontend/array/reduce.hpp"
#include "frontend/array/tags.hpp"
#include "frontend/trace/kernel_notes.hpp"
#include "frontend/trace/trace.hpp"
#include "ir/passes/passes.hpp"
#include "runtime/profile/timed.hpp"

namespace onepass::detail::inline frontend {
namespace {

/// The function with its subscripts checked. If one may be bad, it gains a last result: 0 if all
/// were good, and else a number that encodes the bad index. The caller checks that number as an
/// index into one element, so that it is reported as those of `take` are.
Function with_checks(const Function& traced, std::vector<DType> results, bool raises) {
  if (!traced.contains(Op::subscript)) return traced;
  Function checked = remove_dead_code(check_bounds(traced, raises));
  if (!checked.contains(Op::fail)) return checked;

  Builder builder;
  results.push_back(DType::int64);
  std::vector<Value> variables;
  variables.reserve(results.size());
  for (const DType type : results)
    variables.push_back(builder.variable(builder.constant(0).to(type)));
  const Value block = builder.statement(Op::block);
  std::vector<Value> copies;
  for (Instruction instruction : checked.code) {
    for (Id& operand : instruction.inputs()) operand = copies[operand].id;
    const auto operand = [&](std::size_t i) { return Value{&builder, instruction.operands[i]}; };
    if (instruction.op == Op::fail) {
      const Value index = operand(1);
      const Value one = index.like(1);
      builder.assign(variables.back(), select(index < one, index - one, index));
      instruction = {.op = Op::leave, .operands = {block.id, no_id, no_id, no_id, no_id}};
    } else if (instruction.op == Op::result) {
      instruction = {
          .op = Op::assign,
          .operands = {variables[instruction.immediate].id, operand(0).id, no_id, no_id, no_id}};
    }
    copies.push_back(builder.add(instruction));
  }
  builder.statement(Op::end);
  for (std::size_t i = 0; i < variables.size(); ++i)
    builder.statement(Op::result, {builder.read(variables[i])}, i);
  return remove_dead_code(builder.finish());
}

/// The result of the same call that tells of a bad subscript.
NodePtr status_node(Node& call, std::uint32_t result) {
  NodePtr status = pending_node(Op::call, DType::int64, call.shape, call.target);
  status->callee = call.callee;
  status->payload = payload::Call{result};
  for (const NodePtr& operand : call.operands.view()) status->operands.push_back(operand);
  return finish(std::move(status));
}

}  // namespace

struct ScalarFunction::State {
  std::string name;
  std::optional<Target> target;
  std::vector<DType> parameters;
  std::vector<DType> results;
  std::shared_ptr<const Callee> callee;
  bool is_reorderable;
  /// The function with its subscripts, and their sites, for inlining it into another trace.
  Function traced;
  std::vector<Site> sites;
  /// Whether the callee has a last result that tells of a bad subscript.
  bool may_fail = std::cmp_greater(
      std::ranges::count(callee->function.code, Op::result, &Instruction::op), results.size());
  DType widest_result = std::ranges::max(results, {}, size_of);

  /// The array in the function's type, and on its target.
  [[nodiscard]] NodePtr to_fold(std::string_view operation, const ArrayBase& array) const {
    if (may_fail) {
      raise<TraceError>(
          "{}: a fold cannot report a bad index into a table or a Vec; guard it with if_",
          operation);
    }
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

ScalarFunction::ScalarFunction(std::span<const DType> parameters, std::span<const DType> results,
                               FunctionRef<void(const Traced*)> body, std::optional<Target> target,
                               const Options& options) {
  const Timed timed(Activity::planning, "trace", options.name);
  KernelNotes notes;
  Trace trace(options, notes, false);
  std::vector<Traced> inputs;
  for (const DType type : parameters)
    inputs.push_back(trace.declare(trace.builder.add(Op::parameter, type, {}, inputs.size())));
  std::vector<Traced> outputs(results.size());
  trace_function(results, true, [&] { body(inputs.data()); }, outputs.data());
  for (std::size_t i = 0; i < outputs.size(); ++i)
    trace.builder.statement(Op::result, {trace.read({outputs[i]})}, i);

  const std::vector types(results.begin(), results.end());
  Function traced = trace.builder.finish();
  const std::string name = options.name.empty() ? "vectorized function" : options.name;
  auto callee = std::make_shared<Callee>(with_checks(traced, types, options.check_bounds), name);
  state_ = std::make_shared<State>(State{name,
                                         target,
                                         {parameters.begin(), parameters.end()},
                                         types,
                                         std::move(callee),
                                         options.reorderable,
                                         notes.sites.empty() ? Function() : std::move(traced),
                                         std::move(notes.sites)});
}

void ScalarFunction::call(std::span<const ArrayOperand> arguments,
                          std::span<NodePtr> results) const {
  const State& function = *state_;
  for (std::size_t i = 0; i < arguments.size(); ++i)
    check_argument_fits(function.name, i, type_of(arguments[i]), function.parameters[i]);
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
  const NodePtr status = function.may_fail ? status_node(*results[0], results.size()) : NodePtr();
  for (NodePtr& result : results) result = finish(std::move(result));
  if (status.get() == nullptr) return;
  // The `where` changes no value. It makes each result wait for the check.
  const auto zero = checked_positions(Array<>(status), 1, payload::Caller::vectorized);
  for (NodePtr& result : results)
    result = handle_of(where(zero == 0, Array<>(result), Array<>(result)));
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
  Function callee = state_->sites.empty() ? state_->callee->function : state_->traced;
  for (Instruction& instruction : callee.code) {
    if (instruction.op == Op::subscript) instruction.immediate += trace.notes.sites.size();
  }
  trace.notes.sites.insert(trace.notes.sites.end(), state_->sites.begin(), state_->sites.end());
  const std::vector<Value> returned = trace.builder.inline_call(callee, values);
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
