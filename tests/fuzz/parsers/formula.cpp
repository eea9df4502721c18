// An input is a formula, which is tried on a table and on arrays of several shapes.
#include <algorithm>
#include <limits>
#include <onepass/formula.hpp>
#include <onepass/npy.hpp>

#include "harness.hpp"
#include "runtime/support/utf8.hpp"

namespace onepass::fuzz {
namespace {

Table make_table() {
  Table table;
  table.set("a", Array<std::int64_t>{0, INT64_MIN, 5});
  table.set("net price", Array<int>{4, -1, INT32_MAX});
  table.set("m", Array<bool>{true, false, true});
  table.set("s", Array<float>{1, -0.0F, 16});
  table.set("x", Array<double>{-1.5, 1e300, std::numeric_limits<double>::quiet_NaN()});
  table.set("z", Array<std::complex<double>>{{1, 2}, {0, 0}, {-3, 0}});
  table.set("u8", Array<std::uint8_t>{200, 0, 1});
  table.set("u64", Array<std::uint64_t>{0, 1, UINT64_MAX});
  table.set("city", Text{"Oslo", "Köln", ""});
  table.set("home", Text{"Bern", "Köln", "Oslo"});
  table.set_time("t", Array<std::int64_t>{0, INT64_MIN, INT64_MAX});
  return table;
}

std::map<std::string, Array<>> make_variables() {
  return {{"a", Array<std::int64_t>{0, -2, 5}},
          {"s", Array<float>(std::vector{2.0F}, Shape{})},
          {"x", Array<double>(std::vector<double>(), {0, 3})},
          {"grid", Array<float>{{1, 2, 3}, {4, 5, 6}}},
          {"cube", Array<std::int8_t>(std::vector<std::int8_t>{1, -128, 3, 4}, {2, 2, 1})}};
}

/// The type, the shape and the bits.
std::string computed(const Array<>& array) {
  const File file;
  write_npy(file.path(), array);
  return file.bytes();
}

/// A message has three lines: what is wrong, the formula, and a caret.
void check_message(std::string_view message) {
  require(detail::is_utf8(message), message);
  require(std::ranges::count_if(message, [](unsigned char c) { return c < ' '; }) == 2, message);
  require(message.starts_with("evaluate: at character ") && message.ends_with('^'), message);
}

/// False if there is no point in trying other names.
template <class Names>
bool check_with(std::string_view formula, const Names& names) {
  Array<> result;
  try {
    const Budget budget(formula.size());
    result = evaluate(formula, names);
  } catch (const Error& error) {
    check_refusal(error);
    check_message(error.what());
    return dynamic_cast<const SyntaxError*>(&error) == nullptr;
  }
  // What was accepted can be computed, and brackets change nothing.
  const std::string bits = computed(result);
  try {
    require(computed(evaluate("( " + std::string(formula) + " )", names)) == bits);
  } catch (const LimitError& error) {
    require(std::string_view(error.what()).find("nested") != std::string_view::npos, error.what());
  }
  return true;
}

}  // namespace

void check(std::string_view input) {
  static const Table table = make_table();
  static const std::map<std::string, Array<>> variables = make_variables();
  if (check_with(input, table)) check_with(input, variables);
}

}  // namespace onepass::fuzz
