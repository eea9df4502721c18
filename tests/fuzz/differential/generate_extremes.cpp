// Folds of floats in which some order of the elements overflows, underflows or rounds downwards.
#include <cmath>

#include "generator.hpp"

namespace onepass::fuzz {
namespace {

using K = Step::Kind;

/// Values that cancel, each within a few steps of the type's largest.
Values huge_terms(Dice& dice, int top) {
  const int exponent = top - dice.one_of({1, 1, 1, 2, 4, 9});
  const Exact x = std::ldexp(dice.one_of({1.0, 1.0, 1.5, 1.1}), exponent);
  switch (dice.below(6)) {
    case 0: return {x / 8};
    case 1: return {x, -x, dice.one_of<Exact>({0, 1, x / 1024})};
    case 2: return {x, -x / 2, -x / 2};
    case 3: return {x, -x, -x, x};
    default: return {x, -x};
  }
}

/// Factors that cancel, or else meet a zero or an infinity.
Values wide_factors(Dice& dice, int top) {
  const int exponent = dice.one_of({1, 10, top / 3, top / 2, top - 2, 2 - top});
  const Exact x = std::ldexp(dice.one_of({1.0, 1.0, -1.0, 1.1}), exponent);
  Values factors{x, 1 / x};
  if (dice.one_in(4)) factors = {x, x, 1 / x, -1, 1 / x};
  if (dice.one_in(4)) factors.push_back(dice.one_of<Exact>({0, test::exact_inf}));
  if (dice.one_in(8)) factors.push_back(dice.one_of<Exact>({0, std::ldexp(1, -top - 10)}));
  return factors;
}

/// Their squares, or their differences, may overflow.
Values wide_samples(Dice& dice, int top) {
  const Exact x = std::ldexp(1.1, dice.one_of({top / 2 - 12, top / 2 - 1, top * 2 / 3, top - 1}));
  return {x, dice.one_of<Exact>({-x, -x, x, x / 2, 0}), dice.one_of<Exact>({x, -x, 1})};
}

}  // namespace

void Generator::extreme_fold() {
  const DType type = dice_.one_in(4) ? DType::float32 : DType::float64;
  const int top = type == DType::float32 ? 128 : 1024;
  const Fold fold = dice_.one_of({Fold::sum, Fold::sum, Fold::sum, Fold::mean, Fold::prod,
                                  Fold::prod, Fold::prod, Fold::var, Fold::stddev});
  K kind = K::reduce;
  if ((fold == Fold::sum || fold == Fold::prod) && dice_.one_in(2)) kind = K::scan;
  if (kind == K::reduce && fold != Fold::prod && fold != Fold::var && dice_.one_in(3))
    kind = K::rolling;
  const bool rises = kind == K::scan && fold == Fold::sum && dice_.one_in(2);

  // A long row is cut into pieces.
  const bool is_long = kind != K::rolling && dice_.one_in(rises ? 2 : 10);
  const int length =
      is_long ? dice_.between(65'537, 90'000) : dice_.between(2, dice_.one_of({8, 100, 600, 4000}));
  const int width = is_long || dice_.one_in(2) ? 1 : dice_.between(2, std::min(40, 8000 / length));
  const int axis = width > 1 && dice_.one_in(2);
  const Shape shape = width == 1  ? Shape{length}
                      : axis == 0 ? Shape{length, width}
                                  : Shape{width, length};

  Step input{.kind = K::input, .type = type, .shape = shape};
  if (rises) {
    // A sum that rounds otherwise than the one before it shows wherever a zero is added.
    input.palette = {0, 0, 0, Exact{0.1} * dice_.between(1, 9), Exact{1} / 3, 1e5 / 7};
  } else {
    input.palette = fold == Fold::prod                          ? wide_factors(dice_, top)
                    : fold == Fold::var || fold == Fold::stddev ? wide_samples(dice_, top)
                                                                : huge_terms(dice_, top);
    // The lanes of a vector, or the pieces of a row, then each see one kind of value.
    const int shortest = kind == K::scan && fold == Fold::prod && !is_long ? 4 : 1;
    const int run = dice_.one_of({0, shortest, shortest, shortest, 2, 16, length / 2});
    input.amount = std::int64_t{run} * (axis == 0 ? width : 1);
  }
  for (Exact& x : input.palette) x = test::oracle_cast(x, DType::float64, type);
  if (fold == Fold::prod && dice_.one_in(5)) input = {K::arange, {}, type, shape};

  Named x = draft_.add(input);
  if (dice_.one_in(5)) x = draft_.index(x, {slice({}, {}, -1)});
  if (dice_.one_in(4)) x = draft_.apply(Op::multiply, {x, number(rises ? 3 : -1)});
  if (kind == K::reduce) {
    const Shape axes = width > 1 && dice_.one_in(4) ? Shape{0, 1} : Shape{axis};
    const Fold skipping = fold == Fold::sum ? Fold::nansum : Fold::nanmean;
    const bool skips = (fold == Fold::sum || fold == Fold::mean) && dice_.one_in(6);
    reduced(x, skips ? skipping : fold, axes, false);
    // A sibling shares the pass.
    if (dice_.one_in(6)) reduced(x, dice_.one_of({Fold::sum, Fold::max}), axes, false);
    return;
  }
  Step step{.kind = kind, .operands{x}, .type = type, .shape = shape, .fold = fold, .axis = axis};
  if (kind == K::rolling) {
    step.amount = dice_.between(2, std::min<std::int64_t>({length, 80, 60'000 / x.size()}));
    step.shape[axis] -= step.amount - 1;
  }
  draft_.add(step);
}

}  // namespace onepass::fuzz
