#include "data/formats/hdf5/encoding.hpp"

#include "data/formats/hdf5/format.hpp"
#include "runtime/support/utf8.hpp"

namespace onepass::detail::inline data::hdf5 {

std::string as_utf8(std::string_view bytes, Encoding encoding) {
  if (encoding == Encoding::escaped) return unescaped(bytes);
  if (encoding != Encoding::latin1 && is_utf8(bytes)) return std::string(bytes);
  std::string text;
  for (const char c : bytes) append_utf8(text, static_cast<std::uint8_t>(c));
  return text;
}

}  // namespace onepass::detail::inline data::hdf5
