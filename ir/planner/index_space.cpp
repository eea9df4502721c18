#include "ir/planner/index_space.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

namespace onepass::detail::inline ir {

namespace {

int ceil_log2(std::int64_t number) {
  return static_cast<int>(std::bit_width<std::uint64_t>(std::max<std::int64_t>(number, 1) - 1));
}

/// With this m, n / d is (2n * m) >> (bits + ceil_log2(d)) for any n below 2^(bits - 1), and m is
/// below 2^bits (Granlund and Montgomery).
std::uint64_t multiplier_for(std::int64_t divisor, int bits) {
  const __uint128_t power = __uint128_t{1} << (bits - 1 + ceil_log2(divisor));
  return static_cast<std::uint64_t>(power / std::max<std::int64_t>(divisor, 1)) + 1;
}

Value shifted(Value number, Value count) { return primitive(Op::shift_right, {number, count}); }

}  // namespace

Value divide_by(Value number, Size divisor, Size bound, const Argument& argument) {
  using enum DType;
  using Int = std::int64_t;
  const auto low_half = [](Value x) { return x.to(uint32).to(uint64); };
  const auto high_half = [](Value x) { return shifted(x, x.like(32)); };
  const auto derived = [&](auto f) { return argument(Size::apply(f, divisor, {})); };
  const Value shift = derived([](Int d, Int) { return Int{ceil_log2(d)}; });
  if (bound <= INT32_MAX) {
    const Value multiplier = derived([](Int d, Int) { return Int(multiplier_for(d, 32)); });
    const Value narrow = number.to(uint32);
    const Value top = high_half((narrow + narrow).to(uint64) * low_half(multiplier)).to(uint32);
    return shifted(top, shift.to(uint32) & top.like(31)).to(int64);
  }
  // The upper half of a product of 128 bits, from those of the halves.
  const Value low =
      low_half(derived([](Int d, Int) { return Int(multiplier_for(d, 64) & UINT32_MAX); }));
  const Value high =
      low_half(derived([](Int d, Int) { return Int(multiplier_for(d, 64) >> 32U); }));
  const Value twice = (number + number).to(uint64);
  const Value first = high_half(twice) * low + high_half(low_half(twice) * low);
  const Value second = low_half(twice) * high + low_half(first);
  const Value top = high_half(twice) * high + high_half(first) + high_half(second);
  return shifted(top, shift.to(uint64) & top.like(63)).to(int64);
}

std::vector<Value> unravel(Value position, const Sizes& shape, const Argument& argument) {
  const Size count = element_count(shape);
  const DType type = count <= INT32_MAX ? DType::uint32 : DType::int64;
  std::vector<Value> coordinates(shape.size());
  for (std::size_t axis = shape.size() - 1; axis > 0; --axis) {
    const Value outer = divide_by(position, shape[axis], count, argument);
    coordinates[axis] =
        (position.to(type) - outer.to(type) * argument(shape[axis]).to(type)).to(DType::int64);
    position = outer;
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
