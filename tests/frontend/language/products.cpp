// matmul, einsum and their kin: NumPy's shapes, types and values, and errors that name the cause.
#include <complex>
#include <map>
#include <random>

#include "support/test.hpp"

namespace onepass::test {
namespace {

using Complex = std::complex<double>;

/// Small integers, which multiply and add up exactly in every type.
Array<double> digits(const Shape& shape, std::uint64_t seed) {
  return (floor(uniform<double>(shape, seed) * 7) - 3).copy();
}

/// By plain loops. Each operand has a letter for each axis.
std::vector<double> plain_einsum(const std::vector<std::string>& inputs, const std::string& output,
                                 const std::vector<Array<double>>& operands) {
  std::map<char, std::int64_t> extents;
  std::vector<std::vector<double>> values;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    values.push_back(operands[i].to_vector());
    for (std::size_t axis = 0; axis < inputs[i].size(); ++axis)
      extents[inputs[i][axis]] = operands[i].shape()[axis];
  }
  std::array<std::int64_t, 128> at{};
  const auto position = [&](const std::string& letters) {
    std::int64_t flat = 0;
    for (const char letter : letters) flat = flat * extents[letter] + at[letter];
    return flat;
  };
  std::int64_t count = 1;
  for (const char letter : output) count *= extents[letter];
  std::vector<double> result(count);
  for (bool has_more = true; has_more;) {
    double product = 1;
    for (std::size_t i = 0; i < inputs.size(); ++i) product *= values[i][position(inputs[i])];
    result[position(output)] += product;
    has_more = std::ranges::any_of(extents, [&](const auto& entry) {
      return (at[entry.first] = (at[entry.first] + 1) % entry.second) != 0;
    });
  }
  return result;
}

TEST_CASE("matmul takes vectors, and broadcasts batches") {
  const Array<float> a{{1, 2, 3}, {4, 5, 6}};
  const Array<float> b{{1, 0}, {0, 1}, {1, -1}};
  CHECK(holds(matmul(a, b), {4, -1, 10, -1}));
  CHECK(holds(matmul(a, Array<float>{1, 1, 2}), {9, 21}));
  CHECK(holds(matmul(Array<float>{1, -1}, a), {-3, -3, -3}));
  CHECK(matmul(a(0), a(1)).shape() == Shape{});
  CHECK(matmul(a(0), a(1)).item() == 32);
  CHECK(matmul(a(0), stack({b, b, b, b})).shape() == Shape{4, 2});

  const Array<double> left = digits({2, 1, 3, 4}, 1);
  const Array<double> right = digits({5, 4, 2}, 2);
  CHECK(matmul(left, right).shape() == Shape{2, 5, 3, 2});
  CHECK(matmul(left, right).to_vector() == plain_einsum({"axik", "bkj"}, "abij", {left, right}));
}

TEST_CASE("a product over no elements is 0, and one of no results is empty") {
  CHECK(holds(matmul(zeros<float>({2, 0}), zeros<float>({0, 2})), {0, 0, 0, 0}));
  CHECK(matmul(zeros<float>({0, 3}), zeros<float>({3, 2})).shape() == Shape{0, 2});
  CHECK(holds(matmul(Array<int>{{2}, {3}}, Array<int>{{5, 7}}), {10, 14, 15, 21}));
}

TEST_CASE("a product has NumPy's type") {
  const Array<std::int8_t> bytes{100, 100};
  const Array<bool> flags{{true, false}, {false, false}};
  static_assert(std::is_same_v<decltype(matmul(bytes, bytes)), Array<std::int8_t>>);
  static_assert(std::is_same_v<decltype(matmul(Array<int>(), Array<float>())), Array<double>>);
  static_assert(std::is_same_v<decltype(outer(bytes, Array<>())), Array<>>);
  CHECK(matmul(bytes, bytes).item() == 32);
  CHECK(matmul(bytes, bytes.astype<int>()).item() == 20'000);
  CHECK(holds(matmul(flags, !flags), {0, 1, 0, 0}));
  CHECK(einsum("ij->", flags).item());
  CHECK(vecdot(Array<>(bytes), Array<std::uint8_t>{1, 2}).dtype() == DType::int16);
}

TEST_CASE("vecdot conjugates its first operand, and matmul does not") {
  const Array<Complex> z{Complex(0, 1), Complex(2, 0)};
  CHECK(vecdot(z, z).item() == Complex(5, 0));
  CHECK(matmul(z, z).item() == Complex(3, 0));
  const Array<int> a{{1, 2, 3}, {4, 5, 6}};
  CHECK(holds(vecdot(a, Array<int>{1, 0, -1}), {-2, -2}));
  CHECK(holds(vecdot(a, Array<int>{1, 10}, 0), {41, 52, 63}));
}

TEST_CASE("tensordot and outer") {
  const Array<double> a = digits({3, 4, 5}, 1);
  const Array<double> b = digits({4, 5, 2}, 2);
  CHECK(tensordot(a, b).to_vector() == plain_einsum({"ijk", "jkl"}, "il", {a, b}));
  CHECK(tensordot(a, b, {-1}, {1}).to_vector() == plain_einsum({"ijk", "mkl"}, "ijml", {a, b}));
  CHECK(tensordot(a, b, {2, 1}, {1, 0}).shape() == Shape{3, 2});
  CHECK(tensordot(a, b, 0).shape() == Shape{3, 4, 5, 4, 5, 2});
  CHECK(outer(a, b).shape() == Shape{60, 40});
  CHECK(holds(outer(Array<int>{1, 2}, Array<int>{{3}, {4}}), {3, 4, 6, 8}));
}

TEST_CASE("einsum has diagonals, dots and an implicit result") {
  const Array<int> a{{1, 2}, {3, 4}};
  CHECK(einsum("ii", a).item() == 5);
  CHECK(holds(einsum("ii->i", a), {1, 4}));
  CHECK(holds(einsum("ba", a), {1, 3, 2, 4}));
  CHECK(holds(einsum("aB", a), {1, 3, 2, 4}));
  CHECK(holds(einsum(" i j , j -> i ", a, Array<int>{1, 10}), {21, 43}));
  CHECK(holds(einsum("ij,ij->i", a, Array<int>{{1}, {10}}), {3, 70}));
  CHECK(holds(einsum(",ij->ji", full({}, 2), a), {2, 6, 4, 8}));
  CHECK(holds(einsum("i...,i...", a, Array<int>{1, 10}), {31, 42}));

  const Array<double> x = digits({2, 1, 3, 4}, 1);
  const Array<double> y = digits({5, 4, 2}, 2);
  CHECK(einsum("...ij,...jk->...ik", x, y).to_vector() == matmul(x, y).to_vector());
  CHECK(einsum("...ij,...jk->k...i", x, y).shape() == Shape{2, 2, 5, 3});
}

TEST_CASE("einsum agrees with plain loops on random subscripts" * sweep) {
  std::mt19937 random(16);
  for (int round = 0; round < 40; ++round) {
    std::map<char, std::int64_t> extents;
    std::vector<std::string> inputs(round == 0 ? 12 : 1 + random() % 4);
    std::vector<Array<double>> operands;
    for (std::string& input : inputs) {
      Shape shape;
      for (auto rank = random() % 4; rank > 0; --rank) {
        input += static_cast<char>('a' + random() % 5);
        shape.push_back(extents.try_emplace(input.back(), 1 + random() % 6).first->second);
      }
      operands.push_back(digits(shape, random()));
    }
    std::string output;
    for (const auto& [letter, extent] : extents) {
      if (random() % 2 == 0) output.insert(random() % (output.size() + 1), 1, letter);
    }
    const std::string subscripts = fmt::format("{}->{}", fmt::join(inputs, ","), output);
    CAPTURE(subscripts);
    CHECK(einsum(subscripts, operands).to_vector() == plain_einsum(inputs, output, operands));
  }
}

TEST_CASE("einsum multiplies in a cheap order") {
  // From left to right, this would need a matrix of 8 TB.
  const Array<double> tall = ones<double>({1'000'000, 2});
  const Plan plan = explain(einsum("ij,kj,kl->il", tall, tall, tall));
  for (const Plan::Kernel& kernel : plan.kernels()) {
    CHECK(kernel.bytes_written() <= 16'000'000);
    CHECK(kernel.loops().find("1000000, j < 1000000") == std::string::npos);
  }
  CHECK(plan.kernels().front().bytes_written() <= (fuses() ? 1'000'000 : 16'000'000));
}

TEST_CASE("products of every shape of tile agree with plain loops" * sweep) {
  const std::vector<Shape> sizes{
      {37, 70, 19}, {16, 16, 300}, {130, 5, 41}, {3, 131, 67}, {33, 33, 530}};
  for (const Shape& size : sizes) {
    CAPTURE(size);
    const Array<double> a = digits({size[0], size[2]}, 1);
    const Array<double> b = digits({size[2], size[1]}, 2);
    const std::vector<double> expected = plain_einsum({"ik", "kj"}, "ij", {a, b});
    const auto by_columns = [](const auto& x) { return x.transpose().copy().transpose(); };
    const Array<float> x = a.astype<float>().copy();
    CHECK(matmul(a, b).to_vector() == expected);
    CHECK(matmul(by_columns(x), by_columns(b.astype<float>())).astype<double>().to_vector() ==
          expected);
    CHECK(matmul(a.astype<int>(), b.astype<std::int16_t>()).astype<double>().to_vector() ==
          expected);
    CHECK(sum(x(ellipsis, newaxis) * b.astype<float>(), 1).astype<double>().to_vector() ==
          expected);
  }
}

TEST_CASE("shapes that do not fit are named") {
  const Array<float> a = zeros<float>({2, 3});
  CHECK_RAISES(ShapeError,
               "(2, 3) and (2, 3) do not fit: axis 1 of the first has extent 3, and axis 0",
               matmul(a, a));
  CHECK_RAISES(ShapeError, "extent 1", matmul(zeros<float>({2, 1}), a));
  CHECK_RAISES(ShapeError, "with *", matmul(a, full({}, 2.0F)));
  CHECK_RAISES(ShapeError, "axis 0 of the first and axis 0 of the second must be equal or 1",
               matmul(zeros<float>({4, 3, 2}), zeros<float>({5, 2, 3})));
  CHECK_RAISES(ShapeError, "vecdot", vecdot(a, zeros<float>({2})));
  CHECK_RAISES(ShapeError, "no axis 1", vecdot(a, zeros<float>({3}), 1));
  CHECK_RAISES(ShapeError, "each needs 3 axes", tensordot(a, a, 3));
  CHECK_RAISES(ValueError, "negative", tensordot(a, a, -1));
  CHECK_RAISES(ShapeError, "not equally many", tensordot(a, a, {0, 1}, {0}));
  CHECK_RAISES(ShapeError, "twice", tensordot(a, a, {0, 0}, {0, 0}));
}

TEST_CASE("bad subscripts are named") {
  const Array<float> a = zeros<float>({2, 3});
  CHECK_RAISES(ShapeError, R"("j" is 3 on axis 1 of operand 1, and 2 on axis 0 of operand 2)",
               einsum("ij,jk", a, a));
  CHECK_RAISES(ShapeError, R"("i" is 2 on axis 0 of operand 1, and 3 on axis 1 of operand 1)",
               einsum("ii", a));
  CHECK_RAISES(ShapeError, "operand 2 has shape (2, 3)", einsum("ij,ijk", a, a));
  CHECK_RAISES(ShapeError, "needs \"...\"", einsum("...j->j", a));
  CHECK_RAISES(ValueError, "2 operands, and is given 1", einsum("ij,jk", a));
  CHECK_RAISES(ValueError, "\"k\", which no operand has", einsum("ij->k", a));
  CHECK_RAISES(ValueError, "\"i\" twice", einsum("ij->ii", a));
  for (const char* bad : {"i1", "ij-", "ij->i,j", "..j", "......", "ij->->", "ié"})
    CHECK_RAISES(ValueError, "out of place", einsum(bad, a));
  CHECK_RAISES(ValueError, "is given 0", einsum("", std::vector<Array<float>>()));
  CHECK_RAISES(LimitError, "limit", einsum("", std::vector<Array<float>>(1000, a)));
}

}  // namespace
}  // namespace onepass::test
