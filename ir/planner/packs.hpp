// Fills the packs of a schedule: scratch memory that holds an operand for one block, already
// computed, and in the order in which the register tiles read it.
#pragma once

#include "ir/planner/row_loops.hpp"

namespace onepass::detail::inline ir {

/// The most scratch memory that a task's packs and spilled states take.
Size scratch_bytes(const Nest& nest, const Schedule& schedule);

class PackWriter {
 public:
  /// Reserves the packs of those among `terms`. `start` is the task's first cursor.
  PackWriter(const Task& task, const RowLoopWriter& loops, const Cursor& start,
             const std::set<Id>& terms);

  /// Has a result written while its pack is filled. False if it has no pack with all its elements.
  bool take_store(Id term, Value memory);

  /// Fills the packs that belong inside just these register tiles, and has the cursor read them.
  void fill(Cursor& cursor, const Block& block, std::span<const TileStart> tiles) const;

 private:
  void fill(const Pack& pack, std::size_t depth, Cursor cursor, const Block& block,
            std::span<const TileStart> tiles) const;

  const Task& task_;
  const RowLoopWriter& loops_;
  const Cursor& start_;
  std::map<Id, PackLayout> layouts_;
  std::map<Id, Value> stores_;
};

}  // namespace onepass::detail::inline ir
