#include <fmt/format.h>

#include <charconv>
#include <onepass/format.hpp>

#include "frontend/array/abridge.hpp"
#include "frontend/array/nodes.hpp"
#include "frontend/array/scalar_text.hpp"
#include "ir/core/arithmetic.hpp"
#include "runtime/eval/evaluate.hpp"
#include "runtime/eval/keeping.hpp"

namespace onepass::detail::inline frontend {
namespace {

constexpr std::int64_t most_shown_whole = 1000;
constexpr std::int64_t edge = 3;

/// The elements that an abridged array shows: each long axis becomes its two ends.
NodePtr shown_part(const NodePtr& array) {
  const Layout whole = row_major(array->shape);
  Layout ends;
  for (std::size_t axis = 0; axis < whole.shape.size(); ++axis) {
    const bool is_long = whole.shape[axis] > 2 * edge;
    if (is_long) {
      ends.shape.push_back(2);
      ends.strides.push_back((whole.shape[axis] - edge) * whole.strides[axis]);
    }
    ends.shape.push_back(is_long ? Size(edge) : whole.shape[axis]);
    ends.strides.push_back(whole.strides[axis]);
  }
  return view_node(array, select_axes(ends, long_axes(ends.shape)));
}

class ArrayPrinter {
 public:
  ArrayPrinter(const NodePtr& array, std::string_view specification)
      : shape_(array->shape),
        specification_(specification),
        is_part_(should_read_in_part(*array)),
        source_(is_part_ ? shown_part(array) : array) {
    evaluate(*source_);
    append_axis(0, 0);
  }

  std::string text;

 private:
  void append_axis(std::size_t axis, std::int64_t first) {
    const std::size_t rank = shape_.size();
    if (axis == rank) {
      text += to_text(read_element(*source_, is_part_ ? shown_++ : first), specification_);
      return;
    }
    const std::string separator = fmt::format(",{}{}", std::string(rank - axis - 1, '\n'),
                                              std::string(axis + 1 == rank ? 1 : axis + 1, ' '));
    text += '[';
    for (const std::int64_t position :
         shown_positions(shape_[axis], element_count(shape_) > most_shown_whole, edge)) {
      if (position != 0) text += separator;
      if (position == gap) {
        text += "...";
      } else {
        append_axis(axis + 1, first + position * row_major_strides(shape_)[axis]);
      }
    }
    text += ']';
  }

  const Shape& shape_;
  const std::string_view specification_;
  /// Whether the source holds only the elements that are shown.
  const bool is_part_;
  const NodePtr source_;
  std::int64_t shown_ = 0;
};

/// The number with the fewest decimal digits that rounds to the half, which has this value.
double shortest_decimal(const Scalar& half, double value) {
  // Whole numbers below this are written in full, so zeros at their ends would save nothing.
  if (!std::isfinite(value) || (value == std::trunc(value) && std::abs(value) < 1e16)) return value;
  for (int decimals = 0;; ++decimals) {
    const std::string text = fmt::format("{:.{}e}", value, decimals);
    double number = 0;
    std::from_chars(text.data(), text.data() + text.size(), number);
    if (convert_bits(to_bits(number), DType::float64, half.type) == half.bits) return number;
  }
}

}  // namespace

std::string half_text(const Scalar& half, std::string_view specification) {
  const StrictFloats strict;
  const auto value = from_bits<double>(convert_bits(half.bits, half.type, DType::float64));
  const bool asks_for_digits = specification.find_first_of(".aAeEfFgG") != std::string_view::npos;
  return to_text(Scalar(asks_for_digits ? value : shortest_decimal(half, value)), specification);
}

std::string to_text(const ArrayBase& array, std::string_view specification) {
  return array.size() == 0 ? "[]" : ArrayPrinter(handle_of(array), specification).text;
}

std::string to_text(const Shape& shape, std::string_view specification) {
  return format_with(specification, to_string(shape));
}
std::string to_text(const DType& type, std::string_view specification) {
  return format_with(specification, name_of(type));
}
std::string to_text(const Target& target, std::string_view specification) {
  return format_with(specification, to_string(target));
}

}  // namespace onepass::detail::inline frontend
