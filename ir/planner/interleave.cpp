#include "ir/planner/interleave.hpp"

#include <numeric>

namespace onepass::detail::inline ir {

std::optional<Interleaving> interleave(const FusionGroup& group, const Shape& largest) {
  // Prefetchers follow only one stream in each page.
  constexpr std::int64_t wide_row = 4096;
  constexpr std::int64_t vectors = 64;
  if (group.shape.size() != 2 || (group.inner != 1U && group.inner != 2U) || group.broadcasts_back)
    return std::nullopt;
  const std::size_t down = group.inner == 1U ? 0 : 1;
  const std::size_t across = 1 - down;
  const std::int64_t height = group.shape[down];
  const std::int64_t width = group.shape[across];
  const std::int64_t least_elements = (width < vectors ? 16 : 256) * wide_row;
  if (width >= wide_row / 4 || height * width < least_elements || largest[across] != 1 ||
      largest[down] != width) {
    return std::nullopt;
  }

  const std::int64_t ways = round_up(wide_row / width, vectors / std::gcd(width, vectors));
  Interleaving result{group, ways, height % ways * width};
  result.group.shape = {height / ways, ways, width};
  result.group.inner = 1;
  for (Term& term : result.group.terms) {
    Layout& layout = term.access.first;
    const Shape strides{layout.strides[down] * ways, layout.strides[down], layout.strides[across]};
    layout = {result.group.shape, strides, layout.offset};
  }
  return result;
}

}  // namespace onepass::detail::inline ir
