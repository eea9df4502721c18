// Comparisons, and what they need of texts and times.
#include <algorithm>

#include "data/formats/csv/times.hpp"
#include "data/formula/operations.hpp"
#include "data/formula/source.hpp"
#include "data/table/host_columns.hpp"
#include "frontend/array/nodes.hpp"

namespace onepass::detail::inline data::formula {
namespace {

/// `order` is negative, zero or positive.
bool holds(Op op, int order) {
  switch (op) {
    case Op::equal: return order == 0;
    case Op::not_equal: return order != 0;
    case Op::less: return order < 0;
    case Op::less_equal: return order <= 0;
    case Op::greater: return order > 0;
    default: return order >= 0;
  }
}

Array<> for_each_row(const Text& column, const Array<>& by_code) {
  return Array<>(make_lookup(by_code.to(column.codes().target()), column.codes()));
}

/// Each column has its own dictionary, so compare the texts' positions in a sorted list of both.
Term compare_columns(Op op, const Text& a, const Text& b) {
  std::vector<std::string_view> all(a.dictionary().begin(), a.dictionary().end());
  all.insert(all.end(), b.dictionary().begin(), b.dictionary().end());
  std::ranges::sort(all);
  const auto places = [&](const Text& column) {
    std::vector<std::int64_t> by_code;
    by_code.reserve(column.dictionary().size());
    for (const std::string_view text : column.dictionary())
      by_code.push_back(std::ranges::lower_bound(all, text) - all.begin());
    return for_each_row(column, Array(by_code));
  };
  return compute(op, {places(a), places(b)});
}

Term compare_texts(Op op, const Term& a, const Term& b) {
  const auto* left = a.as<std::string>();
  const auto* right = b.as<std::string>();
  if (left != nullptr && right != nullptr) return Scalar(holds(op, left->compare(*right)));
  if (left == nullptr && right == nullptr)
    return compare_columns(op, std::get<Text>(a), std::get<Text>(b));
  const Text& column = std::get<Text>(left != nullptr ? b : a);
  const std::string& string = left != nullptr ? *left : *right;
  if (op == Op::equal) return Array<>(column == string);
  if (op == Op::not_equal) return Array<>(column != string);
  return test_texts(column, [&](const std::string& text) {
    return holds(op, left != nullptr ? string.compare(text) : text.compare(string));
  });
}

Term are_present(const Term& a, const Term& b) {
  return compute(Op::not_equal, {compute(Op::minimum, {a, b}), Whole{missing_time}});
}

/// A missing time is like NaN: it is unequal to every time, and unordered.
Term compare_times(Op op, const Term& a, const Term& b) {
  if (op == Op::not_equal) return compute(Op::logical_not, {compare_times(Op::equal, a, b)});
  return compute(Op::logical_and, {compute(op, {a, b}), are_present(a, b)});
}

bool is_text(const Term& term) {
  return term.as<Text>() != nullptr || term.as<std::string>() != nullptr;
}

}  // namespace

Array<> test_texts(const Text& column, FunctionRef<bool(const std::string&)> test) {
  std::vector<bool> by_code;
  by_code.reserve(column.dictionary().size());
  for (const std::string& text : column.dictionary()) by_code.push_back(test(text));
  return for_each_row(column, Array(by_code));
}

Term nanoseconds_of(const Term& term) {
  if (const auto* times = term.as<Times>()) return times->values;
  const auto* date = term.as<std::string>();
  if (date == nullptr) {
    raise<TypeError>(
        "times go with times or with a date such as '2020-04-03', not with {}; int64(t) gives "
        "their nanoseconds",
        describe(term));
  }
  // A year or a month stands for its start.
  const std::string_view rest = date->size() == 4 ? "-01-01" : date->size() == 7 ? "-01" : "";
  const csv::TimeReadings readings = csv::parse_time(*date + std::string(rest));
  const std::optional<std::int64_t> time = readings.in_order[0];
  if (!time || readings.needs_order) {
    raise<ValueError>(
        "{} is not a date from 1678 to 2261 with its year first; write it as '2020-04-03' or "
        "'2020-04-03 12:30'",
        in_quotes(*date));
  }
  return Whole{*time};
}

Term time_between(const Term& later, const Term& earlier) {
  const Term a = nanoseconds_of(later);
  const Term b = nanoseconds_of(earlier);
  // Times may lie more than 2^63 nanoseconds apart, so the halves are subtracted separately.
  const auto difference = [&](Op part, Whole operand) {
    return compute(Op::subtract, {compute(part, {a, operand}), compute(part, {b, operand})});
  };
  const Term high = compute(Op::multiply, {difference(Op::shift_right, 32), Scalar(0x1p32)});
  const Term between = compute(Op::add, {high, difference(Op::bit_and, UINT32_MAX)});
  return compute(Op::where,
                 {are_present(a, b), between, Scalar(std::numeric_limits<double>::quiet_NaN())});
}

Term compare(Op op, const Term& a, const Term& b) {
  if (b.as<List>() != nullptr && op == Op::equal) return is_member(a, b);
  if (b.as<List>() != nullptr && op == Op::not_equal)
    return compute(Op::logical_not, {is_member(a, b)});
  if (a.as<Times>() != nullptr || b.as<Times>() != nullptr)
    return compare_times(op, nanoseconds_of(a), nanoseconds_of(b));
  if (is_text(a) && is_text(b)) return compare_texts(op, a, b);
  if (is_text(a) || is_text(b)) {
    raise<TypeError>(
        "{} cannot be compared with {}; a string goes between quotes, and a column's name between "
        "back quotes",
        describe(a), describe(b));
  }
  return compute(op, {a, b});
}

}  // namespace onepass::detail::inline data::formula
