#include <numeric>

#include "generator.hpp"

namespace onepass::fuzz {

using detail::is_complex;
using K = Step::Kind;

test::Picks Generator::any_picks(const Shape& shape) {
  test::Picks picks;
  for (const std::int64_t extent : shape) {
    if (dice_.one_in(10)) picks.emplace_back(newaxis);
    const auto near = [&] { return dice_.between(-extent - 2, extent + 2); };
    switch (dice_.below(10)) {
      case 0: picks.emplace_back(dice_.between(-extent, extent - 1)); break;
      case 1: picks.emplace_back(slice{near(), near(), dice_.one_of({1, -1, 2})}); break;
      case 2:
      case 3: picks.emplace_back(slice({}, {}, dice_.one_of({-1, -1, 2, -3}))); break;
      case 4:
      case 5: picks.emplace_back(extent > 2 ? slice{dice_.below(2), -1} : slice()); break;
      default: picks.emplace_back(slice());
    }
  }
  return picks;
}

Shape Generator::shuffled_axes(const Named& x) {
  Shape axes = x.shape;
  std::iota(axes.begin(), axes.end(), 0);
  dice_.shuffle(axes);
  return axes;
}

void Generator::view(const Named& x) {
  const int kind = dice_.below(x.rank() == 0 ? 3 : 9);
  Shape shape;
  if (kind < 2) {
    for (int tries = dice_.below(7); tries > 0 && shape.size() < 3; --tries) {
      const auto extent =
          x.rank() > 0 && dice_.one_in(2) ? x.shape[dice_.below(x.rank())] : dice_.between(1, 6);
      if (x.size() / count_of(shape) % extent == 0) shape.push_back(extent);
    }
    shape.push_back(x.size() / count_of(shape));
    dice_.shuffle(shape);
    return keep(draft_.reshape(x, shape));
  }
  if (kind == 2) {
    shape.push_back(1);
    for (const std::int64_t extent : x.shape) shape.push_back(extent);
    for (std::int64_t& extent : shape) {
      if (extent == 1 && count_of(shape) <= room_) extent = dice_.between(1, 4);
    }
    return keep(draft_.broadcast(x, shape));
  }
  if (kind < 6) return keep(draft_.index(x, any_picks(x.shape)));
  if (kind < 8) {
    const Shape axes = shuffled_axes(x);
    for (const std::int64_t axis : axes) shape.push_back(x.shape[axis]);
    return keep(draft_.rearranged({.kind = K::transpose, .operands{x}, .list = axes}, shape));
  }
  const int axis = dice_.below(x.rank());
  const int window = dice_.between(1, std::min(x.shape[axis], 4 * room_ / x.size()));
  shape = x.shape;
  shape[axis] -= window - 1;
  shape.push_back(window);
  keep(
      draft_.rearranged({.kind = K::windows, .operands{x}, .axis = axis, .amount = window}, shape));
}

void Generator::stencil(const Named& x) {
  const int axis = x.rank() > 0 ? dice_.below(x.rank()) : 0;
  if (x.rank() == 0 || x.shape[axis] < 2) return view(x);
  const int shift = dice_.between(1, std::min<std::int64_t>(x.shape[axis] - 1, 3));
  const auto part = [&](const slice& range) {
    test::Picks picks(axis, slice());
    picks.emplace_back(range);
    return draft_.index(x, picks);
  };
  keep(draft_.apply(Op::subtract, {part(slice(shift, {})), part(slice(0, -shift))}));
}

void Generator::take(const Named& x) {
  if (x.rank() == 0) return view(x);
  const bool is_guarded = dice_.one_in(2);
  const int axis = is_guarded ? x.rank() - 1 : dice_.below(x.rank());
  const std::int64_t extent = x.shape[axis];
  Shape wanted{dice_.between(1, dice_.one_in(2) ? extent / 5 + 1 : extent + 3)};
  if (x.size() <= room_ && dice_.one_in(4)) wanted.push_back(dice_.between(1, 3));
  const DType type = dice_.integer_type();
  const Named indices =
      is_guarded ? draft_.noise(type, wanted, extent + dice_.below(3))
                 : draft_.apply(Op::modulo, {draft_.cast(fitting(wanted), type), number(extent)});
  std::vector<std::int64_t> shape(x.shape.begin(), x.shape.end());
  shape.insert(shape.erase(shape.begin() + axis), indices.shape.begin(), indices.shape.end());
  Named picked = draft_.rearranged({.kind = K::take, .operands{x, indices}, .axis = axis}, shape);
  if (!is_guarded) return keep(picked);

  draft_.may_fail(picked);
  if (dice_.one_in(2)) draft_.may_fail(picked = draft_.apply(Op::add, {picked, partner(picked)}));
  if (dice_.one_in(6)) draft_.may_fail(picked = draft_.reshape(picked, picked.shape));
  if (dice_.one_in(3)) {
    if (dice_.one_in(3)) draft_.may_fail(picked = reduced(picked, Fold::any, {0}, false));
    if (dice_.one_in(4)) return;
    draft_.may_fail(picked = draft_.index(picked, any_picks(picked.shape)));
    if (dice_.one_in(2)) draft_.may_fail(draft_.apply(Op::logical_not, {picked}));
    return;
  }
  const Named is_inside =
      draft_.apply(Op::logical_and, {draft_.apply(Op::less, {indices, number(extent)}),
                                     draft_.apply(Op::greater_equal, {indices, number(-extent)})});
  const Op guard = is_complex(picked.type)
                       ? Op::where
                       : dice_.one_of({Op::where, Op::where, Op::logical_and, Op::logical_or});
  keep(guard == Op::where ? draft_.apply(guard, {is_inside, picked, partner(picked)})
       : guard == Op::logical_and
           ? draft_.apply(guard, {is_inside, picked})
           : draft_.apply(guard, {draft_.apply(Op::logical_not, {is_inside}), picked}));
}

void Generator::write(const Named& x) {
  if (x.rank() == 0 || !dice_.one_in(3)) {
    const test::Picks part = any_picks(x.shape);
    const Named values = draft_.cast(fitting(Draft::shape_of(x.shape, part)), x.type);
    return keep(draft_.assign(x, part, values));
  }
  const Named other = draft_.broadcast(draft_.cast(fitting(x.shape), x.type), x.shape);
  Step step{.kind = dice_.one_of({K::concatenate, K::stack}),
            .operands{x, other},
            .type = x.type,
            .axis = dice_.below(x.rank())};
  dice_.shuffle(step.operands);
  std::vector<std::int64_t> shape(x.shape.begin(), x.shape.end());
  if (step.kind == K::stack) shape.insert(shape.begin() + step.axis, 1);
  shape[step.axis] *= 2;
  step.shape = shape;
  keep(draft_.add(step, x.is_whole && other.is_whole));
}

}  // namespace onepass::fuzz
