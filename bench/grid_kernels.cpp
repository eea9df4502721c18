// Grid kernels against the loops that one would write with OpenMP, with bounds checks on and off.
#include <algorithm>
#include <onepass/onepass.hpp>

#include "by_hand.hpp"
#include "inputs.hpp"
#include "mandelbrot.hpp"
#include "ratios.hpp"

namespace onepass::bench {
namespace {

const char* name_for(bool check_bounds) { return check_bounds ? "onepass" : "unchecked"; }

void compare(benchmark::State& state, const std::string& workload,
             const std::function<Contender(bool check_bounds)>& kernel, const Contender& loop,
             double least_speed_up) {
  const auto timings = race(state, {kernel(true), kernel(false), loop});
  report_times(workload, timings[2], timings[0], at_least(least_speed_up));
  report_times(workload + ", bounds checks", timings[0], timings[1], at_most(1.1));
}

constexpr std::int64_t fill_size = 10'000'000;

void fill(benchmark::State& state) {
  const Array<double> start = random_array<double>(1, fill_size, 1);
  const auto is_incremented = [&](const double* values) {
    return std::equal(values, values + fill_size, start.span().data(),
                      [](double after, double before) { return after == before + 1; });
  };

  Array<double> array;
  const auto kernel = [&](bool check_bounds) {
    const auto increment =
        jit([](View<double> a) { a[grid<1>()] += 1; }, {.check_bounds = check_bounds});
    const auto work = [&array, increment] { increment.over(fill_size)(array); };
    array = start;
    work();
    require_correct(name_for(check_bounds), is_incremented(array.span().data()));
    return warm(name_for(check_bounds), work);
  };

  const HugePages<double> memory = map_huge_pages<double>(fill_size);
  const auto loop = [a = memory.get()] {
#pragma omp parallel for
    for (std::int64_t i = 0; i < fill_size; ++i) a[i] += 1;
  };
  start.copy_to(std::span(memory.get(), fill_size));
  loop();
  require_correct("OpenMP", is_incremented(memory.get()));

  compare(state, "fill", kernel, warm("OpenMP", loop), 1);
}
BENCHMARK(fill)->Apply(rounds<21>);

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

void render_loop(Picture picture, std::uint8_t* image) {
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

void compare_pictures(benchmark::State& state, const char* workload, Picture picture,
                      double least_speed_up) {
  const std::vector<std::uint8_t> expected = render_reference(picture);

  Array<std::uint8_t> image;
  const auto kernel = [&](bool check_bounds) {
    const auto render = jit(render_kernel, {.check_bounds = check_bounds});
    const auto work = [&image, render, picture] {
      render.over(picture.width, picture.height)(image, picture.steps);
    };
    image = zeros<std::uint8_t>({picture.height, picture.width});
    work();
    require_correct(name_for(check_bounds), image.to_vector() == expected);
    return warm(name_for(check_bounds), work);
  };

  const HugePages<std::uint8_t> pixels = map_huge_pages<std::uint8_t>(expected.size());
  const auto loop = [&] { render_loop(picture, pixels.get()); };
  loop();
  require_correct("OpenMP", std::equal(expected.begin(), expected.end(), pixels.get()));

  compare(state, workload, kernel, warm("OpenMP", loop), least_speed_up);
}

void mandelbrot(benchmark::State& state) {
  compare_pictures(state, "mandelbrot", {.height = 5000, .width = 7500, .steps = 20}, 4);
}
BENCHMARK(mandelbrot)->Apply(rounds<7>);

void mandelbrot_deep(benchmark::State& state) {
  compare_pictures(state, "mandelbrot_deep", {.height = 2000, .width = 3000, .steps = 255}, 6);
}
BENCHMARK(mandelbrot_deep)->Apply(rounds<7>);

}  // namespace
}  // namespace onepass::bench
