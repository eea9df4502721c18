// A column of soft balls collapses in a box. Each step sorts them into cells as wide as a ball, so
// that each finds those it touches in the 27 cells around it.
#pragma once

#include <onepass/onepass.hpp>
#include <vector>

namespace particles {

using Vec3 = onepass::Vec<float, 3>;
using Cell = onepass::Vec<int, 3>;

struct Particle {
  Vec3 position, velocity;
};
ONEPASS_STRUCT(Particle, position, velocity);

/// Lengths are in diameters.
constexpr float stiffness = 400;
constexpr float damping = 2;
constexpr float time_step = 0.01F;
constexpr Vec3 gravity{0, -3, 0};

/// The box has `4 * side` by `2 * side` by `side` cells.
inline Cell box_for(int side) { return {4 * side, 2 * side, side}; }

/// The balls fill a quarter of the box, tightly, and a little out of line.
inline std::vector<Particle> column(int side) {
  std::vector<Particle> all;
  for (int i = 0; i < 2 * side * side * side; ++i) {
    const Cell place{i % side, i / side % (2 * side), i / (2 * side * side)};
    all.push_back({0.9F * (place + 0.6F) + 0.1F * sin(Vec3{1.3F, 2.9F, 4.7F} * i), {}});
  }
  return all;
}

/// Whether two runs agree. Single balls soon differ by rounding, so this compares the means.
inline bool moves_alike(const std::vector<Particle>& some, const std::vector<Particle>& others) {
  onepass::Vec<double, 3> distance, speed;
  for (std::size_t i = 0; i < some.size(); ++i) {
    distance += some[i].position - others[i].position;
    speed += abs(some[i].velocity) - abs(others[i].velocity);
  }
  return max(abs(distance) + abs(speed)) < 0.1 * static_cast<double>(some.size());
}

/// Both leave the particles in another order. The array has a row of six numbers for each.
onepass::Array<float> advanced_by_kernels(onepass::Array<float> all, Cell box, int steps);
void advance_with_loops(std::vector<Particle>& all, Cell box, int steps);

}  // namespace particles
