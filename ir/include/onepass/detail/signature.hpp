// The typing rules, written once: the C++ compiler runs them for `Expr<T>` and `Array<T>`, and
// the library for `Array<>`.
#pragma once

#include <cstddef>
#include <onepass/detail/op.hpp>
#include <onepass/dtype.hpp>
#include <span>

namespace onepass::detail::inline ir {

/// Why an op does not accept its operands' types.
enum class Refusal : std::uint8_t {
  none,
  needs_integers,
  needs_reals,
  bool_complement,
  truncates,
  mixes_signs
};

struct Signature {
  DType operand;  ///< The type that the operation works in.
  DType result;
  Refusal refusal = Refusal::none;
};

/// C++'s integral promotion, and the like for halves.
constexpr DType promoted(DType type) {
  return is_integral(type) && size_of(type) < 4 ? DType::int32 : computed_type(type);
}

/// C++'s usual arithmetic conversions. An `inferred` type came from data, and float32 must not
/// swallow the digits of a wide integer.
constexpr DType converted(DType a, DType b, bool inferred) {
  if (is_complex(a) || is_complex(b)) {
    return complex_of(converted(part_of(a), part_of(b), inferred));
  }
  if (is_floating(a) || is_floating(b)) {
    const bool fits = inferred ? widens(a, DType::float32) && widens(b, DType::float32)
                               : a != DType::float64 && b != DType::float64;
    return fits ? DType::float32 : DType::float64;
  }
  a = promoted(a);
  b = promoted(b);
  if (size_of(a) != size_of(b)) return size_of(a) > size_of(b) ? a : b;
  return is_unsigned(a) ? a : b;
}

/// The type of `?:`, which leaves equal types alone.
constexpr DType common(std::span<const DType> types, bool inferred) {
  DType result = types[0];
  for (const DType type : types) {
    if (type != result) result = converted(result, type, inferred);
  }
  return result;
}

/// The overload of <cmath> that takes these: an integer counts as a double. <complex> has no such
/// rule, so `pow(z, 2)` keeps the type of `z`.
constexpr DType floating(std::span<const DType> types, bool inferred) {
  const DType result = common(types, inferred);
  if (is_complex(result)) return result;
  for (const DType type : types) {
    if (computed_type(type) != DType::float32) return DType::float64;
  }
  return DType::float32;
}

/// Whether C++ would turn a signed one of these into an unsigned type, and so lose its sign.
constexpr bool loses_sign(std::span<const DType> types) {
  bool has_signed = false;
  for (const DType type : types) has_signed |= is_signed(type);
  return has_signed && is_unsigned(common(types, false));
}

/// Whether the op is a function of the library's own that gives integers. These work on their
/// operands' values, where C++'s operators work on what the usual conversions leave of them.
constexpr bool takes_values(Op op) {
  return op == Op::minimum || op == Op::maximum || op == Op::clip || op == Op::mod ||
         op == Op::floor_divide || op == Op::where;
}

/// Whether the op must keep the sign of an operand. Comparisons and shifts always do.
constexpr bool keeps_signs(Op op, bool inferred) {
  const Typing typing = info(op).typing;
  return takes_values(op) || (inferred && (typing == Typing::arithmetic ||
                                           typing == Typing::integer || typing == Typing::bitwise));
}

/// The first of the operands that are converted to one type.
constexpr std::size_t first_converted(Op op) { return op == Op::where ? 1 : 0; }

/// The type of the result, for an op that keeps signs and operands that C++ would not.
constexpr DType mixed_result(Op op, std::span<const DType> types, bool inferred) {
  const DType unsigned_type = common(types, inferred);
  if (op == Op::clip && is_unsigned(types[2]) && is_unsigned(common(types.first(2), inferred)))
    return unsigned_type;
  if (op == Op::maximum || (op == Op::mod && !is_signed(types[1]))) return unsigned_type;
  const bool may_not_fit = inferred && (op == Op::where || !takes_values(op));
  return may_not_fit && unsigned_type == DType::uint64 ? DType::float64 : DType::int64;
}

/// The type that the plain numbers among the operands take, so that no sign is lost: `int64` if
/// only they are unsigned, and the unsigned type if only they are signed. Otherwise `bool`, for
/// no change. `plain` has a bit for each operand.
constexpr DType type_for_plain(Op op, std::span<const DType> types, unsigned plain, bool inferred) {
  const std::size_t first = first_converted(op);
  if (!keeps_signs(op, inferred) || !loses_sign(types.subspan(first))) return DType::bool_;
  bool has_signed = false;
  bool has_unsigned = false;
  for (std::size_t i = first; i < types.size(); ++i) {
    has_signed |= (plain >> i & 1U) == 0 && is_signed(types[i]);
    has_unsigned |= (plain >> i & 1U) == 0 && is_unsigned(types[i]);
  }
  const DType unsigned_type = common(types.subspan(first), inferred);
  if (!has_unsigned) return DType::int64;
  const bool may_stay = takes_values(op) || unsigned_type == DType::uint64;
  return !has_signed && may_stay ? unsigned_type : DType::bool_;
}

constexpr Signature signature(Op op, std::span<const DType> types, bool inferred) {
  if (const auto mixed = types.subspan(first_converted(op));
      keeps_signs(op, inferred) && loses_sign(mixed)) {
    const DType type = mixed_result(op, mixed, inferred);
    const Typing typing = info(op).typing;
    const bool needs_integers = typing == Typing::integer || typing == Typing::bitwise;
    return {type, type, needs_integers && is_floating(type) ? Refusal::mixes_signs : Refusal::none};
  }
  const DType shared = common(types, inferred);
  const DType usual = promoted(shared);
  const auto same = [](DType type, Refusal refusal = Refusal::none) {
    return Signature{type, type, refusal};
  };
  const Refusal unless_integers = is_integral(shared) ? Refusal::none : Refusal::needs_integers;
  if (is_complex(shared) && !has(op, trait::takes_complex))
    return same(shared, Refusal::needs_reals);

  switch (info(op).typing) {
    case Typing::arithmetic: return same(usual);
    case Typing::division:
      return same(usual, inferred && is_integral(usual) ? Refusal::truncates : Refusal::none);
    case Typing::quotient: return same(is_integral(usual) ? DType::float64 : usual);
    case Typing::integer: return same(usual, unless_integers);
    case Typing::bitwise: return same(shared == DType::bool_ ? shared : usual, unless_integers);
    case Typing::complement:
      return same(usual, shared == DType::bool_ ? Refusal::bool_complement : unless_integers);
    case Typing::shift: return same(promoted(types[0]), unless_integers);
    case Typing::bit_count:
      return {shared, DType::int32,
              shared == DType::bool_ ? Refusal::needs_integers : unless_integers};
    case Typing::comparison: return {usual, DType::bool_};
    case Typing::logical: return same(DType::bool_);
    case Typing::choice:
      return same(common(types.subspan(1), inferred),
                  is_complex(types[0]) ? Refusal::needs_reals : Refusal::none);
    case Typing::common: return same(shared);
    case Typing::magnitude: return {usual, part_of(usual)};
    case Typing::real: return same(floating(types, inferred));
    case Typing::real_to_bool: return {floating(types, inferred), DType::bool_};
    case Typing::real_to_int32: return {floating(types, inferred), DType::int32};
    case Typing::real_to_int64: return {floating(types, inferred), DType::int64};
    case Typing::scale:
      return same(floating(types.first(1), inferred),
                  is_integral(types[1]) ? Refusal::none : Refusal::needs_integers);
    case Typing::part: {
      const DType part = part_of(floating(types, inferred));
      return {complex_of(part), part};
    }
    case Typing::to_complex: return same(complex_of(part_of(floating(types, inferred))));
    case Typing::from_parts: {
      const DType part = is_integral(usual) ? DType::float64 : usual;
      return {part, complex_of(part)};
    }
    case Typing::given:
    case Typing::none: break;
  }
  return same(shared);
}

}  // namespace onepass::detail::inline ir
