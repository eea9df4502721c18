// `+=` and the like on elements that threads may share, and races on arguments.
#include "support/test.hpp"

namespace onepass::test {
namespace {

bool is_on_interpreter() { return default_target() == Target::interpreter; }

TEST_CASE("updates that collide all count") {
  const auto histogram = jit([](View<const int> x, View<int> h) { h[x[grid<1>()]] += 1; });
  auto bins = zeros<int>({2});
  histogram.over(1000)(arange<int>(1000) % 2, bins);
  CHECK(holds(bins, {500, 500}));

  auto total = zeros<int>({1});
  jit([](View<int> sum) { sum[0] += 1; }).over(1000)(total);
  CHECK(holds(total, {1000}));
}

TEST_CASE("histograms are right with replicas and without, on many threads") {
  const auto histogram = jit([](View<const int> x, View<float> h) { h[x[grid<1>()]] += 0.5; });
  const int count = default_target() == Target::cpu ? 300'000 : 3000;
  // Neighbours collide in threes, and the largest histogram is too large for a replica.
  for (const int bins : {5, 1000, 100'000}) {
    std::vector<float> expected(bins, 1);
    for (int i = 0; i < count; ++i) expected[i / 3 * 7 % bins] += 0.5F;
    auto h = ones<float>({bins});
    histogram.over(count)(arange<int>(count) / 3 * 7 % bins, h);
    CHECK(h.to_vector() == expected);
  }
}

TEST_CASE("a replica changes nothing between or beyond the elements of its view") {
  const auto count = jit([](View<int> h) { h[grid<2>().x % 3] += grid<2>().y; });
  std::vector<int> memory(6, 100);
  count.over(300, 40)(Span(memory.data(), {3}, {2}));
  count.over(300, 40)(Span(memory.data() + 5, {3}, {-2}));
  CHECK(memory == std::vector<int>(6, 100 + 100 * 780));
  CHECK_RAISES(IndexError, "index 2", count.over(300, 40)(Span(memory.data(), {2})), synchronize());
}

template <class T>
void check_integer_updates() {
  constexpr int threads = 101;
  const auto kernel = jit([](View<T> cells, View<T> sums) {
    const auto t = thread_idx().x;
    const auto memory = shared<T>(5);
    if_(t < 5, [&] { memory[t] = cells[t]; });
    sync_threads();
    for (const View<T>& view : {memory, cells}) {
      ++view[0];
      view[1] -= t;
      view[2] &= ~(1 << t % 3);
      view[3] |= 1 << t % 6;
      view[4] ^= t;
    }
    sums[0] += t;
    sync_threads();
    if_(t < 5, [&] { cells[5 + t] = memory[t]; });
  });
  auto cells = full<T>({10}, 77);
  auto sums = zeros<T>({1});
  kernel[{1, threads}](cells, sums);
  const std::vector<T> half{static_cast<T>(77 + threads), static_cast<T>(77 - 5050), 72, 127,
                            77 ^ 100};
  CHECK(cells(slice(0, 5)).to_vector() == half);
  CHECK(cells(slice(5, 10)).to_vector() == half);
  CHECK(sums.item() == static_cast<T>(5050));
}

TEST_CASE("updates work on integers of every width, in arguments and shared memory") {
  check_integer_updates<std::int8_t>();
  check_integer_updates<std::uint16_t>();
  check_integer_updates<std::uint32_t>();
  check_integer_updates<std::int64_t>();
}

TEST_CASE("updates work on bools, complex numbers and tiny floats, and round as C++ does") {
  using Complex = std::complex<float>;
  const auto kernel = jit([](View<bool> any, View<bool> flags, View<Complex> z, View<int> whole,
                             View<float> tiny, Expr<double> step) {
    const auto i = grid<1>();
    any[i % 2] |= i == 42;
    flags[0] ^= i < 7;
    flags[1] += i % 3;
    z[0] -= make_complex(1.0F, cast<float>(i));
    z[1] += 2;
    whole[0] += step;
    tiny[0] += std::numeric_limits<float>::denorm_min();
  });
  auto any = zeros<bool>({2});
  auto flags = zeros<bool>({2});
  auto z = zeros<Complex>({2});
  auto whole = zeros<int>({1});
  auto tiny = zeros<float>({1});
  kernel.over(100)(any, flags, z, whole, tiny, 2.75);
  CHECK(holds(any, {1, 0}));
  CHECK(holds(flags, {1, 1}));
  CHECK(z.to_vector() == std::vector<Complex>{{-100, -4950}, {200, 0}});
  CHECK(holds(whole, {200}));
  CHECK(tiny.item() == 100 * std::numeric_limits<float>::denorm_min());
}

TEST_CASE("an update gives each thread a value of its own") {
  const auto list = jit([](View<int> count, View<int> before, View<int> after) {
    const auto i = grid<1>();
    if_(i % 3 == 0, [&] {
      before[count[0]++] = 1;
      after[(count[1] += 2) / 2 - 1] = 1;
    });
  });
  auto count = zeros<int>({2});
  auto before = zeros<int>({100});
  auto after = zeros<int>({100});
  list.over(300)(count, before, after);
  CHECK(holds(count, {100, 200}));
  CHECK(holds(sum(before + after), {200}));
}

using Body = std::function<void(const View<int>& a, const Expr<std::int64_t>& i)>;

/// For the made-up launch of `source`, in which every size is 256.
bool is_atomic(const Body& body) {
  const auto kernel = jit([&](View<int> a) { body(a, grid<1>()); });
  return kernel.source(Target::interpreter).find("atomic") != std::string::npos;
}

TEST_CASE("updates stay plain where no two threads meet") {
  const std::vector<Body> bodies{
      [](auto a, auto i) { a[i] += 1; },
      [](auto a, auto i) { a[a.size() - 1 - cast<int>(i)] -= 1; },
      [](auto a, auto i) { a[2 * i] += 1, a[2 * i + 1] += 1; },
      [](auto a, auto i) { if_(i < 100, [&] { a[i] += 1, a[i + 100] += 1; }); },
      [](auto a, auto i) { if_(i == 7, [&] { a[0] += 1; }); },
      [](auto a, auto i) { if_(i % 2 == 0, [&] { a[i / 2] += 1; }); },
      [](auto a, auto i) { a[mod(i, 16) * 16 + (i >> 4)] += 1; },
      [](auto a, auto i) { for_(0, 4, [&](auto j) { a[i * 4 + j] += 1; }); },
      [](auto a, auto i) { for_(i * 4, i * 4 + 4, [&](auto j) { a[j] += 1; }); },
      [](auto a, auto i) { for_(i, 9999, grid_size<1>(), [&](auto j) { a[j] += 1; }); },
      [](auto a, Expr<int> i) {
        while_([&] { return i < 9999; }, [&] { a[i] += 1, i += grid_size<1>(); });
      },
      [](auto a, auto) { a[block_idx().x * block_dim().x + thread_idx().x] += 1; },
      [](auto a, auto) { if_(thread_idx().x == 0, [&] { a[block_idx().x] += 1; }); },
      [](auto a, auto i) {
        if_(i >= 16 || grid<2>().y >= 16, [] { return_(); });
        a[grid<2>().y * 16 + i] += 1;
      },
      [](auto a, auto i) {
        const auto tile = shared<int>(64);
        const auto t = thread_idx().x;
        for (int step = 1; step < 8; step *= 2) {
          tile[2 * step * t] += 1;
          sync_threads();
        }
        a[i] = tile[t];
      },
  };
  for (std::size_t i = 0; i < bodies.size(); ++i) CHECK_MESSAGE(!is_atomic(bodies[i]), i);
}

TEST_CASE("updates are atomic where threads may meet") {
  const std::vector<Body> bodies{
      [](auto a, auto i) { a[i / 2] += 1; },
      [](auto a, auto i) { a[i % 100] += 1; },
      [](auto a, auto i) { a[i] += 1, a[i + 1] += 1; },
      [](auto a, auto i) { a[i] += 1, a[255 - i] += 1; },
      [](auto a, auto i) { a[cast<std::uint8_t>(2 * i)] += 1; },
      [](auto a, auto i) { a[minimum(i, 254)] += 1; },
      [](auto a, auto i) { if_(i < 101, [&] { a[i] += 1, a[i + 100] += 1; }); },
      [](auto a, auto i) { if_(i < 2 || i == 7, [&] { a[0] += 1; }); },
      [](auto a, auto i) { for_(0, 5, [&](auto j) { a[i * 4 + j] += 1; }); },
      [](auto a, auto i) { for_(i, 9999, 255, [&](auto j) { a[j] += 1; }); },
      [](auto a, Expr<std::uint8_t> i) { for_(0, 9, [&](auto) { a[i] += 1, i += 128; }); },
      [](auto a, auto) { a[thread_idx().x] += 1; },
      [](auto a, auto i) { a[i] += grid<2>().y; },
      [](auto a, auto i) { if_(i <= 16, [&] { a[grid<2>().y * 16 + i] += 1; }); },
      [](auto a, auto i) {
        const auto tile = shared<int>(64);
        for_(0, 3, [&](auto) {
          tile[thread_idx().x] += 1;
          sync_threads();
          tile[thread_idx().x + 1] += 1;
        });
        a[i] = tile[0];
      },
  };
  for (std::size_t i = 0; i < bodies.size(); ++i) CHECK_MESSAGE(is_atomic(bodies[i]), i);
}

TEST_CASE("one kernel is plain in one launch, and atomic in the next") {
  const auto kernel = jit([](View<int> a, Expr<int> width) {
    const auto [x, y] = grid<2>();
    a[y * width + x] += 1;
  });
  auto a = zeros<int>({64 * 4});
  kernel.over(64, 4)(a, 64);
  const Work work;
  kernel.over(32, 2)(a, 32);
  CHECK(work.compilations() == 0);
  kernel.over(64, 4)(a, 0);
  CHECK(holds(a(slice(63, 65)), {6, 1}));
}

TEST_CASE("the interpreter finds races on arguments, and names both threads and the element") {
  if (!is_on_interpreter()) return;
  auto a = arange<int>(8);
  const auto shift = jit([](View<int> v) { v[grid<1>()] = v[grid<1>() + 1]; });
  CHECK_RAISES(LaunchError,
               "thread (1, 0, 0) writes element 1 of argument 1, which thread (0, 0, 0) reads",
               shift.over(7)(a));
  const auto add_next = jit([](View<int> v) { v[grid<1>() / 2] += v[grid<1>() + 1]; });
  CHECK_RAISES(LaunchError, "a race", add_next.over(7)(a));

  const auto last_wins = jit([](Expr<int> row, View<int, 2> m) { m(row, 2) = block_idx().x; });
  std::vector<int> memory(12);
  CHECK_RAISES(
      LaunchError,
      "thread (4, 0, 0) writes element (1, 2) of argument 2, which thread (0, 0, 0) writes",
      last_wins[{2, 4}](1, Span(memory.data() + 2, {3, 4}, {-1, 3})));
}

TEST_CASE("a barrier orders the threads of one block only") {
  const auto reverse = jit([](View<int> v) {
    const auto value = v[v.size() - 1 - grid<1>()];
    sync_threads();
    v[grid<1>()] = value;
  });
  auto a = arange<int>(4);
  reverse[{1, 4}](a);
  CHECK(holds(a, {3, 2, 1, 0}));
  if (is_on_interpreter()) CHECK_RAISES(LaunchError, "a race", reverse[{2, 2}](a));
}

TEST_CASE(
    "the same value from all, a look at an atomic's element and a guarded read are no races") {
  const auto kernel = jit([](View<int> flag, View<int> most, View<int> v) {
    const auto i = grid<1>();
    flag[0] = 1;
    if_(i > most[0], [&] { atomic_max(most[0], i); });
    v[i] = where(i > 100, v[0], 5);
  });
  auto flag = zeros<int>({1});
  auto most = zeros<int>({1});
  auto v = zeros<int>({3});
  kernel.over(3)(flag, most, v);
  CHECK(holds(concatenate({flag, most, v}), {1, 2, 5, 5, 5}));
}

}  // namespace
}  // namespace onepass::test
