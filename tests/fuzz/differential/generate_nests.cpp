// Contractions, and reductions of reductions. The numbers are small integers, so every order of the
// arithmetic must give the same.
#include "generator.hpp"

namespace onepass::fuzz {

using K = Step::Kind;

Named Generator::small_numbers(DType type, const Shape& shape) {
  if (!dice_.one_in(4)) return draft_.noise(type, shape, 3);
  // The same through a view: reversed, or with a gap between its lines.
  Shape wider = shape;
  test::Picks picks(shape.size(), slice({}, {}));
  const int axis = dice_.below(std::ssize(shape));
  const int step = dice_.one_of({-1, 2});
  wider[axis] *= std::abs(step);
  picks[axis] = slice({}, {}, step);
  return draft_.index(draft_.noise(type, wider, 3), picks);
}

Named Generator::product(DType type, const Shape& extents) {
  const auto [rows, columns, depth] = std::tuple(extents[0], extents[1], extents[2]);
  const auto factor = [&](const Shape& shape) {
    const Named x = small_numbers(type, shape);
    return dice_.one_in(3) ? draft_.cast(draft_.apply(Op::subtract, {x, number(1)}), type) : x;
  };
  Step step{.kind = K::matmul, .type = detail::computed_type(type), .shape{rows, columns}};
  if (extents.size() > 3) step.shape = {extents[3], rows, columns};
  const Named a = factor(extents.size() > 3 ? Shape{extents[3], rows, depth} : Shape{rows, depth});
  const bool is_batched = extents.size() > 3 && dice_.one_in(2);
  step.operands = {a,
                   factor(is_batched ? Shape{extents[3], depth, columns} : Shape{depth, columns})};
  return draft_.add(step, true);
}

void Generator::nest() {
  // Most are large enough for tiles.
  room_ = dice_.one_of({500, 20'000, 20'000, 60'000});
  Shape extents;
  for (int axes = dice_.one_of({3, 3, 3, 4}); axes > 0; --axes) {
    const std::int64_t room = std::max<std::int64_t>(room_ / count_of(extents), 2);
    const std::int64_t any =
        dice_.one_of({2, 3, 4, 9, 16, dice_.between(17, 70), dice_.between(17, 70), 300});
    extents.push_back(axes == 1 ? std::min<std::int64_t>(room, 700) : std::min(any, room));
  }
  dice_.shuffle(extents);
  const DType type =
      dice_.has_halves()
          ? dice_.one_of(test::half_types)
          : dice_.one_of({DType::float32, DType::float32, DType::float64, dice_.real_type()});
  // An input that is broadcast along some axes.
  const auto spread = [&](const Shape& shape) {
    Shape own = shape;
    for (int gaps = dice_.between(1, 2); gaps > 0; --gaps) own[dice_.below(std::ssize(shape))] = 1;
    return small_numbers(type, own);
  };
  const auto combined = [&](const Named& a, const Named& b) {
    return draft_.apply(dice_.one_of({Op::multiply, Op::multiply, Op::subtract, Op::maximum}),
                        {a, b});
  };
  const auto folded = [&](const Named& x, bool keeps_axes) {
    Shape axes{dice_.below(x.rank())};
    if (x.rank() > 1 && dice_.one_in(4)) axes.push_back((axes[0] + 1) % x.rank());
    const Fold fold =
        dice_.one_of({Fold::sum, Fold::sum, Fold::sum, Fold::min, Fold::argmax, Fold::any});
    return reduced(x, fold, axes, keeps_axes);
  };

  const bool is_product = dice_.one_in(3);
  const Named pairs =
      is_product ? product(type, extents) : combined(spread(extents), spread(extents));
  // As in a force between bodies, the inner result may go back into what it came from.
  const bool goes_back = !is_product && dice_.one_in(3);
  Named x = is_product ? pairs : folded(pairs, goes_back);
  if (x.rank() > 0 && dice_.one_in(2)) x = draft_.apply(Op::add, {x, spread(x.shape)});
  if (goes_back) x = draft_.apply(Op::subtract, {pairs, x});
  if (x.rank() == 0 || (!goes_back && dice_.one_in(3))) return;
  folded(x, false);
  if (dice_.one_in(5)) folded(x, false);
}

}  // namespace onepass::fuzz
