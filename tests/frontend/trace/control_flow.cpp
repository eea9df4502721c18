#include <climits>
#include <utility>

#include "support/test.hpp"

namespace onepass::test {
namespace {

/// Runs `traced` on 0, 1, 2, ..., in vector bodies and tails, and compares it with `plain`.
template <class Traced, class Plain>
Verdict agrees(Traced traced, Plain plain) {
  constexpr int count = 203;
  Values expected;
  for (int x = 0; x < count; ++x) expected.push_back(plain(x));
  return holds(vectorize<int(int)>(traced)(arange<int>(count)), expected);
}

TEST_CASE("copies of a variable go their own ways") {
  const auto f = vectorize<std::tuple<int, int, int>(int)>([](auto x) {
    auto a = x;
    auto b = x;
    for_(0, 3, [&](auto) {
      a += 1;
      b *= 2;
    });
    return std::tuple{a, b, x};
  });
  for (const std::int64_t length : {std::int64_t{1}, large_length}) {
    const auto [a, b, x] = f(full({length}, 5));
    CHECK(holds(a, repeated({8}, length)));
    CHECK(holds(b, repeated({40}, length)));
    CHECK(holds(x, repeated({5}, length)));
  }
}

TEST_CASE("moves, swaps and increments do what they do for int") {
  const auto body = [](auto x, auto&& repeat) {
    decltype(x) a = 0;
    decltype(x) b = 1;
    repeat(x % 9, [&] {
      std::swap(a, b);
      auto fresh = std::move(a);
      a = fresh++;
      b += ++fresh;
    });
    return a * 100 + b--;
  };
  CHECK(agrees(
      [&](auto x) { return body(x, [](auto n, auto pass) { for_(0, n, [&](auto) { pass(); }); }); },
      [&](int x) {
        return body(x, [](int n, auto pass) {
          while (n-- > 0) pass();
        });
      }));
}

TEST_CASE("break_ and continue_ act on the innermost loop") {
  CHECK(agrees(
      [](auto x) {
        Expr<int> sum = 0;
        for_(0, 6, [&](auto i) {
          if_((x + i) % 3 == 0, continue_);
          for_(i, x % 11, [&](auto j) { if_(j * i > 12, break_, [&] { sum += j; }); });
          if_(sum > 40, break_);
          sum += 1;
        });
        return sum;
      },
      [](int x) {
        int sum = 0;
        for (int i = 0; i < 6; ++i) {
          if ((x + i) % 3 == 0) continue;
          for (int j = i; j < x % 11 && j * i <= 12; ++j) sum += j;
          if (sum > 40) break;
          sum += 1;
        }
        return sum;
      }));
}

TEST_CASE("for_ takes any step, and does not wrap round past its end") {
  const auto passes = vectorize<int(int, int, int)>([](auto begin, auto end, auto step) {
    Expr<int> count = 0;
    for_(begin, end, step, [&](auto) { ++count; });
    return count;
  });
  CHECK(holds(passes(Array<int>{0, 0, 10, 10, 5, INT_MAX - 5, INT_MIN + 5, INT_MIN, 0},
                     Array<int>{10, 9, 0, 0, 5, INT_MAX, INT_MIN, INT_MAX, 9},
                     Array<int>{3, 3, -4, 1, 1, 4, -4, INT_MAX, 0}),
              {4, 3, 3, 0, 0, 2, 2, 3, 0}));
}

TEST_CASE("a loop's bounds are read once, and its counter is a copy") {
  CHECK(agrees(
      [](auto x) {
        auto end = x % 5;
        for_(0, end, [&](auto i) {
          i += 10;
          end += i;
        });
        return end;
      },
      [](int x) { return x % 5 * 11 + x % 5 * (x % 5 - 1) / 2; }));
}

TEST_CASE("a function with loops can be called from another, under a branch") {
  const auto digits = vectorize<int(int)>([](auto n) {
    Expr<int> count = 0;
    while_([&] { return n; },
           [&] {
             n /= 10;
             ++count;
           });
    return count;
  });
  CHECK(agrees(
      [&](auto x) {
        Expr<int> result = -1;
        if_(x % 2 == 1, [&] { result = digits(x * x) + x; });
        return result;
      },
      [](int x) { return x % 2 == 1 ? static_cast<int>(std::to_string(x * x).size()) + x : -1; }));
}

TEST_CASE("the Mandelbrot set has the pixels of the plain loop") {
  constexpr int width = 157;
  constexpr int height = 41;
  const auto render = jit([](View<std::uint8_t, 2> image) {
    auto [x, y] = grid<2>();
    const auto c = make_complex(-2 + x * (3.0 / width), -1 + y * (2.0 / height));
    Expr<std::complex<double>> z = 0;
    Expr<std::uint8_t> count = 255;
    for_(0, 40, [&](auto i) {
      z = z * z + c;
      if_(norm(z) >= 4, [&] {
        count = i;
        break_();
      });
    });
    image(y, x) = count;
  });
  Values expected;
  for (int pixel = 0; pixel < width * height; ++pixel) {
    const int row = pixel / width;
    const std::complex c(-2 + pixel % width * (3.0 / width), -1 + row * (2.0 / height));
    int i = 0;
    for (std::complex z = c; i < 40 && z.real() * z.real() + z.imag() * z.imag() < 4; ++i)
      z = z * z + c;
    expected.push_back(i < 40 ? i : 255);
  }
  auto image = zeros<std::uint8_t>({height, width});
  render.over(width, height)(image);
  CHECK(holds(image, expected));
}

TEST_CASE("work moved into a loop's previous pass keeps its bits") {
  // `step` gives the next state, and `leaves` ends the loop on it.
  const auto check = [](auto step, auto leaves) {
    const auto traced = vectorize<std::tuple<int, float>(float)>([&](auto c) {
      auto x = c;
      Expr<float> y = 0.5F;
      Expr<int> passes = 0;
      for_(0, 30, [&](auto) {
        step(x, y, c);
        if_(leaves(x, y), break_);
        ++passes;
      });
      return std::tuple{passes, x};
    });
    const Array<float> inputs = linspace<float>(-1.5, 0.5, 301);
    Values passes;
    Values states;
    for (const float c : inputs.to_vector()) {
      float x = c;
      float y = 0.5F;
      int count = 0;
      for (; count < 30; ++count) {
        step(x, y, c);
        if (leaves(x, y)) break;
      }
      passes.push_back(count);
      states.push_back(x);
    }
    // Read one at a time, so that the first kernel has no use for `x` after its loop.
    CHECK(holds(std::get<0>(traced(inputs)), passes));
    CHECK(holds(std::get<1>(traced(inputs)), states));
  };
  const auto escapes = [](auto x, auto y) { return x * x + y * y > 4; };
  check(
      [](auto& x, auto& y, auto c) {
        auto product = x * y;
        x = x * x - y * y + c;
        y = product + product;
      },
      escapes);
  check([](auto& x, auto& y, auto c) { x = std::exchange(y, x * y + c); }, escapes);
  check(
      [](auto& x, auto& y, auto c) {
        y = (x - y) * c;
        x = c + 1;
      },
      [](auto, auto y) { return y > 1; });
}

TEST_CASE("a named element is a variable, and swap exchanges elements") {
  const auto shuffle = jit([](View<int, 2> rows) {
    const auto i = grid<1>();
    auto before = rows(i, 0);
    rows(i, 0) = 7;
    before += 1;
    swap(rows(i, 0), rows(i, 1));
    swap(before, rows(i, 2));
    rows(i, 3) = rows(i, 4) = before + rows(i, 4)++;
  });
  Array rows = array_of(DType::int32, repeated({1, 3, 5, 0, 10}, 5 * 67), {67, 5}).as<int>();
  shuffle.over(67)(rows);
  CHECK(holds(rows, repeated({3, 7, 2, 15, 15}, 5 * 67)));
}

TEST_CASE("each thread has its own local array") {
  constexpr int length = 6;
  const auto sort_rows = jit([](View<float, 2> rows) {
    const auto row = grid<1>();
    auto sorted = local<float>(2, 1, length);
    for_(0, length, [&](auto i) {
      auto j = i;
      while_([&] { return j > 0 && sorted(1, 0, j - 1) > rows(row, i); },
             [&] {
               sorted(1, 0, j) = sorted(1, 0, j - 1);
               --j;
             });
      sorted(1, 0, j) = rows(row, i);
    });
    for (int i = 0; i < length; ++i) rows(row, i) = sorted(1, 0, i);
  });
  Values values = random_values(DType::float32, length * 301, 1);
  Array rows = array_of(DType::float32, values, {301, length}).as<float>();
  sort_rows.over(301)(rows);
  for (auto row = values.begin(); row != values.end(); row += length) std::sort(row, row + length);
  CHECK(holds(rows, values));
}

TEST_CASE("comparisons with the index change their answer at the right thread") {
  const auto classify = jit([](View<int> out, Expr<std::int64_t> shift, Expr<std::int64_t> bound) {
    const auto i = grid<1>();
    const auto x = i + shift;
    out[i] = (x < bound) + 2 * (x <= bound) + 4 * (x > bound) + 8 * (x >= bound) +
             16 * (x == bound) + 32 * (x != bound) +
             64 * (cast<std::uint64_t>(x) < cast<std::uint64_t>(bound));
  });
  constexpr std::int64_t count = 300;
  for (const std::int64_t shift : {std::int64_t{0}, std::int64_t{-70}, INT64_MAX - 99}) {
    for (const std::int64_t bound :
         {std::int64_t{0}, std::int64_t{64}, std::int64_t{131}, INT64_MIN, INT64_MAX}) {
      Values expected;
      for (std::uint64_t i = 0; i < count; ++i) {
        const auto x = static_cast<std::int64_t>(i + shift);
        expected.push_back((x < bound    ? 1 + 2 + 32
                            : x == bound ? 2 + 8 + 16
                                         : 4 + 8 + 32) +
                           (i + shift < static_cast<std::uint64_t>(bound) ? 64 : 0));
      }
      auto out = zeros<int>({count});
      classify.over(count)(out, shift, bound);
      CHECK(holds(out, expected));
    }
  }
}

TEST_CASE("a 32-bit index wraps at the right thread, and still makes plain accesses") {
  const auto wrap = jit([](View<std::int64_t, 2> out, Expr<int> shift) {
    const Expr<int> i = grid<1>();
    out(0, i) = i + shift;
    out(1, i) = cast<unsigned>(i + shift);
    out(2, i) = (i + shift < 5) + 2 * (cast<unsigned>(i + shift) <= 5U);
  });
  constexpr int count = 150;
  for (const int shift : {-77, INT_MAX - 77}) {
    Values expected(std::size_t{3} * count);
    for (unsigned i = 0; i < count; ++i) {
      const unsigned x = i + shift;
      expected[i] = static_cast<int>(x);
      expected[count + i] = x;
      expected[2 * count + i] = (static_cast<int>(x) < 5 ? 1 : 0) + (x <= 5 ? 2 : 0);
    }
    auto out = zeros<std::int64_t>({3, count});
    wrap.over(count)(out, shift);
    CHECK(holds(out, expected));
  }
  if (available(Target::cpu)) CHECK(wrap.source(Target::cpu).find("scatter") == std::string::npos);
}

}  // namespace
}  // namespace onepass::test
