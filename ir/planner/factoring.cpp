#include "ir/planner/factoring.hpp"

#include <algorithm>
#include <numeric>

namespace onepass::detail::inline ir {
namespace {

void set_folded(FusionGroup& group, AxisSet axes) {
  group.inner = axes;
  for (Id term = 0; term < group.graph.size(); ++term) {
    if (is_fold(group.graph[term].op) && !group.terms[term].is_nested)
      group.terms[term].folded = axes;
  }
}

/// The columns of a narrow matrix are too few to fill a vector, or a page. Read as a matrix with
/// wider rows, each of which holds several of its own, it has many columns.
std::optional<Factoring> widen_rows(const Nest& nest) {
  constexpr std::int64_t vectors = 64;
  const FusionGroup& group = nest.group;
  if (group.shape.size() != 2 || group.nested != 0 || (group.inner != 1U && group.inner != 2U))
    return std::nullopt;
  const std::size_t down = group.inner == 1U ? 0 : 1;
  const std::size_t across = 1 - down;
  const Size height = group.shape[down];
  const Size width = group.shape[across];
  const Sizes& largest = nest.strides(nest.arrays()[0]);
  const Size least_elements = (width < vectors ? 16 : 256) * tuning::wide_row;
  if (width >= tuning::wide_row / 4 || height * width < least_elements || largest[across] != 1 ||
      largest[down] != width) {
    return std::nullopt;
  }

  const Size ways = round_up(tuning::wide_row / width, vectors / common_divisor(width, vectors));
  Factoring result{group, {0, width, 1}, ways, height % ways * width};
  result.group.shape = {height / ways, ways, width};
  set_folded(result.group, 1);
  for (Term& term : result.group.terms) {
    Layout& layout = term.access.first;
    const Sizes strides{layout.strides[down] * ways, layout.strides[down], layout.strides[across]};
    layout = {result.group.shape, strides, layout.offset};
  }
  return result;
}

/// A sum over all pairs becomes a sum for each first member, which can be tiled.
std::optional<Factoring> free_an_axis(const Nest& nest) {
  const FusionGroup& group = nest.group;
  const Size rows = nest.count(nest.parallel);
  if (rows >= tuning::least_row) return std::nullopt;
  std::optional<std::size_t> best;
  for (const std::size_t axis : nest.in_memory_order(group.inner)) {
    const Size extent = group.shape[axis];
    const bool is_reused = std::ranges::any_of(nest.arrays(), [&](Id term) {
      return nest.moves(term) && !includes(nest.varies(term), axis);
    });
    const bool leaves_work = nest.count(group.inner) / extent >= tuning::least_row;
    if (is_reused && leaves_work && extent >= tuning::least_row &&
        (!best || extent < group.shape[*best])) {
      best = axis;
    }
  }
  if (!best) return std::nullopt;
  Factoring result{group, nest.cells(), group.shape[*best]};
  result.cells[*best] = rows;
  set_folded(result.group, group.inner & ~(AxisSet{1} << *best));
  return result;
}

}  // namespace

std::optional<Factoring> factor(const Nest& nest, const CostModel& model) {
  if (model.parallelism == Parallelism::serial || nest.is_ordered() || nest.group.broadcasts_back)
    return std::nullopt;
  if (nest.has_reuse()) return free_an_axis(nest);
  return model.parallelism == Parallelism::simd ? widen_rows(nest) : std::nullopt;
}

}  // namespace onepass::detail::inline ir
