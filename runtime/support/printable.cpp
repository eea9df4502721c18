#include "runtime/support/printable.hpp"

#include <fmt/format.h>

#include "runtime/support/utf8.hpp"

namespace onepass::detail::inline runtime {

std::string printable(std::string_view text) {
  std::string result;
  for (std::size_t valid = 0; !text.empty(); text.remove_prefix(1)) {
    if (valid == 0) valid = utf8_length(text);
    const auto byte = static_cast<unsigned char>(text[0]);
    if (valid == 0 || byte < ' ' || byte == 0x7F) {
      result += fmt::format("\\x{:02x}", byte);
    } else {
      result += text[0];
    }
    if (valid > 0) --valid;
  }
  return result;
}

}  // namespace onepass::detail::inline runtime
