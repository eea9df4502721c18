// Functions that give a list of views.
#include "frontend/functions/support.hpp"

namespace onepass::detail::inline frontend::numpy {

std::vector<Array<>> parts_of(const Array<>& x, const Cuts& cuts, Int axis, bool must_be_equal) {
  constexpr Int most_parts = 1 << 24;
  const std::string_view function = must_be_equal ? "split" : "array_split";
  const Int own = axis_of(function, axis, x);
  const Int extent = x.shape()[own];
  std::vector<Int> ends = cuts.positions;
  if (cuts.parts) {
    const Int parts = *cuts.parts;
    if (parts < 1) raise<ValueError>("{}: sections is {}, and must be at least 1", function, parts);
    if (parts > most_parts)
      raise<LimitError>("{}: {} sections are over the limit of 2^24", function, parts);
    if (must_be_equal && extent % parts != 0) {
      raise<ValueError>("split: {} elements make no {} equal sections; use array_split", extent,
                        parts);
    }
    for (Int part = 1; part < parts; ++part)
      ends.push_back(extent / parts * part + std::min(part, extent % parts));
  }
  ends.push_back(extent);
  std::vector<Array<>> parts;
  parts.reserve(ends.size());
  for (Int start = 0; const Int end : ends)
    parts.push_back(along(x, own, slice(std::exchange(start, end), end)));
  return parts;
}

std::vector<Array<>> slices_of(const Array<>& x, Int axis) {
  const Int own = axis_of("unstack", axis, x);
  std::vector<Array<>> slices;
  slices.reserve(x.shape()[own]);
  for (Int i = 0; i < x.shape()[own]; ++i) slices.push_back(along(x, own, i));
  return slices;
}

Shape common_shape(std::string_view function, std::span<const Shape> shapes) {
  Shape all;
  for (const Shape& shape : shapes) {
    check_shape(function, shape, DType::bool_);
    all = broadcast_of(function, all, shape);
  }
  return all;
}

std::vector<Array<>> broadcast_together(const std::vector<Array<>>& arrays) {
  Shape shape;
  for (const Array<>& x : arrays) shape = broadcast_of("broadcast_arrays", shape, x.shape());
  std::vector<Array<>> results;
  results.reserve(arrays.size());
  for (const Array<>& x : arrays) results.push_back(broadcast_to(x, shape));
  return results;
}

std::vector<Array<>> grids_of(const std::vector<Array<>>& coordinates, Word indexing) {
  const Int rank = std::ssize(coordinates);
  const bool swaps = choice_of("meshgrid", "indexing", indexing, {"xy", "ij"}) == 0 && rank > 1;
  std::vector<Array<>> lines;
  lines.reserve(rank);
  for (Int i = 0; i < rank; ++i) {
    const Int axis = swaps && i < 2 ? 1 - i : i;
    lines.push_back(with_trailing_axes(coordinates[i].flatten(), rank - 1 - axis));
  }
  return broadcast_together(lines);
}

}  // namespace onepass::detail::inline frontend::numpy
