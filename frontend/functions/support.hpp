// What the code of NumPy's functions has in common. It works on `Array<>`, whose operators promote
// as C++'s do, so each function converts its result to the type that its row names.
#pragma once

#include <onepass/arrange.hpp>
#include <onepass/create.hpp>
#include <onepass/functions.hpp>
#include <onepass/math.hpp>
#include <onepass/reduce.hpp>

#include "frontend/array/nodes.hpp"
#include "frontend/array/tags.hpp"

namespace onepass::detail::inline frontend::numpy {

/// A `float`, so that it widens nothing.
inline constexpr float not_a_number = std::numeric_limits<float>::quiet_NaN();

inline Int rank_of(const ArrayBase& x) { return std::ssize(node_of(x).shape); }
inline Int axis_of(std::string_view function, Int axis, const ArrayBase& x) {
  return static_cast<Int>(checked_axis(function, axis, node_of(x).shape));
}

/// Throws a `ShapeError` unless the argument has from `least` to `most` axes.
void require_rank(std::string_view function, std::string_view argument, const ArrayBase& x,
                  Int least, Int most = max_rank);
/// Each throws a `TypeError`.
void require_real(std::string_view function, std::string_view argument, const ArrayBase& x);
void require_integers(std::string_view function, std::string_view argument, const ArrayBase& x);
/// Throws a `ShapeError` unless the shapes broadcast.
Shape broadcast_of(std::string_view function, const Shape& a, const Shape& b);
/// The place of the word among the choices. Throws a `ValueError` if it is none of them.
std::size_t choice_of(std::string_view function, std::string_view argument, Word word,
                      std::initializer_list<Word> choices);

/// `result`, but its evaluation raises a `ValueError` unless all of `condition` holds.
Array<> provided(const Array<>& condition, const std::string& message, const Array<>& result);

/// The type that both widen to, once missing values have become NaN.
inline DType common_of(const Array<>& a, const Array<>& b) {
  const auto own = [](const Array<>& x) {
    return tag_of(x) != Tag::none ? DType::float64 : x.dtype();
  };
  return result_of(Gives::common, {own(a), own(b)});
}

/// A number of this type, as an array with no axes.
Array<> constant(Scalar number, DType type);
/// An array that is filled with the number, on the target of `x`.
Array<> filled(const ArrayBase& x, DType type, const Shape& shape, Scalar number);
/// 0, 1, 2, ... along one axis, followed by so many axes of length 1.
Array<> counting(Int count, Int trailing_axes = 0);

/// The operand as values for an array like `x`. Throws if it would narrow.
Array<> fitted_to(std::string_view function, const Operand& values, const Array<>& x);
/// Integers become `float64`, and missing times NaN.
Array<> inexact(const Array<>& x);
/// `inexact` of a further argument of a function whose result is of type `type`. It must not be
/// complex unless that is.
Array<> beside(DType type, std::string_view function, std::string_view argument, const Array<>& x);
/// Only a condition loses its tag. It stays `float64`, with NaN where it is missing.
Array<> as_numbers(const Array<>& x);
inline bool may_hold_nan(const Array<>& x) {
  return !is_integral(x.dtype()) || tag_of(x) != Tag::none;
}

Array<> viewed(const Array<>& x, const Layout& layout);
/// `x[..., index, ...]` on that axis, which counts from 0.
Array<> along(const Array<>& x, Int axis, const Index& index);
/// Adds so many axes of length 1 at the end.
Array<> with_trailing_axes(const Array<>& x, Int count);
/// `take` of a list, at positions that are known to lie in it.
Array<> looked_up(const Array<>& table, const Array<>& positions);
/// The same for `take_along_axis`.
Array<> looked_up_along(const Array<>& x, const Array<>& positions, Int axis);

}  // namespace onepass::detail::inline frontend::numpy
