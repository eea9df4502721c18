#include <future>

#include "data/dataset/thread_cluster.hpp"
#include "samples.hpp"

namespace onepass::test {
namespace {

TEST_CASE("every kind of column comes back as it was written") {
  const EmptyFolder folder;
  Table table;
  for (const DType type : {DType::bool_, DType::int8, DType::uint8, DType::int16, DType::uint16,
                           DType::int32, DType::uint32, DType::float16, DType::float32}) {
    table.set(fmt::format("type {}", table.names().size()), Array{0, 1, 127}.astype(type));
  }
  table.set("int64", Array<std::int64_t>{INT64_MIN, 0, INT64_MAX});
  table.set("uint64", Array<std::uint64_t>{0, 1, UINT64_MAX});
  table.set("float64", Array{-0.0, no_number, 5e-324});
  table.set("größe", Text{"Oslo", "", std::string(100'000, 'x')});
  table.set_time("time", Array<std::int64_t>{-1, no_time, INT64_MAX});
  table.set_duration("duration", Array<std::int64_t>{no_time, -5, 1});
  for (const Table& rows : {table, table.head(0), Table()}) {
    write_parquet("t.parquet", rows, {.row_group_rows = 2});
    CHECK(same(read_parquet("t.parquet"), rows));
  }
  write_parquet("t.parquet", table);
  CHECK(identical(read_parquet("t.parquet")["float64"], table["float64"]));
  CHECK(folder.files() == 1);
}

TEST_CASE(
    "PyArrow gets back its types, nulls and zones, from a table, a stream and several ranks") {
  const Samples samples;
  if (!Samples::exist()) return;
  write_parquet("table.parquet", read_parquet("kinds.parquet"));
  // The first partition has no null.
  const Dataset rows = scan_parquet("kinds.parquet").with_memory_budget(16 << 10);
  CHECK(rows.partitions().begin()->rows() == 1);
  write_parquet("stream.parquet", rows);
  Meeting meeting{2};
  const auto write_as = [&](int rank) {
    write_parquet("ranks.parquet", detail::spread(rows, std::make_shared<Thread>(meeting, rank)));
  };
  std::future<void> other = std::async(std::launch::async, write_as, 1);
  write_as(0);
  other.get();
  write_parquet("parts.parquet", scan_parquet("part?.parquet"));
  Table numbers;
  numbers.set("x", arange(1000));
  for (const std::string codec : {"snappy", "zstd", "gzip", "brotli", "lz4", "none"}) {
    write_parquet(codec + ".parquet", numbers, {.compression = codec, .row_group_rows = 400});
    CHECK(same(read_parquet(codec + ".parquet"), numbers));
  }
  run_pyarrow("check_copies");
}

TEST_CASE("a text that no row has stays out of the file") {
  const EmptyFolder folder;
  Table table;
  table.set("word", Text{"public", "secret"});
  write_parquet("t.parquet", table.head(1), {.compression = "none"});
  std::ostringstream bytes;
  bytes << std::ifstream("t.parquet").rdbuf();
  CHECK(bytes.str().find("public") != std::string::npos);
  CHECK(bytes.str().find("secret") == std::string::npos);
}

TEST_CASE("partitions that differ in what they remember of nulls get the types of the first") {
  const Samples samples;
  if (!Samples::exist()) return;
  const auto adding = [](double step) {
    return scan_parquet("part?.parquet").select({"n"}).map_partitions([=](Table rows) {
      if (rows["n"].to_vector<double>()[0] > 2) rows.set("n", rows["n"] + step);
      return rows;
    });
  };
  write_parquet("t.parquet", adding(1));
  CHECK(holds(read_parquet("t.parquet")["n"], {1.0, 2.0, 4.0, no_number}));
  CHECK_RAISES(TypeError, "give it one type", write_parquet("t.parquet", adding(0.5)));
}

TEST_CASE("columns are chosen and left out by name") {
  const EmptyFolder folder;
  Table table;
  for (const char* name : {"first", "second", "third"}) table.set(name, Array{1, 2});
  write_parquet("t.parquet", table);
  CHECK(read_parquet("t.parquet", {.columns = {"third", "first"}}).names() ==
        Names{"third", "first"});
  CHECK(scan_parquet("t.parquet", {.exclude = {"second", "z"}}).names() == Names{"first", "third"});
  CHECK_RAISES(KeyError, R"(the nearest is "third")",
               read_parquet("t.parquet", {.columns = {"thrd"}}));
  CHECK_RAISES(ValueError, "twice", read_parquet("t.parquet", {.columns = {"first", "first"}}));
}

}  // namespace
}  // namespace onepass::test
