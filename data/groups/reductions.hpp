// The reductions of some formulas, gathered so that they share one pass over the rows. Until that
// has run, each gives a stand-in of the right type.
#pragma once

#include <map>
#include <onepass/detail/fold.hpp>
#include <string>

#include "data/groups/groups.hpp"

namespace onepass::detail::inline data {

/// What is wanted of each group.
struct Reduction {
  /// `first_row` and `last_row` give the value in that row. Text takes those two, `min` and `max`.
  Accumulator accumulator;
  /// Nothing for a count.
  std::optional<Column> values{};
};

/// A column for each word of a reduction's states.
using StateColumns = std::vector<Column>;

class Reductions {
 public:
  explicit Reductions(Groups& groups) : groups_(groups) {}

  /// The states that go by this name, if they are known.
  [[nodiscard]] const StateColumns* find(const std::string& name) const;
  /// Has the next `run` compute them.
  void want(const std::string& name, Reduction reduction);
  [[nodiscard]] StateColumns stand_in(const Reduction& reduction) const;
  /// False if nothing was wanted.
  bool run();

  /// By name, with the accumulator of each.
  struct Known {
    Accumulator accumulator;
    StateColumns states;
  };
  std::map<std::string, Known> known;

  /// `partial` has states for each row, which are those of earlier groups. Merges them into
  /// `known`.
  void merge(const std::map<std::string, Known>& partial);

 private:
  struct Wanted {
    Accumulation accumulation;
    /// The column that a result is taken from, if it is a row or the rank of a text.
    std::optional<Column> source{};
    Accumulator accumulator;
  };

  Groups& groups_;
  std::map<std::string, Wanted> wanted_;
};

/// Gives the states of a reduction.
using StatesOf = FunctionRef<StateColumns(const Reduction&)>;

/// What `make_reduction` gives for each group. It takes no fold that finds a position.
Array<> fold_groups(Fold fold, const Array<>& values, std::int64_t ddof, StatesOf states_of);
/// The variance of the values that are not NaN, and how many those are.
std::pair<Array<>, Array<>> variance_of_present(const Array<>& values, std::int64_t ddof,
                                                StatesOf states_of);
/// What `make_scan` gives within each group, for a sum, product, minimum or maximum.
Array<> scan_groups(Fold fold, const Array<>& values, Groups& groups);

}  // namespace onepass::detail::inline data
