// Plain numbers on their way into an integer type. One that the type cannot hold is a mistake.
#pragma once

#include <onepass/detail/scalar.hpp>
#include <onepass/detail/signature.hpp>

namespace onepass::detail::inline frontend {

/// Throws `ValueError`. `subject` starts the message.
[[noreturn]] ONEPASS_API void refuse_number(std::string_view subject, Scalar value, DType type);

/// `convert`, unless `To` is an integer type that cannot hold the value.
template <Number To, Number From>
constexpr To exactly(std::string_view subject, From value) {
  if constexpr (std::is_integral_v<To> && !std::is_same_v<To, bool> && Real<From>) {
    if (!holds<To>(value)) refuse_number(subject, value, dtype_of<To>);
  }
  return convert<To>(value);
}

/// The same for operand number `position` of the op. A bound that no value of `To` could pass
/// becomes the last value that `To` has.
template <std::integral To, std::integral From>
constexpr To exact_operand(Op op, std::size_t position, From value) {
  const bool is_lower_bound = op == Op::maximum || (op == Op::clip && position < 2);
  const bool is_upper_bound = op == Op::minimum || (op == Op::clip && position == 2);
  const bool is_negative = std::cmp_less(+value, 0);
  if (!holds<To>(value) && (is_negative ? is_lower_bound : is_upper_bound))
    return is_negative ? std::numeric_limits<To>::min() : std::numeric_limits<To>::max();
  return exactly<To>(info(op).spelling, value);
}

/// Throws unless `x op= value` has a number that the type of `x` can hold. A shift takes any count,
/// and a mask such as `~1` suits an unsigned type.
ONEPASS_API void check_update_number(Op op, Scalar value, DType type);

}  // namespace onepass::detail::inline frontend
