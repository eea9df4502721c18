#include "samples.hpp"

namespace onepass::test {
namespace {

/// The size of the row groups of groups.parquet that a scan with this filter reads.
std::int64_t bytes_to_scan(const std::string& filter) {
  std::int64_t bytes = 0;
  const Dataset rows = scan_parquet("groups.parquet", {.filter = filter});
  static_cast<void>(
      rows.with_progress([&](const Progress& now) { bytes = now.bytes; }).count().compute());
  return bytes;
}

TEST_CASE("a filter gives the rows that it would on the whole table") {
  const Samples samples;
  if (!Samples::exist()) return;
  const Table all = read_parquet("groups.parquet");
  for (const std::string filter : {"n == 4",
                                   "n != 4",
                                   "3 < n",
                                   "1 < n <= 3",
                                   "n in [1, 7]",
                                   "n not in [4]",
                                   "n in [0.0/0.0]",
                                   "n == 1 or n == 4",
                                   "not (n > 3)",
                                   "(n > 2) & (row < 5)",
                                   "n < 2**40",
                                   "x != 1",
                                   "x >= 0",
                                   "x in [nan]",
                                   "isna(x)",
                                   "f == 0.1",
                                   "half < -1.5",
                                   "u > 2**63",
                                   "u > -1",
                                   "big == 9007199254740992.0",
                                   "city < 'a'",
                                   "city == ''",
                                   "city > 'z'",
                                   "city != 'm'",
                                   "city in ['', 'c']",
                                   "kind != 'b'",
                                   "day >= '2024-03-01' and n == 3",
                                   "day != '2024-04'",
                                   "wait <= 2e9",
                                   "price == -0.1",
                                   "ok == False",
                                   "ok != True",
                                   "ok",
                                   "true",
                                   "n > 100"}) {
    CAPTURE(filter);
    const Table expected = all.select({"row"}).filter(evaluate(filter, all));
    const ParquetOptions options{.columns = {"row"}, .filter = filter};
    CHECK(same(read_parquet("groups.parquet", options), expected));
    CHECK(same(read_parquet("no statistics.parquet", options), expected));
    CHECK(same(scan_parquet("groups.parquet", options).collect(), expected));
  }
  // The one row group that is read has no null.
  const Table first = read_parquet("groups.parquet", {.filter = "row < 2"});
  CHECK(same(first, all.head(2)));
}

TEST_CASE("statistics of each type rule out row groups") {
  const Samples samples;
  if (!Samples::exist()) return;
  for (const std::string filter :
       {"n > 4", "0 >= n", "n in [-1, 9]", "5 < n < 9", "n > 2 * 2", "row > 5 and n == 1",
        "f > 0.2", "u < 1", "city == 'e'", "kind > 'd'", "day < '2024'", "wait > 4e9",
        "price < -0.2", "row < 3 and ok == False", "row < 6 and n != 4 and row > 2"}) {
    CAPTURE(filter);
    CHECK(bytes_to_scan(filter) == 0);
    CHECK(bytes_to_scan(fmt::format("({}) or false", filter)) > 0);
  }
}

TEST_CASE("only the columns and row groups that are needed are read") {
  const EmptyFolder folder;
  constexpr std::int64_t rows = 200'000;
  Table table;
  const Array<std::int64_t> row = arange(rows);
  table.set_time("day", row / 10'000 * day);
  for (const char* name : {"a", "b", "c", "d"}) table.set(name, row * 0.37);
  write_parquet("t.parquet", table, {.compression = "none", .row_group_rows = 10'000});
  const std::int64_t size = size_of_file("t.parquet");

  const auto of_read = [](const ParquetOptions& options) {
    return bytes_read([&] { static_cast<void>(read_parquet("t.parquet", options)); });
  };
  const auto of_sum = [](const ParquetOptions& options) {
    return bytes_read(
        [&] { static_cast<void>(scan_parquet("t.parquet", options).sum("b").compute()); });
  };
  const std::string two_days = "day >= '1970-01-19' and a > 0";
  CHECK(read_parquet("t.parquet", {.filter = two_days}).rows() == 20'000);
  CHECK(of_read({}) > size * 9 / 10);
  CHECK(of_read({.columns = {"b"}}) < size / 3);
  CHECK(of_read({.filter = two_days}) < size / 5);
  CHECK(of_sum({}) < size / 3);
  CHECK(of_sum({.filter = two_days}) < size / 7);
}

TEST_CASE("a filter with a reduction or a scan sees all rows, or is refused") {
  const Samples samples;
  if (!Samples::exist()) return;
  const Table all = read_parquet("groups.parquet");
  for (const std::string filter :
       {"row > 5 and row > mean(row)", "row > 2 and cumsum(row) < 20", "row > 2 and diff(row) == 1",
        "row > 8 and roll(row, 1) == 8", "row == max(row)", "row > 2 and isin(row, n)"}) {
    CAPTURE(filter);
    CHECK(same(read_parquet("groups.parquet", {.filter = filter}),
               all.filter(evaluate(filter, all))));
    CHECK_RAISES(ValueError, "needs other rows",
                 scan_parquet("groups.parquet", {.filter = filter}));
  }
}

TEST_CASE("a wrong filter is refused at once, even if no row is left to judge") {
  const Samples samples;
  if (!Samples::exist()) return;
  const std::string path = "groups.parquet";
  CHECK_RAISES(SyntaxError, "ends", read_parquet(path, {.filter = "n >"}));
  CHECK_RAISES(KeyError, R"(nearest is "city")",
               read_parquet(path, {.filter = "n > 9 and cty == 'a'"}));
  CHECK_RAISES(KeyError, R"(nearest is "city")", scan_parquet(path, {.filter = "cty == 'a'"}));
  CHECK_RAISES(TypeError, "cannot be compared", scan_parquet(path, {.filter = "city > 3"}));
  CHECK_RAISES(TypeError, "must be bool", scan_parquet(path, {.filter = "row + 1"}));
}

}  // namespace
}  // namespace onepass::test
