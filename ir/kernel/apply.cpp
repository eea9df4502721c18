#include "ir/kernel/apply.hpp"

#include <array>
#include <cmath>
#include <limits>
#include <numbers>
#include <onepass/detail/signature.hpp>

namespace onepass::detail::inline ir {
namespace {

Value is_nan(Value x) { return x != x; }
Value magnitude(Value x) { return primitive(Op::abs, {x}); }
Value is_negative(Value x) { return x < x.like(0); }
Value with_sign(Value x, Value sign) { return primitive(Op::copysign, {x, sign}); }

Value is_normal(Value x) {
  const double least = x.type() == DType::float32 ? std::numeric_limits<float>::min()
                                                  : std::numeric_limits<double>::min();
  return (x.like(least) <= magnitude(x)) & (magnitude(x) < x.like(infinity));
}

/// Compares by value: a negative number does not turn into a large unsigned one.
Value compare(Op op, Value a, Value b, DType type) {
  const Value converted = a.builder->add(op, DType::bool_, {a.to(type), b.to(type)});
  if (!is_unsigned(type) || is_signed(a.type()) == is_signed(b.type())) return converted;
  const bool a_signed = is_signed(a.type());
  const Value negative = is_negative(a_signed ? a : b);
  const bool holds_if_negative = op == Op::not_equal || (op != Op::equal && a_signed);
  return holds_if_negative ? converted | negative : converted & ~negative;
}

/// NaN wins, as in NumPy.
Value extreme(Op op, Value a, Value b, DType type) {
  const DType compared = is_integral(type) ? converted(a.type(), b.type(), false) : type;
  Value takes_b =
      op == Op::minimum ? compare(Op::less, b, a, compared) : compare(Op::less, a, b, compared);
  if (is_floating(b.type())) takes_b = takes_b | is_nan(b);
  return select(takes_b, b.to(type), a.to(type));
}

/// Converts an integer to `type`, first clamping it to `limit` if it might not fit. For callers to
/// whom all values above `limit` mean the same.
Value capped(Value count, DType type, double limit) {
  if (size_of(count.type()) < size_of(type) || count.type() == type) return count.to(type);
  const Value cap = count.like(limit);
  return select(cap < count, cap, count).to(type);
}

Value shift(Op op, Value x, Value count) {
  if (size_of(count.type()) > size_of(x.type()))
    count = capped(count.to(DType::uint64), x.type(), 64);
  return primitive(op, {x, count.to(x.type())});
}

Value scale(Value x, Value exponent) {
  constexpr double beyond_any_exponent = 1 << 20;
  if (exponent.type() == DType::int64) {
    exponent = extreme(Op::maximum, exponent, exponent.like(-beyond_any_exponent), DType::int64);
  }
  return primitive(Op::ldexp, {x, capped(exponent, DType::int32, beyond_any_exponent)});
}

struct Division {
  Value quotient;
  Value remainder;
};

/// Rounds the quotient down, so that the remainder has the divisor's sign.
Division floored(Value a, Value b) {
  const Value zero = a.like(0);
  const Value one = a.like(1);
  if (is_unsigned(a.type())) return {a / b, a % b};

  const Value rest = is_floating(a.type()) ? primitive(Op::fmod, {a, b}) : a % b;
  const Value overshoots = (rest != zero) & (is_negative(rest) ^ is_negative(b));
  const Value remainder = select(overshoots, rest + b, rest);
  if (is_signed(a.type())) return {a / b - overshoots.to(a.type()), remainder};

  // Rounding in the division may leave the quotient just below a whole number.
  const Value near = (a - rest) / b - overshoots.to(a.type());
  const Value below = primitive(Op::floor, {near});
  const Value whole = select(a.like(0.5) < near - below, below + one, below);
  return {select(b == zero, a / b, select(near == zero, with_sign(zero, a / b), whole)),
          select(rest == zero, with_sign(zero, b), remainder)};
}

/// The same for a signed and an unsigned integer, which no type holds both of.
Division floored_mixed(Value a, Value b) {
  const auto negated_if = [](Value condition, Value x) { return select(condition, -x, x); };
  const auto is_below_zero = [](Value x) {
    return is_signed(x.type()) ? is_negative(x) : x.builder->constant(false);
  };
  const Value dividend = negated_if(is_below_zero(a), a.to(DType::uint64));
  const Value divisor = negated_if(is_below_zero(b), b.to(DType::uint64));
  const Value signs_differ = is_below_zero(a) | is_below_zero(b);
  const Value rest = dividend % divisor;
  const Value overshoots = signs_differ & (rest != rest.like(0));
  return {negated_if(signs_differ, dividend / divisor + overshoots.to(DType::uint64)),
          negated_if(is_below_zero(b), select(overshoots, divisor - rest, rest))};
}

/// Exact at both ends and monotonic, as the standard asks of `std::lerp`.
Value interpolate(Value a, Value b, Value t) {
  const Value zero = a.like(0);
  const Value one = a.like(1);
  const Value straddles = ((a <= zero) & (zero <= b)) | ((zero <= a) & (b <= zero));
  const Value x = a + t * (b - a);
  const Value away = ~((one < t) ^ (a < b));
  const Value bounded = select(select(away, b < x, x < b), x, b);
  return select(straddles, t * b + (one - t) * a, select(t == one, b, bounded));
}

Value classify(Value x) {
  const auto kind = [&](int value) { return x.builder->constant(value); };
  const Value small = select(x == x.like(0), kind(FP_ZERO), kind(FP_SUBNORMAL));
  const Value finite = select(is_normal(x), kind(FP_NORMAL), small);
  return select(is_nan(x), kind(FP_NAN),
                select(magnitude(x) == x.like(infinity), kind(FP_INFINITE), finite));
}

Value exponent_of(Value x) {
  Builder& builder = *x.builder;
  return select(is_nan(x), builder.constant(FP_ILOGBNAN),
                select(x == x.like(0), builder.constant(FP_ILOGB0),
                       primitive(Op::logb, {x}).to(DType::int32)));
}

Value sign_of(Value x) {
  const Value one_if_positive = select(x.like(0) < x, x.like(1), x + x.like(0));
  return is_unsigned(x.type()) ? one_if_positive
                               : select(is_negative(x), x.like(-1), one_if_positive);
}

/// log(exp(a) + exp(b)), without overflow. Equal infinities have no difference.
Value log_of_sum(Value a, Value b) {
  const Value gap = select(a == b, a.like(0), magnitude(a - b));
  return select(a < b, b, a) + primitive(Op::log1p, {primitive(Op::exp, {-gap})});
}

/// Counts in 32 or 64 bits, and leaves out those that a narrow integer lacks.
Value count_bits(Op op, Value x) {
  const int width = bit_width(x.type());
  Value word = x.to(dtype_with(Kind::unsigned_integer, size_of(x.type())));
  if (width >= 32) return primitive(op, {word}).to(DType::int32);
  word = word.to(DType::uint32);
  if (op == Op::countr_zero) word = word | word.like(1 << width);
  const Value count = primitive(op, {word}).to(DType::int32);
  return op == Op::countl_zero ? count - count.like(32 - width) : count;
}

/// The functions of a complex number that <complex> lacks, from its parts. Empty for other ops.
Value apply_to_parts(Op op, Value z) {
  Builder& builder = *z.builder;
  const auto part = [&](Op which) { return builder.add(which, part_of(z.type()), {z}); };
  const auto joined = [&](Value re, Value im) {
    return builder.add(Op::make_complex, z.type(), {re, im});
  };
  const auto of = [](Op function, Value x) { return apply(function, {x}); };
  const Value x = part(Op::real);
  const Value y = part(Op::imag);
  switch (op) {
    case Op::isnan:
    case Op::isinf: return of(op, x) | of(op, y);
    case Op::isfinite: return of(op, x) & of(op, y);
    case Op::round:
    case Op::rint: return joined(of(op, x), of(op, y));
    case Op::sign: {
      const Value length = part(Op::abs);
      const Value divisor = select(length == x.like(0), x.like(1), length);
      // If just one part is infinite, the number points along that part's axis.
      const Value is_on_axis = of(Op::isinf, x) ^ of(Op::isinf, y);
      const auto scaled = [&](Value own) {
        return select(is_on_axis, select(of(Op::isinf, own), sign_of(own), x.like(0)),
                      own / divisor);
      };
      return joined(scaled(x), scaled(y));
    }
    case Op::log2: return apply(Op::multiply, {of(Op::log, z), x.like(std::numbers::log2e)});
    case Op::expm1: {
      const Value half = of(Op::sin, y * y.like(0.5));
      return joined(of(Op::expm1, x) * of(Op::cos, y) - x.like(2) * half * half,
                    select(y == y.like(0), y, of(Op::exp, x) * of(Op::sin, y)));
    }
    case Op::log1p: {
      const Value shifted = x + x.like(1);
      const Value near_0 = x.like(0.5) * of(Op::log1p, x * (x + x.like(2)) + y * y);
      return joined(
          select(part(Op::abs) < x.like(0.5), near_0, of(Op::log, apply(Op::hypot, {shifted, y}))),
          apply(Op::atan2, {y, shifted}));
    }
    default: return {};
  }
}

/// Applies an op whose operands have been converted to the signature's operand type.
Value apply_converted(Op op, Value a, Value b, Value c, DType result) {
  Builder& builder = *a.builder;
  if (is_complex(a.type()) && !b) {
    if (const Value found = apply_to_parts(op, a)) return found;
  }
  switch (op) {
    case Op::popcount:
    case Op::countl_zero:
    case Op::countr_zero: return count_bits(op, a);
    case Op::sign: return sign_of(a);
    case Op::square: return a * a;
    case Op::reciprocal:
      return builder.add(Op::divide, result, {builder.constant(1).to(part_of(result)), a});
    case Op::logaddexp: return log_of_sum(a, b);
    case Op::logical_xor: return a ^ b;
    case Op::promote: return a;
    case Op::bit_not: return a ^ builder.constant(-1).to(result);
    // `&&` and `||` become selections, so that they discard a poisoned right side as `where` does.
    case Op::logical_and: return select(a, b, a.like(0));
    case Op::logical_or: return select(a, a.like(1), b);
    case Op::logical_not: return ~a;
    case Op::floor_divide: return floored(a, b).quotient;
    case Op::mod: return floored(a, b).remainder;
    case Op::true_divide: return builder.add(Op::divide, result, {a, b});
    case Op::fabs: return magnitude(a);
    case Op::fmin: return select((b < a) | is_nan(a), b, a);
    case Op::fmax: return select((a < b) | is_nan(a), b, a);
    case Op::fdim: return select(a <= b, a.like(0), a - b);
    case Op::lerp: return interpolate(a, b, c);
    case Op::nearbyint: return primitive(Op::rint, {a});
    case Op::lround:
    case Op::llround: return primitive(Op::round, {a}).to(result);
    case Op::lrint:
    case Op::llrint: return primitive(Op::rint, {a}).to(result);
    case Op::ilogb: return exponent_of(a);
    case Op::fpclassify: return classify(a);
    case Op::isnan: return is_nan(a);
    case Op::isinf: return magnitude(a) == a.like(infinity);
    case Op::isfinite: return magnitude(a) < a.like(infinity);
    case Op::isnormal: return is_normal(a);
    case Op::signbit: return is_negative(with_sign(a.like(1), a));
    case Op::isgreater: return b < a;
    case Op::isgreaterequal: return b <= a;
    case Op::isless: return a < b;
    case Op::islessequal: return a <= b;
    case Op::islessgreater: return (a < b) | (b < a);
    case Op::isunordered: return is_nan(a) | is_nan(b);
    case Op::polar:
      return builder.add(Op::make_complex, result,
                         {a * primitive(Op::cos, {b}), a * primitive(Op::sin, {b})});
    // Computed in double, since no target's float gamma functions are within 4 ulp.
    case Op::tgamma:
    case Op::lgamma: return primitive(op, {a.to(DType::float64)}).to(result);
    default: return builder.add(op, result, {a, b, c});
  }
}

}  // namespace

Value apply(Op op, std::span<const Value> operands, bool inferred) {
  std::array<Value, 3> in{};
  std::array<DType, 3> types{};
  for (std::size_t i = 0; i < operands.size(); ++i) {
    in[i] = operands[i];
    types[i] = operands[i].type();
  }
  const auto [type, result, refusal] =
      signature(op, std::span(types).first(operands.size()), inferred);
  if (refusal != Refusal::none) internal_error("the front end let a refused operation through");

  const auto [a, b, c] = in;
  switch (op) {
    case Op::equal:
    case Op::not_equal:
    case Op::less:
    case Op::less_equal: return compare(op, a, b, type);
    case Op::greater: return compare(Op::less, b, a, type);
    case Op::greater_equal: return compare(Op::less_equal, b, a, type);
    case Op::where: return select(a.to(DType::bool_), b.to(type), c.to(type));
    case Op::minimum:
    case Op::maximum: return extreme(op, a, b, type);
    case Op::clip: {
      const Value raised =
          is_integral(type) ? apply(Op::maximum, {a, b}) : extreme(Op::maximum, a, b, type);
      return extreme(Op::minimum, raised, c, type);
    }
    case Op::floor_divide:
    case Op::mod: {
      if (!loses_sign(std::span(types).first(2))) break;
      const auto [quotient, remainder] = floored_mixed(a, b);
      return (op == Op::mod ? remainder : quotient).to(result);
    }
    case Op::shift_left:
    case Op::shift_right: return shift(op, a.to(type), b);
    case Op::ldexp:
    case Op::scalbn:
    case Op::scalbln: return scale(a.to(type), b);
    default: break;
  }
  // A real beside a complex stays real, as in C++: 2 * (inf, 0) has no NaN in it.
  const bool keeps_reals = operands.size() == 2;
  for (Value& value : std::span(in).first(operands.size())) {
    value = value.to(keeps_reals && !is_complex(value.type()) ? part_of(type) : type);
  }
  return apply_converted(op, in[0], in[1], in[2], result);
}

}  // namespace onepass::detail::inline ir
