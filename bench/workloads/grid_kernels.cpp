// Grid kernels, with bounds checks on and off. All who can write into an array that they keep.
#include <algorithm>
#include <numeric>
#include <onepass/onepass.hpp>

#include "bench/harness/by_hand.hpp"
#include "bench/harness/inputs.hpp"
#include "bench/harness/workload.hpp"
#include "bench/workloads/grid_kernels_by_hand.hpp"
#include "bench/workloads/mandelbrot.hpp"

namespace onepass::bench {
namespace {

const char* name_for(bool check_bounds) { return check_bounds ? "onepass" : "unchecked"; }

Standing compare(benchmark::State& state, const Task& task, Kind kind,
                 const std::function<Contender(bool check_bounds)>& kernel,
                 const std::vector<Contender>& by_hand) {
  Standing standing = compete(state, {task, kind, kernel(true), by_hand, {kernel(false)}});
  report_times(task.name + ", bounds checks", standing.onepass, standing.variants[0], at_most(1.1));
  return standing;
}

constexpr std::int64_t fill_size = 10'000'000;

void fill(benchmark::State& state) {
  const Array<double> start = random_array<double>(1, fill_size, 1);
  const auto is_incremented = [&](std::span<const double> values) {
    return std::ranges::equal(values, std::span(start.span().data(), fill_size),
                              [](double after, double before) { return after == before + 1; });
  };

  Array<double> array;
  const auto kernel = [&](bool check_bounds) {
    const auto increment =
        jit([](View<double> a) { a[grid<1>()] += 1; }, {.check_bounds = check_bounds});
    const auto work = [&array, increment] { increment.over(fill_size)(array); };
    array = start;
    work();
    require_correct(name_for(check_bounds), is_incremented({array.span().data(), fill_size}));
    return warm(name_for(check_bounds), work);
  };

  const HugePages<double> memory = map_huge_pages<double>(fill_size);
  const auto by_hand = [&, values = std::span(memory.get(), fill_size)](const char* name,
                                                                        auto loop) {
    start.copy_to(values);
    loop(values);
    require_correct(name, is_incremented(values));
    return warm(name, [=] { loop(values); });
  };

  compare(state, {"fill", {input_of(start)}, check_as<double>(is_incremented)}, Kind::memory_bound,
          kernel,
          {by_hand("by hand", by_hand::increment<0>),
           by_hand("by hand, prefetching", by_hand::increment<256>)});
}
BENCHMARK(fill)->Name("workload/fill")->Apply(rounds<21>);

/// Peers may fuse products into sums, which changes a few pixels on the edge of the set.
bool is_nearly(std::span<const std::uint8_t> image, const std::vector<std::uint8_t>& expected) {
  return image.size() == expected.size() &&
         std::inner_product(image.begin(), image.end(), expected.begin(), std::size_t{0},
                            std::plus{}, std::not_equal_to{}) <= expected.size() / 2'000;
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
  const auto by_hand = [&](const char* name, auto render) {
    const auto work = [&, render] { render(picture, pixels.get()); };
    std::fill_n(pixels.get(), expected.size(), 0);
    work();
    require_correct(name, std::equal(expected.begin(), expected.end(), pixels.get()));
    return warm(name, work);
  };

  const Array<int> numbers{picture.height, picture.width, picture.steps};
  const Task task{workload, {input_of(numbers)}, check_as<std::uint8_t>([&](auto values) {
                    return is_nearly(values, expected);
                  })};
  compare(state, task, Kind::compute_bound, kernel,
          {by_hand("by hand, 3 vectors", by_hand::render<3>),
           by_hand("by hand, 4 vectors", by_hand::render<4>)})
      .report_speed_up_over("OpenMP", at_least(least_speed_up));
}

void mandelbrot(benchmark::State& state) {
  compare_pictures(state, "mandelbrot", {.height = 5000, .width = 7500, .steps = 20}, 5);
}
BENCHMARK(mandelbrot)->Name("workload/mandelbrot")->Apply(rounds<7>);

void mandelbrot_deep(benchmark::State& state) {
  compare_pictures(state, "mandelbrot_deep", {.height = 2000, .width = 3000, .steps = 255}, 8);
}
BENCHMARK(mandelbrot_deep)->Name("workload/mandelbrot_deep")->Apply(rounds<7>);

}  // namespace
}  // namespace onepass::bench
