// The heat equation on a plate, stepped with slices and `assign` as one would in NumPy.
#include <cstdint>
#include <onepass/onepass.hpp>
#include <string>
#include <vector>

#include "command_line.hpp"
#include "picture.hpp"

using namespace onepass;

namespace {

/// Above 0.25 the steps would be unstable.
constexpr float diffusion = 0.24F;

/// A hot ring on a cold plate, whose lower edge is kept hot.
Array<float> initial_plate(int size, Target target) {
  const auto x = linspace<float>(-1, 1, size).to(target);
  const auto y = x(slice(), newaxis) + 0.15F;
  const auto radius = sqrt(x * x + y * y);
  Array<float> plate = where(0.3F < radius && radius < 0.55F, 1.0F, 0.0F);
  plate.assign({-1}, 1);
  return plate;
}

/// The edges keep their temperature.
void step(Array<float>& u) {
  const slice before(0, -2);
  const slice inner(1, -1);
  const slice after(2, {});
  const auto around = u(before, inner) + u(after, inner) + u(inner, before) + u(inner, after);
  u.assign({inner, inner}, u(inner, inner) + diffusion * (around - 4 * u(inner, inner)));
}

void step_with_plain_loop(std::vector<float>& cells, std::int64_t size) {
  const std::vector<float> u = cells;
  for (std::int64_t y = 1; y < size - 1; ++y) {
    for (std::int64_t i = y * size + 1; i < (y + 1) * size - 1; ++i) {
      const float around = u[i - size] + u[i + size] + u[i - 1] + u[i + 1];
      cells[i] = u[i] + diffusion * (around - 4 * u[i]);
    }
  }
}

/// From black through red and yellow to white.
Colour glow(int level) {
  const double t = 3 * level / 255.0;
  return {t, t - 1, t - 2};
}

bool let_cool(int size, int steps, const std::string& path, Target target) {
  Array<float> plate = initial_plate(size, target);
  std::vector<float> expected = plate.to_vector();

  for (int i = 0; i < steps; ++i) step(plate);
  fmt::print("After {} steps the mean temperature is {:.4f}\n", steps, mean(plate));
  write_png(path, (plate * 255).astype<std::uint8_t>(), glow);

  for (int i = 0; i < steps; ++i) step_with_plain_loop(expected, size);
  return plate.to_vector() == expected;
}

}  // namespace

int main(int argc, char** argv) {
  int size = 600;
  int steps = 2000;
  std::string path = "heat.png";
  return run_example(argc, argv,
                     {"Lets heat spread through a plate, and draws its temperature.",
                      {{"--size", &size, "cells along each side"},
                       {"--steps", &steps, "steps in time"},
                       {"--output", &path, "the PNG file to write"}},
                      [&](Target target) { return let_cool(size, steps, path, target); }});
}
