// Time steps on a few fields, with just enough work to be tiled in time.
#include "generator.hpp"

namespace onepass::fuzz {

using K = Step::Kind;

test::Picks Generator::box_in(const Shape& whole, const Shape& shape) {
  test::Picks picks;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const std::int64_t last = whole[axis] - shape[axis];
    // Boxes that just meet are the hard case for writing in place.
    const std::int64_t start = std::min(
        last, dice_.one_of<std::int64_t>({0, last, dice_.between(0, last), shape[axis] - 1}));
    // Counted from the end, it still fits once the array has shrunk.
    picks.emplace_back(start == last ? slice(start, {}) : slice(start, start - last));
  }
  return picks;
}

Named Generator::shifted(Named x, const Shape& shape) {
  if (dice_.one_in(4)) {
    const int axis = dice_.one_in(2) ? 0 : dice_.below(x.rank());
    x = draft_.roll(x, {dice_.one_of({-1, 1, dice_.between(-5, 5)})}, axis);
  }
  // Work that cannot be tiled with the rest.
  const int obstacle = dice_.below(60);
  if (obstacle == 0) x = draft_.index(x, {slice({}, {}, -1)});
  if (obstacle == 1) x = mixed(x, reduced(x, Fold::argmax, {dice_.below(x.rank())}, true));
  if (obstacle == 2) x = mixed(x, draft_.index(x, {std::int64_t{-dice_.below(2)}}));
  if (obstacle == 3) x = draft_.roll(x, {dice_.between(-3, 3)}, -1);
  if (obstacle == 4) x = mixed(x, position(0, 9));
  Shape widths;
  const int margin = dice_.one_in(6) ? dice_.between(1, 2) : 0;
  for (int axis = 0; axis < x.rank(); ++axis) {
    const std::int64_t lack =
        std::max<std::int64_t>(shape[axis] - x.shape[axis], axis < 2 ? margin : 0);
    const int before = dice_.between(0, lack);
    widths.push_back(before);
    widths.push_back(lack - before);
  }
  if (std::ranges::max(widths) > 0) x = draft_.pad(x, widths);
  return x.shape == shape ? x : draft_.index(x, box_in(x.shape, shape));
}

/// It has the type of `a`, and no two trips give the same.
Named Generator::mixed(const Named& a, const Named& b) {
  Named x = draft_.apply(dice_.one_of({Op::add, Op::subtract}), {a, b});
  if (!detail::is_integral(x.type)) x = draft_.apply(Op::divide, {x, number(2)});
  return draft_.cast(x, a.type);
}

