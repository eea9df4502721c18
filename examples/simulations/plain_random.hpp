// The numbers of `onepass::Random` in plain C++, so that both tracers follow the same paths.
#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>

class PlainRandom {
 public:
  PlainRandom(std::uint64_t seed, std::uint64_t stream)
      : count_(scrambled(scrambled(seed + step) + (stream + 1) * step)) {}

  float uniform() { return static_cast<float>(static_cast<int>(next() >> 40)) * 0x1p-24F; }

  float normal() {
    const std::uint64_t bits = next();
    const float u = static_cast<float>(static_cast<int>(bits >> 33)) * 0x1p-31F + 0x1p-32F;
    const float v = static_cast<float>(static_cast<int>(bits >> 8 & 0xFF'FFFF)) * 0x1p-24F;
    return std::sqrt(std::abs(2 * std::log(u))) * std::sin((v - 0.5F) * std::numbers::pi_v<float>);
  }

 private:
  static constexpr std::uint64_t step = 0x9E37'79B9'7F4A'7C15;

  static std::uint64_t scrambled(std::uint64_t x) {
    x = (x ^ x >> 30) * 0xBF58'476D'1CE4'E5B9;
    x = (x ^ x >> 27) * 0x94D0'49BB'1331'11EB;
    return x ^ x >> 31;
  }

  std::uint64_t next() { return scrambled(count_ += step); }

  std::uint64_t count_;
};
