// bit_cast, and the counts of bits.
#include <bit>

#include "frontend/array/untyped.hpp"
#include "support/batch.hpp"

namespace onepass::test {
namespace {

TEST_CASE("bit_cast keeps the bits of every type" * sweep) {
  std::vector types(real_types.begin(), real_types.end());
  types.insert(types.end(), half_types.begin(), half_types.end());
  for (const DType from : types) {
    Values values = edge_values(from);
    std::erase_if(values, [](Exact x) { return std::isnan(x); });
    values = repeated(values, 67);
    const Array<> x = array_of(from, values);
    Batch batch;
    for (const DType to : types) {
      if (detail::size_of(to) != detail::size_of(from)) continue;
      Values expected;
      for (const Exact value : values) expected.push_back(oracle_bit_cast(value, from, to));
      batch.expect(fmt::format("{} as {}", from, to), Array<>(detail::array_bit_cast(to, x)), to,
                   expected);
    }
    batch.check();
  }
}

TEST_CASE("bit_cast takes arrays, Exprs and plain numbers") {
  CHECK(holds(bit_cast<std::uint32_t>(Array<float>{1}), DType::uint32, {0x3F80'0000}));
  CHECK(holds(bit_cast<float16>(Array<>(Array<std::int16_t>{0x3C00})), DType::float16, {1}));
  CHECK_RAISES(TypeError, "float64 has 64 bits, but int32 has 32",
               bit_cast<int>(Array<>(ones({1}))));

  // One lambda serves numbers and kernels.
  const auto next_up = [](auto x) { return bit_cast<float>(bit_cast<int>(x) + 1); };
  static_assert(next_up(1.0F) == 1 + 0x1p-23F);
  CHECK(holds(vectorize<float(float)>(next_up)(Array<float>{0, 1}), {0x1p-149, 1 + 0x1p-23}));

  Array<double> x{-2, 3};
  jit([](View<double> v) {
    const Expr i = grid<1>();
    v[i] = bit_cast<double>(bit_cast<std::int64_t>(v[i]) ^ bit_cast<std::int64_t>(Expr(-0.0)));
  }).over(2)(x);
  CHECK(holds(x, {2, -3}));
}

TEST_CASE("a complex<float> has the bits of its real part first") {
  const Array<std::uint64_t> word{0xC000'0000'3F80'0000};
  const Array z = bit_cast<std::complex<float>>(word).copy();
  CHECK(holds(z, {1, -2}));
  CHECK(holds(bit_cast<std::uint64_t>(z), values_of(word)));
  CHECK(bit_cast<double>(z).item() == bit_cast<double>(z.item()));
}

TEST_CASE("bits are counted in the width of each integer type" * sweep) {
  for (const DType type : std::span(real_types).subspan(1, 8)) {
    Values values = random_values(type, 50, 1);
    for (const Exact edge : edge_values(type)) values.push_back(edge);
    for (int bit = 0; bit < 64; ++bit)
      values.push_back(oracle_cast(std::ldexp(Exact{1}, bit), DType::uint64, type));
    const Array<> x = array_of(type, values);
    Batch batch;
    for (const Op op : bit_counts) {
      Values expected;
      for (const Exact value : values) expected.push_back(oracle_value(op, {type, value}));
      batch.expect(fmt::format("{} of {}", detail::info(op).name, type), on_arrays(op, true, x),
                   DType::int32, expected);
    }
    batch.check();
  }
}

TEST_CASE("only integers have their bits counted") {
  static_assert(!detail::Takes<Op::popcount, Array<float>> &&
                !detail::Takes<Op::popcount, Expr<bool>>);
  CHECK_RAISES(TypeError, "popcount: not for float64", popcount(Array<>(ones({1}))));
}

TEST_CASE("formulas count and cast bits") {
  const Array<std::uint8_t> x{0, 6, 255};
  CHECK(holds(evaluate("popcount(x)", {{"x", x}}), DType::int32, {0, 2, 8}));
  CHECK(holds(evaluate("countl_zero(x) + countr_zero(8)", {{"x", x}}), {11, 8, 3}));
  CHECK(holds(evaluate("countl_zero(uint32(x))", {{"x", x}}), {32, 29, 24}));
  CHECK(holds(evaluate("bit_cast(x, 'int8')", {{"x", x}}), DType::int8, {0, 6, -1}));
  CHECK_RAISES(TypeError, "integers are needed", evaluate("popcount(x / 2)", {{"x", x}}));
  CHECK_RAISES(TypeError, "name of a type", evaluate("bit_cast(x, 'byte')", {{"x", x}}));
  CHECK_RAISES(TypeError, "has 8 bits", evaluate("bit_cast(x, 'float32')", {{"x", x}}));

  Table table;
  table.set_time("t", Array<std::int64_t>{7, INT64_MIN});
  CHECK(holds(isnan(popcount(table["t"])), {0, 1}));
}

}  // namespace
}  // namespace onepass::test

// Outside the library's namespace, as a program is.
namespace application {
namespace {

using namespace onepass;

TEST_CASE("the names of bits do not clash with those of std") {
  using namespace std;
  const Array<int8_t> x{-1, 0, 12};
  static_assert(is_same_v<decltype(popcount(x)), Array<int>>);
  CHECK(test::holds(popcount(x), {8, 0, 2}));
  const auto zeros = vectorize<int(int8_t)>(
      [](auto n) { return 100 * countl_zero(n) + countr_zero(bit_cast<uint8_t>(n)); });
  CHECK(test::holds(zeros(x), {0, 808, 402}));
  static_assert(popcount(7U) == 3 && countl_zero(uint8_t{1}) == 7 && bit_cast<int>(0.0F) == 0);
}

TEST_CASE("nor where an argument brings in std") {
  CHECK(bit_cast<std::uint64_t>(std::complex<float>(1)) == 0x3F80'0000);
  CHECK(test::holds(bit_cast<std::int64_t>(Array<std::complex<float>>{1}), {0x3F80'0000}));
}

}  // namespace
}  // namespace application
