#pragma once

#include <iconv.h>

#include <string>
#include <string_view>

#include "runtime/support/utf8.hpp"

namespace onepass::detail::inline data::csv {

inline constexpr std::string_view utf8_mark = "\xEF\xBB\xBF";
inline constexpr const char* western_encoding = "WINDOWS-1252";

/// The start of a cell, for an error message.
inline std::string_view shown(std::string_view text, std::size_t most_bytes = 60) {
  return text.substr(0, utf8_length(text.substr(0, most_bytes)));
}
inline std::string_view shown_name(std::string_view name) { return shown(name, 256); }

/// Turns an encoding without shift states into UTF-8.
class Decoder {
 public:
  explicit Decoder(const std::string& encoding);
  Decoder(const Decoder&) = delete;
  Decoder& operator=(const Decoder&) = delete;
  ~Decoder() { iconv_close(handle_); }

  /// Appends to `text`, up to the first character that is wrong or cut off. Gives the bytes used.
  std::size_t decode(std::string_view bytes, std::string& text);

 private:
  iconv_t handle_;
};

}  // namespace onepass::detail::inline data::csv
