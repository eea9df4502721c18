#include <algorithm>
#include <cctype>
#include <charconv>
#include <unordered_map>

#include "fault.hpp"
#include "ptx/syntax.hpp"

namespace onepass::cuda_sim::ptx {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }

bool is_word_character(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_' || c == '$' || c == '%' ||
         c == '.';
}

// Splits the text into words, strings and single marks, one token ahead.
class Tokens {
 public:
  explicit Tokens(std::string_view text) : rest_(text) { next(); }

  std::string_view peek() const { return token_; }
  int line() const { return line_; }

  std::string_view next() {
    skip_blanks();
    std::size_t length = 0;
    while (length < rest_.size() && is_word_character(rest_[length])) ++length;
    if (rest_.starts_with('"')) length = rest_.find('"', 1) + 1;
    const std::string_view following = rest_.substr(0, std::max<std::size_t>(length, 1));
    rest_.remove_prefix(following.size());
    return std::exchange(token_, following);
  }

  bool accept(std::string_view token) {
    if (token_ != token) return false;
    next();
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) unexpected();
  }

  std::string_view word() {
    if (token_.empty() || !is_word_character(token_[0])) unexpected();
    return next();
  }

  void skip_line() {
    skip_to("\n");
    next();
  }

  [[noreturn]] void unexpected() const {
    fail(Status::invalid_ptx, "PTX line {}: unexpected '{}'", line_,
         token_.empty() ? "end of text" : token_);
  }

 private:
  void skip_to(std::string_view end) {
    rest_.remove_prefix(std::min(rest_.find(end), rest_.size()));
  }

  void skip_blanks() {
    while (!rest_.empty()) {
      if (rest_.starts_with("//")) {
        skip_to("\n");
      } else if (std::isspace(static_cast<unsigned char>(rest_[0])) != 0) {
        line_ += rest_[0] == '\n' ? 1 : 0;
        rest_.remove_prefix(1);
      } else {
        return;
      }
    }
  }

  std::string_view rest_;
  std::string_view token_;
  int line_ = 1;
};

// Before PTX 8.3 no pragma marks the padding in a widened load, so it is taken to be the elements
// that nothing else mentions.
void infer_padding(std::vector<Statement>& body) {
  std::unordered_map<std::string_view, int> mentions;
  for (const Statement& statement : body) {
    for (const Operand& operand : statement.operands) {
      ++mentions[operand.name];
      for (const Operand& item : operand.items) ++mentions[item.name];
    }
  }
  const auto is_used = [&](const Operand& element) { return mentions[element.name] > 1; };
  for (Statement& statement : body) {
    if (!statement.name.starts_with("ld.") || statement.operands.empty()) continue;
    const std::vector<Operand>& elements = statement.operands[0].items;
    if (elements.size() > 4 || std::ranges::all_of(elements, is_used)) continue;
    for (const int size : {1, 2, 4, 8}) {
      if (!statement.name.ends_with(std::to_string(8 * size))) continue;
      for (std::size_t i = 0; i < elements.size(); ++i) {
        if (is_used(elements[i])) statement.used_bytes |= ((1U << size) - 1) << i * size;
      }
    }
  }
}

class Parser : Tokens {
 public:
  using Tokens::Tokens;

  Module module() {
    Module result;
    while (!peek().empty()) {
      if (accept(".version")) {
        const std::string_view version = word();
        result.version = static_cast<int>(10 * digits(version.substr(0, version.find('.'))) +
                                          digits(version.substr(version.find('.') + 1)));
      } else if (accept(".target")) {
        if (!peek().starts_with("sm_")) unexpected();
        result.target = static_cast<int>(digits(next().substr(3)));
      } else if (accept(".address_size")) {
        expect("64");
      } else if (peek() == ".file") {
        skip_line();
      } else if (accept(".section")) {
        while (!peek().empty() && !accept("}")) next();
      } else if (peek() == ".entry" || peek() == ".func") {
        if (Function parsed = function(); !parsed.body.empty()) {
          if (result.version < 83) infer_padding(parsed.body);
          result.functions.push_back(std::move(parsed));
        }
      } else if (peek() == ".global" || peek() == ".const" || peek() == ".shared") {
        result.variables.push_back(variable());
        expect(";");
      } else if (!accept(".visible") && !accept(".extern") && !accept(".weak")) {
        unexpected();
      }
    }
    if (result.version == 0 || result.target == 0) {
      fail(Status::invalid_image, "the image is neither a cubin nor PTX");
    }
    return result;
  }

 private:
  std::uint64_t digits(std::string_view text, int base = 10) const {
    std::uint64_t value = 0;
    const char* last = std::to_address(text.end());
    const auto [end, error] = std::from_chars(std::to_address(text.begin()), last, value, base);
    if (error != std::errc{} || end != last) {
      fail(Status::invalid_ptx, "PTX line {}: '{}' is not a number", line(), text);
    }
    return value;
  }

