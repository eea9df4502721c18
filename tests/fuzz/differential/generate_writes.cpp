// Chains of writes and joins, whose older versions and views stay in use.
#include "generator.hpp"

namespace onepass::fuzz {

using K = Step::Kind;

Named Generator::position(std::int64_t least, std::int64_t limit) {
  const DType type = dice_.one_of({DType::int32, DType::int64});
  const bool counts = !counters_.empty() && !dice_.one_in(4);
  Named x = counts            ? dice_.one_of(counters_)
            : dice_.one_in(2) ? any()
                              : draft_.noise(type, {}, 100);
  if (x.rank() > 0) x = draft_.index(x, test::Picks(x.rank(), std::int64_t{-dice_.below(2)}));
  if (!counts) x = draft_.cast(x, type);
  x = draft_.apply(Op::mod, {x, number(limit - least)});
  return least == 0 ? x : draft_.apply(Op::add, {x, number(least)});
}

Named Generator::values_for(const Named& x, const Shape& shape) {
  const bool fits = x.shape.size() == shape.size() && count_of(shape) > 0 &&
                    std::ranges::equal(shape, x.shape, std::less_equal{});
  if (!fits || dice_.one_in(3)) return fitting(shape);
  const Named part = draft_.index(x, box_in(x.shape, shape));
  return dice_.one_in(3) ? part : draft_.apply(Op::add, {part, partner(part)});
}

void Generator::write_part(const Named& x) {
  Shape shape = x.shape;
  for (std::int64_t& extent : shape) {
    if (!dice_.one_in(3)) extent = dice_.between(1, dice_.one_in(2) ? extent : (extent + 2) / 3);
  }
  const test::Picks picks = dice_.one_in(3) ? any_picks(x.shape) : box_in(x.shape, shape);
  keep(draft_.assign(x, picks, values_for(x, Draft::shape_of(x.shape, picks))));
}

void Generator::use_positions(const Named& x) {
  const bool may_fail = counters_.empty() && dice_.one_in(4);
  test::Picks picks;
  const int sure = dice_.below(x.rank());
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (axis == sure || dice_.one_in(4)) {
      picks.emplace_back(std::int64_t{0});
    } else {
      picks.emplace_back(slice({}, {}, dice_.one_of({1, 1, 1, -1, 2})));
    }
  }
  const auto positions = [&](int excess) {
    std::vector<Operand> all;
    for (int axis = 0; axis < x.rank(); ++axis) {
      if (std::holds_alternative<slice>(picks[axis])) continue;
      const std::int64_t extent = x.shape[axis];
      all.push_back(position(dice_.one_in(3) ? -extent : 0, extent * (1 + excess)));
    }
    return all;
  };
  const Shape shape = Draft::shape_of(x.shape, picks);
  const auto part = [&](int excess) {
    Step step{.kind = K::index, .operands = positions(excess), .picks = picks};
    step.operands.insert(step.operands.begin(), x);
    return draft_.rearranged(step, shape);
  };
  if (!dice_.one_in(4)) {
    const Named values = dice_.one_in(3) ? fitting(shape) : mixed(part(0), fitting(shape));
    const std::vector<Operand> places = positions(may_fail);
    return keep(draft_.assign(x, picks, values, places, may_fail && !dice_.one_in(4)));
  }
  const Named result = part(may_fail);
  if (!may_fail) return keep(result);
  draft_.may_fail(result);
  if (!dice_.one_in(3)) attempt(result);
}

void Generator::scatter(const Named& x) {
  const int axis = dice_.between(-1, x.rank() - 1);
  const std::int64_t extent = axis < 0 ? x.size() : x.shape[axis];
  Shape wanted{dice_.between(1, dice_.one_in(2) ? extent / 5 + 1 : extent + 3)};
  if (x.size() <= room_ && dice_.one_in(5)) wanted.push_back(dice_.between(1, 3));
  const DType type = dice_.one_of({DType::int32, DType::int64});
  const bool may_fail = counters_.empty() && dice_.one_in(6);
  const Named indices =
      may_fail || dice_.one_in(2)
          ? draft_.noise(type, wanted, may_fail ? extent : dice_.below(extent))
          : draft_.apply(Op::modulo, {draft_.cast(fitting(wanted), type), number(extent)});
  std::vector<std::int64_t> shape(indices.shape.begin(), indices.shape.end());
  if (axis >= 0) {
    shape.insert(shape.begin(), x.shape.begin(), x.shape.begin() + axis);
    shape.insert(shape.end(), x.shape.begin() + axis + 1, x.shape.end());
  }
  const Named values = draft_.cast(values_for(x, shape), x.type);
  keep(draft_.add({.kind = dice_.one_of({K::put, K::add_at}),
                   .operands{x, values, indices},
                   .type = x.type,
                   .shape = x.shape,
                   .axis = axis,
                   .amount = may_fail && !dice_.one_in(4)},
                  x.is_whole && values.is_whole));
}

