#include "ir/interleave.hpp"

#include <numeric>

namespace onepass::detail {

std::optional<Interleaving> interleave(const Pass& pass, const Shape& largest) {
  // Prefetchers follow only one stream in each page.
  constexpr std::int64_t wide_row = 4096;
  constexpr std::int64_t vectors = 64;
  if (pass.shape.size() != 2 || (pass.inner != 1U && pass.inner != 2U) || pass.broadcasts_back)
    return std::nullopt;
  const std::size_t down = pass.inner == 1U ? 0 : 1;
  const std::size_t across = 1 - down;
  const std::int64_t height = pass.shape[down];
  const std::int64_t width = pass.shape[across];
  const std::int64_t least_elements = (width < vectors ? 16 : 256) * wide_row;
  if (width >= wide_row / 4 || height * width < least_elements || largest[across] != 1 ||
      largest[down] != width) {
    return std::nullopt;
  }

  const std::int64_t ways = round_up(wide_row / width, vectors / std::gcd(width, vectors));
  Interleaving result{pass, ways, height % ways * width};
  result.pass.shape = {height / ways, ways, width};
  result.pass.inner = 1;
  for (Term& term : result.pass.terms) {
    Layout& layout = term.access.first;
    const Shape strides{layout.strides[down] * ways, layout.strides[down], layout.strides[across]};
    layout = {result.pass.shape, strides, layout.offset};
  }
  return result;
}

}  // namespace onepass::detail
