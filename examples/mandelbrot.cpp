// A grid kernel with complex numbers, a device function, and a loop that each pixel leaves when it
// is done. On the CPU it still runs in SIMD lanes.
#include <cmath>
#include <complex>
#include <cstdint>
#include <onepass/onepass.hpp>
#include <string>
#include <vector>

#include "command_line.hpp"
#include "picture.hpp"

using namespace onepass;

namespace {

constexpr int most_steps = 255;

/// How many steps of z = z * z + c stay within the circle of radius 2.
Expr<int> steps_inside(Expr<std::complex<double>> c) {
  Expr<std::complex<double>> z = c;
  Expr<int> steps = 0;
  while_([&] { return steps < most_steps && norm(z) < 4; },
         [&] {
           z = z * z + c;
           ++steps;
         });
  return steps;
}

void render(View<std::uint8_t, 2> image) {
  auto [x, y] = grid<2>();
  auto re = -2 + x * (3.0 / image.shape(1));
  auto im = -1 + y * (2.0 / image.shape(0));
  image(y, x) = steps_inside(make_complex(re, im));
}

std::vector<std::uint8_t> render_with_plain_loop(int width, int height) {
  std::vector<std::uint8_t> pixels;
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) {
      const std::complex c(-2 + x * (3.0 / width), -1 + y * (2.0 / height));
      int steps = 0;
      for (auto z = c; steps < most_steps && std::norm(z) < 4; z = z * z + c) ++steps;
      pixels.push_back(steps);
    }
  }
  return pixels;
}

/// From blue through yellow to white as the set comes nearer. The set itself stays black.
Colour colour_for(int steps) {
  if (steps == most_steps) return {0, 0, 0};
  const double t = std::log1p(steps) / std::log(most_steps);
  return {2.5 * t - 0.8, 1.6 * t - 0.2, 0.25 + t * t * 0.75};
}

bool draw(int width, int height, const std::string& path, Target target) {
  auto image = zeros<std::uint8_t>({height, width});
  jit(render, target).over(width, height)(image);

  write_png(path, image, colour_for);
  return image.to_vector() == render_with_plain_loop(width, height);
}

}  // namespace

int main(int argc, char** argv) {
  int width = 1500;
  int height = 1000;
  std::string path = "mandelbrot.png";
  return run_example(argc, argv,
                     {"Draws the Mandelbrot set with a grid kernel.",
                      {{"--width", &width, "pixels across"},
                       {"--height", &height, "pixels down"},
                       {"--output", &path, "the PNG file to write"}},
                      [&](Target target) { return draw(width, height, path, target); }});
}
