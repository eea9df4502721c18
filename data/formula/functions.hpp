// The functions that a formula can call.
#pragma once

#include <functional>
#include <map>

#include "data/formula/arguments.hpp"

namespace onepass::detail::inline data::formula {

struct Callable {
  std::vector<std::string_view> parameters;
  /// How many of the first parameters must be given.
  std::size_t required;
  std::function<Term(const Arguments&)> call;
  /// The name of the elementwise counterpart, such as "minimum" for `min`. If set, a second
  /// positional argument is refused, since it could be an axis or an operand.
  std::string_view pairwise{};
  /// False if it has its own rule for its operands' shapes.
  bool broadcasts = true;
};

using Callables = std::map<std::string_view, Callable>;

const Callables& functions();

/// Adds the reductions, scans and rolling windows.
void add_folds(Callables& table);
/// Adds the rows of <onepass/detail/function_table.hpp>, and `select`.
void add_array_functions(Callables& table);

}  // namespace onepass::detail::inline data::formula
