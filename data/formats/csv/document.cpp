#include "data/formats/csv/document.hpp"

#include "data/formats/csv/encoding.hpp"
#include "ir/core/types.hpp"

namespace onepass::detail::inline data::csv {

Document::Document(const std::filesystem::path& path, const CsvOptions& options,
                   const Keeping& keeping)
    : source(path, options.encoding, keeping), options_(options) {
  layout = find(!source.is_streamed());
  if (!source.is_streamed()) end_ = layout.end;
}

std::int64_t Document::end() const {
  if (end_ < 0) end_ = find(true).end;
  return end_;
}

Layout Document::find(bool finds_end) const {
  const OpenSource file(source);
  try {
    return find_layout(file, options_, finds_end);
  } catch (const ParseError& error) {
    // Damage may have garbled the first rows, and only a checksum further on would show that.
    static_cast<void>(file.clamped(64 << 20));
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
