// A function of one row, run for many. It is in simulations/filters_rows.cpp.
#include <onepass/onepass.hpp>
#include <string>
#include <vector>

#include "command_line.hpp"
#include "picture.hpp"
#include "simulations/filters.hpp"

using namespace onepass;

namespace {

bool draw(int bands, int samples, const std::string& path, Target target) {
  const Array<float> sound = filters::sound(samples).to(target);
  const Array<float> pitches = filters::pitches(bands).to(target);
  const Array<float> loudness = filters::loudness_by_rows(sound, pitches);

  // Time runs to the right and pitch upwards. Black is 80 decibels below white.
  const auto shown = loudness(slice({}, {}, -1), slice({}, {}, samples / 1000 + 1), newaxis);
  write_png(path, (1 + log10(shown) / 4) * Array<float>{2, 1.2F, 1} - Array<float>{0.6F, 0.2F, 0});

  std::vector<float> expected(loudness.size());
  filters::loudness_with_loops(sound.to_vector(), pitches.to_vector(), expected);
  return max(abs(loudness.flatten() - borrow(expected))).item() < filters::tolerance;
}

}  // namespace

int main(int argc, char** argv) {
  int bands = 384;
  int samples = 96'000;
  std::string path = "spectrogram.png";
  return run_example(argc, argv,
                     {"Draws a spectrogram with a bank of recursive filters.",
                      {{"--bands", &bands, "filters"},
                       {"--samples", &samples, "the length of the sound"},
                       {"--output", &path, "the PNG file to write"}},
                      [&](Target target) { return draw(bands, samples, path, target); }});
}
