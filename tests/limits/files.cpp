#include <filesystem>
#include <fstream>

#include "capped.hpp"
#include "support/test.hpp"

namespace onepass::test {
namespace {

/// Between the two texts lie zeros that take no room on disk.
void write_with_hole(const char* path, const std::string& start, std::uintmax_t hole,
                     const std::string& end) {
  std::ofstream(path) << start;
  std::filesystem::resize_file(path, start.size() + hole);
  std::ofstream(path, std::ios::app) << end;
}

std::string times(std::size_t count, std::string_view piece) {
  std::string text;
  while (count-- > 0) text += piece;
  return text;
}

constexpr std::uintmax_t gigabytes = std::uintmax_t{64} << 30;

TEST_CASE("a field of gigabytes is refused") {
  capped({.megabytes = 2048}, [] {
    write_with_hole("a.csv", "a,b\n" + times(9, "1,x\n") + "2,y", gigabytes, "z\n");
    CHECK_RAISES(LimitError, "line 11, column 2 (\"b\"): this row is over the limit of 256 MiB",
                 read_csv("a.csv"));
  });
}

TEST_CASE("a quote that is left open in the first row is refused") {
  capped({.megabytes = 2048}, [] {
    write_with_hole("a.csv", "a,\"b\n1,2\n", gigabytes, "\n3,4\n");
    CHECK_RAISES(LimitError, "is a quote left open?", scan_csv("a.csv", {.delimiter = ','}));
  });
}

/// A zstd frame of blocks that each repeat a line end 128 Ki times.
std::string frame_of_line_ends(std::size_t blocks, int window_bits) {
  using namespace std::literals;
  return "\x28\xB5\x2F\xFD\0"s + static_cast<char>((window_bits - 10) << 3) +
         times(blocks, "\2\0\x10\n"sv) + "\x21\0\0a\n1\n"s;
}

TEST_CASE("a compressed file that expands too far is refused") {
  capped({}, [] {
    using namespace std::literals;
    const std::string rows = "\x28\xB5\x2F\xFD\0\0\x41\0\0a\nb\nc\nd\n"s;
    std::ofstream("a.zst") << times(4, rows) << frame_of_line_ends(10'000, 17);
    CHECK_RAISES(LimitError, "limit of 256 MiB and 4096 times", read_csv("a.zst"));
    CHECK_RAISES(LimitError, "limit of 256 MiB and 4096 times", scan_csv("a.zst").collect());
    std::ofstream("a.zst") << frame_of_line_ends(0, 28);
    CHECK_RAISES(LimitError, "window is over the limit of 128 MiB", read_csv("a.zst"));
    std::ofstream("a.zst") << frame_of_line_ends(0, 27);
    CHECK(read_csv("a.zst").rows() == 1);
  });
}

TEST_CASE("rows that are all alike are written within the limit of expansion") {
  capped({}, [] {
    Table table;
    table.set("a", Text(std::vector<std::string>(30'000, std::string(10'000, 'x'))));
    write_csv("a.zst", table);
    CHECK(std::filesystem::file_size("a.zst") > 30'000 * 10'001 / 4096);
  });
}

TEST_CASE("millions of columns are refused") {
  capped({}, [] {
    std::ofstream("a.csv") << times(4'194'304, "1,") << "1\n";
    CHECK_RAISES(LimitError, "limit of 4194304 columns", read_csv("a.csv"));
    // The commas are no delimiters here.
    std::ofstream("a.csv") << "a;b\n1;x\n2;" << times(4'194'304, "y,") << "\n3;z\n";
    CHECK(read_csv("a.csv").rows() == 3);
  });
}

TEST_CASE("many columns of one name are numbered in linear time") {
  capped({}, [] {
    std::ofstream("a.csv") << times(50'000, "x,") << "x_3\n" << times(50'000, "1,") << "2\n";
    const Table table = read_csv("a.csv");
    CHECK(table["x_3"].item<std::int64_t>() == 2);
    CHECK(table.names()[2] == "x_4");
    CHECK(table.names()[49'999] == "x_50001");
  });
}

TEST_CASE("a message shows only the start of a long cell or name") {
  capped({}, [] {
    const std::string words = times(10'000, "ö");
    const auto message_size = [](const CsvOptions& options) -> std::size_t {
      try {
        static_cast<void>(read_csv("a.csv", options));
      } catch (const Error& error) {
        return std::string_view(error.what()).size();
      }
      return SIZE_MAX;
    };
    std::ofstream("a.csv") << words << "\n1\n2,3,4\n";
    CHECK(message_size({.columns = {"x"}, .delimiter = ';'}) < 1000);
    std::ofstream("a.csv") << "a," << words << "\ns," << words << "\n2,3\n4,5\n";
    CHECK(message_size({.skip_lines = 0}) < 1000);
  });
}

TEST_CASE("an NPY file that declares terabytes is refused") {
  capped({}, [] {
    std::string header = "{'descr': '|u1', 'fortran_order': False, 'shape': (8796093022208,), }";
    header = std::string("\x93NUMPY\1\0", 8) + static_cast<char>(header.size()) + '\0' + header;
    std::ofstream("a.npy") << header;
    CHECK_RAISES(IoError, "cut short", read_npy("a.npy"));
    write_with_hole("a.npy", header, std::uintmax_t{8} << 40, "");
    CHECK_RAISES(LimitError, "a.npy: its array would take 8796093022208 bytes", read_npy("a.npy"));
  });
}

}  // namespace
}  // namespace onepass::test
