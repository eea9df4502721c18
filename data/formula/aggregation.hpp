// Formulas of reductions for each group of a table's rows.
#pragma once

#include "data/formula/evaluate.hpp"

namespace onepass::detail::inline data::formula {

class Aggregation {
 public:
  /// Without keys, all rows are one group. Throws for a name that comes twice, or a `SyntaxError`.
  Aggregation(std::vector<std::string> keys, const NamedFormulas& formulas);

  [[nodiscard]] const std::vector<std::string>& keys() const { return keys_; }
  /// The keys, and all that the formulas may name.
  [[nodiscard]] std::set<std::string> names() const;

  /// The keys and the results, with a row for each group in the order of the keys.
  [[nodiscard]] Table of(const Table& rows) const;

  /// Whether the rows can be taken a part at a time, with the three calls below. That rules out a
  /// reduction of a reduction or of a scan, and one that needs all values, such as `median`.
  [[nodiscard]] bool is_mergeable() const;
  /// The keys and the states of the reductions, with a row for each group.
  [[nodiscard]] Table states_of(const Table& rows) const;
  /// Makes one row of the states of each group. Those of earlier rows come first.
  [[nodiscard]] Table merge(const Table& states) const;
  /// What `of` gives, from merged states. `model` has the rows' columns, and no rows.
  [[nodiscard]] Table finish(const Table& states, const Table& model) const;

 private:
  [[nodiscard]] Table results(const Table& rows, Grouping& grouping) const;
  [[nodiscard]] std::map<std::string, Reductions::Known> states_in(const Table& states) const;

  std::vector<std::string> keys_;
  std::vector<std::pair<std::string, Formula>> formulas_;
};

/// The formula's value for each row, with reductions, scans and windows kept within each group.
Column evaluate_within(const Table& table, const std::vector<std::string>& keys,
                       const Formula& formula);

}  // namespace onepass::detail::inline data::formula
