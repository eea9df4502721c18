#pragma once

#include <cstdint>
#include <onepass/column_kind.hpp>
#include <onepass/dtype.hpp>
#include <optional>
#include <string>
#include <vector>

namespace onepass {

/// How a date such as 03/04/2020 is written.
enum class DateOrder : std::uint8_t { day_first, month_first, year_first };

/// The type that a column must get: `{"zip", ColumnKind::text}` or `{"load", DType::float32}`.
struct CsvType {
  CsvType(std::string column, DType type) : column(std::move(column)), type(type) {}
  /// `ColumnKind::number` is float64.
  CsvType(std::string column, ColumnKind kind) : column(std::move(column)), kind(kind) {}

  std::string column;
  ColumnKind kind = ColumnKind::number;
  DType type = DType::float64;
};

/// Options that are left unset are inferred from the file. Where the file is ambiguous, the error
/// names the option to set.
struct CsvOptions {
  /// These columns, in this order. No others are parsed. Empty for all.
  std::vector<std::string> columns{};
  /// A cell that does not fit the type of its column is an error.
  std::vector<CsvType> types{};
  std::optional<char> delimiter{};
  /// '.' or ','. The other one may then group thousands.
  std::optional<char> decimal{};
  std::optional<DateOrder> date_order{};
  /// Whether the first row has the names. Without one, they are `column_1`, `column_2` and so on.
  std::optional<bool> header{};
  /// How many lines stand above the table.
  std::optional<std::int64_t> skip_lines{};
  /// How many rows between the names and the data are left out.
  std::optional<std::int64_t> unit_rows{};
  /// How many lines below the table are left out, not counting blank ones.
  std::optional<std::int64_t> footer_lines{};
  /// Whether a row with too few cells ends in blank ones. Otherwise it is an error.
  bool pad_short_rows = false;
  /// What stands for no value in a column of numbers or times, besides a blank. It replaces the
  /// usual `NA`, `N/A`, `null` and so on.
  std::optional<std::vector<std::string>> missing{};
  /// A name that `iconv --list` gives. The default is UTF-8, and a byte-order mark overrules it.
  std::string encoding{};
  /// Whether a blank line or a row of bare delimiters is a row of missing values. Otherwise it is
  /// left out.
  bool keep_blank_rows = false;
  /// Whether `'12`, `'true` and `'NA` are the texts `12`, `true` and `NA`, as in a spreadsheet.
  /// Otherwise the apostrophe is part of the text.
  bool drop_apostrophes = false;
};

struct CsvWriteOptions {
  char delimiter = ',';
  /// '.' or ','.
  char decimal = '.';
  bool header = true;
  /// Excel needs a byte order mark to see that the file is UTF-8.
  bool byte_order_mark = false;
};

}  // namespace onepass
