#include "data/formats/csv/boundaries.hpp"

#include <algorithm>
#include <optional>

#include "data/formats/limits.hpp"

namespace onepass::detail::inline data::csv {
namespace {

constexpr std::int64_t scanned_at_once = 256 << 10;

struct Guess {
  std::int64_t offset;
  bool is_proven;
};

/// Finds a row start after `from` without reading the text before. The next line starts either
/// within quotes or outside them, so both are tried. A start is proven if both attempts end a row
/// there, or if the other attempt runs into an error.
std::optional<Guess> guess_row_start(const RowRange& rows, std::int64_t from, std::int64_t bytes,
                                     Tokenizer& tokenizer) {
  const std::int64_t end = std::min(rows.end, from + bytes);
  const bool is_last = end == rows.end;
  tokenizer.load(rows.file, from, end, is_last);
  const std::size_t first = tokenizer.text().find_first_of("\r\n") + 1;
  if (first == 0) return std::nullopt;
  const std::int64_t line = std::min(end, from + static_cast<std::int64_t>(first));
  if (tokenizer.text().find('"', first) == std::string_view::npos) return Guess{line, is_last};

  tokenizer.split(rows.delimiter, first, true);
  if (tokenizer.is_broken()) return Guess{line, true};
  std::vector<std::int64_t> if_inside;
  for (std::size_t row = 1; row <= tokenizer.rows(); ++row)
    if_inside.push_back(tokenizer.offset_of_row(row));

  tokenizer.split(rows.delimiter, first, false);
  if (tokenizer.is_broken() && !if_inside.empty()) return Guess{if_inside[0], true};
  for (std::size_t row = 1; row <= tokenizer.rows(); ++row) {
    if (std::ranges::binary_search(if_inside, tokenizer.offset_of_row(row)))
      return Guess{tokenizer.offset_of_row(row), true};
  }
  return std::nullopt;
}

std::optional<std::int64_t> row_start_near(const RowRange& rows, std::int64_t from,
                                           std::int64_t step, Certainty certainty,
                                           Tokenizer& tokenizer) {
  constexpr std::int64_t widest = 1 << 20;
  for (std::int64_t bytes = 1 << 10; bytes <= std::min(widest, step); bytes *= 4) {
    const std::optional<Guess> guess = guess_row_start(rows, from, bytes, tokenizer);
    if (guess && (guess->is_proven || certainty == Certainty::guess || bytes == widest))
      return guess->offset;
  }
  return std::nullopt;
}

}  // namespace

std::int64_t load_rows(const RowRange& rows, std::int64_t bytes, Tokenizer& tokenizer) {
  for (;; bytes = std::min(2 * bytes, max_csv_row_bytes)) {
    const std::int64_t end = std::min(rows.end, rows.begin + bytes);
    tokenizer.load(rows.file, rows.begin, end, end == rows.end);
    tokenizer.split(rows.delimiter);
    if (tokenizer.rows() > 0) return tokenizer.offset_of_row(tokenizer.rows());
    if (tokenizer.is_broken() || end == rows.end) throw tokenizer.open_quote();
    if (bytes >= max_csv_row_bytes) throw tokenizer.endless_row();
  }
}

std::vector<std::int64_t> row_starts(const RowRange& rows, std::int64_t step, Certainty certainty) {
  std::vector<std::int64_t> starts{rows.begin};
  Tokenizer tokenizer;
  // A short remainder is joined to the rows before.
  while (rows.end - starts.back() > step + step / 8) {
    const std::int64_t goal = starts.back() + step;
    std::optional<std::int64_t> next;
    if (certainty != Certainty::full) next = row_start_near(rows, goal, step, certainty, tokenizer);
    if (!next) {
      std::int64_t at = starts.back();
      do {
        at = load_rows({rows.file, rows.delimiter, at, rows.end},
                       std::min(goal - at, scanned_at_once), tokenizer);
      } while (at < goal - step / 8);
      next = at;
    }
    if (*next == rows.end) break;
    starts.push_back(*next);
  }
  starts.push_back(rows.end);
  return starts;
}

}  // namespace onepass::detail::inline data::csv
