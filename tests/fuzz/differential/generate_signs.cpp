// Signed beside unsigned integers, as arrays, as `Expr`s and as plain numbers.
#include <onepass/detail/op.hpp>

#include "generator.hpp"
#include "plain_signs.hpp"
#include "terms.hpp"

namespace onepass::fuzz {
namespace {

using K = Step::Kind;

constexpr std::array own_functions{Op::minimum, Op::maximum,      Op::clip,
                                   Op::mod,     Op::floor_divide, Op::where};

/// A signed type and an unsigned one, in either order.
std::array<DType, 2> mixed_types(Dice& dice) {
  std::array types{dice.one_of({DType::int8, DType::int16, DType::int32, DType::int32, DType::int64,
                                DType::int64}),
                   dice.one_in(10) ? DType::uint16 : dice.one_of({DType::uint32, DType::uint64})};
  dice.shuffle(types);
  return types;
}

/// It has the type, or another of the same sign.
Typed plain_integer(Dice& dice, DType type) {
  if (detail::is_signed(type) && dice.one_in(2)) type = DType::int32;
  if (detail::is_unsigned(type) && dice.one_in(6))
    return {type, std::ranges::max(test::edge_values(type))};
  return dice.number(type);
}

}  // namespace

Named Generator::integers(DType type, std::int64_t count) {
  Step step{.kind = K::input, .type = type, .shape{count}, .palette = test::edge_values(type)};
  for (int i = 0; i < 8; ++i) step.palette.push_back(dice_.number(type).value);
  return draft_.add(step);
}

void Generator::mixed_signs() {
  if (dice_.one_in(3)) return dice_.one_in(3) ? mixed_loop() : mixed_function();
  const std::array<DType, 2> types = mixed_types(dice_);
  const bool is_untyped = dice_.one_in(2);
  const Op op =
      is_untyped && !dice_.one_in(3)
          ? dice_.one_of({Op::add, Op::add, Op::subtract, Op::multiply, Op::modulo, Op::bit_and,
                          Op::bit_or, Op::bit_xor, Op::less, Op::shift_right})
          : dice_.one_of(own_functions);
  const int count = dice_.between(20, 200);
  Step step{.kind = K::apply, .shape{count}, .op = op, .is_untyped = is_untyped};
  std::vector<Number> in;
  const int arity = detail::info(op).arity;
  const int surely_an_array = dice_.below(op == Op::clip ? 2 : arity);
  for (int i = 0; i < arity; ++i) {
    const bool is_condition = op == Op::where && i == 0;
    const DType type = is_condition              ? DType::bool_
                       : op == Op::clip && i > 1 ? dice_.one_of(types)
                                                 : types[i % 2];
    if (i == surely_an_array || is_condition || dice_.one_in(3)) {
      step.operands.push_back(integers(type, count));
      in.push_back({{type}});
    } else {
      step.operands.push_back({.number = plain_integer(dice_, type)});
      in.push_back({step.operands.back().number, false, true});
    }
  }
  try {
    step.type = by_value(op, in, is_untyped).value_or(Typed{}).type;
  } catch (const Refused&) {
    step.type = DType::int64;
  }
  draft_.add(step);
}

void Generator::mixed_function() {
  const std::array<DType, 2> types = mixed_types(dice_);
  const int count = dice_.between(20, 100);
  Step step{.kind = K::call,
            .operands{integers(types[0], count), integers(types[1], count)},
            .type = dice_.one_of({DType::int64, DType::float64}),
            .shape{count}};
  Term result{.kind = Term::Kind::apply, .op = dice_.one_of(own_functions)};
  const auto variable = [&](int number) {
    return Term{.kind = Term::Kind::variable, .type = types[number], .number = number};
  };
  const int surely_a_variable = dice_.below(2);
  if (result.op == Op::where)
    result.operands = {terms::apply(Op::bit_and, {variable(0), terms::constant(1)})};
  for (int i = 0; i < (result.op == Op::clip ? 3 : 2); ++i) {
    const int number = i < 2 ? i : dice_.below(2);
    result.operands.push_back(i == surely_a_variable || dice_.one_in(3)
                                  ? variable(number)
                                  : terms::plain(plain_integer(dice_, types[number])));
  }
  // Wrapping shows the type of the result.
  if (dice_.one_in(2)) result = {.kind = Term::Kind::apply, .operands{result}, .op = Op::negate};
  step.code = {{types[0], types[1], step.type}, {{Statement::Kind::assign, {result}, 2}}};
  draft_.add(step);
}

void Generator::mixed_loop() {
  const std::array<DType, 2> types = mixed_types(dice_);
  Step step{.kind = K::call, .type = DType::float64, .shape{20}};
  Statement loop{.kind = Statement::Kind::for_loop, .number = dice_.one_of({1, 1, 2})};
  for (int i = 0; i < 2; ++i) {
    // The end is never negative: a loop that took it as unsigned would not finish.
    const Values bounds =
        i == 0 && detail::is_signed(types[0]) ? Values{-3, -2, -1, 2} : Values{0, 1, 3, 7};
    step.operands.push_back(
        draft_.add({.kind = K::input, .type = types[i], .shape = step.shape, .palette = bounds}));
    loop.terms.push_back(dice_.one_in(2)
                             ? terms::plain({types[i], dice_.one_of(bounds)})
                             : Term{.kind = Term::Kind::variable, .type = types[i], .number = i});
  }
  const Term total{.kind = Term::Kind::variable, .type = step.type, .number = 2};
  const Term term = terms::apply(Op::subtract, {{Term::Kind::counter}, terms::constant(9)});
  loop.body = {{Statement::Kind::assign, {terms::apply(Op::add, {total, term})}, 2}};
  step.code = {{types[0], types[1], step.type}, {loop}};
  draft_.add(step);
}

}  // namespace onepass::fuzz
