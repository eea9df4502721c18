#include <random>

#include "support/test.hpp"

namespace onepass::test {
namespace {

TEST_CASE("flatnonzero counts NaN and tiny numbers, but not -0") {
  const Array<double> x{0, -0.0, not_a_number, 5e-324, -1, 0, inf};
  CHECK(holds(flatnonzero(x), DType::int64, {2, 3, 4, 6}));
  CHECK(holds(flatnonzero(Array<std::complex<float>>{{0, 0}, {0, 1}, {1, 0}}), {1, 2}));
  CHECK(holds(flatnonzero(Array<std::int64_t>{1L << 32, 0, 256}), {0, 2}));
  for (const DType type : real_types) CHECK(holds(flatnonzero(array_of(type, {0, 1, 0})), {1}));
}

TEST_CASE("flatnonzero takes any shape, and stays on its target") {
  CHECK(holds(flatnonzero(Array<int>{{0, 1, 0}, {2, 0, 3}}), {1, 3, 5}));
  CHECK(holds(flatnonzero(full({}, 7)), {0}));
  CHECK(flatnonzero(zeros({100})).shape() == Shape{0});
  CHECK(flatnonzero(zeros({2, 0})).shape() == Shape{0});
  CHECK(flatnonzero(ones({3})).target() == default_target());
  CHECK(flatnonzero(ones({3}).to(Target::interpreter)).target() == Target::interpreter);

  const std::vector memory{0, 1, 0, 0, 1, 1};
  CHECK(holds(flatnonzero(borrow(Span(memory.data(), {3, 2}, {1, 3}))), {2, 3, 5}));
  const Array<bool> stored{{false, true, false}, {false, true, true}};
  CHECK(holds(flatnonzero(stored.transpose()), {2, 3, 5}));
  CHECK(holds(flatnonzero(stored(1)), {1, 2}));
  CHECK(holds(flatnonzero(stored(1, slice({}, {}, -1))), {0, 1}));
}

TEST_CASE("flatnonzero and compress agree with a plain loop at any length and density") {
  std::mt19937 random(1);
  for (const std::int64_t length : Shape{1, 31, 32, 63, 64, 65, 32'768, 32'769, large_length}) {
    for (const unsigned one_in : {1, 2, 1000}) {
      std::vector<bool> mask(length);
      Values positions;
      Values chosen;
      for (std::int64_t i = 0; i < length; ++i) {
        mask[i] = random() % one_in == 0;
        if (!mask[i]) continue;
        positions.push_back(i);
        chosen.push_back(-3 * i);
      }
      CAPTURE(length);
      CHECK(holds(flatnonzero(Array(mask)), positions));
      if (one_in == 2) CHECK(holds(compress(Array(mask), arange<int>(length) * -3), chosen));
    }
  }
}

TEST_CASE("flatnonzero brings neither its mask nor its result to the host") {
  const auto mask = arange(large_length) % 3 == 0;
  const Stats before = stats();
  CHECK(flatnonzero(mask).size() == (large_length + 2) / 3);
  CHECK(stats().bytes_to_host - before.bytes_to_host < large_length);
}

TEST_CASE("compress picks along an axis, or from all elements") {
  const Array<int> m{{1, 2, 3}, {4, 5, 6}};
  const Array<bool> ends{true, false, true};
  CHECK(holds(compress(ends, m, 1), DType::int32, {1, 3, 4, 6}));
  CHECK(compress(ends, m, -1).shape() == Shape{2, 2});
  CHECK(holds(compress(Array<double>{0, 0.5}, Array<>(m), 0), DType::int32, {4, 5, 6}));
  CHECK(holds(compress(Array<int>{0, 1, 0, 0, 1, 0}, m), {2, 5}));
  CHECK(compress(zeros<bool>({3}), m, 1).shape() == Shape{2, 0});
  CHECK(compress(Array<bool>(), Array<int>()).shape() == Shape{0});
}

TEST_CASE("the condition must be as long as the axis") {
  const Array<int> m{{1, 2, 3}, {4, 5, 6}};
  CHECK_RAISES(ShapeError, "has 2 elements, but an array of shape (3) has 3",
               compress(Array<bool>{true, false}, m(0)));
  CHECK_RAISES(ShapeError, "give an axis", compress(Array<bool>{false, true}, m));
  CHECK_RAISES(ShapeError, "has 2 along axis 0", compress(Array<bool>{true, false, false}, m, 0));
  CHECK_RAISES(ShapeError, "compress: the condition has shape (2, 3)", compress(m > 2, m));
  CHECK_RAISES(ShapeError, "(2, 3)", compress(Array<bool>{true}, m, 2));
}

}  // namespace
}  // namespace onepass::test
