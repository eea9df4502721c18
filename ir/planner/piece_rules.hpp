// When a `patch` or `join` fuses into its users, whose loops are then split at its edges.
#pragma once

#include <optional>

#include "ir/planner/draft_group.hpp"
#include "ir/planner/estimates.hpp"

namespace onepass::detail::inline ir {

class PieceRules {
 public:
  PieceRules(const Graph& graph, const Estimates& estimates, const std::vector<DraftGroup>& groups)
      : graph_(graph), estimates_(estimates), groups_(groups) {}

  /// For a piecewise node that is wanted in these places. `Cut::none` if they should compute it.
  [[nodiscard]] Cut reason_to_store(Id node, std::span<const Place> places) const;
  /// Whether the group keeps few cells if it also stores the term, which need not be piecewise.
  [[nodiscard]] bool has_room(const DraftGroup& group, const DraftTerm& result) const;
  /// How many copies of any node's code its places would make. Boxes share their code, so they
  /// count by their size.
  [[nodiscard]] Size count_copies(Id node, std::span<const Place> places) const;

 private:
  [[nodiscard]] const DraftTerm& at(Place place) const {
    return groups_[place.group].terms[place.term];
  }
  [[nodiscard]] std::optional<Edges> edges_with(const DraftGroup& group, const DraftTerm& term,
                                                Edges edges) const;
  [[nodiscard]] bool is_worth_forwarding(Id patch, std::span<const Place> places) const;

  const Graph& graph_;
  const Estimates& estimates_;
  const std::vector<DraftGroup>& groups_;
};

}  // namespace onepass::detail::inline ir
