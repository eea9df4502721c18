// Files that we write.
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <csignal>
#include <future>

#include "data/formats/binary/files.hpp"

using namespace onepass;
using namespace onepass::test;
using namespace std::string_literals;

namespace {

/// It is also what the fixture of format 1 holds, so it stays as it is.
Table awkward_table() {
  Table table;
  for (const DType type : all_types()) {
    const Values values{0, 1, 1, 0, 1, 1, 0, 0};
    table.set(detail::name_of(type),
              array_of(type, repeated(values, detail::is_complex(type) ? 8 : 4)));
  }
  table.set("text", Text{"", "ünï ", "a\0b"s,
                         "\xFF"
                         "0"});
  table.set_time("time", Array<std::int64_t>{0, -1, INT64_MIN, INT64_MAX});
  int value = 0;
  for (const std::string& name :
       {"a/b"s, ""s, "."s, ".."s, "column_15"s, "nul\0l"s, "é %"s, "\xFF"s})
    table.set(name, Array{++value, 0, 0, 0});
  return table;
}

/// It is also what the fixture of format 2 holds.
Table with_durations() {
  Table table = awkward_table().select({"text", "time"});
  table.set_duration("span", Array<std::int64_t>{0, -1, INT64_MIN, INT64_MAX});
  return table;
}

Table counting(std::int64_t rows) {
  Values numbers(rows);
  std::iota(numbers.begin(), numbers.end(), 0);
  std::vector<std::string> texts(rows);
  for (std::int64_t i = 0; i < rows; ++i) texts[i] = std::to_string(i % 1000);
  Table table;
  table.set("n", array_of(DType::int64, numbers));
  table.set("flag", array_of(DType::bool_, repeated({1, 0, 0}, rows)));
  table.set("text", Text(texts));
  return table;
}

std::ptrdiff_t files_here() { return std::distance(std::filesystem::directory_iterator("."), {}); }

TEST_CASE_FIXTURE(EmptyFolder, "halves keep their types, also beside files with wider ones") {
  Table table;
  for (const DType type : half_types) table.set(detail::name_of(type), edges(type, {50}));
  for (const int compression : {0, 3}) {
    write_hdf5("a.h5", table, {.compression = compression});
    CHECK(same(read_hdf5("a.h5"), table));
  }
  Table other;
  other.set("x", Array<float16>{2048, -0.5});
  other.set("y", Array<bfloat16>{256, 1});
  write_hdf5("a.h5", other);
  other.set("x", Array<bfloat16>{1, 0x1p20});
  other.set("y", Array<bfloat16>{1, 1});
  write_hdf5("b.h5", other);
  const Dataset both = scan_hdf5({"a.h5", "b.h5"});
  CHECK(holds(both.collect()["x"], DType::float32, {2048, -0.5, 1, 0x1p20}));
  CHECK(holds(both.sum("y").compute(), DType::float32, {259}));
  CHECK(holds(both.max("y").compute(), DType::bfloat16, {256}));
}

}  // namespace

TEST_CASE("a file of format 1 still opens") {
  CHECK(same(read_hdf5(FIXTURES "onepass_format_1.h5"), awkward_table()));

  const char* keys = FIXTURES "onepass_format_1_keys.h5";
  const Table table = awkward_table().select({"bool", "float64", "text", "time"});
  CHECK(same(read_hdf5(keys, {.key = "run/packed"}), table));
  CHECK(same(read_hdf5(keys, {.key = "empty"}), table.head(0)));
  // A dataset of that table twice.
  const Table pieces = read_hdf5(keys, {.key = "run/pieces"});
  CHECK(same(pieces.head(-4), table));
  CHECK(same(pieces.filter(arange(8) >= 4), table));
}

TEST_CASE("a file of format 2 still opens") {
  const char* path = FIXTURES "onepass_format_2.h5";
  CHECK(same(read_hdf5(path), with_durations()));
  CHECK(same(read_hdf5(path, {.key = "table/span"}), with_durations().select({"span"})));
}

