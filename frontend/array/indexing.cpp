#include "frontend/array/indexing.hpp"

#include <algorithm>
#include <onepass/operators.hpp>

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

NodePtr checked_pick(std::string_view operation, const NodePtr& position) {
  const Node& node = node_of(position);
  if (!is_integral(node.type) || node.type == DType::bool_)
    raise<TypeError>("{}: an array as an index is {}, and must be an integer", operation,
                     name_of(node.type));
  if (!node.shape.empty()) {
    raise<IndexError>(
        "{}: an array as an index has shape {}, and must have no axes; for many indices, use take "
        "or put",
        operation, to_string(node.shape));
  }
  return position;
}

}  // namespace

IndexReader::IndexReader(std::string_view operation, const Shape& shape,
                         std::span<const Index> indices) {
  using Kind = Index::Kind;
  std::int64_t named = 0;
  int ellipses = 0;
  for (const Index& index : indices) {
    named += index.kind_ != Kind::new_axis && index.kind_ != Kind::rest ? 1 : 0;
    ellipses += index.kind_ == Kind::rest ? 1 : 0;
  }
  if (named > std::ssize(shape)) {
    raise<IndexError>("{}: {} indices are too many for an array of shape {}", operation, named,
                      to_string(shape));
  }
  if (ellipses > 1) raise<IndexError>("{}: there can be only one ellipsis", operation);

  const Shape strides = row_major_strides(shape);
  const auto take = [&](Range range, bool keeps_axis) {
    const std::int64_t stride = strides[box.size()];
    box.push_back(range.count);
    is_box &= range.step == 1;
    layout.offset += range.first * stride;
    if (!keeps_axis) return;
    layout.shape.push_back(range.count);
    layout.strides.push_back(range.step * stride);
  };
  const auto take_whole = [&](std::size_t axes) {
    for (std::size_t i = 0; i < axes; ++i) take({0, shape[box.size()]}, true);
  };

  for (const Index& index : indices) {
    const std::size_t axis = box.size();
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
    } else if (index.kind_ == Kind::array) {
      picks.push_back({axis, checked_pick(operation, index.array_)});
      if (shape[axis] == 0)
        raise<IndexError>("{}: no index fits axis {} of an array of shape {}", operation, axis,
                          to_string(shape));
      take({0, 1}, false);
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
  take_whole(shape.size() - box.size());
  if (layout.shape.size() > max_rank) check_shape(operation, layout.shape, DType::bool_);
}

Array<std::int64_t> offsets_of(std::span<const IndexReader::Pick> picks, const Shape& shape,
                               payload::Caller caller) {
  const Shape strides = row_major_strides(shape);
  Array<std::int64_t> offsets{NodePtr()};
  for (const auto& pick : picks) {
    Array<std::int64_t> offset =
        checked_positions(Array<>(pick.position), shape[pick.axis], caller);
    if (strides[pick.axis] != 1) rebind(offset, offset * strides[pick.axis]);
    rebind(offsets, handle_of(offsets).get() != nullptr ? offsets + offset : offset);
  }
  return offsets;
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

}  // namespace onepass::detail::inline frontend
