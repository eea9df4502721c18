// Broadcasting and strides as index arithmetic, so that emitters see only `load` and `store`.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "ir/kernel/builder.hpp"
#include "ir/kernel/kernel.hpp"
#include "ir/planner/cost_model.hpp"

namespace onepass::detail::inline ir {

/// Passes a number to the kernel as an argument, so that new sizes need no new code.
using Argument = std::function<Value(Size)>;

/// The quotient of a number from 0 to below `bound`, by a multiplication: a division takes a GPU
/// some 20 instructions, and a vector of them far longer.
Value divide_by(Value number, Size divisor, Size bound, const Argument& argument);

/// The coordinates of the element that is `position`-th in row-major order.
std::vector<Value> unravel(Value position, const Sizes& shape, const Argument& argument);

/// The axes that a launch iterates over. Neighbouring axes are merged where the strides of every
/// array allow it. An array is given by its strides along the original axes.
class IndexSpace {
 public:
  /// Elements are taken in the order in which the first array holds them. The last axis is kept
  /// apart, as the width, if it has at least `least_width` elements.
  IndexSpace(const Sizes& shape, std::span<const Sizes> arrays, Size least_width);
  /// Keeps all axes apart and in their order, even those of extent 1. The thin cells of a group
  /// thus get the code of its interior.
  IndexSpace(const Sizes& shape, bool has_rows);

  [[nodiscard]] bool has_rows() const { return has_rows_; }
  /// Whether the elements are taken in row-major order.
  [[nodiscard]] bool is_in_order() const { return is_in_order_; }

  [[nodiscard]] BasicExtent<Size> extent() const;
  /// The extent of the last axis, and an array's stride along it.
  [[nodiscard]] Size last_extent() const;
  [[nodiscard]] Size last_stride(const Sizes& array) const;

  /// Whether the array is transposed: its neighbouring elements are in the next row of the space,
  /// and not in the next column.
  [[nodiscard]] bool is_transposed(const Sizes& array) const;

  /// Emits the index arithmetic for the element at (x, y).
  class Indexer {
   public:
    Indexer(const IndexSpace& space, Value x, Value y, Argument argument)
        : space_(space), x_(x), y_(y), argument_(std::move(argument)) {}

    /// The element's position in the order of the space.
    Value flat();
    Value offset(const Sizes& array);

   private:
    Value coordinate(std::size_t axis);

    const IndexSpace& space_;
    Value x_;
    Value y_;
    Argument argument_;
    Value flat_;
    std::vector<Value> coordinates_;
  };

 private:
  Sizes extents_;
  /// For each merged axis, the innermost original axis in it.
  std::vector<std::size_t> innermost_;
  bool has_rows_;
  bool is_in_order_ = true;
  /// Whether a tiny stride along the width is part of the code, so that lanes can share loads.
  bool fixes_tiny_steps_ = false;
};

}  // namespace onepass::detail::inline ir
