#pragma once

#include <cmath>

#include "data/formats/csv/cells.hpp"
#include "data/formats/csv/numbers.hpp"
#include "data/formats/csv/value_column.hpp"

namespace onepass::detail::inline data::csv {

struct CellValue {
  Contents contents;
  /// The value of an integer, a bool or a time.
  std::uint64_t bits = 0;
  double real = NAN;
};

/// The slow path: reads any cell of one column, however the cell is spelled.
class CellReader {
 public:
  CellReader(const Context& context, const Chunk& chunk, std::size_t column,
             std::optional<ColumnType> fixed)
      : context_(context),
        chunk_(chunk),
        column_(column),
        fixed_(fixed),
        decimal_(context.options.decimal),
        is_decimal_resolved_(decimal_.has_value()),
        date_order_(context.options.date_order) {}

  CellValue read(std::size_t row);
  /// The decimal mark, which is known once a cell has needed one.
  [[nodiscard]] std::optional<char> decimal() const { return decimal_; }

 private:
  CellValue as_found(const Cell& cell, std::string_view text);
  std::optional<CellValue> as_fixed(ColumnType type, std::string_view text);
  std::optional<Number> number(std::string_view text, Reading reading);
  std::optional<CellValue> time(std::string_view text);
  /// The error for a date that cannot be held.
  [[noreturn]] void refuse_far(std::string_view text);
  std::optional<char> ask(Question question);
  /// Asks for yes or no only once.
  bool holds(Question question, std::optional<bool>& known);
  /// A cell in doubt is an error, unless the answer to `has_other_cells` makes its column text.
  void refuse_unless(Question has_other_cells, const std::string& why);

  const Context& context_;
  const Chunk& chunk_;
  std::size_t column_;
  std::size_t row_ = 0;
  std::optional<ColumnType> fixed_;
  std::optional<char> decimal_;
  /// If false, `decimal_` is at most a presumption: the point, for a file with commas between
  /// cells.
  bool is_decimal_resolved_;
  std::optional<DateOrder> date_order_;
  std::optional<bool> has_plain_cell_;
  std::optional<bool> has_amount_;
  std::optional<bool> has_other_than_times_;
};

}  // namespace onepass::detail::inline data::csv
