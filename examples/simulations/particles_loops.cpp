#include <numeric>

#include "particles.hpp"

namespace particles {
namespace {

/// The cell's number in a box with an empty layer all around.
int number_of(Vec3 position, Cell box) {
  const Cell cell = clip(onepass::cast<int>(position), 0, box - 1) + 1;
  return (cell.z * (box.y + 2) + cell.y) * (box.x + 2) + cell.x;
}

Particle moved(Particle p, const std::vector<Particle>& sorted, Cell box,
               const std::vector<int>& starts) {
  Vec3 force = gravity + stiffness * (clip(p.position, 0.5F, box - 0.5F) - p.position);
  const int own = number_of(p.position, box);
  for (int row = 0; row < 9; ++row) {
    const int cell = own + ((row / 3 - 1) * (box.y + 2) + row % 3 - 1) * (box.x + 2);
    for (int j = starts[cell - 1]; j < starts[cell + 2]; ++j) {
      const Vec3 apart = p.position - sorted[j].position;
      if (dot(apart, apart) >= 1 || dot(apart, apart) == 0) continue;
      const float closing = dot(sorted[j].velocity - p.velocity, normalize(apart));
      force += (stiffness * (1 - length(apart)) + damping * closing) * normalize(apart);
    }
  }
  p.velocity += time_step * force;
  return {p.position + time_step * p.velocity, p.velocity};
}

}  // namespace

void advance_with_loops(std::vector<Particle>& all, Cell box, int steps) {
  std::vector<Particle> sorted(all.size());
  std::vector<int> cells(all.size());
  std::vector<int> starts((box.x + 2) * (box.y + 2) * (box.z + 2) + 1);
  for (int step = 0; step < steps; ++step) {
#pragma omp parallel for
    for (std::size_t i = 0; i < all.size(); ++i) cells[i] = number_of(all[i].position, box);
    // On a few cores, one thread sorts faster than all do with atomics.
    std::ranges::fill(starts, 0);
    for (const int cell : cells) ++starts[cell];
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    for (std::size_t i = 0; i < all.size(); ++i) sorted[--starts[cells[i]]] = all[i];
#pragma omp parallel for schedule(dynamic, 1024)
    for (std::size_t i = 0; i < all.size(); ++i) all[i] = moved(sorted[i], sorted, box, starts);
  }
}

}  // namespace particles
