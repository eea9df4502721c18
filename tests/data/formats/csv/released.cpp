// The files in 0.1.0/ are what that release's writer made of these tables.
#include <cmath>

#include "files.hpp"

namespace onepass::test {
namespace {

TEST_CASE("what 0.1.0 wrote reads back by default") {
  Table table;
  table.set("id", Array<std::int64_t>{1, -2, 3});
  table.set("x", Array<double>{1.125, NAN, 2});
  table.set("ok", Array<bool>{true, false, true});
  table.set("zip", Text{"10115", "NA", "90210"});
  table.set("=sum", Text{"=1+1", "-5", "'@x"});
  table.set("day", Text{"2020-01-15", "January 15, 2020", "'03/04/2020"});
  table.set("note", Text{"a, \"b\"\nc", "", "'tis"});
  table.set_time("2020-01-15", Array<std::int64_t>{0, 1'500'000'000, INT64_MIN});
  table.set_time("never", Array<std::int64_t>{INT64_MIN, INT64_MIN, INT64_MIN});
  table.set("2022", Array<double>{NAN, NAN, NAN});
  CHECK(contents(read_csv(RELEASED_FILES "/commas.csv")) == contents(table));
  CHECK(contents(read_csv(RELEASED_FILES "/semicolons.csv")) == contents(table));
}

TEST_CASE("where 0.1.0 put an apostrophe before a value, an option drops it") {
  const std::string path = RELEASED_FILES "/only_text.csv";
  CHECK(contents(read_csv(path, {.drop_apostrophes = true})) == "s:text[12|1,500|NA|'39|true]");
  CHECK(contents(read_csv(path)) == "s:text['12|'1,500|'NA|''39|'true]");
}

}  // namespace
}  // namespace onepass::test
