// These take minutes, so `./dev soak` runs them.
#include <malloc.h>

#include "support/memory.hpp"
#include "support/test.hpp"

namespace onepass::test {
namespace {

/// The first `warm_up_steps` steps fill the caches. The rest must leave memory as it was then.
void check_flat(const char* what, int warm_up_steps, int steps,
                const std::function<bool(int)>& step) {
  const auto measure = [] {
    synchronize();
    malloc_trim(0);
    return std::pair(process_memory().resident, static_cast<std::int64_t>(mallinfo2().uordblks));
  };
  std::pair<std::int64_t, std::int64_t> before;
  int wrong = 0;
  for (int i = 0; i < steps; ++i) {
    if (i == warm_up_steps) before = measure();
    wrong += step(i) ? 0 : 1;
  }
  const auto [resident, heap] = measure();
  fmt::print("{}: from step {} to {}, resident {} to {} KiB, heap {} to {} KiB\n", what,
             warm_up_steps, steps, before.first >> 10, resident >> 10, before.second >> 10,
             heap >> 10);
  CHECK(wrong == 0);
  CHECK(resident - before.first < 4 << 20);
  CHECK(heap - before.second < 256 << 10);
}

TEST_CASE("soak: a million calls" * doctest::skip()) {
  const auto f = vectorize<int(int, int)>([](auto a, auto b) { return a + b; });
  const auto increment = jit([](View<int> a) { a[grid<1>()] += 1; });
  const Array x(std::vector(2000, 1));
  check_flat("calls", 100'000, 1'000'000, [&](int i) {
    // More shapes than plans are kept.
    const int size = i % 100 == 0 ? 1 + i / 100 % 2000 : 4;
    Array<int> y = f(x(slice(0, size)), i);
    if (i % 2 == 0) increment.over(1)(y);
    return y.item(0) == 1 + i + (i % 2 == 0 ? 1 : 0);
  });
}

TEST_CASE("soak: 10,000 kernels" * doctest::skip()) {
  const Array x{0.0};
  check_flat("kernels", 3000, 10'000, [&](int i) {
    if (i % 2 == 0)
      return vectorize<double(double)>([=](auto a) { return cos(a) + i; })(x).item() == 1 + i;
    Array<double> y = x;
    jit([=](View<double> a) { a[grid<1>()] += i; }).over(1)(y);
    return y.item() == i;
  });
}

}  // namespace
}  // namespace onepass::test
