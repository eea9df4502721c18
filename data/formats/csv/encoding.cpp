#include "data/formats/csv/encoding.hpp"

#include "ir/core/types.hpp"

namespace onepass::detail::inline data::csv {

Decoder::Decoder(const std::string& encoding) : handle_(iconv_open("UTF-8", encoding.c_str())) {
  if (handle_ == reinterpret_cast<iconv_t>(-1))
    raise<ValueError>("CsvOptions: there is no encoding \"{}\"; `iconv --list` gives their names",
                      encoding);
}

std::size_t Decoder::decode(std::string_view bytes, std::string& text) {
  char* from = const_cast<char*>(bytes.data());
  std::size_t left = bytes.size();
  std::size_t buffer = 4 * left + 16;
  text.resize(text.size() + buffer);
  char* to = text.data() + text.size() - buffer;
  iconv(handle_, &from, &left, &to, &buffer);
  // Some decoders hold a letter back, in case an accent follows.
  iconv(handle_, nullptr, nullptr, &to, &buffer);
  text.resize(text.size() - buffer);
  return bytes.size() - left;
}

}  // namespace onepass::detail::inline data::csv
