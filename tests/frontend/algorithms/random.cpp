#include <cmath>

#include "support/test.hpp"

namespace onepass::test {
namespace {

using Words = std::array<std::uint32_t, 4>;

Words philox(Words c, std::uint64_t seed) {
  auto k0 = static_cast<std::uint32_t>(seed);
  auto k1 = static_cast<std::uint32_t>(seed >> 32);
  for (int round = 0; round < 10; ++round, k0 += 0x9E3779B9, k1 += 0xBB67AE85) {
    const std::uint64_t a = c[0] * std::uint64_t{0xD2511F53};
    const std::uint64_t b = c[2] * std::uint64_t{0xCD9E8D57};
    c = {static_cast<std::uint32_t>(b >> 32) ^ c[1] ^ k0, static_cast<std::uint32_t>(b),
         static_cast<std::uint32_t>(a >> 32) ^ c[3] ^ k1, static_cast<std::uint32_t>(a)};
  }
  return c;
}

/// The first bits of two words as a fraction.
Exact fraction(std::uint32_t high, std::uint32_t low, int digits) {
  return std::ldexp(static_cast<Exact>((std::uint64_t{high} << 32 | low) >> (64 - digits)),
                    -digits);
}

Values plain_uniform(std::uint32_t count, std::uint64_t seed, int digits) {
  Values values;
  for (std::uint32_t i = 0; i < count; ++i) {
    const Words words = philox({i, 0, 0, 0}, seed);
    values.push_back(fraction(words[0], words[1], digits));
  }
  return values;
}

/// The interpreter stores every step, and the stand-in for a GPU is no faster.
constexpr std::uint32_t sample = 50'001;

TEST_CASE("the plain Philox of these tests gives Random123's published answers") {
  CHECK(philox({}, 0) == Words{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8});
  CHECK(philox({~0U, ~0U, ~0U, ~0U}, UINT64_MAX) ==
        Words{0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd});
  CHECK(philox({0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344}, 0x299f31d0'a4093822) ==
        Words{0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1});
}

TEST_CASE("uniform gives Philox's bits") {
  for (const std::uint64_t seed : {0UL, 1UL, 0x299f31d0'a4093822UL, UINT64_MAX}) {
    const std::uint32_t count = seed == 1 ? sample : 101;
    CHECK(holds(uniform({count}, seed), DType::float64, plain_uniform(count, seed, 53)));
    CHECK(holds(uniform<float>({count}, seed), DType::float32, plain_uniform(count, seed, 24)));
  }
}

TEST_CASE("normal is Box and Muller's transform of bits that uniform does not use") {
  const auto doubles = normal({1001}, 9).to_vector();
  const auto floats = normal<float>({1001}, 9).to_vector();
  const auto transform = [](Exact u, Exact v) {
    return std::sqrt(-2 * std::log(u)) * std::sin(std::acos(-1.0L) * (v - 0.5L));
  };
  Exact double_error = 0;
  Exact float_error = 0;
  for (std::uint32_t i = 0; i < doubles.size(); ++i) {
    const auto [a, b, c, d] = philox({i, 0, 1, 0}, 9);
    double_error += std::abs(doubles[i] - transform(fraction(a, b, 53), fraction(c, d, 53)));
    float_error += std::abs(floats[i] - transform(fraction(a, 0, 31), fraction(b, 0, 24)));
  }
  CHECK(double_error < 1e-11);
  CHECK(float_error < 1e-3);
}

TEST_CASE_TEMPLATE("normal has the normal distribution", T, float, double) {
  auto values = normal<T>({sample}, 3).to_vector();
  REQUIRE(std::ranges::all_of(values, [](T x) { return std::isfinite(x); }));
  std::ranges::sort(values);
  double distance = 0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const double expected = std::erfc(-values[i] / std::sqrt(2.0)) / 2;
    distance = std::max(distance, std::abs(expected - (static_cast<double>(i) + 0.5) / sample));
  }
  // Kolmogorov's bound, which one true sample in a thousand exceeds.
  CHECK(distance < 1.95 / std::sqrt(sample));
}

TEST_CASE("an element depends only on the seed and its row-major position") {
  CHECK(holds(uniform({3, 5, 7}, 4), plain_uniform(105, 4, 53)));
  CHECK(uniform({3, 5, 7}, 4).shape() == Shape{3, 5, 7});
  CHECK(holds(uniform({}, 4), plain_uniform(1, 4, 53)));
  CHECK(uniform({}, 4).shape().empty());
  CHECK(normal<float>({35, 3}, 4).to_vector() == normal<float>({105}, 4).to_vector());
  CHECK(normal({3, 0}, 4).shape() == Shape{3, 0});
  CHECK_RAISES(ShapeError, "normal", normal({2, -1}, 4));
}

TEST_CASE("a part of a vast random array costs only its own elements" * doctest::skip(!fuses())) {
  const Words words = philox({5, 3, 0, 0}, 4);
  const auto part = uniform({4, std::int64_t{1} << 32}, 4)(3, slice(5, 6));
  CHECK(holds(part, {fraction(words[0], words[1], 53)}));
}

TEST_CASE("random numbers fuse into a reduction") {
  const auto x = uniform<float>({sample}, 1);
  const auto y = uniform<float>({sample}, 2);
  CHECK(std::abs(4 * mean(x * x + y * y < 1).item() - 3.1416) < 0.03);
}

TEST_CASE("random numbers fuse, and a new seed or size compiles nothing") {
  const auto step = [](std::int64_t count, std::uint64_t seed) {
    eval(uniform<float>({3, count}, seed) + normal<float>({3, count}, seed + 1) * 2);
  };
  step(1000, 1);
  const Work work;
  step(1003, 77);
  CHECK(work.is_one_launch());
  CHECK(work.compilations() == 0);
}

TEST_CASE("random numbers go to the target of the work that uses them") {
  const auto elsewhere = zeros({33}).to(Target::interpreter) + uniform({33}, 5);
  CHECK(holds(elsewhere, plain_uniform(33, 5, 53)));
  CHECK(holds(uniform({33}, 5).to(Target::interpreter), plain_uniform(33, 5, 53)));
}

}  // namespace
}  // namespace onepass::test
