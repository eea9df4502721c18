// The order of a reduction depends on its shape, never on who does the work.
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_arena.h>

#include <cstring>

#include "support/test.hpp"

namespace onepass::test {
namespace {

TEST_CASE("results have the same bits on 1, 2 and 7 threads" *
          doctest::skip(default_target() != Target::cpu)) {
  constexpr std::int64_t size = 3 * 7 * 11 * 13 * 17 * 19;
  // Of many magnitudes, so that any other order rounds differently.
  const Array<> floats = array_of(DType::float32, random_values(DType::float32, size, 1));
  const Array<> doubles = array_of(DType::float64, random_values(DType::float64, size, 2));
  const auto add = vectorize<double(double, double)>([](auto a, auto b) { return a + b; },
                                                     {.reorderable = true});
  const auto compute = [&] {
    std::vector<Array<>> results{sum(floats),     sum(doubles),        var(doubles),
                                 cumsum(doubles), add.reduce(doubles), rolling_sum(doubles, 1000)};
    for (const std::int64_t rows : Shape{3, 1001, size / 3}) {
      const Array<> a = doubles.reshape({rows, -1});
      for (const int axis : {0, 1}) {
        results.insert(results.end(), {sum(a, axis), stddev(a, axis), cumsum(a, axis),
                                       a / sum(abs(a), axis, keepdims)});
      }
    }
    const Array<> a = floats(slice(0, 36'000)).reshape({12, -1});
    const Array<> b = floats(slice(1, 48'001)).reshape({-1, 16});
    results.insert(results.end(), {matmul(a, b), matmul(b, b.transpose())(slice(0, 400)),
                                   sum(abs(a(ellipsis, newaxis) - b * b), 1)});
    eval(Options{.fast_math = true}, results.back());
    std::vector<std::vector<double>> values;
    values.reserve(results.size());
    for (const Array<>& result : results) values.push_back(result.to_vector<double>());
    return values;
  };

  // Without this, a machine with few cores would lend the arena no more threads than it has.
  const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, 7);
  const auto alone = tbb::task_arena(1).execute(compute);
  for (const int threads : {2, 7}) {
    const auto shared = tbb::task_arena(threads).execute(compute);
    for (std::size_t i = 0; i < alone.size(); ++i) {
      INFO("result ", i, " on ", threads, " threads");
      CHECK(std::memcmp(shared[i].data(), alone[i].data(), alone[i].size() * sizeof(double)) == 0);
    }
  }
}

TEST_CASE("many results of short columns are shared among threads" *
          doctest::skip(default_target() != Target::cpu)) {
  constexpr int groups = 67;
  // More than a stage takes, so that each group hands values on through scratch memory.
  constexpr int columns = 15;
  constexpr std::int64_t rows = 3001;
  std::vector<Array<std::int64_t>> inputs(std::size_t{groups} * columns);
  for (int i = 0; i < groups * columns; ++i) inputs[i] = arange(rows) + i;
  eval(inputs);

  const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, 7);
  for (const int threads : {1, 2, 7}) {
    std::vector<Array<std::int64_t>> sums;
    for (auto first = inputs.begin(); first != inputs.end(); first += columns)
      sums.push_back(std::accumulate(first + 1, first + columns, *first));
    const Work work;
    tbb::task_arena(threads).execute([&] { eval(sums); });
    CHECK(work.is_one_launch());
    for (std::int64_t group = 0; group < groups; ++group) {
      std::vector<std::int64_t> expected(rows);
      for (std::int64_t row = 0; row < rows; ++row)
        expected[row] = columns * (row + group * columns + columns / 2);
      CHECK(sums[group].to_vector() == expected);
    }
  }
}

}  // namespace
}  // namespace onepass::test
