#include "bench/workloads/window_match_by_hand.hpp"

#include <algorithm>
#include <array>
#include <vector>

#include "bench/harness/by_hand.hpp"

namespace onepass::bench::by_hand {
namespace {

template <int bytes>
struct Lanes;

template <>
struct Lanes<32> {
  using Reals [[gnu::vector_size(32)]] = double;
  using Counts = Integers;

  static Counts count(Counts counts, double lower, Reals v, double upper) {
#ifdef __AVX2__
    // With AVX-512 the compiler would go through mask registers, which is slower at this width.
    const Reals above = _mm256_cmp_pd(_mm256_set1_pd(lower), v, _CMP_LE_OQ);
    const Reals below = _mm256_cmp_pd(v, _mm256_set1_pd(upper), _CMP_LE_OQ);
    return counts - (load<Counts>(&above) & load<Counts>(&below));
#else
    return counts - ((lower <= v) & (v <= upper));
#endif
  }
};

#ifdef __AVX512F__
template <>
struct Lanes<64> {
  using Reals [[gnu::vector_size(64)]] = double;
  using Counts [[gnu::vector_size(64)]] = long long;

  static Counts count(Counts counts, double lower, Reals v, double upper) {
    const __mmask8 above = _mm512_cmp_pd_mask(_mm512_set1_pd(lower), v, _CMP_LE_OQ);
    const __mmask8 within = _mm512_mask_cmp_pd_mask(above, v, _mm512_set1_pd(upper), _CMP_LE_OQ);
    return _mm512_mask_add_epi64(counts, within, counts, _mm512_set1_epi64(1));
  }
};
#endif

/// The extremes of `count <= window` windows. Each is a suffix of the first and a prefix of the
/// rest.
void extremes(const double* values, std::int64_t window, std::int64_t count, double* results,
              auto pick) {
  double suffix = values[window - 1];
  for (std::int64_t i = window - 1; i >= 0; --i) results[i] = suffix = pick(suffix, values[i]);
  double prefix = values[window - 1];
  for (std::int64_t i = 1; i < count; ++i) {
    prefix = pick(prefix, values[window - 1 + i]);
    results[i] = pick(results[i], prefix);
  }
}

}  // namespace

// Lanes hold neighbouring offsets, so they share the bounds and need no sum across a vector.
template <int vector_bytes>
void count_matches(const Samples& samples, std::int64_t* counts) {
  using Reals = typename Lanes<vector_bytes>::Reals;
  using Counts = typename Lanes<vector_bytes>::Counts;
  constexpr std::int64_t lanes = vector_bytes / sizeof(double);
  constexpr std::int64_t chains = 4;
  constexpr std::int64_t step = chains * lanes;
  const auto& in = samples;
  const std::int64_t window = std::ssize(in.lower);
  const std::int64_t offsets = std::ssize(in.a) - window + 1;

#pragma omp parallel
  {
    // Padded, so that the last step may run past the end.
    std::vector<double> sums(2 * window + step);
    std::vector<double> high(window + step);
    std::vector<double> low(window + step);
#pragma omp for schedule(dynamic)
    for (std::int64_t first = 0; first < offsets; first += window) {
      const std::int64_t count = std::min(window, offsets - first);
      for (std::int64_t i = first; i < first + count + window - 1; ++i) {
        sums[i - first] = in.a[i] + in.b[i] + in.c[i] + in.d[i];
      }
      extremes(&in.b[first], window, count, high.data(), std::ranges::max);
      extremes(&in.c[first], window, count, low.data(), std::ranges::min);

      for (std::int64_t start = 0; start < count; start += step) {
        std::array<Reals, chains> base;
        std::array<Reals, chains> scale;
        std::array<Counts, chains> matches{};
        for (std::int64_t chain = 0; chain < chains; ++chain) {
          const auto lo = load<Reals>(&low[start + chain * lanes]);
          base[chain] = 4 * lo;
          scale[chain] = 0.25 / (load<Reals>(&high[start + chain * lanes]) - lo);
        }
        // A vector's width further on, each chain needs what the next one has just loaded.
        for (std::int64_t phase = 0; phase < lanes; ++phase) {
          std::array<Reals, chains> held;
          for (std::int64_t chain = 1; chain < chains; ++chain) {
            held[chain] = load<Reals>(&sums[start + phase + (chain - 1) * lanes]);
          }
          for (std::int64_t k = phase; k < window; k += lanes) {
            for (std::int64_t chain = 0; chain < chains; ++chain) {
              held[chain] = chain + 1 < chains ? held[chain + 1]
                                               : load<Reals>(&sums[start + k + chain * lanes]);
              matches[chain] = Lanes<vector_bytes>::count(
                  matches[chain], in.lower[k], (held[chain] - base[chain]) * scale[chain],
                  in.upper[k]);
            }
          }
        }
        std::copy_n(load<std::array<std::int64_t, step>>(&matches).begin(),
                    std::min(step, count - start), counts + first + start);
      }
    }
  }
}

template void count_matches<32>(const Samples& samples, std::int64_t* counts);
#ifdef __AVX512F__
template void count_matches<64>(const Samples& samples, std::int64_t* counts);
#endif

}  // namespace onepass::bench::by_hand