Named Generator::advanced(const Named& x, const std::vector<Named>& fields) {
  const auto stencil_of = [&](const Shape& shape) {
    Named total = shifted(dice_.one_of(fields), shape);
    for (int terms = dice_.between(1, 2); terms > 0; --terms)
      total = mixed(total, shifted(dice_.one_of(fields), shape));
    return total;
  };
  if (counters_.size() < 2 && dice_.one_in(10)) {
    loop(any_loop(), 2, {x}, [&](std::vector<Named>& state) {
      state[0] = advanced(state[0], {state[0], dice_.one_of(fields)});
    });
    return pool_.back();
  }
  const int kind = dice_.below(12);
  const int axis = dice_.one_in(2) ? 0 : dice_.below(x.rank());
  const std::int64_t extent = x.shape[axis];
  const auto along = [&](const test::Pick& pick) {
    test::Picks picks(axis, slice());
    picks.push_back(pick);
    return picks;
  };
  if (kind < 3 || extent < 4) return mixed(x, stencil_of(x.shape));
  if (kind < 7) {
    Shape inner = x.shape;
    for (std::int64_t& each : inner) each -= dice_.below(std::min<std::int64_t>(each, 5));
    const Named values = stencil_of(inner);
    return draft_.assign(x, box_in(x.shape, inner), values);
  }
  if (kind < 9) {
    // A boundary, from beside it or from the other end.
    const Named line = draft_.index(x, along(dice_.one_of<std::int64_t>({1, -2, 0, -1})));
    return draft_.assign(x, along(std::int64_t{-dice_.below(2)}), line);
  }
  if (kind < 10) {
    // Red from black.
    const int colour = dice_.below(2);
    const auto cells = [&](int first) {
      return along(slice(first, first + extent / 2 * 2 - 1, 2));
    };
    const Named own = draft_.index(x, cells(colour));
    return draft_.assign(x, cells(colour), mixed(own, draft_.index(x, cells(1 - colour))));
  }
  if (kind < 11) {
    const int cut = dice_.one_of<int>({1, 2, static_cast<int>(extent) - 1, dice_.below(extent)});
    const Named head = draft_.index(x, along(slice(0, cut)));
    const Named tail = draft_.index(stencil_of(x.shape), along(slice(cut, {})));
    return draft_.concatenate(dice_.one_in(2) ? std::vector{head, tail} : std::vector{tail, head},
                              axis);
  }
  // A sweep: each trip computes a line from the one before.
  const Named i = position(0, extent);
  const test::Picks line = along(std::int64_t{0});
  const auto at = [&](const Named& place) {
    return draft_.rearranged({.kind = K::index, .operands{x, place}, .picks = line},
                             Draft::shape_of(x.shape, line));
  };
  const Named own = at(i);
  return draft_.assign(x, line, mixed(own, at(draft_.apply(Op::subtract, {i, number(1)}))), {i});
}

void Generator::time_steps() {
  // The large ones leave a core's cache, and the small ones run long enough to be cut.
  room_ = dice_.one_in(60) ? 200'000 : dice_.one_of({60, 4500, 4500, 4500, 9000});
  Shape shape;
  for (int axes = dice_.one_of({0, 1, 1, 1, 2, 3}); axes > 0; --axes) {
    const std::int64_t most = std::max<std::int64_t>(room_ / 16 / count_of(shape), 1);
    shape.push_back(
        std::min<std::int64_t>(most, dice_.one_of({2, 3, 8, dice_.between(9, 70), 260})));
  }
  shape.push_back(room_ / count_of(shape));
  if (!dice_.one_in(4)) std::swap(shape[0], shape[shape.size() - 1]);

  const DType type = dice_.one_of({DType::int64, DType::int64, DType::float64, DType::int32});
  const bool is_staggered = dice_.one_in(3);
  for (int fields = dice_.between(1, 3); fields > 0; --fields) {
    Shape own = shape;
    if (is_staggered) own[dice_.one_in(2) ? 0 : dice_.below(std::ssize(own))] += dice_.below(3);
    keep(draft_.noise(dice_.one_in(6) ? dice_.one_of({DType::int16, DType::float32}) : type, own,
                      1000));
  }
  const std::vector<Named> first = pool_;
  // The last may be a constant coefficient.
  const bool has_constant = first.size() > 1 && dice_.one_in(3);
  const int trips = room_ < 100      ? dice_.between(60, 200)
                    : room_ > 10'000 ? dice_.between(3, 6)
                                     : dice_.between(6, 14);
  loop(any_loop(), trips, {first.begin(), first.end() - has_constant},
       [&](std::vector<Named>& state) {
         const std::vector<Named> old = state;
         const auto count = std::ssize(state);
         for (int turn = 0, turns = dice_.between(count, count + 1); turn < turns; ++turn) {
           std::vector<Named> fields = dice_.one_in(4) ? old : state;
           if (has_constant) fields.push_back(first.back());
           state[turn % count] = advanced(state[turn % count], fields);
         }
         // As in a leapfrog, one may become what another was.
         if (count > 1 && old[0].shape == old[1].shape && old[0].type == old[1].type &&
             dice_.one_in(3))
           state[1] = dice_.one_in(2) ? old[0] : std::exchange(state[0], state[1]);
       });
  if (dice_.one_in(4)) draft_.add({K::read, {first[0]}});
}

}  // namespace onepass::fuzz
