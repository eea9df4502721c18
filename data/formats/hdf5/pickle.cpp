#include "data/formats/hdf5/pickle.hpp"

#include <fmt/format.h>

#include <bit>
#include <charconv>
#include <optional>

#include "data/formats/limits.hpp"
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
  return text;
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
  return bytes;
}

class Parser {
 public:
  Parser(std::string_view bytes, std::deque<PythonValue>& values)
      : size_(bytes.size()), rest_(bytes), values_(values) {}

  /// Gives null if the bytes are not a pickle.
  const PythonValue* parse() {
    is_binary_ = rest_.starts_with('\x80');
    while (is_valid_ && rest_.size() > 1) {
      step(take(1)[0]);
      if (!stack_.empty() && stack_.back() == nullptr) is_valid_ = false;
    }
    return is_valid_ && rest_ == "." && stack_.size() == 1 ? stack_[0] : nullptr;
  }

 private:
  void step(char code) {
    switch (code) {
      case 'N': push({}); break;
      case 'V': push_string(unicode_string(line())); break;
      case 'S': push({Type::bytes, byte_string(line())}); break;
      case 'I':
      case 'L':
      case 'F': push({Type::scalar, number(line())}); break;
      case '(': marks_.push_back(stack_.size()); break;
      case 'l':
      case 't': push({Type::sequence, "", marked()}); break;
      case 'd': push({Type::dictionary, "", marked()}); break;
      case 'a': add_to_container(last(1)); break;
      case 's': add_to_container(last(2)); break;
      case 'p': remember(key_in(line())); break;
      case 'g': recall(key_in(line())); break;
      case 'c': {
        const std::string_view module = line();
        push_global(module, line());
        break;
      }
      case 'R': push_call(); break;
      case 'b': add_to_container(last(1)); break;
      default: is_valid_ = is_binary_ && binary_step(code);
    }
  }

  /// The codes of protocols 1 to 5. Gives whether the pickle is still valid.
  bool binary_step(char code) {
    switch (code) {
      case '\x80': take(1); break;  // The protocol.
      case '\x95': take(8); break;  // The size of a frame.
      case '\x8C': push_string(std::string(take(natural(1)))); break;
      case 'X': push_string(std::string(take(natural(4)))); break;
      case '\x8D': push_string(std::string(take(natural(8)))); break;
      case 'C':
      case 'U': push({Type::bytes, std::string(take(natural(1)))}); break;
      case 'B':
      case 'T': push({Type::bytes, std::string(take(natural(4)))}); break;
      case '\x8E':
      case '\x96': push({Type::bytes, std::string(take(natural(8)))}); break;
      case '\x88': push({Type::scalar, "true"}); break;
      case '\x89': push({Type::scalar, "false"}); break;
      case 'K': push_number(natural(1)); break;
      case 'M': push_number(natural(2)); break;
      case 'J': push_integer(4); break;
      case '\x8A': push_integer(natural(1)); break;
      case '\x8B': push_integer(natural(4)); break;
      case 'G': push_number(std::bit_cast<double>(__builtin_bswap64(natural(8)))); break;
      case '\x91': push({Type::sequence, "", marked()}); break;  // A frozen set.
      case '\x8F':                                               // A set.
      case ')':
      case ']': push({Type::sequence}); break;
      case '}': push({Type::dictionary}); break;
      case '\x85':
      case '\x86':
      case '\x87': push({Type::sequence, "", last(code - '\x84')}); break;
      case '\x90':
      case 'e':
      case 'u': add_to_container(marked()); break;
      case '\x94': remember(memo_.size()); break;
      case 'q':
      case 'r': remember(natural(code == 'q' ? 1 : 4)); break;
      case 'h':
      case 'j': recall(natural(code == 'h' ? 1 : 4)); break;
      case '\x93': {
        const std::vector<const PythonValue*> names = last(2);
        push_global(names[0]->text, names[1]->text);
        break;
      }
      case '\x81': push_call(); break;
      default: return false;
    }
    return is_valid_;
  }

  static std::string number(std::string_view line) {
    if (line == "00") return "false";
    if (line == "01") return "true";
    if (line.ends_with('L')) line.remove_suffix(1);
    if (line.ends_with(".0")) line.remove_suffix(2);
    return std::string(line);
  }

