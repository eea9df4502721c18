#pragma once

#include <cmath>

#include "data/formats/csv/cells.hpp"
#include "data/formats/csv/numbers.hpp"
#include "data/formats/csv/value_piece.hpp"

namespace onepass::detail::inline data::csv {

struct CellValue {
  Contents contents;
  /// Of an integer, a bool or a time.
  std::uint64_t bits = 0;
  double real = NAN;
};

/// Reads any cell of one column, however it is spelled.
class CellReader {
 public:
  CellReader(const Context& context, const Chunk& chunk, std::size_t column,
             std::optional<ColumnType> fixed)
      : context_(context),
        chunk_(chunk),
        column_(column),
        fixed_(fixed),
        decimal_(context.options.decimal),
        is_decimal_settled_(decimal_.has_value()),
        date_order_(context.options.date_order) {}

  CellValue read(std::size_t row);
  /// Known once a cell has needed it.
  [[nodiscard]] std::optional<char> decimal() const { return decimal_; }

 private:
  CellValue as_found(const Cell& cell, std::string_view text);
  std::optional<CellValue> as_fixed(ColumnType type, std::string_view text);
  std::optional<Number> number(std::string_view text, Reading reading);
  std::optional<CellValue> time(std::string_view text);

  const Context& context_;
  const Chunk& chunk_;
  std::size_t column_;
  std::size_t row_ = 0;
  std::optional<ColumnType> fixed_;
  std::optional<char> decimal_;
  /// Otherwise it is only what a file with commas between its cells is taken to have.
  bool is_decimal_settled_;
  std::optional<DateOrder> date_order_;
};

}  // namespace onepass::detail::inline data::csv
