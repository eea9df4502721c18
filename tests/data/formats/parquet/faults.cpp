#include "samples.hpp"

namespace onepass::test {
namespace {

Table small_table() {
  Table table;
  table.set("x", Array<std::int64_t>{111, 222, 333});
  table.set("word", Text{"one", "two", "one"});
  return table;
}

std::string bytes_of_file(const std::string& path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path).rdbuf();
  return bytes.str();
}

TEST_CASE("a file that is missing, cut off or of another format is an IoError") {
  const EmptyFolder folder;
  CHECK_RAISES(IoError, "cannot read t.parquet: No such file", read_parquet("t.parquet"));
  write_csv("t.csv", small_table());
  CHECK_RAISES(IoError, "cannot read t.csv", scan_parquet("t.csv"));
  write_parquet("t.parquet", small_table());
  const std::string whole = bytes_of_file("t.parquet");
  for (std::size_t size = 0; size < whole.size(); size += 37) {
    std::ofstream("cut.parquet") << whole.substr(0, size);
    CHECK_RAISES(IoError, "cannot read cut.parquet", read_parquet("cut.parquet"));
  }
}

TEST_CASE("a changed value is noticed, and no changed byte is worse than an error") {
  const EmptyFolder folder;
  write_parquet("t.parquet", small_table(), {.compression = "none"});
  const std::string whole = bytes_of_file("t.parquet");
  const auto read_changed = [&](std::size_t at) {
    std::string bytes = whole;
    bytes.at(at) ^= 0x15;
    std::ofstream("changed.parquet") << bytes;
    return read_parquet("changed.parquet");
  };
  CHECK_RAISES(IoError, "checksum", read_changed(whole.find("two")));
  int refused = 0;
  for (std::size_t at = 0; at < whole.size(); ++at) {
    try {
      read_changed(at);
    } catch (const Error&) {
      ++refused;
    }
  }
  CHECK(refused > 100);
}

TEST_CASE("a footer that declares rows which are not there is refused") {
  const Samples samples;
  if (!Samples::exist()) return;
  CHECK_RAISES(IoError, "lacks some rows", read_parquet("longer.parquet"));
  CHECK_RAISES(LimitError, "256 GiB", read_parquet("vast.parquet"));
  CHECK_RAISES(LimitError, "256 GiB", scan_parquet("vast.parquet").count().compute());
}

TEST_CASE("a write that fails leaves the old file as it was") {
  const EmptyFolder folder;
  const Table table = small_table();
  const std::string path = "t.parquet";
  write_parquet(path, table);
  Table complex;
  complex.set("z", Array{std::complex(1.0, 2.0)});
  CHECK_RAISES(TypeError, R"(cannot write t.parquet: column "z")", write_parquet(path, complex));
  CHECK_RAISES(ValueError, "no compression", write_parquet(path, table, {.compression = "zip"}));
  CHECK_RAISES(ValueError, "snappy has no", write_parquet(path, table, {.compression_level = 3}));
  CHECK_RAISES(ValueError, "gzip takes",
               write_parquet(path, table, {.compression = "gzip", .compression_level = 99}));
  CHECK_RAISES(ValueError, "at least 1", write_parquet(path, table, {.row_group_rows = 0}));
  const Dataset stopped = scan_parquet({path, path}).with_progress([](const Progress& now) {
    if (now.partitions_done == 2) throw ValueError("stopped");
  });
  CHECK_RAISES(ValueError, "stopped", write_parquet(path, stopped));
  CHECK(same(read_parquet(path), table));
  CHECK(folder.files() == 1);
  CHECK_RAISES(IoError, "cannot write /dev/full: No space", write_parquet("/dev/full", table));
}

}  // namespace
}  // namespace onepass::test
