#pragma once

#include <iconv.h>

#include <string>
#include <string_view>

#include "runtime/support/utf8.hpp"

namespace onepass::detail::inline data::csv {

inline constexpr std::string_view utf8_mark = "\xEF\xBB\xBF";

/// The start of a cell, for an error message.
inline std::string_view shown(std::string_view text, std::size_t most_bytes = 60) {
  return text.substr(0, utf8_length(text.substr(0, most_bytes)));
}
inline std::string_view shown_name(std::string_view name) { return shown(name, 256); }

/// The message for bytes that are not UTF-8. It shows those around the first wrong one.
std::string not_utf8(std::string_view bytes);

/// Turns bytes into UTF-8. They must come in order, since an encoding may have shift states.
class Decoder {
 public:
  explicit Decoder(const std::string& encoding);
  Decoder(const Decoder&) = delete;
  Decoder& operator=(const Decoder&) = delete;
  ~Decoder() { iconv_close(handle_); }

  /// Takes bytes up to the first character that is wrong or cut off, and gives their text. With no
  /// bytes, it gives the letter that some decoders hold back in case an accent follows.
  std::string decode(std::string_view& bytes);

 private:
  iconv_t handle_;
};

}  // namespace onepass::detail::inline data::csv
