#include "ir/planner/cells.hpp"

#include <algorithm>
#include <optional>

namespace onepass::detail::inline ir {
namespace {

/// A plane that cuts a box in two.
struct Plane {
  std::size_t axis;
  Size position;
};

Size origin_along(const Term& term, std::size_t axis) {
  return term.origin.empty() ? 0 : term.origin[axis];
}

class CellSplitter {
 public:
  explicit CellSplitter(const FusionGroup& group)
      : group_(group), graph_(group.graph), copies_(graph_.size(), no_id), chosen_(graph_.size()) {}

  /// The cells of a box that give these results.
  void split(std::span<const Id> results, const Sizes& origin, const Sizes& shape,
             std::vector<FusionGroup>& cells) {
    for (std::vector<std::pair<Sizes, Sizes>> boxes{{origin, shape}}; !boxes.empty();) {
      std::tie(origin_, shape_) = std::move(boxes.back());
      boxes.pop_back();
      const std::optional<Plane> plane = find_terms(results);
      if (!plane) cells.push_back(make_cell());
      for (const Id term : needed_) copies_[term] = no_id;
      if (!plane) continue;

      const auto [axis, position] = *plane;
      auto& [upper_origin, upper_shape] = boxes.emplace_back(origin_, shape_);
      shape_[axis] = position - origin_[axis];
      upper_origin[axis] = position;
      upper_shape[axis] -= shape_[axis];
      boxes.emplace_back(origin_, shape_);
    }
  }

 private:
  [[nodiscard]] bool misses(const Term& term) const {
    for (std::size_t axis = 0; axis < shape_.size(); ++axis) {
      const Size begin = origin_along(term, axis);
      if (begin >= origin_[axis] + shape_[axis] ||
          begin + term.access.first.shape[axis] <= origin_[axis])
        return true;
    }
    return false;
  }

  /// A face of the term's box that runs through the current one. Outer axes go first, which keeps
  /// rows long.
  [[nodiscard]] std::optional<Plane> face_inside(const Term& term) const {
    for (std::size_t axis = 0; axis < shape_.size(); ++axis) {
      const Size begin = origin_along(term, axis);
      for (const Size face : {begin, begin + term.access.first.shape[axis]}) {
        if (face > origin_[axis] && face < origin_[axis] + shape_[axis]) return Plane{axis, face};
      }
    }
    return std::nullopt;
  }

  /// The operand of a piecewise term that holds the first corner of the current box, or for a
  /// `patch` the values if they reach into the box at all.
  [[nodiscard]] Id choose(Id term) const {
    const std::span<const Id> operands = graph_.operands(term);
    if (graph_[term].op == Op::patch)
      return misses(group_.terms[operands.back()]) ? operands.front() : operands.back();
    const auto starts_in_time = [&](Id operand) {
      const Sizes& origin = group_.terms[operand].origin;
      return std::ranges::equal(origin, std::span(origin_.begin(), origin.size()),
                                std::less_equal());
    };
    return *std::prev(std::ranges::partition_point(operands, starts_in_time));
  }

  /// Collects the terms that the current box needs, or gives a plane at which it must be cut first.
  std::optional<Plane> find_terms(std::span<const Id> results) {
    needed_.clear();
    const auto need = [&](Id term) {
      if (std::exchange(copies_[term], 0) == no_id) needed_.push_back(term);
    };
    std::ranges::for_each(results, need);
    // NOLINTNEXTLINE(modernize-loop-convert): the list grows on the way.
    for (std::size_t next = 0; next < needed_.size(); ++next) {
      const Id term = needed_[next];
      if (!is_piecewise(graph_[term].op)) {
        std::ranges::for_each(graph_.operands(term), need);
        continue;
      }
      chosen_[term] = choose(term);
      if (const std::optional<Plane> plane = face_inside(group_.terms[chosen_[term]])) return plane;
      need(chosen_[term]);
    }
    return std::nullopt;
  }

  FusionGroup make_cell() {
    FusionGroup cell{.shape = shape_, .origin = origin_};
    std::ranges::sort(needed_);
    cell.terms.reserve(needed_.size());
    std::vector<Id> operands;
    for (const Id term : needed_) {
      GraphNode node = graph_[term];
      operands.clear();
      if (is_piecewise(node.op) && !node.is(role::output) &&
          graph_[chosen_[term]].type == node.type) {
        copies_[term] = copies_[chosen_[term]];
        continue;
      }
      if (is_piecewise(node.op)) {
        operands.push_back(copies_[chosen_[term]]);
        node = {Op::cast, node.type, node.roles};
      } else {
        for (const Id operand : graph_.operands(term)) operands.push_back(copies_[operand]);
      }
      copies_[term] = cell.graph.add(node, operands, {}, {}, graph_.callee_of(term));

      Term& copy = cell.terms.emplace_back(group_.terms[term]);
      Layout& layout = copy.access.first;
      for (std::size_t axis = 0; axis < shape_.size(); ++axis) {
        layout.offset += (origin_[axis] - origin_along(copy, axis)) * layout.strides[axis];
        if (shape_[axis] == 1) layout.strides[axis] = 0;
      }
      layout.shape = shape_;
      copy.origin = origin_;
    }
    return cell;
  }

  const FusionGroup& group_;
  const Graph& graph_;
  // The current box, and the terms that it needs.
  Sizes origin_;
  Sizes shape_;
  std::vector<Id> needed_;
  // By term: its place in the cell, and the operand that it stands for there.
  std::vector<Id> copies_;
  std::vector<Id> chosen_;
};

std::vector<Id> results_of(const FusionGroup& group) {
  std::vector<Id> results;
  for (Id term = 0; term < group.graph.size(); ++term) {
    if (group.graph[term].is(role::output)) results.push_back(term);
  }
  return results;
}

}  // namespace

void split_into_cells(FusionGroup& group) {
  if (!group.graph.contains(Op::patch) && !group.graph.contains(Op::join)) return;
  CellSplitter(group).split(results_of(group), Sizes::zeros(group.shape.size()), group.shape,
                            group.cells);
}

bool is_unchanged(const FusionGroup& cell, Id result) {
  Id source = result;
  while (cell.graph[source].op == Op::cast && cell.graph[source].type == cell.graph[result].type)
    source = cell.graph.operands(source)[0];
  return cell.graph[source].op == Op::buffer &&
         cell.terms[source].array == cell.terms[result].base &&
         cell.terms[source].access == cell.terms[result].access;
}

void drop_unchanged(FusionGroup& group, Id array) {
  std::vector<FusionGroup> cells;
  for (FusionGroup& cell : group.cells) {
    std::vector<Id> results = results_of(cell);
    const auto dropped = std::ranges::find_if(results, [&](Id result) {
      return cell.terms[result].array == array && is_unchanged(cell, result);
    });
    if (dropped == results.end()) {
      cells.push_back(std::move(cell));
      continue;
    }
    cell.graph.remove_role(*dropped, role::output);
    results.erase(dropped);
    if (!results.empty()) CellSplitter(cell).split(results, cell.origin, cell.shape, cells);
  }
  group.cells = std::move(cells);
}

void put_largest_first(std::vector<FusionGroup>& cells) {
  const auto count = [](const FusionGroup& cell) { return element_count(cell.shape); };
  if (!cells.empty()) std::iter_swap(cells.begin(), std::ranges::max_element(cells, {}, count));
}

}  // namespace onepass::detail::inline ir
