#include <cmath>
#include <numbers>
#include <onepass/operators.hpp>
#include <onepass/random.hpp>
#include <ranges>

#include "frontend/array/nodes.hpp"
#include "frontend/array/numbers.hpp"
#include "ir/kernel/philox.hpp"

namespace onepass::detail::inline frontend {
namespace {

Value shifted(Op op, Value x, int count) { return primitive(op, {x, x.like(count)}); }

/// Two words as a multiple of 2^-53 in [0, 1). Every step is exact, so all targets agree.
Value double_fraction(Value high, Value low) {
  const Value bits =
      shifted(Op::shift_left, low_half(high), 21) | shifted(Op::shift_right, low_half(low), 11);
  // More processors convert vectors of signed integers than of unsigned ones.
  const Value whole = bits.to(DType::int64).to(DType::float64);
  return whole * whole.like(0x1p-53);
}

/// The first `digits` bits of a word as a fraction.
Value float_fraction(Value word, int digits) {
  const Value bits = shifted(Op::shift_right, word.to(DType::uint32), 32 - digits);
  const Value whole = bits.to(DType::int32).to(DType::float32);
  return whole * whole.like(std::ldexp(1.0, -digits));
}

Value uniform_from(const std::array<Value, 4>& words, DType type) {
  // A half gets only the digits that it has, since more might round up to 1.
  if (is_half(type)) return float_fraction(words[0], type == DType::float16 ? 11 : 8).to(type);
  return type == DType::float32 ? float_fraction(words[0], 24)
                                : double_fraction(words[0], words[1]);
}

/// The Box-Muller transform. Adding half a step to `u` keeps the logarithm's argument above 0, and
/// angles from -pi/2 to pi/2 give every sine once.
Value normal_from(const std::array<Value, 4>& words, DType type) {
  if (is_half(type)) return normal_from(words, DType::float32).to(type);
  const bool is_single = type == DType::float32;
  // A float near 0 can hold more than 24 bits of the word, and those lengthen the tails.
  const Value u = is_single ? float_fraction(words[0], 31) : double_fraction(words[0], words[1]);
  const Value v = is_single ? float_fraction(words[1], 24) : double_fraction(words[2], words[3]);
  const Value logarithm = primitive(Op::log, {u + u.like(is_single ? 0x1p-32 : 0x1p-54)});
  const Value radius = primitive(Op::sqrt, {primitive(Op::abs, {logarithm + logarithm})});
  return radius * primitive(Op::sin, {(v - v.like(0.5)) * v.like(std::numbers::pi)});
}

/// The four words as a fraction, times `range`, rounded down. With 128 bits, no integer's chance is
/// off by more than 2^-64 of itself.
Value integer_from(const std::array<Value, 4>& words, Value range) {
  // Long multiplication from the last word up, keeping only what is carried.
  Value carry = range.like(0);
  for (const Value word : words | std::views::reverse) {
    const Value low = low_half(word) * low_half(range) + low_half(carry);
    carry = low_half(word) * high_half(range) + high_half(carry) + high_half(low);
  }
  const Value any = shifted(Op::shift_left, words[0], 32) | low_half(words[1]);
  return select(range == range.like(0), any, carry);
}

std::string_view name_for(Distribution distribution) {
  return std::array{"uniform", "normal", "integers"}.at(static_cast<std::size_t>(distribution));
}

/// Builds the IR function that makes one element from its position, the seed and any range.
std::shared_ptr<const Callee> write_generator(Distribution distribution, DType type) {
  Builder builder;
  const Value position = builder.add(Op::parameter, DType::int64, {}, 0).to(DType::uint64);
  const Value seed = builder.add(Op::parameter, DType::uint64, {}, 1);
  const std::array words = philox(
      {position, high_half(position), seed.like(static_cast<int>(distribution)), seed.like(0)},
      {seed, high_half(seed)});
  builder.statement(Op::result,
                    {distribution == Distribution::uniform ? uniform_from(words, type)
                     : distribution == Distribution::normal
                         ? normal_from(words, type)
                         : integer_from(words, builder.add(Op::parameter, DType::uint64, {}, 2))});
  return std::make_shared<Callee>(builder.finish(), std::string(name_for(distribution)));
}

const std::shared_ptr<const Callee>& generator(Distribution distribution, DType type) {
  if (is_half(type)) {
    static const std::array halves{write_generator(Distribution::uniform, DType::float16),
                                   write_generator(Distribution::uniform, DType::bfloat16),
                                   write_generator(Distribution::normal, DType::float16),
                                   write_generator(Distribution::normal, DType::bfloat16)};
    return halves[2 * static_cast<int>(distribution) + (type == DType::bfloat16 ? 1 : 0)];
  }
  static const std::array all{write_generator(Distribution::uniform, DType::float32),
                              write_generator(Distribution::uniform, DType::float64),
                              write_generator(Distribution::normal, DType::float32),
                              write_generator(Distribution::normal, DType::float64),
                              write_generator(Distribution::integer, DType::uint64)};
  return all[2 * static_cast<int>(distribution) + (type == DType::float64 ? 1 : 0)];
}

}  // namespace

NodePtr make_random(Distribution distribution, DType type, const Shape& shape, const Seed& given,
                    std::uint64_t range) {
  const std::string_view name = name_for(distribution);
  const ArrayOperand seed{.node = given.array, .scalar = given.number};
  check_shape(name, shape, type);
  if (seed.node != nullptr && (!is_integral(type_of(seed)) || !(*seed.node)->shape.empty())) {
    raise<TypeError>("{}: the seed is {} of shape {}, and must be an integer with no axes", name,
                     name_of(type_of(seed)), to_string((*seed.node)->shape));
  }
  const Target target = seed.node != nullptr ? (*seed.node)->target : default_target();
  NodePtr node = pending_node(Op::call, type, shape, target);
  node->runs_anywhere = seed.node == nullptr;
  node->payload = payload::Call{0};
  node->callee = generator(distribution, type);
  NodePtr positions = view_node(index_node(element_count(shape), target), row_major(shape));
  positions->runs_anywhere = true;
  node->operands.push_back(std::move(positions));
  node->operands.push_back(operand_node(seed, target));
  if (distribution == Distribution::integer) node->operands.push_back(scalar_node(range));
  return finish(std::move(node));
}

NodePtr make_integers(DType type, Scalar low, Scalar high, const Shape& shape, const Seed& seed,
                      bool endpoint) {
  const Wide first = value_of(low);
  const Wide last = value_of(high) - (endpoint ? 0 : 1);
  if (first > last)
    raise<ValueError>("integers: no integer lies from low = {} to high = {}", first,
                      value_of(high));
  if (type == DType::bool_ && (first < 0 || last > 1))
    throw ValueError("integers: a bool is 0 or 1, so low must be at least 0, and high at most 2");
  check_number("integers", low, type);
  check_number("integers", scalar_of(last), type);
  const Array<std::uint64_t> offsets(make_random(Distribution::integer, DType::uint64, shape, seed,
                                                 static_cast<std::uint64_t>(last - first + 1)));
  Array<std::uint64_t> values = offsets + static_cast<std::uint64_t>(first);
  handle_of(values)->runs_anywhere = seed.array == nullptr;
  return handle_of(values.astype(type));
}

}  // namespace onepass::detail::inline frontend
