// The functions that a formula can call.
#pragma once

#include <functional>
#include <map>

#include "data/formula/arguments.hpp"
#include "data/formula/parser.hpp"

namespace onepass::detail::inline data::formula {

/// Which rows a function needs for one element of its result.
enum class Reach : std::uint8_t {
  /// Only the element's own.
  element,
  /// The same of its first argument, as long as the others are constants.
  element_of_first,
  /// All, for one result. States of some rows can be merged into it.
  mergeable,
  /// All, for one result.
  reduction,
  /// All those before it, of which a state is enough.
  scan,
  /// A fixed number before or after it.
  window,
  /// All, for a result in each row.
  ranking,
  /// Any, and the result may have any shape. Such a function has no meaning within groups.
  array,
};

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
  Reach reach = broadcasts ? Reach::element : Reach::array;
};

using Callables = std::map<std::string_view, Callable>;

const Callables& functions();
/// That of the function which the step calls. Any other step has `element`.
Reach reach_of(const Step& step);
/// Whether the step reduces, scans or slides along the rows of its first argument.
bool takes_rows(const Step& step);

/// Adds the reductions, scans and rolling windows.
void add_folds(Callables& table);
/// Adds the rows of <onepass/detail/function_table.hpp>, and `select`.
void add_array_functions(Callables& table);
/// Adds `count`, `shift`, `rank` and their kin, and lets NumPy's functions work within groups.
void add_row_functions(Callables& table);
/// Adds `year`, `floor_time` and their kin.
void add_calendar(Callables& table);

}  // namespace onepass::detail::inline data::formula
