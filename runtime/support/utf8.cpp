#include "runtime/support/utf8.hpp"

#include <utf8proc.h>

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>

namespace onepass::detail::inline runtime {
namespace {

/// The first byte that is not ASCII, or `end`. Tests eight bytes at a time.
const std::uint8_t* skip_ascii(const std::uint8_t* next, const std::uint8_t* end) {
  for (std::uint64_t word = 0; end - next >= 8; next += 8) {
    std::memcpy(&word, next, 8);
    word &= 0x8080'8080'8080'8080;
    if (word != 0) return next + std::countr_zero(word) / 8;
  }
  while (next < end && *next < 0x80) ++next;
  return next;
}

}  // namespace

std::size_t utf8_length(std::string_view bytes) {
  const auto* const begin = reinterpret_cast<const std::uint8_t*>(bytes.data());
  const std::uint8_t* const end = begin + bytes.size();
  const std::uint8_t* next = begin;
  while (next < end) {
    if (*next < 0x80) next = skip_ascii(next, end);
    if (next == end) break;
    // Characters of two and three bytes are checked here, since a call for each would take several
    // times as long.
    const auto continues = [&](int i) { return end - next > i && (next[i] & 0xC0) == 0x80; };
    const bool leads_three = *next >= 0xE0 && *next <= 0xEF && continues(2) && continues(1);
    // Below E0 A0 lie overlong forms, and from ED A0 on surrogates.
    if (leads_three && *next != (next[1] < 0xA0 ? 0xE0 : 0xED)) {
      next += 3;
      continue;
    }
    if (*next >= 0xC2 && *next <= 0xDF && continues(1)) {
      next += 2;
      continue;
    }
    utf8proc_int32_t code = 0;
    const utf8proc_ssize_t size = utf8proc_iterate(next, end - next, &code);
    if (size < 0) break;
    next += size;
  }
  return next - begin;
}

void append_utf8(std::string& text, std::uint32_t code_point) {
  if (code_point > 0x10FFFF) code_point = 0xFFFD;
  std::array<utf8proc_uint8_t, 4> bytes{};
  const auto size = utf8proc_encode_char(static_cast<utf8proc_int32_t>(code_point), bytes.data());
  text.append(bytes.begin(), bytes.begin() + size);
}

}  // namespace onepass::detail::inline runtime
