// Text and time columns, choosing rows, and comparing tables.
#include "support/test.hpp"

namespace onepass::test {
namespace {

using Texts = std::vector<std::string>;
using enum Difference::Kind;

constexpr std::int64_t day = 86'400'000'000'000;

Table routers() {
  Table table;
  table.set("router", Text{"b", "é", "a", "b", ""});
  table.set("load", Array{2.0, not_a_number, 0.5, 1.0, 2.0});
  table.set_time("seen", Array<std::int64_t>{day, INT64_MIN, -1, 0, day + 250'000'000});
  table.set("row", arange<std::uint8_t>(5));
  return table;
}

TEST_CASE("a text column keeps each text once") {
  const Table table = routers();
  const Text router = table.text("router");
  CHECK(router.dictionary().size() == 4);
  CHECK(router.to_vector() == Texts{"b", "é", "a", "b", ""});
  CHECK(router.at(-4) == "é");
  CHECK(holds(router == "b", {1, 0, 0, 1, 0}));
  CHECK(holds("b" != router, {0, 1, 1, 0, 1}));
  CHECK(holds(router == "none", {0, 0, 0, 0, 0}));
  CHECK(table.kind("seen") == ColumnKind::time);
  CHECK_RAISES(IndexError, "5 rows", router.at(5));
  CHECK_RAISES(TypeError, "use text(\"router\")", table["router"]);
  CHECK_RAISES(TypeError, "float64", table.text("load"));
  CHECK_RAISES(TypeError, "\"router\" is text", row_sum(table));
  CHECK_RAISES(TypeError, "\"seen\" is time", row_mean(table.select({"load", "seen"})));
}

TEST_CASE("map runs once for each text that a row has, and its results fuse") {
  Texts rows(large_length, "12");
  rows[7] = "3";
  rows[0] = "not a number";
  Table table;
  table.set("id", Text(rows));
  const Text ids = table.filter(table.text("id") != "not a number").text("id");
  int calls = 0;
  const Array<int> numbers = ids.map([&](const std::string& id) { return ++calls, std::stoi(id); });
  CHECK(calls == 2);
  const Work work;
  const Array doubled = 2 * numbers;
  CHECK(doubled.item(6) == 6);
  CHECK(doubled.item(-1) == 24);
  CHECK(work.is_one_launch());

  const Text merged =
      Text{"ab", "b", "ac"}.map([](const std::string& x) { return x.substr(0, 1); });
  CHECK(holds(merged == "a", {1, 0, 1}));
  CHECK(Text().map([](const std::string& x) { return x.empty(); }).size() == 0);
}

TEST_CASE("sort_by is stable, and puts what is missing last") {
  const Table table = routers();
  CHECK(holds(table.sort_by("router")["row"], {4, 2, 0, 3, 1}));
  CHECK(holds(table.sort_by("load")["row"], {2, 3, 0, 4, 1}));
  CHECK(holds(table.sort_by("seen")["row"], {2, 3, 0, 4, 1}));
  CHECK(holds(table.sort_by({"router", "load"})["row"], {4, 2, 3, 0, 1}));
  CHECK(holds(table.sort_by("router", {.descending = true})["row"], {1, 0, 3, 2, 4}));
  CHECK(holds(table.sort_by("load", {.descending = true})["row"], {0, 4, 3, 2, 1}));
  CHECK(holds(table.sort_by("seen", {.descending = true})["row"], {4, 0, 3, 2, 1}));
  CHECK(table.sort_by("row", {.descending = true}).text("router").at(0).empty());
  CHECK_RAISES(KeyError, "\"load\"", table.sort_by("lod"));
}

TEST_CASE("filter and head keep the columns and their kinds") {
  const Table table = routers();
  const Table busy = table.filter(table["load"] > 1);
  CHECK(busy.text("router").to_vector() == Texts{"b", ""});
  CHECK(busy.kind("seen") == ColumnKind::time);
  const Table none = table.filter(table["load"] > 9);
  CHECK(none.names() == table.names());
  CHECK(none.sort_by("router").rows() == 0);
  CHECK(holds(table.head(2)["row"], {0, 1}));
  CHECK(table.head(9).rows() == 5);
  CHECK(table.head(-1).rows() == 4);
  CHECK_RAISES(TypeError, "bool", table.filter(table["load"]));
  CHECK_RAISES(ShapeError, "5 rows", table.filter(Array{true}));
}

TEST_CASE("texts and times print as such") {
  Table table = routers().select({"router", "seen"}).head(3);
  table.set("router", Text{"a\nb", "é", std::string(50, 'x')});
  CHECK(fmt::format("{}", table) ==
        "                                  router                           seen\n"
        "                                  a\\x0ab                     1970-01-02\n"
        "                                       é                            NaT\n"
        "xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx...  1969-12-31 23:59:59.999999999\n"
        "[3 rows, 2 columns]");
  CHECK(fmt::format("{}", Text{"a", "b"}) == R"(["a", "b"])");
}

std::vector<Difference::Kind> kinds_in(const Comparison& comparison) {
  std::vector<Difference::Kind> kinds;
  for (const Difference& difference : comparison.differences()) kinds.push_back(difference.kind);
  return kinds;
}

TEST_CASE("compare names differences in columns, order, rows and types") {
  const Table expected = routers();
  CHECK(compare(expected.sort_by("load").sort_by("row"), expected, {.rtol = 0}).equal());

  Table actual = expected.select({"load", "router", "row"}).head(4);
  actual.set("row", actual["row"] + 0);
  actual.set("extra", actual["row"]);
  CHECK(compare(actual, expected).to_string() ==
        "column \"seen\" is missing\n"
        "column \"extra\" is not expected\n"
        "column \"load\" stands where \"router\" is expected\n"
        "there are 4 rows, and 5 are expected\n"
        "column \"row\" is int32, and uint8 is expected");
  CHECK(kinds_in(compare(actual, expected, {.check_types = false, .check_order = false})) ==
        std::vector{missing_column, extra_column, rows});
  CHECK_RAISES(ValueError, "rtol", compare(actual, expected, {.rtol = -1}));
}

TEST_CASE("compare shows where two texts differ") {
  const auto ending = [](const std::string& actual, const std::string& expected) {
    Table a;
    Table b;
    a.set("x", Text{actual});
    b.set("x", Text{expected});
    const std::string message = compare(a, b).to_string();
    return message.substr(message.find(": ") + 2);
  };
  CHECK(ending("a ", "") == R"("a ", and "" is expected)");
  const std::string start(100, 'x');
  CHECK(ending(start + "1", start) ==
        fmt::format(R"("...{0}1", and "...{0}" is expected)", start.substr(76)));
}

TEST_CASE("an untyped array of int64 makes a time column") {
  Table table;
  table.set_time("start", Array<std::int64_t>{5, 7});
  table.set_time("end", table["start"] + 1);
  CHECK(table.kind("end") == ColumnKind::time);
  CHECK(holds(table["end"], {6, 8}));
  CHECK_RAISES(TypeError, "float64", table.set_time("end", table["start"] * 0.5));
}

TEST_CASE("compare counts the values that differ, and finds the worst") {
  const auto difference = [](const auto& actual, const auto& expected,
                             CompareOptions options = {}) {
    Table a;
    Table b;
    a.set("x", actual);
    b.set("x", expected);
    options.check_types = false;
    const std::vector<Difference> all = compare(a, b, options).differences();
    return all.empty() ? Values{}
                       : Values{Exact(all[0].count), Exact(all[0].worst_row), all[0].worst_error};
  };
  const Array expected{1.0, 100.0, inf, not_a_number};
  CHECK(difference(Array{1.25, 100.5, inf, not_a_number}, expected) == Values{2, 1, 0.5});
  CHECK(difference(Array{1.25, 100.5, inf, not_a_number}, expected, {.rtol = 0.01}) ==
        Values{1, 0, 0.25});
  CHECK(difference(Array{1.25, 100.5, inf, not_a_number}, expected, {.atol = 0.5}).empty());
  CHECK(difference(Array{1.0, 100.0, 1e308, 0.0}, expected) == Values{2, 2, inf});
  CHECK(difference(Text{"a", "b", "c"}, Text{"c", "b", "a"}) == Values{2, 0, inf});

  const std::int64_t large = std::int64_t{1} << 53;
  CHECK(difference(Array{large + 1}, Array{large}) == Values{1, 0, 1});
  CHECK(difference(Array{large + 1}, Array{0x1p53}, {.rtol = 0}) == Values{1, 0, 1});
  CHECK(difference(Array{large}, Array{0x1p53}, {.rtol = 0}).empty());
  CHECK(difference(Array<std::int64_t>{-1}, Array<std::uint64_t>{UINT64_MAX}) ==
        Values{1, 0, 0x1p64});
}

}  // namespace
}  // namespace onepass::test
