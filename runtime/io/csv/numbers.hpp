#pragma once

#include <cstdint>
#include <cstring>
#include <optional>
#include <string_view>

namespace onepass::detail::csv {

/// Up to here, every integer is a float64.
inline constexpr std::uint64_t exact_in_float = std::uint64_t{1} << 53;

struct Number {
  /// Written as one, and within int64 or uint64.
  bool is_integer = false;
  bool is_negative = false;
  std::uint64_t magnitude = 0;
  double real = 0;
};

enum class Reading : std::uint8_t {
  /// What may be an identifier, such as 007 or 25 digits in a row, is not a number.
  careful,
  /// The user has said that it is one. It may also have a currency sign.
  as_told,
};

/// Takes signs and groups of digits as people write them.
std::optional<Number> parse_number(std::string_view text, char decimal,
                                   Reading reading = Reading::careful);

/// The quick way for the usual kind of number. False means only that it is not of that kind.
bool parse_plain_real(std::string_view text, char decimal, double& value);

/// Likewise, for up to 15 digits. It reads up to 8 bytes past the text.
inline bool parse_plain_integer(std::string_view text, std::int64_t& value) {
  std::uint64_t wrong = 0;
  const auto up_to_eight = [&](const char* first, std::size_t count) {
    std::uint64_t digits = 0;
    std::memcpy(&digits, first, sizeof digits);
    digits = (digits ^ 0x3030'3030'3030'3030) << (64 - 8 * count);
    wrong |= (digits | (digits + 0x7676'7676'7676'7676)) & 0x8080'8080'8080'8080;
    digits = (digits * 10 + (digits >> 8)) & 0x00FF'00FF'00FF'00FF;
    digits = (digits * 100 + (digits >> 16)) & 0x0000'FFFF'0000'FFFF;
    return static_cast<std::int64_t>((digits * 10000 + (digits >> 32)) & 0xFFFF'FFFF);
  };
  if (text.empty()) return false;
  const bool is_negative = text[0] == '-';
  text.remove_prefix(is_negative ? 1 : 0);
  const std::size_t count = text.size();
  if (count == 0 || count > 15 || (text[0] == '0' && count > 1)) return false;
  value = count <= 8 ? up_to_eight(text.data(), count)
                     : up_to_eight(text.data(), count - 8) * 100'000'000 +
                           up_to_eight(text.data() + count - 8, 8);
  value = is_negative ? -value : value;
  return wrong == 0;
}

}  // namespace onepass::detail::csv
