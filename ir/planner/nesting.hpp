// How a reduction joins a fusion group: as a loop over the group's rows, or nested inside that
// loop.
#pragma once

#include "ir/planner/draft_group.hpp"
#include "ir/planner/estimates.hpp"

namespace onepass::detail::inline ir {

/// Row-major, without the axes of extent 1.
Layout squeezed(const Sizes& shape);

class Nesting {
 public:
  Nesting(const Graph& graph, const Estimates& estimates, const CostModel& model)
      : graph_(graph), estimates_(estimates), model_(model) {}

  /// The reason why the group cannot loop over the term's rows with no row done twice, or
  /// `Cut::none`.
  [[nodiscard]] Cut fold_obstacle(const DraftGroup& group, const DraftTerm& term) const;

  /// Whether the reduction has a good schedule inside the group's rows.
  [[nodiscard]] bool can_nest(const DraftGroup& group, const DraftTerm& term) const;
  /// Whether nesting it in so many places, which compute so many results, beats storing it.
  [[nodiscard]] bool is_worth_nesting(Id reduction, std::size_t places, Cost evaluations) const;

  /// Whether the term is the same for all rows, and comes from a reduction along the lines of a
  /// matrix whose columns are those rows. `schedule_shared` then reads the matrix once for both.
  [[nodiscard]] bool is_shared_by_rows(const DraftGroup& group, const DraftTerm& term) const;

  /// How often the group would evaluate the term, given what its schedule will reuse.
  [[nodiscard]] Cost times_computed(const DraftGroup& group, const DraftTerm& term) const;

  /// Makes the group loop over the fold's rows, and returns the access to the rows' elements.
  Access start_loop(DraftGroup& group, DraftTerm& term) const;

 private:
  [[nodiscard]] RowKind kind_of(Id reduction) const;
  [[nodiscard]] Access row_starts(const DraftTerm& reduction) const;
  [[nodiscard]] bool keeps_axes(const DraftTerm& reduction) const;

  const Graph& graph_;
  const Estimates& estimates_;
  const CostModel& model_;
};

}  // namespace onepass::detail::inline ir
