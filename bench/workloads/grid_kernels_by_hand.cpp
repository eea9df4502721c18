#include "bench/workloads/grid_kernels_by_hand.hpp"

#include <array>
#include <vector>

#include "bench/harness/by_hand.hpp"

namespace onepass::bench::by_hand {
namespace {

using Reals [[gnu::vector_size(sizeof(WidestFloats))]] = double;
using Counts [[gnu::vector_size(sizeof(Reals))]] = long long;
constexpr std::int64_t lanes = sizeof(Reals) / sizeof(double);
using Pixels [[gnu::vector_size(lanes)]] = std::uint8_t;

/// Doubling is exact, so fusing it into the sum changes no bit.
Reals twice_plus(Reals x, Reals y) {
#if defined(__AVX512F__)
  return _mm512_fmadd_pd(x, _mm512_set1_pd(2), y);
#elif defined(__AVX2__) && defined(__FMA__)
  return _mm256_fmadd_pd(x, _mm256_set1_pd(2), y);
#else
  return x + x + y;
#endif
}

/// Adds 1 to the lanes whose norm is below 4, and gives 0 if there are none.
int count_inside(Reals norm, Counts& counts) {
#if defined(__AVX512F__)
  const __mmask8 inside = _mm512_cmp_pd_mask(norm, _mm512_set1_pd(4), _CMP_LT_OQ);
  counts = _mm512_mask_add_epi64(counts, inside, counts, _mm512_set1_epi64(1));
  return inside;
#else
  const Counts inside = norm < 4;
  counts -= inside;
#ifdef __AVX2__
  return _mm256_movemask_pd(load<Reals>(&inside));
#else
  return static_cast<int>(inside[0] | inside[1] | inside[2] | inside[3]);
#endif
#endif
}

/// A point that has left the circle never returns, so no lane needs to be switched off.
template <int chains>
std::array<Pixels, chains> escape_counts(const std::array<Reals, chains>& c_re, Reals c_im,
                                         int steps) {
  std::array<Reals, chains> re = c_re;
  std::array<Reals, chains> im;
  im.fill(c_im);
  std::array<Counts, chains> counts{};
  for (int step = 0; step < steps; ++step) {
    int any_inside = 0;
#pragma GCC unroll 4
    for (int i = 0; i < chains; ++i) {
      const Reals re_squared = re[i] * re[i];
      const Reals im_squared = im[i] * im[i];
      any_inside |= count_inside(re_squared + im_squared, counts[i]);
      im[i] = twice_plus(re[i] * im[i], c_im);
      re[i] = re_squared - im_squared + c_re[i];
    }
    if (any_inside == 0) break;
  }
  std::array<Pixels, chains> pixels;
#pragma GCC unroll 4
  for (int i = 0; i < chains; ++i) {
    pixels[i] =
        __builtin_convertvector(counts[i] == steps ? Counts{} + never_escapes : counts[i], Pixels);
  }
  return pixels;
}

}  // namespace

template <std::int64_t ahead>
void increment(std::span<double> values) {
  constexpr std::int64_t line = cache_line / sizeof(double);
  double* const a = values.data();
  const std::int64_t size = std::ssize(values);
#pragma omp parallel for firstprivate(a, size)
  for (std::int64_t start = 0; start < size; start += line) {
    if (ahead > 0 && start + ahead < size) __builtin_prefetch(a + start + ahead, 1);
    for (std::int64_t i = start; i < start + line; i += lanes) {
      store<Stores::cached>(a + i, load<Reals>(a + i) + 1);
    }
  }
}

template <int chains>
void render(Picture picture, std::uint8_t* image) {
  constexpr std::int64_t step = chains * lanes;
  const std::int64_t width = picture.width;
  // Padded, so that the last step may run past the end.
  std::vector<double> c_re(width + step);
  for (int x = 0; x < std::ssize(c_re); ++x) c_re[x] = -2 + x * (3.0 / picture.width);

#pragma omp parallel for schedule(dynamic, 4) firstprivate(picture, width)
  for (int y = 0; y < picture.height; ++y) {
    const Reals c_im = Reals{} + (-1 + y * (2.0 / picture.height));
    std::uint8_t* row = image + y * width;
    for (std::int64_t x = 0; x < width; x += step) {
      const auto pixels =
          escape_counts<chains>(load<std::array<Reals, chains>>(&c_re[x]), c_im, picture.steps);
      if (x + step <= width) {
        std::memcpy(row + x, &pixels, step);
      } else {
        std::memcpy(row + x, &pixels, width - x);
      }
    }
  }
}

template void increment<0>(std::span<double> values);
template void increment<256>(std::span<double> values);
template void render<3>(Picture picture, std::uint8_t* image);
template void render<4>(Picture picture, std::uint8_t* image);

}  // namespace onepass::bench::by_hand
