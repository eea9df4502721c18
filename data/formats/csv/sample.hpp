// The first rows of a file, split by the delimiter that suits them best.
#pragma once

#include <algorithm>
#include <span>

#include "data/formats/csv/cells.hpp"
#include "data/formats/csv/tokenizer.hpp"

namespace onepass::detail::inline data::csv {

/// Neither a value, nor a word for a missing one.
inline bool has_words(const Cell& cell) {
  return !is_missing(trimmed(cell.text)) && !is_value(cell.text);
}

/// A row that is not blank.
struct SampleRow {
  std::int64_t begin = 0;
  std::int64_t end = 0;
  std::vector<Cell> cells{};
  /// The cells up to the last that is not blank.
  std::size_t used = 0;

  [[nodiscard]] Cell at(std::size_t column) const {
    return column < cells.size() ? cells[column] : Cell("");
  }
  [[nodiscard]] bool has_bare_cell() const { return std::ranges::any_of(cells, &Cell::is_bare); }
};

using SampleRows = std::span<const SampleRow>;

/// As many rows as show what a column holds.
inline SampleRows first_of(SampleRows rows) {
  return rows.first(std::min<std::size_t>(rows.size(), 20));
}

struct Sample {
  char delimiter = no_delimiter;
  std::vector<SampleRow> rows{};
  /// The commonest number of cells.
  std::size_t width = 1;
};

/// The cells point into `tokenizer`.
Sample take_sample(const OpenSource& file, std::int64_t begin, std::optional<char> delimiter,
                   Tokenizer& tokenizer);

}  // namespace onepass::detail::inline data::csv
