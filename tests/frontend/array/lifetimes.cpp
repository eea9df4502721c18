// Arrays are values, whatever they share or reuse underneath.
#include <set>

#include "support/test.hpp"

namespace onepass::test {
namespace {

const void* address_of(const Array<float>& array) { return array.span().data(); }

Array<float> stored_floats(std::int64_t length) { return Array(std::vector(length, 2.0F)); }

TEST_CASE("an expression outlives the locals that it was made from") {
  const auto make = [](std::int64_t length) {
    const Array<> t = array_of(DType::float64, repeated({1, 2, 3}, length)) + 1;
    const double s = 2.5;
    return t * s;
  };
  CHECK(holds(make(3), {5, 7.5, 10}));
  CHECK(holds(make(large_length), repeated({5, 7.5, 10}, large_length)));
}

TEST_CASE("copies and pending expressions never see a later write") {
  for (const std::int64_t length : {std::int64_t{3}, large_length}) {
    Array<float> a = stored_floats(length);
    const Array copy = a;
    const Array pending = a * 10;
    a += 1;
    eval(a);
    CHECK(holds(a, repeated({3}, length)));
    CHECK(holds(pending, repeated({20}, length)));
    CHECK(holds(copy, repeated({2}, length)));
  }
}

TEST_CASE("a copy shares its original's memory and its evaluation") {
  const Array original = stored_floats(5) + 1;
  const Array<> copy = original;
  eval(original);
  const Work work;
  CHECK(address_of(copy.as<float>()) == address_of(original));
  CHECK(work.launches() == 0);
}

TEST_CASE("an array with one owner is updated in place" * doctest::skip(!fuses())) {
  for (const std::int64_t length : {std::int64_t{13}, large_length}) {
    Array<float> a = stored_floats(length);
    const void* address = address_of(a);
    a = a * a + a;
    CHECK(address_of(a) == address);
    a -= 1;
    CHECK(address_of(a) == address);
    const Array b = std::move(a) * 2;
    CHECK(address_of(b) == address);
    CHECK(holds(b, repeated({10}, length)));
  }
}

TEST_CASE("memory is not reused while anything else can read it") {
  SUBCASE("through a pending operand that is still named") {
    const Array middle = stored_floats(67) + 1;
    CHECK(holds(middle * 2, repeated({6}, 67)));
    CHECK(holds(middle, repeated({3}, 67)));
  }
  SUBCASE("through the other result of one call") {
    const auto both =
        vectorize<std::tuple<float, float>(float)>([](auto x) { return std::tuple{x + 1, x - 1}; });
    const auto [more, less] = both(stored_floats(67));
    CHECK(holds(more, repeated({3}, 67)));
    CHECK(holds(less, repeated({1}, 67)));
  }
  SUBCASE("through the same array on another target") {
    Array<float> a = stored_floats(67);
    const Array elsewhere = a.to(Target::interpreter);
    CHECK(holds(std::move(a) + 1, repeated({3}, 67)));
    CHECK(holds(elsewhere, repeated({2}, 67)));
  }
  SUBCASE("through broadcasting") {
    CHECK(holds(stored_floats(67) + Array<float>{{1}, {1}}, repeated({3}, 134)));
  }
}

TEST_CASE("two arrays that are updated from each other keep their old values") {
  Array<float> a = stored_floats(large_length);
  Array<float> b(std::vector(large_length, 5.0F));
  for (int step = 0; step < 2; ++step) {
    std::tie(a, b) = std::tuple{a + b, a - b};
    eval(a, b);
  }
  CHECK(holds(a, repeated({4}, large_length)));
  CHECK(holds(b, repeated({10}, large_length)));
}

TEST_CASE("large arrays of changing sizes reuse pooled memory without overlapping" *
          doctest::skip(default_target() != Target::cpu)) {
  constexpr std::size_t living = 5;
  std::array<Array<float>, living> arrays;
  std::set<std::uintptr_t> megabytes_used;
  for (std::size_t step = 0; step < 300; ++step) {
    Array<float>& array = arrays[step % living];
    if (step >= living) {
      CHECK(array.item(0) == static_cast<float>(step - living));
      CHECK(array.item(-1) == array.item(0));
    }
    array = full<float>({300'000 + step * 7919 % 200'000}, step);
    megabytes_used.insert(reinterpret_cast<std::uintptr_t>(address_of(array)) >> 20);
  }
  CHECK(megabytes_used.size() < 50);
}

TEST_CASE("an array that was moved from says so, and can be assigned to") {
  Array<int> a{1};
  const Array b = std::move(a);
  // NOLINTBEGIN(bugprone-use-after-move)
  CHECK_RAISES(ValueError, "moved from", a + 1);
  CHECK_RAISES(ValueError, "moved from", a.shape());
  CHECK_RAISES(ValueError, "moved from", eval(a, b));
  // NOLINTEND(bugprone-use-after-move)
  a = b;
  CHECK(holds(a, {1}));
}

TEST_CASE("Array<> becomes typed only as the type that it has") {
  const Array<> inferred = Array<std::int16_t>{300, -1};
  CHECK(holds(inferred.as<std::int16_t>() / 7, {42, 0}));
  CHECK(holds(inferred.astype(DType::uint8), DType::uint8, {44, 255}));
  CHECK_RAISES(TypeError, "as: the elements are int16, not int32", inferred.as<int>());
  CHECK_RAISES(TypeError, "to_vector: the elements are int16", inferred.to_vector<std::int8_t>());
}

TEST_CASE("work follows its data to another target") {
  const Array<int> here{1, 2};
  const Array there = (here * 10).to(Target::interpreter);
  CHECK(there.target() == Target::interpreter);
  CHECK((there + 1).target() == Target::interpreter);
  CHECK(holds(there + here * 2, {12, 24}));
  CHECK(holds(arange(2).to(Target::interpreter) + there, {10, 21}));
  CHECK((there + 1).to(default_target()).target() == default_target());

  const auto pinned = vectorize<int(int)>([](auto x) { return -x; }, Target::interpreter);
  CHECK(pinned(here).target() == Target::interpreter);
  const Array near = here + 5;
  const Array far = pinned(near);
  eval(far, near);
  CHECK(holds(far, {-6, -7}));
}

}  // namespace
}  // namespace onepass::test
