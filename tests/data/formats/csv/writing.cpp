#include <bit>
#include <cfloat>
#include <cmath>
#include <filesystem>
#include <random>

#include "files.hpp"

namespace onepass::test {
namespace {

std::string written(const Table& table, const CsvWriteOptions& options = {}) {
  const CsvFile file;
  write_csv(file.path(), table, options);
  return file.bytes();
}

void check_round_trip(const Table& table, const CsvOptions& reading = {}) {
  for (const CsvWriteOptions& options : std::initializer_list<CsvWriteOptions>{
           {}, {.delimiter = ';', .decimal = ','}, {.delimiter = '\t', .byte_order_mark = true}}) {
    const std::string bytes = written(table, options);
    CAPTURE(bytes.substr(0, 200));
    CHECK(read(bytes, reading) == contents(table));
  }
}

TEST_CASE("a table is written plainly") {
  Table table;
  table.set("n", Array<std::int64_t>{1, -2});
  table.set("x", Array<double>{2, NAN});
  table.set("ok", Array<bool>{true, false});
  table.set("s", Text{"a, \"b\"", "12"});
  table.set_time("t", Array<std::int64_t>{0, 1'500'000'000});
  CHECK(written(table) ==
        "n,x,ok,s,t\n1,2.0,true,\"a, \"\"b\"\"\",1970-01-01 00:00:00.000\n"
        "-2,,false,\"12\",1970-01-01 00:00:01.500\n");
  CHECK(written(table.select({"n", "x"}), {.delimiter = ';', .decimal = ',', .header = false}) ==
        "1;2,0\n-2;\n");
  CHECK(written(table.head(0)) == "n,x,ok,s,t\n");
  check_round_trip(table);
}

TEST_CASE("text that a spreadsheet would run is marked, in names too") {
  Table table;
  table.set("=A1", Text{"=1+1", "+x", "-x", "@x", "\t=x", "'=x", "it's"});
  CHECK(written(table) == "'=A1\n'=1+1\n'+x\n'-x\n'@x\n\"'\t=x\"\n''=x\nit's\n");
  check_round_trip(table);
}

TEST_CASE("every text comes back as it was, alone or beside a number, as a cell or a name") {
  for (const std::string text : {"12",
                                 "-5",
                                 "1.5",
                                 "007",
                                 "true",
                                 "NA",
                                 "NaT",
                                 "inf",
                                 "'2020-01-15",
                                 "'May 1, 2020",
                                 "0 days 00:00:01",
                                 "",
                                 " ",
                                 " 12 ",
                                 "'",
                                 "'12",
                                 "''NA",
                                 "\"",
                                 "a;b",
                                 "a|b",
                                 "a\nb",
                                 "\r",
                                 "# note",
                                 "#",
                                 "sep=;",
                                 "```",
                                 "Total",
                                 "(3)",
                                 "\xEF\xBB\xBFx",
                                 "x\x1A",
                                 "\x1A",
                                 "\x1B$B",
                                 "3 days",
                                 "PK\x03\x04"}) {
    Table table;
    table.set("s", Text{text, text, text});
    check_round_trip(table);
    table.set("n", Array<std::int64_t>{1, 2, 3});
    check_round_trip(table);
    table.set("s", Text{"x", "1", text});
    check_round_trip(table);
    Table named;
    named.set(text, Text{"a", "b"});
    check_round_trip(named);
    named.set("n", Array<std::int64_t>{1, 2});
    check_round_trip(named);
  }
}

TEST_CASE("text that looks like dates gets no apostrophe, and needs `types` to stay text") {
  Table table;
  table.set("2020-01-15", Array<std::int64_t>{1, 2});
  table.set("day", Text{"2020-01-15", "03/04/2020"});
  table.set("sum", Text{"1,500", "12"});
  CHECK(written(table) ==
        "\"2020-01-15\",day,sum\n1,\"2020-01-15\",\"1,500\"\n2,\"03/04/2020\",\"12\"\n");
  check_round_trip(table, {.types = {{"day", ColumnKind::text}, {"sum", ColumnKind::text}}});
}

TEST_CASE("a column has one format of time, and a missing value is an empty cell") {
  constexpr std::int64_t hour = 3'600'000'000'000;
  Table table;
  table.set_time("t", Array<std::int64_t>{19 * hour / 2, 19 * hour / 2 + 250'000'000, INT64_MIN});
  table.set_time("day", Array<std::int64_t>{-24 * hour, 0, INT64_MIN});
  table.set_duration("d", Array<std::int64_t>{3 * hour / 2, 250'000 - hour, INT64_MIN});
  table.set("x", Array<double>{NAN, 1, NAN});
  CHECK(written(table) ==
        "t,day,d,x\n1970-01-01 09:30:00.000,1969-12-31,0 days 01:30:00.000000,\n"
        "1970-01-01 09:30:00.250,1970-01-01,-1 days +23:00:00.000250,1.0\n\"\",,,\n");
  check_round_trip(table);
  for (const std::string& name : table.names()) check_round_trip(table.select({name}));
  check_round_trip(table.filter(Array<bool>{false, false, true}).select({"t", "d"}),
                   {.types = {{"t", ColumnKind::time}, {"d", ColumnKind::duration}}});
}

TEST_CASE("the format of time holds for all partitions of a dataset") {
  const EmptyFolder folder;
  std::ofstream("1.csv") << "t,s,d,n1\n2020-01-15,\"1,\n2\",0 days 00:00:01,1\n,x,,2\n";
  std::ofstream("2.csv") << "t,s,d,n1\n2020-01-15 09:30,x,0 days 00:00:01.5,3\n";
  std::ofstream("3.csv") << "t,s,d,n1\n2020-01-15 09:30:00.25,x,0 days 00:00:02,4\n";
  const Dataset dataset = scan_csv("?.csv");
  write_csv("all.txt", dataset);
  const std::string bytes = (std::ostringstream() << std::ifstream("all.txt").rdbuf()).str();
  CHECK(bytes == written(dataset.collect()));
  CHECK(std::distance(std::filesystem::directory_iterator("."), {}) == 4);
}

TEST_CASE("an empty name comes back from a table without rows") {
  Table table;
  table.set("", Array<double>{1});
  table.set("x", Array<double>{2});
  check_round_trip(table.head(0));
}

TEST_CASE("delimiters within a quoted name do not outvote the file's own") {
  Table table;
  table.set("a", Array<double>{1});
  table.set("b,1,2,3,4;5;6;7,c", Array<double>{2});
  check_round_trip(table.head(0));

  Table quotes;
  quotes.set("a,", Array<double>{1});
  quotes.set("\"\t\"", Array<double>{2});
  check_round_trip(quotes.head(0));
}

TEST_CASE("nor do those on each line of a quoted text") {
  for (const std::string code : {"a;b\nc;d", "a|b\r\nc|d\r\ne|f", "a\tb\rc\td"}) {
    for (const int rows : {2, 500}) {
      CAPTURE(code);
      Table table;
      table.set("id", arange<std::int64_t>(rows));
      table.set("code", Text(std::vector(rows, code)));
      check_round_trip(table);
    }
  }
}

TEST_CASE("nor those in a text or a name that is longer than the reader's first sample") {
  std::string code;
  for (int line = 0; line < 5000; ++line) code += "a = 1; b = 2\n";
  for (const int rows_before : {0, 20}) {
    std::vector<std::string> texts(rows_before, "short");
    texts.push_back(code);
    Table table;
    table.set("id", arange<std::int64_t>(rows_before + 1));
    table.set("code", Text(texts));
    check_round_trip(table);
  }
  Table table;
  table.set("id", Array<std::int64_t>{1});
  table.set(code, Array<std::int64_t>{2});
  check_round_trip(table);
}

TEST_CASE("text full of zero bytes is not taken for UTF-16") {
  Table table;
  table.set("s", Text(std::vector(50, std::string("a\0b", 3))));
  check_round_trip(table);
}

TEST_CASE("numbers and times come back with all their bits") {
  for (const double x : {2.0, -0.0, 1.125, 1e15, 1e300, 9007199254740994.0, DBL_MAX, DBL_TRUE_MIN,
                         -static_cast<double>(INFINITY)}) {
    Table table;
    table.set("x", Array<double>{x});
    check_round_trip(table);
  }
  Table table;
  table.set("i", Array<std::int64_t>{INT64_MIN, INT64_MAX});
  table.set("u", Array<std::uint64_t>{0, UINT64_MAX});
  table.set_time("t", Array<std::int64_t>{INT64_MIN + 1, INT64_MAX});
  table.set_duration("d", Array<std::int64_t>{INT64_MIN + 1, INT64_MAX});
  check_round_trip(table);

  Table narrow;
  narrow.set("f", Array<float>{0.1F});
  narrow.set("b", Array<std::int8_t>{-7});
  CHECK(read(written(narrow)) == "f:float64[0.10000000149011612] b:int64[-7]");
}

TEST_CASE("many rows keep their order") {
  std::mt19937_64 random(3);
  std::vector<double> reals(60'001);
  for (double& x : reals) x = std::bit_cast<double>(random() & ~(std::uint64_t{1} << 52));
  Table table;
  table.set("x", Array(reals));
  table.set("y", Array(reals));
  CHECK(parse(written(table))["y"].to_vector<double>() == reals);
}

TEST_CASE("a write that fails leaves the old file") {
  const CsvFile file("old");
  Table table;
  CHECK_RAISES(ValueError, "no columns", write_csv(file.path(), table));
  table.set("s", Text{"fine", "\xE9"});
  CHECK_RAISES(ValueError, "not UTF-8", write_csv(file.path(), table));
  CHECK_RAISES(ValueError, "another delimiter", write_csv(file.path(), table, {.decimal = ','}));
  table.set("s", Array<std::complex<double>>{{1, 2}, {3, 4}});
  CHECK_RAISES(TypeError, "complex", write_csv(file.path(), table));
  CHECK(file.bytes() == "old");
  CHECK_RAISES(IoError, "cannot write", write_csv(file.path() + "/below", table));
}

}  // namespace
}  // namespace onepass::test
