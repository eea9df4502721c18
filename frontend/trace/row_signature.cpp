#include "frontend/trace/row_signature.hpp"

#include <algorithm>
#include <charconv>

#include "ir/core/types.hpp"
#include "runtime/support/printable.hpp"

namespace onepass::detail::inline frontend {
namespace {

class SignatureParser {
 public:
  SignatureParser(std::string_view text, RowSignature& signature)
      : text_(text), rest_(text), signature_(signature) {}

  void run() {
    if (!take("->")) {
      read_operands();
      expect("->");
    }
    signature_.inputs = signature_.operands.size();
    read_operands();
    skip_spaces();
    if (!rest_.empty()) fail("the end");
  }

 private:
  [[noreturn]] void fail(std::string_view wanted) const {
    raise<ValueError>(
        "guvectorize: the signature \"{}\" needs {} at character {}; write it like "
        "\"(m,n),(n),()->(m)\"",
        printable(text_), wanted, text_.size() - rest_.size() + 1);
  }

  void skip_spaces() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\n"), rest_.size()));
  }

  bool take(std::string_view token) {
    skip_spaces();
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!take(token)) fail(fmt::format("\"{}\"", token));
  }

  std::size_t read_axis() {
    skip_spaces();
    constexpr std::string_view letters =
        "0123456789_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    RowSignature::Axis axis{std::string(rest_.substr(0, rest_.find_first_not_of(letters))), {}};
    const std::string& name = axis.name;
    if (name.empty()) fail("a name or a number");
    if (name[0] <= '9') {
      int extent = 0;
      const char* end = name.data() + name.size();
      if (std::from_chars(name.data(), end, extent).ptr != end || extent < 1)
        fail("a name, or a number from 1 to 2147483647");
      axis.extent = extent;
    }
    rest_.remove_prefix(name.size());
    axis.is_optional = take("?");

    std::vector<RowSignature::Axis>& axes = signature_.axes;
    const std::size_t position =
        std::ranges::find(axes, name, &RowSignature::Axis::name) - axes.begin();
    if (position == axes.size()) axes.push_back(axis);
    if (axes[position].is_optional != axis.is_optional)
      fail(fmt::format("\"?\" after each {} or after none", name));
    return position;
  }

  void read_operands() {
    do {
      std::vector<std::size_t>& operand = signature_.operands.emplace_back();
      expect("(");
      if (take(")")) continue;
      do {
        operand.push_back(read_axis());
      } while (take(","));
      expect(")");
    } while (take(","));
  }

  std::string_view text_;
  std::string_view rest_;
  RowSignature& signature_;
};

/// By axis of the signature: whether the inputs leave it out.
std::vector<bool> find_absent(const RowSignature& signature, std::span<const Shape> inputs) {
  std::vector<bool> is_absent(signature.axes.size());
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const std::vector<std::size_t>& core = signature.operands[i];
    const auto is_present = [&](std::size_t axis) { return !is_absent[axis]; };
    for (const std::size_t axis : core) {
      if (signature.axes[axis].is_optional &&
          std::ranges::count_if(core, is_present) > std::ssize(inputs[i]))
        is_absent[axis] = true;
    }
  }
  return is_absent;
}

}  // namespace

RowSignature::RowSignature(std::string_view text) { SignatureParser(text, *this).run(); }

RowSignature::Match RowSignature::match(std::span<const Shape> shapes) const {
  const std::vector<bool> is_absent = find_absent(*this, shapes.first(inputs));
  std::vector<std::optional<std::int64_t>> extents;
  extents.reserve(axes.size());
  for (const Axis& axis : axes) extents.push_back(axis.extent);

  Match match;
  for (std::size_t i = 0; i < shapes.size(); ++i) {
    const Shape& shape = shapes[i];
    std::vector<std::size_t> core = operands[i];
    std::erase_if(core, [&](std::size_t axis) { return is_absent[axis]; });
    if (shape.size() < core.size()) {
      raise<ShapeError>("argument {} has shape {}, but the signature gives it {} axes", i + 1,
                        ir::to_string(shape), core.size());
    }
    Shape& loop = match.loops.emplace_back();
    while (loop.size() + core.size() < shape.size()) loop.push_back(shape[loop.size()]);
    for (std::size_t k = 0; k < core.size(); ++k) {
      const std::int64_t extent = shape[loop.size() + k];
      if (const std::int64_t known = extents[core[k]].value_or(extent); known != extent) {
        raise<ShapeError>("argument {} has shape {}, but its axis {} of the signature must be {}",
                          i + 1, ir::to_string(shape), axes[core[k]].name, known);
      }
      extents[core[k]] = extent;
    }
    const std::optional<Shape> both = broadcast(match.loop, loop);
    if (!both) {
      raise<ShapeError>("argument {} has shape {}, whose leading axes {} do not broadcast with {}",
                        i + 1, ir::to_string(shape), ir::to_string(loop),
                        ir::to_string(match.loop));
    }
    match.loop = *both;
  }

  for (std::size_t i = 0; i < operands.size(); ++i) {
    Shape& core = match.cores.emplace_back();
    Shape& result = match.results.emplace_back(match.loop);
    for (const std::size_t axis : operands[i]) {
      if (!is_absent[axis] && !extents[axis]) {
        raise<ShapeError>("no input gives the axis {}; pass the outputs after the inputs",
                          axes[axis].name);
      }
      core.push_back(is_absent[axis] ? 1 : extents[axis].value_or(1));
      if (!is_absent[axis]) result.push_back(core[core.size() - 1]);
    }
    if (i >= inputs && i < shapes.size() && shapes[i] != result) {
      raise<ShapeError>("argument {} has shape {}, but the result has {}", i + 1,
                        ir::to_string(shapes[i]), ir::to_string(result));
    }
  }
  match.loops.resize(operands.size(), match.loop);
  return match;
}

}  // namespace onepass::detail::inline frontend
