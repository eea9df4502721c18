#include "data/formats/hdf5/pickled_texts.hpp"

#include <fmt/format.h>

#include <charconv>
#include <optional>
#include <unordered_map>

#include "data/formats/hdf5/encoding.hpp"
#include "data/formats/hdf5/labels.hpp"
#include "data/formats/limits.hpp"
#include "data/table/text_coder.hpp"
#include "runtime/device/host_memory.hpp"
#include "runtime/support/utf8.hpp"

namespace onepass::detail::inline data::hdf5 {
namespace {

/// The state of an array is its version, its shape, its dtype, whether it is in Fortran order, and
/// its elements. Objects are listed in C order either way.
const PythonValue& shape_of(const PythonValue& array) { return array[1][1]; }
const PythonValue& elements_of(const PythonValue& array) { return array[1][4]; }

bool is_array_of_objects(const PythonValue& array) {
  const PythonValue& dtype = array[1][2];
  return array.is_call_of("numpy._reconstruct") && array[0][0].text == "numpy.ndarray" &&
         dtype.is_call_of("numpy.dtype") && dtype[0][0].text.starts_with('O') &&
         elements_of(array).type == PythonValue::Type::sequence;
}

/// Negative for anything else than an extent.
std::int64_t extent_in(const PythonValue& value) {
  std::int64_t extent = -1;
  std::from_chars(value.text.data(), value.text.data() + value.text.size(), extent);
  return extent;
}

bool is_nan_text(std::string_view number) { return number == "nan" || number == "-nan"; }

/// The text of a cell that is no `str`: NumPy's string, or a way to say that a value is missing.
std::optional<std::string> text_of_object(const PythonValue& cell) {
  using enum PythonValue::Type;
  if (cell.is_none() || (cell.type == scalar && is_nan_text(cell.text)) ||
      (cell.type == global && cell.text == "pandas.NA") ||
      cell.is_call_of("pandas._nat_unpickle") || cell.is_call_of("pandas.__nat_unpickle"))
    return "";
  if (!cell.is_call_of("numpy.scalar")) return std::nullopt;
  const std::string& dtype = cell[0][0][0][0].text;
  if (dtype.starts_with('U')) return label_of(cell, with_hex_escapes);
  if (dtype.starts_with('f') && is_nan_text(label_of(cell, with_hex_escapes).value_or("")))
    return "";
  return std::nullopt;
}

std::string description_of(const PythonValue& cell) {
  const std::string start = with_hex_escapes(std::string_view(cell.text).substr(0, 70));
  switch (cell.type) {
    case PythonValue::Type::scalar:
      return cell.is_string ? fmt::format("\"{}\", which is not valid Unicode", start)
                            : "the value " + start;
    case PythonValue::Type::bytes: return "bytes";
    case PythonValue::Type::sequence: return "a list, a tuple or a set";
    case PythonValue::Type::dictionary: return "a dictionary";
    default: return start.empty() ? "an object" : "an object of " + start;
  }
}

}  // namespace

PickledTexts::PickledTexts(std::string_view bytes) : pickle_(bytes) {
  const PythonValue& array = pickle_.value();
  if (!is_array_of_objects(array)) {
    problem_ =
        "its pickle is damaged or is not a NumPy array of objects, and pickles are never run";
    return;
  }
  const PythonValue& shape = shape_of(array);
  const std::int64_t rows = extent_in(shape[0]);
  const std::int64_t columns = shape.items.size() == 1 ? 1 : extent_in(shape[1]);
  std::int64_t count = 0;
  if (shape.items.size() > 2 || rows < 0 || columns < 0 ||
      __builtin_mul_overflow(rows, columns, &count) ||
      count != std::ssize(elements_of(array).items)) {
    problem_ = "the shape of its pickled array is damaged";
    return;
  }
  rows_ = rows;
  columns_ = columns;
}

PickledTexts::Cells PickledTexts::read(std::int64_t column, std::int64_t begin, std::int64_t end) {
  const PythonValue& elements = elements_of(pickle_.value());
  HostColumn result{"", {ColumnKind::text, DType::int32}, allocate_host(4 * (end - begin))};
  auto* const codes = static_cast<std::int32_t*>(result.memory->data);
  TextCoder coder;
  // Two bytes of a pickle can repeat an object of any size, so a large one is looked at only once.
  std::unordered_map<const PythonValue*, std::int32_t> known;
  for (std::int64_t row = begin; row < end; ++row) {
    const PythonValue& cell = elements[row * columns_ + column];
    const bool is_large = cell.text.size() > 64 || cell.type == PythonValue::Type::object;
    if (const auto found = is_large ? known.find(&cell) : known.end(); found != known.end()) {
      codes[row - begin] = found->second;
      continue;
    }
    const std::optional<std::string> converted =
        cell.is_string ? std::nullopt : text_of_object(cell);
    const std::string_view text = converted ? *converted : cell.text;
    if (!converted && !(cell.is_string && is_utf8(text))) {
      return {fmt::format("pandas pickled it, and row {} has {}; only text is read from a pickle",
                          row, description_of(cell))};
    }
    codes[row - begin] = coder.code_of(text);
    if (!is_large) continue;
    known.emplace(&cell, codes[row - begin]);
    copied_bytes_ += static_cast<double>(text.size());
    require_memory(copied_bytes_, "its pickled texts", "choose fewer .columns");
  }
  result.texts = coder.finish();
  return {.column = std::move(result)};
}

}  // namespace onepass::detail::inline data::hdf5
