#include "ir/planner/operand_terms.hpp"

#include "ir/planner/operand_layouts.hpp"

namespace onepass::detail::inline ir {
namespace {

/// The term for the table of a `take`. The table stays in memory, and the term's access covers
/// all its axes but the indexed one.
DraftTerm gathered_table(const Graph& graph, DraftTerm& take) {
  const auto [source, base, table] = find_base(graph, graph.operands(take.node)[0], true);
  const std::size_t axis = graph[take.node].payload.take().axis;
  Layout layout{graph.shape(take.node), {}, table.offset};
  const std::size_t index_rank = layout.shape.size() + 1 - table.shape.size();
  for (std::size_t i = 0; i < layout.shape.size(); ++i) {
    layout.strides.push_back(i < axis                ? table.strides[i]
                             : i < axis + index_rank ? 0
                                                     : table.strides[i + 1 - index_rank]);
  }
  take.step = table.strides[axis];
  DraftTerm wanted{base, take.access.through(layout), take.depth, true};
  wanted.origin = take.origin;
  wanted.need = Cut::table;
  // The positions may cross several axes of the base, unless the table is all of it.
  wanted.indexed = table == row_major(graph.shape(base)) ? AxisSet{1} << axis : ~AxisSet{0};
  return wanted;
}

/// A term for an operand that must be in memory as a whole.
DraftTerm named(Id node, Cut need) {
  const bool is_base = need == Cut::written;
  return {.node = node, .is_gathered = true, .need = need, .is_base = is_base, .is_read = !is_base};
}

std::vector<DraftTerm> terms_for_pieces(const Graph& graph, DraftGroup& group,
                                        const DraftTerm& term) {
  std::vector<Piece> pieces = pieces_of(graph, term.node, term.origin, term.access);
  group.edges.add(pieces, group.shape);
  std::vector<DraftTerm> terms;
  terms.reserve(pieces.size());
  for (auto& [node, origin, layout, is_base] : pieces) {
    terms.push_back({.node = node,
                     .access = {std::move(layout)},
                     .origin = std::move(origin),
                     .is_base = is_base,
                     .is_read = !is_base});
  }
  return terms;
}

std::vector<DraftTerm> terms_for_scatter(const Graph& graph, DraftTerm& term) {
  const std::span<const Id> operands = graph.operands(term.node);
  const auto [offset, first_axis, end_axis] = graph[term.node].payload.scatter();
  for (std::size_t axis = first_axis; axis < end_axis; ++axis) term.indexed |= AxisSet{1} << axis;
  const Sizes written = graph.shape(operands[1]);
  std::vector<DraftTerm> terms{named(operands[0], Cut::written)};
  for (const Id operand : operands.subspan(1))
    terms.push_back({operand, Access{squeezed(written)}.through(
                                  broadcast_layout(graph.shape(operand), written))});
  return terms;
}

}  // namespace

std::vector<DraftTerm> operand_terms(const Graph& graph, const Nesting& nesting, DraftGroup& group,
                                     DraftTerm& term) {
  const Op op = graph[term.node].op;
  if (is_piecewise(op) || is_scatter(op)) {
    group.may_reduce = false;
    return is_piecewise(op) ? terms_for_pieces(graph, group, term) : terms_for_scatter(graph, term);
  }
  const std::span<const Id> operands = graph.operands(term.node);
  std::vector<DraftTerm> terms;
  terms.reserve(operands.size());
  const Access access = is_fold(op) ? nesting.start_loop(group, term) : term.access;
  for (const Id operand : operands) {
    if (is_opaque(op) || (op == Op::take && terms.empty())) {
      terms.push_back(is_opaque(op) ? named(operand, cut_around(op)) : gathered_table(graph, term));
      continue;
    }
    const Layout layout =
        is_fold(op) ? broadcast_layout(graph.shape(operand), graph.folded_shape(term.node))
                    : operand_layout(graph, term.node, operand);
    terms.push_back({.node = operand,
                     .access = access.through(layout),
                     .depth = term.depth + (is_fold(op) ? 1 : 0),
                     .starts_loop = is_fold(op),
                     .origin = term.origin});
  }
  return terms;
}

}  // namespace onepass::detail::inline ir
