#include "support/test.hpp"

namespace onepass::test {
namespace {

using Names = std::vector<std::string>;

Table table_of(const std::vector<Array<>>& columns) {
  Table table;
  for (std::size_t i = 0; i < columns.size(); ++i) table.set(fmt::format("c{}", i), columns[i]);
  return table;
}

TEST_CASE("a table keeps its columns in the order in which they were first set") {
  Table table;
  CHECK(table.rows() == 0);
  table.set("price", Array{1.5, 2.5});
  table.set("count", Array{3, 4});
  table.set("price", table["price"] * table["count"]);
  CHECK(table.names() == Names{"price", "count"});
  CHECK(table.rows() == 2);
  CHECK(table.contains("count"));
  CHECK_FALSE(table.contains("Count"));
  CHECK(holds(table["price"], {4.5, 10}));
  CHECK(table.select({"count", "price"}).names() == Names{"count", "price"});
}

TEST_CASE("a table is a value, at any width") {
  Table table;
  for (int width = 1; width <= 40; ++width) {
    const Table before = table;
    const std::string name = std::to_string(width);
    table.set(name, Array{width});
    table.set("1", Array{-width});
    CHECK_FALSE(before.contains(name));
    if (width > 1) CHECK(before["1"].item<int>() == 1 - width);
    for (int n = 2; n <= width; ++n) CHECK(table[std::to_string(n)].item<int>() == n);
  }
}

TEST_CASE("an unknown column's error names the nearest") {
  Table table;
  CHECK_RAISES(KeyError, "the table is empty", table["a"]);
  for (const char* name : {"width", "height", "weight_kg"}) table.set(name, zeros(1));
  CHECK_RAISES(KeyError, R"(no column "hieght"; the nearest is "height")", table["hieght"]);
  CHECK_RAISES(KeyError, R"(the nearest is "width")", table["WIDTH"]);
  CHECK_RAISES(KeyError, R"(the nearest is "weight_kg")", table.select({"width", "weightkg"}));
  CHECK_RAISES(KeyError, R"("width" is named twice)", table.select({"width", "width"}));
}

TEST_CASE("a column of the wrong shape is refused, and changes nothing") {
  Table table = table_of({zeros(2), ones(2)});
  CHECK_RAISES(ShapeError, R"("c0" has 3 rows, but the table has 2; shorten)",
               table.set("c0", zeros(3)));
  CHECK_RAISES(ShapeError, "the table has 2; pad it", table.set("c0", zeros(1)));
  CHECK_RAISES(ShapeError, "one axis; use broadcast_to", table.set("c0", sum(zeros(2))));
  CHECK_RAISES(ShapeError, "one axis; flatten it", table.set("c0", zeros({2, 1})));
  CHECK_RAISES(ShapeError, "has shape (2, 1)", table.set("new", zeros({2, 1})));
  CHECK(table.names() == Names{"c0", "c1"});
  CHECK(holds(row_sum(table), {1, 1}));
  CHECK_RAISES(ShapeError, "row_max: the table has no columns", row_max(Table()));
}

TEST_CASE("row functions have NumPy's types and values") {
  const Table bytes = table_of({Array<std::uint8_t>{200, 1}, Array<std::uint8_t>{101, 2}});
  CHECK(holds(row_sum(bytes), DType::uint64, {301, 3}));
  CHECK(holds(row_mean(bytes), DType::float64, {150.5, 1.5}));
  CHECK(holds(row_min(bytes), DType::uint8, {101, 1}));

  const Table flags = table_of({Array{true, false}, Array{true, true}});
  CHECK(holds(row_sum(flags), DType::int64, {2, 1}));
  CHECK(holds(row_min(flags), DType::bool_, {1, 0}));

  const Table signs = table_of({Array{-1, INT32_MAX}, Array{UINT32_MAX, 1U}});
  CHECK(holds(row_max(signs), DType::int64, {UINT32_MAX, INT32_MAX}));
  CHECK(holds(row_sum(signs), DType::int64, {UINT32_MAX - 1, 0x1p31}));

  const Table floats = table_of({Array<float>{1, NAN}, Array<std::int16_t>{4, 4}});
  CHECK(holds(row_mean(floats), DType::float32, {2.5, not_a_number}));
  CHECK(holds(row_min(floats), {1, not_a_number}));
  CHECK(holds(row_max(floats), {4, not_a_number}));

  CHECK(holds(row_sum(table_of({Array{16777217}, Array{0.0F}})), DType::float64, {16777217}));
  CHECK(holds(row_mean(table_of({Array{2'000'000'000}, Array{2'000'000'000}})), {2e9}));
  CHECK(holds(row_sum(table_of({zeros<int>(0)})), DType::int64, {}));
}

TEST_CASE("a sum across thousands of float columns stays accurate") {
  std::vector<Array<>> columns;
  columns.reserve(3000);
  for (int i = 0; i < 3000; ++i) columns.emplace_back(Array{0.1F, 1.0F});
  CHECK(within_ulps(row_sum(table_of(columns)), {3000 * Exact{0.1F}, 3000}, 4));
}

TEST_CASE("assigning a table runs the updates that read borrowed memory") {
  using Assign = void (*)(Table&, Table&);
  for (const Assign assign :
       std::initializer_list<Assign>{[](Table& to, Table& from) { to = from; },
                                     [](Table& to, Table& from) { to = std::move(from); },
                                     [](Table& to, Table& from) { std::swap(to, from); }}) {
    std::vector<int> chunk(3);
    Table totals;
    totals.set("sum", zeros<int>({3}));
    for (const int k : {1, 2, 3}) {
      chunk.assign(3, k);
      Table next;
      next.set("sum", totals["sum"] + borrow(chunk));
      assign(totals, next);
    }
    CHECK(holds(totals["sum"], {6, 6, 6}));
  }
}

}  // namespace
}  // namespace onepass::test
