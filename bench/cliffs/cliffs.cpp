// Shapes, types and sizes at which array libraries tend to fall below the loop that they replace.
// That loop writes to memory that it keeps, on one core or on all, whichever is faster.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <onepass/onepass.hpp>

#include "bench/harness/by_hand.hpp"
#include "bench/harness/inputs.hpp"
#include "bench/harness/ratios.hpp"

namespace onepass::bench {
namespace {

using Byte = std::uint8_t;
using std::int64_t;

constexpr int64_t side = 2048;
constexpr int64_t size = side * side;

template <class T>
struct Input {
  Input(std::uint64_t seed, const Shape& shape, double limit = 1)
      : array(random_array<T>(seed, shape[0] * (shape.size() > 1 ? shape[1] : 1), limit)
                  .reshape(shape)),
        data(array.span().data()) {}

  Array<T> array;
  const T* data;
};

/// The loop's body is inlined here, and the compiler is told that the results overlap no input.
template <class T, class Step>
void plain_loop(int64_t steps, bool is_parallel, T* results, Step step) {
  if (is_parallel) {
#pragma omp parallel for simd firstprivate(step, results)
    for (int64_t i = 0; i < steps; ++i) step(i, results);
  } else {
#pragma omp simd
    for (int64_t i = 0; i < steps; ++i) step(i, results);
  }
}

/// `loop(is_parallel, results)` computes what `expression()` does.
template <class Expression, class Loop>
void compare(benchmark::State& state, const std::string& name, Expression expression, Loop loop) {
  const auto expected = expression().to_vector();
  using T = typename decltype(expected)::value_type;
  const HugePages<T> results = map_huge_pages<T>(expected.size());
  const auto is_near = [](double a, double b) { return std::abs(a - b) <= 1e-4 * std::abs(b); };
  std::vector contenders{warm("onepass", [&] { eval(expression()); })};
  for (const bool is_parallel : {false, true}) {
    const auto work = [&, is_parallel] { loop(is_parallel, results.get()); };
    std::fill_n(results.get(), expected.size(), T{});
    work();
    require_correct(name, std::equal(expected.begin(), expected.end(), results.get(), is_near));
    contenders.push_back(warm(is_parallel ? "OpenMP loop" : "plain loop", work));
  }
  const auto timings = race(state, contenders);
  report_times(name, timings[0], fastest(std::span(timings).subspan(1)), at_most(1.1));
}

template <class Expression, class Step>
void compare(benchmark::State& state, const std::string& name, Expression expression, int64_t steps,
             Step step) {
  compare(state, name, expression,
          [=](bool is_parallel, auto* results) { plain_loop(steps, is_parallel, results, step); });
}

#define CLIFF(name)                                         \
  void name(benchmark::State& state);                       \
  BENCHMARK(name)->Name("cliffs/" #name)->Apply(rounds<7>); \
  void name(benchmark::State& state)

template <int64_t width>
void add_row(benchmark::State& state) {
  const Input<float> a(1, {size / width, width}), row(2, {width});
  compare(
      state, fmt::format("rows of {} plus a row", width), [&] { return a.array + row.array; },
      size / width,
      [a = a.data, row = row.data](int64_t y, float* out) {
        for (int64_t x = 0; x < width; ++x) out[y * width + x] = a[y * width + x] + row[x];
      });
}
CLIFF(add_row_3) { add_row<3>(state); }
CLIFF(add_row_8) { add_row<8>(state); }
CLIFF(add_row_50) { add_row<50>(state); }
CLIFF(add_row_2048) { add_row<side>(state); }

template <int64_t width>
void scale_rows(benchmark::State& state) {
  const Input<float> a(1, {size / width, width}), factors(2, {size / width, 1});
  compare(
      state, fmt::format("rows of {} times a column", width),
      [&] { return a.array * factors.array; }, size / width,
      [a = a.data, factors = factors.data](int64_t y, float* out) {
        for (int64_t x = 0; x < width; ++x) out[y * width + x] = a[y * width + x] * factors[y];
      });
}
CLIFF(scale_rows_3) { scale_rows<3>(state); }
CLIFF(scale_rows_2048) { scale_rows<side>(state); }

template <int64_t width>
void sum_rows(benchmark::State& state) {
  const Input<float> a(1, {size / width, width});
  compare(
      state, fmt::format("sum of each row of {}", width), [&] { return sum(a.array, 1); },
      size / width,
      [a = a.data](int64_t y, float* out) {
        float total = 0;
        for (int64_t x = 0; x < width; ++x) total += a[y * width + x];
        out[y] = total;
      });
}
CLIFF(sum_rows_3) { sum_rows<3>(state); }
CLIFF(sum_rows_10) { sum_rows<10>(state); }

CLIFF(sum_columns_3) {
  const Input<double> a(1, {size / 3, 3});
  compare(
      state, "sum of each of 3 columns", [&] { return sum(a.array, 0); },
      [a = a.data](bool is_parallel, double* out) {
        double x = 0, y = 0, z = 0;
#pragma omp parallel for simd reduction(+ : x, y, z) if (parallel : is_parallel)
        for (int64_t i = 0; i < size / 3; ++i) x += a[3 * i], y += a[3 * i + 1], z += a[3 * i + 2];
        std::ranges::copy(std::array{x, y, z}, out);
      });
}

CLIFF(unit_vectors) {
  const Input<float> a(1, {size / 3, 3});
  compare(
      state, "rows of 3 over their lengths",
      [&] { return a.array / sqrt(sum(a.array * a.array, 1, keepdims)); }, size / 3,
      [a = a.data](int64_t y, float* out) {
        const float* row = a + 3 * y;
        const float length = std::sqrt(row[0] * row[0] + row[1] * row[1] + row[2] * row[2]);
        for (int64_t x = 0; x < 3; ++x) out[3 * y + x] = row[x] / length;
      });
}

CLIFF(grey) {
  const Input<Byte> pixels(1, {size, 3}, 256);
  const auto channel = [&](int c) { return pixels.array(slice({}, {}), c); };
  compare(
      state, "RGB bytes to grey",
      [&] { return ((77 * channel(0) + 150 * channel(1) + 29 * channel(2)) >> 8).astype<Byte>(); },
      size,
      [p = pixels.data](int64_t i, Byte* out) {
        out[i] = (77 * p[3 * i] + 150 * p[3 * i + 1] + 29 * p[3 * i + 2]) >> 8;
      });
}

CLIFF(planes) {
  const Input<Byte> pixels(1, {size, 3}, 256);
  compare(
      state, "RGB bytes to planes of floats",
      [&] { return pixels.array.transpose().astype<float>(); }, size,
      [p = pixels.data](int64_t i, float* out) {
        for (int64_t c = 0; c < 3; ++c) out[c * size + i] = p[3 * i + c];
      });
}

template <class T, int64_t n>
void add_transposed(benchmark::State& state, const char* type) {
  const Input<T> a(1, {n, n}, 100), b(2, {n, n}, 100);
  compare(
      state, fmt::format("a + b.T, {} by {} {}", n, n, type),
      [&] { return (a.array + b.array.transpose()).template astype<T>(); }, n,
      [a = a.data, b = b.data](int64_t y, T* out) {
        for (int64_t x = 0; x < n; ++x) out[y * n + x] = a[y * n + x] + b[x * n + y];
      });
}
CLIFF(transposed_floats) { add_transposed<float, side>(state, "floats"); }
CLIFF(transposed_doubles) { add_transposed<double, 500>(state, "doubles"); }
CLIFF(transposed_bytes) { add_transposed<Byte, 3000>(state, "bytes"); }

CLIFF(every_second) {
  const Input<float> a(1, {size});
  compare(
      state, "even plus odd elements",
      [&] { return a.array(slice(0, {}, 2)) + a.array(slice(1, {}, 2)); }, size / 2,
      [a = a.data](int64_t i, float* out) { out[i] = a[2 * i] + a[2 * i + 1]; });
}

CLIFF(reversed) {
  const Input<float> a(1, {size});
  compare(
      state, "an array plus its reverse", [&] { return a.array + a.array(slice({}, {}, -1)); },
      size, [a = a.data](int64_t i, float* out) { out[i] = a[i] + a[size - 1 - i]; });
}

CLIFF(outer_product) {
  const Input<float> column(1, {side, 1}), row(2, {side});
  compare(
      state, "outer product", [&] { return column.array * row.array; }, side,
      [column = column.data, row = row.data](int64_t y, float* out) {
        for (int64_t x = 0; x < side; ++x) out[y * side + x] = column[y] * row[x];
      });
}

CLIFF(add_bytes) {
  const Input<Byte> a(1, {size}, 256), b(2, {size}, 256);
  compare(
      state, "bytes plus bytes", [&] { return (a.array + b.array).astype<Byte>(); }, size,
      [a = a.data, b = b.data](int64_t i, Byte* out) { out[i] = a[i] + b[i]; });
}

CLIFF(saturate_bytes) {
  const Input<Byte> a(1, {size}, 256), b(2, {size}, 256);
  compare(
      state, "the same, saturating", [&] { return minimum(a.array + b.array, 255).astype<Byte>(); },
      size,
      [a = a.data, b = b.data](int64_t i, Byte* out) { out[i] = std::min(a[i] + b[i], 255); });
}

CLIFF(threshold_bytes) {
  const Input<Byte> a(1, {size}, 256);
  compare(
      state, "bytes over a threshold",
      [&] { return where(a.array > 99, a.array, 0).astype<Byte>(); }, size,
      [a = a.data](int64_t i, Byte* out) { out[i] = a[i] > 99 ? a[i] : 0; });
}

CLIFF(sum_bytes) {
  const Input<Byte> a(1, {size}, 256);
  compare(
      state, "sum of bytes", [&] { return sum(a.array); },
      [a = a.data](bool is_parallel, std::uint64_t* out) {
        std::uint64_t total = 0;
#pragma omp parallel for reduction(+ : total) if (is_parallel)
        for (int64_t i = 0; i < size; ++i) total += a[i];
        *out = total;
      });
}

CLIFF(max_bytes) {
  const Input<Byte> a(1, {size}, 256);
  compare(
      state, "max of bytes", [&] { return max(a.array); },
      [a = a.data](bool is_parallel, Byte* out) {
        Byte most = 0;
#pragma omp parallel for reduction(max : most) if (is_parallel)
        for (int64_t i = 0; i < size; ++i) most = std::max(most, a[i]);
        *out = most;
      });
}

CLIFF(mixed_types) {
  const Input<std::int8_t> a(1, {size}, 100);
  const Input<float> b(2, {size});
  const Input<double> c(3, {size});
  compare(
      state, "int8 * float + double", [&] { return a.array * b.array + c.array; }, size,
      [a = a.data, b = b.data, c = c.data](int64_t i, double* out) {
        out[i] = static_cast<float>(a[i]) * b[i] + c[i];
      });
}

CLIFF(divide_integers) {
  const Input<int> a(1, {size}, 1e9);
  int divisor = 7;
  benchmark::DoNotOptimize(divisor);
  compare(
      state, "int / a number", [&] { return a.array / divisor; }, size,
      [a = a.data, divisor](int64_t i, int* out) { out[i] = a[i] / divisor; });
}

void sizes(benchmark::State& state) {
  const int64_t kibibytes = state.range(0);
  const int64_t count = kibibytes * 1024 / 4 / int64_t{sizeof(float)};
  const Input<float> a(1, {count}), b(2, {count}), c(3, {count});
  compare(
      state, fmt::format("a * b + c, {} KiB in all", kibibytes),
      [&] { return a.array * b.array + c.array; }, count,
      [a = a.data, b = b.data, c = c.data](int64_t i, float* out) { out[i] = a[i] * b[i] + c[i]; });
}
BENCHMARK(sizes)->Name("cliffs/sizes")->RangeMultiplier(4)->Range(64, 65536)->Apply(rounds<7>);

}  // namespace
}  // namespace onepass::bench
