// Vectors, structs, a constant table, random numbers and early returns. The kernel is in
// simulations/tracer_kernel.cpp.
#include <onepass/onepass.hpp>
#include <string>
#include <vector>

#include "command_line.hpp"
#include "picture.hpp"
#include "simulations/tracer.hpp"

using namespace onepass;

namespace {

bool draw(int width, int height, int samples, const std::string& path, Target target) {
  const std::vector<tracer::Sphere> scene = tracer::example_scene();
  auto image = zeros<float>({height, width, 3}).to(target);
  tracer::make_kernel(scene).over(width, height)(image, samples);
  write_png(path, sqrt(image));

  // Rounding sends a few rays another way, so only the mean error is small.
  std::vector<tracer::Vec3> expected(image.size() / 3);
  tracer::render_with_loops(scene, expected, width, height, samples);
  return mean(abs(image.reshape({-1, 3}) - borrow(expected))).item() < 2e-3;
}

}  // namespace

int main(int argc, char** argv) {
  int width = 960;
  int height = 540;
  int samples = 64;
  std::string path = "spheres.png";
  return run_example(argc, argv,
                     {"Draws spheres by following random paths of light.",
                      {{"--width", &width, "pixels across"},
                       {"--height", &height, "pixels down"},
                       {"--samples", &samples, "paths for each pixel"},
                       {"--output", &path, "the PNG file to write"}},
                      [&](Target target) { return draw(width, height, samples, path, target); }});
}
