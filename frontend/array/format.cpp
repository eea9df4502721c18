#include <fmt/format.h>

#include <onepass/format.hpp>

#include "frontend/array/abridge.hpp"
#include "frontend/array/nodes.hpp"
#include "frontend/array/scalar_text.hpp"
#include "runtime/eval/evaluate.hpp"

namespace onepass::detail::inline frontend {
namespace {

void append_axis(std::string& text, const Node& node, std::size_t axis, std::int64_t first,
                 std::string_view specification) {
  constexpr std::int64_t most_shown_whole = 1000;
  constexpr std::int64_t edge = 3;
  const std::size_t rank = node.shape.size();
  if (axis == rank) {
    text += to_text(read_element(node, first), specification);
    return;
  }
  const std::string separator = fmt::format(",{}{}", std::string(rank - axis - 1, '\n'),
                                            std::string(axis + 1 == rank ? 1 : axis + 1, ' '));
  text += '[';
  for (const std::int64_t position :
       shown_positions(node.shape[axis], element_count(node.shape) > most_shown_whole, edge)) {
    if (position != 0) text += separator;
    if (position == gap) {
      text += "...";
    } else {
      append_axis(text, node, axis + 1, first + position * row_major_strides(node.shape)[axis],
                  specification);
    }
  }
  text += ']';
}

}  // namespace

std::string to_text(const ArrayBase& array, std::string_view specification) {
  Node& node = node_of(array);
  if (array.size() == 0) return "[]";
  evaluate(node);
  std::string text;
  append_axis(text, node, 0, 0, specification);
  return text;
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
