// Kernels that are written by hand, because the kernel IR has no votes of a warp, and no graphs.
#pragma once

#include <algorithm>
#include <string_view>

#include "codegen/cuda/source.hpp"

namespace onepass::detail::inline codegen {

struct Routine {
  /// Each comment begins with the words of the table.
  enum class Kind : std::uint8_t {
    /// (elements, result, rows, length, shift). A block sorts `longest_short_row >> shift` rows,
    /// which are padded to 2^shift elements.
    sort_short_rows,
    /// (elements, counts, length). Adds to the counts of each row, byte of the keys and digit. A
    /// block takes a `counted_tile` of a row.
    count_digits,
    /// (elements, sorted elements, positions, sorted positions, counts, status, length, pass). One
    /// pass of a radix sort, with a block for each `sorted_tile` of a row. The first pass takes no
    /// positions. The last gives them as `int64`, and then no elements. The status starts as zeros:
    /// a word for each pass, and one for each tile and digit.
    sort_by_digit,
    /// (elements, ranks, result, length, ranks for each row, ranks from row to row, counts, pass).
    /// One pass of a radix selection, from the highest byte down, with a block for each
    /// `counted_tile`. The counts start as zeros: one for each rank, pass and digit. A further pass
    /// with a block for each row writes the result.
    select_by_digit,
    /// (the same first six, rows). A thread copies the element whose place in the row is one rank.
    pick_ranks,
    /// (mask, bits, totals, size). Writes a bit for each byte of a `mask_tile`, and after all bits
    /// each tile's count. Adds that to the first total, and to one for every `threads` tiles.
    pack_mask,
    /// (bits, totals, positions), with the same blocks.
    list_positions,
    /// (`Chore`, memory, bytes, argument), with any number of blocks.
    chore,
    /// The fields of `CommandList::Test`, on one thread. Sets the graph's condition that the head's
    /// first word names. That is also false if the head's faults have been claimed.
    test_condition,
  };

  /// The argument is the source of a copy, or the first of the counters.
  enum class Chore : std::uint8_t { copy, clear, set_counters, advance_counters };

  static constexpr int threads = 256;
  static constexpr std::size_t table_words = 8;
  static constexpr std::int64_t digits = 256;
  static constexpr std::int64_t longest_short_row = 4096;
  static constexpr std::int64_t counted_tile = 1 << 15;
  static constexpr std::int64_t most_ranks = 8;
  static constexpr std::int64_t mask_tile = std::int64_t{32} * threads;

  static std::int64_t chore_blocks(std::int64_t bytes) {
    constexpr std::int64_t block_bytes = 16 << 10;
    return std::min<std::int64_t>(1 + (bytes - 1) / block_bytes, 1 << 16);
  }
  [[nodiscard]] std::int64_t sorted_tile() const {
    return std::int64_t{threads} * (size_of(element) == 8 ? 12 : 16);
  }
  [[nodiscard]] bool has_positions() const { return position != DType::bool_; }

  Kind kind;
  // For sorting:
  DType element = DType::bool_;
  /// An unsigned type that holds any position in a row, if those are wanted.
  DType position = DType::bool_;
};

std::string_view name_of(const Routine& routine);
CudaSource cuda_source(const Routine& routine);

}  // namespace onepass::detail::inline codegen
