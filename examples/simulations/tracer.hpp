// A path tracer for spheres under a bright sky, as a kernel and as plain loops.
#pragma once

#include <onepass/onepass.hpp>
#include <vector>

namespace tracer {

using Vec3 = onepass::Vec<float, 3>;

enum Material : int { matte, metal, glass };

struct Sphere {
  Vec3 centre;
  float radius;
  Vec3 colour;
  Material material;
};
ONEPASS_STRUCT(Sphere, centre, radius, colour, material);

constexpr int most_bounces = 8;
constexpr float nothing_hit = 1e30F;
constexpr float refraction = 1.5F;
constexpr Vec3 eye{0, 1.4F, 6};
constexpr Vec3 horizon{1, 1, 1};
constexpr Vec3 zenith{0.4F, 0.6F, 1};

/// The ground, three large spheres, and a ring of small ones.
inline std::vector<Sphere> example_scene() {
  std::vector<Sphere> scene{{{0, -100, 0}, 100, {0.5F, 0.5F, 0.5F}, matte},
                            {{-2.1F, 1, 0}, 1, {0.8F, 0.3F, 0.2F}, matte},
                            {{0, 1, 0}, 1, {1, 1, 1}, glass},
                            {{2.1F, 1, 0}, 1, {0.8F, 0.7F, 0.5F}, metal}};
  for (int i = 0; i < 12; ++i) {
    const float angle = 0.52F * static_cast<float>(i) + 0.2F;
    scene.push_back({{3.6F * std::cos(angle), 0.25F, 2.6F * std::sin(angle)},
                     0.3F,
                     0.55F + 0.4F * sin(Vec3{0, 2, 4} + angle),
                     i % 3 == 0 ? metal : matte});
  }
  return scene;
}

/// It writes the mean light of each pixel, given the number of samples for one.
using Render = onepass::Kernel<void(onepass::View<Vec3, 2>, onepass::Expr<int>)>;
Render make_kernel(const std::vector<Sphere>& scene);

void render_with_loops(const std::vector<Sphere>& scene, std::vector<Vec3>& image, int width,
                       int height, int samples);

}  // namespace tracer
