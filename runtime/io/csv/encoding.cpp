#include "runtime/io/csv/encoding.hpp"

#include <cstring>

#include "ir/types.hpp"

namespace onepass::detail::csv {

std::size_t utf8_length(std::string_view bytes) {
  const auto at = [&](std::size_t i) { return static_cast<unsigned char>(bytes[i]); };
  std::size_t i = 0;
  while (i < bytes.size()) {
    if (std::uint64_t word = 0; i + sizeof word <= bytes.size()) {
      std::memcpy(&word, &bytes[i], sizeof word);
      if ((word & 0x8080'8080'8080'8080) == 0) {
        i += sizeof word;
        continue;
      }
    }
    while (i < bytes.size() && at(i) < 0x80) ++i;
    if (i == bytes.size()) break;
    const unsigned lead = at(i);
    const std::size_t length = lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
    if (lead < 0xC2 || lead > 0xF4 || i + length > bytes.size()) break;
    // These bounds rule out overlong forms, surrogates, and what lies beyond Unicode.
    const unsigned least = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
    const unsigned most = lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF;
    if (at(i + 1) < least || at(i + 1) > most) break;
    if (length > 2 && (at(i + 2) >> 6 != 2 || at(i + length - 1) >> 6 != 2)) break;
    i += length;
  }
  return i;
}

Decoder::Decoder(const std::string& encoding) : handle_(iconv_open("UTF-8", encoding.c_str())) {
  if (handle_ == reinterpret_cast<iconv_t>(-1))
    raise<ValueError>("CsvOptions: there is no encoding \"{}\"; `iconv --list` gives their names",
                      encoding);
}

std::size_t Decoder::decode(std::string_view bytes, std::string& text) {
  char* from = const_cast<char*>(bytes.data());
  std::size_t left = bytes.size();
  std::size_t room = 4 * left + 16;
  text.resize(text.size() + room);
  char* to = text.data() + text.size() - room;
  iconv(handle_, &from, &left, &to, &room);
  // Some decoders hold a letter back, in case an accent follows.
  iconv(handle_, nullptr, nullptr, &to, &room);
  text.resize(text.size() - room);
  return bytes.size() - left;
}

}  // namespace onepass::detail::csv
