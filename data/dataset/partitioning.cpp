#include "data/dataset/partitioning.hpp"

#include <algorithm>
#include <set>

#include "data/dataset/message.hpp"
#include "runtime/support/threads.hpp"

namespace onepass::detail::inline data::datasets {
namespace {

/// Formats reserve scratch memory for each thread. They are told this fixed number of threads, so
/// that the partition boundaries do not depend on the real one.
constexpr int usual_threads = 8;

std::int64_t weight_of(const Partition& partition) {
  return std::max<std::int64_t>(partition.part.bytes, 1);
}

/// Assigns the largest partition first, each to the rank with the fewest bytes in this batch. A tie
/// goes to the rank with the fewest in `totals`, which counts all batches so far.
void assign_batch(std::span<Partition> batch, std::vector<std::int64_t>& totals) {
  std::set<std::pair<std::int64_t, std::size_t>> by_size;
  for (std::size_t i = 0; i < batch.size(); ++i) by_size.emplace(-weight_of(batch[i]), i);
  std::set<std::tuple<std::int64_t, std::int64_t, int>> by_load;
  for (int rank = 0; rank < std::ssize(totals); ++rank) by_load.emplace(0, totals[rank], rank);
  for (const auto& [key, i] : by_size) {
    const auto [load, total, rank] = by_load.extract(by_load.begin()).value();
    batch[i].owner = rank;
    batch[i].ends_batch = i + 1 == batch.size();
    totals[rank] += weight_of(batch[i]);
    by_load.emplace(load + weight_of(batch[i]), totals[rank], rank);
  }
}

}  // namespace

// Finding where rows start may take reading the whole file, so the ranks divide the files up.
std::vector<Partition> partition_files(const Source& source, std::span<const WantedColumn> columns,
                                       std::int64_t memory, Ranks& ranks) {
  const std::size_t step = ranks.size;
  const std::vector<std::string> messages = ranks.all_gather([&] {
    std::vector<std::vector<FilePartition>> parts((source.files.size() + step - 1 - ranks.rank) /
                                                  step);
    for_each_file(parts.size(), [&](std::size_t i) {
      const SourceFile& file = source.files[ranks.rank + i * step];
      assuming_threads(usual_threads, [&] { parts[i] = file.table->partitions(columns, memory); });
    });
    std::string message;
    for (const std::vector<FilePartition>& of_file : parts) {
      put(message, of_file.size());
      for (const FilePartition& part : of_file) put(message, part);
    }
    return message;
  });
  std::vector<MessageReader> readers(messages.begin(), messages.end());
  std::vector<Partition> partitions;
  for (std::size_t file = 0; file < source.files.size(); ++file) {
    MessageReader& reader = readers[file % step];
    for (auto left = reader.take<std::size_t>(); left > 0; --left)
      partitions.push_back({file, reader.take<FilePartition>()});
  }
  return partitions;
}

void assign_owners(std::span<Partition> partitions, int ranks, std::int64_t depth) {
  if (ranks == 1) return;
  const std::int64_t largest = weight_of(std::ranges::max(partitions, {}, weight_of));
  std::vector<std::int64_t> totals(ranks, 0);
  while (!partitions.empty()) {
    std::size_t count = 0;
    for (std::int64_t room = ranks * depth * largest;
         count < partitions.size() && weight_of(partitions[count]) <= room; ++count) {
      room -= weight_of(partitions[count]);
    }
    assign_batch(partitions.first(count), totals);
    partitions = partitions.subspan(count);
  }
}

}  // namespace onepass::detail::inline data::datasets
