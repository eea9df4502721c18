// The counting loop of window_match.cpp, written by hand for all cores.
#pragma once

#include <cstdint>
#include <span>

namespace onepass::bench::by_hand {

struct Samples {
  std::span<const double> a, b, c, d, lower, upper;
};

/// `vector_bytes` is 32, or 64 with AVX-512.
template <int vector_bytes>
void count_matches(const Samples& samples, std::int64_t* counts);

}  // namespace onepass::bench::by_hand
