#include "frontend/array/indexing.hpp"

#include <algorithm>

#include "frontend/array/nodes.hpp"

namespace onepass::detail::inline frontend {
namespace {

struct Range {
  std::int64_t first = 0;
  std::int64_t count = 0;
  std::int64_t step = 1;
};

/// Python's rules: bounds count from the end if they are negative, and are then clamped.
Range range_of(const slice& range, std::int64_t extent) {
  // Clamping avoids overflow and changes nothing: any larger step also takes just one element.
  const std::int64_t step = std::clamp(range.step, -extent - 1, extent + 1);
  const std::int64_t least = step < 0 ? -1 : 0;
  const std::int64_t most = least + extent;
  const auto bound = [&](std::optional<std::int64_t> given, std::int64_t otherwise) {
    return given ? std::clamp(*given < 0 ? *given + extent : *given, least, most) : otherwise;
  };
  const std::int64_t first = bound(range.start, step < 0 ? most : least);
  const std::int64_t stop = bound(range.stop, step < 0 ? least : most);
  const std::int64_t distance = step < 0 ? first - stop : stop - first;
  if (distance <= 0) return {};
  const std::int64_t count = (distance - 1) / std::abs(step) + 1;
  return {first, count, count > 1 ? step : 1};
}

}  // namespace

IndexReader::IndexReader(std::string_view operation, const Shape& shape,
                         std::span<const Index> indices) {
  using Kind = Index::Kind;
  const auto count = [&](Kind kind) { return std::ranges::count(indices, kind, &Index::kind_); };
  const std::int64_t named = count(Kind::position) + count(Kind::range);
  if (named > std::ssize(shape)) {
    raise<IndexError>("{}: {} indices are too many for an array of shape {}", operation, named,
                      to_string(shape));
  }
  if (count(Kind::rest) > 1) raise<IndexError>("{}: there can be only one ellipsis", operation);

  const Shape strides = row_major_strides(shape);
  const auto take = [&](Range range, bool keeps_axis) {
    const std::int64_t stride = strides[lows.size()];
    const std::int64_t last = range.first + (range.count - 1) * range.step;
    lows.push_back(std::min(range.first, last));
    highs.push_back(std::max(range.first, last) + 1);
    layout.offset += range.first * stride;
    if (!keeps_axis) return;
    layout.shape.push_back(range.count);
    layout.strides.push_back(range.step * stride);
  };
  const auto take_whole = [&](std::size_t axes) {
    for (std::size_t i = 0; i < axes; ++i) take({0, shape[lows.size()]}, true);
  };

  for (const Index& index : indices) {
    const std::size_t axis = lows.size();
    if (index.kind_ == Kind::rest) {
      take_whole(shape.size() - named);
    } else if (index.kind_ == Kind::new_axis) {
      layout.shape.push_back(1);
      layout.strides.push_back(0);
    } else if (index.kind_ == Kind::range) {
      if (index.range_.step == 0) {
        raise<ValueError>("{}: the slice of axis {} of an array of shape {} has a step of 0",
                          operation, axis, to_string(shape));
      }
      take(range_of(index.range_, shape[axis]), true);
    } else {
      const std::int64_t position = index.range_.start.value_or(0);
      if (position < -shape[axis] || position >= shape[axis]) {
        raise<IndexError>(
            "{}: index {} is outside the extent {} of axis {} of an array of shape {}", operation,
            position, shape[axis], axis, to_string(shape));
      }
      take({position < 0 ? position + shape[axis] : position, 1}, false);
    }
  }
  take_whole(shape.size() - lows.size());
  check_shape(operation, layout.shape, DType::bool_);
}

Layout window_layout(std::string_view operation, const Shape& shape, std::int64_t window,
                     std::int64_t axis) {
  const std::size_t along = checked_axis(operation, axis, shape);
  if (window < 1 || window > shape[along]) {
    raise<ShapeError>(
        "{}: a window of {} does not fit axis {} of an array of shape {}; it must be from 1 to {}",
        operation, window, along, to_string(shape), shape[along]);
  }
  Layout layout = row_major(shape);
  layout.shape[along] -= window - 1;
  layout.shape.push_back(window);
  layout.strides.push_back(layout.strides[along]);
  return layout;
}

bool is_small_part(const Shape& part, const Shape& whole) {
  constexpr std::int64_t least_whole = 1 << 14;
  constexpr std::int64_t least_ratio = 16;
  const std::int64_t count = element_count(whole);
  return count >= least_whole && element_count(part) <= count / least_ratio;
}

}  // namespace onepass::detail::inline frontend
