#include "data/formats/csv/cell_reader.hpp"

#include "data/formats/csv/encoding.hpp"
#include "data/formats/csv/times.hpp"

namespace onepass::detail::inline data::csv {
namespace {

CellValue value_of(const Number& number) {
  if (!number.is_integer) return {Contents(Contents::real), 0, number.real};
  const bool is_negative = number.is_negative && number.magnitude > 0;
  unsigned kinds = Contents::integer;
  if (is_negative) kinds |= Contents::negative;
  if (number.magnitude > exact_in_float) kinds |= Contents::beyond_float64;
  if (!is_negative && number.magnitude > INT64_MAX) kinds |= Contents::beyond_int64;
  return {Contents(kinds), is_negative ? -number.magnitude : number.magnitude, number.real};
}

CellValue value_of(bool truth) { return {Contents(Contents::boolean), truth ? 1U : 0U}; }

std::optional<CellValue> as_duration(std::string_view text, Reading reading) {
  const std::optional<std::int64_t> length = parse_duration(text, reading);
  if (!length) return std::nullopt;
  return CellValue{Contents(Contents::duration), static_cast<std::uint64_t>(*length)};
}

CellValue not_a_time() {
  return {Contents(Contents::not_a_time), static_cast<std::uint64_t>(missing_time)};
}

std::optional<CellValue> as_integer(Number number, DType type) {
  if (!number.is_integer) {
    const double size = std::abs(number.real);
    if (size != std::floor(size) || size >= static_cast<double>(exact_in_float))
      return std::nullopt;
    number = {true, number.is_negative, static_cast<std::uint64_t>(size)};
  }
  const bool is_signed = kind_of(type) == Kind::signed_integer;
  const std::uint64_t most = UINT64_MAX >> (64 - bit_width(type) + (is_signed ? 1 : 0));
  const std::uint64_t most_negative = is_signed ? most + 1 : 0;
  if (number.magnitude > (number.is_negative ? most_negative : most)) return std::nullopt;
  return value_of(number);
}

}  // namespace

CellValue CellReader::read(std::size_t row) {
  row_ = row;
  const Cell cell(chunk_.column(column_)[row]);
  const std::string_view text = trimmed(cell.text);
  if (!fixed_) return as_found(cell, text);
  const ColumnType type = *fixed_;
  if (const std::optional<CellValue> value = as_fixed(type, text)) return *value;
  const std::string_view name = type == time_type       ? "time"
                                : type == duration_type ? "duration"
                                                        : name_of(type.type);
  chunk_.refuse(row, column_,
                is_missing(text, context_.options)
                    ? fmt::format("there is no value, and {} has no way to say so; make the column "
                                  "float64 or text in `types`",
                                  name)
                    : fmt::format("\"{}\" does not fit {}; correct it, list it in `missing`, or "
                                  "give the column another type in `types`",
                                  shown(text), name));
}

CellValue CellReader::as_found(const Cell& cell, std::string_view text) {
  if (cell.is_quoted && text.empty()) return {Contents(Contents::missing | Contents::empty_text)};
  const CellValue as_text{Contents(Contents::text)};
  const auto is_marked = [&] {
    return cell.is_quoted && context_.layout.quotes_mean_text &&
           !holds(Question::has_plain_cell, has_plain_cell_);
  };
  // A column of nothing but "NA" is text.
  if (text == "NaT") return is_marked() ? as_text : not_a_time();
  if (is_missing(text, context_.options))
    return is_marked() ? as_text : CellValue{Contents(Contents::missing)};
  if (const std::optional<bool> truth = parse_bool(text))
    return is_marked() ? as_text : value_of(*truth);
  if (cell.is_quoted && number_in(text) && is_marked()) return as_text;
  if (is_infinity(text) && !holds(Question::has_other_than_times, has_other_than_times_) &&
      ask(Question::has_other_than_numbers))
    refuse_far(text);
  if (const std::optional<Number> found = number(text, Reading::careful)) {
    const bool is_label = may_be_label(text) && !holds(Question::has_amount, has_amount_);
    return is_label ? as_text : value_of(*found);
  }
  if (const std::optional<CellValue> length = as_duration(text, Reading::careful))
    return is_marked() ? as_text : *length;
  // Databases put times in quotes.
  return time(text).value_or(as_text);
}

std::optional<CellValue> CellReader::as_fixed(ColumnType type, std::string_view text) {
  const bool is_real = kind_of(type.type) == Kind::floating;
  if (is_missing(text, context_.options)) {
    if (!is_real && !is_temporal(type.kind)) return std::nullopt;
    return CellValue{Contents(Contents::missing)};
  }
  if (is_temporal(type.kind) && text == "NaT") return not_a_time();
  if (type == time_type) return time(text);
  if (type == duration_type) return as_duration(text, Reading::as_told);
  if (type.type == DType::bool_) {
    for (const std::string_view word : {"true", "1", "yes", "y", "t"}) {
      if (is_word(text, word)) return value_of(true);
    }
    for (const std::string_view word : {"false", "0", "no", "n", "f"}) {
      if (is_word(text, word)) return value_of(false);
    }
    return std::nullopt;
  }
  const std::optional<Number> found = number(text, Reading::as_told);
  if (!found) return std::nullopt;
  if (!is_real) return as_integer(*found, type.type);
  const auto is_infinite = [&]<class T>(T) {
    return Floating<T> && std::isinf(convert<double>(convert<T>(found->real)));
  };
  if (!std::isinf(found->real) && visit_real(type.type, is_infinite)) return std::nullopt;
  return CellValue{Contents(Contents::real), 0, found->real};
}

std::optional<char> CellReader::ask(Question question) {
  return context_.conventions.answer(question, context_.layout.names[column_]);
}

bool CellReader::holds(Question question, std::optional<bool>& known) {
  if (!known) known = ask(question).has_value();
  return *known;
}

void CellReader::refuse_unless(Question has_other_cells, const std::string& why) {
  if (fixed_ || !ask(has_other_cells)) chunk_.refuse(row_, column_, why);
}

std::optional<Number> CellReader::number(std::string_view text, Reading reading) {
  const bool has_comma = text.find(',') != std::string_view::npos;
  if (is_decimal_resolved_ || (!has_comma && text.find('.') == std::string_view::npos)) {
    const std::optional<Number> found = parse_number(text, decimal_.value_or('.'), reading);
    if (found || context_.options.decimal || !is_decimal_resolved_) return found;
  }
  const std::optional<Number> with_point = parse_number(text, '.', reading);
  const std::optional<Number> with_comma = parse_number(text, ',', reading);
  if (!with_point && !with_comma) return std::nullopt;

  const bool presumes_point = context_.conventions.presumes_point();
  if (presumes_point && !has_comma && with_point) {
    decimal_ = '.';
    return with_point;
  }
  // A decimal comma between semicolons says nothing of a file with commas between its cells.
  const bool expects_point = presumes_point || (!has_comma && context_.layout.delimiter == ',' &&
                                                !context_.conventions.has_only_commas());
  if (const std::optional<char> mark = ask(Question::decimal);
      mark && !(expects_point && mark == ',')) {
    decimal_ = mark;
    is_decimal_resolved_ = true;
    if (mark == '.' ? with_point : with_comma) return mark == '.' ? with_point : with_comma;
  }
  refuse_unless(Question::has_other_than_numbers,
                fmt::format("{}; say which mark is decimal in CsvOptions: {{.decimal = '.'}} or "
                            "{{.decimal = ','}}",
                            with_point && with_comma
                                ? fmt::format("\"{}\" may be {} or {}", shown(text),
                                              with_point->real, with_comma->real)
                                : fmt::format("\"{}\" is unlike the other numbers", shown(text))));
  return std::nullopt;
}

void CellReader::refuse_far(std::string_view text) {
  // `missing` replaces the usual words, so the advice has those that the files use.
  std::string words;
  for (const std::string& word : context_.conventions.missing_words())
    words += fmt::format(", {:?}", word);
  chunk_.refuse(
      row_, column_,
      fmt::format("\"{0}\" is outside the times that can be held, 1678 to 2261; in "
                  "CsvOptions, take it for no value with {{.missing = {{{{\"{0}\"{1}}}}}}}, "
                  "or make the column text in `types`",
                  shown(text), words));
}

std::optional<CellValue> CellReader::time(std::string_view text) {
  const TimeReadings readings = parse_time(text);
  if (!readings.is_date()) return std::nullopt;
  if (readings.is_time() && readings.needs_order && !date_order_) {
    if (const std::optional<char> order = ask(Question::date_order)) {
      date_order_ = static_cast<DateOrder>(*order);
    } else if (readings.has_points) {
      date_order_ = DateOrder::day_first;
    }
  }
  const bool is_open = readings.needs_order && !date_order_;
  if (const auto found = readings.in(date_order_.value_or(DateOrder::day_first)); found && !is_open)
    return CellValue{Contents(Contents::time), static_cast<std::uint64_t>(*found)};
  if (readings.is_far && (fixed_ || !ask(Question::has_other_than_times))) refuse_far(text);
  refuse_unless(Question::has_other_than_times,
                fmt::format("\"{}\" {}; say which order holds in CsvOptions: {{.date_order = "
                            "DateOrder::day_first}}, month_first or year_first, or make the column "
                            "text in `types`",
                            shown(text),
                            is_open ? "can be read in more than one order"
                                    : "is not in the order of the other dates"));
  return std::nullopt;
}

}  // namespace onepass::detail::inline data::csv
