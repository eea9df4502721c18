#include "data/formats/csv/encoding.hpp"

#include <algorithm>

#include "ir/core/types.hpp"

namespace onepass::detail::inline data::csv {

std::string not_utf8(std::string_view bytes) {
  const std::size_t wrong = utf8_length(bytes);
  return fmt::format(
      "{:?} is not UTF-8; name the file's encoding in CsvOptions, as in "
      "{{.encoding = \"windows-1252\"}}",
      bytes.substr(wrong - std::min<std::size_t>(wrong, 40), 60));
}

Decoder::Decoder(const std::string& encoding) : handle_(iconv_open("UTF-8", encoding.c_str())) {
  if (handle_ == reinterpret_cast<iconv_t>(-1))
    raise<ValueError>("CsvOptions: there is no encoding \"{}\"; `iconv --list` gives their names",
                      encoding);
}

std::string Decoder::decode(std::string_view& bytes) {
  char* from = const_cast<char*>(bytes.data());
  std::size_t left = bytes.size();
  std::string text(4 * left + 16, '\0');
  char* to = text.data();
  std::size_t room = text.size();
  iconv(handle_, bytes.empty() ? nullptr : &from, &left, &to, &room);
  bytes.remove_prefix(bytes.size() - left);
  text.resize(text.size() - room);
  return text;
}

}  // namespace onepass::detail::inline data::csv
