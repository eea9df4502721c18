#include "samples.hpp"

namespace onepass::test {
namespace {

TEST_CASE("strings, dates, decimals and times of day, with and without Arrow's note") {
  const Samples samples;
  if (!Samples::exist()) return;
  Table expected;
  for (const char* name : {"dictionary", "large", "view", "json"})
    expected.set(name, Text{"b", "", "a"});
  for (const char* name : {"date32", "date64", "seconds"})
    expected.set_time(name, Array{2 * day, no_time, -day});
  for (const char* name : {"short decimal", "long decimal", "wide decimal"})
    expected.set(name, Array{19.99, no_number, -0.07});
  expected.set("whole decimal", Array<std::int64_t>{INT64_MAX, 0, INT64_MIN});
  const Array<std::int64_t> spans{2'000'000'000, no_time, 0};
  for (const char* name : {"time32", "time64"}) expected.set_duration(name, spans);
  expected.set("nothing", Array{no_number, no_number, no_number});

  for (const std::string path : {"other.parquet", "bare.parquet"}) {
    CAPTURE(path);
    CHECK(same(read_parquet(path, {.exclude = {"span"}}), expected));
    CHECK(same(scan_parquet(path, {.exclude = {"span"}}).collect(), expected));
  }
  CHECK(read_parquet("other.parquet").kind("span") == ColumnKind::duration);
  const Table repeated = read_parquet("repeated.parquet");
  CHECK(repeated.names() == Names{"x", "x.2", "x.1"});
  CHECK(holds(repeated["x.2"], {2}));
}

TEST_CASE("INT96 keeps its nanoseconds, and does not wrap") {
  const Samples samples;
  if (!Samples::exist()) return;
  Table expected;
  expected.set_time("t", Array<std::int64_t>{1, no_time, -1'000'000'000'000'000'000});
  CHECK(same(read_parquet("int96.parquet", {.columns = {"t"}}), expected));
  CHECK_RAISES(LimitError, R"(column "far" has a time outside)", read_parquet("int96.parquet"));
}

TEST_CASE("pandas' index comes first, unless it only counts the rows") {
  const Samples samples;
  if (!Samples::exist()) return;
  CHECK(read_parquet("range.parquet").names() == Names{"x"});
  CHECK(holds(read_parquet("range.parquet", {.columns = {"index"}})["index"], {0, 1, 2}));
  CHECK(read_parquet("stale range.parquet").names() == Names{"x"});
  CHECK(read_parquet("levels.parquet").names() == Names{"city", "level_1", "x"});
  CHECK(holds(read_parquet("unnamed.parquet")["index"], {9, 4, 7}));
  CHECK(read_parquet("named range.parquet").names() == Names{"år", "x"});
  CHECK(holds(read_parquet("named range.parquet")["år"], {2020, 2018, 2016}));
  CHECK(holds(read_parquet("named range.parquet", {.filter = "x > 2 and år > 0"})["år"], {2016}));
  CHECK_RAISES(KeyError, "only counts the rows",
               scan_parquet({"range.parquet", "unnamed.parquet"}).collect());
}

TEST_CASE("a column that cannot be read is an error only if it is asked for") {
  const Samples samples;
  if (!Samples::exist()) return;
  const std::string path = "unreadable.parquet";
  CHECK_RAISES(TypeError, R"(.exclude = {"list"})", read_parquet(path));
  for (const std::string name : {"struct", "bytes", "id", "huge"}) {
    const std::string remedy = fmt::format(R"(.exclude = {{"{}"}})", name);
    CHECK_RAISES(TypeError, remedy.c_str(), read_parquet(path, {.columns = {name}}));
  }
  CHECK(holds(read_parquet(path, {.columns = {"x"}})["x"], {5, 6}));
  const Dataset all = scan_parquet(path);
  CHECK(holds(all.sum("x").compute(), {11}));
  CHECK(holds(all.count().compute(), {2}));
  CHECK_RAISES(TypeError, "nested values", all.collect());
}

}  // namespace
}  // namespace onepass::test