  // Real numbers are written as their bits, after 0f or 0d.
  std::uint64_t number() {
    const bool negative = accept("-");
    std::string_view text = word();
    if (text.ends_with('U')) text.remove_suffix(1);
    const bool hexadecimal = text.size() > 2 && text[0] == '0' && !is_digit(text[1]);
    const std::uint64_t value = hexadecimal ? digits(text.substr(2), 16) : digits(text);
    return negative ? -value : value;
  }

  // Everything in a declaration up to the name.
  Variable variable_type() {
    Variable result;
    result.space = word();
    std::size_t alignment = accept(".align") ? number() : 0;
    const std::string_view type = word();
    result.size =
        type == ".pred" ? 1 : digits(type.substr(std::min<std::size_t>(2, type.size()))) / 8;
    if (result.size == 0 || result.size > sizeof(std::uint64_t)) unexpected();
    result.alignment = std::max(alignment, result.size);
    if (accept(".ptr")) {
      accept(".global");
      if (accept(".align")) number();
    }
    return result;
  }

  Variable named(Variable result) {
    const std::size_t element_size = result.size;
    result.name = word();
    if (accept("<")) {
      result.numbered = static_cast<int>(number());
      expect(">");
    }
    if (accept("[")) {
      result.size *= peek() == "]" ? 0 : number();
      expect("]");
    }
    if (accept("=")) {
      const bool braced = accept("{");
      do {
        const std::uint64_t value = number();
        const auto* bytes = reinterpret_cast<const std::byte*>(&value);
        result.initial.insert(result.initial.end(), bytes, bytes + element_size);
      } while (accept(","));
      if (result.initial.size() > result.size) unexpected();
      if (braced) expect("}");
    }
    return result;
  }

  Variable variable() { return named(variable_type()); }

  std::vector<Variable> parameters() {
    std::vector<Variable> result;
    if (!accept("(")) return result;
    while (!accept(")")) {
      result.push_back(variable());
      accept(",");
    }
    return result;
  }

  Function function() {
    Function result;
    result.is_kernel = next() == ".entry";
    result.results = parameters();
    result.name = word();
    result.parameters = parameters();
    while (peek().starts_with('.')) {
      if (accept(".maxntid")) {
        result.max_threads = number();
        while (accept(",")) result.max_threads *= number();
      } else if (accept(".minnctapersm") || accept(".maxnreg")) {
        number();
      } else {
        expect(".noreturn");
      }
    }
    if (!accept(";")) scope(result.body);
    return result;
  }

  Statement& append(std::vector<Statement>& body, Statement::Kind kind) const {
    Statement& statement = body.emplace_back();
    statement.kind = kind;
    statement.line = line();
    return statement;
  }

  void scope(std::vector<Statement>& body) {
    expect("{");
    append(body, Statement::Kind::open_scope);
    while (!accept("}")) {
      if (peek() == "{") {
        scope(body);
      } else if (peek() == ".loc") {
        skip_line();
      } else if (accept(".pragma")) {
        pragma();
      } else if (peek().starts_with('.')) {
        const Variable type = variable_type();
        do {
          append(body, Statement::Kind::declaration).variable = named(type);
        } while (accept(","));
        expect(";");
      } else {
        label_or_instruction(append(body, Statement::Kind::instruction));
      }
    }
    append(body, Statement::Kind::close_scope);
  }

  // All pragmas but one are advice to ptxas.
  void pragma() {
    constexpr std::string_view prefix = "\"used_bytes_mask ";
    const std::string_view text = next();
    if (text.starts_with(prefix)) {
      const std::string_view mask = text.substr(prefix.size(), text.size() - prefix.size() - 1);
      used_bytes_ = mask.starts_with("0x") ? digits(mask.substr(2), 16) : digits(mask);
    }
    expect(";");
  }

  void label_or_instruction(Statement& statement) {
    statement.used_bytes = std::exchange(used_bytes_, 0);
    if (accept("@")) statement.guard = operand();
    statement.name = word();
    if (accept(":")) {
      statement.kind = Statement::Kind::label;
      if (!accept(".branchtargets")) return;
      statement.kind = Statement::Kind::branch_targets;
    }
    statement.operands = operands(";");
  }

  std::vector<Operand> operands(std::string_view closer) {
    std::vector<Operand> result;
    if (accept(closer)) return result;
    do {
      result.push_back(operand());
    } while (accept(","));
    expect(closer);
    return result;
  }

  Operand operand() {
    Operand result;
    if (accept("{")) {
      result.items = operands("}");
    } else if (accept("(")) {
      result.items = operands(")");
    } else if (accept("[")) {
      result = operand();
      expect("]");
    } else if (peek() == "-" || (!peek().empty() && is_digit(peek()[0]))) {
      result.value = number();
    } else {
      result.negated = accept("!");
      result.name = word();
      if (accept("+")) result.value = number();
      if (accept("|")) {
        Operand pair;
        pair.items = {result, operand()};
        return pair;
      }
    }
    return result;
  }

  std::uint32_t used_bytes_ = 0;  // For the next instruction.
};

}  // namespace

Module parse(std::string_view text) { return Parser(text).module(); }

}  // namespace onepass::cuda_sim::ptx
