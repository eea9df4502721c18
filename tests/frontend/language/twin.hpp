// The array language a second time, in the plainest C++, one element after another.
#pragma once

#include <onepass/array.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "support/compare.hpp"
#include "support/oracle.hpp"

namespace onepass::test {

/// An `Index` that the reference can look into.
using Pick = std::variant<std::int64_t, slice, detail::NewAxis, detail::Ellipsis>;
using Picks = std::vector<Pick>;
using AxisList = std::vector<int>;

inline constexpr Exact exact_inf = std::numeric_limits<Exact>::infinity();
inline const slice backwards({}, {}, -1);

/// An array of real numbers, and what it must be. Each operation is done to both.
struct Twin {
  Array<> array;
  /// How it was made, for the report of a failure.
  std::string text;
  DType type;
  Shape shape;
  Values values;
  /// The rounding that is allowed.
  double ulps = 0;

  [[nodiscard]] int rank() const { return static_cast<int>(shape.size()); }
  [[nodiscard]] Exact at(const Shape& position) const;

  [[nodiscard]] Twin operator[](const Picks& picks) const;
  [[nodiscard]] Twin reshape(const Shape& wanted) const;
  [[nodiscard]] Twin transpose(const AxisList& axes) const;
  [[nodiscard]] Twin transpose() const;
  [[nodiscard]] Twin broadcast_to(const Shape& wanted) const;
  [[nodiscard]] Twin sliding_window(std::int64_t window, int axis) const;
  [[nodiscard]] Twin take(const Twin& indices, std::optional<int> axis) const;

  void assign(const Picks& picks, const Twin& source);
  [[nodiscard]] static Twin concatenate(const std::vector<Twin>& parts, int axis);
  [[nodiscard]] static Twin stack(const std::vector<Twin>& parts, int axis);

  [[nodiscard]] Twin astype(DType wanted) const;
  [[nodiscard]] Twin apply(Op op, const Twin& other) const;
  /// `where(*this, a, b)`.
  [[nodiscard]] Twin choose(const Twin& a, const Twin& b) const;

  // These take the name of a reduction. Sums are exact, so floats should hold small integers.
  [[nodiscard]] Twin reduce(std::string_view name, const AxisList& axes, bool keep = false) const;
  [[nodiscard]] Twin scan(std::string_view name, std::optional<int> axis) const;
  [[nodiscard]] Twin rolling(std::string_view name, std::int64_t window, int axis) const;
};

inline Twin operator+(const Twin& a, const Twin& b) { return a.apply(Op::add, b); }
inline Twin operator-(const Twin& a, const Twin& b) { return a.apply(Op::subtract, b); }
inline Twin operator*(const Twin& a, const Twin& b) { return a.apply(Op::multiply, b); }

inline constexpr std::array<std::string_view, 16> reduction_names{
    "sum",    "prod", "min", "max",           "mean",   "var",    "stddev", "argmin",
    "argmax", "any",  "all", "count_nonzero", "nansum", "nanmin", "nanmax", "nanmean"};
inline constexpr std::array<std::string_view, 5> rolling_names{"min", "max", "sum", "mean",
                                                               "stddev"};

[[nodiscard]] Twin stored(DType type, const Values& values, const Shape& shape);
/// 0, 1, 2, ... as int32, so that each element tells where it came from.
[[nodiscard]] Twin numbered(const Shape& shape);
/// Integers from -20 to 20, or those of them that the type holds.
[[nodiscard]] Twin sample(DType type, const Shape& shape, unsigned seed = 1);
/// Numbers whose product depends on each of them, but not on their order.
[[nodiscard]] Twin factors(DType type, const Shape& shape);

/// Type, shape and values. Zeros of either sign are alike, since no order of a fold is promised.
Verdict agrees(const Twin& twin);
/// Evaluates them together, which takes far fewer kernels, and checks each.
void check_all(const std::vector<Twin>& twins);

/// A size for the CPU, or one for the targets that may be a hundred times slower.
inline std::int64_t scaled(std::int64_t fast, std::int64_t slow) {
  return default_target() == Target::cpu ? fast : slow;
}

/// How many rows, and how long: on both sides of each size at which a target's schedule changes.
std::vector<std::pair<std::int64_t, std::int64_t>> row_sizes();

/// Of two shapes that broadcast together.
Shape common_shape(const Shape& a, const Shape& b);

}  // namespace onepass::test
