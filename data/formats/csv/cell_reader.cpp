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
  const std::string_view name = type == time_type ? "time" : name_of(type.type);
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
  const Layout& layout = context_.layout;
  const bool is_marked =
      cell.is_quoted && layout.quotes_mean_text && !needs_quotes(cell.text, layout.delimiter);
  if (!is_marked) {
    if (is_missing(text, context_.options)) return {Contents(Contents::missing)};
    if (const std::optional<bool> truth = parse_bool(text)) return value_of(*truth);
    if (const std::optional<Number> found = number(text, Reading::careful)) return value_of(*found);
  }
  // Databases put times in quotes.
  return time(text).value_or(CellValue{Contents(Contents::text)});
}

std::optional<CellValue> CellReader::as_fixed(ColumnType type, std::string_view text) {
  const bool is_real = kind_of(type.type) == Kind::floating;
  if (is_missing(text, context_.options)) {
    if (!is_real && type != time_type) return std::nullopt;
    return CellValue{Contents(Contents::missing)};
  }
  if (type == time_type) return time(text);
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
  if (type.type == DType::float32 && std::isinf(static_cast<float>(found->real)) &&
      !std::isinf(found->real))
    return std::nullopt;
  return CellValue{Contents(Contents::real), 0, found->real};
}

std::optional<Number> CellReader::number(std::string_view text, Reading reading) {
  const bool has_comma = text.find(',') != std::string_view::npos;
  if (is_decimal_resolved_ || (!has_comma && text.find('.') == std::string_view::npos))
    return parse_number(text, decimal_.value_or('.'), reading);
  const std::optional<Number> with_point = parse_number(text, '.', reading);
  const std::optional<Number> with_comma = parse_number(text, ',', reading);
  if (!with_point && !with_comma) return std::nullopt;

  const char delimiter = context_.layout.delimiter;
  const bool presumes_point =
      (delimiter == ',' || delimiter == no_delimiter) &&
      context_.conventions.at_first_sight(context_.file, Question::decimal, column_) != ',';
  if (presumes_point && !has_comma && with_point) {
    decimal_ = '.';
    return with_point;
  }
  const Verdict verdict = context_.conventions.resolve(context_.file, Question::decimal, column_);
  if (!verdict.answer && verdict.is_text && !fixed_) return std::nullopt;
  if (verdict.answer && !(presumes_point && verdict.answer == ',')) {
    decimal_ = verdict.answer;
    is_decimal_resolved_ = true;
    return decimal_ == '.' ? with_point : with_comma;
  }
  if (!verdict.answer && !(with_point && with_comma)) return with_point ? with_point : with_comma;
  chunk_.refuse(
      row_, column_,
      fmt::format("{}; say which mark is decimal in CsvOptions: {{.decimal = '.'}} or "
                  "{{.decimal = ','}}",
                  with_point && with_comma
                      ? fmt::format("\"{}\" may be {} or {}", shown(text), with_point->real,
                                    with_comma->real)
                      : fmt::format("\"{}\" is unlike the numbers above it", shown(text))));
}

std::optional<CellValue> CellReader::time(std::string_view text) {
  const TimeReadings readings = parse_time(text);
  if (!readings.is_time()) return std::nullopt;
  if (readings.needs_order && !date_order_) {
    const Verdict verdict =
        context_.conventions.resolve(context_.file, Question::date_order, column_);
    if (verdict.answer) {
      date_order_ = static_cast<DateOrder>(*verdict.answer);
    } else if (verdict.is_text && !fixed_) {
      return std::nullopt;
    } else if (!readings.has_points) {
      chunk_.refuse(
          row_, column_,
          fmt::format("\"{}\" can be read in more than one order; say which in CsvOptions: "
                      "{{.date_order = DateOrder::day_first}}, month_first or year_first",
                      shown(text)));
    }
  }
  const std::optional<std::int64_t> found = readings.in(date_order_.value_or(DateOrder::day_first));
  if (!found) return std::nullopt;
  return CellValue{Contents(Contents::time), static_cast<std::uint64_t>(*found)};
}

}  // namespace onepass::detail::inline data::csv
