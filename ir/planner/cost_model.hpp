// What the planner knows about a target, and the constants that its choices are tuned by.
#pragma once

#include <cstdint>

#include "ir/core/symbolic.hpp"

namespace onepass::detail::inline ir {

/// How a target runs the threads of a subgroup.
enum class Parallelism : std::uint8_t {
  /// It has no subgroups.
  serial,
  /// As the lanes of a vector, on a few cores with caches.
  simd,
  /// As threads among very many, whose neighbours should read neighbours.
  simt,
};

struct CostModel {
  /// False gives each operation its own launch, and leaves the IR unoptimised.
  bool fuses = true;
  Parallelism parallelism = Parallelism::serial;
  /// Whether a launch has rows, so that the outer coordinates are computed once for each row.
  /// Otherwise its height is 1, and every element computes all its coordinates.
  bool has_rows = true;
  /// How many tasks run at once, on a target whose tasks are large. No reducing axis is split by
  /// it.
  int threads = 1;
  /// The size of a register, and how many a subgroup of SIMD lanes or one SIMT thread may use.
  int register_bytes = 16;
  int registers = 16;
  /// The fast memory that one task may fill with packed operands.
  std::int64_t scratch_bytes = 0;
  /// For handing values from one elementwise stage to the next.
  std::uint32_t max_scratch_slots = 0;
  /// The most threads that share scratch memory, if that can hold whole rows of a reduction.
  /// Otherwise 0.
  std::int64_t scratch_lanes = 0;
  /// The longest row for one subgroup to keep to itself, unless there are `enough_rows` to keep the
  /// target busy. Longer rows are better cut into pieces.
  std::int64_t longest_held_row = 0;
  std::int64_t enough_rows = 32;
  /// About how often a task uses each element of a packed operand.
  std::int64_t pack_reuse = 1;
  /// For tests. Unless 0, it seeds a random choice among the legal schedules.
  std::uint64_t schedule_seed = 0;

