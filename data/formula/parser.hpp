// Parses a formula's text into steps in postfix order. The steps are a flat list, so that nothing
// after the parser recurses. The parser knows nothing of arrays, nor of what names mean.
#pragma once

#include <onepass/detail/op.hpp>

#include "data/formula/lexer.hpp"

namespace onepass::detail::inline data::formula {

inline constexpr std::size_t max_bytes = 65'536;
/// The limit on brackets, calls, signs and powers inside one another.
inline constexpr int max_nesting = 100;
/// The limit on operators and calls, since compile time grows with their number.
inline constexpr int max_operations = 2'048;

/// Takes its operands from the top of a stack, and leaves its result there.
struct Step {
  /// The kinds from `call` on count towards `max_operations`.
  enum class Kind : std::uint8_t { literal, name, list, call, operation, comparison, membership };

  Kind kind;
  /// The token that errors point at. It holds the literal or the name.
  Token token;
  std::size_t operands = 0;
  /// For a membership, `equal` or `not_equal`.
  Op op{};
  /// The names of a call's last arguments.
  std::vector<std::string_view> keywords{};
  /// A comparison in a chain, which leaves its right side on the stack for the next one.
  bool is_chained = false;
  /// A comparison with no brackets in `a & b == c`, which numexpr and pandas read differently.
  bool is_ambiguous = false;
};

/// The steps hold views into `text`. Throws `SyntaxError` or `LimitError`.
std::vector<Step> parse(std::string_view text);

}  // namespace onepass::detail::inline data::formula
