// On the CPU, accesses that lie close together in each lane are moved as one and transposed, and
// loops along rows are unrolled for that. Seeded kernels are compared with the same plain loops.
#include <random>

#include "support/test.hpp"

namespace onepass::test {
namespace {

/// A kernel copies and adds among the fields of records, which each thread finds by one of several
/// ways.
template <class T, int fields>
void check_records(std::mt19937& dice) {
  using Record = Vec<T, fields>;
  struct Step {
    unsigned to, from;
    bool reads_input;
  };
  std::vector<Step> steps(1 + dice() % (2UL * fields));
  for (Step& step : steps)
    step = {unsigned(dice() % fields), unsigned(dice() % fields), dice() % 2 == 0};
  const int count = 150, way = static_cast<int>(dice() % 4), skipped = dice() % 2 == 0 ? 7 : 1000;
  const auto place = [&](auto i) {
    return way == 0 ? i : way == 1 ? count - 1 - i : i * 7 % count;
  };
  const auto run = [&](auto i, const auto& in, auto& out) {
    for (const auto [to, from, reads_input] : steps) {
      if (reads_input) out[place(i)][to] = in[place(i)][from];
      if (!reads_input) out[place(i)][to] = (out[place(i)][from] + 1) / 2;
    }
  };

  std::vector<Record> in(count), out(count);
  for (int i = 0; i < count * fields; ++i) {
    in[i / fields][i % fields] = static_cast<T>(dice() % 100);
    out[i / fields][i % fields] = static_cast<T>(dice() % 100);
  }
  std::vector<Record> expected = out;
  for (int i = 0; i < count; ++i) {
    if (i % skipped != 3) run(i, in, expected);
  }
  jit([&](View<const Record> from, View<Record> to) {
    if (skipped < count) if_(grid<1>() % skipped == 3, [] { return_(); });
    if (skipped >= count) if_(grid<1>() == 3, [] { return_(); });
    run(grid<1>(), from, to);
  }).over(count)(in, out);
  CHECK(out == expected);
}

TEST_CASE("fields of records are read and written in the order of the code" * sweep) {
  std::mt19937 dice(1);
  for (int round = 0; round < 5; ++round) {
    check_records<float, 2>(dice);
    check_records<float, 3>(dice);
    check_records<int, 7>(dice);
    check_records<float, 21>(dice);
    check_records<double, 3>(dice);
    check_records<std::int64_t, 9>(dice);
    check_records<std::uint8_t, 3>(dice);
    check_records<std::int16_t, 5>(dice);
    check_records<float16, 4>(dice);
    check_records<bool, 4>(dice);
  }
}

template <class T>
void check_row_loop(int first, int ahead, bool is_in_place) {
  constexpr int rows = 37, columns = 53;
  const auto run = [&](auto level, auto i, const auto& read, const auto& write) {
    level = (level + read(i) + read(i + ahead)) / 2;
    write(i, level);
    return level;
  };
  const Array<T> start = integers<int>(0, 100, {rows, columns}, 1).astype<T>();
  const std::vector<T> in = start.to_vector();
  std::vector<T> expected = in;
  const int end = columns - std::max(ahead, 0);
  for (int row = 0; row < rows; ++row) {
    T level = 0;
    for (int i = first; i < end; ++i) {
      level = run(
          level, i, [&](int at) { return (is_in_place ? expected : in)[row * columns + at]; },
          [&](int at, T x) { expected[row * columns + at] = x; });
    }
  }
  Array<T> out = start;
  jit([&](View<const T, 2> from, View<T, 2> to, Expr<int> last) {
    const auto row = grid<1>();
    Expr<T> level = 0;
    for_(first, last, [&](auto i) {
      level = run(
          level, i, [&](auto at) { return is_in_place ? Expr<T>(to(row, at)) : from(row, at); },
          [&](auto at, auto x) { to(row, at) = x; });
    });
  }).over(rows)(start, out, end);
  CHECK(out.to_vector() == expected);
}

TEST_CASE("a loop along each thread's row sees its own earlier writes" * sweep) {
  for (const bool is_in_place : {false, true}) {
    check_row_loop<float>(0, 0, is_in_place);
    check_row_loop<double>(2, -2, is_in_place);
    check_row_loop<std::uint8_t>(1, 3, is_in_place);
  }
}

TEST_CASE("a loop along a row fails at the first index outside it") {
  const auto copy = jit([](View<const float, 2> in, View<float, 2> out, Expr<int> first) {
    for_(first, out.shape(1), [&](auto i) { out(grid<1>(), i) = in(grid<1>(), i); });
  });
  const auto fails = [&](const Shape& shape, int first) {
    auto out = zeros<float>({32, 64});
    copy.over(32)(ones<float>(shape), out, first);
    return out.to_vector();
  };
  CHECK_RAISES(IndexError, "index 41 is outside the extent 41 of axis 1", fails({32, 41}, 0));
  CHECK_RAISES(IndexError, "index -3 is outside", fails({32, 64}, -3));
  CHECK_RAISES(IndexError, "outside the extent 20 of axis 0", fails({20, 64}, 0));
}

TEST_CASE("an index that is wrapped or clamped reads the right elements") {
  const auto neighbours = jit([](View<const int> x, Expr<int> by, View<int, 2> out) {
    const auto i = grid<1>();
    out(0, i) = x[mod(i + by, x.size())];
    out(1, i) = x[clip(i + by, 0, x.size() - 1)];
    out(2, i) = (i + by) % x.size();
  });
  constexpr int count = 101;
  for (const int by : {-202, -101, -1, 0, 7, 101, 150}) {
    auto out = zeros<int>({3, count});
    neighbours.over(count)(arange<int>(count), by, out);
    std::vector<int> expected(3 * count);
    for (int i = 0; i < count; ++i) {
      expected[i] = (i + by + 2 * count) % count;
      expected[count + i] = std::clamp(i + by, 0, count - 1);
      expected[2 * count + i] = (i + by) % count;
    }
    CHECK(out.to_vector() == expected);
  }
}

}  // namespace
}  // namespace onepass::test
