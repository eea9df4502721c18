// An input is an attribute or a list of labels that PyTables wrote.
#include "data/formats/hdf5/pickle.hpp"

#include <fmt/format.h>

#include <unordered_set>

#include "data/formats/hdf5/encoding.hpp"
#include "data/formats/hdf5/labels.hpp"
#include "harness.hpp"
#include "runtime/support/utf8.hpp"

namespace onepass::fuzz {
namespace {

using detail::hdf5::Pickle;
using detail::hdf5::PythonValue;

/// As Python 2 pickles a string.
std::string pickled(std::string_view text) {
  std::string bytes = "S'";
  for (const unsigned char c : text) bytes += fmt::format("\\x{:02x}", c);
  return bytes + "'\np0\n.";
}

}  // namespace

void check(std::string_view input) {
  const Budget budget(input.size());
  const Pickle pickle(input);
  // A list may hold itself.
  std::unordered_set<const PythonValue*> seen{&pickle.value()};
  for (std::vector waiting{&pickle.value()}; !waiting.empty();) {
    const PythonValue& value = *waiting.back();
    waiting.pop_back();
    require(detail::is_utf8(
        detail::hdf5::label_of(value, detail::hdf5::with_hex_escapes).value_or("")));
    require(value[value.items.size()].type == PythonValue::Type::none);
    require(Pickle(pickled(value.text)).value().text == value.text);
    for (const PythonValue* item : value.items) {
      require(item != nullptr);
      if (seen.insert(item).second) waiting.push_back(item);
    }
    if (value.items.size() > 1 && value[0].type == PythonValue::Type::scalar)
      require(&value[value[0].text] == &value[1]);
  }
}

}  // namespace onepass::fuzz
