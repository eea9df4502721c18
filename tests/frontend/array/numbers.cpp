// Signed beside unsigned integers, and plain numbers that an integer type cannot hold.
#include "support/test.hpp"

namespace onepass::test {
namespace {

TEST_CASE("the library's own functions take a size_t by its value") {
  constexpr std::size_t n = 7;
  const Array<int> a{-1};
  CHECK(holds(clip(a, 0, n - 1), DType::int64, {0}));
  CHECK(holds(mod(a, n), DType::int64, {6}));
  CHECK(holds(floor_divide(a, n), DType::int64, {-1}));
  CHECK(holds(minimum(a, SIZE_MAX), {-1}));
  CHECK(holds(maximum(Array<>(a), n), DType::int64, {7}));
  CHECK(holds(where(a < 0, a, n), {-1}));
  CHECK(holds(arange(-2, n)(slice(0, 2, n)), {-2}));
  CHECK_RAISES(ValueError, "mod: int64 cannot hold 18446744073709551615", mod(a, SIZE_MAX));
  static_assert(clip(-1, 0, n - 1) == 0 && mod(-1, n) == 6 && floor_divide(-1, n) == -1);
  static_assert(minimum(n, -1) == -1 && where(true, -1, n) == -1);

  const auto kernel = jit([](View<std::int64_t> out, Expr<int> x, Expr<std::size_t> size) {
    out[0] = clip(x, 0, n - 1);
    out[1] = mod(x, n);
    out[2] = floor_divide(x, size);
    for_(-2, n, [&](auto) { ++out[3]; });
    for_(x, size, [&](auto i) { out[4] += i; });
    for_(-4, 3, std::size_t{2}, [&](auto i) { out[5] += i; });
    for_(n, x, -1, [&](auto) { ++out[6]; });
  });
  auto out = zeros<std::int64_t>({7});
  kernel.over(1)(out, -1, n);
  CHECK(holds(out, {0, 6, -1, 9, 20, -4, 8}));
}

TEST_CASE("an unsigned array keeps its type beside a plain signed number") {
  const Array<std::uint64_t> u{3, UINT64_MAX};
  CHECK(holds(clip(u, -1, 5), DType::uint64, {3, 5}));
  CHECK(holds(mod(u, 10), DType::uint64, {3, 5}));
  CHECK_RAISES(ValueError, "minimum: uint64 cannot hold -1", minimum(u, -1));
  CHECK(holds(minimum(Array<>(u), -1), DType::int64, {-1, -1}));
}

TEST_CASE("the library's own functions are exact on a signed and an unsigned array") {
  const Array<std::int64_t> s{-7, -7, 7, INT64_MIN, -1};
  const Array<std::uint64_t> u{2, UINT64_MAX, 0, 3, 1};
  constexpr Exact top = UINT64_MAX;
  CHECK(holds(minimum(s, u), DType::int64, {-7, -7, 0, INT64_MIN, -1}));
  CHECK(holds(maximum(s, u), DType::uint64, {2, top, 7, 3, 1}));
  CHECK(holds(clip(u, s, 2 * ones<int>({})), DType::int64, {2, 2, 2, 2, 1}));
  CHECK(holds(mod(s, u), DType::uint64, {1, top - 7, 0, 1, 0}));
  CHECK(holds(mod(u, s), DType::int64, {-5, -6, 0, INT64_MIN + 3, 0}));
  CHECK(holds(floor_divide(s, u), DType::int64, {-4, -1, 0, INT64_MIN / 3 - 1, -1}));
}

TEST_CASE("Array<> never wraps through mixing signed and unsigned") {
  const Array<> one = Array<std::uint32_t>{1};
  const Array<> minus_two = Array<int>{-2};
  const Array<> wide = Array<std::uint64_t>{1};
  CHECK(holds(one + minus_two, DType::int64, {-1}));
  CHECK(holds(one - 2, DType::int64, {-1}));
  CHECK(holds(minus_two * std::size_t{3}, DType::int64, {-6}));
  CHECK(holds(minus_two % 5U, DType::int64, {-2}));
  CHECK(holds(wide + minus_two, DType::float64, {-1}));
  CHECK(holds(wide * -2, DType::float64, {-2}));
  CHECK(holds(wide + 2, DType::uint64, {3}));
  CHECK(holds(where(false, wide, minus_two), DType::float64, {-2}));
  CHECK_RAISES(TypeError, "no integer type holds both", wide & minus_two);
}

TEST_CASE("a plain number that an integer type cannot hold is refused wherever it enters") {
  const auto kernel = jit([](View<int> out, Expr<int> k) { out[0] = k; }, {.name = "set"});
  auto ints = zeros<int>({1});
  CHECK_RAISES(ValueError, "set: argument 2: int32 cannot hold 2.75", kernel.over(1)(ints, 2.75));
  CHECK_RAISES(ValueError, "cannot hold 5000000000", kernel.over(1)(ints, 5'000'000'000));
  CHECK_RAISES(ValueError, "cannot hold nan", kernel.over(1)(ints, NAN));
  CHECK_RAISES(ValueError, "cannot hold 2147483648", kernel.over(1)(ints, 0x1p31));
  kernel.over(1)(ints, 2.0);
  CHECK_RAISES(ValueError, "operator+=: int32 cannot hold 3000000000", ints += 3'000'000'000);
  CHECK(holds(ints, {2}));

  CHECK_RAISES(ValueError, "full: uint8 cannot hold 300", full<std::uint8_t>({2}, 300));
  CHECK_RAISES(ValueError, "cannot hold -1", full<std::uint64_t>({2}, -1));
  CHECK_RAISES(ValueError, "arange: uint8 cannot hold 299", arange<std::uint8_t>(300));
  CHECK_RAISES(ValueError, "cannot hold 0.5", arange<int>(0, 3, 0.5));
  CHECK_RAISES(ValueError, "linspace", linspace<std::uint8_t>(0, 300, 3));
  CHECK(arange<std::uint8_t>(256).item(-1) == 255);
  CHECK(arange<std::uint8_t>(3, -1, -1).size() == 4);
  CHECK_RAISES(LimitError, "reshape", zeros({4}).reshape({SIZE_MAX, 2}));

  const auto add = vectorize<int(int, int)>([](auto a, auto b) { return a + b; });
  CHECK_RAISES(ValueError, "cannot hold 2.75", add(ints, 2.75));
  const auto trace = [](const std::function<void(const View<std::uint8_t>&)>& body) {
    return jit([&](View<std::uint8_t> v) { body(v); });
  };
  CHECK_RAISES(ValueError, "cannot hold 2.75", trace([&](auto v) { v[0] = add(v[0], 2.75); }));
  CHECK_RAISES(ValueError, "cannot hold 300", trace([](auto v) { v[0] = 300; }));
  CHECK_RAISES(ValueError, "cannot hold 0.5", trace([](auto v) { v[0] += 0.5; }));
  CHECK_RAISES(ValueError, "cannot hold 0.5", trace([](auto v) { v[0] = Expr<int>(0.5); }));
  CHECK_RAISES(ValueError, "atomic_max", jit([](View<int> v) { atomic_max(v[0], 1LL << 32); }));
}

TEST_CASE("cast, masks and shift counts still take any number") {
  auto bytes = full({1}, cast<std::uint8_t>(301));
  bytes &= ~1;
  CHECK(holds(bytes, {44}));
  bytes ^= ~0;
  bytes &= ~0x80;
  bytes %= 256;
  CHECK(holds(bytes, {83}));
  CHECK_RAISES(ValueError, "cannot hold 256", bytes |= 256);
  bytes >>= 300;
  CHECK(holds(bytes, {0}));
}

}  // namespace
}  // namespace onepass::test
