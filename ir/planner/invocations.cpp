#include "ir/planner/invocations.hpp"

#include <algorithm>

namespace onepass::detail::inline ir {
namespace {

/// How an operand lies in memory, if that is not in row-major order.
struct Passing {
  bool is_scalar = false;
  /// The subgraph has a plan of its own, so these are fixed.
  Shape strides{};
  /// Whether it is one element of a table, which must not become a result as it is.
  bool is_element = false;

  [[nodiscard]] bool is_plain() const { return !is_scalar && !is_element && strides.empty(); }
};

/// Copies the subgraph, with each argument as it is passed. One that is no row-major buffer gets a
/// copy on top, which fuses unless a write needs it stored.
Subgraph with_arguments(const Subgraph& from, std::span<const Passing> passings,
                        std::uint8_t roles) {
  Subgraph to{from.kind, Graph(), from.arguments, from.results, from.numbers, from.callees};
  std::vector<std::size_t> places(from.graph.size(), SIZE_MAX);
  for (std::size_t i = 0; i < from.arguments.size(); ++i) places[from.arguments[i]] = i;
  std::vector<Id> copies;
  std::vector<Id> operands;
  for (Id id = 0; id < from.graph.size(); ++id) {
    const GraphNode& node = from.graph[id];
    const std::size_t place = places[id];
    if (place == SIZE_MAX || passings[place].is_plain()) {
      operands.clear();
      for (const Id operand : from.graph.operands(id)) operands.push_back(copies[operand]);
      copies.push_back(to.graph.add_copy(from.graph, id, operands));
      to.graph.add_role(copies[id], roles);
      if (place != SIZE_MAX) to.arguments[place] = copies[id];
      continue;
    }
    const Sizes shape = from.graph.shape(id);
    to.arguments[place] =
        to.graph.add({passings[place].is_scalar ? Op::parameter : Op::buffer, node.type}, {}, shape,
                     passings[place].strides);
    copies.push_back(to.graph.add({Op::cast, node.type}, std::array{to.arguments[place]}, shape));
  }
  for (Id& result : to.results) result = result != no_id ? copies[result] : no_id;
  for (auto& [id, number] : to.numbers) id = copies[id];
  return to;
}

}  // namespace

std::shared_ptr<const Subgraph> InvocationWriter::specialise(const FusionGroup& group, Id invoke) {
  const Callee& callee = *group.graph.callee_of(invoke);
  const Subgraph& recorded = *callee.subgraph;
  const std::uint8_t roles = group.graph[invoke].roles & role::float_mode;
  Hash key = callee.hash;
  key.add(std::array{roles});
  std::vector<Passing> passings;
  for (const Id operand : group.graph.operands(invoke)) {
    const Id array = group.terms[operand].array;
    const bool is_recorded_as_buffer =
        recorded.graph[recorded.arguments[passings.size()]].op == Op::buffer;
    Passing& passing = passings.emplace_back();
    const bool is_counter = recorded.kind == Subgraph::Kind::counted && passings.size() == 1;
    // A GPU repeats the very same launches, so it counts in its own memory.
    passing.is_element = is_counter && model_.parallelism == Parallelism::simt;
    passing.is_scalar = is_counter
                            ? !passing.is_element
                            : is_recorded_as_buffer && group.graph[operand].op == Op::parameter;
    if (array < graph_.size() && graph_[array].op == Op::buffer &&
        !is_row_major(graph_.shape(array), graph_.strides(array))) {
      passing.strides = graph_.strides(array);
    }
    key.add(std::array{passing.is_scalar});
    key.add(std::span(passing.strides));
  }
  std::shared_ptr<const Subgraph>& known = known_[key];
  if (known == nullptr)
    known = std::make_shared<Subgraph>(with_arguments(recorded, passings, roles));
  return known;
}

void InvocationWriter::write(const FusionGroup& group, std::size_t number, DraftPlan& plan) {
  const Id last = group.graph.size() - 1;
  DraftLaunch& launch = plan.launches.emplace_back();
  Invocation& invocation = launch.invocation.emplace();
  invocation.subgraph = specialise(group, last);
  invocation.results.assign(invocation.subgraph->results.size(), no_id);

  for (const Id operand : group.graph.operands(last)) {
    const Id array = group.terms[operand].array;
    const bool is_buffer = group.graph[operand].op == Op::buffer;
    const bool is_donated = is_buffer && lifetimes_.may_overwrite(array, number) &&
                            std::ranges::count(group.graph.operands(last), operand) == 1;
    invocation.operands.push_back({array, is_donated, lifetimes_.is_needed_on_failure(array)});
    if (is_buffer) launch.inputs.push_back(array);
  }
  for (Id term = 0; term < group.graph.size(); ++term) {
    if (group.graph[term].op != Op::invoke) continue;
    invocation.results[group.graph[term].payload.call().result] = group.terms[term].array;
    launch.results.push_back({group.terms[term].array, group.terms[term].bytes});
  }
}

}  // namespace onepass::detail::inline ir
