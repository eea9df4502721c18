// Signed beside unsigned integers, which the library's own functions and `Array<>` take by value.
#pragma once

#include "plain_number.hpp"

namespace onepass::fuzz {

/// The library must throw the error of this name.
struct Refused : std::exception {
  explicit Refused(std::string_view name) : error(name) {}
  std::string_view error;
};

/// The result of `minimum`, `maximum`, `clip`, `mod`, `floor_divide` or `where` on integers, and of
/// a binary operator on an `Array<>` of them. Nothing for other ops and types. The type and a
/// refusal depend on the values of plain numbers only.
std::optional<Typed> by_value(Op op, std::span<const Number> in, bool is_untyped = false);

/// The type that the op gives on typed operands.
DType result_type(Op op, std::span<const Number> in);

/// The type in which `for_` counts.
DType loop_type(DType begin, DType end);

}  // namespace onepass::fuzz
