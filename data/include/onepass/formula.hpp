// Formulas that arrive as text at run time, in the syntax of numexpr and pandas.
#pragma once

#include <map>
#include <onepass/array.hpp>
#include <onepass/table.hpp>
#include <string>
#include <string_view>

namespace onepass {

/// A lazy array, such as that of "sqrt(x**2 + `net price`**2)". Names are columns, and a formula
/// with none gives its value for each row. Errors show the formula and point at the character.
[[nodiscard]] ONEPASS_API Array<> evaluate(std::string_view formula, const Table& table);

/// The same for arrays of any shapes, which broadcast.
[[nodiscard]] ONEPASS_API Array<> evaluate(std::string_view formula,
                                           const std::map<std::string, Array<>>& variables);

}  // namespace onepass
