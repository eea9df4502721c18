#include <array>
#include <cmath>

#include "support/test.hpp"

namespace onepass::test {
namespace {

using Long = Expr<std::int64_t>;

/// Whole warps, a last warp that is not full, and warps that lie in rows or across them.
constexpr std::array<std::array<int, 3>, 6> block_shapes{
    {{96, 1, 1}, {45, 1, 1}, {1, 1, 1}, {64, 2, 2}, {5, 3, 7}, {16, 4, 1}}};

Long number_in_block() {
  const auto [x, y, z] = thread_idx();
  return (z * block_dim().y + y) * block_dim().x + x;
}

Long number_in_launch() {
  const auto [x, y, z] = block_dim();
  return block_idx().x * x * y * z + number_in_block();
}

/// What each of `count` threads gives, for each of `rows` rows.
Values by_thread(int rows, int count, const std::function<Exact(int row, int thread)>& f) {
  Values values;
  for (int row = 0; row < rows; ++row) {
    for (int thread = 0; thread < count; ++thread) values.push_back(f(row, thread));
  }
  return values;
}

TEST_CASE("a sum by shuffles, and one over the block") {
  const auto add = jit([](View<const int> values, View<int> by_warp, View<int> by_block) {
    Expr<int> total = values[grid<1>()];
    const auto whole = block_sum(total);
    for (int step = 16; step > 0; step /= 2) total += shuffle_down(total, step);
    if_(thread_idx().x % 32 == 0, [&] { by_warp[grid<1>() / 32] = total; });
    if_(thread_idx().x == 0, [&] { by_block[block_idx().x] = whole; });
  });
  auto by_warp = zeros<int>({2}), by_block = zeros<int>({1});
  add[{1, 64}](arange<int>(64), by_warp, by_block);
  CHECK(holds(by_warp, {496, 1520}));
  CHECK(holds(by_block, {2016}));
}

TEST_CASE("shuffles and votes in blocks of every shape, with and without lanes that return") {
  constexpr int rows = 12;
  const auto kernel = jit([](View<std::int64_t, 2> out, Expr<int> gap, Expr<int> by) {
    const Long t = number_in_block();
    if_(t % gap == 3, return_);
    const Long lane = lane_id();
    const std::array<Long, rows> results{lane,
                                         shuffle(t, 3),
                                         shuffle(t, 5 * lane - 7),
                                         shuffle(t, by),
                                         shuffle_up(t, 2),
                                         shuffle_down(t, 9),
                                         shuffle_down(t, by),
                                         shuffle_xor(t, 17),
                                         shuffle_xor(t, lane + by),
                                         ballot(t % 3 == 0),
                                         warp_any(t == 35),
                                         warp_all(t != 3 && t < 70)};
    for (int row = 0; row < rows; ++row) out(row, number_in_launch()) = results[row];
  });
  for (const auto& shape : block_shapes) {
    for (const auto& numbers : {std::pair(1, 37), std::pair(7, 4)}) {
      const int gap = numbers.first, by = numbers.second;
      const int size = shape[0] * shape[1] * shape[2];
      const auto expected = [&](int row, int thread) -> Exact {
        const int t = thread % size, lane = t % 32, first = t - lane;
        const auto is_there = [&](int other) {
          return other >= 0 && other < 32 && first + other < size && (first + other) % gap != 3;
        };
        const auto from = [&](int other) { return is_there(other) ? first + other : t; };
        const auto lanes = [&](const auto& condition) {
          std::uint32_t bits = 0;
          for (int i = 0; i < 32; ++i) bits |= is_there(i) && condition(first + i) ? 1U << i : 0;
          return bits;
        };
        if (!is_there(lane)) return -1;
        return std::array<std::int64_t, rows>{
            lane,
            from(3),
            from((5 * lane - 7) & 31),
            from(by % 32),
            from(lane - 2),
            from(lane + 9),
            from(lane + by),
            from(lane ^ 17),
            from(lane ^ (lane + by)),
            lanes([](int u) { return u % 3 == 0; }),
            lanes([](int u) { return u == 35; }) != 0,
            lanes([](int u) { return u == 3 || u >= 70; }) == 0}[row];
      };
      CAPTURE(size);
      CAPTURE(gap);
      auto out = full<std::int64_t>({rows, std::int64_t{2} * size}, -1);
      kernel[{2, {shape[0], shape[1], shape[2]}}](out, gap, by);
      CHECK(holds(out, by_thread(rows, 2 * size, expected)));
    }
  }
}

TEST_CASE("sums, extremes and scans leave out the threads that have returned") {
  constexpr int rows = 8;
  const auto kernel = jit([](View<const int> values, View<const bool> stays, View<int, 2> out) {
    const Long i = number_in_launch();
    if_(!stays[i], return_);
    const auto x = values[i];
    const std::array results{
        warp_sum(x),  warp_min(x),  warp_max(x),   block_sum(x),
        block_min(x), block_max(x), block_scan(x), block_scan(x, {.exclusive = true})};
    for (int row = 0; row < rows; ++row) out(row, i) = results[row];
  });
  for (const auto& shape : block_shapes) {
    const int size = shape[0] * shape[1] * shape[2];
    const Values values = random_values(DType::int16, std::int64_t{4} * size, 3);
    const Values chance = random_values(DType::uint8, std::int64_t{4} * size, 4);
    // In the four blocks: all threads, the first few, a random third, and all but the first warp.
    const Values stays = by_thread(4, size, [&](int block, int t) {
      return std::array{true, t < 7, chance[t] < 85, t >= 32}[block];
    });
    const auto expected = [&](int row, int i) -> Exact {
      if (stays[i] == 0) return -1;
      const int first = i - (row < 3 ? i % size % 32 : i % size);
      const int end =
          row >= 6 ? i + 7 - row : std::min(first + (row < 3 ? 32 : size), i - i % size + size);
      Values group;
      for (int other = first; other < end; ++other) {
        if (stays[other] != 0) group.push_back(values[other]);
      }
      if (row >= 6 || row % 3 == 0) return std::accumulate(group.begin(), group.end(), Exact{0});
      return row % 3 == 1 ? std::ranges::min(group) : std::ranges::max(group);
    };
    CAPTURE(size);
    auto out = full<int>({rows, std::int64_t{4} * size}, -1);
    kernel[{4, {shape[0], shape[1], shape[2]}}](array_of(DType::int32, values),
                                                array_of(DType::bool_, stays), out);
    CHECK(holds(out, by_thread(rows, 4 * size, expected)));
  }
}

TEST_CASE_TEMPLATE("each element type travels between lanes", T, bool, std::int8_t, std::uint16_t,
                   std::uint64_t, double, std::complex<float>, std::complex<double>) {
  using Sum = decltype(T{} + T{});
  const auto kernel = jit([](View<const T> in, View<T, 2> moved, View<Sum, 2> sums) {
    const Long t = thread_idx().x;
    moved(0, t) = shuffle_xor(in[t], 1);
    moved(1, t) = shuffle(in[t], t * t);
    static_assert(std::is_same_v<decltype(block_sum(in[t])), Expr<Sum>>);
    sums(0, t) = block_sum(in[t]);
    sums(1, t) = block_scan(in[t]);
    if constexpr (std::is_arithmetic_v<T>) {
      moved(2, t) = block_min(in[t]);
      moved(3, t) = block_max(in[t]);
    }
  });
  constexpr int count = 58;
  const auto value = [](int t) {
    const int n = t * 37 % 101 - 50;
    if constexpr (std::is_same_v<T, bool>) {
      return n > 0;
    } else if constexpr (std::is_arithmetic_v<T>) {
      return static_cast<T>(n);
    } else {
      return T(static_cast<float>(n), static_cast<float>(t));
    }
  };
  std::array<T, count> in{};
  std::array<T, 4 * count> moved{}, expected_moved{};
  std::array<Sum, 2 * count> sums{}, expected_sums{};
  Sum total{};
  for (int t = 0; t < count; ++t) {
    const int source = t / 32 * 32 + t * t % 32;
    in[t] = value(t);
    expected_moved[t] = value(t ^ 1);
    expected_moved[count + t] = value(source < count ? source : t);
    expected_sums[count + t] = total += in[t];
  }
  std::fill_n(expected_sums.begin(), count, total);
  if constexpr (std::is_arithmetic_v<T>) {
    std::fill_n(&expected_moved[2 * count], count, std::ranges::min(in));
    std::fill_n(&expected_moved[3 * count], count, std::ranges::max(in));
  }
  kernel[{1, count}](Span(in.data(), {count}), Span(moved.data(), {4, count}),
                     Span(sums.data(), {2, count}));
  CHECK(moved == expected_moved);
  CHECK(sums == expected_sums);
}

TEST_CASE("floats are added in the documented order, and NaN wins a minimum or maximum") {
  const auto kernel = jit(
      [](View<const float> values, View<float, 2> out) {
        const Long i = grid<1>();
        if_(i >= values.size(), return_);
        out(0, i) = block_sum(values[i]);
        out(1, i) = block_min(where(i == 77, not_a_number, values[i]));
        out(2, i) = warp_max(where(i == 40, not_a_number, -0.0));
        out(3, i) = block_sum(-0.0F);
      },
      {.fast_math = true});
  for (const int count : {1024, 83}) {
    const Values values = random_values(DType::float32, count, 8);
    float total = 0;
    for (int first = 0; first < count; first += 32) {
      std::array<float, 32> lanes{};
      for (int i = first; i < std::min(first + 32, count); ++i)
        lanes[i - first] = static_cast<float>(values[i]);
      for (int step = 16; step > 0; step /= 2) {
        for (int lane = 0; lane < step; ++lane) lanes[lane] += lanes[lane + step];
      }
      total += lanes[0];
    }
    auto out = zeros<float>({4, count});
    kernel[{1, 1024}](array_of(DType::float32, values), out);
    CHECK(holds(out, by_thread(4, count, [&](int row, int t) {
                  return std::array<Exact, 4>{total, not_a_number,
                                              t / 32 == 1 ? not_a_number : -0.0, -0.0}[row];
                })));
  }
}

TEST_CASE("over() has warps of 32 threads along x") {
  const auto row_sums = jit([](View<const int, 2> in, View<int> sums, View<int, 2> lanes) {
    const auto [x, y] = grid<2>();
    const auto part = warp_sum(in(y, x));
    lanes(y, x) = lane_id();
    if_(lane_id() == 0, [&] { sums[y] += part; });
  });
  for (const auto& size : {std::pair(300, 1), std::pair(5, 11), std::pair(64, 8), {70, 3}}) {
    const int width = size.first, height = size.second;
    const auto in = arange<int>(std::int64_t{width} * height).reshape({height, width});
    auto sums = zeros<int>({height});
    auto lanes = zeros<int>({height, width});
    row_sums.over(width, height)(in, sums, lanes);
    CHECK(holds(sums, by_thread(1, height, [&](int, int y) {
                  return Exact(width) * (2 * y * width + width - 1) / 2;
                })));
    CHECK(holds(lanes, by_thread(height, width, [](int, int x) { return x % 32; })));
  }
  auto a = zeros<int>({1});
  CHECK_RAISES(LaunchError, "over()", jit([](View<int> v) { v[0] = block_sum(1); }).over(1)(a));
}

TEST_CASE("each warp may go its own way through branches and loops") {
  const auto kernel = jit([](View<const int> trips, View<int> out) {
    const Long t = number_in_block();
    Expr<int> total = 0;
    if_(t < 32, [&] { total = warp_sum(t); }, [&] { total = -warp_max(t); });
    // The compiler cannot know that the lanes of a warp agree on this count.
    for_(0, trips[t], [&](auto i) {
      if_(trips[t] + i == 4, continue_);
      total += shuffle_xor(t, 1) * warp_sum(i);
    });
    Expr<int> left = t;
    while_([&] { return warp_any(left > 0); }, [&] { left /= 2, ++total; });
    out[t] = total + block_sum(total % 7);
  });
  constexpr int count = 128;
  constexpr std::array trips{2, 0, 3, 5};
  Values expected = by_thread(1, count, [&](int, int t) {
    const int warp = t / 32;
    constexpr std::array counted{1, 0, 2, 10};
    constexpr std::array halvings{5, 6, 7, 7};
    return (warp == 0 ? 496 : -32 * warp - 31) + (t ^ 1) * 32 * counted[warp] + halvings[warp];
  });
  Exact rest = 0;
  for (const Exact total : expected) rest += std::fmod(total, 7);
  for (Exact& total : expected) total += rest;
  for (const int width : {128, 32, 8}) {
    auto out = zeros<int>({count});
    kernel[{1, {width, count / width}}](
        array_of(DType::int32, by_thread(4, 32, [&](int warp, int) { return trips[warp]; })), out);
    CHECK(holds(out, expected));
  }
}

TEST_CASE("sums over a block in a loop, while one warp after another returns") {
  const auto kernel = jit([](View<int> out) {
    const Long t = thread_idx().x;
    for_(0, 9, [&](auto i) {
      if_(t < 20 * i, return_);
      out[grid<1>()] += block_sum(1) + block_scan(1, {.exclusive = true});
    });
  });
  auto out = zeros<int>({300});
  kernel[{3, 100}](out);
  CHECK(holds(out, by_thread(3, 100, [](int, int t) {
                int total = 0;
                for (int gone = 0; gone <= t; gone += 20) total += (100 - gone) + (t - gone);
                return total;
              })));
}

TEST_CASE("lanes that skip a warp operation may return later") {
  const auto kernel = jit([](View<int> out, Expr<int> n) {
    const Long t = thread_idx().x;
    if_(t < n, [&] { out[t] = warp_sum(1); }, return_);
    if_(t % 2 == 0, [&] { out[t] += 100 * warp_sum(1); });
    return_();
  });
  auto out = zeros<int>({64});
  kernel[{1, 64}](out, 38);
  CHECK(holds(out, by_thread(1, 64, [](int, int t) {
                return t >= 38 ? 0 : (t < 32 ? 32 : 6) * (t % 2 == 0 ? 51 : 1);
              })));
}

TEST_CASE("a warp operation that only some lanes reach is an error, not a hang") {
  using Body = std::function<void(Expr<bool> is_low, Expr<int> & x)>;
  const std::vector<Body> bodies{
      [](auto is_low, auto& x) { if_(is_low, [&] { x = shuffle_down(x, 1); }); },
      [](auto is_low, auto& x) { if_(is_low, [&] { x = warp_sum(x); }, [&] { x = warp_sum(x); }); },
      [](auto is_low, auto& x) { for_(0, 2 + is_low, [&](auto) { x = ballot(x > 0); }); },
      [](auto is_low, auto& x) {
        if_(is_low, sync_warp);
        x = block_sum(x);
      },
      [](auto is_low, auto&) {
        if_(is_low, sync_warp);
        sync_threads();
      },
  };
  for (const Body& body : bodies) {
    const auto kernel = jit([&](View<int> out, Expr<int> limit) {
      Expr<int> x = grid<1>();
      body(grid<1>() < limit, x);
      out[grid<1>()] = x;
    });
    auto out = zeros<int>({128});
    CHECK_NOTHROW(kernel[{2, 64}](out, 96), synchronize());
    CHECK_RAISES(LaunchError, "only some lanes", kernel[{2, 64}](out, 97), synchronize());
  }
  auto out = zeros<int>({64});
  const auto first_warp =
      jit([](View<int> v) { if_(thread_idx().x < 32, [&] { v[grid<1>()] = block_sum(1); }); });
  CHECK_RAISES(LaunchError, "reach a barrier", first_warp[{1, 64}](out), synchronize());
}

TEST_CASE("a branch on the thread's index needs no check if it is at the edge of a warp") {
  const auto source = [](const std::function<Expr<bool>(Long)>& condition) {
    return jit([&](View<int> out) {
             if_(condition(thread_idx().x), [&] { out[grid<1>()] = warp_sum(1); });
           })
        .source(Target::interpreter);
  };
  const auto is_checked = [&](const auto& condition) {
    return source(condition).find("reconverge") != std::string::npos;
  };
  CHECK(!is_checked([](auto t) { return t < 32; }));
  CHECK(!is_checked([](auto t) { return t > 63; }));
  CHECK(!is_checked([](auto t) { return cast<int>(t) / 32 == 1; }));
  CHECK(!is_checked([](auto t) { return warp_any(t == 5); }));
  CHECK(is_checked([](auto t) { return t <= 32; }));
  CHECK(is_checked([](auto t) { return t / 16 == 1; }));
}

TEST_CASE("a value that is read out of range is an error once it is shared") {
  const auto kernel = jit([](View<const int> in, View<int> out) {
    const auto total = block_sum(in[grid<1>()]);
    if_(grid<1>() == 0, [&] { out[0] = total; });
  });
  auto out = zeros<int>({1});
  CHECK_RAISES(IndexError, "index 40", kernel[{1, 41}](arange<int>(40), out), synchronize());
  const auto next =
      jit([](View<const int> in, View<int> v) { v[grid<1>()] = shuffle_down(in[grid<1>()], 1); });
  auto moved = zeros<int>({8});
  CHECK_RAISES(IndexError, "index 7", next.over(8)(arange<int>(7), moved), synchronize());
  CHECK_RAISES(TraceError, "warp_sum has no meaning in vectorize",
               vectorize<int(int)>([](Expr<int> x) { return warp_sum(x); }));
}

TEST_CASE("sync_warp orders shared memory within a warp, and no further") {
  const auto rotation = [](bool syncs, int span) {
    return jit([=](View<int> out) {
      auto cells = shared<int>(64);
      const Long t = thread_idx().x;
      Expr<int> x = t + block_max(0);
      cells[t] = 0;
      for_(0, 3, [&](auto) {
        cells[t] = x;
        syncs ? sync_warp() : static_cast<void>(warp_any(true));
        x = cells[t / span * span + (t + 1) % span];
        sync_warp();
      });
      out[t] = x;
    });
  };
  auto out = zeros<int>({64});
  rotation(true, 32)[{1, 64}](out);
  CHECK(
      holds(out, by_thread(2, 32, [](int warp, int lane) { return 32 * warp + (lane + 3) % 32; })));
  if (fuses()) return;
  CHECK_RAISES(LaunchError, "a race: thread (0, 0, 0) reads element 1 of shared array 1",
               rotation(false, 32)[{1, 64}](out));
  CHECK_RAISES(LaunchError, "a race", rotation(true, 64)[{1, 64}](out));
}

TEST_CASE("a block has a least and a greatest half") {
  const auto range = jit([](View<const float16> x, View<float16> out) {
    out[grid<1>()] = block_max(x[grid<1>()]) - block_min(x[grid<1>()]);
  });
  auto out = zeros<float16>({70});
  range[{1, 70}]((arange<int>(70) - 9).astype<float16>(), out);
  CHECK(all(out == 69).item());
}

}  // namespace
}  // namespace onepass::test
