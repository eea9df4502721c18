// Selection by rank, which `quantile`, `partition` and `top_k` share.
#include "support/test.hpp"

namespace onepass::test {
namespace {

/// Compares the elements at some ranks of each row with those of a sort.
void check_ranks(const Array<>& rows, const std::vector<double>& fractions) {
  CAPTURE(rows.dtype());
  CAPTURE(rows.shape());
  const Array<double> q(fractions);
  const Array<> places = floor(q * (count_nonzero(!isnan(rows), -1, keepdims) - 1));
  const Array<> expected = take_along_axis(sort(rows), places.astype<std::int64_t>());
  const Array<> found = nanquantile(rows, q, -1, {.method = "lower"}).transpose();
  CHECK(array_equal(found, expected.astype(found.dtype()), {.equal_nan = true}).item());
}

TEST_CASE("ranks are found in short and long rows of every type") {
  for (const DType type : real_types) {
    check_ranks(array_of(type, random_values(type, 35, 1), {7, 5}), {0, 0.5, 1});
    check_ranks(array_of(type, repeated(edge_values(type), 603), {67, 9}), {0, 0.5, 1});
    check_ranks(array_of(type, repeated(edge_values(type), 33'001)), {0, 0.3, 1});
  }
  const Array<float> rows = normal<float>({3, 40'001}, 1);
  check_ranks(where(rows > 1, static_cast<float>(not_a_number), rows), {1, 0.5, 0.501});
  check_ranks(rows(0), linspace(0, 1, 41).to_vector());
}

TEST_CASE("ranks are found among ties, and in rows that mislead a sample") {
  const Array<int> index = arange<int>(70'001);
  for (const Array<int>& row : {zeros_like(index), index % 2, index, -index, index % 1000})
    check_ranks(row, {0.25, 0.5});
  // The sample of a long row follows the golden ratio. It finds only zeros here.
  std::vector<int> values(70'001, 1);
  for (std::uint64_t i = 0; i < 2000; ++i) {
    const double fraction = static_cast<double>(i * 0x9E37'79B9'7F4A'7C15 >> 12U) * 0x1p-52;
    values[static_cast<std::size_t>(fraction * 70'000)] = 0;
  }
  CHECK(median(Array(values)).item() == 1);
}

TEST_CASE("a median selects, and does not sort") {
  const Array<float> x = uniform<float>({50'000}, 1).copy();
  const Plan plan = explain(median(x));
  for (const Plan::Kernel& kernel : plan.kernels()) {
    CHECK(kernel.label().find("sort") == std::string::npos);
    CHECK((!fuses() || kernel.bytes_written() < 10'000));
  }
  CHECK(plan.to_string().find("order_statistic") != std::string::npos);
}

TEST_CASE("a quantile beside an infinity is that infinity, and does not overflow") {
  CHECK(holds(quantile(Array<double>{1, inf}, {0, 0.25, 0.75, 1}), {1, inf, inf, inf}));
  CHECK(holds(quantile(Array<double>{-inf, 1}, {0, 0.25, 0.75, 1}), {-inf, -inf, -inf, 1}));
  CHECK(median(Array<double>{1.5e308, 1.7e308}).item() == 1.6e308);
  CHECK(quantile(Array<double>{-1.5e308, 1.5e308}, 0.5).item() == 0);
}

TEST_CASE("partitions and top_k keep ties in order") {
  const Array<double> x{5, not_a_number, 1, 5, 9, 1, 3};
  const Array<double> longer = concatenate({x, full({5000}, 7.0)});
  CHECK(holds(partition(longer, 3)(slice(0, 8)), {1, 1, 3, 5, 5, not_a_number, 9, 7}));
  CHECK(holds(argpartition(longer, {-1, 0})(slice(0, 7)), {2, 5, 0, 3, 4, 6, 7}));
  CHECK(holds(top_k(x, 2).second, {4, 0}));
  CHECK(holds(top_k(x, 3, {.largest = false}).first, {1, 1, 3}));
  CHECK(holds(top_k(x, 7).second, {4, 0, 3, 6, 2, 5, 1}));
  CHECK(top_k(x, 0).first.size() == 0);
  CHECK_RAISES(ValueError, "k is 8", top_k(x, 8));

  const Array<int> many = integers<int>(0, 1000, {3, 20'000}, 1);
  CHECK(array_equal(top_k(many.transpose(), 50, 0).second.transpose(),
                    argsort(many, {.descending = true})(ellipsis, slice(0, 50)))
            .item());
}

}  // namespace
}  // namespace onepass::test
