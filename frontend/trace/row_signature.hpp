// The signature of a generalised ufunc, such as "(m,n),(n)->(m)", and what it makes of a call's
// shapes.
#pragma once

#include <onepass/shape.hpp>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace onepass::detail::inline frontend {

struct RowSignature {
  /// Throws `ValueError` if the text is no signature.
  explicit RowSignature(std::string_view text);

  /// A *core* axis: one that the function sees. Those before them are *loop* axes.
  struct Axis {
    std::string name;
    /// Set if the name is a number.
    std::optional<std::int64_t> extent;
    /// Whether it is marked `?`, and so left out everywhere if an input has too few axes.
    bool is_optional = false;
  };
  std::vector<Axis> axes;
  /// For each input and then each output, its core axes as positions in `axes`.
  std::vector<std::vector<std::size_t>> operands;
  std::size_t inputs = 0;

  struct Match {
    /// What the loop axes broadcast to.
    Shape loop;
    /// By operand: its own loop axes; its core axes, with 1 for one that is left out; and the shape
    /// that it has as an output.
    std::vector<Shape> loops{};
    std::vector<Shape> cores{};
    std::vector<Shape> results{};
  };
  /// `shapes` are those of the inputs, or of all operands. Throws `ShapeError`.
  [[nodiscard]] Match match(std::span<const Shape> shapes) const;
};

}  // namespace onepass::detail::inline frontend
