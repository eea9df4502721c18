#include "data/formats/hdf5/encoding.hpp"

#include <fmt/format.h>
#include <strings.h>

#include <algorithm>

#include "data/formats/hdf5/format.hpp"
#include "runtime/support/utf8.hpp"

namespace onepass::detail::inline data::hdf5 {

std::optional<std::string> iconv_name(std::string_view python_codec) {
  // Python ignores how the parts of a name are joined, but iconv has `windows-1252` and `latin1`.
  std::string dashed(python_codec);
  std::ranges::replace(dashed, '_', '-');
  std::string joined = dashed;
  std::erase(joined, '-');
  if (strcasecmp(joined.c_str(), "utf8") == 0) return "";
  for (const std::string& name : {dashed, joined}) {
    if (!name.empty() && is_known_encoding(name)) return name;
  }
  return std::nullopt;
}

std::string with_hex_escapes(std::string_view bytes) {
  std::string text;
  for (const unsigned char c : bytes)
    text +=
        c >= ' ' && c <= '~' ? std::string(1, static_cast<char>(c)) : fmt::format("\\x{:02X}", c);
  return text;
}

TextDecoder::TextDecoder(Encoding encoding) : encoding_(std::move(encoding)) {
  if (!encoding_.name.empty()) transcoder_.emplace(encoding_.name);
}

bool TextDecoder::leaves_as_is(std::string_view bytes) const {
  return !transcoder_ && is_utf8(bytes);
}

std::optional<std::string> TextDecoder::text_of(std::string_view bytes) {
  if (encoding_.is_escaped) return unescaped(bytes);
  std::optional<std::string> text = transcoder_ ? transcoder_->to_utf8(bytes) : std::string(bytes);
  return text && is_utf8(*text) ? text : std::nullopt;
}

std::string TextDecoder::complaint(std::string_view bytes) const {
  constexpr std::size_t most = 60;
  return fmt::format(
      "\"{}{}\" is not {}{}", with_hex_escapes(bytes.substr(0, most)),
      bytes.size() > most ? "..." : "", encoding_.name.empty() ? "UTF-8" : encoding_.name,
      encoding_.is_stated      ? ", which the file says it is"
      : encoding_.name.empty() ? "; name the file's encoding, as in {.encoding = \"windows-1252\"}"
                               : "; name another .encoding");
}

}  // namespace onepass::detail::inline data::hdf5
