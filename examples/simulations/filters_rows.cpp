#include "filters.hpp"

namespace filters {

using namespace onepass;

Array<float> loudness_by_rows(const Array<float>& sound, const Array<float>& pitches) {
  const auto one_band = [](View<const float> sound, Expr<float> pitch, View<float> loudness) {
    const auto radius = 1 - damping * pitch / 2;
    const auto first = 2 * radius * cos(pitch), second = -radius * radius;
    const auto gain = (1 + second) * sin(pitch);
    Expr<Vec<float, 2>> a, b;
    Expr<float> level = 0;
    for_(0, sound.size(), [&](auto i) {
      a = {gain * sound[i] + second * a.y + first * a.x, a.x};
      b = {gain * a.x + second * b.y + first * b.x, b.x};
      level = smoothing * abs(b.x) + (1 - smoothing) * level;
      loudness[i] = level;
    });
  };
  static const auto bank =
      guvectorize("(n),()->(n)", one_band, {.fast_math = true, .flush_denormals = true});
  return bank(sound, pitches);
}

}  // namespace filters
