#include "ir/kernel/complex_math.hpp"

#include <limits>
#include <numbers>

namespace onepass::detail::inline ir {
namespace {

using std::numbers::ln2;

Value of(Op op, Value x) { return primitive(op, {x}); }
Value of(Op op, Value x, Value y) { return primitive(op, {x, y}); }
Value is_zero(Value x) { return x == x.like(0); }
Value is_infinite(Value x) { return of(Op::abs, x) == x.like(infinity); }
Value larger(Value a, Value b) { return select(a < b, b, a); }

Parts whole(Parts z) { return {z.real, z.imag ? z.imag : z.real.like(0)}; }
Parts times_i(Parts z) { return {-z.imag, z.real}; }
Parts over_i(Parts z) { return {z.imag, -z.real}; }

Parts converted(Parts z, DType part) {
  return {z.real.to(part), z.imag ? z.imag.to(part) : Value{}};
}

Parts choose(Value condition, Parts a, Parts b) {
  return {select(condition, a.real, b.real), select(condition, a.imag, b.imag)};
}

Parts add(Parts a, Parts b) {
  return {a.real + b.real, !a.imag ? b.imag : !b.imag ? a.imag : a.imag + b.imag};
}

Parts subtract(Parts a, Parts b) {
  return {a.real - b.real, !a.imag ? -b.imag : !b.imag ? a.imag : a.imag - b.imag};
}

Parts multiply(Parts a, Parts b) {
  if (!a.imag) return {a.real * b.real, a.real * b.imag};
  if (!b.imag) return {a.real * b.real, a.imag * b.real};
  return {a.real * b.real - a.imag * b.imag, a.real * b.imag + a.imag * b.real};
}

/// Smith's method, which never squares the divisor.
Parts scaled_quotient(Parts a, Parts b) {
  const Value one = b.real.like(1);
  const Value size = larger(of(Op::abs, b.real), of(Op::abs, b.imag));
  const Value scale = select(one.like(0x1p1022) <= size, one.like(0.5),
                             select(size < one.like(0x1p-52), one.like(0x1p52), one));
  a = multiply(a, {scale});
  b = multiply(b, {scale});
  const Value steep = of(Op::abs, b.real) < of(Op::abs, b.imag);
  a = choose(steep, over_i(a), a);
  b = choose(steep, over_i(b), b);
  const Value ratio = b.imag / b.real;
  const Value divisor = b.imag * ratio + b.real;
  return {(a.imag * ratio + a.real) / divisor, (a.imag - a.real * ratio) / divisor};
}

/// Divides in double, where the squares of floats neither overflow nor round.
Parts widened_quotient(Parts a, Parts b) {
  a = converted(a, DType::float64);
  b = converted(b, DType::float64);
  const Value divisor = b.real * b.real + b.imag * b.imag;
  return converted({(a.real * b.real + a.imag * b.imag) / divisor,
                    (a.imag * b.real - a.real * b.imag) / divisor},
                   DType::float32);
}

Parts divide(Parts a, Parts b) {
  if (!b.imag) return {a.real / b.real, a.imag / b.real};
  a = whole(a);
  const Value zero = a.real.like(0);
  const Parts quotient =
      zero.type() == DType::float32 ? widened_quotient(a, b) : scaled_quotient(a, b);
  const Value vanishes = (is_infinite(b.real) | is_infinite(b.imag)) &
                         (larger(of(Op::abs, a.real), of(Op::abs, a.imag)) < zero.like(infinity));
  return choose(is_zero(b.real) & is_zero(b.imag),
                multiply(a, {of(Op::copysign, zero.like(infinity), b.real)}),
                choose(vanishes, {zero, zero}, quotient));
}

Parts square_root(Parts z) {
  const auto [x, y] = z;
  // Scaling by an even power of two keeps the sum below from overflowing or losing digits.
  const Value is_small = larger(of(Op::abs, x), of(Op::abs, y)) < x.like(1e-300);
  const Value scale = select(is_small, x.like(0x1p107), x.like(0x1p-3));
  const Value root = of(Op::sqrt, of(Op::abs, x) * scale + of(Op::hypot, x * scale, y * scale)) *
                     select(is_small, x.like(0x1p-54), x.like(2));
  const Value other = select(is_zero(root), y, y / (root + root));
  const Parts finite =
      choose(x < x.like(0), {of(Op::abs, other), of(Op::copysign, root, y)}, {root, other});
  return choose(is_infinite(y), {x.like(infinity), y}, finite);
}

/// `(a * cos(y), b * sin(y)) * rest`. It is real on the real axis, even if `b` has overflowed.
Parts turned(Value a, Value b, Value rest, Value y) {
  return {a * of(Op::cos, y) * rest,
          select(is_zero(y), of(Op::copysign, y.like(1), b) * y, b * of(Op::sin, y) * rest)};
}

/// Whether e^x may overflow even though its product with a sine does not. Callers then multiply by
/// e^(x/2) twice.
Value is_steep(Value x) { return x.like(709) < of(Op::abs, x); }
Value halved_if_steep(Value x) { return select(is_steep(x), x * x.like(0.5), x); }

Parts exponential(Parts z) {
  const Value size = of(Op::exp, halved_if_steep(z.real));
  return turned(size, size, select(is_steep(z.real), size, size.like(1)), z.imag);
}

Parts logarithm(Parts z) {
  const Value x = of(Op::abs, z.real);
  const Value y = of(Op::abs, z.imag);
  const Value one = x.like(1);
  const Value major = larger(x, y);
  const Value minor = select(x < y, x, y);
  // At the ends of the range, the modulus would overflow or lose digits.
  const auto by_range = [&](double tiny, double usual, double huge) {
    return select(major < x.like(1e-300), x.like(tiny),
                  select(x.like(1e300) < major, x.like(huge), x.like(usual)));
  };
  const Value scale = by_range(0x1p54, 1, 0.5);
  const Value size = of(Op::hypot, x * scale, y * scale);
  const Value far = of(Op::log, size) + by_range(-54 * ln2, 0, ln2);
  const Value near_one = of(Op::log1p, (major - one) * (major + one) + minor * minor) * x.like(0.5);
  return {select((x.like(0.71) < size) & (size < x.like(1.73)), near_one, far),
          of(Op::atan2, z.imag, z.real)};
}

/// Small whole exponents multiply, as in NumPy, so that `pow(z, 2)` is `z * z`.
Parts power(Parts z, Parts exponent) {
  constexpr int exponent_bits = 7;
  z = whole(z);
  const Value n = exponent.real;
  const Parts zero{n.like(0), n.like(0)};
  const Parts one{n.like(1), n.like(0)};
  const Parts general = choose(is_zero(z.real) & is_zero(z.imag) & (zero.real < n), zero,
                               exponential(multiply(exponent, logarithm(z))));

  const Value count = of(Op::abs, n).to(DType::int32);
  const auto has_bits = [&](int bits) { return ~is_zero(count & count.like(bits)); };
  Parts product = one;
  for (int bit = 1; bit < 1 << exponent_bits; bit *= 2) {
    product = choose(has_bits(bit), choose(has_bits(bit - 1), multiply(product, z), z), product);
    z = multiply(z, z);
  }
  const Value is_whole = (of(Op::trunc, n) == n) & (count < count.like(1 << exponent_bits)) &
                         is_zero(whole(exponent).imag);
  return choose(is_whole, choose(n < zero.real, divide(one, product), product), general);
}

/// `op` is sinh or cosh.
Parts hyperbolic(Op op, Parts z) {
  const Value x = halved_if_steep(z.real);
  const Value s = of(Op::sinh, x);
  const Value c = of(Op::cosh, x);
  const Value rest = select(is_steep(z.real), c + c, c.like(1));
  return op == Op::sinh ? turned(s, c, rest, z.imag) : turned(c, s, rest, z.imag);
}

// This and the inverse sine and cosines follow Kahan's "Branch Cuts for Complex Elementary
// Functions": they do not cancel, and the sign of zero picks the side of a cut.
Parts hyperbolic_tangent(Parts z) {
  const auto [x, y] = z;
  const Value one = x.like(1);
  const Value t = of(Op::tan, y);
  const Value beta = one + t * t;
  const Value s = of(Op::sinh, x);
  const Value divisor = one + beta * s * s;
  const Value tail = x.like(4) * t / beta * of(Op::exp, x.like(-2) * of(Op::abs, x));
  return choose(x.like(22) < of(Op::abs, x), {of(Op::copysign, one, x), tail},
                {beta * of(Op::sqrt, one + s * s) * s / divisor, t / divisor});
}

/// `asinh(a * b + c * d)`, also where the sum overflows.
Value asinh_of_products(Value a, Value b, Value c, Value d) {
  const Value sum = a * b + c * d;
  const Value half = a * a.like(0.5) * b + c * c.like(0.5) * d;
  const Value result = of(Op::asinh, select(is_infinite(sum), half, sum));
  return select(is_infinite(sum), result + of(Op::copysign, a.like(ln2), sum), result);
}

Parts inverse_sine(Parts z) {
  const Parts a = square_root(subtract({z.real.like(1)}, z));
  const Parts b = square_root(add({z.real.like(1)}, z));
  return {of(Op::atan2, z.real, a.real * b.real - a.imag * b.imag),
          asinh_of_products(a.real, b.imag, -a.imag, b.real)};
}

Parts inverse_cosine(Parts z) {
  const Parts a = square_root(subtract({z.real.like(1)}, z));
  const Parts b = square_root(add({z.real.like(1)}, z));
  return {z.real.like(2) * of(Op::atan2, a.real, b.real),
          asinh_of_products(b.real, a.imag, -b.imag, a.real)};
}

Parts inverse_hyperbolic_cosine(Parts z) {
  const Parts a = square_root(subtract(z, {z.real.like(1)}));
  const Parts b = square_root(add(z, {z.real.like(1)}));
  return {asinh_of_products(a.real, b.real, a.imag, b.imag),
          z.real.like(2) * of(Op::atan2, a.imag, b.real)};
}

Parts inverse_hyperbolic_tangent(Parts z) {
  const Value x = of(Op::abs, z.real);
  const Value y = z.imag;
  const Value one = x.like(1);
  const Value distance = of(Op::hypot, one - x, y);
  const Value half = x.like(0.5);
  const Value usual = of(Op::log1p, x / distance / distance * x.like(4)) * x.like(0.25);
  const Value at_pole = (x.like(ln2) - of(Op::log, distance)) * half;
  const Value size =
      select(distance < x.like(1e-150), at_pole, select(is_infinite(distance), x.like(0), usual));
  return {of(Op::copysign, size, z.real),
          of(Op::atan2, y, ((one - x) * (one + x) - y * y) * half) * half};
}

/// Operands and results are double.
Parts transcendental(Op op, Parts z, Parts w) {
  switch (op) {
    case Op::sqrt: return square_root(z);
    case Op::exp: return exponential(z);
    case Op::log: return logarithm(z);
    case Op::log10: return divide(logarithm(z), {z.real.like(std::numbers::ln10)});
    case Op::pow: return power(z, w);
    case Op::sinh:
    case Op::cosh: return hyperbolic(op, z);
    case Op::tanh: return hyperbolic_tangent(z);
    case Op::sin: return over_i(hyperbolic(Op::sinh, times_i(z)));
    case Op::cos: return hyperbolic(Op::cosh, times_i(z));
    case Op::tan: return over_i(hyperbolic_tangent(times_i(z)));
    case Op::asin: return inverse_sine(z);
    case Op::acos: return inverse_cosine(z);
    case Op::atan: return over_i(inverse_hyperbolic_tangent(times_i(z)));
    case Op::asinh: return over_i(inverse_sine(times_i(z)));
    case Op::acosh: return inverse_hyperbolic_cosine(z);
    case Op::atanh: return inverse_hyperbolic_tangent(z);
    default: internal_error(fmt::format("{} has no complex form", info(op).name));
  }
}

}  // namespace

Parts complex_apply(Op op, Parts a, Parts b) {
  switch (op) {
    case Op::add: return add(a, b);
    case Op::subtract: return subtract(a, b);
    case Op::multiply: return multiply(a, b);
    case Op::divide: return divide(a, b);
    case Op::negate: return {-a.real, -a.imag};
    case Op::equal: return {(a.real == b.real) & (a.imag == b.imag)};
    case Op::not_equal: return {(a.real != b.real) | (a.imag != b.imag)};
    case Op::real: return {a.real};
    case Op::imag: return {a.imag};
    case Op::abs: return {of(Op::hypot, a.real, a.imag)};
    case Op::arg: return {of(Op::atan2, a.imag, a.real)};
    case Op::norm: return {a.real * a.real + a.imag * a.imag};
    case Op::conj: return {a.real, -a.imag};
    case Op::proj:
      return choose(is_infinite(a.real) | is_infinite(a.imag),
                    {a.real.like(infinity), of(Op::copysign, a.real.like(0), a.imag)}, a);
    default:
      return converted(transcendental(op, converted(a, DType::float64),
                                      b.real ? converted(b, DType::float64) : b),
                       a.real.type());
  }
}

}  // namespace onepass::detail::inline ir
