#include "plain_number.hpp"

#include <algorithm>
#include <cmath>

#include "plain_signs.hpp"

namespace onepass::fuzz {
namespace {

Number flushed(Number x) {
  const Exact least = x.type == DType::float32 ? 0x1p-126 : 0x1p-1022;
  if (std::abs(x.value) < least) x.value *= 0;
  return x;
}

}  // namespace

Number Number::as(DType other) const {
  if (std::isnan(value)) throw Invalid("the bits of a NaN are left open");
  if (detail::size_of(type) != detail::size_of(other)) throw Invalid("the sizes differ");
  return {{other, test::oracle_bit_cast(value, type, other)}, is_poisoned};
}

Number compute(Op op, std::span<const Number> in) {
  const Number& a = in.front();
  const Number& b = in.back();
  const auto type = [&] { return result_type(op, in); };
  std::optional<Typed> result;
  switch (op) {
    case Op::where: {
      const Number chosen = in[a.value != 0 ? 1 : 2].to(type());
      return {chosen, chosen.is_poisoned || a.is_poisoned};
    }
    case Op::logical_and:
    case Op::logical_or:
      if ((a.value != 0) == (op == Op::logical_or)) return a.to(DType::bool_);
      result = b.to(DType::bool_);
      break;
    case Op::minimum:
    case Op::maximum:
    case Op::clip:
    case Op::mod:
    case Op::floor_divide: result = by_value(op, in); break;
    case Op::abs: result = test::oracle(std::signbit(a.value) ? Op::negate : Op::promote, a); break;
    case Op::floor: result = {type(), std::floor(a.to(type()).value)}; break;
    case Op::sqrt:
      result = {type(), type() == DType::float32 ? std::sqrt(static_cast<float>(a.value))
                                                 : std::sqrt(static_cast<double>(a.value))};
      break;
    default: result = in.size() == 1 ? test::oracle(op, a) : test::oracle(op, a, b);
  }
  if (!result) throw Invalid("an op does not take its operands");
  return {*result, a.is_poisoned || b.is_poisoned};
}

Number converted_flushing(const Number& x, DType type) {
  return x.type == type ? x.to(type) : flushed(flushed(x).to(type));
}

Number compute_flushing(Op op, std::span<const Number> in) {
  if (op == Op::negate || op == Op::abs) return compute(op, in);
  std::vector<Number> operands(in.size());
  std::ranges::transform(in, operands.begin(), flushed);
  if (op != Op::where) return flushed(compute(op, operands));
  const DType type = result_type(op, in);
  return compute(op, std::array{operands[0], converted_flushing(in[1], type),
                                converted_flushing(in[2], type)});
}

}  // namespace onepass::fuzz
