#include "support/test.hpp"

namespace onepass::test {
namespace {

TEST_CASE("threads that have returned do not count at a barrier") {
  const auto reverse = jit([](View<int, 2> out) {
    auto cells = shared<int>(128);
    const auto t = thread_idx().x;
    if_(t >= out.shape(1), return_);
    cells[t] = 10 * (t + 1);
    sync_threads();
    out(block_idx().x, t) = cells[out.shape(1) - 1 - t];
  });
  auto few = zeros<int>({1, 5});
  reverse[{1, 8}](few);
  CHECK(holds(few, {50, 40, 30, 20, 10}));

  auto many = zeros<int>({300, 77});
  reverse[{300, 128}](many);
  CHECK(holds(many, values_of(10 * (77 - arange<int>(300 * 77) % 77))));
}

TEST_CASE("a tiled matrix product, with barriers in a loop") {
  constexpr int tile = 8;
  const auto multiply =
      jit([](View<const double, 2> a, View<const double, 2> b, View<double, 2> c) {
        auto a_tile = shared<double>(tile, tile);
        auto b_tile = shared<double>(tile, tile);
        auto [x, y] = grid<2>();
        const auto t = thread_idx();
        Expr<double> sum = 0;
        for_(0, a.shape(1), tile, [&](auto k) {
          a_tile(t.y, t.x) = where(y < a.shape(0) && k + t.x < a.shape(1), a(y, k + t.x), 0);
          b_tile(t.y, t.x) = where(k + t.y < b.shape(0) && x < b.shape(1), b(k + t.y, x), 0);
          sync_threads();
          for_(0, tile, [&](auto j) { sum += a_tile(t.y, j) * b_tile(j, t.x); });
          sync_threads();
        });
        if_(y < c.shape(0) && x < c.shape(1), [&] { c(y, x) = sum; });
      });
  constexpr int rows = 19;
  constexpr int inner = 27;
  constexpr int columns = 21;
  const Values a = random_values(DType::int8, rows * inner, 1);
  const Values b = random_values(DType::int8, inner * columns, 2);
  Values expected(rows * columns);
  for (int i = 0; i < rows * columns; ++i) {
    for (int k = 0; k < inner; ++k)
      expected[i] += a[i / columns * inner + k] * b[k * columns + i % columns];
  }
  auto c = zeros({rows, columns});
  multiply[{{3, 3}, {tile, tile}}](array_of(DType::float64, a, {rows, inner}),
                                   array_of(DType::float64, b, {inner, columns}), c);
  CHECK(holds(c, expected));
}

TEST_CASE("a loop with barriers may end on what the block has computed") {
  const auto spread = jit([](View<int> rounds) {
    auto reached = shared<bool>(4, 3, 5);
    const auto [x, y, z] = thread_idx();
    auto history = local<std::complex<float>>(2);
    history[0] = make_complex(x, 0);
    Expr<int> count = 0;
    reached(z, y, x) = x + y + z == 0;
    sync_threads();
    while_([&] { return !reached(3, 2, 4); },
           [&] {
             const auto near = (x > 0 && reached(z, y, x - 1)) || (y > 0 && reached(z, y - 1, x)) ||
                               (z > 0 && reached(z - 1, y, x));
             sync_threads();
             if_(
                 near, [&] { reached(z, y, x) = true; },
                 [&] { history[0] += std::complex<float>(0, 1); });
             ++count;
             sync_threads();
           });
    rounds[(z * 3 + y) * 5 + x] = 100 * count + history[0].real() + 10 * history[0].imag();
  });
  Values expected;
  for (int t = 0; t < 60; ++t) {
    const int distance = t % 5 + t / 5 % 3 + t / 15;
    expected.push_back(900 + t % 5 + 10 * (t == 0 ? 9 : distance - 1));
  }
  auto rounds = zeros<int>({60});
  spread[{1, {5, 3, 4}}](rounds);
  CHECK(holds(rounds, expected));
}

TEST_CASE("a barrier that only some threads reach is an error, not a hang") {
  using Limited = Kernel<void(View<int>, Expr<int>)>;
  const std::vector<Limited> kernels{
      jit([](View<int> out, Expr<int> limit) {
        if_(grid<1>() < limit, sync_threads);
        out[grid<1>()] = 1;
      }),
      jit([](View<int> out, Expr<int> limit) {
        if_(grid<1>() < limit, sync_threads, sync_threads);
        out[grid<1>()] = 1;
      }),
      jit([](View<int> out, Expr<int> limit) {
        for_(0, 2 + (grid<1>() < limit), [](auto) { sync_threads(); });
        out[grid<1>()] = 1;
      }),
  };
  for (const Limited& kernel : kernels) {
    auto out = zeros<int>({128});
    kernel[{2, 64}](out, 64);
    CHECK(holds(out, repeated({1}, 128)));
    for (const int limit : {5, 96}) {
      CHECK_RAISES(LaunchError, "reach a barrier", kernel[{2, 64}](out, limit), synchronize());
    }
  }
}

TEST_CASE("the interpreter reports races and reads before a write" * doctest::skip(fuses())) {
  auto out = zeros<int>({8});
  const auto launch =
      [&](const std::function<void(View<int>, View<int>, Expr<std::int64_t>)>& body) {
        jit([&](View<int> view) { body(view, shared<int>(8), thread_idx().x); },
            {.name = "racy"})[{1, 8}](out);
      };
  CHECK_RAISES(LaunchError,
               "racy: a race: thread (1, 0, 0) writes element 0 of shared array 1, which thread "
               "(0, 0, 0) writes",
               launch([](auto, auto cells, auto t) { cells[0] = t; }));
  CHECK_RAISES(LaunchError, "which thread (0, 0, 0) reads", launch([](auto, auto cells, auto t) {
                 cells[t] = 1;
                 sync_threads();
                 cells[t] = cells[(t + 1) % 8];
               }));
  CHECK_RAISES(LaunchError, "atomically updates element 0", launch([](auto, auto cells, auto t) {
                 cells[t] = 0;
                 atomic_add(cells[0], 1);
               }));
  CHECK_RAISES(LaunchError, "reads element 0 of shared array 1 before anything is written",
               launch([](auto view, auto cells, auto t) { view[t] = cells[t]; }));
  CHECK_RAISES(LaunchError, "local array 1 before anything is written",
               launch([](auto view, auto, auto t) { view[t] = local<int>(2)[1]; }));
}

TEST_CASE("a thread that skips one pass of a barrier is found out") {
  const auto skip = jit([](View<int> out) {
    for_(0, 3, [&](auto i) {
      if_(grid<1>() == 0 && i == 0, continue_);
      sync_threads();
      out[grid<1>()] += i;
    });
  });
  auto out = zeros<int>({8});
  CHECK_RAISES(LaunchError, "reach a barrier", skip[{1, 8}](out), synchronize());
}

TEST_CASE("a guarded read of shared or local memory does not happen") {
  constexpr int count = 64;
  const auto bitonic_sort = jit([](View<int> values) {
    auto cells = shared<int>(count);
    auto half_filled = local<int>(2);
    const auto t = thread_idx().x;
    half_filled[0] = 0;
    cells[t] = values[t] + where(t % 2 == 1, 0, half_filled[t % 2]);
    for (int size = 2; size <= count; size *= 2) {
      for (int gap = size / 2; gap > 0; gap /= 2) {
        sync_threads();
        const auto partner = t ^ gap;
        if_(partner > t && ((t & size) == 0) == (cells[t] > cells[partner]),
            [&] { swap(cells[t], cells[partner]); });
      }
    }
    sync_threads();
    values[t] = cells[t];
  });
  Values expected = random_values(DType::int32, count, 5);
  Array values = array_of(DType::int32, expected).as<int>();
  bitonic_sort[{1, count}](values);
  std::ranges::sort(expected);
  CHECK(holds(values, expected));
}

}  // namespace
}  // namespace onepass::test
