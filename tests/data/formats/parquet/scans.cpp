#include "samples.hpp"

namespace onepass::test {
namespace {

TEST_CASE("a column has one type in all partitions of all files") {
  const Samples samples;
  if (!Samples::exist()) return;
  const Dataset parts = scan_parquet("part?.parquet");
  for (const Table& part : parts.partitions()) {
    for (const char* name : {"n", "ok", "x", "f"}) CHECK(part[name].dtype() == DType::float64);
    CHECK(part.kind("note") == ColumnKind::text);
  }
  const Table all = parts.collect();
  CHECK(holds(all["n"], {1.0, 2.0, 3.0, no_number}));
  CHECK(holds(all.filter(all["ok"])["x"], {1.0, 4.0}));
  CHECK(read_parquet("part1.parquet")["n"].dtype() == DType::int64);
  // As float32, 0.1 would be found in the first file too.
  CHECK(holds(scan_parquet("part?.parquet", {.filter = "f == 0.1"}).sum("x").compute(), {0.5}));
  CHECK(holds(scan_parquet("part?.parquet", {.filter = "f > 0.1"}).count().compute(), {3}));
}

TEST_CASE("partitions may start anywhere in a row group, in any encoding") {
  const Samples samples;
  if (!Samples::exist()) return;
  for (const std::string path : {"pages1.parquet", "pages2.parquet"}) {
    CAPTURE(path);
    const Table all = read_parquet(path);
    CHECK(identical(all["row"], arange(std::int64_t{6000})));
    CHECK(all.text("many").at(5999) == "text 5999");
    const Dataset cut = scan_parquet(path).with_memory_budget(2 << 20);
    for (const Table& part : cut.partitions()) {
      CHECK(part.rows() < 1000);
      CHECK(part["n"].dtype() == DType::float64);
    }
    CHECK(same(cut.collect(), all));
  }
}

constexpr std::int64_t long_group = 6'000'000;
constexpr std::int64_t long_group_budget = 24 << 20;

TEST_CASE("measures a scan of one long row group" * doctest::skip()) {
  const auto traverse = [](const std::string& path) {
    std::int64_t rows = 0;
    for (const Table& part : scan_parquet(path).with_memory_budget(long_group_budget).partitions())
      rows += part.rows();
    return rows;
  };
  traverse("short.parquet");
  const std::int64_t kilobytes = kernel_count("/proc/self/status", "VmHWM:");
  const std::int64_t bytes = kernel_count("/proc/self/io", "rchar:");
  CHECK(traverse("long.parquet") == long_group);
  CHECK((kernel_count("/proc/self/status", "VmHWM:") - kilobytes) * 1024 < long_group_budget);
  // No page is read for each later partition.
  CHECK(kernel_count("/proc/self/io", "rchar:") - bytes < 12 * size_of_file("long.parquet"));
}

TEST_CASE("a scan stays within its budget although a row group is larger") {
  if (is_sanitized() || default_target() != Target::cpu) return;
  const EmptyFolder folder;
  Table table;
  table.set("x", arange(long_group) * 0.37);
  write_parquet("short.parquet", table.head(10));
  write_parquet("long.parquet", table, {.compression = "none", .row_group_rows = long_group});
  CHECK(size_of_file("long.parquet") > long_group_budget * 3 / 2);
  run_skipped_case("measures a scan of one long row group", {});
}

TEST_CASE("counts the threads of reading and writing under a cap" * doctest::skip()) {
  set_max_threads(1);
  std::vector<double> values(100'000);
  std::iota(values.begin(), values.end(), 0.5);
  Table table;
  for (const char* name : {"a", "b", "c"}) table.set(name, Array(values));
  const auto threads = [] { return kernel_count("/proc/self/status", "Threads:"); };
  const std::int64_t before = threads();
  write_parquet("t.parquet", table);
  CHECK(read_parquet("t.parquet").rows() == table.rows());
  const Dataset twice =
      scan_parquet({"t.parquet", "t.parquet"}).with_progress([&](const Progress&) {
        CHECK(threads() == before);
      });
  write_parquet("twice.parquet", twice);
}

TEST_CASE("Arrow starts no thread beyond set_max_threads") {
  if (default_target() == Target::cuda) return;
  const EmptyFolder folder;
  run_skipped_case("counts the threads of reading and writing under a cap", {});
}

TEST_CASE("a dataset of another format streams to Parquet, also if its types widen late") {
  const EmptyFolder folder;
  {
    std::ofstream csv("t.csv");
    csv << "x,word\n";
    for (int row = 0; row < 20'000; ++row) csv << row << ",w" << row % 900 << '\n';
    csv << "2.5,last\n";
  }
  write_parquet("t.parquet", scan_csv("t.csv").with_memory_budget(1 << 20));
  CHECK(same(read_parquet("t.parquet"), read_csv("t.csv")));
  write_parquet("none.parquet", scan_parquet("t.parquet", {.filter = "x < 0"}));
  CHECK(same(read_parquet("none.parquet"), read_csv("t.csv").head(0)));
}

TEST_CASE("a dataset's first filter skips row groups") {
  const EmptyFolder folder;
  Table table;
  table.set("x", arange(1000));
  write_parquet("t.parquet", table, {.row_group_rows = 100});
  std::int64_t bytes = 0;
  const Dataset rows =
      scan_parquet("t.parquet").with_progress([&](const Progress& now) { bytes = now.bytes; });
  CHECK(rows.collect().rows() == 1000);
  const std::int64_t all_bytes = bytes;
  for (const char* formula : {"x >= 950 and shift(x) > 0", "x < 0", "x >= 950"})
    CHECK(same(rows.filter(formula).collect(), table.filter(formula)));
  CHECK(bytes < all_bytes / 5);
  CHECK_RAISES(ValueError, "other rows", scan_parquet("t.parquet", {.filter = "shift(x) > 0"}));
}

TEST_CASE("a dataset holds no file open, and refuses one that has changed") {
  const EmptyFolder folder;
  Table table;
  table.set("x", Array{1, 2});
  write_parquet("t.parquet", table);
  const std::ptrdiff_t before = open_descriptors();
  const Dataset rows = scan_parquet("t.parquet");
  CHECK(open_descriptors() == before);
  write_parquet("t.parquet", table.head(1));
  CHECK_RAISES(IoError, "changed after it was opened", rows.collect());
}

}  // namespace
}  // namespace onepass::test
