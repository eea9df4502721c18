// From a formula's text to its words, numbers and symbols.
#pragma once

#include <complex>
#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace onepass::detail::inline data::formula {

/// An integer in a formula. It is wider than any array's, so that `2**64 - 1` is exact.
__extension__ using Whole = __int128;

/// Python's `None`.
struct None {};

using Literal = std::variant<None, bool, Whole, double, std::complex<double>, std::string>;

struct Token {
  /// `and`, `or`, `not` and `in` are symbols.
  enum class Kind : std::uint8_t { literal, name, quoted_name, symbol, end };

  [[nodiscard]] bool is(std::string_view symbol) const {
    return kind == Kind::symbol && spelling == symbol;
  }

  Kind kind;
  /// A view into the formula's text.
  std::string_view spelling;
  /// A literal's value, or a name's string without the quotes.
  Literal value{};
};

/// The last token has the kind `end`.
std::vector<Token> tokenize(std::string_view text);

}  // namespace onepass::detail::inline data::formula
