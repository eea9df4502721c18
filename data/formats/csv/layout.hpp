#pragma once

#include <onepass/csv_options.hpp>

#include "data/formats/csv/source.hpp"

namespace onepass::detail::inline data::csv {

/// Where in a file the table is, and what its columns are called.
struct Layout {
  char delimiter = ',';
  /// The offset of the header, or else of the first row of data.
  std::int64_t top = 0;
  bool has_header = false;
  /// The cells at `top`, each with a line break after it.
  std::string top_cells;
  /// The rows of data. See `Document::end` for their end.
  std::int64_t begin = 0;
  std::int64_t end = 0;
  std::vector<std::string> names;
  /// The file quotes neither its names nor all its cells, so "12" may be there to say that it is
  /// text.
  bool quotes_mean_text = false;

  /// Means over the first rows, for estimates of memory. A column of values has no text bytes.
  double row_bytes = 1;
  std::vector<float> text_bytes;
};

/// Looks at the first rows, and with `finds_end` at the last.
Layout find_layout(const OpenSource& file, const CsvOptions& options, bool finds_end);

}  // namespace onepass::detail::inline data::csv
