// The calls that choose a table's columns and rows, and the formulas that look at other rows.
#include "support/test.hpp"

namespace onepass::test {
namespace {

using Texts = std::vector<std::string>;

Table sales() {
  Table table;
  table.set("city", Text{"Oslo", "Bern", "Oslo", "", "Bern"});
  table.set("count", Array<int>{4, 1, 4, 2, 3});
  table.set("price", Array{2.0, not_a_number, 1.0, not_a_number, 2.0});
  return table;
}

TEST_CASE("columns are added, dropped and renamed without changing the original") {
  const Table table = sales();
  const Table changed = table.with_column("count", "count * 2")
                            .with_column("unit", "'kg'")
                            .drop({"price"})
                            .rename({{"city", "count"}, {"count", "city"}});
  CHECK(changed.names() == Texts{"count", "city", "unit"});
  CHECK(holds(changed["city"], {8, 2, 8, 4, 6}));
  CHECK(changed.text("unit").to_vector() == Texts(5, "kg"));
  CHECK(holds(table["count"], {4, 1, 4, 2, 3}));
  CHECK_RAISES(KeyError, "prize", table.drop({"prize"}));
  CHECK_RAISES(KeyError, "price", table.rename({{"city", "price"}}));
}

TEST_CASE("rows are chosen by a formula, from the end, or once for each key") {
  CHECK(holds(sales().filter("city == 'Bern' or price < 2")["count"], {1, 4, 3}));
  CHECK(holds(sales().tail(2)["count"], {2, 3}));
  CHECK(holds(sales().tail(-4)["count"], {3}));
  CHECK(holds(sales().drop_duplicates({"city"})["count"], {4, 1, 2}));
  CHECK(holds(sales().drop_duplicates({"price"}, {.keep_last = true})["count"], {4, 2, 3}));
  CHECK(concatenate({sales(), sales()}).drop_duplicates().rows() == 5);
}

TEST_CASE("each key of a sort has its own direction") {
  const Table sorted = sales().sort_by({"city", "count"}, {.descending = {false, true}});
  CHECK(holds(sorted["count"], {2, 3, 1, 4, 4}));
  CHECK_RAISES(ValueError, "sort_by: there are",
               sales().sort_by({"city", "count"}, {.descending = {true, true, false}}));
}

TEST_CASE("tables are concatenated by the names of their columns") {
  const Table other =
      sales().head(1).with_column("count", "0.5").select({"price", "count", "city"});
  const Table both = concatenate({sales().tail(1), other});
  CHECK(both.text("city").to_vector() == Texts{"Bern", "Oslo"});
  CHECK(holds(both["count"], {3.0, 0.5}));
  CHECK_RAISES(TypeError, "city", concatenate({sales(), sales().with_column("city", "1")}));
}

TEST_CASE("describe skips missing values, and columns that hold no numbers") {
  const Table found = sales().describe();
  CHECK(found.text("column").to_vector() == Texts{"count", "price"});
  CHECK(holds(found["count"], {5, 3}));
  CHECK(holds(found["25%"], {2.0, 1.5}));
  CHECK(found["std"].item<double>(0) == doctest::Approx(std::sqrt(1.7)));
}

TEST_CASE("formulas shift, fill and rank as pandas does") {
  const Table t = sales();
  constexpr double none = not_a_number;
  CHECK(holds(evaluate("shift(count)", t).astype<double>(), {none, 4.0, 1.0, 4.0, 2.0}));
  CHECK(holds(evaluate("shift(count, -2, 0)", t), {4, 2, 3, 0, 0}));
  CHECK(holds(evaluate("fillna(price, -1)", t), {2, -1, 1, -1, 2}));
  CHECK(holds(evaluate("ffill(price)", t), {2, 2, 1, 1, 2}));
  CHECK(holds(evaluate("bfill(price)", t), {2, 1, 1, 2, 2}));
  CHECK(holds(evaluate("rank(price)", t), {2.5, none, 1.0, none, 2.5}));
  CHECK(holds(evaluate("rank(count, 'min', ascending=false)", t), {1, 5, 1, 4, 3}));
  CHECK(holds(evaluate("rank(count, 'first')", t), {4, 1, 5, 2, 3}));
  CHECK(holds(evaluate("rank(city, 'dense')", t), {2.0, 1.0, 2.0, none, 1.0}));
  CHECK(evaluate("100 * count() + 10 * count(price) + nunique(city)", t).item<double>() == 532);
  CHECK(t.with_column("city", "fillna(city, '?')").text("city").to_vector()[3] == "?");
  CHECK(t.with_column("city", "ffill(city)").text("city").to_vector()[3] == "Oslo");
}

}  // namespace
}  // namespace onepass::test
