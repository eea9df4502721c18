#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string_view>

namespace onepass::detail::inline data::csv {

/// Every integer up to this is exact as a float64.
inline constexpr std::uint64_t exact_in_float = std::uint64_t{1} << 53;

struct Number {
  /// Written as an integer, and within int64 or uint64.
  bool is_integer = false;
  bool is_negative = false;
  std::uint64_t magnitude = 0;
  double real = 0;
};

enum class Reading : std::uint8_t {
  /// What may be an identifier, such as 007 or 25 digits in a row, is not a number.
  careful,
  /// The user has said that the column holds numbers. A currency sign is allowed too.
  as_told,
};

/// Takes signs and groups of digits as people write them.
std::optional<Number> parse_number(std::string_view text, char decimal,
                                   Reading reading = Reading::careful);

/// The number with a decimal point, or else with a decimal comma.
std::optional<Number> number_in(std::string_view text);

/// Whether a number is spelled as notes and grades are too: (1), 2- or in full-width digits. It is
/// a number only if another cell of its column cannot be such a label.
bool may_be_label(std::string_view number);

// Fast paths for the usual spellings. After a failure, `parse_number` may still accept the text.

std::optional<double> parse_plain_real(std::string_view text, char decimal);

/// Loads eight bytes, with each digit turned into its value. May read past the end of the text.
inline std::uint64_t eight_digits(const char* first) {
  std::uint64_t bytes = 0;
  std::memcpy(&bytes, first, sizeof bytes);
  return bytes ^ 0x3030'3030'3030'3030;
}

/// The top bit of each byte that is not a digit.
constexpr std::uint64_t other_than_digits(std::uint64_t digits) {
  constexpr std::uint64_t tops = 0x8080'8080'8080'8080;
  return (digits | ((digits & ~tops) + 0x7676'7676'7676'7676)) & tops;
}

constexpr bool has_leading_zero(std::uint64_t digits) {
  return ((digits & 0xFF) | (other_than_digits(digits) & 0x8000)) == 0;
}

constexpr std::int64_t value_of_digits(std::uint64_t digits) {
  digits = (digits * 10 + (digits >> 8)) & 0x00FF'00FF'00FF'00FF;
  digits = (digits * 100 + (digits >> 16)) & 0x0000'FFFF'0000'FFFF;
  return static_cast<std::int64_t>((digits * 10000 + (digits >> 32)) & 0xFFFF'FFFF);
}

/// Up to 15 digits, and not -0. It reads up to 8 bytes past the text.
inline bool parse_plain_integer(std::string_view text, std::int64_t& value) {
  const bool is_negative = text.starts_with('-');
  text.remove_prefix(is_negative ? 1 : 0);
  const std::size_t count = text.size();
  if (count == 0 || count > 15) return false;
  const std::uint64_t first = eight_digits(text.begin());
  const std::uint64_t high = count > 8 ? first << (128 - 8 * count) : 0;
  const std::uint64_t low =
      count > 8 ? eight_digits(text.data() + count - 8) : first << (64 - 8 * count);
  value = value_of_digits(low);
  if (count > 8) value += value_of_digits(high) * 100'000'000;
  value = is_negative ? -value : value;
  return (other_than_digits(high) | other_than_digits(low)) == 0 && !has_leading_zero(first) &&
         (value != 0 || !is_negative);
}

/// Up to 7 digits with a mark between them, as most measurements are, in a third of fast_float's
/// time. The quotient of two exact numbers is correctly rounded. It reads 8 bytes past the text.
inline bool parse_short_real(std::string_view text, char decimal, double& value) {
  static constexpr double scales[2][7] = {{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6},
                                          {-1, -1e1, -1e2, -1e3, -1e4, -1e5, -1e6}};
  const std::size_t minus = text.starts_with('-') ? 1 : 0;
  text.remove_prefix(minus);
  const std::size_t count = text.size();
  if (count < 3 || count > 8) return false;
  std::uint64_t digits = eight_digits(text.begin());
  const std::size_t mark = std::countr_zero(other_than_digits(digits)) / 8;
  if (mark >= count || mark == 0 || text[mark] != decimal || has_leading_zero(digits)) return false;
  const std::uint64_t before = (std::uint64_t{1} << 8 * mark) - 1;
  digits = ((digits & before) | (digits >> 8 & ~before)) << (72 - 8 * count);
  value = static_cast<double>(value_of_digits(digits)) / scales[minus][count - 1 - mark];
  return other_than_digits(digits) == 0;
}

}  // namespace onepass::detail::inline data::csv
