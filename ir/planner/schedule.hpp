// Who does which part of a reduction or scan. The choice depends on shapes and strides alone, so
// the order of the arithmetic is the same on any number of threads.
#pragma once

#include <cstdint>

#include "ir/core/types.hpp"

namespace onepass::detail::inline ir {

/// A *row* is all the elements that fold into one result. It has `lines` of `width` elements.
struct RowWork {
  enum class Kind : std::uint8_t { unordered, ordered, scan };

  Kind kind = Kind::unordered;
  std::int64_t rows = 1;
  std::int64_t width = 1;
  std::int64_t lines = 1;
  /// How many rows lie side by side in the largest input, with neighbouring elements.
  std::int64_t neighbours = 1;
  /// From one element of a line to the next, in that input.
  std::int64_t step_bytes = 0;
  /// Whether merging two states takes much longer than taking in an element.
  bool merges_slowly = false;
  /// Whether each row is gone over several times.
  bool has_many_loops = false;
  /// False if a row must stay with one subgroup, in one launch.
  bool may_split = true;

  [[nodiscard]] std::int64_t length() const { return width * lines; }
};

struct Schedule {
  /// How many threads share a piece of a row. With 0 each has its own, and neighbouring threads
  /// take neighbouring rows.
  int subgroup = 0;
  /// So many subgroups, with neighbouring rows, are the launch's width. Neighbouring threads then
  /// belong to neighbouring subgroups.
  std::int64_t coalesced_rows = 1;
  /// How many elements a thread reads before it uses the first.
  int unroll = 1;
  std::int64_t width = 1;
  std::int64_t lines = 1;
  std::int64_t piece_width = 1;
  std::int64_t piece_lines = 1;
  /// Unless 0, a piece is done in chunks of this many elements, with its state in memory between.
  std::int64_t chunk_width = 0;
  /// If more than 1, a subgroup takes so many rows, and makes its loops over them overlap.
  std::int64_t rows_in_turn = 1;

  [[nodiscard]] std::int64_t pieces_in_line() const { return ceil_divide(width, piece_width); }
  [[nodiscard]] std::int64_t pieces() const {
    return pieces_in_line() * ceil_divide(lines, piece_lines);
  }
  [[nodiscard]] std::int64_t chunks_in_line() const {
    return ceil_divide(piece_width, chunk_width);
  }
  [[nodiscard]] std::int64_t chunks() const {
    return chunk_width > 0 ? piece_lines * chunks_in_line() : 1;
  }
};

/// One thread for each row, from its first element to its last.
Schedule schedule_in_order(const RowWork& work);
/// For a few cores, each with vector lanes and caches.
Schedule schedule_for_cores(const RowWork& work);
/// For very many threads, whose neighbours should read neighbours.
Schedule schedule_for_warps(const RowWork& work);

}  // namespace onepass::detail::inline ir
