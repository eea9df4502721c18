// Code that the CPU writes specially: for the ends of rows, tiny rows, tiny strides and narrow
// integers.
#include <sys/mman.h>
#include <unistd.h>

#include "frontend/language/twin.hpp"
#include "support/test.hpp"

namespace onepass::test {
namespace {

/// Just enough for code of their own.
constexpr std::int64_t many = 16'400;

TEST_CASE("rows of each tiny width broadcast both ways") {
  for (std::int64_t width = 2; width <= 17; width += scaled(1, 13)) {
    const std::int64_t rows = many / width + 1;
    const Twin a = sample(width % 2 == 0 ? DType::float32 : DType::int16, {rows, width});
    const Twin row = sample(DType::int8, {width}, 2);
    const Twin column = sample(DType::float32, {rows, 1}, 3);
    check_all({a + row, a * column});
  }
}

TEST_CASE("a tiny row may be compared with its own positions, and written in place") {
  const Array<int> a = arange<int>(3 * many).reshape({many, 3}).copy();
  const auto picked = where(arange<std::int64_t>(3) < 2, a, -1).to_vector();
  const auto moved = (a.copy() + Array{10, 20, 30}).to_vector();
  for (int i = 0; i < 3 * many; ++i) {
    if (picked[i] != (i % 3 < 2 ? i : -1) || moved[i] != i + 10 * (i % 3 + 1)) FAIL("element ", i);
  }
}

TEST_CASE("few rows compile nothing for a new width") {
  const auto add_row = [](std::int64_t width) {
    const Array<float> a(std::vector<float>(100 * width, 1), {100, width});
    return (a + Array(std::vector<float>(width, 2))).item(99, 1);
  };
  add_row(3);
  const Work work;
  CHECK(add_row(5) == 3);
  CHECK(work.compilations() == 0);
}

TEST_CASE("tiny strides pick their own elements") {
  for (const DType type : {DType::bool_, DType::uint8, DType::float32, DType::float64}) {
    const Twin a = sample(type, {4 * many + 3});
    std::vector<Twin> picks;
    for (const std::int64_t step : {2, 3, 4, -1})
      picks.push_back(a[{slice({}, {}, step)}][{slice(0, many)}].astype(DType::int32));
    check_all(picks);
  }
}

TEST_CASE("tiny strides read nothing beyond the first and the last element") {
  const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  const std::size_t room = (std::size_t{4} << 16) / page * page;
  void* mapping = mmap(nullptr, room + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  REQUIRE(mapping != MAP_FAILED);
  std::uint8_t* first = static_cast<std::uint8_t*>(mapping) + page;
  REQUIRE(mprotect(first, room, PROT_READ | PROT_WRITE) == 0);
  std::iota(first, first + room, 0);

  constexpr std::int64_t count = 1 << 14;
  for (const std::int64_t step : {2, 3, 4, -1}) {
    const std::int64_t reach = std::abs(step) * (count - 1);
    for (const std::uint8_t* lowest : {first, first + room - 1 - reach}) {
      const Span<const std::uint8_t> span(step > 0 ? lowest : lowest + reach, {count}, {step});
      Values expected;
      for (std::int64_t i = 0; i < count; ++i) expected.push_back(span.data()[i * step] + 1);
      CHECK(holds(borrow(span) + 1, expected));
    }
  }
  munmap(mapping, room + 2 * page);
}

TEST_CASE_TEMPLATE("a row's last step touches nothing beyond it", T, std::uint8_t, float, double) {
  const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  void* mapping = mmap(nullptr, 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  REQUIRE(mapping != MAP_FAILED);
  REQUIRE(mprotect(mapping, page, PROT_READ | PROT_WRITE) == 0);
  T* const end = static_cast<T*>(mapping) + page / sizeof(T);
  const auto increase = jit([](View<T, 2> a) {
    const auto [x, y] = grid<2>();
    a(y, x) = a(y, x) + 1;
  });
  for (std::int64_t width = 1; width <= 130; width += scaled(1, 43)) {
    // Two rows with one element between them, of which the second ends with the page.
    T* const first = end - 2 * width - 1;
    std::fill(first, end, T{1});
    increase.over(width, 2)(Span<T>(first, {2, width}, {width + 1, 1}));
    CAPTURE(width);
    CHECK(first[width] == 1);
    CHECK(std::count(first, end, T{2}) == 2 * width);
  }
  munmap(mapping, 2 * page);
}

TEST_CASE("a long body computes each element once, in place") {
  const auto climb = vectorize<int(int)>([](auto x) {
    Expr<int> y = x;
    for (int step = 0; step < 200; ++step) y = (y ^ x) + step;
    return y;
  });
  Values expected;
  for (int x = 0; x < 37; ++x) {
    int y = x;
    for (int step = 0; step < 200; ++step) y = (y ^ x) + step;
    expected.push_back(y);
  }
  CHECK(holds(climb(arange<int>(37).copy()), expected));
}

/// `f` takes numbers, arrays and traced values alike.
template <class R, class T, class S, class F>
void check_narrow(F f) {
  using Limits = std::numeric_limits<T>;
  std::vector<T> a, b;
  for (const int x : {0, 1, -1, 100, int{Limits::min()}, Limits::max() - 1, int{Limits::max()}}) {
    for (const int y : {0, 1, -2, 77, int{Limits::min()}, int{Limits::max()}}) {
      a.push_back(static_cast<T>(x));
      b.push_back(static_cast<T>(y));
    }
  }
  const auto traced = vectorize<R(T, T, S)>([&](auto x, auto y, auto s) { return f(x, y, s); });
  for (const std::int64_t number : {0LL, 99LL, -1LL, 255LL, 256LL, 32766LL, 32767LL, 32768LL,
                                    -32768LL, -32769LL, 65536LL + 99, -65536LL, (1LL << 32) + 1}) {
    const auto scalar = static_cast<S>(number);
    Values expected;
    for (std::size_t i = 0; i < a.size(); ++i)
      expected.push_back(static_cast<R>(f(a[i], b[i], scalar)));
    INFO("with ", number);
    CHECK(holds(traced(Array(a), Array(b), scalar), expected));
  }
}

TEST_CASE("arithmetic on narrow integers gives what it does in int" * sweep) {
  const auto saturated = [](auto x, auto y, auto s) { return where(x + y < s, x + y, s); };
  const auto mixed = [](auto x, auto y, auto s) {
    return where(x - y == s, -x, where(s <= x * 2 - y, (x ^ y) * 3, (x + y + 1) >> 1));
  };
  const auto weighted = [](auto x, auto y, auto s) { return ((x * 200 + y * 57) >> 8) ^ s; };
  const auto bounded = [](auto x, auto y, auto s) { return where(x > s, x, y); };
  check_narrow<std::uint8_t, std::uint8_t, int>(saturated);
  check_narrow<std::int8_t, std::int8_t, std::int64_t>(saturated);
  check_narrow<std::int16_t, std::int16_t, int>(saturated);
  check_narrow<std::uint8_t, std::uint8_t, int>(mixed);
  check_narrow<std::int16_t, std::int8_t, int>(mixed);
  check_narrow<std::uint16_t, std::uint16_t, int>(mixed);
  check_narrow<std::uint8_t, std::uint8_t, int>(weighted);
  check_narrow<std::int16_t, std::int8_t, int>(weighted);
  check_narrow<std::uint8_t, std::uint8_t, std::uint64_t>(bounded);
  check_narrow<std::int16_t, std::int16_t, int>(bounded);
}

TEST_CASE("bytes, and sums of them, compare with any number as they do in int" * sweep) {
  const auto all_six = [](auto a, auto s) {
    return (a == s) + 2 * (a != s) + 4 * (a < s) + 8 * (a <= s) + 16 * (s < a) + 32 * (s <= a);
  };
  const auto byte = [&](auto x, auto y, auto s) { return all_six(x, s) + 64 * (x < y); };
  const auto count = [&](auto x, auto y, auto s) { return all_six(x + y + (x >> 1) + y, s); };
  const auto mixed = [](auto x, auto y, auto s) {
    const auto sum = x + y + x + (y >> 3);
    return (sum == 3) + 2 * (sum < s) + 4 * (sum > 254);
  };
  check_narrow<std::uint8_t, std::uint8_t, int>(byte);
  check_narrow<std::uint8_t, std::uint8_t, std::int64_t>(byte);
  check_narrow<std::uint8_t, std::uint8_t, int>(count);
  check_narrow<std::uint8_t, std::uint8_t, std::int64_t>(count);
  check_narrow<std::uint8_t, std::uint8_t, int>(mixed);
}

TEST_CASE("a count of neighbours may pass 255") {
  constexpr int length = 203;
  std::vector<std::uint8_t> cells(length + 3);
  for (int i = 0; i < length + 3; ++i) cells[i] = i % 50 < 25 ? i % 3 : 60 + i % 9;
  const Array<std::uint8_t> a(cells);
  const auto at = [&](int offset) { return a(slice(offset, offset + length)); };
  for (const int bound : {-1, 3, 254, 255, 258}) {
    Values expected;
    for (int i = 0; i < length; ++i) {
      const int count = std::accumulate(&cells[i], &cells[i] + 4, 0);
      expected.push_back(count == bound || (count < 4 && cells[i] == 1));
    }
    const auto count = at(0) + at(1) + at(2) + at(3);
    CAPTURE(bound);
    CHECK(holds((count == bound || (count < 4 && at(0) == 1)).astype<std::uint8_t>(), expected));
  }
}

TEST_CASE("sums of bytes are divided and shifted by any number as they are in int") {
  const Array<int> sums = arange<int>(1 << 15);
  const Array<std::uint8_t> high = (sums / 256).astype<std::uint8_t>().copy();
  const Array<std::uint8_t> low = (sums % 256).astype<std::uint8_t>().copy();
  using Signature = std::int16_t(std::uint8_t, std::uint8_t, int);
  const auto sum_of = [](auto x, auto y) { return (x >> 1) * 256 + y; };
  const auto divided = vectorize<Signature>(
      [&](auto x, auto y, auto n) { return cast<std::int16_t>(sum_of(x, y) / n); });
  const auto shifted = vectorize<Signature>(
      [&](auto x, auto y, auto n) { return cast<std::int16_t>(abs(x - y) >> n); });
  const Array<std::uint8_t> doubled = (high * 2).astype<std::uint8_t>().copy();
  for (const int n :
       {INT32_MIN, -32'767, -9, -1, 0, 1, 2, 3, 7, 9, 16, 257, 16'385, 32'767, 32'768, 65'539}) {
    CAPTURE(n);
    const auto quotients = divided(doubled, low, n).to_vector();
    const auto halved = shifted(high, low, n).to_vector();
    for (int i = 0; i < 1 << 15; ++i) {
      if (quotients[i] != (n == 0 ? 0 : i / n)) FAIL("quotient of ", i);
      if (halved[i] != (n < 0 || n > 31 ? 0 : std::abs(i / 256 - i % 256) >> n))
        FAIL("shift of ", i);
    }
  }
}

TEST_CASE("narrow arithmetic may turn out to be constant") {
  const auto negated = [](auto x, auto y, auto s) { return -(x | 255) + y + s; };
  const auto shifted = [](auto x, auto y, auto s) {
    return (cast<std::uint16_t>(x * 65'536 + 300) >> 2) + y + s;
  };
  check_narrow<std::uint8_t, std::uint8_t, int>(negated);
  check_narrow<std::uint8_t, std::uint8_t, int>(shifted);
}

}  // namespace
}  // namespace onepass::test
