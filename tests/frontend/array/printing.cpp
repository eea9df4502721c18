#include "support/test.hpp"

namespace onepass::test {
namespace {

template <class T>
std::string streamed(const T& value) {
  std::ostringstream out;
  out << value;
  return out.str();
}

TEST_CASE("arrays print as nested lists") {
  CHECK(streamed(Array{1, 2} * 2) == "[2, 4]");
  CHECK(streamed(Array<int>{{1, 2}, {3, 4}}) == "[[1, 2],\n [3, 4]]");
  CHECK(streamed(ones<int>({2, 1, 1})) == "[[[1]],\n\n [[1]]]");
  CHECK(streamed(full({}, 2.5)) == "2.5");
  CHECK(streamed(zeros({0, 3})) == "[]");
}

TEST_CASE("elements print as numbers, with the digits that identify them") {
  CHECK(streamed(Array<std::int8_t>{65, -1}) == "[65, -1]");
  CHECK(streamed(Array{UINT64_MAX}) == "[18446744073709551615]");
  CHECK(streamed(Array{true, false}) == "[true, false]");
  CHECK(streamed(Array{0.1F}) == "[0.1]");
  CHECK(streamed(Array{0.1 + 0.2, -0.0, -inf}) == "[0.30000000000000004, -0, -inf]");
  CHECK(streamed(Array<std::complex<float>>{{1, -2}}) == "[(1,-2)]");
}

TEST_CASE("a NaN prints alike on every target") {
  CHECK(streamed(zeros(1) / 0) == "[nan]");
  CHECK(streamed(-(zeros<float>(1) / 0)) == "[nan]");
}

TEST_CASE("long arrays print their ends") {
  CHECK(streamed(arange(large_length)) == "[0, 1, 2, ..., 200000, 200001, 200002]");
  CHECK(streamed(ones<int>({2, 1000})) == "[[1, 1, 1, ..., 1, 1, 1],\n [1, 1, 1, ..., 1, 1, 1]]");
}

TEST_CASE("a format specification applies to each element") {
  const Array<> values = Array{1.0, 2.345};
  CHECK(fmt::format("{}", values) == "[1, 2.345]");
  CHECK(fmt::format("{:5.1f}!", values) == "[  1.0,   2.3]!");
  CHECK(fmt::format("{:#x}", Array{255}) == "[0xff]");
  CHECK_RAISES(ValueError, "does not suit", fmt::format("{:d}", values));
}

TEST_CASE("shapes, types and targets print by name") {
  CHECK(fmt::format("{} {:>8} {}", Shape{2, 3}, DType::uint16, Target::cuda.device(1)) ==
        "(2, 3)   uint16 cuda:1");
  CHECK(streamed(Shape{}) + streamed(DType::bool_) + streamed(Target::cpu) == "()boolcpu");
}

TEST_CASE("tables print as aligned columns") {
  Table table;
  CHECK(streamed(table) == "[0 rows, 0 columns]");
  table.set("n", Array{1, 200});
  table.set("größe", table["n"] * 0.5);
  table.set("a\tb", Array{true, false});
  CHECK(streamed(table) ==
        "  n  größe  a\\x09b\n"
        "  1    0.5    true\n"
        "200    100   false\n"
        "[2 rows, 3 columns]");

  Table single;
  single.set("n", Array(std::vector{7}));
  CHECK(streamed(single) == "n\n7\n[1 row, 1 column]");
}

TEST_CASE("large tables print their corners") {
  Table table;
  for (int i = 0; i < 30; ++i) table.set(std::to_string(i), Array(std::vector(50, i)));
  const std::string text = fmt::format("{}", table);
  CHECK(text.starts_with("  0    1    2    3  ...   26   27   28   29\n"));
  CHECK(text.ends_with("\n[50 rows, 30 columns]"));
  CHECK(std::ranges::count(text, '\n') == 12);
}

TEST_CASE("a table's format is for its floating-point columns") {
  Table table;
  table.set("n", Array<int>{7});
  table.set("x", Array<double>{0.5});
  CHECK(fmt::format("{:.2f}", table).starts_with("n     x\n7  0.50\n"));
}

}  // namespace
}  // namespace onepass::test
