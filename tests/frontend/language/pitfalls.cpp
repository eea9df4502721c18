// Inputs that have broken other array compilers.
#include <atomic>
#include <cstdlib>
#include <latch>
#include <thread>

#include "frontend/language/peak_memory.hpp"
#include "frontend/language/twin.hpp"
#include "support/test.hpp"

namespace onepass::test {
namespace {

/// The values once, and repeated to a length that takes vectors and threads.
void at_both_lengths(const Values& values, const std::function<void(const Values&)>& check) {
  check(values);
  check(repeated(values, std::ssize(values) * scaled(50'001, 2001)));
}

/// Unlike `scaled`, this gives the full size to a real GPU too.
std::int64_t unless_simulated(std::int64_t full, std::int64_t small) {
  const bool is_real_gpu =
      default_target().device(0) == Target::cuda && std::getenv("ONEPASS_CUDA_DRIVER") == nullptr;
  return is_real_gpu ? full : scaled(full, small);
}

TEST_CASE("a pending expression does not see a later write") {
  std::function<void(Array<double>&)> write;
  SUBCASE("by assign") {
    write = [](Array<double>& a) { a.assign({0}, 99); };
  }
  SUBCASE("by a kernel") {
    write = [](Array<double>& a) { jit([](View<double> v) { v[0] = 99; }).over(1)(a); };
  }
  at_both_lengths({1, 2, 3}, [&](const Values& values) {
    Array<double> a = array_of(DType::float64, values).as<double>();
    const Array<> e = a * 10;
    const Array<> first = max(a(slice(0, 1)));
    write(a);
    CHECK(a.item(0) == 99);
    CHECK(holds(e, repeated({10, 20, 30}, a.size())));
    CHECK(holds(first, {1}));
  });
}

TEST_CASE("a shifted sum may be written over its own input") {
  at_both_lengths({1, 2, 4, 8, 16}, [](const Values& values) {
    Values expected(values.size());
    std::adjacent_difference(values.begin(), values.end(), expected.begin(), std::plus{});
    const slice later(1, {});
    const slice earlier({}, -1);

    Array<> a = array_of(DType::float64, values);
    a.assign({later}, a(later) + a(earlier));
    CHECK(holds(a, expected));

    std::vector<double> memory(values.begin(), values.end());
    (borrow(memory)(later) + borrow(memory)(earlier)).copy_to(std::span(memory).subspan(1));
    CHECK(identical({memory.begin(), memory.end()}, expected));
  });
}

TEST_CASE("any result may be copied over the memory that it is made from") {
  const std::int64_t side = scaled(449, 67);
  const auto check = [&](const std::function<Twin(const Twin&)>& f) {
    Twin a = numbered({side, side}).astype(DType::int64);
    std::vector<std::int64_t> memory(a.values.begin(), a.values.end());
    a.array = borrow(memory).reshape(a.shape);
    const Twin result = f(a);
    INFO(result.text);
    result.array.copy_to(std::span(memory).first(result.values.size()));
    memory.resize(result.values.size());
    CHECK(identical({memory.begin(), memory.end()}, result.values));
  };
  check([](const Twin& a) { return a.transpose(); });
  check([](const Twin& a) { return a - a.reduce("min", {0}); });
  check([](const Twin& a) { return a - a.reduce("max", {1}, true); });
  check([](const Twin& a) { return a.reduce("sum", {1})[{slice({}, {}, -1)}]; });
  check([](const Twin& a) { return a.scan("sum", 0); });
  check([&](const Twin& a) { return a.take(numbered({side})[{slice({}, {}, -1)}], 0); });
}

TEST_CASE("a sum with a new factor each time compiles nothing new") {
  const Array<double> a{1, 2, 3};
  double total = sum(a * (1 / 8.0)).item();
  const Work work;
  for (int j = 2; j <= 1000; ++j) total += sum(a * (j / 8.0)).item();
  CHECK(total == 375375);
  CHECK(work.compilations() == 0);
}

TEST_CASE("sums of no elements and of one") {
  at_both_lengths({4, 5, 6}, [](const Values& row) {
    const std::int64_t length = std::ssize(row);
    const Array z = zeros({0, length});
    CHECK(holds(sum(z, 0), Values(length, 0)));
    CHECK(sum(z, 1).shape() == Shape{0});
    CHECK(holds(sum(z, 1), {}));
    CHECK_RAISES(ShapeError, fmt::format("(0, {})", length).c_str(), max(z, 0));
    const Array<> sums = sum(array_of(DType::float64, row, {1, length}), 0);
    CHECK(sums.shape() == Shape{length});
    CHECK(holds(sums, row));
  });
  CHECK(holds(sum(full({}, 7.0)), {7}));
}

TEST_CASE("a float sum does not stall at 2^24") {
  // On the slow targets, a head start stands in for the first 2^24 ones.
  const std::int64_t skipped = unless_simulated(0, (1 << 24) - 4096);
  const std::int64_t length = unless_simulated(20'000'000, 1 << 15);
  Array row = ones<float>(length);
  Array columns = ones<float>({unless_simulated(17'000'000, length), 2});
  if (skipped > 0) {
    row.assign({0}, skipped + 1);
    columns.assign({0}, skipped + 1);
  }
  const double ulps = skipped > 0 ? 256 : 0;
  CHECK(within_ulps(sum(row), Values(1, skipped + length), ulps));
  CHECK(within_ulps(mean(row), {static_cast<Exact>(skipped + length) / length}, ulps));
  CHECK(within_ulps(sum(columns, 0), Values(2, skipped + columns.shape()[0]), ulps));
}

TEST_CASE("narrow integers are summed in wide ones") {
  at_both_lengths({200, 100, 250}, [](const Values& values) {
    CHECK(holds(sum(array_of(DType::uint8, values)), {550.0L * values.size() / 3}));
  });
  at_both_lengths({2e9, 2e9}, [](const Values& values) {
    CHECK(holds(mean(array_of(DType::int32, values)), {2e9}));
  });
  CHECK(holds(mean(Array{INT64_MAX, INT64_MAX}), {0x1p63}));
}

TEST_CASE("the first of equal maxima wins") {
  Values nines(40);
  nines[5] = nines[21] = nines[37] = 9;
  at_both_lengths({-exact_inf, -exact_inf}, [](const Values& values) {
    CHECK(holds(argmax(array_of(DType::float64, values)), {0}));
  });
  for (const std::int64_t length : {std::int64_t{40}, scaled(large_length, 20'011)}) {
    CHECK(holds(argmax(array_of(DType::float64, repeated(nines, length))), {5}));
  }
}

TEST_CASE("a sum over more than 2^32 elements takes little memory") {
  const std::int64_t half = unless_simulated(32'768, 128);
  const Array c = arange(2 * half + 1) % 2;
  const PeakMemory peak;
  CHECK(sum(c(slice(), newaxis) == c(newaxis, slice())).item() ==
        half * half + (half + 1) * (half + 1));
  CHECK(peak.megabytes() < 200);
}

TEST_CASE("a transposed array may have more rows than a grid has along y") {
  const Array a = arange(140'000).reshape({2, 70'000}).transpose() + 1;
  eval(a);
  CHECK(holds(a(-1), {70'000, 140'000}));
  CHECK(sum(a, 1).item(-1) == 210'000);
}

TEST_CASE("a huge value leaves no trace in later windows") {
  at_both_lengths({5e12, 1, 2, 3, 4}, [](const Values& values) {
    const Array<> deviations = rolling_stddev(array_of(DType::float64, values), 3, {.ddof = 1});
    CHECK(holds(deviations(slice(-2, {})), {1, 1}));
  });
  at_both_lengths({1e17, 1, 0, 0, 0}, [](const Values& values) {
    CHECK(holds(rolling_mean(array_of(DType::float64, values), 2),
                repeated({5e16, 0.5, 0, 0, 5e16}, std::ssize(values) - 1)));
  });
  at_both_lengths({1, exact_inf, 2, 3, not_a_number, 4, 5}, [](const Values& values) {
    CHECK(holds(rolling_sum(array_of(DType::float64, values), 2),
                repeated({inf, inf, 5, not_a_number, not_a_number, 9, 6}, std::ssize(values) - 1)));
  });
}

TEST_CASE("threads make the first call of one sum together") {
  constexpr int count = 8;
  std::atomic<int> successes = 0;
  std::latch start(count);
  std::vector<std::thread> threads;
  threads.reserve(count);
  for (int t = 0; t < count; ++t) {
    threads.emplace_back([&, t] {
      start.arrive_and_wait();
      successes += sum(arange(1e5) + t).item() == 4'999'950'000 + 1e5 * t;
    });
  }
  for (std::thread& thread : threads) thread.join();
  CHECK(successes == count);
}

}  // namespace
}  // namespace onepass::test
