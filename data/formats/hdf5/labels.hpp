// pandas labels a column with any Python value. Here such a value becomes a name.
#pragma once

#include <functional>
#include <optional>

#include "data/formats/hdf5/pickle.hpp"

namespace onepass::detail::inline data::hdf5 {

/// Nothing for None, and for an object of an unknown class.
using Label = std::optional<std::string>;
/// Turns a string of bytes into UTF-8, or throws.
using BytesToText = std::function<std::string(std::string_view)>;

/// Appends one level of a multi-level column name. Levels are joined by dots.
inline void add_level(std::string& name, std::string_view level) {
  if (!name.empty() && !level.empty()) name += '.';
  name += level;
}

/// Strings, numbers, times, durations and tuples of them, from Python, NumPy or pandas. Each is
/// spelled as it is in a column of its type, so that both of pandas' layouts give the same names.
Label label_of(const PythonValue& value, const BytesToText& decode);

}  // namespace onepass::detail::inline data::hdf5
