// A formula that chooses rows, and what a file needs to know of it.
#pragma once

#include <onepass/table.hpp>

#include "data/formats/table_file.hpp"

namespace onepass::detail::inline data {

struct RowFilter {
  /// `names` are all the columns that the formula may use. Throws only if it cannot be parsed.
  RowFilter(std::string text, std::span<const std::string> names);

  /// Takes the types of `columns` from a table that has them all, and throws the errors that the
  /// formula has for those types. `names` serve to suggest a column for an unknown name.
  void bind(const Table& no_rows, std::span<const std::string> names);

  std::string formula;
  /// Those that the formula uses.
  std::vector<WantedColumn> columns;
  /// Whether each row is judged by its own cells alone. Reductions, scans and sorts are not.
  bool is_elementwise = true;
  /// Empty unless the formula is elementwise, since leaving out rows would change the others' fate.
  std::vector<Conjunct> conjuncts;
};

/// For each row of the columns `min` and `max`, whether the conjunct may hold for a value between
/// them. It uses the rules of formulas, and so rounds the constant as the filter does. It knows
/// nothing of missing values outside those bounds.
std::vector<bool> may_hold(const Conjunct& conjunct, const Table& bounds);

}  // namespace onepass::detail::inline data
