#include "frontend/array/numbers.hpp"

#include <cmath>

#include "ir/core/types.hpp"

namespace onepass::detail::inline frontend {
namespace {

/// Calls `f` with the real number's value.
template <class F>
auto visit_number(Scalar number, const F& f) {
  return visit_real(number.type, [&]<class T>(T) { return f(from_bits<T>(number.bits)); });
}

Scalar settled(Op op, std::size_t position, Scalar number, DType type) {
  return visit_number(number, [&]<class From>(From value) -> Scalar {
    if constexpr (std::is_integral_v<From>) {
      if (type == DType::uint32) return exact_operand<std::uint32_t>(op, position, value);
      if (type == DType::uint64) return exact_operand<std::uint64_t>(op, position, value);
      return exact_operand<std::int64_t>(op, position, value);
    }
    return value;
  });
}

}  // namespace

void refuse_number(std::string_view subject, Scalar value, DType type) {
  const std::string text =
      visit_number(value, [](auto number) { return fmt::format("{}", +number); });
  raise<ValueError>(
      "{}: {} cannot hold {}; use a type that can, or convert the number with cast if that is "
      "meant",
      subject, name_of(type), text);
}

Wide value_of(Scalar integer) {
  if (integer.type == DType::uint64) return integer.bits;
  return from_bits<std::int64_t>(convert_bits(integer.bits, integer.type, DType::int64));
}

Scalar scalar_of(Wide integer) {
  if (integer < 0) return static_cast<std::int64_t>(integer);
  return static_cast<std::uint64_t>(integer);
}

bool holds_number(DType type, Scalar value) {
  if (!is_integral(type) || type == DType::bool_ || type == value.type) return true;
  return visit_real(type, [&]<class To>(To) {
    if constexpr (std::is_integral_v<To>)
      return visit_number(value, [](auto number) { return holds<To>(number); });
    return true;
  });
}

void check_number(std::string_view subject, Scalar value, DType type) {
  if (!holds_number(type, value)) refuse_number(subject, value, type);
}

void check_update_number(Op op, Scalar value, DType type) {
  const Typing typing = info(op).typing;
  if (typing == Typing::shift || holds_number(type, value)) return;
  if (is_integral(value.type)) {
    const double number = visit_number(value, [](auto x) { return static_cast<double>(x); });
    const double count = std::ldexp(1.0, bit_width(type));
    // A mask may be written with or without a sign, and `atomic_add` is also the way to subtract.
    const bool is_mask = typing == Typing::bitwise || op == Op::atomic_and || op == Op::atomic_or ||
                         op == Op::atomic_xor;
    if (is_mask && (size_of(type) == 8 || (-count <= number && number < count))) return;
    if (op == Op::atomic_add && -count / 2 <= number && number < 0) return;
    if ((op == Op::divide || op == Op::modulo) && number > 0) return;
  }
  const bool is_operator = info(op).spelling != info(op).name;
  refuse_number(is_operator ? fmt::format("operator{}=", info(op).spelling) : info(op).name, value,
                type);
}

void settle_numbers(Op op, std::span<DType> types, std::span<Scalar> numbers, unsigned plain,
                    bool inferred) {
  const DType type = type_for_plain(op, types, plain, inferred);
  if (type == DType::bool_) return;
  for (std::size_t i = first_converted(op); i < types.size(); ++i) {
    if ((plain >> i & 1U) == 0 || (inferred && !holds_number(type, numbers[i]))) continue;
    numbers[i] = settled(op, i, numbers[i], type);
    types[i] = type;
  }
}

}  // namespace onepass::detail::inline frontend
