// PyTables keeps lists and dictionaries as pickles: of protocol 0 in attributes, and of later ones
// in datasets. They are parsed here. Nothing is ever run: a call is kept as a name and its
// arguments.
#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <vector>

namespace onepass::detail::inline data::hdf5 {

struct PythonValue {
  /// A string of Python 2 is `bytes`. A `global` is a class or a function, and an `object` is what
  /// calling one would give.
  enum class Type : std::uint8_t { none, scalar, bytes, sequence, dictionary, global, object };

  Type type = Type::none;
  /// A string, or a number as Python shows it. For a global or an object, the top-level package and
  /// the name, as in `numpy.dtype`.
  std::string text{};
  /// A dictionary has each key before its value. An object has its arguments, and then its state.
  std::vector<const PythonValue*> items{};
  /// Tells a scalar that is a `str` from a number or a bool.
  bool is_string = false;

  /// These give None if there is no such item.
  const PythonValue& operator[](std::size_t position) const;
  const PythonValue& operator[](std::string_view key) const;

  [[nodiscard]] bool is_none() const { return type == Type::none; }
  [[nodiscard]] bool is_call_of(std::string_view name) const {
    return type == Type::object && text == name;
  }
};

class Pickle {
 public:
  /// As in PyTables, bytes that are not a pickle stand for themselves.
  explicit Pickle(std::string_view bytes);
  /// For a value that needed no pickle.
  explicit Pickle(PythonValue value) : value_(&values_.emplace_back(std::move(value))) {}
  Pickle(const Pickle&) = delete;
  Pickle& operator=(const Pickle&) = delete;

  [[nodiscard]] const PythonValue& value() const { return *value_; }

 private:
  std::deque<PythonValue> values_;
  const PythonValue* value_;
};

}  // namespace onepass::detail::inline data::hdf5
