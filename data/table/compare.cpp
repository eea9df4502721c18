#include <algorithm>
#include <array>
#include <limits>
#include <onepass/compare.hpp>
#include <onepass/eval.hpp>
#include <onepass/math.hpp>
#include <onepass/reduce.hpp>

#include "data/table/columns.hpp"
#include "data/table/text_coder.hpp"
#include "frontend/array/nodes.hpp"
#include "ir/core/strict_floats.hpp"
#include "runtime/support/utf8.hpp"

namespace onepass {
namespace {

using detail::Column;
using detail::TableAccess;
using enum Difference::Kind;

/// For each row, by how much the two differ, or -1 if they match.
Array<> text_errors(const Column& actual, const Column& expected) {
  detail::TextCoder coder;
  const auto common_codes = [&](const Column& column) {
    const Array<std::int32_t> codes =
        Array(coder.codes_of(*column.texts)).to(column.values.target());
    return Array<>(detail::make_lookup(codes, column.values));
  };
  return where(common_codes(actual) == common_codes(expected), -1.0, detail::infinity);
}

Array<> integer_errors(const Array<>& actual, const Array<>& expected) {
  // In uint64, the distance between any two integers of one type is exact.
  const Array<> a = actual.astype(DType::uint64);
  const Array<> b = expected.astype(DType::uint64);
  Array<> distance = where(actual < expected, b - a, a - b).astype(DType::float64);
  // The distance from a negative number to a uint64 may not fit in 64 bits.
  if (actual.dtype() != expected.dtype()) {
    detail::rebind(distance,
                   where((actual < 0) == (expected < 0), distance,
                         abs(actual.astype(DType::float64) - expected.astype(DType::float64))));
  }
  return where(actual == expected, -1.0, distance);
}

Array<> float_errors(const Array<>& actual, const Array<>& expected,
                     const CompareOptions& options) {
  const bool is_complex =
      detail::is_complex(actual.dtype()) || detail::is_complex(expected.dtype());
  const DType wide = is_complex ? DType::complex128 : DType::float64;
  const Array<> a = actual.astype(wide);
  const Array<> b = expected.astype(wide);
  Array<> error = abs(a - b);
  // An integer may have more digits than the float that it became.
  for (const Array<>* whole : {&actual, &expected}) {
    if (is_complex || !detail::is_integral(whole->dtype())) continue;
    detail::rebind(
        error, where(a == b, maximum(integer_errors(*whole, a.astype(whole->dtype())), 0), error));
  }
  const Array<> is_close =
      error <= options.atol + options.rtol * abs(b) && error < detail::infinity;
  const Array<> is_same = (a == b && !(error > 0)) || (a != a && b != b);
  return where(is_close || is_same, -1.0, where(error == error, error, detail::infinity));
}

Array<> errors_of(const Column& actual, const Column& expected, const CompareOptions& options) {
  if (actual.kind == ColumnKind::text) return text_errors(actual, expected);
  if (detail::is_integral(actual.values.dtype()) && detail::is_integral(expected.values.dtype()))
    return integer_errors(actual.values, expected.values);
  const Array<> errors = float_errors(actual.values, expected.values, options);
  const bool has_tag = actual.tag() != detail::Tag::none || expected.tag() != detail::Tag::none;
  return has_tag ? where(isnan(abs(actual.tagged())) && isnan(abs(expected.tagged())), -1.0, errors)
                 : errors;
}

/// Two cells that differ, for a message. Texts are quoted, so that blanks show, and a long text is
/// shown from shortly before the first difference.
std::array<std::string, 2> shown_cells(std::array<Column, 2> columns, std::int64_t row) {
  for (Column& column : columns) {
    column.values = column.values(slice(row, row + 1));
    eval(column.values);
  }
  if (columns[0].kind != ColumnKind::text)
    return {detail::cell_text(columns[0], 0), detail::cell_text(columns[1], 0)};

  const auto text_of = [](const Column& column) {
    return detail::printable((*column.texts)[column.values.item<std::int32_t>(0)]);
  };
  const std::string a = text_of(columns[0]);
  const std::string b = text_of(columns[1]);
  constexpr std::ptrdiff_t context = 24;
  std::ptrdiff_t start = std::ranges::mismatch(a, b).in1 - a.begin() - context;
  while (start > 0 && detail::continues_character(a[start])) --start;
  const auto quoted = [&](const std::string& text) {
    return '"' + detail::shortened(start > 0 ? "..." + text.substr(start) : text) + '"';
  };
  return {quoted(a), quoted(b)};
}

class Comparer {
 public:
  Comparer(const Table& actual, const Table& expected, const CompareOptions& options)
      : actual_(actual), expected_(expected), options_(options) {}

