// Splitting the files into partitions, and assigning those to the ranks.
#pragma once

#include "data/dataset/ranks.hpp"
#include "data/dataset/source.hpp"

namespace onepass::detail::inline data::datasets {

struct Partition {
  /// An index into `Source::files`.
  std::size_t file = 0;
  FilePartition part{};
  /// The rank that reads and computes the partition.
  int owner = 0;
  /// Whether this is the last of a batch: consecutive partitions, after which the ranks synchronise
  /// and merge their results.
  bool ends_batch = true;
};

/// The partitions in row order, each taking at most about `memory` bytes when read. The boundaries
/// do not depend on the number of threads or ranks. All ranks call this.
std::vector<Partition> partition_files(const Source& source, std::span<const WantedColumn> columns,
                                       std::int64_t memory, Ranks& ranks);

/// Sets `owner` and `ends_batch`, so that the ranks get about equal bytes. In each batch, a rank
/// gets about `depth` times the bytes of the largest partition.
void assign_owners(std::span<Partition> partitions, int ranks, std::int64_t depth);

}  // namespace onepass::detail::inline data::datasets
