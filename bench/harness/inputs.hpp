#pragma once

#include <cstdint>
#include <onepass/array.hpp>
#include <vector>

namespace onepass::bench {

/// SplitMix64. The standard engines would take longer to fill gigabytes than the benchmarks run.
constexpr std::uint64_t random_bits(std::uint64_t seed, std::uint64_t index) {
  std::uint64_t bits = ((seed << 32) + index + 1) * 0x9E3779B97F4A7C15;
  bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9;
  bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EB;
  return bits ^ (bits >> 31);
}

/// Uniform in [0, 1), with 24 bits.
constexpr double random_fraction(std::uint64_t seed, std::uint64_t index) {
  return static_cast<int>(random_bits(seed, index) >> 40) * 0x1p-24;
}

/// Uniform in [0, limit).
template <class T>
Array<T> random_array(std::uint64_t seed, std::int64_t size, double limit) {
  std::vector<T> values(size);
  for (std::int64_t i = 0; i < size; ++i) {
    values[i] = static_cast<T>(random_fraction(seed, i) * limit);
  }
  return Array(values);
}

template <class T>
Array<T> random_array(std::uint64_t seed, const Shape& shape, double limit) {
  std::int64_t size = 1;
  for (const std::int64_t extent : shape) size *= extent;
  return random_array<T>(seed, size, limit).reshape(shape);
}

}  // namespace onepass::bench
