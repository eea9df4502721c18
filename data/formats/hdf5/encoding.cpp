#include "data/formats/hdf5/encoding.hpp"

#include "data/formats/hdf5/format.hpp"
#include "runtime/support/utf8.hpp"

namespace onepass::detail::inline data::hdf5 {

std::string as_utf8(std::string_view bytes, Encoding encoding) {
  if (encoding == Encoding::escaped) return unescaped(bytes);
  if (encoding != Encoding::latin1 && is_utf8(bytes)) return std::string(bytes);
  std::string text;
  for (const char c : bytes) {
    const auto byte = static_cast<std::uint8_t>(c);
    if (byte >= 0x80) text += static_cast<char>(0xC0 | byte >> 6);
    text += static_cast<char>(byte >= 0x80 ? byte & 0xBF : byte);
  }
  return text;
}

}  // namespace onepass::detail::inline data::hdf5
