#include "tracer.hpp"

namespace tracer {
namespace {

using namespace onepass;

/// How far the ray goes until it meets the sphere.
Expr<float> distance_to(Expr<Sphere> sphere, Expr<Vec3> origin, Expr<Vec3> direction) {
  const auto offset = sphere.centre - origin;
  const auto along = dot(offset, direction);
  const auto inside = sphere.radius * sphere.radius - dot(offset, offset) + along * along;
  Expr<float> distance = nothing_hit;
  if_(inside > 0, [&] { distance = along + copysign(sqrt(inside), sqrt(inside) + 1e-2F - along); });
  return where(distance > 1e-2F, distance, nothing_hit);
}

/// Where a ray goes on from a surface.
const auto scatter =
    traced([](Expr<int> material, Expr<Vec3> ray, Expr<Vec3> normal, Random& random) {
      const auto cosine = dot(ray, normal);
      const auto mirrored = ray - 2 * cosine * normal;
      if_(material == matte, [&] {
        return_(normalize(normal + normalize(random.normal<Vec3>())));
      }).else_if(material == metal, [&] { return_(mirrored); });
      const auto ratio = where(cosine < 0, 1 / refraction, refraction);
      const auto rest = 1 - ratio * ratio * (1 - cosine * cosine);
      const auto grazing = 1 - abs(cosine);
      const auto reflects = random.uniform<float>() < 0.04F + 0.96F * pow(grazing, 4.0F) * grazing;
      if_(rest < 0 || reflects, [&] { return_(mirrored); });
      return ratio * (ray - cosine * normal) + copysign(sqrt(rest), cosine) * normal;
    });

/// The light that comes back along a ray from the eye.
const auto light = traced([](View<const Sphere> scene, Expr<Vec3> ray, Random& random) {
  Expr<Vec3> origin = eye;
  Expr<Vec3> tint{1, 1, 1};
  for_(0, most_bounces, [&](auto) {
    Expr<float> nearest = nothing_hit;
    Expr<int> hit = 0;
    for_(0, scene.size(), [&](auto k) {
      const auto distance = distance_to(scene[k], origin, ray);
      if_(distance < nearest, [&] {
        nearest = distance;
        hit = k;
      });
    });
    if_(nearest == nothing_hit, [&] { return_(tint * lerp(horizon, zenith, abs(ray.y))); });
    const auto sphere = scene[hit];
    origin += nearest * ray;
    ray = scatter(sphere.material, ray, normalize(origin - sphere.centre), random);
    tint *= sphere.colour;
  });
  return Vec3{};
});

}  // namespace

Render make_kernel(const std::vector<Sphere>& scene) {
  const auto render = [&](View<Vec3, 2> image, Expr<int> samples) {
    const auto [x, y] = grid<2>();
    const auto width = image.shape(1), height = image.shape(0);
    Random random(1, y * width + x);
    Expr<Vec3> sum;
    for_(0, samples, [&](auto) {
      const auto across = x + random.uniform<float>() - 0.5F * width;
      const auto up = 0.4F * height - y - random.uniform<float>();
      sum += light(constant(scene), normalize(Expr<Vec3>{across, up, -1.2F * height}), random);
    });
    image(y, x) = sum / samples;
  };
  return jit(render, {.fast_math = true});
}

}  // namespace tracer
