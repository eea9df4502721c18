#include <set>

#include "support/test.hpp"

namespace onepass::test {
namespace {

TEST_CASE("atomic_add counts every thread, when many hit one element") {
  const auto scatter = jit([](View<const int> at, View<const double> values, View<double> sums) {
    atomic_add(sums[at[grid<1>()]], values[grid<1>()]);
  });
  for (const std::int64_t copies : {1, 20'001}) {
    auto sums = zeros({3});
    scatter.over(9 * copies)(
        array_of(DType::int32, repeated({1, 1, 1, 0, 1, 2, 2, 1, 1}, 9 * copies)),
        array_of(DType::float64, repeated({1, 2, 3, 4, 5, 6, 7, 8, 9}, 9 * copies)), sums);
    CHECK(holds(sums, {4.0L * copies, 28.0L * copies, 13.0L * copies}));
  }
}

TEST_CASE_TEMPLATE("each atomic works on global and shared memory", T, std::int32_t, std::uint32_t,
                   std::int64_t, std::uint64_t, float, double) {
  constexpr int threads = 77;
  for (const bool is_shared : {false, true}) {
    const auto kernel = jit([&](View<T> cells, View<T, 2> olds) {
      const auto t = thread_idx().x;
      const View<T> memory = is_shared ? shared<T>(5) : cells;
      if_(t < 5, [&] { memory[t] = 40; });
      sync_threads();
      if_(t != 3, [&] {
        olds(0, t) = atomic_add(memory[0], 1);
        atomic_min(memory[1], t + 2);
        atomic_max(memory[2], t);
        olds(1, t) = atomic_exchange(memory[3], 100 + t);
        olds(2, t) = atomic_cas(memory[4], 40, 100 + t);
      });
      sync_threads();
      if_(t < 5, [&] { cells[t] = memory[t]; });
    });
    auto cells = zeros<T>({5});
    auto olds = zeros<T>({3, threads});
    kernel[{1, threads}](cells, olds);
    const std::vector<T> old = olds.to_vector();
    CHECK(cells.item(0) == 40 + threads - 1);
    CHECK(cells.item(1) == 2);
    CHECK(cells.item(2) == threads - 1);
    // Each thread got a ticket of its own, and each exchanged value came out exactly once.
    CHECK(std::set(&old[0], &old[threads]).size() == threads);
    std::set exchanged(&old[threads], &old[2 * threads]);
    CHECK(exchanged.insert(cells.item(3)).second);
    CHECK(exchanged.size() == threads + 1);
    const std::span compared = std::span(old).last(threads);
    CHECK(std::ranges::count(compared, T{40}) == 1);
    CHECK(std::ranges::count(compared, cells.item(4)) == threads - 2);
  }
}

TEST_CASE("atomic minima and maxima know signs, and let NaN win") {
  const auto extremes = jit([](View<const float> values, View<float> reals, View<int> integers) {
    const auto x = values[grid<1>()];
    atomic_min(reals[0], x);
    atomic_max(reals[1], x);
    atomic_min(integers[0], x);
  });
  Array<float> reals{0, -9};
  Array<int> integers{0};
  extremes.over(3)(Array<float>{-1.5, -7.5, -3}, reals, integers);
  CHECK(holds(reals, {-7.5, -1.5}));
  CHECK(holds(integers, {-7}));
  extremes.over(3)(Array<float>{-20, NAN, 20}, reals, integers);
  CHECK(holds(reals, {not_a_number, not_a_number}));
}

TEST_CASE("min and max of a whole array") {
  for (const DType type : real_types) {
    for (const std::int64_t count : {1, 33, 5'003}) {
      const Values values = random_values(type, count, 3);
      const Array<> array = array_of(type, values, {count, 1});
      CHECK(holds(min(array), type, {std::ranges::min(values)}));
      CHECK(holds(max(array), type, {std::ranges::max(values)}));
    }
  }
  CHECK(max(arange(large_length) % 1000).shape() == Shape{});
  CHECK(holds(max(where(arange(99) == 70, NAN, 1.0F)), {not_a_number}));
  CHECK_RAISES(ShapeError, "shape (0, 3) has no elements", max(zeros({0, 3})));
}

TEST_CASE_TEMPLATE("bitwise atomics give the old value", T, std::int32_t, std::uint64_t) {
  constexpr int threads = 31;
  for (const bool is_shared : {false, true}) {
    const auto kernel = jit([&](View<T> cells, View<T, 2> olds) {
      const auto t = thread_idx().x;
      const View<T> memory = is_shared ? shared<T>(4) : cells;
      const Expr<T> bit = Expr<T>(1) << t;
      if_(t < 4, [&] { memory[t] = where(t == 0, 0x7FFFFFFF, 5); });
      sync_threads();
      olds(0, t) = (atomic_and(memory[0], ~bit) & bit) != 0;
      olds(1, t) = (atomic_or(memory[1], bit) & bit) != 0;
      olds(2, t) = (atomic_xor(memory[2], bit) & bit) != 0;
      atomic_and(memory[3], ~1);
      sync_threads();
      if_(t < 4, [&] { cells[t] = memory[t]; });
    });
    auto cells = zeros<T>({4});
    auto olds = zeros<T>({3, threads});
    kernel[{1, threads}](cells, olds);
    CHECK(holds(cells, {0, 0x7FFFFFFF, 0x7FFFFFFA, 4}));
    Values expected = repeated({1}, threads);
    expected.resize(3 * threads);
    for (const int set : {threads, threads + 2, 2 * threads, 2 * threads + 2}) expected[set] = 1;
    CHECK(holds(olds, expected));
  }
}

}  // namespace
}  // namespace onepass::test
