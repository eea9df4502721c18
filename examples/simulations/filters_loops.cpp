#include "filters.hpp"
#include "flush_to_zero.hpp"

namespace filters {

void loudness_with_loops(const std::vector<float>& sound, const std::vector<float>& pitches,
                         std::vector<float>& loudness) {
#pragma omp parallel for
  for (std::size_t band = 0; band < pitches.size(); ++band) {
    const FlushToZero mode;
    const float pitch = pitches[band];
    const float radius = 1 - damping * pitch / 2;
    const float first = 2 * radius * std::cos(pitch), second = -radius * radius;
    const float gain = (1 + second) * std::sin(pitch);
    onepass::Vec<float, 2> a, b;
    float level = 0;
    for (std::size_t i = 0; i < sound.size(); ++i) {
      a = {gain * sound[i] + second * a.y + first * a.x, a.x};
      b = {gain * a.x + second * b.y + first * b.x, b.x};
      level = smoothing * std::abs(b.x) + (1 - smoothing) * level;
      loudness[band * sound.size() + i] = level;
    }
  }
}

}  // namespace filters
