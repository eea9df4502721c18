#include "data/formula/parser.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <onepass/error.hpp>

#include "data/formula/source.hpp"

namespace onepass::detail::inline data::formula {
namespace {

/// Precedence, from loose to tight. It is Python's, except that `|` and `&` bind like `or` and
/// `and`, as in pandas.
enum Level : std::uint8_t {
  either,
  exclusive,
  both,
  negation,
  comparison,
  shift,
  sum,
  product,
  sign,
  power
};

struct Operator {
  std::string_view spelling;
  Level level;
  Op op;
};

constexpr Operator prefixes[] = {{"not", negation, Op::logical_not},
                                 {"-", sign, Op::negate},
                                 {"+", sign, Op::promote},
                                 {"~", sign, Op::bit_not}};

constexpr Operator infixes[] = {
    {"or", either, Op::logical_or},
    {"|", either, Op::bit_or},
    {"^", exclusive, Op::bit_xor},
    {"and", both, Op::logical_and},
    {"&", both, Op::bit_and},
    {"==", comparison, Op::equal},
    {"!=", comparison, Op::not_equal},
    {"<", comparison, Op::less},
    {"<=", comparison, Op::less_equal},
    {">", comparison, Op::greater},
    {">=", comparison, Op::greater_equal},
    {"in", comparison, Op::equal},
    {"not", comparison, Op::not_equal},
    {"<<", shift, Op::shift_left},
    {">>", shift, Op::shift_right},
    {"+", sum, Op::add},
    {"-", sum, Op::subtract},
    {"*", product, Op::multiply},
    {"@", product, Op::reduce},
    {"/", product, Op::true_divide},
    {"//", product, Op::floor_divide},
    {"%", product, Op::mod},
    {"**", power, Op::pow},
};

template <std::size_t count>
const Operator* find_in(const Operator (&operators)[count], const Token& token) {
  const auto found =
      std::ranges::find_if(operators, [&](const Operator& o) { return token.is(o.spelling); });
  return found != std::end(operators) ? found : nullptr;
}

/// A hint for the error when this token comes right after a value.
std::string_view remedy_for(const Token& token) {
  const std::string_view spelling = token.spelling;
  if (spelling == "=") return "; write == to compare, as a formula assigns nothing";
  if (spelling == ".") return "; write mean(x) for x.mean() or np.mean(x), and `a.b` for a name";
  if (spelling == "[") return "; a formula has no indexing";
  if (spelling == ",") return "; the decimal mark is a point, and 1_000 is a thousand";
  if (spelling == "if") return "; write where(condition, a, b)";
  if (spelling == "is") return "; write == to compare, or isna(x)";
  if (spelling == "AND" || spelling == "OR" || spelling == "IN") return "; write it in lower case";
  if (token.kind == Token::Kind::symbol && spelling != "(") return "";
  return "; write * to multiply, and put back quotes around a name with spaces";
}

class Parser {
 public:
  explicit Parser(std::string_view text) : text_(text), tokens_(tokenize(text)) {}

  std::vector<Step> run() && {
    expression(either);
    if (peek().is(")") || peek().is("]")) fail(peek(), "this bracket closes nothing");
    if (peek().kind != Token::Kind::end) expected("an operator", remedy_for(peek()));
    return std::move(steps_);
  }

 private:
  [[nodiscard]] const Token& peek(std::size_t ahead = 0) const {
    return tokens_[std::min(next_ + ahead, tokens_.size() - 1)];
  }
  const Token& take() { return tokens_[next_++]; }
  bool take_if(std::string_view symbol) {
    const bool is_there = peek().is(symbol);
    if (is_there) ++next_;
    return is_there;
  }

  // These three are not inlined, which keeps the stack frames of the recursion small.
  template <class E = SyntaxError, class... Args>
  [[noreturn, gnu::noinline]] void fail(const Token& token, fmt::format_string<Args...> format,
                                        Args&&... args) const {
    throw E(pointing_at(text_, token.spelling.data() - text_.data(),
                        fmt::format(format, std::forward<Args>(args)...)));
  }

  [[noreturn, gnu::noinline]] void expected(std::string_view what,
                                            std::string_view remedy = "") const {
    if (peek().kind == Token::Kind::end) fail(peek(), "the formula ends where {} must come", what);
    fail(peek(), "{} stands where {} must come{}", in_quotes(peek().spelling), what, remedy);
  }

  [[gnu::noinline]] Step& emit(Step::Kind kind, const Token& token, std::size_t operands = 0,
                               Op op = {}) {
    // The sign of a literal does not count as an operation: it costs nothing, and a long list may
    // have many.
    const bool is_signed_number = op == Op::negate && steps_.back().kind == Step::Kind::literal;
    if (kind >= Step::Kind::call && !is_signed_number && ++operations_ > max_operations) {
      fail<LimitError>(token, "the formula is over the limit of {} operators and calls; split it",
                       max_operations);
    }
    return steps_.emplace_back(Step{kind, token, operands, op});
  }

