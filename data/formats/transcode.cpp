#include "data/formats/transcode.hpp"

#include <array>
#include <cerrno>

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

std::optional<std::string> Transcoder::to_utf8(std::string_view bytes) {
  iconv(handle_, nullptr, nullptr, nullptr, nullptr);
  std::string text;
  char* from = const_cast<char*>(bytes.data());
  std::size_t left = bytes.size();
  std::array<char, 256> buffer{};
  // The last call has no input. It flushes a letter that was held back in case an accent follows.
  for (bool is_last = false; !is_last;) {
    is_last = left == 0;
    char* to = buffer.data();
    std::size_t room = buffer.size();
    if (iconv(handle_, is_last ? nullptr : &from, &left, &to, &room) == SIZE_MAX && errno != E2BIG)
      return std::nullopt;
    text.append(buffer.data(), to);
  }
  return text;
}

}  // namespace onepass::detail::inline data
