// Sums of products over labelled axes: what `matmul`, `einsum` and their kin all come down to.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "frontend/array/nodes.hpp"

namespace onepass::detail::inline frontend {

/// Names an axis. Labels are below `label_count`.
using Label = std::size_t;
inline constexpr Label label_count = 2 * max_rank;
using Labels = std::vector<Label>;

struct LabelledArray {
  const ArrayBase* array;
  /// One for each axis. A label that comes twice takes the diagonal.
  Labels labels;
};

/// Multiplies the factors, and sums over the labels that `result` lacks. Axes with the same label
/// must have the same extent, or 1.
NodePtr contract(std::string_view operation, std::span<const LabelledArray> factors,
                 const Labels& result);

}  // namespace onepass::detail::inline frontend
