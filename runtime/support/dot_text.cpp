#include "runtime/support/dot_text.hpp"

namespace onepass::detail::inline runtime {

// Within quotes, Graphviz still gives a meaning to backslashes and to HTML's entities.
std::string dot_string(std::string_view text) {
  std::string result = "\"";
  for (const char letter : text) {
    if (letter == '"' || letter == '\\') {
      result += {'\\', letter};
    } else if (letter == '&') {
      result += "&amp;";
    } else if (letter == '\n') {
      result += "\\n";
    } else {
      result += static_cast<unsigned char>(letter) < ' ' ? ' ' : letter;
    }
  }
  return result + '"';
}

}  // namespace onepass::detail::inline runtime
