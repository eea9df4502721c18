// How much is launched, compiled and stored for views and reductions.
#include <cmath>

#include "frontend/language/peak_memory.hpp"
#include "frontend/language/twin.hpp"
#include "support/test.hpp"

namespace onepass::test {
namespace {

template <class... Results>
std::int64_t launches_for(const Results&... results) {
  const Work work;
  eval(results...);
  return work.launches();
}

Array<float> floats(const Shape& shape, unsigned seed = 1) {
  return sample(DType::float32, shape, seed).array.as<float>();
}

TEST_CASE("views, reductions, scans, windows and take are lazy") {
  const Array a = floats({50, 60}) + 1.0F;
  const Work work;
  const std::vector<Array<>> pending{a.transpose().flatten()(slice(1, {})),
                                     sum(a),
                                     var(a, 0),
                                     cumsum(a),
                                     rolling_max(a, 40),
                                     take(a, argmax(a, 1), 1)};
  CHECK(work.launches() == 0);
}

TEST_SUITE("fusion" * doctest::skip(!fuses())) {
  TEST_CASE("views of pending work fuse into their users") {
    const Twin a = sample(DType::float32, {37, 41});
    const Twin b = a * a;
    const Twin result = b.transpose().reshape({-1})[{slice(0, 39)}] + b[{3, slice(2, {})}];
    CHECK(launches_for(result.array) == 1);
    CHECK(agrees(result));
  }

  TEST_CASE("a stencil is one launch") {
    const Twin u = sample(DType::float32, {67, 71});
    const slice inner(1, -1);
    const Twin result = u[{slice({}, -2), inner}] + u[{slice(2, {}), inner}] +
                        u[{inner, slice({}, -2)}] + u[{inner, slice(2, {})}] - u[{inner, inner}];
    CHECK(launches_for(result.array) == 1);
    CHECK(agrees(result));
  }

  TEST_CASE("producers and users fuse into a reduction") {
    const auto distance = [](const Shape& shape, const detail::Axes& axes) {
      const Array difference = floats(shape, 1) - floats(shape, 2);
      return sqrt(sum(difference * difference, axes));
    };
    CHECK(launches_for(distance({100}, 0)) == 1);
    CHECK(launches_for(distance({2000, 3}, 1)) == 1);
    CHECK(launches_for(distance({300, 100}, 1)) == 1);
    // A long one takes a launch for its parts, and one to combine them.
    CHECK(launches_for(distance({large_length}, 0)) <= 2);
    CHECK(launches_for(distance({20'011, 5}, 0)) <= 2);
  }

  TEST_CASE("several reductions of one input take no more launches than one") {
    for (const auto& [shape, axis] :
         {std::pair{Shape{40'003}, 0}, {{300, 100}, 1}, {{300, 100}, 0}}) {
      CAPTURE(shape);
      CAPTURE(axis);
      const Array a = floats(shape) * 2.0F;
      CHECK(launches_for(sum(a, axis), min(a, axis), argmax(a, axis), mean(a * a, axis),
                         count_nonzero(a > 0, axis)) == launches_for(sum(a, axis)));
    }
  }

  TEST_CASE("the sums of 200 columns share their launches and their code") {
    std::vector<Array<float>> sums;
    sums.reserve(200);
    for (int i = 0; i < 200; ++i)
      sums.push_back(sum(Array(std::vector<float>(999, static_cast<float>(i + 1)))));
    const Work work;
    CHECK(launches_for(sums) <= 2);
    CHECK(work.compilations() <= 2);
    for (int i = 0; i < 200; ++i) CHECK(sums[i].item() == 999 * (i + 1));
  }

  TEST_CASE("softmax and normalising are one launch, for short rows and long ones") {
    for (const Shape& shape : {Shape{1000, 3}, {300, 100}, {64, 1001}}) {
      CAPTURE(shape);
      const Twin x = sample(DType::float32, shape);
      const Array a = x.array.as<float>();
      const Array e = exp(a - max(a, 1, keepdims));
      const Array softmax = e / sum(e, 1, keepdims);
      const Array normal = (a - mean(a, 1, keepdims)) / (stddev(a, 1, keepdims) + 1.0F);
      CHECK(launches_for(softmax) == 1);
      CHECK(launches_for(normal) == 1);

      const Values means = x.reduce("mean", {1}).values;
      const Values deviations = x.reduce("stddev", {1}).values;
      const Values normals = values_of(normal);
      Values expected;
      Exact worst = 0;
      for (std::int64_t row = 0; row < shape[0]; ++row) {
        Exact total = 0;
        for (std::int64_t i = 0; i < shape[1]; ++i) total += std::exp(x.at({row, i}));
        for (std::int64_t i = 0; i < shape[1]; ++i) {
          const Exact truth = (x.at({row, i}) - means[row]) / (deviations[row] + 1);
          worst = std::max(worst, std::abs(normals[expected.size()] - truth));
          expected.push_back(std::exp(x.at({row, i})) / total);
        }
      }
      CHECK(within_ulps(softmax, expected, 32));
      CHECK(worst < 1e-5);
    }
  }

  TEST_CASE("a window expansion is never stored") {
    // Two gigabytes of floats on the CPU.
    const std::int64_t count = scaled(250'000, 500);
    const std::int64_t window = scaled(2000, 200);
    const Array price = (arange(count + window - 1) % window).astype<float>();
    const PeakMemory peak;
    const Array low = rolling_min(price, window)(slice(), newaxis);
    const Array high = rolling_max(price, window)(slice(), newaxis);
    eval(low, high);
    // Used twice, and costly: both would tempt a planner.
    const Array shape = sqrt((sliding_window(price, window) - low) / (high - low));
    const Array matches = count_nonzero(shape > 0 && shape < 1, 1);
    CHECK(launches_for(matches) <= 2);
    CHECK(holds(matches, Values(count, window - 2)));
    CHECK(peak.megabytes() < 200);
  }

  TEST_CASE("a value that many windows read is computed once") {
    const Shape shape{700};
    const Array total = floats(shape, 1) + floats(shape, 2) + floats(shape, 3) + floats(shape, 4);
    const Array plain = floats(shape);
    CHECK(launches_for(sum(sliding_window(total, 200), 1)) ==
          launches_for(sum(sliding_window(plain, 200), 1)) + 1);
  }

  TEST_CASE("the work of a rolling window does not grow with its length") {
    // Window by window, this would be 10^12 steps on the CPU.
    const std::int64_t window = scaled(1'000'000, 20'000);
    const Array a = arange(2.0 * static_cast<double>(window));
    CHECK(rolling_max(a, window).item(7) == window + 6);
    CHECK(rolling_mean(a, window).item(7) == 7 + static_cast<double>(window - 1) / 2);
    CHECK(rolling_stddev(a, window).item(7) == doctest::Approx(window / std::sqrt(12.0)));
  }

  TEST_CASE("new extents, offsets, steps and scalars compile only a few variants" * sweep) {
    const Array a = floats({90, 90});
    const std::vector<std::function<Array<>(int)>> programs{
        [&](int j) { return a(slice(j % 7, j), slice(j % 5, {}, 2 + j % 3)) * j; },
        [&](int j) { return (a + j)(j)-a(slice(), j); },
        [&](int j) { return a(slice(0, j), slice(1, j)).transpose().flatten() + j; },
        [&](int j) { return sum(a(slice(0, j), slice(0, 100 - j)) * j, 0); },
        [&](int j) { return var(a(slice(0, j), slice(0, 100 - j)), 1, {.ddof = j % 3}); },
        [&](int j) { return cumsum(a(j, slice(0, j))); },
        [&](int j) { return rolling_max(a(j), j); },
        [&](int j) { return take(a(slice(0, j)), arange(j) / 2, 0); },
        [&](int j) { return concatenate({a(slice(0, j)), a(slice(j, {}))}); }};
    for (std::size_t i = 0; i < programs.size(); ++i) {
      CAPTURE(i);
      const Work work;
      for (int j = 10; j < 80; ++j) eval(programs[i](j));
      CHECK(work.compilations() <= 6);
    }
  }
}

}  // namespace
}  // namespace onepass::test
