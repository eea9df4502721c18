#include "data/formats/csv/numbers.hpp"

#include <fast_float/fast_float.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "data/formats/csv/cells.hpp"

namespace onepass::detail::inline data::csv {
namespace {

bool take_prefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

bool take_suffix(std::string_view& text, std::string_view suffix) {
  if (!text.ends_with(suffix)) return false;
  text.remove_suffix(suffix.size());
  return true;
}

std::string_view take_digits(std::string_view& text) {
  const std::string_view digits(text.begin(), std::ranges::find_if_not(text, is_digit));
  text.remove_prefix(digits.size());
  return digits;
}

void drop_currency(std::string_view& text) {
  for (const std::string_view sign : {"$", "€", "£", "¥", "₹"}) {
    if (!take_prefix(text, sign) && !take_suffix(text, sign)) continue;
    if (!take_prefix(text, "\u00A0")) take_suffix(text, "\u00A0");
    text = trimmed(text);
  }
}

/// Removes a minus sign, which may also be U+2212, a trailing minus or enclosing brackets.
bool take_minus(std::string_view& text) {
  if (text.size() > 2 && text.front() == '(' && text.back() == ')') {
    text = text.substr(1, text.size() - 2);
    return true;
  }
  return take_prefix(text, "-") || take_prefix(text, "\u2212") || take_suffix(text, "-");
}

/// Adds the groups that follow the first digits, as in 1,234,567 or 12,34,567.
bool take_groups(std::string_view& text, char decimal, std::string& digits) {
  const std::string_view marks[] = {decimal == '.' ? "," : ".", " ", "\u00A0", "\u202F", "'", "’"};
  const auto* mark = std::ranges::find_if(marks, [&](auto m) { return text.starts_with(m); });
  if (mark == std::end(marks)) return true;
  if (digits.empty() || digits.size() > 3 || digits[0] == '0') return false;
  bool is_address = *mark == "." && (digits.size() < 3 || digits <= "255");
  int count = 1;
  std::string_view group;
  for (; take_prefix(text, *mark); ++count) {
    group = take_digits(text);
    if (group.size() != 3 && (group.size() != 2 || *mark != ",")) return false;
    is_address = is_address && group <= "255";
    digits += group;
  }
  return group.size() == 3 && !(is_address && count == 4 && text.empty());
}

/// Turns the full-width signs and digits of East Asian keyboards into ASCII.
std::string narrowed(std::string_view text) {
  std::string result;
  for (; !text.empty(); text.remove_prefix(1)) {
    const bool is_wide = text.size() > 2 && take_prefix(text, "\xEF\xBC");
    result += is_wide ? static_cast<char>(text[0] - '\x80' + ' ') : text[0];
  }
  return result;
}

bool parse_all(std::string_view text, char decimal, double& value) {
  const auto result = fast_float::from_chars_advanced(
      text.begin(), text.end(), value,
      fast_float::parse_options(fast_float::chars_format::general, decimal));
  return result.ec == std::errc() && result.ptr == text.end();
}

}  // namespace

std::optional<Number> parse_number(std::string_view text, char decimal, Reading reading) {
  std::string narrow;
  if (text.find('\xEF') != std::string_view::npos) text = narrow = narrowed(text);
  const bool is_careful = reading == Reading::careful;
  Number number;
  if (!is_careful) drop_currency(text);
  number.is_negative = take_minus(text);
  const bool has_plus = !number.is_negative && take_prefix(text, "+");
  if (!is_careful) drop_currency(text);
  const double sign = number.is_negative ? -1 : 1;

  if (text.empty()) return std::nullopt;
  if (!is_digit(text[0]) && text[0] != decimal) {
    const bool is_nan = is_word(text, "nan");
    if (!is_nan && !is_word(text, "inf") && !is_word(text, "infinity")) return std::nullopt;
    number.real = sign * (is_nan ? NAN : INFINITY);
    return number;
  }

  std::string digits(take_digits(text));
  if (is_careful && digits.size() > 1 && digits[0] == '0') return std::nullopt;
  if (!take_groups(text, decimal, digits)) return std::nullopt;
  if (text.empty()) {
    const auto read =
        std::from_chars(digits.data(), digits.data() + digits.size(), number.magnitude);
    number.is_integer = read.ec == std::errc() &&
                        (!number.is_negative || number.magnitude <= std::uint64_t{1} << 63);
    const bool is_telephone = has_plus && digits.size() >= 8;
    if (is_careful && (!number.is_integer || is_telephone)) return std::nullopt;
  }
  const std::string_view mantissa = text.substr(0, text.find_first_of("eE"));
  const bool is_zero = digits.find_first_not_of('0') == std::string::npos &&
                       mantissa.find_first_of("123456789") == std::string_view::npos;
  digits += text;
  if (!parse_all(digits, decimal, number.real)) return std::nullopt;
  if (std::isinf(number.real) || (number.real == 0 && !is_zero)) return std::nullopt;
  number.real *= sign;
  return number;
}

std::optional<Number> number_in(std::string_view text) {
  const std::optional<Number> with_point = parse_number(text, '.');
  return with_point ? with_point : parse_number(text, ',');
}

bool may_be_label(std::string_view number) {
  if (number.starts_with('\xEF')) return true;
  if (!take_suffix(number, "-") && !(take_prefix(number, "(") && take_suffix(number, ")")))
    return false;
  return std::ranges::all_of(number, is_digit);
}

std::optional<double> parse_plain_real(std::string_view text, char decimal) {
  const std::string_view digits = text.substr(text.starts_with('-') ? 1 : 0);
  double value = 0;
  if (digits.empty() || (digits.size() > 1 && digits[0] == '0' && is_digit(digits[1])) ||
      !(is_digit(digits[0]) || digits[0] == decimal) || !parse_all(text, decimal, value))
    return std::nullopt;
  // Beyond these bounds, digits may have been lost.
  if (std::abs(value) >= static_cast<double>(exact_in_float) ||
      (value == 0 && text.find_first_of("eE") != std::string_view::npos))
    return std::nullopt;
  return value;
}

}  // namespace onepass::detail::inline data::csv
