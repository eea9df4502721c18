// Files of many chunks, read whole and in parts.
#include <random>

#include "files.hpp"

namespace onepass::test {
namespace {

/// Both ways to read it must agree.
Table read_both_ways(std::string_view bytes, const CsvOptions& options = {}) {
  const CsvFile file(bytes);
  const Table whole = read_csv(file.path(), options);
  int parts = 0;
  const Dataset dataset = scan_csv(file.path(), options)
                              .with_memory_budget(1 << 20)
                              .with_progress([&](const Progress& progress) {
                                parts = static_cast<int>(progress.partitions);
                              });
  const Comparison comparison = compare(dataset.collect(), whole, {.rtol = 0});
  CHECK_MESSAGE(comparison.equal(), comparison.to_string());
  CHECK(parts > 1);
  return whole;
}

TEST_CASE("a late cell widens all before it") {
  const Table table =
      read_both_ways("a,b,c\n" + repeated("1,1.50,\n", 50'000) + "2.5,x,1970-01-01\n");
  const std::vector<double> a = table["a"].as<double>().to_vector();
  CHECK(std::accumulate(a.begin(), a.end(), 0.0) == 50'002.5);
  CHECK(table.text("b").dictionary() == std::vector<std::string>{"1.50", "x"});
  CHECK(table.kind("c") == ColumnKind::time);
  CHECK(table["c"].to_vector<std::int64_t>()[7] == INT64_MIN);
}

TEST_CASE("a dictionary is in the order of the file, whichever thread reads which rows") {
  // Quoted numbers make the first half slow, so the thread of the second half comes back to help,
  // already knowing those texts in reverse.
  constexpr int count = 500;
  std::vector<std::string> expected;
  std::string bytes = "text,number\n";
  for (int i = 0; i < count; ++i) {
    expected.push_back(fmt::format("t{}", i));
    bytes += repeated(expected.back() + ",\"1.5e1\"\n", 600);
  }
  for (int i = count; i-- > 0;)
    bytes += repeated(expected[i] + "," + std::string(190, ' ') + "1\n", 40);
  const CsvFile file(bytes);
  for (int attempt = 0; attempt < 3; ++attempt)
    CHECK(read_csv(file.path()).text("text").dictionary() == expected);
}

TEST_CASE("a late cell costs no integer its digits") {
  const Table table =
      read_both_ways("blank,odd,huge\n" + repeated("9007199254740993,1,1\n", 50'000) +
                     ",9007199254740993,18446744073709551615\n");
  CHECK(table.text("blank").to_vector().front() == "9007199254740993");
  CHECK(table["odd"].as<std::int64_t>().item(-1) == 9007199254740993);
  CHECK(table["huge"].as<std::uint64_t>().item(-1) == UINT64_MAX);
}

TEST_CASE("a byte-order mark, CRLF and decimal commas hold for every part") {
  const Table table = read_both_ways("\xEF\xBB\xBF\"k\";a;b;c\r\n" +
                                     repeated("1;2,5;-1,25e2;0,30000000000000004\r\n", 50'001));
  CHECK(holds(table["k"], DType::int64, Values(50'001, 1)));
  CHECK(holds(table["a"], Values(50'001, 2.5)));
  CHECK(holds(table["b"], Values(50'001, -125)));
  CHECK(holds(table["c"], Values(50'001, 0x1.3333333333334p-2)));
}

TEST_CASE("a late cell settles the decimal mark and the date order") {
  const Table table =
      read_both_ways("x;t;s\n" + repeated("1,500;02/01/1970;a\n", 20'000) + "0,5;13/01/1970;b\n");
  CHECK(table["x"].to_vector<double>()[0] == 1.5);
  CHECK(table["t"].to_vector<std::int64_t>()[0] == 86'400'000'000'000);
}

TEST_CASE("a late cell shows that quotes and brackets stand around numbers") {
  const Table table = read_both_ways("k,a,b\n" + repeated("1,\"2\",(3)\n", 30'000) + "1,2,3\n");
  CHECK(holds(table["a"], DType::int64, Values(30'001, 2)));
  CHECK(table["b"].item<std::int64_t>(0) == -3);
}

TEST_CASE("blank rows are kept wherever the parts are cut") {
  const std::string file = "a\r\n" + repeated("1\r\n\r\n", 50'000);
  CHECK(read_both_ways(file, {.keep_blank_rows = true}).rows() == 100'000);
}

TEST_CASE("an encoding with shift states is read in parts too") {
  // Its second character set is named only once, at the start.
  const std::string file = "\x1B$)Cs\n" + repeated("\016GQ1[\017\n", 40'001);
  const Table table = read_both_ways(file, {.encoding = "ISO-2022-KR"});
  CHECK(table.rows() == 40'001);
  CHECK(table.text("s").dictionary() == std::vector<std::string>{"한글"});
}

TEST_CASE("all files of a scan share one decimal mark and date order") {
  const EmptyFolder folder;
  const auto scan = [](std::string_view first, std::string_view second) {
    std::ofstream("1.csv") << first;
    std::ofstream("2.csv") << second;
    return contents(scan_csv("?.csv").collect().select({"v"}));
  };
  CHECK(scan("k,v\n1,\"0,5\"\n", "k,v\n2,1.500\n") == "v:float64[0.5|1500]");
  CHECK(scan("k;v\n2;1.500\n", "v;k\n0,5;1\n") == "v:float64[1500|0.5]");
  CHECK_RAISES(IoError, ".decimal", scan("k,v\n2,1.500\n", "v;k\n0,5;1\n"));
  CHECK_RAISES(IoError, "2.csv, line 2", scan("k;v\n1;0,5\n", "k,v\n2,1.5\n"));
  CHECK_RAISES(IoError, ".decimal",
               scan("k,v\n" + repeated("2,1.500\n", 5000), "k,v\n1,\"0,5\"\n"));
  CHECK(scan("v\n01/02/1970\n", "v\n01/13/1970\n") == "v:time[86400000000000|1036800000000000]");
  CHECK_RAISES(IoError, ".date_order", scan("v\n13/01/1970\n", "v\n01/13/1970\n"));
  CHECK_RAISES(IoError, "2.csv, line 2", scan("v\n1970-01-01\n", "v\n9999-12-31\n"));
  CHECK(scan("v\nNaT\n", "v\n0 days 00:00:01\n") == "v:duration[-9223372036854775808|1000000000]");
  CHECK(scan("v\n0 days 00:00:01\n", "v\n1970-01-01\n") == "v:text[0 days 00:00:01|1970-01-01]");
}

TEST_CASE("equal first rows and quotes mean the same in all files of a scan") {
  const EmptyFolder folder;
  std::ofstream("1.csv") << "k,2020\na,5\n";
  std::ofstream("2.csv") << "k,2020\nb,2019\nc,2021\n";
  CHECK_RAISES(IoError, "{.header = true}", scan_csv("?.csv"));
  CHECK(scan_csv("?.csv", {.header = true}).collect().rows() == 3);
  std::ofstream("1.csv") << "k,d\n1,\"1\"\n";
  std::ofstream("2.csv") << "k,d\n1,2\n";
  CHECK(contents(scan_csv("?.csv").collect()) == "k:int64[1|1] d:int64[1|2]");
}

TEST_CASE("rows are cut where they end, whatever is within quotes") {
  // Some of these look like rows, and some like the end of a quoted cell.
  const std::vector<std::string> bits{"\n", "\r\n", "\"", ",", "7,x,7\n", "word ", "é", "\",\""};
  std::mt19937 random(1);
  for (const int longest : {4, 40, 4000}) {
    std::string file = "first,text,last\n";
    std::vector<std::string> texts;
    while (file.size() < 400'000) {
      std::string text = "t";
      const bool has_quotes = longest < 4000;
      for (std::size_t n = random() % longest; n > 0; --n)
        text += bits[has_quotes ? random() % bits.size() : 4];
      std::string cell = "\"";
      for (const char c : text) cell.append(c == '"' ? 2 : 1, c);
      cell += '"';
      if (random() % 8 == 0) text = cell = "5\" disk";
      file += fmt::format("{0},{1},{0}\n", texts.size(), cell);
      texts.push_back(text);
    }
    const Table table = read_both_ways(file);
    std::vector<std::int64_t> numbers(texts.size());
    std::iota(numbers.begin(), numbers.end(), 0);
    CHECK(table.text("text").to_vector() == texts);
    CHECK(table["last"].to_vector<std::int64_t>() == numbers);
  }
}

TEST_CASE("each text is in the dictionary once, in the order of the file") {
  std::string file = "s\n";
  std::vector<std::int32_t> codes;
  for (int row = 0; row < 100'001; ++row) {
    codes.push_back(row % 30'011);
    file += fmt::format("text {}\n", codes.back());
  }
  const Text text = parse(file).text("s");
  CHECK(text.dictionary().size() == 30'011);
  CHECK(text.dictionary().back() == "text 30010");
  CHECK(text.codes().to_vector() == codes);
}

TEST_CASE("numbers of every length have the value that the C library gives") {
  std::mt19937_64 random(2);
  std::string file = "whole,real\n";
  std::vector<std::int64_t> wholes;
  std::vector<double> reals;
  const auto digits = [&](std::size_t most) {
    return std::to_string(random()).substr(0, 1 + random() % most);
  };
  for (int row = 0; row < 30'001; ++row) {
    const std::string sign = random() % 2 == 0 ? "-" : "";
    const std::string whole = sign + digits(18);
    const std::string real =
        sign + (row % 3 == 0 ? "0" : digits(7)) + "." + digits(row % 2 == 0 ? 4 : 19);
    file += fmt::format("{},{}\n", whole, real);
    wholes.push_back(std::stoll(whole));
    reals.push_back(std::stod(real));
  }
  const Table table = parse(file);
  CHECK(table["whole"].to_vector<std::int64_t>() == wholes);
  CHECK(table["real"].to_vector<double>() == reals);
}

TEST_CASE("UTF-16 is read in parts too") {
  std::string file("\xFF\xFEs\0\n\0", 6);
  // A character of four bytes comes to lie across the blocks that are decoded.
  file += repeated(std::string("\x3D\xD8\x00\xDE\n\0", 6), 60'001);
  const Table table = read_both_ways(file);
  CHECK(table.rows() == 60'001);
  CHECK(table.text("s").dictionary() == std::vector<std::string>{"😀"});
}

TEST_CASE("the first mistake in a large file is the one that is told") {
  const std::string rows = repeated("1,2\r\n", 40'000);
  CHECK_RAISES(IoError, "line 40002, column 3", parse("a,b\n" + rows + "1,2,3\n" + rows + "1\n"));
  CHECK_RAISES(IoError, "line 40002, column 2 (\"b\"): the quote",
               parse("a,b\n" + rows + "1,\"2\n" + rows));
}

}  // namespace
}  // namespace onepass::test
