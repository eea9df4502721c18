// Files that zlib and libzstd have packed, and what those libraries make of ours.
#include <zlib.h>
#include <zstd.h>

#include "files.hpp"

namespace onepass::test {
namespace {

std::string gzipped(std::string text) {
  z_stream stream{};
  deflateInit2(&stream, 1, Z_DEFLATED, MAX_WBITS + 16, 8, Z_DEFAULT_STRATEGY);
  std::string packed(deflateBound(&stream, text.size()), '\0');
  stream.next_in = reinterpret_cast<Bytef*>(text.data());
  stream.avail_in = text.size();
  stream.next_out = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_out = packed.size();
  REQUIRE(deflate(&stream, Z_FINISH) == Z_STREAM_END);
  packed.resize(stream.total_out);
  deflateEnd(&stream);
  return packed;
}

std::string zstd_packed(std::string text) {  // NOLINT(performance-unnecessary-value-param)
  std::string packed(ZSTD_compressBound(text.size()), '\0');
  ZSTD_CCtx* context = ZSTD_createCCtx();
  ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);
  packed.resize(ZSTD_compress2(context, packed.data(), packed.size(), text.data(), text.size()));
  ZSTD_freeCCtx(context);
  return packed;
}

constexpr std::array packers{gzipped, zstd_packed};

std::string bytes_in(const std::string& path) {
  return (std::ostringstream() << std::ifstream(path, std::ios::binary).rdbuf()).str();
}

/// The text of a file that must be in the format that its name says.
std::string unpacked(const std::string& path) {
  std::string text(8 << 20, '\0');
  if (path.ends_with(".gz")) {
    gzFile file = gzopen(path.c_str(), "rb");
    CHECK(gzdirect(file) == 0);
    text.resize(gzread(file, text.data(), text.size()));
    CHECK(gzclose(file) == Z_OK);
  } else {
    const std::string packed = bytes_in(path);
    text.resize(ZSTD_decompress(text.data(), text.size(), packed.data(), packed.size()));
  }
  return text;
}

std::string scanned(std::string_view bytes, const CsvOptions& options = {}) {
  return contents(scan_csv(CsvFile(bytes).path(), options).collect());
}

std::string numbered_rows(int count) {
  std::string text = "id,note,value\r\n";
  for (int i = 0; i < count; ++i)
    text += fmt::format("{},\"line {}\r\nand, \"\"more\"\"\",{}\r\n", i, i % 97, i * 7919LL % 1000);
  return text;
}

/// What the kernel has handed to this process, through `read` and `pread`.
std::int64_t bytes_read() {
  std::string name;
  std::int64_t count = -1;
  std::ifstream("/proc/self/io") >> name >> count;
  return count;
}

TEST_CASE("a compressed file is read like its text, whatever its name") {
  using namespace std::literals;
  const std::vector<std::pair<std::string, CsvOptions>> cases{
      {"Sales\n\nday;total\n14.05.2024;1.234,50\n", {}},
      {"\xEF\xBB\xBFname,x\r\ncafé,1", {}},
      {"\xFF\xFEn\0,\0x\0\n\0\xE9\0,\0001\0\n\0"s, {}},
      {"name,x\ncaf\xE9,1\n", {.encoding = "windows-1252"}},
      {"note\nsep=|\na|b\n1|2\nend\n", {.skip_lines = 1, .footer_lines = 1}},
      {"a,b\n", {}},
  };
  for (const auto pack : packers) {
    for (const auto& [text, options] : cases) {
      CHECK(read(pack(text), options) == read(text, options));
      CHECK(scanned(pack(text), options) == read(text, options));
    }
  }
}

TEST_CASE("members and frames follow one another, also within a row") {
  const std::string expected = "a:int64[1|34] b:int64[2|5]";
  for (const auto pack : packers) {
    const std::string bytes = pack("a,b\n1,2\n3") + pack("") + pack("4,5\n");
    CHECK(read(bytes) == expected);
    CHECK(scanned(bytes) == expected);
  }
  CHECK(read(gzipped("a,b\n1,2\n34,5\n") + std::string(100'000, '\0')) == expected);
  const std::string skippable("\x5E\x2A\x4D\x18\2\0\0\0xy", 10);
  CHECK(read(skippable + zstd_packed("a,b\n1,2\n34,5\n") + skippable) == expected);
}

TEST_CASE("a compressed file that is cut off or damaged says so") {
  for (const auto pack : packers) {
    const std::string bytes = pack(numbered_rows(5));
    const std::string path = pack == gzipped ? "a.csv.gz" : "a.csv.zst";
    const EmptyFolder folder;
    for (std::size_t size = 1; size < bytes.size(); ++size) {
      std::ofstream(path) << bytes.substr(0, size);
      CHECK_RAISES(IoError, "cut short", read_csv(path));
    }
    // Far behind the first rows, so that the scan itself does not see it.
    const std::string large = pack(numbered_rows(20'000));
    std::string wrong_sum = large;
    wrong_sum[large.size() - (pack == gzipped ? 5 : 1)] ^= 1;
    for (const std::string& damaged : {wrong_sum, large + "1,x,2\n"}) {
      CHECK_RAISES(IoError, "data is damaged", read(damaged));
      CHECK_RAISES(IoError, "data is damaged", scanned(damaged));
    }
    CHECK_RAISES(IoError, "cut short", scanned(large.substr(0, large.size() - 1)));
    CHECK_RAISES(IoError, "it is empty", read(pack("")));
    CHECK_RAISES(IoError, "compressed twice", read(pack(bytes)));
    std::string tar = "a.csv" + std::string(2000, '\0');
    CHECK_RAISES(IoError, "tar archive", read(pack(tar.replace(257, 5, "ustar"))));
  }
}

TEST_CASE("a mistake in a compressed file has its line") {
  const std::string rows = "a,b\n" + repeated("1,2\n", 100'000);
  for (const auto pack : packers) {
    CHECK_RAISES(IoError, "line 100002, column 2", scanned(pack(rows + "3\n4,5\n")));
    CHECK_RAISES(IoError, "line 100002: \"\\x81",
                 scanned(pack(rows + "\x81,5\n"), {.encoding = "windows-1252"}));
    CHECK_RAISES(IoError, "row of totals", scanned(pack(rows + "Total,5\n")));
  }
}

TEST_CASE("a scan goes through a compressed file a few times, however many parts it has") {
  const std::string text = numbered_rows(100'000) + "100000,x,0.5\r\n";
  const Table expected = parse(text);
  for (const auto pack : packers) {
    const CsvFile file(pack(text));
    for (const std::int64_t budget : {1 << 20, 48 << 20}) {
      std::int64_t parts = 0;
      const Dataset dataset =
          scan_csv(file.path()).with_memory_budget(budget).with_progress([&](const Progress& p) {
            parts = p.partitions;
          });
      const Comparison comparison = compare(dataset.collect(), expected, {.rtol = 0});
      CHECK_MESSAGE(comparison.equal(), comparison.to_string());
      CHECK(parts > (budget == 1 << 20 ? 20 : 1));
      const std::int64_t before = bytes_read();
      CHECK(dataset.collect().rows() == 100'001);
      CHECK(bytes_read() - before < 4 * std::ssize(file.bytes()));
    }
  }
}

TEST_CASE_FIXTURE(EmptyFolder, "a scan of many compressed files needs no temporary file") {
  for (int i = 0; i < 60; ++i) {
    const std::string text = fmt::format("id;x\n{};{}\n", i, i == 59 ? "0,5" : "1,500");
    std::ofstream(fmt::format("{}.csv", i)) << (i % 3 == 2 ? text : packers[i % 3](text));
  }
  const char* const usual = std::getenv("TMPDIR");
  const std::string folder = usual != nullptr ? usual : "";
  const auto descriptors = [] {
    return std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {});
  };
  const std::ptrdiff_t before = descriptors();
  setenv("TMPDIR", "absent", 1);
  CHECK_NOTHROW([&] {
    const Dataset dataset = scan_csv("*.csv");
    const std::vector<double> x = dataset.collect()["x"].to_vector<double>();
    CHECK(std::accumulate(x.begin(), x.end(), 0.0) == 59 * 1.5 + 0.5);
    CHECK(descriptors() < before + 20);
  }());
  usual != nullptr ? setenv("TMPDIR", folder.c_str(), 1) : unsetenv("TMPDIR");
}

TEST_CASE_FIXTURE(EmptyFolder, "the extension of a written file chooses its compression") {
  std::ofstream("1.txt") << "t,n\n" << repeated("2020-01-15,1\n", 20'000);
  std::ofstream("2.txt") << "t,n\n2020-01-15 09:30:00.25,2\n";
  const Dataset dataset = scan_csv("?.txt");
  const Table table = dataset.collect();
  write_csv("plain.csv", table);
  for (const std::string path : {"a.csv.gz", "a.csv.zst"}) {
    write_csv(path, table);
    CHECK(unpacked(path) == bytes_in("plain.csv"));
    // Its first partition is written again, with the finer clock of the second.
    write_csv(path, dataset);
    CHECK(unpacked(path) == bytes_in("plain.csv"));

    const Dataset failing = dataset.map_partitions([](Table part) {
      if (part.rows() == 1) throw ValueError("no more");
      return part;
    });
    CHECK_RAISES(ValueError, "no more", write_csv(path, failing));
    CHECK(unpacked(path) == bytes_in("plain.csv"));
  }
  CHECK(files() == 5);
  // The flag of a frame that has a checksum.
  CHECK((bytes_in("a.csv.zst")[4] & 4) != 0);
}

}  // namespace
}  // namespace onepass::test
