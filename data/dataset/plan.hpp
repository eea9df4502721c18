// Cutting the files into partitions, and dealing those to the ranks.
#pragma once

#include "data/dataset/ranks.hpp"
#include "data/dataset/source.hpp"

namespace onepass::detail::inline data::datasets {

struct Partition {
  std::size_t file = 0;
  FilePart part{};
  int owner = 0;
  /// After it, the ranks meet to merge what they have computed.
  bool ends_round = true;
};

/// In the order of their rows, each at most about `memory` bytes when read. How they are cut does
/// not depend on the threads or on the ranks, which all call this.
std::vector<Partition> cut_files(const Source& source, std::span<const WantedColumn> columns,
                                 std::int64_t memory, Ranks& ranks);

/// Gives the ranks about equal bytes: in each round, about `depth` of the largest partition's.
void deal(std::span<Partition> partitions, int ranks, std::int64_t depth);

}  // namespace onepass::detail::inline data::datasets
