#include "generator.hpp"

namespace onepass::fuzz {

using detail::is_integral;
using K = Step::Kind;

Named Generator::whole(const Named& x) {
  return x.is_whole ? x : draft_.cast(draft_.cast(x, DType::int16), x.type);
}

Named Generator::reduced(const Named& x, Fold fold, const Shape& axes, bool keeps_axes) {
  Step step{.kind = K::reduce,
            .operands{x},
            .type = result_of(fold, x.type),
            .fold = fold,
            .list = axes,
            .keeps_axes = keeps_axes};
  if (fold == Fold::var || fold == Fold::stddev) step.ddof = dice_.one_in(3);
  for (int axis = 0; axis < x.rank(); ++axis) {
    const bool stays = std::ranges::count(axes, axis) == 0;
    if (stays || keeps_axes) step.shape.push_back(stays ? x.shape[axis] : 1);
  }
  return draft_.add(step, x.is_whole && fold != Fold::mean && fold != Fold::nanmean);
}

void Generator::normalise(const Named& given) {
  if (given.rank() == 0) return view(given);
  Named x = whole(real(given));
  const Shape axis{dice_.one_in(3) ? dice_.below(x.rank()) : x.rank() - 1};
  for (int rounds = dice_.between(1, 2); rounds > 0; --rounds) {
    if (dice_.one_in(2)) {
      const Named costly = draft_.apply(dice_.one_of({Op::sqrt, Op::log, Op::sin}), {x});
      x = whole(draft_.apply(Op::multiply, {costly, number(100)}));
    }
    const Fold fold = dice_.one_of({Fold::sum, Fold::max, Fold::min, Fold::argmax});
    x = draft_.apply(Op::subtract, {x, reduced(x, fold, axis, true)});
  }
  keep(x);
}

void Generator::fold(Named x) {
  if (x.rank() == 0) return view(x);
  const int kind = dice_.below(10);
  const int axis = dice_.below(x.rank());
  const Fold fold =
      kind < 2   ? dice_.one_of({Fold::sum, Fold::sum, Fold::sum, Fold::prod})
      : kind < 4 ? dice_.one_of({Fold::sum, Fold::min, Fold::max, Fold::mean, Fold::stddev})
      : kind < 6 ? dice_.one_of({Fold::sum, Fold::argmin, Fold::argmax})
                 : static_cast<Fold>(dice_.between(0, static_cast<int>(Fold::nanmean)));
  if (needs_order(fold) || fold == Fold::prod) x = real(x);
  if (fold == Fold::prod && !dice_.one_in(4)) {
    // Factors that neither overflow nor make the product 0.
    x = is_integral(x.type)
            ? draft_.apply(Op::bit_or, {x, number(1)})
            : draft_.cast(draft_.apply(Op::where, {draft_.apply(Op::less, {x, number(0)}),
                                                   number(-1), number(1)}),
                          x.type);
  }
  const DType type = result_of(fold, x.type);
  const bool rounds = !is_integral(type) && !needs_order(fold);
  if (rounds && dice_.one_in(2)) x = whole(x);
  const bool is_exact = !rounds || (x.is_whole && fold != Fold::var && fold != Fold::stddev);

  Step step{
      .kind = K::scan, .operands{x}, .type = type, .shape = x.shape, .fold = fold, .axis = axis};
  if (kind >= 2 && kind < 4) {
    step.kind = K::rolling;
    const std::int64_t extent = x.shape[axis];
    step.amount = dice_.between(extent > 17 && dice_.one_in(2) ? 17 : 1,
                                std::min<std::int64_t>(extent, dice_.one_of({20, 80, 1200})));
    step.shape[axis] -= step.amount - 1;
    step.ddof = fold == Fold::stddev && dice_.one_in(3);
  }
  const Shape order = shuffled_axes(x);
  const Shape axes(std::vector(order.begin(),
                               order.begin() + (dice_.one_in(2) ? 1 : dice_.between(1, x.rank()))));
  const Named result = kind < 4 ? draft_.add(step, x.is_whole && fold != Fold::mean)
                                : reduced(x, fold, axes, dice_.one_in(2));
  if (is_exact) keep(result);
  // A sibling shares the pass.
  if (kind >= 4 && dice_.one_in(6)) reduced(x, dice_.one_of({Fold::sum, Fold::all}), axes, false);
}

}  // namespace onepass::fuzz
