// Where the table starts, and whether with names or with data.
#include "files.hpp"

namespace onepass::test {
namespace {

std::string names_of(std::string_view bytes) {
  return fmt::format("{}", fmt::join(parse(bytes).names(), ","));
}

TEST_CASE("a first row of words and labels has the names") {
  CHECK(read("state,2022\nOhio,-5\nUtah,3\n") == "state:text[Ohio|Utah] 2022:int64[-5|3]");
  for (const std::string file : {
           "router,0,1\na,7,8\nb,9,10\n",
           "city,2020-01-22,2020-01-23\nOslo,1,2\nRome,0,5\n",
           "city,1/22/20\nOslo,1\nRome,0\n",
           "land,2019,2020\nDE,1500,2020\nFR,3000,900\nIT,20,70\n",
           "land,code,1990,2000,2010\nDE,de,1500,2020,\nFR,fr,3000,900,5\n",
           "land,2021,2020\nDE,,\nFR,1.5,2000.5\n",
           "shop,1,2,3,4\na,1,4,2,7\nb,3,3,0,1\n",
           "node,0,1,2,3\na,0,1,1,0\nb,1,0,0,5\n",
           "id,0.5,7\n1,0.4,6\n2,0.6,8\n",
           "2019,2020\n1.5,2\n",
           "2019,2020,sum\n1,2,3\n",
           "state,2020,2021\nA,500,700\nB,2500,900\n",
           "state,1880,1890\nOhio,3198062,3672329\nUtah,143963,210779\n",
           "country,1850\nDE,5\nFR,7\nIT,3\nES,4\n",
           "0,1\na,b\nc,d\n",
           "plan,7 days,30 days\na,5,9\n",
       }) {
    CAPTURE(file);
    const std::string first_row = file.substr(0, file.find('\n'));
    CHECK(names_of(file) == first_row);
    CHECK(names_of("Report\n\n" + file) == first_row);
    CHECK(names_of("Report" + std::string(std::ranges::count(first_row, ','), ',') + "\n" + file) ==
          first_row);
  }
  CHECK(names_of("land,2019,2020,2021\n") == "land,2019,2020,2021");
  CHECK(names_of("\"5\"\n\"\"\n4\n") == "5");
  CHECK(names_of("s,\"1\"\na,\"x, y\"\n") == "s,1");
  CHECK(names_of(",0\na,5\nb,0\n") == "column_1,0");
  CHECK(names_of("\"id\",\"10\",\"5\"\n\"a\",7,8\n") == "id,10,5");
}

TEST_CASE("a first row that is like the rows below is data") {
  for (const std::string file : {
           "a,1\nb,5\nc,9\n",
           "a,0\nb,1\nc,0\n",
           "a,1\nb,2.5\nc,3.5\n",
           "a,1,2,3\nb,4,5,6\nc,7,8,9\n",
           "1,2,3\n7,9,4\n5,5,1\n",
           "0,0\n0.1,0.5\n0.2,0.7\n",
           "Ann,1990,1991\nBob,1885,2001\nCy,1970,1975\n",
           "Oslo,2020-01-22,5\nRome,2020-01-23,7\nBern,2020-01-24,1\n",
           "\"2020-01-22\",5\n\"2020-01-23\",7\n\"2020-01-24\",1\n",
           "Ann,5\nBob,7\nCy,30\n",
           "1,Ann\n20,Bob\n35,Cy\n",
           "0\n100\n200\n",
           "900,0.5\n3,70\n4,90\n",
           "0,a\n10,b\n20,c\n",
           "63,?,1\n67,3,0\n41,2,1\n",
           "a,true\nb,false\nc,true\n",
       }) {
    CAPTURE(file);
    CHECK(parse(file).rows() == 3);
  }
}

TEST_CASE("a first row that could be either is an error that names the option") {
  for (const std::string file : {
           "state,2022\nOhio,1500\nUtah,3000\n",
           "router,0,1\na,0,3\nb,1,0\n",
           "name,0\na,5\nb,7\n",
           "age,10,20,30\na,12,25,28\nb,9,19,40\n",
           "400,410,420\n0.1,0.3,0.2\n0.5,0.1,0.2\n",
           "name,1,2\na,x,y\nb,z,z\n",
           "5,unknown,3.2\n6,1,3.3\n4,2,3.1\n",
           "s,\"12\"\na,\"13\"\nb,\"11\"\n",
           "Ohio,NA\nUtah,3\nIowa,4\n",
           "NA,Ohio\n3,Utah\n4,Iowa\n",
           "Ann,,\nBob,5,7\nCy,3,2\n",
           "Ann,0,1\nBob,5,7\nCy,3,2\n",
           "Ann,unknown,3\nBob,5,7\nCy,3,2\n",
           "rent,1950\nfood,420\ngas,80\n",
           "city,20200122\nOslo,1\nRome,3\n",
           "shop,1,2\nA,500,700\nB,900,950\n",
           "shop,1,2,4,5,7\na,100.5,200.5,300.1,45.5,66.1\nb,110.5,220.5,330.1,47.5,69.1\n",
           "item,2023,2022,2021\nRevenue,2100,1950,1800\nCost,1900,2010,1700\n",
           "sample,1,10,100,1000\na,0.11,0.21,0.31,0.41\nb,0.12,0.22,0.32,0.42\n",
           "store,202301,202302,202303\na,150000,160000,170000\nb,157919,165003,173301\n",
           "country,1700,1750,1800\nA,1.5,2.5,3.5\nB,3,4,5.5\n",
           "0\n100.5\n101.5\n",
       }) {
    CAPTURE(file);
    CHECK_RAISES(IoError, "line 1, column 1: this row may have names or data", parse(file));
    CHECK(parse(file, {.header = true}).rows() == 2);
    CHECK(parse(file, {.header = false}).rows() == 3);
  }
}

TEST_CASE("rows that may be a table are not left out") {
  const std::string second = "x,y,z\n3,4,5\n6,7,8\n9,10,11\n";
  for (const std::string first : {"a,b\n1,2\n\n", "a,b,\n1,2,\n,,\n", "a,b\nc,d\n\n", "a\n1\n\n"}) {
    CAPTURE(first);
    CHECK_RAISES(IoError, "line 4", parse(first + second));
    CHECK_RAISES(IoError, "{.skip_lines = 3}", parse(first + second));
    CHECK(parse(first + second, {.skip_lines = 3}).rows() == 3);
  }
  CHECK(read("a,b\n1,2\n\n" + second, {.skip_lines = 0, .footer_lines = 4}) ==
        "a:int64[1] b:int64[2]");
  CHECK_RAISES(IoError, "skip_lines", parse("1\n2;3\n4;5\n", {.pad_short_rows = true}));
  CHECK_RAISES(IoError, "skip_lines", parse("name\n\nAnn\nBob\n"));
  CHECK(read("name\n\nAnn\nBob\n", {.keep_blank_rows = true}) == "name:text[|Ann|Bob]");
  CHECK(read("name\r\nAnn\nBob\n") == "name:text[Ann|Bob]");
  CHECK(read("s\n\"\"\n\"1\"\na\n") == "s:text[|1|a]");
  CHECK(names_of("Report\nFrom:,2024-01-01\nTo:,2024-01-31\n\n" + second) == "x,y,z");
}

TEST_CASE("no row is lost to a title, and no second header becomes data") {
  const std::pair<std::string, int> files[] = {
      {"item,price,\nlaptop,1999,used\nmouse,25,\nkeyboard,80,\n", 1},
      {"item,price,\nlaptop,unknown,used\nmouse,25,\nkeyboard,80,\n", 1},
      {"email,\na@x.org,\nb@x.org,\nc@x.org,bounced\nd@x.org,\n", 3},
      {"name,,\nAnn,red,tall\nBob,blue,short\n", 1},
      {"name\nAnn\nBob\n\ncity,n\nOslo,1\nBern,2\n", 4},
      {"k,v\n#1,5\n#2,6\n\nx,y,z\n3,4,5\n6,7,8\n9,10,11\n", 4},
      {"Device,TH-20\nSerial,A123\n\ntime,temp\n2024-01-01,0.5\n2024-01-02,1.5\n", 3},
      {"Account:;DE123\r\nBalance:;1.200,50\r\n\r\nDate;Amount\r\n15.02.2024;-7,00\r\n", 3},
      {"a,b\n1,2\n,\nx,y\n3,4\n5,6\n", 3},
  };
  for (const auto& each : files) {
    CAPTURE(each.first);
    CHECK_RAISES(IoError, fmt::format("{{.skip_lines = {}}}", each.second).c_str(),
                 parse(each.first));
  }
  CHECK(parse(files[0].first, {.skip_lines = 0}).rows() == 3);
  CHECK(parse(files[2].first, {.skip_lines = 0}).rows() == 4);
  for (const std::string title :
       {"People\n", "People,\n,\n", "Acme Ltd,\nAll staff,\nMay 2024,\n,\n"})
    CHECK(read(title + "name,city\nAnn,Oslo\n") == "name:text[Ann] city:text[Oslo]");
  CHECK(names_of("Report,\n,\n1,2\n3,4\n") == "column_1,column_2");
  CHECK(parse("k,v\na,1\n\nb,2\nc,3\n").rows() == 3);
}

}  // namespace
}  // namespace onepass::test
