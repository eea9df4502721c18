#include <chrono>

#include "files.hpp"

namespace onepass::test {
namespace {

using namespace std::literals;

std::string utf16(std::u16string_view text, bool is_big_endian) {
  std::string bytes;
  for (const char16_t c : text) {
    bytes += static_cast<char>(is_big_endian ? c >> 8 : c);
    bytes += static_cast<char>(is_big_endian ? c : c >> 8);
  }
  return bytes;
}

TEST_CASE("files as people save them give the same table") {
  const std::string rows = "Café,1200,1234.5\n\"a, b\",-7,0.25\nz,3,-19.99\n";
  const std::string header = "name,count,price\n";
  const std::u16string wide =
      u"name\tcount\tprice\r\nCafé\t1200\t1234.5\r\na, b\t-7\t0.25\r\nz\t3\t-19.99";
  const std::string files[] = {
      header + rows,
      "\xEF\xBB\xBF" + header + rows + "\n\n,,\n",
      "Sales report\n\n" + header + rows,
      "Sales, by shop\n" + header + rows,
      "Sales,,\n,,\n" + header + rows,
      "Exported,2024-01-31,\n" + header + rows,
      "# made by: a, b, c, d\n# more\n" + header + rows,
      "What,,Values\n" + header + rows,
      "sep=,\r\n" + header + rows,
      "# " + header + rows + "\x1A",
      "```csv\n" + header + rows + "```\n",
      "name,count,price\rCafé,1200,1234.5\r\r  \r\"a, b\",-7,0.25\r\nz,3,-19.99"s,
      "name , count,price \n Café , 1200 ,1234.5\n \"a, b\" , -7, .25\nz,+3,-1.999E+01\n"s,
      "name,count,price,\nCafé,1200,1234.5,\n\"a, b\",-7,0.25,\nz,3,-19.99,\n"s,
      header + "Café,1200,1234.5,\n\"a, b\",-7,0.25,\nz,3,-19.99,\n",
      header + "\"Café\",\"1200\",\"1234.5\"\n\"a, b\",\"-7\",\"0.25\"\n\"z\",\"3\",\"-19.99\"\n",
      header + "Café,\"1,200\",\"1,234.5\"\n\"a, b\",\u22127,0.25\nz,3,(19.99)\n",
      header + "Café,1.200,\"1.234,5\"\n\"a, b\",7-,\"0,25\"\nz,3,\"-19,99\"\n",
      "name;count;price\nCafé;1.200;1.234,5\na, b;-7;0,25\nz;3;-19,99\n"s,
      "name|count|price\nCafé|1\u00A0200|1\u202F234,5\na, b|-7|0,25\nz|3|-19,99\n"s,
      utf16(u"\uFEFF" + wide, false),
      utf16(u"\uFEFF" + wide, true),
  };
  for (const std::string& file : files) {
    CAPTURE(file);
    CHECK(read(file) ==
          "name:text[Café|a, b|z] count:int64[1200|-7|3] price:float64[1234.5|0.25|-19.99]");
  }
}

TEST_CASE("CSV syntax") {
  CHECK(read("\xEF\xBB\xBF\"k\",v\r\n1,2") == "k:int64[1] v:int64[2]");
  CHECK(read("a;b\n2,5;-1,25e2") == "a:float64[2.5] b:float64[-125]");
  CHECK(parse("x\n0.30000000000000004")["x"].item<double>() == 0x1.3333333333334p-2);
  CHECK(read("a,b\n\"x\r\ny\",\"say \"\"hi\"\"\"\n") == "a:text[x\r\ny] b:text[say \"hi\"]");
  CHECK(read("a\tb\n5\" disk\t\"Weird Al\" Y\n3\"\t\"a\" or \"b\"\n") ==
        R"(a:text[5" disk|3"] b:text["Weird Al" Y|"a" or "b"])");
  CHECK(read("x\n1,5\n2\n") == "x:float64[1.5|2]");
  CHECK(read("x\nfoo\nHello, world\nbar\n") == "x:text[foo|Hello, world|bar]");
  CHECK(read("a b\n1 2\n", {.delimiter = ' '}) == "a:int64[1] b:int64[2]");
  CHECK(read("a,b,c\n1,2,3\n4\n", {.pad_short_rows = true}) ==
        "a:int64[1|4] b:float64[2|nan] c:float64[3|nan]");
}

TEST_CASE("text is UTF-8, unless a byte-order mark or an option says otherwise") {
  const std::string town = "town,n\nOslo,1\nGy\xF5r,2\n";
  CHECK_RAISES(IoError, R"(line 3, column 1 ("town"): "Gy\xf5r" is not UTF-8)", parse(town));
  CHECK_RAISES(IoError, R"({.encoding = "windows-1252"})", parse(town));
  CHECK(read(town, {.encoding = "windows-1250"}) == "town:text[Oslo|Győr] n:int64[1|2]");
  CHECK_RAISES(IoError, ".encoding", parse("Gy\xF5r\n1\n"));
  CHECK_RAISES(IoError, "line 3", parse("a,b\n1,\"x\n\xF5\"\n"));
  CHECK_RAISES(IoError, ".encoding",
               parse("a\n1\xA0"
                     "200\n",
                     {.types = {{"a", DType::int64}}}));
  CHECK_RAISES(IoError, "line 3", parse(town, {.encoding = "ASCII"}));

  const std::string unmarked = utf16(u"a,b\n1,x\n", false);
  CHECK_RAISES(IoError, ".encoding", parse(unmarked));
  CHECK(read(unmarked, {.encoding = "UTF-16LE"}) == "a:int64[1] b:text[x]");
  CHECK(read("\xFF\xFE" + unmarked, {.encoding = "CP1251"}) == "a:int64[1] b:text[x]");
  CHECK_RAISES(IoError, "line 3", parse("\xFF\xFE" + unmarked + "2"));
  CHECK_RAISES(IoError, "it is empty", parse("\xFF\xFE"));
  const std::string shifted = "a,b\n\x1B$BI=<(\x1B(B,1\n";
  CHECK_RAISES(IoError, "line 2: this has escape bytes", parse(shifted));
  CHECK(read(shifted, {.encoding = "ISO-2022-JP"}) == "a:text[表示] b:int64[1]");
  // This decoder holds the last letter back.
  CHECK(read("s\nba", {.encoding = "CP1258"}) == "s:text[ba]");
}

TEST_CASE("an apostrophe is dropped only before a formula or a date") {
  CHECK(read("name,class\nx,'39\ny,'41\n") == "name:text[x|y] class:text['39|'41]");
  CHECK(read("s\n'NA\n'true\n'tis\n'\n'2020-01\n") == "s:text['NA|'true|'tis|'|'2020-01]");
  CHECK(read("s\n'=1\n'-5\n''@x\n'2020-01-15\n") == "s:text[=1|-5|'@x|2020-01-15]");
  CHECK(read("s\n\"'2020-01-16\"\n") == read("s\n'2020-01-16\n"));
}

TEST_CASE("quotes make text only if the whole column has them, for no other reason") {
  CHECK(read("k,v\n1,\"1.5\"\n2,2\n") == "k:int64[1|2] v:float64[1.5|2]");
  CHECK(read("k,v\n1,\"NA\"\n2,2\n") == "k:int64[1|2] v:float64[nan|2]");
  CHECK(read("k,v\n1,\"1.5\"\n2,\"2\"\n") == "k:int64[1|2] v:text[1.5|2]");
  CHECK(read("k,v\n1,\"2\"\n2,\"1,234.5\"\n") == "k:int64[1|2] v:float64[2|1234.5]");
  CHECK(read("k,v\n\"1\",\"2\"\n") == "k:int64[1] v:int64[2]");
  CHECK(read("k,v\n\"1\",NULL\n") == "k:int64[1] v:float64[nan]");
  CHECK(read("\"k\",\"v\"\n1,\"2\"\n") == "k:int64[1] v:int64[2]");
}

TEST_CASE("(1) is a number only where another cell shows that these are amounts") {
  CHECK(read("id,note\n1,(1)\n2,(2)\n") == "id:int64[1|2] note:text[(1)|(2)]");
  CHECK(read("id,grade\n1,2-\n2,\n") == "id:int64[1|2] grade:text[2-|]");
  CHECK(read("x\n(1)\n2\n") == "x:int64[-1|2]");
  CHECK(read("x\n(1)\n(2.50)\n") == "x:float64[-1|-2.5]");
  CHECK(read("x\n(1)\n", {.types = {{"x", DType::int64}}}) == "x:int64[-1]");
  CHECK(read("x\n１２．５\n2\n") == "x:float64[12.5|2]");
  CHECK(read("x\n１２\n") == "x:text[１２]");
}

TEST_CASE("blank rows can be kept") {
  for (const char* end : {"\n", "\r\n", "\r"}) {
    CHECK(read(fmt::format("a,b{0}{0}1,x{0},{0} {0}2,y{0}", end), {.keep_blank_rows = true}) ==
          "a:float64[nan|1|nan|nan|2] b:text[|x|||y]");
  }
  CHECK_RAISES(IoError, "pad_short_rows", parse("a,b\n1,2\n3\n", {.keep_blank_rows = true}));
}

TEST_CASE("a date that is out of range does not make its column text") {
  const std::string file = "until\n01.02.2030\n31.12.9999\n15.06.2020\n";
  CHECK_RAISES(IoError, R"(line 3, column 1 ("until"): "31.12.9999" is outside)", parse(file));
  const Table table = parse(file, {.missing = {{"31.12.9999"}}});
  CHECK(contents(table) ==
        "until:time[1896134400000000000|-9223372036854775808|1592179200000000000]");
  CHECK(parse(file, {.types = {{"until", ColumnKind::text}}}).rows() == 3);
  for (const std::string far : {"9999-12-31 23:59:59.997", "0001-01-01", "0000-00-00", "1/1/1600",
                                "00.01.1900", "1/0/1900", "infinity", "-infinity"})
    CHECK_RAISES(IoError, "`types`", parse("t\n" + far + "\n2020-01-15\n"));
  CHECK(read("t\n9999-12-31\nnever\n") == "t:text[9999-12-31|never]");
  CHECK(read("x,y\ninfinity,Infinity\n1,-Infinity\n") == "x:float64[inf|1] y:float64[inf|-inf]");
  CHECK(read("d\n12/31/9999\n1/2/1970\n", {.missing = {{"12/31/9999"}}}) ==
        "d:time[-9223372036854775808|86400000000000]");
}

TEST_CASE("the advice for such a date keeps the other missing values") {
  const std::string file = "d,x\n9999-12-31,NA\n" + repeated("1970-01-01,5\n", 5000) + ",NULL\n";
  CHECK_RAISES(IoError, R"({.missing = {{"9999-12-31", "NA", "NULL"}}})", parse(file));
  const Table table = parse(file, {.missing = {{"9999-12-31", "NA", "NULL"}}});
  CHECK(table.kind("d") == ColumnKind::time);
  CHECK(table["x"].dtype() == DType::float64);
  CHECK_RAISES(IoError, R"({.missing = {{"9999-12-31", "NA"}}})",
               parse(file, {.missing = {{"NA"}}}));
  CHECK(read("d,x\n9999-12-31,NA\n1970-01-01,5\n", {.missing = {{"9999-12-31", "NA"}}}) ==
        "d:time[-9223372036854775808|0] x:float64[nan|5]");
}

TEST_CASE("durations are read as pandas writes them, and in more forms on request") {
  CHECK(read("d\nNaT\n0 days 01:30:00\n-1 days +23:59:59.750\n\"\"\n") ==
        "d:duration[-9223372036854775808|5400000000000|-250000000|-9223372036854775808]");
  CHECK(read("d\n0 days 01:30:00\n2020-01-15\n") == "d:text[0 days 01:30:00|2020-01-15]");
  CHECK(read("d\n1 days\n-10 days\n") == "d:duration[86400000000000|-864000000000000]");
  const CsvOptions told{.types = {{"d", ColumnKind::duration}}};
  for (const std::string cell :
       {"36:00:00", "36:00", "P1DT12H", "P1.5D", "PT2159M60.0S", "\"1 day, 12:00:00\""}) {
    CAPTURE(cell);
    CHECK(parse("d\n" + cell).kind("d") == ColumnKind::text);
    CHECK(read("d\n" + cell, told) == "d:duration[129600000000000]");
  }
  CHECK(read("d\n-00:00:01\n-PT1S\n1 days\n", told) ==
        "d:duration[-1000000000|-1000000000|86400000000000]");
  for (const std::string cell : {"P1M", "P", "5", "1:60", "106752 days"})
    CHECK_RAISES(IoError, "does not fit duration", parse("d\n" + cell, told));
}

TEST_CASE("the header is found, and names are made distinct") {
  CHECK(read("1,5;x\n2,5;y\n") == "column_1:float64[1.5|2.5] column_2:text[x|y]");
  CHECK(read("Title\n1,2\n3,x\n") == "column_1:int64[1|3] column_2:text[2|x]");
  CHECK(read("0,1\n0.5,1.5\n") == "0:float64[0.5] 1:float64[1.5]");
  CHECK_RAISES(IoError, ".header = true", parse("0,1,2\n4,5,6\n"));
  CHECK(read("a,b\nc,d\n", {.header = false}) == "column_1:text[a|c] column_2:text[b|d]");
  CHECK(read("1,2\n3,4\n", {.header = true}) == "1:int64[3] 2:int64[4]");
  CHECK(read("land,2019,2020\nDE,1,2\n") == "land:text[DE] 2019:int64[1] 2020:int64[2]");
  CHECK(read(",0,1\n0,5,6\n") == "column_1:int64[0] 0:int64[5] 1:int64[6]");
  CHECK(read(",name\nr1,Bob\n") == "column_1:text[r1] name:text[Bob]");
  CHECK(read("a,a,a_2\n1,2,3\n") == "a:int64[1] a_3:int64[2] a_2:int64[3]");
  CHECK(read("Title\r\n\r\nx\r\n1\r\n2\r\n") == "x:int64[1|2]");
  CHECK(read("s\r\na\r\nb\r\n") == "s:text[a|b]");
  CHECK(read("a,b\n") == "a:float64[] b:float64[]");
  CHECK(read("x,y\r\nu,v\r\na,b\r\n1,2\r\n", {.skip_lines = 2}) == "a:int64[1] b:int64[2]");
}

TEST_CASE("types widen and never lose digits") {
  const auto column = [](const std::string& first, const std::string& second) {
    return contents(parse(fmt::format("k,x\n1,{}\n2,{}\n", first, second), {.columns = {"x"}}));
  };
  CHECK(column("TRUE", "false") == "x:bool[1|0]");
  CHECK(column("True", "1") == "x:text[True|1]");
  CHECK(column("true", "") == "x:text[true|]");
  CHECK(column("-9223372036854775808", "0") == "x:int64[-9223372036854775808|0]");
  CHECK(column("1", "18446744073709551615") == "x:uint64[1|18446744073709551615]");
  CHECK(column("-1", "18446744073709551615") == "x:text[-1|18446744073709551615]");
  CHECK(column("1", "18446744073709551616") == "x:text[1|18446744073709551616]");
  CHECK(column("9007199254740993", "") == "x:text[9007199254740993|]");
  CHECK(column("0.5", "9007199254740993") == "x:text[0.5|9007199254740993]");
  CHECK(column("9007199254740992", "NA") == "x:float64[9007199254740992|nan]");
  CHECK(column("#DIV/0!", "-inf") == "x:float64[nan|-inf]");
  CHECK(column("1.50", "007") == "x:text[1.50|007]");
  CHECK(column("1", "+4915112345678") == "x:text[1|+4915112345678]");
  CHECK(column("1.5", "12e345") == "x:text[1.5|12e345]");
  CHECK(column("1.5", "1e-400") == "x:text[1.5|1e-400]");
  CHECK(column("192.168.100.200", "192.168.100.201") == "x:text[192.168.100.200|192.168.100.201]");
  CHECK(column("NA", "EU") == "x:text[NA|EU]");
  CHECK(column("\"\"", "3") == "x:float64[nan|3]");
  CHECK(column("\"1,500\"", "apple") == "x:text[1,500|apple]");
  CHECK(read("a,b\n-999,NA\n2,1\n", {.missing = {{"-999"}}}) == "a:float64[nan|2] b:text[NA|1]");
}

TEST_CASE("-0 keeps its sign in a column of floats, wherever the first fraction comes") {
  CHECK(read("x\n-0\n1\n-0\n") == "x:int64[0|1|0]");
  CHECK(read("x\n-0\n0\n-0\n1.5\n-0\n") == "x:float64[-0|0|-0|1.5|-0]");
  const Array<> far = parse("x\n1\n-0\n" + repeated("1\n", 200'000) + "1.5\n")["x"];
  CHECK(std::signbit(far.item<double>(1)));
}

TEST_CASE("a column's type can be fixed") {
  const std::string file = "zip,n,price,ok\n90210,007,\"$1,234.50\",yes\n10001,12.0,,0\n";
  CHECK(read(file, {.types = {{"zip", ColumnKind::text},
                              {"n", DType::uint8},
                              {"price", DType::float32},
                              {"ok", DType::bool_}}}) ==
        "zip:text[90210|10001] n:uint8[7|12] price:float32[1234.5|nan] ok:bool[1|0]");
  CHECK(read("a\n-128\n127\n", {.types = {{"a", DType::int8}}}) == "a:int8[-128|127]");
  CHECK_RAISES(IoError, "line 3, column 1 (\"a\"): \"128\" does not fit int8",
               parse("a\n1\n128\n", {.types = {{"a", DType::int8}}}));
  CHECK_RAISES(IoError, "\"-1\" does not fit uint64",
               parse("a\n1\n-1\n", {.types = {{"a", DType::uint64}}}));
  CHECK_RAISES(IoError, "there is no value", parse("a,b\n1,\n", {.types = {{"b", DType::int64}}}));
  CHECK_RAISES(IoError, "does not fit time",
               parse("a\n2021-02-29\n", {.types = {{"a", ColumnKind::time}}}));
}

TEST_CASE("dates are times, however they are written") {
  const auto time = [](const std::string& cell, const CsvOptions& options = {}) {
    return contents(parse(fmt::format("k;t\n1;{}\n", cell), options).select({"t"}));
  };
  for (const char* day : {"2020-01-15", "2020/1/15", "15.01.2020", "15/01/2020", "1/15/2020",
                          "1/15/20", "15 Jan 2020", "15-JAN-20", "15. 1. 2020", "2020. 01. 15.",
                          "January 15, 2020", "\"2020-01-15\""}) {
    CAPTURE(day);
    CHECK(time(day) == "t:time[1579046400000000000]");
  }
  for (const char* moment :
       {"2020-01-15T13:30:00Z", "2020-01-15 13:30", "1/15/2020 1:30:00 PM",
        "1/15/2020 1:30\u202FPM", "2020-01-15 15:00:00.000+01:30", "2020-01-15 08:30:00 -0500"}) {
    CAPTURE(moment);
    CHECK(time(moment) == "t:time[1579095000000000000]");
  }
  CHECK(time("1969-12-31 23:59:59.999999999") == "t:time[-1]");
  for (const std::string other : {"1900-02-29", "2020-13-01", "1.2.10", "10-11-12",
                                  "2020-01-15 25:00", "2020-01-15 00:00:00.1234567891"})
    CHECK(time(other) == "t:text[" + other + "]");
  CHECK(time("02.01.1970") == "t:time[86400000000000]");
  CHECK(time("01/02/1970", {.date_order = DateOrder::month_first}) == "t:time[86400000000000]");
  CHECK(read("k,t\n1,\n2,1970-01-01\n") == "k:int64[1|2] t:time[-9223372036854775808|0]");

  std::string file = "t\n";
  std::vector<std::int64_t> expected;
  for (std::int64_t day = -106'000; day < 106'000; day += 11) {
    const std::chrono::year_month_day date{std::chrono::sys_days(std::chrono::days(day))};
    file += fmt::format("{}-{:02}-{:02}\n", static_cast<int>(date.year()),
                        static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()));
    expected.push_back(day * 86'400'000'000'000);
  }
  CHECK(parse(file)["t"].to_vector<std::int64_t>() == expected);
}

TEST_CASE("what could mean two things names the option that settles it") {
  CHECK_RAISES(IoError, "line 2, column 2 (\"b\"): \"1,500\" may be 1500 or 1.5",
               parse("a;b\n1;1,500\n"));
  CHECK_RAISES(IoError, ".decimal", parse("a,b\n1,\"1,500\"\n"));
  CHECK_RAISES(IoError, ".decimal", parse("a;b\n1;1.500\n"));
  CHECK(read("a;b\n1;1,500\n", {.decimal = ','}) == "a:int64[1] b:float64[1.5]");
  CHECK(read("a;b\n1;1,500\n", {.decimal = '.'}) == "a:int64[1] b:int64[1500]");
  CHECK(read("a,b\n1,1.500\n") == "a:int64[1] b:float64[1.5]");
  CHECK_RAISES(IoError, ".date_order", parse("t\n03/04/2020\n"));
  CHECK_RAISES(IoError, ".date_order", parse("t\n15/01/20\n"));
  CHECK_RAISES(IoError, "line 3, column 1 (\"t\")", parse("t\n13/01/2020\n01/13/2020\n"));
  CHECK_RAISES(IoError, "\"1.5\" is unlike", parse("a;b\n1;0,5\n2;1.5\n"));
  CHECK_RAISES(IoError, "\"1,2\" is unlike", parse("x,ids\n0.5,\"1,2\"\n"));
  CHECK_RAISES(IoError, ".delimiter", parse("a,b;c\nd,e;f\n"));

  const std::string names = "name\nSmith, John\nDoe, Jane\n";
  CHECK_RAISES(IoError, ".skip_lines = 1", parse(names));
  CHECK(read(names, {.delimiter = ';'}) == "name:text[Smith, John|Doe, Jane]");
  CHECK(read(names, {.skip_lines = 1}) == "Smith:text[Doe] John:text[Jane]");

  const std::string totals = "k,n\na,1\nb,2\nTotal,3\n\n";
  CHECK_RAISES(IoError, ".footer_lines = 1", parse(totals));
  CHECK(read(totals, {.footer_lines = 1}) == "k:text[a|b] n:int64[1|2]");
  CHECK(parse(totals, {.footer_lines = 0}).rows() == 3);
  const std::string units = "t,v\ns,m/s\n1,2\n3,4\n";
  CHECK_RAISES(IoError, ".unit_rows = 1", parse(units));
  CHECK_RAISES(IoError, ".unit_rows = 1", parse("t,v\n,-\n1,2\n3,4\n"));
  CHECK(read(units, {.unit_rows = 1}) == "t:int64[1|3] v:int64[2|4]");
}

TEST_CASE("errors give the file, the line and the column") {
  CHECK_RAISES(IoError, "data.csv, line 4, column 3: this row has 3 cells",
               parse("a,b\r\n\"x\r\ny\",1\r\nz,2,3\r\nz,4\r\n"));
  CHECK_RAISES(IoError, "line 3, column 2 (\"b\"): this row ends after 1", parse("a,b\n1,2\n3"));
  CHECK_RAISES(IoError, "line 3, column 2 (\"b\"): the quote", parse("a,b\n1,x\n2,\"y\n3,z\n"));
  CHECK_RAISES(IoError, "line 2, column 2 (\"b\"): the quote",
               parse("a,b\n1,\"x\n2,\"y\"\n", {.columns = {"a"}}));
  CHECK_RAISES(IoError, "it is empty", parse(" \n\n"));
  CHECK_RAISES(IoError, "xz", parse("\xFD\x37zXZ"));
  CHECK_RAISES(IoError, "absent.csv: No such file", read_csv("absent.csv"));
  CHECK_RAISES(IoError, "use scan_csv(pattern)", read_csv("day*.csv"));
  CHECK_RAISES(IoError, "directory", read_csv("."));
  CHECK_RAISES(KeyError, "the nearest is \"price\"", parse("id,price\n", {.columns = {"Price"}}));
  CHECK_RAISES(KeyError, "the nearest is \"id\"",
               parse("id,price\n", {.types = {{"idd", DType::int8}}}));
  CHECK_RAISES(ValueError, "twice", parse("a\n", {.columns = {"a", "a"}}));
  CHECK_RAISES(ValueError, "no encoding", parse("a\n", {.encoding = "Klingon"}));
  CHECK_RAISES(ValueError, "delimiter", parse("a\n", {.delimiter = '"'}));
  CHECK(read("a;b;c\n1;1,500;x\n", {.columns = {"c", "a"}}) == "c:text[x] a:int64[1]");
}

}  // namespace
}  // namespace onepass::test
