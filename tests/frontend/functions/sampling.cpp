#include <cmath>

#include "support/test.hpp"

namespace onepass::test {
namespace {

/// Whether each value has its share of the draws, within five standard deviations.
bool has_shares(const Array<std::int64_t>& draws, const Array<double>& shares) {
  const Array<double> expected = shares * draws.size();
  const Array<double> counts = bincount(draws.flatten(), {.minlength = shares.size()});
  return all(abs(counts - expected) <= 5 * sqrt(expected * (1 - shares))).item();
}

TEST_CASE("integers cover their range evenly") {
  CHECK(has_shares(integers(-2, 3, {20'000}, 1) + 2, full({5}, 0.2)));
  CHECK(has_shares(integers<bool>(0, 2, {20'000}, 1), full({2}, 0.5)));
  const auto bytes = integers<std::uint8_t>(0, 255, {20'000}, 2, {.endpoint = true});
  CHECK(has_shares(bytes, full({256}, 1.0 / 256)));
  // With 64 random bits, every third of these would be twice as likely as the others.
  const auto large = integers<std::uint64_t>(0, std::uint64_t{3} << 62U, {20'000}, 3);
  CHECK(has_shares((large % 3).astype<std::int64_t>(), full({3}, 1.0 / 3)));
  CHECK(has_shares((large >> 62).astype<std::int64_t>(), full({3}, 1.0 / 3)));
  const auto any = integers(INT64_MIN, INT64_MAX, {20'000}, 4, {.endpoint = true});
  CHECK(has_shares((any >> 62) + 2, full({4}, 0.25)));
}

TEST_CASE("integers are the same on every target") {
  const Array<std::int64_t> seed = full({}, 7).to(Target::interpreter);
  CHECK(holds(integers(0, INT64_MAX, {9}, 7), values_of(integers(0, INT64_MAX, {9}, seed))));
  CHECK_FALSE(array_equal(integers(0, 1000, {9}, 7), integers(0, 1000, {9}, 8)).item());
}

TEST_CASE("a range must hold an integer, and fit the type") {
  CHECK_RAISES(ValueError, "low = 3", integers(3, 3, {1}, 1));
  CHECK_RAISES(ValueError, "256", integers<std::uint8_t>(0, 257, {1}, 1));
  CHECK_RAISES(ValueError, "-1", integers<std::uint8_t>(-1, 5, {1}, 1));
  CHECK_RAISES(ValueError, "bool", integers<bool>(0, 3, {1}, 1));
}

TEST_CASE("a permutation has each part once") {
  const Array<std::int64_t> order = permutation(6000, 1);
  CHECK(array_equal(sort(order), arange(6000)).item());
  CHECK(has_shares(order(slice(0, 1500)) / 2000, full({3}, 1.0 / 3)));
  const Array<int> m{{1, 2, 3}, {10, 20, 30}};
  CHECK(holds(permutation(m, 5, 1), values_of(take(m, permutation(3, 5), 1))));
  CHECK(permutation(0, 1).size() == 0);
  CHECK_RAISES(ValueError, "-1", permutation(-1, 1));
}

TEST_CASE("choice follows its chances, with and without replacement") {
  const Array<double> p{0.5, 0, 0.125, 0.375, 0};
  CHECK(has_shares(choice(5, {100, 200}, 1, {.p = p}), p));
  CHECK(has_shares(choice(4, {20'000}, 1), full({4}, 0.25)));
  CHECK(holds(sort(choice(5, {3}, 1, {.replace = false, .p = p})), {0, 2, 3}));
  CHECK(holds(sort(choice(Array<int>{7, 8, 9}, {3}, 1, {.replace = false})), {7, 8, 9}));
  // The odd numbers are nine times as likely, and few are drawn.
  const Array<double> uneven = (1 + arange(20'000) % 2 * 8) / 100'000.0;
  CHECK(has_shares(choice(20'000, {400}, 2, {.replace = false, .p = uneven}) % 2, {0.1, 0.9}));
  const Array<std::int64_t> few = choice(20'000, {1200}, 3, {.replace = false});
  CHECK(unique(few).size() == 1200);
  CHECK(has_shares(few(slice(0, 600)) / 5000, full({4}, 0.25)));
  CHECK(unique(choice(std::int64_t{1} << 50, {5}, 1, {.replace = false})).size() == 5);
  CHECK(choice(zeros({4, 2}), {3, 5}, 1).shape() == Shape{3, 5, 2});

  CHECK_RAISES(ValueError, "replace is false", choice(2, {3}, 1, {.replace = false}));
  CHECK_RAISES(ValueError, "out of 0", choice(0, {1}, 1));
  CHECK_RAISES(ShapeError, "p has shape (5)", choice(4, {1}, 1, {.p = p}));
  CHECK_RAISES(ValueError, "add up to 1", choice(5, {1}, 1, {.p = p * 2}).item());
  CHECK_RAISES(ValueError, "add up to 1", choice(1, {1}, 1, {.p = Array{0.25}}).item());
  CHECK_RAISES(ValueError, "too few", choice(5, {4}, 1, {.replace = false, .p = p}).to_vector());
}

}  // namespace
}  // namespace onepass::test
