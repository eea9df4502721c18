// Where rows start. A line end may lie within quotes, so not every line starts a row.
#pragma once

#include "data/formats/csv/tokenizer.hpp"

namespace onepass::detail::inline data::csv {

/// A byte range of a file that holds only complete rows.
struct RowRange {
  const OpenSource& file;
  char delimiter;
  std::int64_t begin;
  std::int64_t end;
};

/// Loads and splits about `bytes` from the start of the range, or as much as its first row takes.
/// Gives the end of the last whole row.
std::int64_t load_rows(const RowRange& rows, std::int64_t bytes, Tokenizer& tokenizer);

enum class Certainty : std::uint8_t {
  /// Looks at little text. The caller must check that the text before each start ends outside
  /// quotes.
  guess,
  /// Assumes only that no quoted cell runs for a megabyte without another quote.
  high,
  /// Reads all the text.
  full,
};

/// Offsets of rows that are about `step` bytes apart. The first offset is the start of the range,
/// and the last is its end.
std::vector<std::int64_t> row_starts(const RowRange& rows, std::int64_t step, Certainty certainty);

}  // namespace onepass::detail::inline data::csv
