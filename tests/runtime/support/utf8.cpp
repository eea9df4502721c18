// The shortcuts in the UTF-8 check must agree with utf8proc.
#include "runtime/support/utf8.hpp"

#include <utf8proc.h>

#include "support/test.hpp"

namespace onepass::detail {
namespace {

std::size_t length_by_utf8proc(std::string_view bytes) {
  const auto* const first = reinterpret_cast<const std::uint8_t*>(bytes.data());
  utf8proc_ssize_t length = 0;
  for (utf8proc_int32_t code = 0; length < std::ssize(bytes);) {
    const utf8proc_ssize_t size =
        utf8proc_iterate(first + length, std::ssize(bytes) - length, &code);
    if (size < 0) break;
    length += size;
  }
  return length;
}

TEST_CASE("every pair of first bytes is judged as utf8proc judges it, wherever it stands") {
  for (int pair = 0; pair < 1 << 16; ++pair) {
    const std::string start{static_cast<char>(pair >> 8), static_cast<char>(pair)};
    for (const char* rest :
         {"", "a", "\x80", "\xBF\xBF", "\x80\xC0", "\x80\x80 and some more text"}) {
      const std::string bytes = std::string(pair % 19, 'x') + start + rest;
      if (utf8_length(bytes) != length_by_utf8proc(bytes)) FAIL(fmt::format("{:?}", bytes));
    }
  }
}

TEST_CASE("code points are encoded, and a number beyond Unicode is replaced") {
  std::string text;
  for (const std::uint32_t code : {0x41, 0xE9, 0x20AC, 0x1F600, 0x110000}) append_utf8(text, code);
  CHECK(text == "A\u00E9\u20AC\U0001F600\uFFFD");
  CHECK(is_utf8(text));
  CHECK_FALSE(is_utf8("\xED\xA0\x80"));
}

}  // namespace
}  // namespace onepass::detail
