// An input is an attribute, a list of labels or a block of text that PyTables wrote.
#include "data/formats/hdf5/pickle.hpp"

#include <fmt/format.h>

#include <unordered_set>

#include "data/formats/hdf5/encoding.hpp"
#include "data/formats/hdf5/labels.hpp"
#include "data/formats/hdf5/pickled_texts.hpp"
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

void check_texts(std::string_view input) {
  detail::hdf5::PickledTexts block(input);
  require(block.problem().empty() || block.rows() == 0);
  for (std::int64_t column = 0; block.rows() > 0 && column < block.columns(); ++column) {
    const auto [problem, cells] = block.read(column, 0, block.rows());
    require(detail::is_utf8(problem) && problem.size() < 1000, problem);
    for (std::int64_t row = 0; problem.empty() && row < block.rows(); ++row) {
      const std::string& text = cells.texts->at(static_cast<int*>(cells.memory->data)[row]);
      require(detail::is_utf8(text));
      require(block.read(column, row, row + 1).column.texts->at(0) == text);
    }
  }
}

}  // namespace

void check(std::string_view input) {
  const Budget budget(input.size());
  check_texts(input);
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
