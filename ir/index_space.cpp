#include "ir/index_space.hpp"

#include <algorithm>
#include <numeric>

namespace onepass::detail {

IndexSpace::IndexSpace(const Shape& shape, std::span<const Layout> arrays, bool has_rows)
    : original_rank_(shape.size()) {
  std::vector<std::size_t> axes(shape.size());
  std::iota(axes.begin(), axes.end(), 0);
  std::ranges::sort(axes, {}, [&](std::size_t axis) {
    return std::pair(-std::abs(stride(arrays[0], axis)), axis);
  });
  for (const std::size_t axis : axes) {
    if (shape[axis] == 1) continue;
    const auto continues = [&](const Layout& array) {
      return stride(array, innermost_.back()) == stride(array, axis) * shape[axis];
    };
    if (!innermost_.empty() && std::ranges::all_of(arrays, continues)) {
      extents_[extents_.size() - 1] *= shape[axis];
      innermost_.back() = axis;
    } else {
      extents_.push_back(shape[axis]);
      innermost_.push_back(axis);
    }
  }
  // Shorter rows would not fill a vector.
  constexpr std::int64_t least_row = 16;
  has_rows_ = has_rows && extents_.size() > 1 && extents_[extents_.size() - 1] >= least_row;
}

Extent IndexSpace::extent() const {
  const std::int64_t count = element_count(extents_);
  if (!has_rows_) return {count, 1};
  const std::int64_t width = extents_[extents_.size() - 1];
  return {width, count / width};
}

std::int64_t IndexSpace::stride(const Layout& array, std::size_t axis) const {
  const std::size_t missing = original_rank_ - array.shape.size();
  if (axis < missing || array.shape[axis - missing] == 1) return 0;
  return array.strides[axis - missing];
}

Value IndexSpace::Indexer::flat() {
  if (flat_) return flat_;
  flat_ = builder_.add(Op::index, DType::int64, {}, 0);
  if (space_.has_rows_) {
    const Value row = builder_.add(Op::index, DType::int64, {}, 1);
    flat_ = row * argument_(space_.extent().width) + flat_;
  }
  return flat_;
}

Value IndexSpace::Indexer::coordinate(std::size_t axis) {
  if (coordinates_.empty()) {
    std::size_t unknown = space_.extents_.size();
    coordinates_.resize(unknown);
    Value rest = builder_.add(Op::index, DType::int64, {}, 0);
    if (space_.has_rows_) {
      coordinates_[--unknown] = rest;
      rest = builder_.add(Op::index, DType::int64, {}, 1);
    }
    // Division is several times as fast in 32 bits, and otherwise needs fewer guards if unsigned.
    const DType divided =
        element_count(space_.extents_) <= INT32_MAX ? DType::int32 : DType::uint64;
    while (--unknown > 0) {
      const Value extent = argument_(space_.extents_[unknown]);
      const Value outer = rest.to(divided) / extent.to(divided);
      coordinates_[unknown] = (rest.to(divided) - outer * extent.to(divided)).to(DType::int64);
      rest = outer.to(DType::int64);
    }
    coordinates_[0] = rest;
  }
  return coordinates_[axis];
}

Value IndexSpace::Indexer::offset(const Layout& array) {
  Shape strides;
  for (const std::size_t axis : space_.innermost_) strides.push_back(space_.stride(array, axis));
  if (strides == row_major_strides(space_.extents_)) return flat();

  Value sum = builder_.constant(std::int64_t{0});
  for (std::size_t axis = 0; axis < strides.size(); ++axis) {
    if (strides[axis] == 0) continue;
    const bool is_dense_row = strides[axis] == 1 && axis + 1 == strides.size();
    const Value position = coordinate(axis);
    sum = sum + (is_dense_row ? position : position * argument_(strides[axis]));
  }
  return sum;
}

}  // namespace onepass::detail
