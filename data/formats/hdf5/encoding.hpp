#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "data/formats/transcode.hpp"

namespace onepass::detail::inline data::hdf5 {

/// How a file stores some text.
struct Encoding {
  /// As `iconv` names it. Empty for UTF-8.
  std::string name{};
  /// Whether the file states it, so that `Hdf5Options::encoding` has no say.
  bool is_stated = false;
  /// onepass's own encoding, which holds any bytes; see format.hpp.
  bool is_escaped = false;

  static Encoding stated_utf8() { return {.is_stated = true}; }
};

/// The `iconv` name of one of Python's codecs, if `iconv` has it.
std::optional<std::string> iconv_name(std::string_view python_codec);

/// The bytes for a message, with `\xE9` and the like for all that is not printable ASCII.
std::string with_hex_escapes(std::string_view bytes);

class TextDecoder {
 public:
  explicit TextDecoder(Encoding encoding);

  /// Whether the bytes are known to be their own text, which spares a copy.
  [[nodiscard]] bool leaves_as_is(std::string_view bytes) const;
  /// Nothing if the bytes are not in this encoding.
  std::optional<std::string> text_of(std::string_view bytes);
  /// Why `text_of` gave nothing, and what to do about it.
  [[nodiscard]] std::string complaint(std::string_view bytes) const;

 private:
  Encoding encoding_;
  std::optional<Transcoder> transcoder_;
};

}  // namespace onepass::detail::inline data::hdf5
