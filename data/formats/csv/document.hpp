#pragma once

#include <atomic>

#include "data/formats/csv/layout.hpp"

namespace onepass::detail::inline data::csv {

/// A file whose table has been found.
class Document {
 public:
  Document(const std::filesystem::path& path, const CsvOptions& options, const Keeping& keeping);

  /// The end of the rows of data. A streamed file must be decoded whole to find it, so that waits
  /// for the first call, which most ranks never make. `options` must still be alive.
  [[nodiscard]] std::int64_t end() const;

  /// Throws the error for the user, with the file, the line and the column.
  [[noreturn]] void report(const OpenSource& file, const ParseError& error) const;

  Source source;
  Layout layout;

 private:
  [[nodiscard]] Layout find(bool finds_end) const;

  const CsvOptions& options_;
  /// Negative until it is known.
  mutable std::atomic<std::int64_t> end_ = -1;
};

}  // namespace onepass::detail::inline data::csv
