// From bytes in a named encoding to UTF-8.
#pragma once

#include <iconv.h>

#include <optional>
#include <string>
#include <string_view>

namespace onepass::detail::inline data {

/// Whether `iconv` has an encoding of this name.
bool is_known_encoding(const std::string& name);

/// For one thread at a time.
class Transcoder {
 public:
  /// Throws `ValueError` unless the encoding is known.
  explicit Transcoder(const std::string& encoding);
  Transcoder(const Transcoder&) = delete;
  Transcoder& operator=(const Transcoder&) = delete;
  ~Transcoder() { iconv_close(handle_); }

  /// Takes bytes up to the first character that is wrong or cut off, and gives their text. They
  /// must come in order, since an encoding may have shift states. With no bytes, it gives the
  /// letter that some encodings hold back in case an accent follows, and resets the state.
  std::string decode(std::string_view& bytes);

  /// Decodes one whole text, from the initial shift state. Gives nothing if the bytes are not
  /// valid.
  std::optional<std::string> to_utf8(std::string_view bytes);

 private:
  iconv_t handle_;
};

}  // namespace onepass::detail::inline data