  bool nested(const Token& opener, Level least) {
    if (++nesting_ > max_nesting) {
      fail<LimitError>(opener, "the formula is nested over the limit of {} levels; split it",
                       max_nesting);
    }
    const bool compares = expression(least);
    --nesting_;
    return compares;
  }

  /// Takes operators of this level or tighter. Says whether it met a comparison outside brackets.
  bool expression(Level least) {
    bool compares = prefixed(least);
    while (const Operator* infix = find_in(infixes, peek())) {
      if (infix->level < least) break;
      if (infix->level == comparison) {
        comparisons();
        compares = true;
        continue;
      }
      const Token& token = take();
      const std::size_t left = steps_.size() - 1;
      const bool right_compares = infix->level == power
                                      ? nested(token, sign)
                                      : expression(static_cast<Level>(infix->level + 1));
      if (info(infix->op).typing == Typing::bitwise && compares != right_compares)
        (compares ? steps_[left] : steps_.back()).is_ambiguous = true;
      compares |= right_compares;
      emit(token.is("@") ? Step::Kind::call : Step::Kind::operation, token, 2, infix->op);
    }
    return compares;
  }

  /// `a < b <= c` is `a < b and b <= c`.
  void comparisons() {
    const Token& first = peek();
    std::size_t count = 0;
    for (const Operator* infix = find_in(infixes, first);
         infix != nullptr && infix->level == comparison; infix = find_in(infixes, peek())) {
      if (count++ > 0) steps_.back().is_chained = true;
      const Token& token = take();
      if (token.is("not") && !take_if("in"))
        fail(token, R"(after a value, "not" must be followed by "in"; write "and not" or "!=")");
      expression(shift);
      const bool is_membership = token.is("in") || token.is("not");
      emit(is_membership ? Step::Kind::membership : Step::Kind::comparison, token, 2, infix->op);
    }
    while (--count > 0) emit(Step::Kind::operation, first, 2, Op::logical_and);
  }

  bool prefixed(Level least) {
    const Operator* prefix = find_in(prefixes, peek());
    if (prefix == nullptr) {
      atom();
      return false;
    }
    if (prefix->level < least) expected("a value", "; put brackets around it and what it negates");
    const Token& token = take();
    const bool compares = nested(token, prefix->level);
    emit(Step::Kind::operation, token, 1, prefix->op);
    return compares;
  }

  void atom() {
    if (peek().is("@")) expected("a value", "; write a variable's name alone");
    if (peek().is("(") || peek().is("[")) return brackets();
    if (peek().kind == Token::Kind::symbol || peek().kind == Token::Kind::end) expected("a value");
    const Token& token = take();
    if (token.kind == Token::Kind::name && peek().is("(")) return call(token);
    emit(token.kind == Token::Kind::literal ? Step::Kind::literal : Step::Kind::name, token);
  }

  /// Called after an item or the opening bracket. Gives whether another item comes, and otherwise
  /// takes the closing bracket.
  bool has_item(const Token& opener, std::size_t count) {
    const std::string_view closer = opener.is("(") ? ")" : "]";
    const bool is_separated = count == 0 || take_if(",");
    if (take_if(closer)) return false;
    if (peek().kind == Token::Kind::end) fail(opener, "this bracket is never closed");
    if (!is_separated)
      expected(opener.is("(") ? "an operator or \")\"" : "\",\" or \"]\"", remedy_for(peek()));
    return true;
  }

  void brackets() {
    const Token& opener = take();
    std::size_t count = 0;
    for (; has_item(opener, count); ++count) nested(opener, either);
    const bool only_groups = opener.is("(") && count == 1 && !tokens_[next_ - 2].is(",");
    if (!only_groups) emit(Step::Kind::list, opener, count);
  }

  void call(const Token& name) {
    const Token& opener = take();
    std::vector<std::string_view> keywords;
    std::size_t count = 0;
    for (; has_item(opener, count); ++count) {
      if (peek().kind == Token::Kind::name && peek(1).is("=")) {
        keywords.push_back(take().spelling);
        take();
      } else if (!keywords.empty()) {
        fail(peek(), "an argument with no name follows {}=; reorder them, or write == to compare",
             keywords.back());
      }
      nested(opener, either);
    }
    emit(Step::Kind::call, name, count).keywords = std::move(keywords);
  }

  std::string_view text_;
  std::vector<Token> tokens_;
  std::size_t next_ = 0;
  int nesting_ = 0;
  int operations_ = 0;
  std::vector<Step> steps_;
};

}  // namespace

std::vector<Step> parse(std::string_view text) {
  if (text.size() > max_bytes) {
    throw LimitError(
        pointing_at(text, max_bytes,
                    fmt::format("the formula of {} bytes goes over the limit of {}; split it",
                                text.size(), max_bytes)));
  }
  return Parser(text).run();
}

}  // namespace onepass::detail::inline data::formula
