#include "data/formats/csv/document.hpp"

#include "data/formats/csv/encoding.hpp"
#include "ir/core/types.hpp"

namespace onepass::detail::inline data::csv {

Document::Document(const std::filesystem::path& path, const CsvOptions& options, Storage storage)
    : source(path, options.encoding, storage) {
  const OpenSource file(source);
  try {
    layout = find_layout(file, options);
  } catch (const ParseError& error) {
    report(file, error);
  }
}

void Document::report(const OpenSource& file, const ParseError& error) const {
  const std::string message = fmt::format(
      "{}, line {}, column {}{}: {}", source.name(), file.line_at(error.offset), error.column + 1,
      error.column < layout.names.size()
          ? fmt::format(" (\"{}\")", shown_name(layout.names[error.column]))
          : "",
      error.what());
  if (dynamic_cast<const OverLimit*>(&error) != nullptr) throw LimitError(message);
  throw IoError(message);
}

}  // namespace onepass::detail::inline data::csv
