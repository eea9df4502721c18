// All that a dataset needs to know of several processes that work together.
#pragma once

#include <memory>
#include <onepass/dataset.hpp>
#include <string>
#include <vector>

namespace onepass::detail::inline data {

/// The ranks that share a dataset. Used only on the thread that starts a traversal.
class ONEPASS_API Cluster {
 public:
  virtual ~Cluster() = default;

  [[nodiscard]] virtual int rank() const = 0;
  [[nodiscard]] virtual int size() const = 0;
  /// Waits for all ranks, and gives each one's bytes in rank order. They may be empty, or as long
  /// as one column of a partition.
  virtual std::vector<std::string> all_gather(std::string bytes) = 0;
};

/// The dataset with its partitions assigned to the ranks; this rank computes its own on `target`.
/// This call does not communicate. All ranks must then make the same traversals in the same order.
///
/// - `compute` and `collect` give every rank the whole result.
/// - `write_csv` and `write_hdf5` make one file, which rank 0 writes.
/// - `partitions` gives each rank its own.
/// - Progress is reported on rank 0.
/// - A failure in a traversal is thrown on every rank.
[[nodiscard]] ONEPASS_API Dataset spread(const Dataset& dataset, std::shared_ptr<Cluster> cluster,
                                         Target target);
/// The same, on the dataset's own target.
[[nodiscard]] ONEPASS_API Dataset spread(const Dataset& dataset, std::shared_ptr<Cluster> cluster);

/// Runs `work` on each rank. If it throws on one, this throws on all.
ONEPASS_API void run_together(std::shared_ptr<Cluster> cluster, const std::function<void()>& work);

}  // namespace onepass::detail::inline data
