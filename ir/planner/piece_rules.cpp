#include "ir/planner/piece_rules.hpp"

#include <algorithm>
#include <cmath>
#include <map>

namespace onepass::detail::inline ir {

/// The group's edges once it has the term's pieces. Empty if it cannot have them.
std::optional<Edges> PieceRules::edges_with(const DraftGroup& group, const DraftTerm& term,
                                            Edges edges) const {
  const std::vector<Piece> pieces = pieces_of(graph_, term.node, term.origin, term.access);
  if (pieces.empty() || group.inner) return std::nullopt;
  edges.add(pieces, group.shape);
  return edges;
}

/// Whether the readers of a patch should compute the parts that they read. A time step's boundary
/// conditions do, but the next row of a sweep must not.
bool PieceRules::is_worth_forwarding(Id patch, std::span<const Place> places) const {
  // One element of a stencil's result needs ever more elements of each step before it.
  constexpr std::size_t most_copies = 24;
  if (count_copies(patch, places) > most_copies) return false;
  Size all = 0;
  Size read = 0;
  for (const Place place : places) {
    if (place.group != places[0].group) return false;
    const Size count = element_count(at(place).access.first.shape);
    all += count;
    if (at(place).is_read) read += count;
  }
  const Size count = estimates_.count(patch);
  const Size bulk = estimates_.bulk(patch);
  return all - read <= count * 5 / 4 &&
         (2 * read <= bulk || (all <= count * 5 / 4 && 4 * bulk > count));
}

Cut PieceRules::reason_to_store(Id node, std::span<const Place> places) const {
  if (graph_[node].op == Op::patch && !is_worth_forwarding(node, places)) return Cut::written;
  if (graph_[node].op == Op::join && count_copies(node, places) > tuning::most_join_copies)
    return Cut::many_pieces;
  std::map<Id, Edges> by_group;
  for (const Place place : places) {
    const DraftGroup& group = groups_[place.group];
    Edges& edges = by_group.try_emplace(place.group, group.edges).first->second;
    std::optional<Edges> more = edges_with(group, at(place), std::move(edges));
    if (!more) return Cut::pieces_read_otherwise;
    edges = std::move(*more);
    if (edges.cells() > larger(tuning::most_cells, group.edges.cells())) return Cut::many_pieces;
  }
  return Cut::none;
}

Size PieceRules::count_copies(Id node, std::span<const Place> places) const {
  constexpr std::size_t most_boxes = 128;
  std::size_t whole = 0;
  Cost in_boxes = 0;
  for (const Place place : places) {
    const DraftTerm& term = at(place);
    if (term.origin.empty() || places.size() > most_boxes) {
      ++whole;
    } else {
      in_boxes += Cost(distinct_elements(term.access.first));
    }
  }
  return larger(1, whole + Size(in_boxes / Cost(estimates_.count(node)) + 0.5));
}

bool PieceRules::has_room(const DraftGroup& group, const DraftTerm& result) const {
  if (!is_piecewise(graph_[result.node].op))
    return group.edges.cells() <= tuning::most_shared_cells;
  const std::optional<Edges> edges = edges_with(group, result, group.edges);
  return edges && edges->cells() <= tuning::most_shared_cells;
}

}  // namespace onepass::detail::inline ir
