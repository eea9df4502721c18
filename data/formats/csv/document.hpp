#pragma once

#include "data/formats/csv/layout.hpp"

namespace onepass::detail::inline data::csv {

/// A file whose table has been found.
struct Document {
  Document(const std::filesystem::path& path, const CsvOptions& options, Storage storage);

  /// Throws the error for the user, with the file, the line and the column.
  [[noreturn]] void report(const OpenSource& file, const ParseError& error) const;

  Source source;
  Layout layout;
};

}  // namespace onepass::detail::inline data::csv
