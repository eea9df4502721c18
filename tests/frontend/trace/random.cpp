#include "support/test.hpp"

namespace onepass::test {
namespace {

std::uint64_t splitmix(std::uint64_t seed, std::uint64_t position) {
  std::uint64_t x = seed + (position + 1) * 0x9E37'79B9'7F4A'7C15;
  x = (x ^ x >> 30) * 0xBF58'476D'1CE4'E5B9;
  x = (x ^ x >> 27) * 0x94D0'49BB'1331'11EB;
  return x ^ x >> 31;
}

TEST_CASE("a thread's draws are those of SplitMix64, also where lanes draw at different times") {
  REQUIRE(splitmix(0, 0) == 0xE220'A839'7B1D'CDAF);
  constexpr int threads = 70;
  std::vector<Vec<double, 3>> drawn(threads);
  jit([](View<Vec<double, 3>> out, Expr<int> seed) {
    Random random(seed, grid<1>());
    for_(0, grid<1>() % 5, [&](auto) { static_cast<void>(random.normal<float>()); });
    out[grid<1>()] = {random.uniform(), random.uniform<float>(), random.integers<int>(-3, 1000)};
  }).over(threads)(drawn, 42);
  for (int i = 0; i < threads; ++i) {
    const auto bits = [&](int draw) {
      return splitmix(splitmix(splitmix(42, 0), i), i % 5 + draw);
    };
    CHECK(drawn[i][0] == static_cast<double>(bits(0) >> 11) * 0x1p-53);
    CHECK(drawn[i][1] == static_cast<double>(bits(1) >> 40) * 0x1p-24);
    CHECK(drawn[i][2] == std::floor(static_cast<double>(bits(2)) * 0x1p-64 * 1003) - 3);
  }
}

TEST_CASE("draws have their distribution, and neighbouring streams and seeds are unrelated") {
  const auto draw = vectorize<std::tuple<double, float, int>(int, int)>([](auto seed, auto stream) {
    Random random(seed, stream);
    return std::tuple{random.normal(), random.normal<Vec<float, 2>>().y,
                      random.integers<int>(0, 6)};
  });
  const auto [wide, narrow, die] = draw(arange<int>(100)(slice(), newaxis), arange<int>(200));
  eval(wide, narrow, die);
  for (const Array<double>& x : {wide, Array<double>(narrow)}) {
    CHECK(std::abs(mean(x).item()) < 0.03);
    CHECK(std::abs(mean(x * x).item() - 1) < 0.04);
    CHECK(std::abs(mean(x * x * x * x).item() - 3) < 0.3);
    for (const int axis : {0, 1}) CHECK(std::abs(mean(x * roll(x, 1, axis)).item()) < 0.03);
  }
  CHECK(std::abs(mean(wide * narrow).item()) < 0.03);
  CHECK(max(abs(bincount(die.flatten()) - 20'000 / 6)).item() < 200);
}

TEST_CASE("integers reach the ends of their type, and an empty range is refused or gives low") {
  const auto draw = vectorize<std::tuple<std::uint8_t, std::int64_t, int>(int)>([](auto stream) {
    Random random(0, stream);
    return std::tuple{random.integers<std::uint8_t>(254, 256),
                      random.integers(INT64_MIN, INT64_MAX), random.integers<int>(stream, 0)};
  });
  const auto [bytes, any, low] = draw(arange<int>(64));
  CHECK(holds(unique(bytes), {254, 255}));
  CHECK(min(any).item() < INT64_MIN / 2);
  CHECK(max(any).item() > INT64_MAX / 2);
  CHECK(identical(low, arange<int>(64)));
  CHECK_RAISES(ValueError, "no integer lies",
               vectorize<int(int)>([](auto n) { return Random(0, n).integers(3, 3); }));
  CHECK_RAISES(ValueError, "299", vectorize<int(int)>([](auto n) {
                 return Random(0, n).integers<std::uint8_t>(0, 300);
               }));
}

}  // namespace
}  // namespace onepass::test