  std::vector<Difference> run() {
    const std::vector<std::string> in_expected = shared(expected_, actual_, missing_column);
    const std::vector<std::string> in_actual = shared(actual_, expected_, extra_column);
    const auto [stray, displaced] = std::ranges::mismatch(in_actual, in_expected);
    if (options_.check_order && stray != in_actual.end())
      note(order, *stray,
           fmt::format("stands where \"{}\" is expected", detail::printable(*displaced)));
    if (actual_.rows() != expected_.rows() && !in_actual.empty()) {
      found_.push_back({rows, "",
                        fmt::format("there are {} rows, and {} are expected", actual_.rows(),
                                    expected_.rows())});
    }
    const std::int64_t length = std::min(actual_.rows(), expected_.rows());
    compare_columns(actual_.select(in_expected).head(length),
                    expected_.select(in_expected).head(length));
    return std::move(found_);
  }

 private:
  Difference& note(Difference::Kind kind, const std::string& column, std::string_view what) {
    return found_.emplace_back(
        Difference{kind, column, fmt::format("column \"{}\" {}", detail::printable(column), what)});
  }

  /// The names of `table` that `other` has too. Each other name is noted as an `if_not` difference.
  std::vector<std::string> shared(const Table& table, const Table& other, Difference::Kind if_not) {
    std::vector<std::string> names;
    for (const std::string& name : TableAccess::names(table)) {
      if (other.contains(name)) {
        names.push_back(name);
      } else {
        note(if_not, name, if_not == missing_column ? "is missing" : "is not expected");
      }
    }
    return names;
  }

  /// The tables have the same names and rows.
  void compare_columns(const Table& actual, const Table& expected) {
    // By column: how many rows differ, the worst row, and its error.
    std::vector<std::vector<Array<>>> summaries;
    const std::span<const std::string> names = TableAccess::names(expected);
    for (std::size_t i = 0; i < names.size(); ++i) {
      const Column& a = TableAccess::columns(actual)[i];
      const Column& b = TableAccess::columns(expected)[i];
      if (a.kind != b.kind || (options_.check_types && a.type() != b.type())) {
        note(type, names[i],
             fmt::format("is {}, and {} is expected", name_of(a.type()), name_of(b.type())));
      }
      summaries.emplace_back();
      if (a.kind != b.kind || expected.rows() == 0) continue;
      const Array<> errors = errors_of(a, b, options_);
      summaries.back() = {count_nonzero(errors >= 0), argmax(errors), max(errors)};
    }
    eval(summaries);

    for (std::size_t i = 0; i < names.size(); ++i) {
      const std::int64_t count = summaries[i].empty() ? 0 : summaries[i][0].item<std::int64_t>();
      if (count == 0) continue;
      const auto row = summaries[i][1].item<std::int64_t>();
      const auto [got, wanted] =
          shown_cells({TableAccess::columns(actual)[i], TableAccess::columns(expected)[i]}, row);
      Difference& difference =
          note(values, names[i],
               fmt::format("differs in {} of {} rows, most in row {}: {}, and {} is expected",
                           count, expected.rows(), row, got, wanted));
      difference.count = count;
      difference.worst_row = row;
      difference.worst_error = summaries[i][2].item<double>();
    }
  }

  const Table& actual_;
  const Table& expected_;
  const CompareOptions& options_;
  std::vector<Difference> found_;
};

}  // namespace

Comparison compare(const Table& actual, const Table& expected, const CompareOptions& options) {
  const detail::StrictFloats strict;
  if (!(options.rtol >= 0) || !(options.atol >= 0)) {
    detail::raise<ValueError>("compare: rtol is {} and atol is {}, but neither may be negative",
                              options.rtol, options.atol);
  }
  Comparison comparison;
  comparison.differences_ = Comparer(actual, expected, options).run();
  return comparison;
}

std::string Comparison::to_string() const {
  if (equal()) return "the tables are equal";
  std::string text;
  for (const Difference& difference : differences_)
    text += (text.empty() ? "" : "\n") + difference.message;
  return text;
}

}  // namespace onepass
