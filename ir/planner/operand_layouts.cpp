#include "ir/planner/operand_layouts.hpp"

#include <algorithm>

namespace onepass::detail::inline ir {

Layout operand_layout(const Graph& graph, Id node, Id operand) {
  if (graph[node].op == Op::view) return graph.layout(node);
  return broadcast_layout(graph.shape(operand), graph.shape(node));
}

Alias find_base(const Graph& graph, Id node, bool through_copies) {
  const Sizes shape = graph.shape(node);
  Alias best{node, node, row_major(shape)};
  Access access{best.layout};
  for (Id at = node;;) {
    const Op op = graph[at].op;
    if (op == Op::buffer) access = access.through(graph.layout(at));
    if (!access.then.empty()) return best;
    // A small part of a reduction is better computed alone.
    const bool is_sliced =
        op == Op::reduce && !through_copies &&
        element_count(shape) < element_count(graph.shape(at)) / tuning::short_axis;
    const bool is_in_memory = op == Op::buffer || (is_fold(op) && !is_sliced) || is_scatter(op) ||
                              is_opaque(op) || (op == Op::patch && through_copies) ||
                              graph[at].is(role::output) || (op == Op::index && through_copies);
    const bool is_no_larger =
        graph[at].operand_count > 0 && element_count(graph.shape(at)) <= element_count(shape);
    if (is_in_memory || is_no_larger) best = {node, at, access.first};

    const bool is_copy =
        through_copies && op == Op::cast && graph[graph.operands(at)[0]].type == graph[at].type;
    if (op != Op::view && !is_copy) return best;
    const Id operand = graph.operands(at)[0];
    access = access.through(operand_layout(graph, at, operand));
    at = operand;
  }
}

bool runs_across_memory(const Graph& graph, Id reduction) {
  // Search only this deep: a guess will do, and a longer expression is bound by its arithmetic.
  constexpr int deepest = 32;
  const auto largest_operand = [&](Id node) {
    return std::ranges::max(graph.operands(node), {},
                            [&](Id operand) { return element_count(graph.shape(operand)); });
  };
  Id at = largest_operand(reduction);
  Access access{broadcast_layout(graph.shape(at), graph.folded_shape(reduction))};
  for (int depth = 0; depth < deepest && graph[at].operand_count > 0; ++depth) {
    if (!is_pointwise(graph[at].op)) break;
    const Id largest = largest_operand(at);
    access = access.through(operand_layout(graph, at, largest));
    at = largest;
  }
  if (graph[at].op == Op::buffer) access = access.through(graph.layout(at));

  const auto finest_step = [&](AxisSet axes) {
    Size finest = INT64_MAX;
    const Layout& layout = access.first;
    for (const Size stride : select_axes(layout.strides, axes & long_axes(layout.shape))) {
      if (stride != 0) finest = smaller(finest, magnitude(stride));
    }
    return finest;
  };
  const AxisSet reduced = graph[reduction].folded_axes();
  return finest_step(~reduced) < finest_step(reduced);
}

}  // namespace onepass::detail::inline ir
