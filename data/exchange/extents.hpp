#pragma once

#include "ir/core/types.hpp"

namespace onepass::detail::inline data {

/// Checks and copies `rank` extents or strides from a C array.
inline Shape read_extents(std::string_view operation, int rank, const std::int64_t* values) {
  if (rank < 0) raise<ShapeError>("{}: the number of axes is {}, below 0", operation, rank);
  if (static_cast<std::size_t>(rank) > max_rank)
    raise<LimitError>("{}: {} axes are more than the limit of {}", operation, rank, max_rank);
  if (rank > 0 && values == nullptr)
    raise<ValueError>("{}: there are {} axes, but the shape is a null pointer", operation, rank);
  return std::vector(values, values + rank);
}

}  // namespace onepass::detail::inline data
