// What `Random` gives: SplitMix64, started as docs/simulations.md says.
#pragma once

#include "program.hpp"

namespace onepass::fuzz {

class PlainRandom {
 public:
  PlainRandom(std::int64_t seed, std::int64_t stream) : state_(output(output(seed, 0), stream)) {}

  Exact uniform(DType type) {
    return type == DType::float32 ? Exact(next() >> 40) * 0x1p-24 : Exact(next() >> 11) * 0x1p-53;
  }

  /// The draws are the digits of a fraction, which scales the range.
  Exact integers(DType type, Exact low, Exact high) {
    const __uint128_t range = low < high ? static_cast<std::uint64_t>(high - low) : 1;
    __uint128_t scaled = next() * range;
    if (detail::size_of(type) == 8) scaled += next() * range >> 64;
    return low + Exact(static_cast<std::uint64_t>(scaled >> 64));
  }

 private:
  static std::uint64_t output(std::uint64_t state, std::uint64_t number) {
    std::uint64_t x = state + (number + 1) * 0x9E3779B97F4A7C15;
    x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9;
    x = (x ^ x >> 27) * 0x94D049BB133111EB;
    return x ^ x >> 31;
  }

  std::uint64_t next() { return output(state_, draws_++); }

  std::uint64_t state_;
  std::uint64_t draws_ = 0;
};

}  // namespace onepass::fuzz
