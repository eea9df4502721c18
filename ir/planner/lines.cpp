#include "ir/planner/lines.hpp"

#include <algorithm>
#include <map>

#include "ir/planner/mapping.hpp"

namespace onepass::detail::inline ir {
namespace {

/// The first axis with enough lines to share out, unless its elements would come in short runs.
std::optional<std::size_t> line_axis_of(const Sizes& shape) {
  const auto* axis =
      std::ranges::find_if(shape, [](Size extent) { return extent >= tuning::least_lines; });
  if (axis == shape.end()) return std::nullopt;
  const Size run = element_count(Sizes(std::span(axis, shape.end())));
  if (run < element_count(shape) && run < tuning::least_lines_run) return std::nullopt;
  return axis - shape.begin();
}

/// One array's terms in all cells.
struct Uses {
  struct Use {
    const Term& term;
    Size first_line;
    std::optional<Mapping> mapping;
  };

  std::vector<Use> uses;
  Size element_bytes = 0;
  bool writes = false;

  /// The axis of the array that follows the lines, if some cell shows one.
  [[nodiscard]] std::optional<std::size_t> axis_along(std::size_t line_axis) const {
    for (const Use& use : uses) {
      if (!use.mapping) continue;
      const auto walk = std::ranges::find(*use.mapping, line_axis, &AxisWalk::along);
      if (walk != use.mapping->end()) return walk - use.mapping->begin();
    }
    return std::nullopt;
  }

  [[nodiscard]] DraftLineAccess describe(Id array, std::size_t line_axis,
                                         std::optional<std::size_t> axis) const {
    DraftLineAccess access{.array = array, .writes = writes};
    const Sizes& extents = uses[0].term.extents;
    for (const Use& use : uses)
      access.bytes += distinct_elements(use.term.access.first) * element_bytes;
    access.bytes = smaller(access.bytes, uses[0].term.bytes);
    if (!axis) return access;

    access.lines = extents[*axis];
    for (const auto& [term, first_line, mapping] : uses) {
      if (!mapping || includes(term.indexed, *axis)) return access;
      const AxisWalk& walk = (*mapping)[*axis];
      const bool follows = term.access.first.shape[line_axis] == 1
                               ? walk.along == AxisWalk::fixed
                               : walk.along == line_axis && walk.step == 1;
      if (!follows) return access;
      const Size distance = magnitude(walk.start - first_line);
      const Size round_the_end = magnitude(access.lines - distance);
      access.wraps |= round_the_end < distance;
      access.distance = larger(access.distance, smaller(distance, round_the_end));
    }
    access.pitch = row_major_strides(extents)[*axis] * element_bytes;
    return access;
  }
};

}  // namespace

void find_lines(const FusionGroup& group, DraftLaunch& launch) {
  const std::span<const FusionGroup> cells = group.boxes();
  const std::optional<std::size_t> found = line_axis_of(cells[0].shape);
  if (!found || group.graph.contains(Op::store)) return;
  const std::size_t line_axis = *found;
  std::map<Id, Uses> by_array;
  for (std::size_t number = 0; number < cells.size(); ++number) {
    const FusionGroup& cell = cells[number];
    DraftRegion& region = launch.regions[number];
    region.first_line = cell.origin.empty() ? 0 : cell.origin[line_axis];
    region.lines = cell.shape[line_axis];
    region.line_elements = row_major_strides(cell.shape)[line_axis];
    for (Id id = 0; id < cell.graph.size(); ++id) {
      const Term& term = cell.terms[id];
      const bool writes = cell.graph[id].is(role::output);
      if (!writes && (cell.graph[id].op != Op::buffer || term.is_only_named)) continue;
      Uses& uses = by_array[term.array];
      uses.uses.push_back({term, region.first_line, mapping_of(term.access, term.extents)});
      uses.element_bytes = size_of(cell.graph[id].type);
      uses.writes = writes;
    }
  }

  const Uses& result =
      std::ranges::find_if(by_array, [](const auto& each) { return each.second.writes; })->second;
  std::vector<DraftLineAccess> accesses;
  for (const auto& [array, uses] : by_array) {
    std::optional<std::size_t> axis = uses.axis_along(line_axis);
    // An array that is read only at the ends is taken to lie like the result.
    if (!axis && uses.uses[0].term.extents == result.uses[0].term.extents)
      axis = result.axis_along(line_axis);
    accesses.push_back(uses.describe(array, line_axis, axis));
    if (uses.writes && accesses.back().pitch == 0) return;
  }
  launch.lines = group.shape[line_axis];
  launch.line_accesses = std::move(accesses);
}

}  // namespace onepass::detail::inline ir
