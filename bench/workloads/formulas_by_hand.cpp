#include "bench/workloads/formulas_by_hand.hpp"

#include <algorithm>
#include <array>
#include <numbers>

#include "bench/harness/vector_math.hpp"

namespace onepass::bench::by_hand {
namespace {

template <class V>
constexpr std::int64_t lanes_of = sizeof(V) / sizeof(float);

using Vector = WidestFloats;
constexpr std::int64_t lanes = lanes_of<Vector>;
constexpr std::int64_t line = cache_line / sizeof(float);

/// Independent vectors in each step, which hide each other's latency.
constexpr std::int64_t chains = 4;
constexpr std::int64_t step = chains * lanes;
using Chains = std::array<Vector, chains>;

template <class V>
float total_of(const std::array<V, chains>& sums) {
  const V sum = (sums[0] + sums[1]) + (sums[2] + sums[3]);
  return Eigen::Array<float, lanes_of<V>, 1>::Map(reinterpret_cast<const float*>(&sum)).sum();
}

/// Floats are accurate enough within a block.
template <class V, std::int64_t ahead>
void distance_loop(const float* const* inputs, float* const* results, std::int64_t size) {
  constexpr std::int64_t block = 16384;
  const float* a = inputs[0];
  const float* b = inputs[1];
  double total = 0;
#pragma omp parallel for schedule(dynamic, 32) reduction(+ : total)
  for (std::int64_t first = 0; first < size; first += block) {
    const std::int64_t end = std::min(first + block, size);
    std::array<V, chains> sums{};
    for (std::int64_t start = first; start < end; start += chains * lanes_of<V>) {
      for (std::int64_t chain = 0; chain < chains; ++chain) {
        const std::int64_t i = start + chain * lanes_of<V>;
        if (ahead > 0 && chain * lanes_of<V> % line == 0 && i + ahead < size) {
          __builtin_prefetch(a + i + ahead);
          __builtin_prefetch(b + i + ahead);
        }
        const V difference = load<V>(a + i) - load<V>(b + i);
        sums[chain] += difference * difference;
      }
    }
    total += total_of(sums);
  }
  *results[0] = static_cast<float>(total);
}

float largest_of(const float* row, std::int64_t size) {
  Chains most = load<Chains>(row);
  for (std::int64_t start = step; start < size; start += step) {
    for (std::int64_t chain = 0; chain < chains; ++chain) {
      const auto x = load<Vector>(row + start + chain * lanes);
      most[chain] = x > most[chain] ? x : most[chain];
    }
  }
  return Eigen::Array<float, step, 1>::Map(reinterpret_cast<const float*>(&most)).maxCoeff();
}

/// While it computes one row's exponentials it fetches the next row and writes the one before, so
/// that neither the memory nor the core waits for the other.
template <class Math, Stores stores>
void softmax_loop(const float* const* inputs, float* const* results, std::int64_t side) {
#pragma omp parallel
  {
    std::vector<Chains> powers(side / step);
    float* unwritten = nullptr;
    float scale = 0;
#pragma omp for schedule(dynamic, 64) nowait
    for (std::int64_t y = 0; y < side; ++y) {
      const float* row = inputs[0] + y * side;
      const float* next_row = y + 1 < side ? row + side : row;
      const float largest = largest_of(row, side);
      Chains sums{};
      for (std::int64_t start = 0; start < side; start += step) {
        for (std::int64_t chain = 0; chain < chains; ++chain) {
          const std::int64_t x = start + chain * lanes;
          Vector& power = powers[start / step][chain];
          __builtin_prefetch(next_row + x);
          if (unwritten != nullptr) store<stores>(unwritten + x, power * scale);
          power = Math::exp(load<Vector>(row + x) - largest);
          sums[chain] += power;
        }
      }
      unwritten = results[0] + y * side;
      scale = 1 / total_of(sums);
    }
    for (std::int64_t x = 0; unwritten != nullptr && x < side; x += lanes) {
      store<stores>(unwritten + x, powers[x / step][x % step / lanes] * scale);
    }
    finish_stores();
  }
}

template <class T>
T mean_of_neighbours(const float* cell, std::int64_t side) {
  return (load<T>(cell - side) + load<T>(cell + side) + load<T>(cell - 1) + load<T>(cell + 1)) / 4;
}

template <class V, Stores stores, std::int64_t ahead>
void stencil_loop(const float* const* inputs, float* const* results, std::int64_t side) {
  const std::int64_t inner = side - 2;
#pragma omp parallel
  {
#pragma omp for schedule(dynamic, 128) nowait
    for (std::int64_t y = 0; y < inner; ++y) {
      const float* cells = inputs[0] + (y + 1) * side + 1;
      const float* early = cells + (y + 1 < inner ? side + ahead : 0);
      float* row = results[0] + y * inner;
      // Only whole cache lines are streamed.
      std::int64_t x = 0;
      for (; (y * inner + x) % line != 0; ++x) row[x] = mean_of_neighbours<float>(cells + x, side);
      for (; x + line <= inner; x += line) {
        if (ahead > 0) __builtin_prefetch(early + x);
        for (std::int64_t i = x; i < x + line; i += lanes_of<V>) {
          store<stores>(row + i, mean_of_neighbours<V>(cells + i, side));
        }
      }
      for (; x < inner; ++x) row[x] = mean_of_neighbours<float>(cells + x, side);
    }
    finish_stores();
  }
}

template <class Math, Stores stores>
void black_scholes_loop(const float* const* inputs, float* const* results, std::int64_t size) {
  constexpr float rate = 0.02F;
  constexpr float volatility = 0.3F;
  constexpr std::int64_t ahead = 256;
  const auto cdf = [](Vector x) {
    return 0.5F + 0.5F * Math::erf(x * (std::numbers::sqrt2_v<float> / 2));
  };
#pragma omp parallel
  {
#pragma omp for schedule(dynamic, 2048) nowait
    for (std::int64_t start = 0; start < size; start += step) {
      // Each function is applied to all chains before the next, which keeps its constants loaded.
      const auto each = [&](auto work) {
#pragma GCC unroll 4
        for (std::int64_t chain = 0; chain < chains; ++chain) work(chain, start + chain * lanes);
      };
      const auto input = [&](int k, std::int64_t i) { return load<Vector>(inputs[k] + i); };
      Chains d1;
      Chains d2;
      Chains discounted;
      each([&](auto c, auto i) {
        for (int k = 0; k < 3; ++k) __builtin_prefetch(inputs[k] + std::min(i + ahead, size));
        d1[c] = Math::log(input(0, i) / input(1, i));
      });
      each([&](auto c, auto i) {
        const Vector spread = volatility * Math::sqrt(input(2, i));
        d1[c] = (d1[c] + (rate + volatility * volatility / 2) * input(2, i)) / spread;
        d2[c] = d1[c] - spread;
      });
      each([&](auto c, auto i) { discounted[c] = input(1, i) * Math::exp(-rate * input(2, i)); });
      each([&](auto c, auto i) {
        const Vector call = input(0, i) * cdf(d1[c]) - discounted[c] * cdf(d2[c]);
        store<stores>(results[0] + i, call);
        store<stores>(results[1] + i, call - input(0, i) + discounted[c]);
      });
    }
    finish_stores();
  }
}

}  // namespace

std::vector<Version> distance() {
  return {{"by hand", distance_loop<Floats, 0>},
          {"by hand, prefetching", distance_loop<Floats, 256>},
          {"by hand, widest", distance_loop<Vector, 0>}};
}

std::vector<Version> softmax() {
  return {
      {"Eigen, cached", softmax_loop<EigenMath, Stores::cached>},
      {"Eigen, streamed", softmax_loop<EigenMath, Stores::streamed>},
#ifdef ONEPASS_HAS_LIBMVEC
      {"libmvec, streamed", softmax_loop<Libmvec, Stores::streamed>},
#endif
  };
}

std::vector<Version> stencil() {
  return {{"by hand, cached", stencil_loop<Floats, Stores::cached, 0>},
          {"by hand, streamed", stencil_loop<Floats, Stores::streamed, 0>},
          {"by hand, prefetching", stencil_loop<Floats, Stores::streamed, 256>},
          {"by hand, widest", stencil_loop<Vector, Stores::streamed, 256>}};
}

std::vector<Version> black_scholes() {
  return {
      {"Eigen, cached", black_scholes_loop<EigenMath, Stores::cached>},
      {"Eigen, streamed", black_scholes_loop<EigenMath, Stores::streamed>},
#ifdef ONEPASS_HAS_LIBMVEC
      {"libmvec, streamed", black_scholes_loop<Libmvec, Stores::streamed>},
#endif
  };
}

}  // namespace onepass::bench::by_hand
