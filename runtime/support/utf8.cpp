#include "runtime/support/utf8.hpp"

#include <array>
#include <cstdint>

namespace onepass::detail::inline runtime {
namespace {

/// What is due next in UTF-8. Each is a place in a word of `transitions`.
enum State : std::uint8_t {
  wrong = 0,
  character = 6,
  one_more = 12,
  two_more = 18,
  three_more = 24,
  // These rule out overlong forms, surrogates, and what lies beyond Unicode.
  after_e0 = 30,
  after_ed = 36,
  after_f0 = 42,
  after_f4 = 48,
};

/// For each byte, the states that it leads to. A step is then one shift, and never a branch.
constexpr auto transitions = [] {
  std::array<std::uint64_t, 256> table{};
  const auto allow = [&](State from, int first, int last, State to) {
    for (int byte = first; byte <= last; ++byte) table[byte] |= std::uint64_t{to} << from;
  };
  allow(character, 0x00, 0x7F, character);
  allow(character, 0xC2, 0xDF, one_more);
  allow(character, 0xE0, 0xE0, after_e0);
  allow(character, 0xE1, 0xEC, two_more);
  allow(character, 0xED, 0xED, after_ed);
  allow(character, 0xEE, 0xEF, two_more);
  allow(character, 0xF0, 0xF0, after_f0);
  allow(character, 0xF1, 0xF3, three_more);
  allow(character, 0xF4, 0xF4, after_f4);
  allow(one_more, 0x80, 0xBF, character);
  allow(two_more, 0x80, 0xBF, one_more);
  allow(three_more, 0x80, 0xBF, two_more);
  allow(after_e0, 0xA0, 0xBF, one_more);
  allow(after_ed, 0x80, 0x9F, one_more);
  allow(after_f0, 0x90, 0xBF, two_more);
  allow(after_f4, 0x80, 0x8F, two_more);
  return table;
}();

/// Only the low six bits of a state count.
std::uint64_t step(std::uint64_t state, char byte) {
  return transitions[static_cast<unsigned char>(byte)] >> (state & 63);
}

}  // namespace

bool is_utf8(std::string_view bytes) {
  std::uint64_t state = character;
#pragma GCC unroll 8
  for (const char byte : bytes) state = step(state, byte);
  return (state & 63) == character;
}

std::size_t utf8_length(std::string_view bytes) {
  std::size_t length = 0;
  std::uint64_t state = character;
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    state = step(state, bytes[i]);
    length = (state & 63) == character ? i + 1 : length;
  }
  return length;
}

}  // namespace onepass::detail::inline runtime
