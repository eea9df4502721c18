#include "ir/planner/index_space.hpp"

#include <algorithm>
#include <numeric>

namespace onepass::detail::inline ir {

std::vector<Value> unravel(Value position, const Sizes& shape, const Argument& argument) {
  // Divide in 32 bits if possible, which is several times as fast. Otherwise divide unsigned, which
  // needs fewer guards.
  const DType divided = element_count(shape) <= INT32_MAX ? DType::int32 : DType::uint64;
  std::vector<Value> coordinates(shape.size());
  for (std::size_t axis = shape.size() - 1; axis > 0; --axis) {
    const Value extent = argument(shape[axis]).to(divided);
    const Value outer = position.to(divided) / extent;
    coordinates[axis] = (position.to(divided) - outer * extent).to(DType::int64);
    position = outer.to(DType::int64);
  }
  coordinates[0] = position;
  return coordinates;
}

IndexSpace::IndexSpace(const Sizes& shape, std::span<const Sizes> arrays, Size least_width) {
  std::vector<std::size_t> axes;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] > 1) axes.push_back(axis);
  }
  std::ranges::sort(axes, {},
                    [&](std::size_t axis) { return std::pair(-magnitude(arrays[0][axis]), axis); });
  is_in_order_ = std::ranges::is_sorted(axes);
  for (const std::size_t axis : axes) {
    const auto continues = [&](const Sizes& array) {
      return array[innermost_.back()] == array[axis] * shape[axis];
    };
    if (!innermost_.empty() && std::ranges::all_of(arrays, continues)) {
      extents_[extents_.size() - 1] *= shape[axis];
      innermost_.back() = axis;
    } else {
      extents_.push_back(shape[axis]);
      innermost_.push_back(axis);
    }
  }
  has_rows_ = extents_.size() > 1 && last_extent() >= least_width;
  fixes_tiny_steps_ = least_width < INT64_MAX && (has_rows_ || extents_.size() == 1) &&
                      element_count(extents_) >= tuning::least_specialised;
}

IndexSpace::IndexSpace(const Sizes& shape, bool has_rows)
    : extents_(shape), innermost_(shape.size()), has_rows_(has_rows && shape.size() > 1) {
  std::iota(innermost_.begin(), innermost_.end(), 0);
}

BasicExtent<Size> IndexSpace::extent() const {
  const Size count = element_count(extents_);
  if (!has_rows_) return {count, 1};
  return {last_extent(), count / last_extent()};
}

Size IndexSpace::last_extent() const {
  return extents_.empty() ? 1 : extents_[extents_.size() - 1];
}

Size IndexSpace::last_stride(const Sizes& array) const {
  return innermost_.empty() ? 0 : array[innermost_.back()];
}

bool IndexSpace::is_transposed(const Sizes& array) const {
  if (!has_rows_) return false;
  const Size down = magnitude(array[innermost_[innermost_.size() - 2]]);
  return down > 0 && down * tuning::least_row <= magnitude(last_stride(array));
}

Value IndexSpace::Indexer::flat() {
  if (!flat_) flat_ = space_.has_rows_ ? y_ * argument_(space_.last_extent()) + x_ : x_;
  return flat_;
}

Value IndexSpace::Indexer::coordinate(std::size_t axis) {
  if (coordinates_.empty() && space_.has_rows_) {
    const Sizes outer(std::span(space_.extents_).first(space_.extents_.size() - 1));
    coordinates_ = unravel(y_, outer, argument_);
    coordinates_.push_back(x_);
  } else if (coordinates_.empty()) {
    coordinates_ = unravel(x_, space_.extents_, argument_);
  }
  return coordinates_[axis];
}

Value IndexSpace::Indexer::offset(const Sizes& array) {
  Sizes strides;
  constexpr int any_stride = -2;
  // Any stride serves an axis of extent 1, so it gets the one that a wider box would usually have.
  for (const std::size_t axis : space_.innermost_)
    strides.push_back(space_.extents_[strides.size()] > 1 ? array[axis]
                      : axis + 1 == array.size()          ? 1
                                                          : any_stride);
  if (strides == row_major_strides(space_.extents_)) return flat();

  Value sum = x_.like(0);
  for (std::size_t axis = 0; axis < strides.size(); ++axis) {
    if (strides[axis] == 0) continue;
    const Size stride = strides[axis];
    const bool is_tiny =
        stride == 1 || (space_.fixes_tiny_steps_ && tuning::is_tiny_stride(stride));
    const bool is_fixed = is_tiny && axis + 1 == strides.size();
    const Value position = coordinate(axis);
    if (!is_fixed)
      sum = sum + position * argument_(stride);
    else if (stride != 1)
      sum = sum + position * x_.builder->constant(stride.fixed());
    else
      sum = sum + position;
  }
  return sum;
}

}  // namespace onepass::detail::inline ir
