// Loops and compiled functions with any body, inside one another.
#include "generator.hpp"

namespace onepass::fuzz {

using K = Step::Kind;
using Loop = Step::Loop;

void Generator::loop(Loop kind, int trips, const std::vector<Operand>& state, const Body& body) {
  const bool is_counted_late = kind >= Loop::iterate && trips < 5 && dice_.one_in(3);
  const Operand count = is_counted_late ? position(0, trips + 2) : number(trips);
  const std::vector<Named> outer = pool_;
  std::vector<Named> inner = draft_.begin_loop(kind, count, state);
  counters_.push_back(inner[0]);
  inner.erase(inner.begin());
  recordings_ += kind != Loop::plain;
  pool_.insert(pool_.end(), inner.begin(), inner.end());
  body(inner);
  recordings_ -= kind != Loop::plain;
  pool_ = outer;
  for (const Named& last : draft_.end_loop(counters_.back(), inner)) pool_.push_back(last);
  counters_.pop_back();
}

Loop Generator::any_loop() {
  return dice_.one_of(
      {Loop::plain, Loop::compiled, Loop::iterate, Loop::iterate, Loop::iterate_while});
}

Named Generator::successor(const Named& old) {
  Named x = any();
  if (x.shape != old.shape) {
    // As much of it as fits.
    const std::int64_t count = std::min(x.size(), old.size());
    const test::Picks start{slice(0, count)};
    x = draft_.index(draft_.reshape(x, {x.size()}), start);
    if (count < old.size()) x = draft_.assign(draft_.reshape(old, {old.size()}), start, x);
    x = draft_.reshape(x, old.shape);
  }
  return dice_.one_in(2) ? mixed(old, x) : draft_.cast(x, old.type);
}

void Generator::random_loop() {
  const Loop kind = any_loop();
  // Such a body stays in registers.
  const bool is_elementwise = dice_.one_in(4);
  std::vector<Operand> first{any()};
  for (int more = dice_.below(3); more > 0; --more) {
    if (kind != Loop::plain && dice_.one_in(5)) {
      first.push_back({.number = dice_.number(dice_.real_type())});
    } else {
      first.push_back(dice_.one_in(3) ? fitting(any().shape) : any());
    }
  }
  // A plain loop's graph is cut after some 1,300 nodes.
  const bool is_long = kind <= Loop::compiled && counters_.empty() && room_ < 50 && dice_.one_in(3);
  const int trips = is_long ? dice_.between(100, 300) : dice_.between(kind == Loop::compiled, 4);
  const bool fails = kind != Loop::plain && counters_.empty() && !is_long && dice_.one_in(8);
  loop(kind, trips, first, [&](std::vector<Named>& state) {
    const std::vector<Named> old = state;
    for (Named& x : state) {
      if (dice_.one_in(5)) {
        // Passed through, swapped, duplicated, or from outside.
        const Named other = dice_.one_of(dice_.one_in(4) ? pool_ : dice_.one_in(2) ? old : state);
        if (other.type == x.type && other.shape == x.shape) x = other;
        continue;
      }
      pool_.push_back(x);
      for (int steps = dice_.between(1, 2); steps > 0; --steps) {
        if (counters_.size() < 3 && !is_long && dice_.one_in(8)) {
          random_loop();
        } else if (dice_.one_in(8)) {
          keep(mixed(any(), dice_.one_of(counters_)));
        } else {
          is_elementwise ? elementwise(any()) : write_step();
        }
      }
      const bool may_change = kind == Loop::compiled && trips == 1;
      x = may_change ? draft_.cast(any(), x.type) : successor(x);
    }
    if (!fails || state[0].rank() == 0) return;
    const Named place = draft_.apply(Op::add, {counters_.back(), number(state[0].shape[0] - 1)});
    state[0] = draft_.assign(state[0], {std::int64_t{0}}, fitting({}), {place});
  });
  if (!fails) return;
  const std::vector<Named> doomed(pool_.end() - std::ssize(first), pool_.end());
  pool_.erase(pool_.end() - std::ssize(first), pool_.end());
  for (const Named& x : doomed) draft_.hide(x);
  attempt(dice_.one_of(doomed));
}

void Generator::loops() {
  room_ = dice_.one_of({20, 40, 40, 150, 2400});
  keep(draft_.input(room_ > 1000 ? DType::int64 : dice_.real_type(), any_shape(room_ > 1000)));
  for (int count = dice_.one_of({1, 1, 1, 2}); count > 0; --count) {
    for (int steps = dice_.below(3); steps > 0; --steps) write_step();
    random_loop();
  }
  if (dice_.one_in(2)) write_step();
  draft_.add({K::read, {dice_.one_of(pool_)}});
}

}  // namespace onepass::fuzz
