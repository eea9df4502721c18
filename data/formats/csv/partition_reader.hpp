// Reads a partition of a file on all cores. A partition is the rows that are in memory at once, and
// is divided into chunks for the threads.
#pragma once

#include "data/formats/csv/chunk.hpp"
#include "data/formats/table_file.hpp"

namespace onepass::detail::inline data::csv {

struct ColumnPlan {
  /// The column's position in the file.
  std::size_t index;
  /// The type that the user gave. A cell that does not fit is an error.
  std::optional<ColumnType> fixed;
  /// The type to use if all cells fit.
  std::optional<ColumnType> preferred;
};

/// Limits the size of chunks: those that are loaded at once hold at most 1 / this of a partition.
inline constexpr int least_chunks_per_thread = 4;

/// Of several errors, throws the first in the file.
HostColumns read_partition(const Context& context, const FilePartition& partition,
                           std::span<const ColumnPlan> plans);

}  // namespace onepass::detail::inline data::csv
