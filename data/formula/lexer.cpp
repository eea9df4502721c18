#include "data/formula/lexer.hpp"

#include <fmt/format.h>

#include <charconv>
#include <onepass/error.hpp>

#include "data/formula/source.hpp"

namespace onepass::detail::inline data::formula {
namespace {

/// Longer symbols come first, so that the longest match wins.
constexpr std::string_view symbols[] = {"**", "//", "<<", ">>", "<=", ">=", "==", "!=", "+",
                                        "-",  "*",  "/",  "%",  "&",  "|",  "^",  "~",  "<",
                                        ">",  "(",  ")",  "[",  "]",  ",",  "=",  ".",  "@"};

struct Mistake {
  std::string_view spelling;
  std::string_view remedy;
};

/// Spellings from other languages and from word processors, which get a hint in the error.
constexpr Mistake mistakes[] = {
    {"&&", "write and"},
    {"||", "write or"},
    {"===", "write =="},
    {"!==", "write !="},
    {"<>", "write !="},
    {"=<", "write <="},
    {"=>", "write >="},
    {"?", "write where(condition, a, b)"},
    {"\u2212", "write -"},
    {"\u2013", "write -"},
    {"\u00D7", "write *"},
    {"\u00B7", "write *"},
    {"\u00F7", "write /"},
    {"\u2264", "write <="},
    {"\u2265", "write >="},
    {"\u2260", "write !="},
    {"\u00B2", "write **2"},
    {"\u00B3", "write **3"},
    {"\u2018", "write straight quotes"},
    {"\u201C", "write straight quotes"},
};

// <cctype> would depend on the locale.
char lowered(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }

/// The value of a hexadecimal digit, or 16 for any other character.
int digit_of(char c) {
  c = lowered(c);
  return c >= '0' && c <= '9' ? c - '0' : c >= 'a' && c <= 'f' ? c - 'a' + 10 : 16;
}

bool is_space(char32_t code) {
  return code == ' ' || (code >= '\t' && code <= '\r') || code == 0xA0 || code == 0x3000;
}

/// Whether a name may have this character. Beyond ASCII, that is all but punctuation and symbols.
bool is_in_name(char32_t code) {
  const auto within = [&](char32_t first, char32_t last) { return first <= code && code <= last; };
  if (code < 0x80) return within('a', 'z') || within('A', 'Z') || within('0', '9') || code == '_';
  if (code < 0xC0) return code == 0xAA || code == 0xB5 || code == 0xBA;
  return code != 0xD7 && code != 0xF7 && code != 0xFEFF && code != Character::invalid &&
         !within(0x2000, 0x206F) && !within(0x2190, 0x2BFF) && !within(0x3000, 0x3003) &&
         !within(0xFF01, 0xFF0F) && !within(0xFF1A, 0xFF20);
}

class Lexer {
 public:
  explicit Lexer(std::string_view text) : text_(text) {}

  Token next() {
    while (is_space(here().code)) at_ += here().bytes;
    start_ = at_;
    if (at_ == text_.size()) return {Token::Kind::end, taken()};
    if (digit_of(peek()) < 10 || (peek() == '.' && digit_of(peek(1)) < 10)) return number();
    if (peek() == '`') return quoted_name();
    if (peek() == '"' || peek() == '\'') return string();
    return is_in_name(here().code) ? word() : symbol();
  }

 private:
  [[nodiscard]] char peek(std::size_t ahead = 0) const {
    return at_ + ahead < text_.size() ? text_[at_ + ahead] : '\0';
  }
  [[nodiscard]] Character here() const {
    return at_ < text_.size() ? character_at(text_, at_) : Character{0, 0};
  }
  [[nodiscard]] std::string_view taken() const { return text_.substr(start_, at_ - start_); }

  template <class E = SyntaxError>
  [[noreturn]] void fail(std::size_t offset, std::string_view message) const {
    throw E(pointing_at(text_, offset, message));
  }

  Token word() {
    while (is_in_name(here().code)) at_ += here().bytes;
    const std::string_view word = taken();
    if (word == "and" || word == "or" || word == "not" || word == "in")
      return {Token::Kind::symbol, word};
    if (word == "True" || word == "False") return {Token::Kind::literal, word, word == "True"};
    if (word == "None") return {Token::Kind::literal, word};
    return {Token::Kind::name, word, std::string(word)};
  }

