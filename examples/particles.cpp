// Kernels over the application's own structs. They are in
// simulations/particles_kernels.cpp.
#include "simulations/particles.hpp"

#include <algorithm>
#include <onepass/onepass.hpp>
#include <string>
#include <vector>

#include "command_line.hpp"
#include "picture.hpp"

using namespace onepass;
using namespace particles;

namespace {

constexpr int pixels_per_cell = 6;

/// The balls from the side, from blue to yellow as they get faster.
void draw(const std::string& path, std::vector<Particle> all, Cell box) {
  const int width = box.x * pixels_per_cell;
  const int height = box.y * pixels_per_cell;
  std::vector<Vec3> image(static_cast<std::size_t>(width) * height);
  std::ranges::sort(all, {}, [](const Particle& p) { return p.position.z; });
  for (const Particle& p : all) {
    const Vec3 colour = lerp(Vec3{0.1F, 0.4F, 1}, Vec3{1, 1, 0.3F}, length(p.velocity) / 20);
    for (int i = 0; i < pixels_per_cell * pixels_per_cell; ++i) {
      const Vec3 offset =
          (Cell{i % pixels_per_cell, i / pixels_per_cell, 0} + Vec3{0.5F, 0.5F, 0}) /
              pixels_per_cell -
          Vec3{0.5F, 0.5F, 0};
      const Cell pixel = cast<int>((p.position + offset) * pixels_per_cell);
      if (length(offset) > 0.5F || min(pixel) < 0 || pixel.x >= width || pixel.y >= height)
        continue;
      image[(height - 1 - pixel.y) * width + pixel.x] = colour * (1 - length(offset));
    }
  }
  write_png(path, borrow(image).reshape({height, width, 3}));
}

bool simulate(int side, int steps, const std::string& path, Target target) {
  std::vector<Particle> all = column(side);
  std::vector<Particle> expected = all;
  advanced_by_kernels(borrow(all).to(target), box_for(side), steps).copy_to(Span(all));
  advance_with_loops(expected, box_for(side), steps);
  draw(path, all, box_for(side));
  return moves_alike(all, expected);
}

}  // namespace

int main(int argc, char** argv) {
  int side = 32;
  int steps = 500;
  std::string path = "particles.png";
  return run_example(argc, argv,
                     {"Lets a column of soft balls collapse, with cell lists.",
                      {{"--side", &side, "balls along the column's base"},
                       {"--steps", &steps, "time steps"},
                       {"--output", &path, "the PNG file to write"}},
                      [&](Target target) { return simulate(side, steps, path, target); }});
}
