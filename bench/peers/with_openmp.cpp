// Plain loops under OpenMP. They are built with -ffast-math, so the compiler may vectorize sums and
// call glibc's vector maths.
#include <algorithm>
#include <cmath>
#include <memory>

#include "bench/peers/terms.hpp"
#include "bench/programs/loops.hpp"

namespace onepass::bench::peer {
namespace {

Work multiply(const Operands& in) {
  return [a = in[0].as<float>(), b = in[1].as<float>(), size = in[0].size](const Deliver& deliver) {
    const auto result = fresh<float>(size);
    float* c = result.get();
#pragma omp parallel for simd
    for (std::int64_t i = 0; i < size; ++i) c[i] = a[i] * b[i];
    deliver({bytes(c, size)});
  };
}

Work fill(const Operands& in) {
  return [a = in[0].as<double>(), size = in[0].size](const Deliver& deliver) {
#pragma omp parallel for simd
    for (std::int64_t i = 0; i < size; ++i) a[i] += 1;
    deliver({bytes(a, size)});
  };
}

/// In real numbers, since std::complex would test each product for NaN.
std::uint8_t escape_count(double c_re, double c_im, int steps) {
  double re = 0;
  double im = 0;
  for (int i = 0; i < steps; ++i) {
    const double next_re = re * re - im * im + c_re;
    im = 2 * re * im + c_im;
    re = next_re;
    if (re * re + im * im >= 4) return i;
  }
  return never_escapes;
}

void render(Picture picture, std::uint8_t* image) {
  const double pixel_width = 3.0 / picture.width;
  const double pixel_height = 2.0 / picture.height;
#pragma omp parallel for schedule(dynamic) firstprivate(picture)
  for (int y = 0; y < picture.height; ++y) {
    std::uint8_t* row = image + std::int64_t{y} * picture.width;
    for (int x = 0; x < picture.width; ++x) {
      row[x] = escape_count(-2 + x * pixel_width, -1 + y * pixel_height, picture.steps);
    }
  }
}

Work mandelbrot(const Operands& in) {
  const Picture picture = picture_in(in);
  const std::int64_t size = std::int64_t{picture.height} * picture.width;
  const std::shared_ptr<std::uint8_t[]> image = fresh<std::uint8_t>(size);
  return [=](const Deliver& deliver) {
    render(picture, image.get());
    deliver({bytes(image.get(), size)});
  };
}

Work counters(const Operands& in) {
  const std::int64_t tiles = in[0].shape[0] / channels;
  const std::int64_t rows = in[0].shape[1];
  return [=, columns = in[0].as<std::int64_t>()](const Deliver& deliver) {
    const auto sums = fresh<std::int64_t>(tiles * sums_per_tile * rows);
#pragma omp parallel for firstprivate(rows)
    for (std::int64_t tile = 0; tile < tiles; ++tile) {
      const std::int64_t* v = columns + tile * channels * rows;
      std::int64_t* out = sums.get() + tile * sums_per_tile * rows;
#pragma omp simd
      for (std::int64_t i = 0; i < rows; ++i) {
        const std::int64_t requests = v[i] + v[rows + i] + v[2 * rows + i] + v[3 * rows + i];
        const std::int64_t responses =
            v[4 * rows + i] + v[5 * rows + i] + v[6 * rows + i] + v[7 * rows + i];
        out[i] = requests;
        out[rows + i] = responses;
        out[2 * rows + i] = requests + responses;
      }
    }
    deliver({bytes(sums.get(), tiles * sums_per_tile * rows)});
  };
}

/// The extreme of each window, from running extremes within blocks of a window's length.
std::vector<double> rolling(const double* values, std::int64_t offsets, std::int64_t window,
                            auto pick) {
  std::vector<double> extremes(offsets + window);
#pragma omp parallel for
  for (std::int64_t first = 0; first < offsets; first += window) {
    const std::int64_t last = first + window - 1;
    double running = values[last];
    for (std::int64_t i = last; i >= first; --i) extremes[i] = running = pick(running, values[i]);
    running = values[last];
    for (std::int64_t i = first + 1; i <= std::min(last, offsets - 1); ++i) {
      running = pick(running, values[i + window - 1]);
      extremes[i] = pick(extremes[i], running);
    }
  }
  return extremes;
}

Work window_match(const Operands& in) {
  return [&in](const Deliver& deliver) {
    const std::int64_t size = in[0].size;
    const std::int64_t window = in[4].size;
    const std::int64_t offsets = size - window + 1;
    const double *a = in[0].as<double>(), *b = in[1].as<double>(), *c = in[2].as<double>(),
                 *d = in[3].as<double>(), *lower = in[4].as<double>(), *upper = in[5].as<double>();
    const std::vector<double> high = rolling(b, offsets, window, std::ranges::max);
    const std::vector<double> low = rolling(c, offsets, window, std::ranges::min);
    const auto sums = fresh<double>(size);
    const auto counts = fresh<std::int64_t>(offsets);
#pragma omp parallel for
    for (std::int64_t i = 0; i < size; ++i) sums[i] = a[i] + b[i] + c[i] + d[i];
#pragma omp parallel for
    for (std::int64_t offset = 0; offset < offsets; ++offset) {
      const double* samples = &sums[offset];
      const double base = 4 * low[offset];
      const double scale = 0.25 / (high[offset] - low[offset]);
      std::int64_t count = 0;
      for (std::int64_t k = 0; k < window; ++k) {
        const double v = (samples[k] - base) * scale;
        count += (lower[k] <= v) & (v <= upper[k]);
      }
      counts[offset] = count;
    }
    deliver_matches(deliver, counts.get(), offsets);
  };
}

Work black_scholes(const Operands& in) {
  return [spot = in[0].as<float>(), strike = in[1].as<float>(), years = in[2].as<float>(),
          size = in[0].size](const Deliver& deliver) {
    const auto prices = fresh<float>(2 * size);
    float* calls = prices.get();
    float* puts = calls + size;
    const auto cdf = [](float x) { return 0.5F + 0.5F * std::erf(x * root_of_half); };
#pragma omp parallel for simd
    for (std::int64_t i = 0; i < size; ++i) {
      const float spread = volatility * std::sqrt(years[i]);
      const float d1 =
          (std::log(spot[i] / strike[i]) + (rate + volatility * volatility / 2) * years[i]) /
          spread;
      const float discounted = strike[i] * std::exp(-rate * years[i]);
      const float call = spot[i] * cdf(d1) - discounted * cdf(d1 - spread);
      calls[i] = call;
      puts[i] = call - spot[i] + discounted;
    }
    deliver({bytes(prices.get(), 2 * size)});
  };
}

/// Floats are accurate enough within a block.
Work distance(const Operands& in) {
  return [a = in[0].as<float>(), b = in[1].as<float>(), size = in[0].size](const Deliver& deliver) {
    constexpr std::int64_t block = 16384;
    double total = 0;
#pragma omp parallel for reduction(+ : total)
    for (std::int64_t first = 0; first < size; first += block) {
      const std::int64_t end = std::min(first + block, size);
      float sum = 0;
      for (std::int64_t i = first; i < end; ++i) sum += (a[i] - b[i]) * (a[i] - b[i]);
      total += sum;
    }
    const auto result = static_cast<float>(total);
    deliver({bytes(&result, 1)});
  };
}

Work softmax(const Operands& in) {
  return [scores = in[0].as<float>(), side = in[0].shape[0]](const Deliver& deliver) {
    const auto shares = fresh<float>(side * side);
#pragma omp parallel for firstprivate(side)
    for (std::int64_t y = 0; y < side; ++y) {
      const float* row = scores + y * side;
      float* out = shares.get() + y * side;
      float largest = row[0];
      for (std::int64_t x = 0; x < side; ++x) largest = std::max(largest, row[x]);
      float total = 0;
      for (std::int64_t x = 0; x < side; ++x) total += out[x] = std::exp(row[x] - largest);
      for (std::int64_t x = 0; x < side; ++x) out[x] /= total;
    }
    deliver({bytes(shares.get(), side * side)});
  };
}

Work stencil(const Operands& in) {
  return [cells = in[0].as<float>(), side = in[0].shape[0]](const Deliver& deliver) {
    const std::int64_t inner = side - 2;
    const auto means = fresh<float>(inner * inner);
#pragma omp parallel for
    for (std::int64_t y = 0; y < inner; ++y) {
      const float* a = cells + (y + 1) * side + 1;
      float* out = means.get() + y * inner;
#pragma omp simd
      for (std::int64_t x = 0; x < inner; ++x) {
        out[x] = (a[x - side] + a[x + side] + a[x - 1] + a[x + 1]) * 0.25F;
      }
    }
    deliver({bytes(means.get(), inner * inner)});
  };
}

}  // namespace
}  // namespace onepass::bench::peer

int main() {
  using namespace onepass::bench::peer;
  Tasks tasks{{"multiply", multiply},
              {"fill", fill},
              {"mandelbrot", mandelbrot},
              {"mandelbrot_deep", mandelbrot},
              {"counters", counters},
              {"counters_small", counters},
              {"window_match", window_match},
              {"black_scholes", black_scholes},
              {"distance", distance},
              {"softmax", softmax},
              {"stencil", stencil}};
  tasks.merge(program_loops());
  return serve(COMPILER, tasks);
}
