#include <sys/mman.h>
#include <unistd.h>

#include <thread>

#include "support/test.hpp"

namespace onepass::test {
namespace {

constexpr std::int64_t length = 101;

using Unary = Kernel<void(View<const int>, View<int>)>;

/// Runs the kernel on 0, 1, 2, ... and reads its result, which is when a GPU reports.
std::vector<int> run(const Unary& kernel, std::int64_t threads = length) {
  auto out = zeros<int>({length});
  kernel.over(threads)(arange<int>(length), out);
  return out.to_vector();
}

TEST_CASE("an IndexError names the kernel, argument, index, extent and thread") {
  const auto peek = jit(
      [](View<int> out, View<const int, 2> in) {
        auto [x, y] = grid<2>();
        if_(x == 70 && y == 2, [&] { out[0] = in(y, x + 30); });
      },
      {.name = "peek"});
  auto out = zeros<int>({1});
  CHECK_RAISES(
      IndexError,
      "peek: index 100 is outside the extent 100 of axis 1 of argument 2, in thread (70, 2, 0)",
      peek.over(100, 3)(out, zeros<int>({3, 100})), synchronize());
  CHECK(holds(out, {0}));
}

TEST_CASE("poison is an error wherever it would be seen") {
  const auto beyond = [](View<const int> a) { return a[grid<1>() + 1]; };
  const std::vector<Unary> kernels{
      jit([&](View<const int> a, View<int> out) { out[grid<1>()] = beyond(a) * 0; }),
      jit([&](View<const int> a, View<int> out) { out[beyond(a)] = 1; }),
      jit([&](View<const int> a, View<int> out) { out[grid<1>()] = a[beyond(a)]; }),
      jit([&](View<const int> a, View<int> out) { if_(beyond(a) < 0, [&] { out[0] = 1; }); }),
      jit([&](View<const int> a, View<int> out) { atomic_add(out[0], beyond(a)); }),
      jit([&](View<const int> a, View<int> out) {
        out[grid<1>()] = beyond(a) > 0 && grid<1>() < 0;
      }),
      jit([&](View<const int> a, View<int> out) {
        out[grid<1>()] = where(a[0] == 0, beyond(a), 1);
      }),
      jit([&](View<const int> a, View<int> out) {
        Expr<int> sum = 0;
        for_(0, 3, [&](auto k) { sum += a[where(k == 1, grid<1>() + 1, 0)]; });
        out[grid<1>()] = sum;
      }),
  };
  for (const Unary& kernel : kernels) {
    CHECK_RAISES(IndexError,
                 "index 101 is outside the extent 101 of argument 1, in thread (100, 0, 0)",
                 run(kernel));
    CHECK_NOTHROW(run(kernel, length - 1));
  }
}

TEST_CASE("negative indices, and those into shared and local arrays, are checked") {
  CHECK_RAISES(IndexError, "index -1 is outside",
               run(jit([](View<const int>, View<int> out) { out[grid<1>() - 1] = 1; })));
  CHECK_RAISES(IndexError, "index 100 is outside the extent 100 of local array 2",
               run(jit([](View<const int> a, View<int>) {
                 [[maybe_unused]] const auto first = local<int>(1);
                 local<int>(100)[a[grid<1>()]] = 1;
               })));
  const auto rotate = jit([](View<int> out) {
    auto ring = shared<int>(31);
    ring[thread_idx().x] = 1;
    sync_threads();
    out[thread_idx().x] = ring[0];
  });
  auto out = zeros<int>({32});
  CHECK_RAISES(IndexError, "index 31 is outside the extent 31 of shared array 1",
               rotate[{1, 32}](out), synchronize());
}

TEST_CASE("only a loop that keeps within a view goes unchecked") {
  const auto sum_from = [](int first, int excess) {
    return jit([=](View<const int> a, View<int> out) {
      auto cells = local<int>(4);
      for_(0, 4 + excess, [&](auto i) { cells[i] = 0; });
      for_(first, a.size(), [&](auto i) { cells[0] += a[i]; });
      for_(0, out.size(), [&](auto i) { if_(i == grid<1>(), [&] { out[i] = cells[0]; }); });
    });
  };
  CHECK(run(sum_from(0, 0)) == std::vector<int>(length, 5050));
  CHECK(sum_from(0, 0).source(Target::cuda).find("report(") == std::string::npos);
  CHECK_RAISES(IndexError, "index -1", run(sum_from(-1, 0)));
  CHECK_RAISES(IndexError, "index 4", run(sum_from(0, 1)));
}

TEST_CASE("only a test that keeps within a view replaces its check") {
  const auto under = [](auto guard) {
    return jit([=](View<const int> a, View<int> out) {
      const auto x = grid<1>();
      if_(x >= out.size(), [] { return_(); });
      const auto i = 2 * x - 1;
      guard(i, a.size(), [&] { out[x] = a[i]; });
    });
  };
  const std::vector<Unary> safe{
      under([](auto i, auto n, auto read) { if_(0 <= i && i < n, read); }),
      under([](auto i, auto n, auto read) { if_(!(i < 0 || i >= n), read); }),
      under([](auto i, auto n, auto read) { if_(i < 0 || n <= i, [] { return_(); }, read); }),
      under([](auto i, auto n, auto read) { if_(i > 0, [&] { if_(n > i, read); }); }),
  };
  std::vector<int> expected(length);
  for (int x = 1; x <= length / 2; ++x) expected[x] = 2 * x - 1;
  for (const Unary& kernel : safe) {
    CHECK(run(kernel, length + 9) == expected);
    CHECK(kernel.source(Target::cuda).find("report(") == std::string::npos);
  }
  const std::vector<Unary> unsafe{
      under([](auto i, auto n, auto read) { if_(i < n, read); }),
      under([](auto i, auto n, auto read) { if_(0 <= i && i <= n, read); }),
      under([](auto i, auto n, auto read) { if_(-1 <= i && i < n, read); }),
      under([](auto i, auto n, auto read) { if_(0 <= i || i < n, read); }),
      under([](auto i, auto n, auto read) { if_(0 <= i && i < n, [] { return_(); }, read); }),
      under([](auto i, auto n, auto read) {
        if_(0 <= i && i < n, read);
        read();
      }),
  };
  for (const Unary& kernel : unsafe) CHECK_RAISES(IndexError, "is outside", run(kernel));
}

TEST_CASE("a long guarded filter is right at its edges, and names a missing weight") {
  constexpr int radius = 130;
  const auto filter = jit([](View<const int> a, View<const int> weights, View<int> out) {
    const auto x = grid<1>();
    Expr<int> sum = 0;
    for (int d = -radius; d <= radius; ++d)
      if_(0 <= x + d && x + d < a.size(), [&] { sum += a[x + d] * weights[d + radius]; });
    out[x] = sum;
  });
  constexpr int size = 2 * radius + 40;
  std::vector<int> expected(size);
  for (int x = 0; x < size; ++x) {
    for (int i = std::max(0, x - radius); i < std::min(size, x + radius + 1); ++i)
      expected[x] += i * (i - x + radius);
  }
  auto out = zeros<int>({size});
  filter.over(size)(arange<int>(size), arange<int>(2 * radius + 1), out);
  CHECK(out.to_vector() == expected);
  CHECK_RAISES(IndexError, "index 260 is outside the extent 260 of argument 2",
               filter.over(size)(arange<int>(size), arange<int>(2 * radius), out), synchronize());
}

TEST_CASE("a guard protects a read, with checks on or off") {
  for (const bool checks : {true, false}) {
    const auto neighbours = jit(
        [](View<const int> a, View<int> out) {
          const auto i = grid<1>();
          Expr<int> next = -1;
          for_(0, 2, [&](auto k) { next = a[i + 2 - k]; });
          const auto far = a[i * 1'000'000'000];
          out[i] = where(i + 1 < a.size(), next, 0) + (i > 0 && a[a[i - 1]] == i - 1) +
                   (i > 0 || far == 0) * 1000;
        },
        {.check_bounds = checks});
    std::vector<int> expected(length);
    for (int i = 0; i < length; ++i)
      expected[i] = (i + 1 < length ? i + 1 : 0) + (i > 0 ? 1 : 0) + 1000;
    CHECK(run(neighbours) == expected);
  }
}

TEST_CASE("no memory outside a view is touched") {
  const std::size_t page = sysconf(_SC_PAGESIZE);
  char* mapping =
      static_cast<char*>(mmap(nullptr, 3 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  REQUIRE(mprotect(mapping + page, page, PROT_READ | PROT_WRITE) == 0);
  const std::span bytes(reinterpret_cast<std::uint8_t*>(mapping + page), page);

  const auto mark = jit([](View<std::uint8_t> a, View<const std::uint8_t> b, Expr<int> shift) {
    const auto i = grid<1>() + shift;
    // A test on data keeps the accesses under a mask.
    if_(where(i >= 0 && i < b.size(), b[i], 1) == 0, [&] { a[i] += 1; });
  });
  const std::vector<std::uint8_t> wanted(page, 0);
  mark.over(page + 75)(bytes, wanted, -37);
  CHECK(std::ranges::count(bytes, 1) == page);
  CHECK_RAISES(IndexError, "argument 1", mark.over(page)(bytes.last(page - 3), wanted, 0));
  CHECK(std::ranges::count(bytes.first(3), 1) == 3);
  munmap(mapping, 3 * page);
}

TEST_CASE("a fault is thrown once, and ends a loop that its poison would not") {
  const auto search = jit([](View<const int> a, View<int> out) {
    auto i = grid<1>();
    while_([&] { return a[i] >= 0; }, [&] { ++i; });
    out[0] = i;
  });
  CHECK_RAISES(IndexError, "index 101", run(search));
  CHECK_NOTHROW(synchronize());
}

TEST_CASE("a late fault follows the written array to another thread") {
  auto out = zeros<int>({4});
  int faults = 0;
  const auto counting = [&](const std::function<void()>& step) {
    try {
      step();
    } catch (const IndexError&) {
      ++faults;
    }
  };
  std::thread(counting, [&] { jit([](View<int> a) { a[grid<1>()] = 1; }).over(5)(out); }).join();
  counting([&] { static_cast<void>((out + 1).to_vector()); });
  CHECK(faults == 1);
}

}  // namespace
}  // namespace onepass::test
