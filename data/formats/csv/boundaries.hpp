// Where rows start. A line end may lie within quotes, so not every line starts one.
#pragma once

#include "data/formats/csv/stretch.hpp"

namespace onepass::detail::inline data::csv {

/// Whole rows, from one offset to another.
struct RowRange {
  const OpenSource& file;
  char delimiter;
  std::int64_t begin;
  std::int64_t end;
};

/// Loads and splits about `bytes` from the start of the range, or as much as its first row takes.
/// Gives the end of the last whole row.
std::int64_t load_rows(const RowRange& rows, std::int64_t bytes, Stretch& stretch);

enum class Certainty : std::uint8_t {
  /// Looks at little text. The caller must check that the rows before each end outside quotes.
  guess,
  /// Assumes only that no quoted cell runs for a megabyte without another quote.
  high,
  /// Reads all the text.
  full,
};

/// Starts of rows about `step` apart, from the start of the range, and then its end.
std::vector<std::int64_t> row_starts(const RowRange& rows, std::int64_t step, Certainty certainty);

}  // namespace onepass::detail::inline data::csv
