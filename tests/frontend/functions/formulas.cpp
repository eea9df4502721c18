// What the table's functions do in formulas, and with times.
#include "support/test.hpp"

namespace onepass::test {
namespace {

Table readings() {
  Table table;
  table.set("count", Array<std::uint64_t>{UINT64_MAX - 1, UINT64_MAX, UINT64_MAX - 3, UINT64_MAX});
  table.set("x", Array<float>{4, 1, 3, 2});
  table.set_time("at", Array<std::int64_t>{30, INT64_MIN, 10, 15});
  return table;
}

TEST_CASE("formulas take the same parameters, by place or by name") {
  const Table table = readings();
  CHECK(holds(evaluate("x - median(x)", table), DType::float32, {1.5, -1.5, 0.5, -0.5}));
  CHECK(holds(evaluate("quantile(x, [0, 0.5], method='higher')", table), {1, 3}));
  CHECK(holds(evaluate("sort(x, descending=True)", table), {4, 3, 2, 1}));
  CHECK(holds(evaluate("interp(x, [2, 4], [0, 10], left=-1)", table), {10, -1, 5, 0}));
  CHECK(holds(evaluate("convolve(x, [1, 1], 'same')", table), {4, 5, 4, 5}));
  CHECK(holds(evaluate("select([x > 3, x > 1], [0.5, x], -1)", table), {0.5, -1, 3, 2}));
  CHECK(holds(evaluate("isin(x, [1, 2], invert=True)", table), {1, 0, 1, 0}));
  CHECK(holds(evaluate("roll(x, 1)", table), {2, 4, 1, 3}));
  CHECK(holds(evaluate("isin(x, x + 2)", table), {1, 0, 1, 0}));
  CHECK_RAISES(TypeError, "(x, q, axis, keepdims, method)", evaluate("quantile(x)", table));
  CHECK_RAISES(TypeError, "mode must be a string", evaluate("convolve(x, x, 1)", table));
}

TEST_CASE("a short formula cannot take any amount of time or memory") {
  const Table table = readings();
  CHECK_RAISES(LimitError, "larger than", evaluate("tile(x, 10**9)", table));
  for (const char* formula :
       {"diff(x, 5000)", "polyval(tile(1, 5000), 1)", "convolve(tile(x, 2000), tile(x, 2000))",
        "isin(tile(x, 2000), tile(x * 1j, 2000))"})
    CHECK_RAISES(LimitError, "limit of 4096", evaluate(formula, table));
  CHECK(holds(evaluate("median([x, x, -x], 0)", table), {4, 1, 3, 2}));
  CHECK_RAISES(LimitError, "17 arrays",
               evaluate(fmt::format("ptp([{}])", fmt::join(std::vector(17, 'x'), ", ")), table));
}

TEST_CASE("diff keeps its length in a formula") {
  const Table table = readings();
  CHECK(holds(evaluate("diff(x)", table), DType::float32, {not_a_number, -3, 2, -1}));
  CHECK(holds(evaluate("diff(x, 2)", table), {not_a_number, not_a_number, 5, -3}));
  CHECK(holds(evaluate("diff(x, 9)", table), Values(4, not_a_number)));
  CHECK(holds(evaluate("diff(x, prepend=0)", table), {4, -3, 2, -1}));
  CHECK(holds(evaluate("diff(count)", table), DType::float64, {not_a_number, 1, -3, 3}));
  CHECK(holds(evaluate("diff(at) / 5", table), {not_a_number, not_a_number, not_a_number, 1}));
}

TEST_CASE("a missing time acts like NaN") {
  const Array<> at = readings()["at"];
  const auto reals = [](const Array<>& times) { return times.astype<double>(); };
  CHECK(holds(reals(sort(at, {.descending = true})), {30, 15, 10, not_a_number}));
  CHECK(holds(reals(flip(diff(at))), {5, not_a_number, not_a_number}));
  CHECK(holds(reals(cummax(at)), {30, not_a_number, not_a_number, not_a_number}));
  CHECK(holds(reals(unique(tile(at, 2))), {10, 15, 30, not_a_number}));
  CHECK(holds(reals(top_k(at, 2, {.largest = false}).first), {10, 15}));
  CHECK(holds(searchsorted(sort(at), at), {2, 3, 0, 1}));
  CHECK(holds(median(at), {not_a_number}));
  CHECK(holds(nanmedian(at), {15}));
  CHECK(holds(nanargmin(at), {2}));

  const Array<> waits = at - at(2);
  CHECK(holds(polyval(Array{2, 0}, waits), {40, not_a_number, 0, 10}));
  CHECK(holds(convolve(waits, Array{1, 1}), {20, not_a_number, not_a_number, 5, 5}));
  CHECK_RAISES(ValueError, "negative", repeat(at, waits));
  CHECK((diff(at(slice(0, 1))) > waits(0)).size() == 0);
  CHECK_RAISES(TypeError, "a time does not go with a duration", diff(waits, {.prepend = 0}) > at);
}

}  // namespace
}  // namespace onepass::test
