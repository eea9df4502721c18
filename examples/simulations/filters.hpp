// A bank of recursive filters splits a sound into bands, and follows the loudness of each.
#pragma once

#include <numbers>
#include <onepass/onepass.hpp>
#include <vector>

namespace filters {

/// How quickly the loudness follows, as a share for each sample.
constexpr float smoothing = 0.004F;
/// The damping of each of a band's two resonators. Less makes the band narrower.
constexpr float damping = 0.05F;
/// What rounding may change of a loudness. The lowest resonators amplify it most.
constexpr float tolerance = 2e-2F;

/// In radians for each sample, over six octaves.
inline onepass::Array<float> pitches(int bands) {
  return 0.015F * exp2(onepass::linspace<float>(0, 6, bands));
}

/// A rising tone, chords, and the silence in which the filters decay to subnormal numbers.
inline onepass::Array<float> sound(int samples) {
  const auto t = onepass::arange<double>(samples);
  const auto phase = 0.02 * samples / 3.5 * exp(3.5 * t / samples);
  const auto chord = sin(0.05 * t) + sin(0.2 * t) + sin(0.3 * t);
  const auto beat = onepass::cast<int>(t * 12 / samples);
  return (sin(phase) * (beat < 9) + chord * (beat % 4 == 1)).astype<float>();
}

/// A row for each band.
onepass::Array<float> loudness_by_rows(const onepass::Array<float>& sound,
                                       const onepass::Array<float>& pitches);
void loudness_with_loops(const std::vector<float>& sound, const std::vector<float>& pitches,
                         std::vector<float>& loudness);

}  // namespace filters
