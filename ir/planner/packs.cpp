#include "ir/planner/packs.hpp"

#include <algorithm>
#include <ranges>

namespace onepass::detail::inline ir {
namespace {

/// Lays a pack out as [tiles of each axis][indices in a tile or block of each axis], and gives the
/// number of its elements.
Size lay_out(const Nest& nest, const Schedule& schedule, const Pack& pack,
             std::vector<PackLayout::Pitch>& pitches) {
  std::vector<std::size_t> axes = schedule.where([&](const Axis& axis) {
    return (axis.covers & nest.varies(pack.term)) != 0 &&
           (axis.kind != Axis::Kind::parallel || axis.task > 1);
  });
  sort_stably(axes, [&](std::size_t axis) { return axis == pack.dense_axis; });
  Size count = 1;
  bool is_fixed = true;
  for (const std::size_t each : axes | std::views::reverse) {
    const Axis& axis = schedule.axes[each];
    pitches.push_back({each, count, is_fixed});
    count *= axis.span() + (each == pack.dense_axis ? pack.padding : 0);
    is_fixed &= axis.span() == axis.step.size();
  }
  const std::vector<std::size_t> tiled = schedule.where(&Axis::is_tiled);
  for (const std::size_t each : tiled | std::views::drop(pack.level) | std::views::reverse) {
    const auto pitch = std::ranges::find(pitches, each, &PackLayout::Pitch::axis);
    if (pitch == pitches.end() || schedule.axes[each].tiles() == 1) continue;
    pitch->tile = std::exchange(count, count * schedule.axes[each].tiles());
  }
  return count;
}

}  // namespace

Size scratch_bytes(const Nest& nest, const Schedule& schedule) {
  Size slots = 0;
  for (const Pack& pack : schedule.packs) {
    std::vector<PackLayout::Pitch> pitches;
    slots +=
        BodyWriter::slots_for(nest.graph[pack.term].type, lay_out(nest, schedule, pack, pitches));
  }
  for (Id term = 0; term < nest.graph.size() && schedule.spills_states; ++term) {
    if (!nest.folds_rows(term)) continue;
    Builder builder;
    const std::unique_ptr<Reducer> reducer = nest.graph[term].fold() == Fold::dot
                                                 ? plain_sum(nest.graph[term].type, true)
                                                 : reducer_for(nest.graph, term, {});
    for (const Value part : reducer->identity(builder))
      slots += BodyWriter::slots_for(part.type(), TileStates::spilled_cells(schedule));
  }
  return slots * nest_slot_bytes;
}

PackWriter::PackWriter(const Task& task, const RowLoopWriter& loops, const Cursor& start,
                       const std::set<Id>& terms)
    : task_(task), loops_(loops), start_(start) {
  for (const Pack& pack : task.schedule.packs) {
    if (!terms.contains(pack.term)) continue;
    PackLayout& layout = layouts_[pack.term];
    layout.memory = task.body.reserve_scratch(
        task.nest.graph[pack.term].type, lay_out(task.nest, task.schedule, pack, layout.pitches));
  }
}

bool PackWriter::take_store(Id term, Value memory) {
  return layouts_.contains(term) &&
         task_.nest.varies(term) == moving_axes(task_.nest.strides(term)) &&
         stores_.emplace(term, memory).second;
}

void PackWriter::fill(Cursor& cursor, const Block& block, std::span<const TileStart> tiles) const {
  Cursor source = start_;
  std::vector<Id> filled;
  for (const Pack& pack : task_.schedule.packs) {
    if (pack.level != tiles.size() || !layouts_.contains(pack.term)) continue;
    // The threads must be done with the old contents, and with the packs that this one reads.
    const std::vector<Id> below = task_.nest.needed(pack.term);
    if (filled.empty() || std::ranges::find_first_of(below, filled) != below.end())
      task_.builder.statement(Op::barrier);
    fill(pack, 0, source, block, tiles);
    filled.push_back(pack.term);
    source.read_from(pack.term, layouts_.at(pack.term));
    cursor.read_from(pack.term, layouts_.at(pack.term));
  }
  if (!filled.empty()) task_.builder.statement(Op::barrier);
}

void PackWriter::fill(const Pack& pack, std::size_t depth, Cursor cursor, const Block& block,
                      std::span<const TileStart> tiles) const {
  loops_.prepare(cursor, std::array{pack.term});
  if (depth == pack.loops.size()) {
    const PackLayout& layout = layouts_.at(pack.term);
    // All loads come before the first store, so that they are under way together.
    for (const Cursor::Copy copy : cursor.copies(task_.nest.varies(pack.term)))
      cursor.value(pack.term, copy);
    if (stores_.contains(pack.term)) loops_.store_result(cursor, pack.term, stores_.at(pack.term));
    return loops_.store(
        cursor, pack.term, task_.nest.varies(pack.term), layout.memory,
        [&](Cursor::Copy copy) { return cursor.position(layout, pack.term, copy); });
  }
  const std::size_t number = pack.loops[depth].axis;
  const auto walk = [&](const Range& range, Value tile) {
    task_.for_each_step(pack.loops[depth].step, range, [&](Indices indices) {
      indices.tile = tile;
      fill(pack, depth + 1, cursor.at(number, indices), block, tiles);
    });
  };
  const Axis& axis = task_.schedule.axes[number];
  if (!axis.is_tiled()) return walk(block.box[number], {});

  const auto walk_tile = [&](const TileStart& tile) {
    const Size size = axis.step.size();
    walk({tile.first, tile.first + task_.number(size), tile.first, size}, tile.number);
  };
  const std::vector<std::size_t> tiled = task_.schedule.where(&Axis::is_tiled);
  const auto level = static_cast<std::size_t>(std::ranges::find(tiled, number) - tiled.begin());
  level < tiles.size() ? walk_tile(tiles[level]) : task_.for_each_tile(number, walk_tile);
}

}  // namespace onepass::detail::inline ir
