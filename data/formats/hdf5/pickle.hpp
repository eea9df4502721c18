// PyTables keeps lists and dictionaries in attributes as pickles of protocol 0. Their plain data is
// parsed here. Nothing is ever run: what would take a call is left as an opaque value.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <vector>

namespace onepass::detail::inline data::hdf5 {

/// Appends one level of a multi-level column name. Levels are joined by dots.
inline void add_level(std::string& name, std::string_view level) {
  if (!name.empty() && !level.empty()) name += '.';
  name += level;
}

struct PythonValue {
  enum class Type : std::uint8_t { none, scalar, sequence, dictionary, opaque };

  Type type = Type::none;
  /// A string in UTF-8, or a number as Python shows it.
  std::string text{};
  /// A dictionary has each key before its value.
  std::vector<const PythonValue*> items{};

  /// These give None if there is no such item.
  const PythonValue& operator[](std::size_t position) const;
  const PythonValue& operator[](std::string_view key) const;

  /// The value as a column's name, if it is a scalar or a short sequence of scalars.
  [[nodiscard]] std::optional<std::string> label() const;
};

class Pickle {
 public:
  /// As in PyTables, bytes that are not a pickle give a string. No bytes at all give None.
  explicit Pickle(std::string_view bytes);
  Pickle(const Pickle&) = delete;
  Pickle& operator=(const Pickle&) = delete;

  [[nodiscard]] const PythonValue& value() const { return *value_; }

 private:
  std::deque<PythonValue> values_;
  const PythonValue* value_;
};

}  // namespace onepass::detail::inline data::hdf5
