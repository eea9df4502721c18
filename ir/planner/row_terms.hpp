// The terms of a group, as one thread sees them along its row.
#pragma once

#include <set>

#include "ir/planner/rows.hpp"

namespace onepass::detail::inline ir {

/// The values of terms. Those that do not change along the row are computed before any loop.
class RowTerms {
 public:
  using Values = std::map<Id, Value>;

  /// `terms` includes all their operands, and outlives this.
  RowTerms(RowThread& thread, const std::set<Id>& terms, std::uint16_t prefetch = 0);

  /// Computes those fixed for the row whose operands are known, with `known` as one more.
  void add_fixed(Id known, Value value);
  [[nodiscard]] Value fixed(Id term) const { return fixed_.at(term); }

  /// Null if the fold has none.
  [[nodiscard]] Value divisor(Id fold) const {
    return divides(graph_[fold].fold()) ? fixed(graph_.operands(fold)[1]) : Value{};
  }

  /// Lets a stored term be found as leaves are.
  void track(Id term);
  void start_line(Value line);
  Value position(Id term, Value column);
  /// Adds the term, and what it needs, to `values`.
  Value at(Id term, Value column, Values& values);
  /// The operands of a fold at one element.
  std::vector<Value> element(Id fold, Value column, Values& values);

 private:
  struct Track {
    Value memory;
    Value row_start;
    Value line_start{};
    /// Null if it is 1.
    Value step{};
  };

  void compute_fixed();

  RowThread& thread_;
  BodyWriter& body_;
  const Graph& graph_;
  const std::set<Id>& terms_;
  std::map<Id, Track> tracks_;
  Values fixed_;
};

/// Whether the term's place in memory changes along a row.
bool moves_along(const FusionGroup& group, Id term);

}  // namespace onepass::detail::inline ir
