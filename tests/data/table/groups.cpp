// Groups, against the same formula on each group's rows alone.
#include <map>
#include <random>

#include "support/test.hpp"

namespace onepass::test {
namespace {

using Texts = std::vector<std::string>;

/// `key` has about so many values, `x` some NaNs, and `row` counts the rows.
Table sample(int rows, int keys, unsigned seed) {
  std::mt19937 random(seed);
  std::vector<std::int64_t> key, n;
  std::vector<double> x, y;
  for (int i = 0; i < rows; ++i) {
    key.push_back(static_cast<std::int64_t>(random() % keys) - 2);
    n.push_back(static_cast<std::int64_t>(random() % 9) - 3);
    y.push_back(static_cast<double>(random() % 64) / 16 - 1);
    x.push_back(random() % 16 == 0 ? not_a_number : static_cast<double>(random() % 100) / 8);
  }
  Table table;
  table.set("key", Array(key));
  table.set("n", Array(n));
  table.set("x", Array(x));
  table.set("y", Array(y));
  table.set("row", arange(rows));
  return table;
}

void check_same(const Table& actual, const Table& expected) {
  const Comparison result = compare(actual, expected, {.rtol = 1e-12, .atol = 1e-12});
  CHECK_MESSAGE(result.equal(), result);
}

std::vector<Table> each_group(const Table& table) {
  std::vector<Table> groups;
  for (const std::int64_t key : unique(table["key"].as<std::int64_t>()).to_vector())
    groups.push_back(table.filter(table["key"] == key));
  return groups;
}

TEST_CASE("an aggregate gives what its formula gives on each group" * sweep) {
  const Table table = sample(90, 4, 1);
  for (const std::string formula : {"sum(n)",
                                    "prod(n + 4 > 0)",
                                    "min(n)",
                                    "max(x)",
                                    "nanmax(x)",
                                    "nanmin(x)",
                                    "mean(n)",
                                    "sum(x)",
                                    "nansum(x)",
                                    "nanmean(x)",
                                    "prod(y + 2)",
                                    "var(y)",
                                    "std(x, ddof=1)",
                                    "nanstd(x)",
                                    "any(n > 4)",
                                    "all(n > -3)",
                                    "count_nonzero(n)",
                                    "argmax(y)",
                                    "argmin(n)",
                                    "median(y)",
                                    "median(x)",
                                    "nanmedian(x)",
                                    "quantile(n, 0.3)",
                                    "ptp(n)",
                                    "average(y, weights=n + 4)",
                                    "max(n) - min(y)",
                                    "sum((y - mean(y))**2)",
                                    "max(cumsum(n))",
                                    "count()",
                                    "count(x)",
                                    "first(x)",
                                    "last(n)",
                                    "nunique(x)"}) {
    CAPTURE(formula);
    std::vector<Table> expected;
    for (const Table& group : each_group(table)) {
      Table& row = expected.emplace_back(group.select({"key"}).head(1));
      row.set("result", evaluate(formula, group).reshape({1}));
    }
    check_same(table.group_by({"key"}).aggregate({{"result", formula}}), concatenate(expected));
  }
}

TEST_CASE("a column within groups is what its formula gives on each group" * sweep) {
  const Table table = sample(70, 3, 2);
  for (const std::string formula : {"cumsum(n)",
                                    "cumsum(x)",
                                    "nancumsum(x)",
                                    "cumprod(y + 2)",
                                    "cummax(n)",
                                    "y - mean(y)",
                                    "n / sum(abs(n))",
                                    "rolling_mean(y, 3)",
                                    "rolling_max(n, 2)",
                                    "shift(n)",
                                    "shift(y, -2)",
                                    "ffill(x)",
                                    "bfill(x)",
                                    "diff(y)",
                                    "diff(n, 2)",
                                    "rank(x)",
                                    "rank(n, 'dense', false)",
                                    "cumsum(n - min(n))",
                                    "y > median(y)",
                                    "key + count()"}) {
    CAPTURE(formula);
    std::vector<Table> expected;
    for (const Table& group : each_group(table))
      expected.push_back(group.with_column("result", formula));
    check_same(table.group_by({"key"}).with_column("result", formula),
               concatenate(expected).sort_by("row"));
  }
}

TEST_CASE("few groups and many, over narrow keys and wide, add up as a map does") {
  for (const auto& [rows, keys, scale] : {std::tuple{70'000, 5, std::int64_t{1}},
                                          {3'000, 2'000, 1},
                                          {3'000, 900, 1'000'003},
                                          {3'000, 40, std::int64_t{1} << 57}}) {
    CAPTURE(keys);
    Table table = sample(rows, keys, 3);
    table.set("key", table["key"] * scale);
    const auto key = table["key"].to_vector<std::int64_t>();
    const auto n = table["n"].to_vector<std::int64_t>();
    std::map<std::pair<std::int64_t, bool>, std::int64_t> totals;
    for (int i = 0; i < rows; ++i) totals[{key[i], n[i] > 0}] += n[i];
    std::vector<std::int64_t> sorted_keys, sums;
    for (const auto& [both, total] : totals) {
      sorted_keys.push_back(both.first);
      sums.push_back(total);
    }
    const Table found =
        table.with_column("up", "n > 0").group_by({"key", "up"}).aggregate({{"n", "sum(n)"}});
    CHECK(found["key"].to_vector<std::int64_t>() == sorted_keys);
    CHECK(found["n"].to_vector<std::int64_t>() == sums);
  }
}

TEST_CASE("a missing key of any kind is a group of its own") {
  Table table;
  table.set("text", Text{"b", "", "a", "", "b"});
  table.set("real", Array{-0.0, not_a_number, -1.5, -not_a_number, 0.0});
  table.set_time("time", Array<std::int64_t>{7, INT64_MIN, -3, INT64_MIN, 7});
  table.set("n", Array<int>{1, 2, 4, 8, 16});
  const auto totals = [&](const std::string& key) {
    return table.group_by({key}).aggregate({{"n", "sum(n)"}});
  };
  CHECK(totals("text").text("text").to_vector() == Texts{"", "a", "b"});
  CHECK(holds(totals("text")["n"], {10, 4, 17}));
  CHECK(holds(totals("real")["n"], {4, 17, 10}));
  CHECK(holds(totals("time")["n"], {4, 17, 10}));
  CHECK(totals("time").kind("time") == ColumnKind::time);
}

TEST_CASE("sums in groups lose no digits") {
  Table table;
  table.set("key", Array<int>{0, 0, 0, 1, 1, 1, 2, 2});
  table.set("n", Array<std::int64_t>{std::int64_t{1} << 53, 1, 0, 1, 2, 3, INT64_MAX, INT64_MAX});
  table.set("x", Array{1e16, 1.0, -1e16, 1e308, 1e308, -1e308, inf, 1.0});
  const Table found =
      table.group_by({"key"}).aggregate({{"n", "sum(n)"}, {"x", "sum(x)"}, {"mean", "mean(n)"}});
  CHECK(found["n"].item<std::int64_t>(0) == (std::int64_t{1} << 53) + 1);
  CHECK(holds(found["x"], {1.0, 1e308, inf}));
  CHECK(found["mean"].item<double>(2) == 0x1p63);
}

TEST_CASE("texts and times keep their kind through an aggregate") {
  Table table;
  table.set("key", Array<int>{1, 0, 1, 1});
  table.set("name", Text{"pear", "", "", "fig"});
  table.set_time("at", Array<std::int64_t>{30, 5, INT64_MIN, 10});
  const Table found = table.group_by({"key"}).aggregate({{"first", "first(name)"},
                                                         {"least", "min(name)"},
                                                         {"names", "nunique(name)"},
                                                         {"span", "max(at) - min(at)"}});
  CHECK(found.text("first").to_vector() == Texts{"", "pear"});
  CHECK(found.text("least").to_vector() == Texts{"", "fig"});
  CHECK(holds(found["names"], {0, 2}));
  CHECK(found.kind("span") == ColumnKind::duration);
  CHECK(holds(found["span"].as<std::int64_t>(), {0, 20}));
}

TEST_CASE("more aggregates take no more launches") {
  const Table table = sample(500, 7, 4);
  eval(table);
  const auto launches = [&](const detail::NamedFormulas& formulas) {
    const Work work;
    static_cast<void>(table.group_by({"key"}).aggregate(formulas));
    return work.launches();
  };
  if (!fuses()) return;
  CHECK(launches({{"a", "sum(n)"}, {"b", "max(n)"}, {"c", "min(n)"}, {"d", "sum(row)"}}) ==
        launches({{"a", "sum(n)"}}));
}

TEST_CASE("a table without rows has no groups, and one row of totals") {
  const Table none = sample(5, 2, 5).head(0);
  const Table found = none.group_by({"key"}).aggregate({{"top", "max(n)"}, {"mid", "median(y)"}});
  CHECK(found.rows() == 0);
  CHECK(found.names() == Texts{"key", "top", "mid"});
  CHECK(none.group_by({"key"}).with_column("sum", "cumsum(n)").rows() == 0);
  CHECK(holds(none.aggregate({{"rows", "count() + sum(n)"}})["rows"], {0}));
}

TEST_CASE("a filter within groups compares with each group's own total") {
  Table table;
  table.set("key", Text{"a", "b", "a", "b"});
  table.set("n", Array<int>{1, 30, 2, 20});
  CHECK(holds(table.group_by({"key"}).filter("n == max(n)")["n"], {30, 2}));
}

TEST_CASE("what groups cannot do is named") {
  const Table table = sample(9, 2, 6);
  const auto groups = table.group_by({"key"});
  CHECK_RAISES(KeyError, "kye", table.group_by({"kye"}));
  CHECK_RAISES(TypeError, "a group needs one", groups.aggregate({{"a", "n + sum(n)"}}));
  CHECK_RAISES(KeyError, "two columns \"key\"", groups.aggregate({{"key", "sum(n)"}}));
  CHECK_RAISES(TypeError, "no axis", groups.aggregate({{"a", "sum(n, axis=0)"}}));
  CHECK_RAISES(TypeError, "does not work within groups", groups.with_column("a", "sort(n)"));
}

TEST_CASE("the subject of a reduction may be a constant or named last, and its result text") {
  Table table;
  table.set("key", Array<int>{0, 0, 0});
  table.set("name", Text{"fig", "pear", "fig"});
  table.set("n", Array<int>{4, 2, 9});
  for (const auto& groups : {table.group_by({}), table.group_by({"key"})}) {
    const auto column = [&](const char* formula) { return groups.with_column("x", formula)["x"]; };
    CHECK(holds(column("10 * count(1) + cumsum(1)"), {31, 32, 33}));
    CHECK(holds(column("rank(method='min', x=n) + quantile(q=0.5, x=n)"), {6, 5, 7}));
    CHECK(holds(column("name == first(name) and contains(max(name), 'ea')"), {1, 0, 1}));
    CHECK(holds(column("argmax(shift(n > 3, -1))"), {2, 2, 2}));
  }
}

}  // namespace
}  // namespace onepass::test
