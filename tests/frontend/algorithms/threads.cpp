#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_arena.h>

#include <cstring>

#include "support/test.hpp"

namespace onepass::test {
namespace {

template <class Compute>
void check_any_thread_count(const Compute& compute) {
  const tbb::global_control more_than_cores(tbb::global_control::max_allowed_parallelism, 7);
  const auto on = [&](int threads) {
    return tbb::task_arena(threads).execute([&] { return compute().to_vector(); });
  };
  const auto alone = on(1);
  for (const int threads : {2, 7}) {
    const auto together = on(threads);
    CAPTURE(threads);
    REQUIRE(together.size() == alone.size());
    CHECK(std::memcmp(together.data(), alone.data(), alone.size() * sizeof(alone[0])) == 0);
  }
}

TEST_CASE("results have the same bits on 1, 2 and 7 threads" *
          doctest::skip(default_target() != Target::cpu)) {
  constexpr std::int64_t length = 5 * large_length;
  check_any_thread_count([] { return uniform<float>({length}, 1); });
  check_any_thread_count([] { return normal({length}, 1); });

  // Many equal values, among them zeros of either sign, and a tenth NaN.
  const auto x = normal({length}, 2);
  const auto ties = where(uniform({length}, 3) < 0.1, not_a_number, rint(x * 3));
  const auto one_outlier = where(arange(length) == 5, INT64_MAX, cast<std::int64_t>(x * 1e6));
  const auto bins = cast<int>(uniform({length}, 4) * 1000);
  const auto rows = rint(normal<float>({1001, 301}, 5));
  eval(x, ties, one_outlier, bins, rows);

  for (const Array<double>& values : {x, ties}) {
    check_any_thread_count([&] { return sort(values); });
    check_any_thread_count([&] { return argsort(values); });
  }
  check_any_thread_count([&] { return argsort(one_outlier); });
  check_any_thread_count([&] { return sort(rows, 0); });
  check_any_thread_count([&] { return argsort(rows, 1); });
  check_any_thread_count([&] { return flatnonzero(ties); });
  check_any_thread_count([&] { return compress(x > 1, ties); });
  check_any_thread_count([&] { return bincount(bins); });
  check_any_thread_count([&] { return bincount(bins, x); });
}

}  // namespace
}  // namespace onepass::test
