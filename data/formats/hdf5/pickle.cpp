#include "data/formats/hdf5/pickle.hpp"

#include <charconv>
#include <map>

#include "data/formats/hdf5/encoding.hpp"
#include "runtime/support/utf8.hpp"

namespace onepass::detail::inline data::hdf5 {
namespace {

using Type = PythonValue::Type;

const PythonValue& none() {
  static const PythonValue value;
  return value;
}

/// Takes `digits` hexadecimal digits from the start of the text, if they are there.
std::optional<std::uint32_t> take_hex(std::string_view& text, std::size_t digits) {
  std::uint32_t value = 0;
  const std::string_view hex = text.substr(0, digits);
  const char* end = std::from_chars(hex.data(), hex.data() + hex.size(), value, 16).ptr;
  if (end != hex.data() + hex.size() || hex.size() < digits) return std::nullopt;
  text.remove_prefix(digits);
  return value;
}

/// Decodes Latin-1 that has `\u1234` and `\U00012345` for all other characters.
std::string unicode_string(std::string_view line) {
  std::string text;
  while (!line.empty()) {
    std::uint32_t point = static_cast<std::uint8_t>(line[0]);
    line.remove_prefix(1);
    if (point == '\\' && line.find_first_of("uU") == 0) {
      const std::size_t digits = line[0] == 'u' ? 4 : 8;
      line.remove_prefix(1);
      point = take_hex(line, digits).value_or(0xFFFD);
    }
    append_utf8(text, point);
  }
  return as_utf8(text);
}

/// Decodes Python 2's `repr` of a string.
std::string byte_string(std::string_view line) {
  line = line.size() < 2 ? "" : line.substr(1, line.size() - 2);
  std::string bytes;
  while (!line.empty()) {
    const bool is_escape = line[0] == '\\' && line.size() > 1;
    char c = line[is_escape ? 1 : 0];
    line.remove_prefix(is_escape ? 2 : 1);
    if (is_escape && c == 'x') {
      c = static_cast<char>(take_hex(line, 2).value_or('?'));
    } else if (is_escape) {
      c = c == 'n' ? '\n' : c == 't' ? '\t' : c == 'r' ? '\r' : c;
    }
    bytes += c;
  }
  return as_utf8(bytes);
}

class Parser {
 public:
  Parser(std::string_view bytes, std::deque<PythonValue>& values) : rest_(bytes), values_(values) {}

  /// Gives null if the bytes are not a pickle.
  const PythonValue* parse() {
    while (is_valid_ && rest_.size() > 1) {
      const char code = rest_[0];
      rest_.remove_prefix(1);
      step(code);
    }
    return is_valid_ && rest_ == "." && stack_.size() == 1 ? stack_[0] : nullptr;
  }

 private:
  void step(char code) {
    switch (code) {
      case 'N': push({}); break;
      case 'V': push({Type::scalar, unicode_string(line())}); break;
      case 'S': push({Type::scalar, byte_string(line())}); break;
      case 'I':
      case 'L':
      case 'F': push({Type::scalar, number(line())}); break;
      case '(': marks_.push_back(stack_.size()); break;
      case 'l':
      case 't': push({Type::sequence, "", marked()}); break;
      case 'd': push({Type::dictionary, "", marked()}); break;
      case 'a': add_to_container(1); break;
      case 's': add_to_container(2); break;
      case 'p': stack_.push_back(memo_[line()] = pop()); break;
      case 'g': stack_.push_back(memo_[line()]); break;
      case 'c':  // A class or a function, by its module and its name.
        line();
        line();
        push({Type::opaque});
        break;
      case 'R':  // A call, and
      case 'b':  // the state of an object.
        pop();
        pop();
        push({Type::opaque});
        break;
      default: is_valid_ = false;
    }
    if (!stack_.empty() && stack_.back() == nullptr) is_valid_ = false;
  }

  static std::string number(std::string_view line) {
    if (line == "00") return "false";
    if (line == "01") return "true";
    if (line.ends_with('L')) line.remove_suffix(1);
    if (line.ends_with(".0")) line.remove_suffix(2);
    return as_utf8(line);
  }

  std::string_view line() {
    const std::string_view text = rest_.substr(0, rest_.find('\n'));
    rest_.remove_prefix(std::min(rest_.size(), text.size() + 1));
    return text;
  }

  void push(PythonValue value) { stack_.push_back(&values_.emplace_back(std::move(value))); }

  PythonValue* pop() {
    if (stack_.empty()) {
      is_valid_ = false;
      return &values_.emplace_back();
    }
    PythonValue* top = stack_.back();
    stack_.pop_back();
    return top;
  }

  std::vector<const PythonValue*> last(std::size_t count) {
    std::vector<const PythonValue*> items(count);
    while (count > 0) items[--count] = pop();
    return items;
  }

  std::vector<const PythonValue*> marked() {
    is_valid_ = !marks_.empty() && marks_.back() <= stack_.size();
    if (!is_valid_) return {};
    const std::size_t count = stack_.size() - marks_.back();
    marks_.pop_back();
    return last(count);
  }

  void add_to_container(std::size_t count) {
    const std::vector<const PythonValue*> items = last(count);
    PythonValue* container = pop();
    for (const PythonValue* item : items) container->items.push_back(item);
    stack_.push_back(container);
  }

  std::string_view rest_;
  std::deque<PythonValue>& values_;
  std::vector<PythonValue*> stack_;
  std::vector<std::size_t> marks_;
  std::map<std::string_view, PythonValue*> memo_;
  bool is_valid_ = true;
};

}  // namespace

const PythonValue& PythonValue::operator[](std::size_t position) const {
  return position < items.size() ? *items[position] : none();
}

const PythonValue& PythonValue::operator[](std::string_view key) const {
  for (std::size_t i = 0; i + 1 < items.size(); i += 2) {
    if (items[i]->type == Type::scalar && items[i]->text == key) return *items[i + 1];
  }
  return none();
}

std::optional<std::string> PythonValue::label() const {
  if (type == Type::scalar) return text;
  if (type != Type::sequence || items.size() > 64) return std::nullopt;
  std::string joined;
  for (const PythonValue* item : items) {
    if (item->type != Type::scalar) return std::nullopt;
    add_level(joined, item->text);
  }
  return joined;
}

Pickle::Pickle(std::string_view bytes) : value_(Parser(bytes, values_).parse()) {
  if (value_ != nullptr) return;
  value_ =
      bytes.empty() ? &none() : &values_.emplace_back(PythonValue{Type::scalar, as_utf8(bytes)});
}

}  // namespace onepass::detail::inline data::hdf5
