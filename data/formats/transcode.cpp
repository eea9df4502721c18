#include "data/formats/transcode.hpp"

#include "ir/core/types.hpp"

namespace onepass::detail::inline data {

bool is_known_encoding(const std::string& name) try {
  const Transcoder transcoder(name);
  return true;
} catch (const ValueError&) {
  return false;
}

Transcoder::Transcoder(const std::string& encoding)
    : handle_(iconv_open("UTF-8", encoding.c_str())) {
  if (handle_ == reinterpret_cast<iconv_t>(-1))
    raise<ValueError>("there is no encoding \"{}\"; `iconv --list` gives their names", encoding);
}

std::string Transcoder::decode(std::string_view& bytes) {
  char* from = const_cast<char*>(bytes.data());
  std::size_t left = bytes.size();
  // TSCII makes up to four letters of one byte.
  std::string text(12 * left + 16, '\0');
  char* to = text.data();
  std::size_t room = text.size();
  iconv(handle_, bytes.empty() ? nullptr : &from, &left, &to, &room);
  bytes.remove_prefix(bytes.size() - left);
  text.resize(text.size() - room);
  return text;
}

std::optional<std::string> Transcoder::to_utf8(std::string_view bytes) {
  std::string text = decode(bytes);
  std::string_view end;
  text += decode(end);
  return bytes.empty() ? std::optional(std::move(text)) : std::nullopt;
}

}  // namespace onepass::detail::inline data