void Generator::join(const Named& x) {
  const int axis = dice_.below(x.rank());
  std::vector<Named> parts{x};
  for (int more = dice_.one_of({1, 1, 2, 3, 9}); more > 0; --more) {
    Shape shape = x.shape;
    shape[axis] = dice_.between(dice_.one_in(10) ? 0 : 1, shape[axis] / more + 1);
    parts.push_back(draft_.broadcast(values_for(x, shape), shape));
  }
  dice_.shuffle(parts);
  keep(draft_.concatenate(parts, axis));
}

void Generator::roll_or_pad(const Named& x) {
  Shape list;
  if (x.rank() > 4 || dice_.one_in(2)) {
    const int axis = dice_.between(-1, x.rank() - 1);
    for (int axes = axis < 0 ? 1 : dice_.between(1, x.rank() - axis); axes > 0; --axes)
      list.push_back(dice_.one_in(2) ? dice_.between(-2, 2) : dice_.between(-x.size(), x.size()));
    return keep(draft_.roll(x, list, axis));
  }
  for (int sides = 2 * x.rank(); sides > 0; --sides)
    list.push_back(dice_.one_of({0, 0, 1, 1, 2, x.rank() < 3 ? 7 : 0}));
  keep(draft_.pad(x, list));
}

void Generator::attempt(const Named& x) {
  Step step{K::attempt, {x}};
  for (int more = dice_.below(3); more > 0; --more) step.operands.push_back(any());
  dice_.shuffle(step.operands);
  draft_.add(step);
}

void Generator::write_step() {
  const Named x = any();
  const int kind = dice_.below(x.rank() == 0 ? 4 : 34);
  if (kind < 3) return elementwise(x);
  if (kind < 6) return view(x);
  if (kind < 9) {
    // Views that the next write to `x` must leave alone.
    for (int views = dice_.between(1, 3); views > 0; --views) view(any());
    return keep(x);
  }
  if (kind < 14) return write_part(x);
  if (kind < 17) return use_positions(x);
  if (kind < 19) return scatter(x);
  if (kind < 21) return join(x);
  if (kind < 22) return write(x);
  if (kind < 26) return roll_or_pad(x);
  if (kind < 28) return fold(x);
  if (kind < 29) return dice_.one_in(2) ? take(x) : stencil(x);
  if (kind < 30) return dice_.one_in(2) ? call(x) : normalise(x);
  if (kind < 31 || recordings_ > 0) return keep(mixed(x, fitting(x.shape)));
  if (kind < 32)
    return keep(draft_.rearranged({dice_.one_of({K::copy, K::copy_out}), {real(x)}}, x.shape));
  draft_.add({counters_.empty() && dice_.one_in(2) ? K::read : K::eval, {dice_.one_of(pool_)}});
}

void Generator::versions() {
  // Only from 16 KiB on does the planner go out of its way to write in place.
  room_ = dice_.one_of({30, 30, 150, 150, 600, 2400, 5000});
  // Of so large an array, `item` computes one element alone.
  if (dice_.one_in(200)) room_ = 1'250'000;
  keep(draft_.input(room_ > 1000 ? DType::int64 : dice_.real_type(), any_shape(room_ > 1000)));
  const bool is_vast = room_ > 5000;
  for (int steps = is_vast ? 2 : dice_.one_of({2, 3, 4, 5, 8, 12}); steps > 0; --steps)
    write_step();
  for (int items = is_vast ? 3 : dice_.one_in(8); items > 0; --items) {
    const Named x = real(any());
    draft_.rearranged({.kind = K::item, .operands{x}, .amount = dice_.below(x.size())}, {});
  }
  // Any version may be held to the end.
  for (const Named& x : pool_) {
    if (dice_.one_in(6)) draft_.add({K::read, {x}});
  }
}

}  // namespace onepass::fuzz
