// `iterate` and `iterate_while`.
#include <onepass/program.hpp>

#include "frontend/array/nodes.hpp"
#include "frontend/program/register_loop.hpp"
#include "ir/core/arithmetic.hpp"
#include "runtime/profile/timed.hpp"

namespace onepass::detail::inline frontend {
namespace {

std::string describe(const Bundle::Leaf& leaf) {
  return fmt::format("{}{} of shape {}",
                     leaf.tag != Tag::none ? "a time or a value from times, " : "",
                     name_of(leaf.node->type), to_string(leaf.node->shape));
}

/// Throws unless a trip leaves the state in the form in which it found it.
void check_state(std::string_view name, const Bundle& before, const Bundle& after) {
  if (before.leaves.size() != after.leaves.size() || before.lengths != after.lengths) {
    raise<TraceError>(
        "{}: the state has {} array{}, but the body returns {}{}; return all of the state, in the "
        "same order and form",
        name, before.leaves.size(), before.leaves.size() == 1 ? "" : "s", after.leaves.size(),
        before.leaves.size() == after.leaves.size() ? " in vectors of other lengths" : "");
  }
  for (std::size_t i = 0; i < before.leaves.size(); ++i) {
    const Node& old = *before.leaves[i].node;
    const Node& now = node_of(after.leaves[i].node);
    if (old.type == now.type && old.shape == now.shape &&
        before.leaves[i].tag == after.leaves[i].tag)
      continue;
    raise<TraceError>("{}: array {} of the state is {}, but the body returns {}; {}", name, i + 1,
                      describe(before.leaves[i]), describe(after.leaves[i]),
                      old.shape != now.shape
                          ? "start it in its final shape, and write to parts of it with assign"
                          : "start it in its final type, or convert the result with astype");
  }
}

/// The body's results, after a place for the control value.
Nodes record_trip(std::string_view name, const Bundle& state, Bundle stand_ins,
                  BundleFunction body) {
  Bundle next = body(stand_ins);
  check_state(name, state, next);
  Nodes results = take_nodes(next);
  results.emplace(results.begin());
  return results;
}

Bundle run_loop(const Recorded& recorded, NodePtr control, Bundle state) {
  Nodes operands = take_nodes(state);
  if (operands.empty()) return state;
  operands.insert(operands.begin(), std::move(control));
  std::optional<Nodes> results = try_register_loop(recorded, operands);
  if (!results) {
    for (NodePtr& operand : std::span(operands).subspan(1))
      operand = whole_node(std::move(operand), recorded.target);
    results = invoke(recorded, std::move(operands));
  }
  auto next = results->begin() + 1;
  for (auto& [node, tag] : state.leaves) {
    if (node.get() == nullptr) node = std::move(*next++);
  }
  return state;
}

NodePtr checked_trips(const NodePtr& trips) {
  const Node& node = node_of(trips);
  if (!is_integral(node.type) || node.type == DType::bool_ || !node.shape.empty()) {
    raise<TypeError>("iterate: the count is {} of shape {}, and must be an integer with no axes",
                     name_of(node.type), to_string(node.shape));
  }
  if (!node.is_materialised() || node.op != Op::parameter)
    return node.type == DType::int64 ? trips : cast_node(trips, DType::int64, node.target);
  const auto count =
      from_bits<std::int64_t>(convert_bits(node.scalar.bits, node.type, DType::int64));
  if (count < 0) raise<ValueError>("iterate: the count is {}, and must not be negative", count);
  return scalar_node(count);
}

Recorded record_condition(const Bundle& state, Target target, BundleFunction condition) {
  Recording recording;
  Bundle stand_ins = recording.add_stand_ins(state, target);
  const Bundle::Leaf result = std::move(condition(stand_ins).leaves[0]);
  const Array<> answer(result.node, result.tag);
  if ((answer.dtype() != DType::bool_ && result.tag != Tag::condition) || answer.size() != 1) {
    raise<TraceError>(
        "iterate_while: the condition is {}, and must be one bool; compare it, and reduce it with "
        "any or all",
        describe(result));
  }
  return recording.finish(Subgraph::Kind::call,
                          std::array{handle_of(answer.astype<bool>().reshape({}))}, "condition");
}

}  // namespace

Bundle run_counted(NodePtr trips, Bundle state, BundleFunction body) {
  const Timed timed(Activity::planning, "record", "iterate");
  const Target target = target_of(state);
  trips = checked_trips(trips);
  Recorded recorded;
  {
    Recording recording;
    const NodePtr counter = recording.add_stand_in(DType::int64, {}, target);
    Bundle stand_ins = recording.add_stand_ins(state, target);
    stand_ins.leaves.insert(stand_ins.leaves.begin(), {counter});
    recorded =
        recording.finish(Subgraph::Kind::counted,
                         record_trip("iterate", state, std::move(stand_ins), body), "iterate");
  }
  return run_loop(recorded, std::move(trips), std::move(state));
}

// Each trip also computes the condition for the next, so that the two fuse.
Bundle run_while(Bundle state, BundleFunction condition, BundleFunction body) {
  const Timed timed(Activity::planning, "record", "iterate_while");
  const Target target = target_of(state);
  const Recorded test = record_condition(state, target, condition);
  Recorded recorded;
  {
    Recording recording;
    recording.add_stand_in(DType::bool_, {}, target);
    Nodes results =
        record_trip("iterate_while", state, recording.add_stand_ins(state, target), body);
    results[0] = replay(test, Nodes(results.begin() + 1, results.end()))[0];
    recorded = recording.finish(Subgraph::Kind::conditional, results, "iterate_while");
  }
  Bundle first = state;
  NodePtr goes_on = replay(test, take_nodes(first))[0];
  return run_loop(recorded, std::move(goes_on), std::move(state));
}

}  // namespace onepass::detail::inline frontend