  std::string_view line() {
    const std::string_view text = rest_.substr(0, rest_.find('\n'));
    rest_.remove_prefix(std::min(rest_.size(), text.size() + 1));
    return text;
  }

  std::string_view take(std::size_t count) {
    if (count > rest_.size()) is_valid_ = false;
    const std::string_view bytes = rest_.substr(0, count);
    rest_.remove_prefix(bytes.size());
    return bytes;
  }

  /// Takes a little-endian number of up to 8 bytes.
  std::uint64_t natural(std::size_t size) {
    const std::string_view bytes = take(size);
    std::uint64_t value = 0;
    for (std::size_t i = 0; i < bytes.size(); ++i)
      value |= std::uint64_t{static_cast<std::uint8_t>(bytes[i])} << (8 * i);
    return value;
  }

  void push(PythonValue value) {
    stack_.push_back(&values_.emplace_back(std::move(value)));
    if (values_.size() % (1 << 16) != 0) return;
    // A value also has a place in its list and in the memo, and one byte may make one.
    constexpr std::size_t value_bytes = sizeof(PythonValue) + 4 * sizeof(void*);
    require_memory(static_cast<double>(2 * size_ + values_.size() * value_bytes), "its pickle",
                   "save the frame with format=\"table\"");
  }

  void push_string(std::string text) { push({Type::scalar, std::move(text), {}, true}); }
  void push_number(auto value) { push({Type::scalar, fmt::format("{}", value)}); }

  /// Takes a number in two's complement. One of over 64 bits is left as an unknown object.
  void push_integer(std::size_t size) {
    if (size > 8) {
      take(size);
      return push({Type::object});
    }
    const std::size_t spare = size == 0 ? 0 : 64 - 8 * size;
    push_number(static_cast<std::int64_t>(natural(size) << spare) >> spare);
  }

  /// Submodules are dropped, since classes move among them from release to release. The names are
  /// cut short, since each call copies them.
  void push_global(std::string_view module, std::string_view name) {
    constexpr std::size_t most = 32;
    module = module.substr(0, most);
    push({Type::global,
          fmt::format("{}.{}", module.substr(0, module.find('.')), name.substr(0, most))});
  }

  void push_call() {
    const std::vector<const PythonValue*> call = last(2);
    push({Type::object, call[0]->type == Type::global ? call[0]->text : "", {call[1]}});
  }

  static std::size_t key_in(std::string_view line) {
    std::size_t key = SIZE_MAX;
    std::from_chars(line.data(), line.data() + line.size(), key);
    return key;
  }

  /// Python numbers the memo in order, so no key is beyond the size of the pickle.
  void remember(std::size_t key) {
    is_valid_ = is_valid_ && key < size_;
    if (!is_valid_) return;
    if (key >= memo_.size()) memo_.resize(key + 1);
    stack_.push_back(memo_[key] = pop());
  }

  void recall(std::size_t key) { stack_.push_back(key < memo_.size() ? memo_[key] : nullptr); }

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

  void add_to_container(const std::vector<const PythonValue*>& items) {
    PythonValue* container = pop();
    for (const PythonValue* item : items) container->items.push_back(item);
    stack_.push_back(container);
  }

  std::size_t size_;
  std::string_view rest_;
  std::deque<PythonValue>& values_;
  std::vector<PythonValue*> stack_;
  std::vector<std::size_t> marks_;
  std::vector<PythonValue*> memo_;
  bool is_binary_ = false;
  bool is_valid_ = true;
};

}  // namespace

const PythonValue& PythonValue::operator[](std::size_t position) const {
  return position < items.size() ? *items[position] : none();
}

const PythonValue& PythonValue::operator[](std::string_view key) const {
  for (std::size_t i = 0; i + 1 < items.size(); i += 2) {
    if (items[i]->text == key) return *items[i + 1];
  }
  return none();
}

Pickle::Pickle(std::string_view bytes) : value_(Parser(bytes, values_).parse()) {
  if (value_ == nullptr)
    value_ = &values_.emplace_back(PythonValue{Type::bytes, std::string(bytes)});
}

}  // namespace onepass::detail::inline data::hdf5
