#include "particles.hpp"

namespace particles {
namespace {

using namespace onepass;

/// The cell's number in a box with an empty layer all around.
Expr<int> number_of(Expr<Vec3> position, Expr<Cell> box) {
  const auto cell = clip(cast<int>(position), 0, box - 1) + 1;
  return (cell.z * (box.y + 2) + cell.y) * (box.x + 2) + cell.x;
}

void count(View<const Particle> all, Expr<Cell> box, View<int> counts) {
  ++counts[number_of(all[grid<1>()].position, box)];
}

void place(View<const Particle> all, Expr<Cell> box, View<int> starts, View<Particle> sorted) {
  const auto p = all[grid<1>()];
  sorted[--starts[number_of(p.position, box)]] = p;
}

void move(View<const Particle> sorted, Expr<Cell> box, View<const int> starts, View<Particle> all) {
  auto p = sorted[grid<1>()];
  auto force = gravity + stiffness * (clip(p.position, 0.5F, box - 0.5F) - p.position);
  const auto own = number_of(p.position, box);
  for_(0, 9, [&](auto row) {
    const auto cell = own + ((row / 3 - 1) * (box.y + 2) + row % 3 - 1) * (box.x + 2);
    for_(starts[cell - 1], starts[cell + 2], [&](auto j) {
      const auto apart = p.position - sorted[j].position;
      if_(dot(apart, apart) >= 1 || dot(apart, apart) == 0, [] { continue_(); });
      const auto closing = dot(sorted[j].velocity - p.velocity, normalize(apart));
      force += (stiffness * (1 - length(apart)) + damping * closing) * normalize(apart);
    });
  });
  p.velocity += time_step * force;
  all[grid<1>()] = {p.position + time_step * p.velocity, p.velocity};
}

}  // namespace

Array<float> advanced_by_kernels(Array<float> all, Cell box, int steps) {
  static const auto counting = jit(count);
  static const auto placing = jit(place);
  static const auto moving = jit(move, {.fast_math = true});
  auto sorted = zeros_like(all);
  for (int step = 0; step < steps; ++step) {
    auto counts = zeros<int>({(box.x + 2) * (box.y + 2) * (box.z + 2) + 1}).to(all.target());
    counting.over(all.shape()[0])(all, box, counts);
    auto starts = cumsum(counts).astype<int>();
    placing.over(all.shape()[0])(all, box, starts, sorted);
    moving.over(all.shape()[0])(sorted, box, starts, all);
  }
  return all;
}

}  // namespace particles
