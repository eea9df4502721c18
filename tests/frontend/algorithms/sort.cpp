#include <bit>
#include <cmath>
#include <random>

#include "support/test.hpp"

namespace onepass::test {
namespace {

/// Compares both functions with `std::sort` of each lane, in which positions break ties.
void check_sorting(const Array<>& array, std::int64_t axis = 0) {
  const Values values = values_of(array);
  const Shape shape = array.shape();
  const std::int64_t stride =
      std::accumulate(shape.begin() + axis + 1, shape.end(), std::int64_t{1}, std::multiplies());
  Values sorted(values.size());
  Values positions(values.size());
  for (std::int64_t first = 0; first < array.size(); ++first) {
    if (first / stride % shape[axis] != 0) continue;
    const Exact* lane = &values[first];
    std::vector<std::int64_t> order(shape[axis]);
    std::iota(order.begin(), order.end(), 0);
    std::sort(order.data(), order.data() + order.size(), [&](auto i, auto j) {
      const Exact a = lane[i * stride];
      const Exact b = lane[j * stride];
      if (a == b || (a != a && b != b)) return i < j;
      return a < b || b != b;
    });
    for (std::int64_t i = 0; i < shape[axis]; ++i) {
      sorted[first + i * stride] = lane[order[i] * stride];
      positions[first + i * stride] = order[i];
    }
  }
  CAPTURE(array.dtype());
  CAPTURE(shape);
  CHECK(holds(sort(array, axis), array.dtype(), sorted));
  CHECK(holds(argsort(array, axis), DType::int64, positions));
}

TEST_CASE("NaN sorts last, and zeros of either sign keep their order") {
  const Array<double> x{0, not_a_number, -0.0, inf, -not_a_number, -1, 0, -inf};
  CHECK(holds(sort(x), {-inf, -1, 0, -0.0, 0, inf, not_a_number, not_a_number}));
  CHECK(holds(argsort(x), {7, 5, 0, 2, 6, 3, 1, 4}));
}

TEST_CASE("NaNs keep their bits and their order") {
  const std::uint64_t first = 0xFFF8'0000'0000'0123;
  const std::uint64_t second = 0x7FF8'0000'0000'0001;
  const auto sorted =
      sort(Array<double>{std::bit_cast<double>(first), 1, std::bit_cast<double>(second)})
          .to_vector();
  CHECK(std::bit_cast<std::uint64_t>(sorted[1]) == first);
  CHECK(std::bit_cast<std::uint64_t>(sorted[2]) == second);
}

TEST_CASE("every type sorts, with its edge values, at every size of the method") {
  for (const DType type : real_types) {
    check_sorting(array_of(type, repeated(edge_values(type), 1001)));
    for (const std::int64_t length : {1, 2, 3, 24, 25, 3001})
      check_sorting(array_of(type, random_values(type, length, 1)));
  }
  for (const DType type : {DType::bool_, DType::int16, DType::float32, DType::int64})
    check_sorting(
        array_of(type, random_values(type, type == DType::int64 ? large_length : 65'537, 2)));
  check_sorting(array_of(DType::float64, repeated(edge_values(DType::float64), 70'001)));
}

TEST_CASE("many short rows sort side by side") {
  for (const DType type : {DType::int8, DType::float32, DType::int64, DType::float64}) {
    for (const std::int64_t length : {1, 2, 7, 33}) {
      Values values = repeated(edge_values(type), 67 * length);
      std::ranges::shuffle(values, std::mt19937(6));
      check_sorting(array_of(type, values, {67, length}), 1);
    }
  }
  // Keys that differ only in their lowest bits, beside one that needs the highest.
  check_sorting(where(arange(9) == 4, INT64_MIN, integers(0, 5, {40, 9}, 1)), 1);
  check_sorting(array_of(DType::int32, random_values(DType::int32, 65'000, 7), {65, 1000}), 1);
}

TEST_CASE("keys that crowd together, are all equal or are in order already") {
  std::mt19937_64 random(3);
  Values crowded(large_length);
  for (Exact& value : crowded) value = random() >> (random() % 8 == 0 ? random() % 64 : 54);
  check_sorting(array_of(DType::uint64, crowded));
  check_sorting(full({70'001}, 5));
  check_sorting(arange(70'001, 0, -1));
}

TEST_CASE("any axis sorts") {
  const Array<int> m{{3, 1, 2}, {0, 5, -1}};
  CHECK(holds(sort(m), {1, 2, 3, -1, 0, 5}));
  CHECK(holds(argsort(m, -2), {1, 0, 1, 0, 1, 0}));
  CHECK(sort(m).shape() == m.shape());
  const Array<int> columns = sort(m, 0);
  CHECK(columns.span().strides() == Shape{3, 1});
  CHECK(sort(m).target() == default_target());

  for (const Shape& shape : {Shape{7, 30, 101}, Shape{1, 5, 1}}) {
    Values values = repeated(edge_values(DType::float32), shape[0] * shape[1] * shape[2]);
    std::ranges::shuffle(values, std::mt19937(4));
    for (const int axis : {0, 1, 2}) check_sorting(array_of(DType::float32, values, shape), axis);
  }
  check_sorting(array_of(DType::int32, random_values(DType::int32, 140'002, 5), {70'001, 2}));
}

TEST_CASE("sorting leaves its input alone, and reads it in any layout") {
  const Array<int> x{2, 1};
  CHECK(holds(sort(x), {1, 2}));
  CHECK(holds(x, {2, 1}));
  const std::vector memory{6, 1, 5, 2, 4, 3};
  CHECK(holds(sort(borrow(Span(memory.data(), {2, 3}, {1, 2}))), {4, 5, 6, 1, 2, 3}));
  const Array stored(memory, {2, 3});
  CHECK(holds(sort(stored(1)), {2, 3, 4}));
  CHECK(holds(sort(stored.transpose()), {2, 6, 1, 4, 3, 5}));
  CHECK(holds(argsort(stored(0, slice({}, {}, -1))), {1, 0, 2}));
  CHECK(holds(sort(sliding_window(stored(0), 2)), {1, 6, 1, 5}));
  CHECK(holds(sort(broadcast_to(x, {2, 2})), {1, 2, 1, 2}));
}

TEST_CASE("a descending sort is stable too, and keeps NaN last") {
  const Array<double> x{0, not_a_number, 2, -0.0, 2, -inf};
  CHECK(holds(sort(x, {.descending = true}), {2, 2, 0, -0.0, -inf, not_a_number}));
  CHECK(holds(argsort(x, 0, {.descending = true}), {2, 4, 0, 3, 5, 1}));
  for (const DType type : {DType::bool_, DType::int8, DType::uint16, DType::int64}) {
    Values values = edge_values(type);
    const Array<> array = array_of(type, values);
    std::ranges::sort(values, std::greater());
    CHECK(holds(sort(array, {.descending = true}), type, values));
  }
}

TEST_CASE("a sort is lazy, and is explained") {
  const Array<int> x{3, 1, 2};
  const Work work;
  const Array<int> sorted = sort(x);
  CHECK(work.launches() == 0);
  const Plan plan = explain(sorted);
  REQUIRE(plan.kernels().size() == 1);
  CHECK(plan.kernels()[0].label() == "sort");
  CHECK(plan.kernels()[0].bytes_read() == 12);
  CHECK(plan.kernels()[0].source(Target::cuda).empty());
  CHECK(explain(sort(-x) + 1).to_string().find("Sorting") != std::string::npos);
  CHECK(to_dot(sort(-x) + 1).find("sort") != std::string::npos);
  CHECK(holds(sorted, {1, 2, 3}));
  CHECK(holds(sorted + sorted, {2, 4, 6}));
  CHECK(work.launches() == 2);
}

TEST_CASE("a sort reads borrowed memory at once") {
  std::vector memory{2, 1};
  const Array<int> sorted = sort(borrow(memory));
  memory[0] = 9;
  CHECK(holds(sorted, {1, 2}));
}

TEST_CASE("sorts run in recorded functions and loops, on operands of any layout") {
  const auto ranks = compile([](const Array<int>& x) { return argsort(argsort(x)); });
  const Array<int> x{5, 9, 7, 1};
  CHECK(holds(ranks(x), {1, 3, 2, 0}));
  CHECK(holds(ranks(flip(x)), {0, 2, 3, 1}));
  CHECK(holds(compile([&](const Array<int>& y) { return ranks(flip(y)); })(x), {0, 2, 3, 1}));
  // Each trip negates the list, and sorts it back into rising order.
  const auto mirror = [](const Array<int>& y) { return sort(1 - y); };
  CHECK(holds(iterate(101, mirror, x), {-8, -6, -4, 0}));
  const Array<int> many = arange<int>(5000);
  CHECK(array_equal(iterate(3, mirror, many), many - 4998).item());
}

TEST_CASE("empty arrays sort, and missing axes and complex numbers do not") {
  CHECK(sort(zeros({0, 3})).shape() == Shape{0, 3});
  CHECK(argsort(zeros({3, 0})).shape() == Shape{3, 0});
  CHECK(argsort(full({}, 7)).shape() == Shape{1});
  CHECK_RAISES(LimitError, "argsort", argsort(zeros<std::int8_t>({std::int64_t{1} << 61})));
  CHECK_RAISES(ShapeError, "()", sort(full({}, 7)));
  CHECK_RAISES(ShapeError, "(2, 3)", sort(zeros({2, 3}), 2));
  CHECK_RAISES(ShapeError, "-3", argsort(zeros({2, 3}), -3));
  CHECK_RAISES(TypeError, "sort: x is complex64", sort(Array<>(ones<std::complex<float>>({2}))));
}

}  // namespace
}  // namespace onepass::test
