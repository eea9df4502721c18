#include "ir/planner/schedule.hpp"

#include <algorithm>
#include <bit>

#include "ir/kernel/kernel.hpp"

namespace onepass::detail::inline ir {
namespace {

using enum RowWork::Kind;

/// Each piece of a scan folds the totals of all those before it.
constexpr std::int64_t most_scan_pieces = 512;

/// Cuts rows into at most about `most` pieces, of at least about `least` elements.
void split(Schedule& schedule, const RowWork& work, std::int64_t least, std::int64_t most) {
  if (!work.may_split || work.kind == ordered) return;
  if (work.kind == scan) most = std::min(most, most_scan_pieces);
  const std::int64_t length = std::max(least, ceil_divide(work.length(), most));
  const std::int64_t whole_steps = std::max(32, schedule.subgroup * schedule.unroll);
  const std::int64_t in_line = ceil_divide(work.width, length);
  schedule.piece_width =
      std::min(work.width, round_up(ceil_divide(work.width, in_line), whole_steps));
  schedule.piece_lines = std::clamp<std::int64_t>(length / work.width, 1, work.lines);
}

constexpr std::int64_t warp = 32;
constexpr std::int64_t block = subgroup_block_threads;

/// For columns: a block reads a few lines of the matrix at each step, and as much of each as it
/// can.
void coalesce_subgroups(Schedule& schedule, const RowWork& work) {
  // Rows that cannot be cut get their threads from larger subgroups, and still fill a sector of
  // floats.
  const std::int64_t columns = std::min(work.neighbours, work.may_split ? warp : 8);
  const std::int64_t lanes = work.width < 2 * block ? 8 : block / columns;
  schedule.subgroup = static_cast<int>(std::bit_floor<std::uint64_t>(lanes));
  schedule.coalesced_rows = std::min(block / schedule.subgroup / columns * columns, work.rows);
}

}  // namespace

Schedule schedule_in_order(const RowWork& work) {
  return {.width = work.width,
          .lines = work.lines,
          .piece_width = work.width,
          .piece_lines = work.lines};
}

Schedule schedule_for_cores(const RowWork& work) {
  constexpr std::int64_t lanes = 16;
  constexpr std::int64_t cache_line = 64;
  constexpr std::int64_t piece_length = 1 << 15;
  Schedule schedule = schedule_in_order(work);

  const bool is_column = work.step_bytes >= cache_line;
  const bool is_short = work.width < lanes / 2 || (work.width < lanes && work.rows >= lanes);
  if (!is_short && work.neighbours < (is_column ? lanes : 4 * lanes)) {
    const bool goes_alone = work.kind == ordered || work.merges_slowly;
    const std::int64_t subgroup = work.kind == scan || work.width < 2 * lanes ? lanes / 2
                                  : work.width < 16 * lanes                   ? lanes
                                                                              : 2 * lanes;
    schedule.subgroup = goes_alone ? 1 : static_cast<int>(subgroup);
    // One row is read while the one before is worked on, and the one before that is written.
    if (work.has_many_loops && work.lines == 1 && work.width >= 16 * lanes && work.rows >= 256 &&
        work.rows * work.width >= 32 * piece_length) {
      schedule.rows_in_turn = std::min<std::int64_t>(work.rows / 8, 64);
    }
    // The rows of a narrow matrix's columns share cache lines, which should last for them all.
    const std::int64_t sharing = std::min(work.neighbours, lanes);
    if (work.length() > 2 * piece_length && (work.rows < 256 || sharing > 1))
      split(schedule, work, piece_length / sharing, 2048 * sharing);
    return schedule;
  }

  const bool fits_cache = work.rows * work.length() <= 8 * piece_length;
  if (fits_cache || !work.may_split) return schedule;
  if (work.length() >= 512 && work.rows < (is_column && work.kind != scan ? 1 << 18 : 4096))
    split(schedule, work, 256, 1024);
  // Walking down a whole column would defeat the prefetchers. They can follow a few rows at once.
  constexpr std::int64_t streams = 8;
  const std::int64_t chunk = std::max(streams, (16 << 10) / std::max(work.step_bytes, cache_line));
  if (is_column && work.length() > 2 * streams && chunk < schedule.piece_width)
    schedule.chunk_width = chunk;
  return schedule;
}

Schedule schedule_for_warps(const RowWork& work) {
  constexpr std::int64_t busy_threads = 1 << 18;
  Schedule schedule = schedule_in_order(work);
  schedule.unroll = 4;

  const bool has_enough_rows = work.rows >= busy_threads / 16 || work.length() <= block ||
                               (work.may_split && (work.kind == scan || work.width < 2 * warp));
  const bool goes_across =
      work.kind == ordered || work.width < 8 || (work.neighbours >= warp && has_enough_rows);
  if (!goes_across && work.kind == unordered && work.neighbours > 1 && work.width >= 2 * warp) {
    coalesce_subgroups(schedule, work);
  } else if (!goes_across) {
    const bool is_long = work.width >= (work.rows < busy_threads / warp ? 4 : 16) * block;
    schedule.subgroup = static_cast<int>(is_long ? block : work.width >= 2 * warp ? warp : 8);
  }
  const std::int64_t threads = std::max(schedule.subgroup, 1);
  const std::int64_t least = 32 * threads;
  if (work.length() <= (goes_across ? 8 : 2) * least || work.rows * threads >= busy_threads)
    return schedule;
  // Small elements need more loads to keep as many bytes under way.
  if (work.kind == unordered && work.may_split && work.width >= least && work.step_bytes > 0)
    schedule.unroll = work.step_bytes <= 2 ? 16 : work.step_bytes <= 4 ? 8 : 4;
  split(schedule, work, least, busy_threads / (work.rows * threads));
  return schedule;
}

}  // namespace onepass::detail::inline ir