  Token symbol() {
    const std::string_view rest = text_.substr(at_);
    for (const auto& [spelling, remedy] : mistakes) {
      if (rest.starts_with(spelling))
        fail(at_, fmt::format("\"{}\" is not an operator; {}", spelling, remedy));
    }
    for (const std::string_view symbol : symbols) {
      if (!rest.starts_with(symbol)) continue;
      at_ += symbol.size();
      return {Token::Kind::symbol, taken()};
    }
    const char32_t code = here().code;
    if (code == '!') fail(at_, R"("!" is not an operator; write not)");
    if (code == Character::invalid) fail(at_, "the text is not UTF-8");
    const bool is_visible = code > ' ' && code < 0x7F;
    fail(at_, fmt::format("{} has no meaning; a name that has it goes between back quotes",
                          is_visible ? in_quotes(rest.substr(0, 1))
                                     : fmt::format("U+{:04X}", static_cast<unsigned>(code))));
  }

  /// As in pandas, two back quotes in a row stand for one.
  Token quoted_name() {
    std::string name;
    for (++at_; peek() != '`' || peek(1) == '`'; at_ += peek() == '`' ? 2 : 1) {
      if (at_ == text_.size()) fail(start_, "this back quote is never closed");
      name += peek();
    }
    ++at_;
    return {Token::Kind::quoted_name, taken(), std::move(name)};
  }

  Token string() {
    constexpr std::string_view escapes = R"(\'"nrt)";
    constexpr std::string_view meanings = "\\'\"\n\r\t";
    const char quote = peek();
    std::string value;
    for (++at_; peek() != quote; ++at_) {
      if (at_ == text_.size()) fail(start_, "this quote is never closed");
      if (peek() != '\\') {
        value += peek();
        continue;
      }
      const std::size_t escape = escapes.find(peek(1));
      if (escape == std::string_view::npos)
        fail(at_, R"(a backslash goes before a quote, n, r or t; write \\ for one by itself)");
      value += meanings[escape];
      ++at_;
    }
    ++at_;
    return {Token::Kind::literal, taken(), std::move(value)};
  }

  /// Takes digits, and drops the underscores between them.
  std::string digits(int base) {
    std::string found;
    for (;; ++at_) {
      const bool separates = peek() == '_' && (!found.empty() || base != 10);
      if (digit_of(peek(separates ? 1 : 0)) >= base) return found;
      at_ += separates ? 1 : 0;
      found += peek();
    }
  }

  Token number() {
    const char prefix = peek() == '0' ? lowered(peek(1)) : '\0';
    const int base = prefix == 'x' ? 16 : prefix == 'o' ? 8 : prefix == 'b' ? 2 : 10;
    if (base != 10) at_ += 2;
    const std::string whole = digits(base);
    if (base != 10 && whole.empty()) fail(at_, fmt::format("a digit of base {} is missing", base));
    const std::string rest = base == 10 ? fraction_and_exponent() : "";
    const bool is_imaginary = base == 10 && lowered(peek()) == 'j';
    if (is_imaginary) ++at_;
    if (is_in_name(here().code)) {
      fail(at_,
           "this does not belong to the number before it; write * to multiply, and put back "
           "quotes around a name that starts with a digit");
    }
    if (is_imaginary)
      return {Token::Kind::literal, taken(), std::complex(0.0, real_of(whole + rest))};
    if (!rest.empty()) return {Token::Kind::literal, taken(), real_of(whole + rest)};
    const Whole value = integer_of(whole, base);
    if (base == 10 && whole[0] == '0' && value != 0)
      fail(start_, "an integer does not start with 0; leave it out, or write 0o for octal");
    return {Token::Kind::literal, taken(), value};
  }

  std::string fraction_and_exponent() {
    std::string found;
    if (peek() == '.') {
      ++at_;
      found += '.';
      found += digits(10);
    }
    const std::size_t length = peek(1) == '+' || peek(1) == '-' ? 2 : 1;
    if (lowered(peek()) == 'e' && digit_of(peek(length)) < 10) {
      found += text_.substr(at_, length);
      at_ += length;
      found += digits(10);
    }
    return found;
  }

  [[nodiscard]] double real_of(const std::string& spelling) const {
    double value = 0;
    if (std::from_chars(spelling.data(), spelling.data() + spelling.size(), value).ec !=
        std::errc{})
      fail<LimitError>(start_, "this number is outside the range of float64; write inf or 0");
    return value;
  }

  [[nodiscard]] Whole integer_of(std::string_view spelling, int base) const {
    Whole value = 0;
    for (const char digit : spelling) {
      if (__builtin_mul_overflow(value, base, &value) ||
          __builtin_add_overflow(value, digit_of(digit), &value))
        fail<LimitError>(start_, "this integer is over the limit of 2**127; write it as a float");
    }
    return value;
  }

  std::string_view text_;
  std::size_t start_ = 0;
  std::size_t at_ = 0;
};

}  // namespace

std::vector<Token> tokenize(std::string_view text) {
  Lexer lexer(text);
  std::vector<Token> tokens;
  do {
    tokens.push_back(lexer.next());
  } while (tokens.back().kind != Token::Kind::end);
  return tokens;
}

}  // namespace onepass::detail::inline data::formula
