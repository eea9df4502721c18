// `put` and `add_at` with so many indices that a GPU takes them side by side.
#include <cmath>

#include "frontend/language/twin.hpp"
#include "support/test.hpp"

namespace onepass::test {
namespace {

std::vector<int> random_indices(std::int64_t count, int extent) {
  std::vector<int> indices;
  for (const Exact value : random_values(DType::uint32, count, 1))
    indices.push_back(static_cast<int>(std::fmod(value, 2 * extent)) - extent);
  return indices;
}

/// Writes rows of `width` into a table of `extent` rows, which start as ones.
void check_scatters(DType type, std::int64_t count, int extent, std::int64_t width) {
  CAPTURE(type);
  CAPTURE(extent);
  const std::vector<int> indices = random_indices(count, extent);
  Values values(count * width);
  Values last(extent * width, 1);
  Values sums = last;
  for (std::int64_t i = 0; i < count * width; ++i) {
    const std::int64_t bin = (indices[i / width] + extent) % extent * width + i % width;
    sums[bin] += last[bin] = values[i] = i % 7 - 3;
  }
  const Array<> ones = array_of(type, Values(extent * width, 1), {extent, width});
  Array<> table = ones;
  table.put(Array(indices), array_of(type, values, {count, width}), 0);
  CHECK(holds(table, last));
  table = ones;
  table.add_at(Array(indices), array_of(type, values, {count, width}), 0);
  CHECK(holds(table, values_of(array_of(DType::int64, sums).astype(type))));
  CHECK(holds(ones, Values(extent * width, 1)));
}

TEST_CASE("of many indices that repeat, the last value stays or all are added") {
  check_scatters(DType::float32, 9001, 13, 1);
  check_scatters(DType::int64, 3001, 20'000, 1);
}

TEST_CASE("that holds for rows, and for narrow and complex types" * sweep) {
  check_scatters(DType::int8, 9001, 5, 3);
  check_scatters(DType::int16, 500, 3001, 2);
  check_scatters(DType::float64, 2001, 700, 5);

  const auto at = arange<int>(3000) % 3;
  auto flags = zeros<bool>({4});
  flags.add_at(at, at == 1);
  CHECK(holds(flags, {0, 1, 0, 0}));
  auto z = ones<std::complex<float>>({4});
  z.add_at(at, std::complex<float>(0.5, -2));
  CHECK(holds(z, {501, -2000, 501, -2000, 501, -2000, 1, 0}));
  auto m = zeros<int>({2, 3});
  m.add_at(at, Array<int>{{1}, {2}}, 1);
  CHECK(holds(m, {1000, 1000, 1000, 2000, 2000, 2000}));
}

TEST_CASE("each element's sum depends only on its own addends, whatever their size") {
  const Values addends{exact_inf, 1,     exact_inf, -exact_inf, not_a_number, 2,        5e-324,
                       5e-324,    1e308, 1e308,     -0.0,       -0.0,         0x1p-900, 0x1p-940};
  constexpr std::int64_t repeats = 64;
  const auto count = std::ssize(addends) * repeats;
  auto sums = full({8}, -0.0);
  sums.add_at(arange(count) % std::ssize(addends) / 2,
              array_of(DType::float64, repeated(addends, count)).as<double>());
  CHECK(holds(sums, {inf, not_a_number, not_a_number, 2 * repeats * 5e-324, inf, -0.0,
                     repeats * (0x1p-900 + 0x1p-940), -0.0}));
}

TEST_CASE("an element may cancel addends that would overflow or hide the others") {
  Values addends{0x1p1023, 0x1p1023, 0x1p1023, 0x1p1023, -1e20, 1};
  addends.resize(600, 0);
  Array<double> sums{-0x1.8p1023, -inf, 1e20};
  sums.add_at(arange(600) % 6 / 2, array_of(DType::float64, addends).as<double>());
  CHECK(holds(sums, {0x1p1022, -inf, 1}));
}

TEST_CASE("the values may come from the array itself, also in a loop") {
  const auto at = arange<int>(1000) % 2;
  const auto result = iterate(
      3,
      [&](Array<double> a) {
        a.add_at(at, take(a, 1 - at));
        return a;
      },
      Array<double>{1, 0});
  CHECK(holds(result, {750'001, 125'001'500}));
}

}  // namespace
}  // namespace onepass::test