  /// The most rows whose states of up to four doubles fit in one task's scratch memory.
  [[nodiscard]] std::int64_t most_scratch_rows() const { return scratch_bytes / 32; }
};

/// Costs are in the rough cycles of `Function::cost`.
namespace tuning {

// Code.

/// Shorter rows would not fill a vector.
inline constexpr std::int64_t least_row = 16;
/// From this many elements on, a launch gets code of its own for a tiny extent or stride.
inline constexpr std::int64_t least_specialised = 1 << 14;
/// The longest stride that whole loads and shuffles serve.
inline constexpr std::int64_t tiny_stride = 4;
inline bool is_tiny_stride(Size stride) { return stride >= -1 && stride <= tiny_stride; }
/// Axes up to this long, in all, are unrolled if that saves work.
inline constexpr std::int64_t short_axis = 8;
/// A tiled nest unrolls the innermost axes of its rows up to so many elements: a filter of 3 x 3.
inline constexpr std::int64_t short_row = 9;
/// The most that the unrolled copies of a loop's body may cost.
inline constexpr std::int64_t unrolled_cost = 400;
/// An element that costs more keeps a thread busy without unrolling.
inline constexpr std::int64_t heavy_element = 64;

// What is stored.

/// A trip through memory, and one more launch.
inline constexpr double store_cost = 24;
inline constexpr double launch_cost = 1 << 18;
/// So many values for pairs of points leave a core's cache, and may not even fit in memory.
inline constexpr std::int64_t least_pairs = 1 << 17;
inline constexpr double pair_store_cost = 8 * store_cost;
/// An array with more elements than this, and many more than its inputs, is never stored unasked.
inline constexpr std::int64_t vast = 1 << 27;
/// A value that costs this much waits in scratch memory from one loop over a row to the next.
inline constexpr std::int64_t least_kept_cost = 12;
/// Each level of reductions goes over the row again, and may repeat the work of earlier levels.
inline constexpr int max_reduction_depth = 3;
/// A longer reduction does so much work for each result that storing the results costs nothing.
inline constexpr std::int64_t longest_nested = 1024;
/// Longer columns fall out of cache before the loop comes back to them.
inline constexpr std::int64_t short_column = 64;

// Rows.

inline constexpr std::int64_t cache_line_bytes = 64;
/// The elements of a piece on a core.
inline constexpr std::int64_t piece_length = 1 << 15;
/// The lines of a piece of a column, unless there are so many columns that they need no pieces.
inline constexpr std::int64_t column_piece = 256;
inline constexpr std::int64_t enough_columns = 1 << 18;
/// More pieces would take long to merge. Those that each hold all columns of a matrix are fewer.
inline constexpr std::int64_t most_pieces = 1024;
inline constexpr std::int64_t most_wide_pieces = 128;
inline constexpr std::int64_t most_pipelined_rows = 64;
/// Each piece of a scan folds the totals of all those before it.
inline constexpr std::int64_t most_scan_pieces = 512;
/// How many rows of a matrix the prefetchers can follow at once, and how many columns they need to
/// get going. They follow only one stream in each page.
inline constexpr std::int64_t streams = 8;
inline constexpr std::int64_t wide_row = 4096;
/// The bytes of a few rows that stay in the nearest cache.
inline constexpr std::int64_t near_bytes = 16 << 10;
inline constexpr int warp = 32;
/// What a GPU thread asks for before it needs any, and the fewest elements of its piece.
inline constexpr int loads_under_way = 4;
inline constexpr std::int64_t least_thread_steps = 32;
/// So many threads keep a large GPU busy.
inline constexpr std::int64_t busy_threads = 1 << 18;

/// A GPU block takes a stencil patch by patch if its rows are so long, and it has so many elements.
/// Shorter rows lie in one tile anyway, and fewer patches would leave the card idle.
inline constexpr std::int64_t least_patch_width = 96;
inline constexpr std::int64_t least_patched = 1 << 20;
/// The least that a GPU moves to or from memory.
inline constexpr std::int64_t sector_bytes = 32;
/// With fewer rows side by side, a tile of a scan takes only a sector of them. It is then longer,
/// so that fewer tiles wait for each other.
inline constexpr std::int64_t many_scanned_rows = 512;
/// A tile of windows gives up rows for length until it is so many windows long.
inline constexpr std::int64_t windows_in_tile = 4;

// Pieces and writes.

/// A GPU thread that takes so many indices in order needs as long as a few more launches do. Each
/// further index takes as long as clearing and reading a table of so many bins.
inline constexpr std::int64_t most_serial_indices = 64;
inline constexpr std::int64_t bins_for_index = 1 << 14;
/// The most cells that piecewise terms may cut a group into, unless one has that many pieces alone.
inline constexpr double most_cells = 256;
/// A group with more takes on no other results, whose code each cell would repeat.
inline constexpr double most_shared_cells = 32;
/// A join that is read in more ways is stored, since its cells would differ in their code.
inline constexpr std::size_t most_join_copies = 9;
/// A cell that is so many times smaller than the largest uses the same loops, and so the same code.
inline constexpr std::int64_t thin_cell = 8;
/// A smaller array is copied faster than one more launch could spare it that.
inline constexpr std::int64_t least_write_in_place = 1 << 14;
/// The scalar loop of a `put` computes values that cost no more.
inline constexpr std::int64_t most_scattered_cost = 8;
/// So many lines can be shared out among threads, and tiled in time.
inline constexpr std::int64_t least_lines = 16;
/// If other axes lie outside the lines, all lines together need so many elements in a row.
inline constexpr std::int64_t least_lines_run = 1024;

// Strips.

/// A strip has so many lines for each that its neighbour computes again.
inline constexpr std::int64_t lines_for_each_of_halo = 6;
/// Its temporaries may take so many times a task's scratch memory, which a shared cache still
/// holds.
inline constexpr std::int64_t largest_strip = 8;
/// With fewer, the whole temporaries stay in cache anyway.
inline constexpr std::int64_t least_strips = 8;

// Tiles.

/// A nest is bound by arithmetic if it has this many times the elements of its largest array.
inline constexpr std::int64_t least_reuse = 4;
/// The steps of a reduction that one cache block covers.
inline constexpr std::int64_t block_steps = 256;
/// The most results of one task, whose states wait in scratch memory from block to block.
inline constexpr std::int64_t task_results = 1 << 19;
/// From this extent on, the overlap of an axis's last tile is ignored, so one kernel serves.
inline constexpr std::int64_t long_axis = 192;
/// So many independent operations hide the latency of one.
inline constexpr double operations_in_flight = 8;
/// The copies along one axis of a register tile, and the registers that the tile leaves free.
inline constexpr std::int64_t most_unrolled = 8;
inline constexpr double spare_registers = 2;
/// In vector operations: a load beside arithmetic, one trip of a loop, one lane's load or store,
/// and one vector's way into a pack.
inline constexpr double load_cost = 0.25;
inline constexpr double loop_overhead = 2;
inline constexpr double lane_access_cost = 3;
inline constexpr double pack_cost = 4;
inline constexpr double operations_in_cycle = 4;
inline constexpr std::int64_t most_tiled_pieces = 64;
/// With this many results, a core needs no pieces.
inline constexpr std::int64_t enough_results = 256;

}  // namespace tuning

/// Whether copying so many elements, in a launch of its own, costs little beside copying the whole.
inline bool is_small_part(Size part, Size whole) { return whole >= 1 << 14 && part <= whole / 16; }
}  // namespace onepass::detail::inline ir
