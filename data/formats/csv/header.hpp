// Whether the first row of a table has names or data.
#pragma once

#include "data/formats/csv/sample.hpp"

namespace onepass::detail::inline data::csv {

enum class FirstRow : std::uint8_t {
  /// It differs from the rows below, as only names do.
  names,
  /// It has no values, and nothing else is known of it. That counts as names.
  words,
  data,
  doubtful,
};

FirstRow judge_first_row(SampleRows rows);

/// In how many columns the first row has a word, and the next rows have values and no words.
int words_above_values(SampleRows rows);

/// Whether the column has values and no words, in the first of these rows.
bool holds_values(SampleRows rows, std::size_t column);

}  // namespace onepass::detail::inline data::csv