TEST_CASE_FIXTURE(EmptyFolder, "HDF5 round-trips any names, types and values") {
  Table extremes;
  for (const DType type : all_types()) extremes.set(detail::name_of(type), edges(type, {67}));
  extremes.set(std::string(70'000, 'n'), edges(DType::int8, {67}));
  for (const Table& table : {awkward_table(), with_durations(), extremes, awkward_table().head(0),
                             Table(), counting(20'001)}) {
    for (const int compression : {0, 4}) {
      write_hdf5("a.h5", table, {.compression = compression});
      CHECK(same(read_hdf5("a.h5"), table));
    }
  }
}

TEST_CASE_FIXTURE(EmptyFolder, "a table may have more columns than a plain attribute can list") {
  Table wide;
  const Array<int> values{1};
  for (int i = 4200; i > 0; --i) wide.set(std::to_string(i), values);
  write_hdf5("a.h5", wide);
  CHECK(read_hdf5("a.h5").names() == wide.names());
}

TEST_CASE_FIXTURE(EmptyFolder, "compression shrinks a file, and rewriting leaves no trace") {
  const Table table = counting(20'001).select({"n"});
  write_hdf5("plain.h5", table);
  write_hdf5("packed.h5", table, {.compression = 1});
  CHECK(bytes_of("packed.h5").size() < bytes_of("plain.h5").size() / 4);
  write_hdf5("packed.h5", table);
  CHECK((bytes_of("packed.h5") == bytes_of("plain.h5")));
}

TEST_CASE_FIXTURE(EmptyFolder, "the rest of a file is kept") {
  const std::string original = bytes_of(FIXTURES "h5py.h5");
  std::ofstream("a.h5") << original;
  for (const char* key : {"types", "records", "records/below", "future", "odd/linked"})
    CHECK_RAISES(IoError, ".replace_file = true", write_hdf5("a.h5", counting(1), {.key = key}));
  CHECK((bytes_of("a.h5") == original));

  write_hdf5("a.h5", counting(1), {.key = "run/one"});
  write_hdf5("a.h5", counting(2), {.key = "/run/two"});
  write_hdf5("a.h5", counting(3), {.key = "run/one"});
  CHECK(same(read_hdf5("a.h5", {.key = "run/one"}), counting(3)));
  CHECK(same(read_hdf5("a.h5", {.key = "run/two"}), counting(2)));
  CHECK(same(read_hdf5("a.h5", {.key = "types"}), read_hdf5(FIXTURES "h5py.h5", {.key = "types"})));
  CHECK_RAISES(IoError, "below it", write_hdf5("a.h5", counting(1), {.key = "run/one/x"}));

  write_hdf5("a.h5", counting(4), {.replace_file = true});
  CHECK(same(read_hdf5("a.h5"), counting(4)));
  CHECK(files_here() == 1);
}

TEST_CASE_FIXTURE(EmptyFolder, "a write that fails changes nothing") {
  std::ofstream("notes.txt") << "keep";
  CHECK_RAISES(IoError, "not an HDF5 file", write_hdf5("notes.txt", counting(1)));
  CHECK(bytes_of("notes.txt") == "keep");
  CHECK_RAISES(IoError, "no/a.h5: No such file", write_hdf5("no/a.h5", counting(1)));
  CHECK_RAISES(IoError, "not a regular file", write_hdf5(".", counting(1)));
  CHECK_RAISES(ValueError, "names no group", write_hdf5("a.h5", counting(1), {.key = "/"}));
  CHECK_RAISES(ValueError, "0 to 9", write_hdf5("a.h5", counting(1), {.compression = 10}));

  write_hdf5("a.h5", counting(1));
  const Table large = counting(20'001);
  // As a full disk would, this fails a write at different points.
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  rlimit before{};
  getrlimit(RLIMIT_FSIZE, &before);
  for (const rlim_t size : {10, 1'000, 100'000, 600'000}) {
    for (const int compression : {0, 1}) {
      std::string message;
      const rlimit limit{size, before.rlim_max};
      setrlimit(RLIMIT_FSIZE, &limit);
      try {
        write_hdf5("a.h5", large, {.compression = compression});
      } catch (const IoError& error) {
        message = error.what();
      }
      setrlimit(RLIMIT_FSIZE, &before);
      CHECK(message == "cannot write a.h5: File too large");
    }
  }
  std::signal(SIGXFSZ, handler);
  CHECK(same(read_hdf5("a.h5"), counting(1)));
  CHECK(files_here() == 2);
}

TEST_CASE_FIXTURE(EmptyFolder, "a file that is replaced keeps its owner, mode and attributes") {
  write_hdf5("a.h5", counting(1));
  // Only some users and file systems allow these.
  const bool has_attribute = setxattr("a.h5", "user.origin", "lab", 3, 0) == 0;
  std::ignore = chown("a.h5", 12, 34);
  REQUIRE(chmod("a.h5", 0662) == 0);
  const auto status = [] {
    struct stat now{};
    stat("a.h5", &now);
    return std::array{now.st_uid, now.st_gid, now.st_mode};
  };
  const std::array before = status();
  for (const char* key : {"table", "other"}) {
    write_hdf5("a.h5", counting(2), {.key = key});
    CHECK(status() == before);
    std::string value(3, ' ');
    getxattr("a.h5", "user.origin", value.data(), value.size());
    CHECK((value == "lab") == has_attribute);
  }
}

TEST_CASE_FIXTURE(EmptyFolder, "threads may add tables to one file") {
  const Table table = counting(100);
  std::vector<std::future<void>> writes;
  for (const char* key : {"a", "b", "c", "d"})
    writes.push_back(
        std::async(std::launch::async, [&, key] { write_hdf5("a.h5", table, {.key = key}); }));
  for (std::future<void>& write : writes) write.get();
  for (const char* key : {"a", "b", "c", "d"}) CHECK(same(read_hdf5("a.h5", {.key = key}), table));
}

TEST_CASE_FIXTURE(EmptyFolder, "rows are read and written in parts, however they are stored") {
  const Table table = counting(20'001);
  write_hdf5("whole.h5", table);
  const auto scan = [](const char* path) { return scan_hdf5(path).with_memory_budget(4 << 20); };
  write_hdf5("chunks.h5", scan("whole.h5"));
  write_hdf5("packed.h5", scan("chunks.h5"), {.compression = 1});
  for (const char* path : {"whole.h5", "chunks.h5", "packed.h5"}) {
    CAPTURE(path);
    CHECK(same(read_hdf5(path), table));
    std::int64_t row = 0;
    for (const Table& part : scan(path).partitions()) {
      CHECK(part.rows() < table.rows() / 2);
      CHECK(part["n"].item<std::int64_t>(0) == row);
      CHECK(part["flag"].item<bool>(0) == (row % 3 == 0));
      row += part.rows();
      CHECK(part.text("text").at(-1) == std::to_string((row - 1) % 1000));
    }
    CHECK(row == table.rows());
  }
}

TEST_CASE_FIXTURE(EmptyFolder, "changes by others are noticed") {
  write_hdf5("a.h5", counting(2));
  const Dataset rows = scan_hdf5("a.h5");
  write_hdf5("b.h5", counting(1), {.key = "old"});
  int keys = 0;
  const Dataset meddling = rows.map_partitions([&](const Table& part) {
    write_hdf5("b.h5", part, {.key = std::to_string(++keys)});
    return part;
  });
  CHECK_RAISES(IoError, "meanwhile", write_hdf5("b.h5", meddling));
  CHECK(read_hdf5("b.h5", {.key = std::to_string(keys)}).rows() == 2);

  write_hdf5("a.h5", counting(3));
  CHECK_RAISES(IoError, "scan it again", rows.collect());
}
