#include "plain_random.hpp"
#include "tracer.hpp"

namespace tracer {
namespace {

/// How far the ray goes until it meets the sphere.
float distance_to(const Sphere& sphere, Vec3 origin, Vec3 direction) {
  const Vec3 offset = sphere.centre - origin;
  const float along = dot(offset, direction);
  const float inside = sphere.radius * sphere.radius - dot(offset, offset) + along * along;
  if (inside <= 0) return nothing_hit;
  const float distance =
      along + std::copysign(std::sqrt(inside), std::sqrt(inside) + 1e-2F - along);
  return distance > 1e-2F ? distance : nothing_hit;
}

/// Where a ray goes on from a surface.
Vec3 scatter(Material material, Vec3 ray, Vec3 normal, PlainRandom& random) {
  const float cosine = dot(ray, normal);
  const Vec3 mirrored = ray - 2 * cosine * normal;
  if (material == matte)
    return normalize(normal + normalize(Vec3{random.normal(), random.normal(), random.normal()}));
  if (material == metal) return mirrored;
  const float ratio = cosine < 0 ? 1 / refraction : refraction;
  const float rest = 1 - ratio * ratio * (1 - cosine * cosine);
  const float grazing = 1 - std::abs(cosine);
  const bool reflects = random.uniform() < 0.04F + 0.96F * std::pow(grazing, 4.0F) * grazing;
  if (rest < 0 || reflects) return mirrored;
  return ratio * (ray - cosine * normal) + std::copysign(std::sqrt(rest), cosine) * normal;
}

/// The light that comes back along a ray from the eye.
Vec3 light(const std::vector<Sphere>& scene, Vec3 ray, PlainRandom& random) {
  Vec3 origin = eye;
  Vec3 tint{1, 1, 1};
  for (int bounce = 0; bounce < most_bounces; ++bounce) {
    float nearest = nothing_hit;
    const Sphere* hit = nullptr;
    for (const Sphere& sphere : scene) {
      const float distance = distance_to(sphere, origin, ray);
      if (distance < nearest) {
        nearest = distance;
        hit = &sphere;
      }
    }
    if (hit == nullptr) return tint * lerp(horizon, zenith, std::abs(ray.y));
    origin += nearest * ray;
    ray = scatter(hit->material, ray, normalize(origin - hit->centre), random);
    tint *= hit->colour;
  }
  return {};
}

}  // namespace

void render_with_loops(const std::vector<Sphere>& scene, std::vector<Vec3>& image, int width,
                       int height, int samples) {
#pragma omp parallel for schedule(dynamic)
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) {
      PlainRandom random(1, y * width + x);
      Vec3 sum;
      for (int sample = 0; sample < samples; ++sample) {
        const float across = float(x) + random.uniform() - 0.5F * float(width);
        const float up = 0.4F * float(height) - float(y) - random.uniform();
        sum += light(scene, normalize(Vec3{across, up, -1.2F * float(height)}), random);
      }
      image[y * width + x] = sum / samples;
    }
  }
}

}  // namespace tracer
