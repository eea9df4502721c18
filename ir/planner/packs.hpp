// Fills the packs of a schedule: scratch memory that holds an operand for one block, already
// computed, and in the order in which the register tiles read it.
#pragma once

#include "ir/planner/row_loops.hpp"

namespace onepass::detail::inline ir {

/// The scratch memory that the pack takes.
std::int64_t pack_bytes(const Nest& nest, const Schedule& schedule, const Pack& pack);

class PackWriter {
 public:
  /// Reserves the packs of those among `terms`. `start` is the task's first cursor.
  PackWriter(const Task& task, const RowLoopWriter& loops, const Cursor& start,
             const std::set<Id>& terms);

  /// Fills the packs that belong inside just these register tiles, and has the cursor read them.
  void fill(Cursor& cursor, const Block& block, std::span<const TileStart> tiles) const;

 private:
  void fill(const Pack& pack, std::size_t depth, Cursor cursor, const Block& block,
            std::span<const TileStart> tiles) const;

  const Task& task_;
  const RowLoopWriter& loops_;
  const Cursor& start_;
  std::map<Id, PackLayout> layouts_;
};

}  // namespace onepass::detail::inline ir
