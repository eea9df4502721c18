#pragma once

#include <mpi.h>

#include <onepass/detail/cluster.hpp>

namespace onepass::detail::inline data {

/// A duplicate of the user's communicator, so that onepass's messages never mix with the user's.
class Communicator final : public Cluster {
 public:
  /// MPI counts bytes in an `int`, so long messages go in pieces.
  explicit Communicator(MPI_Comm original, std::size_t piece_bytes = std::size_t{1} << 30);
  Communicator(const Communicator&) = delete;
  Communicator& operator=(const Communicator&) = delete;
  ~Communicator() override;

  [[nodiscard]] int rank() const override { return rank_; }
  [[nodiscard]] int size() const override { return size_; }
  std::vector<std::string> all_gather(std::string bytes) override;

  /// This rank's number among the ranks on its machine. All ranks must call it.
  [[nodiscard]] int local_rank() const;

 private:
  std::vector<std::string> allocate_messages(const std::vector<std::uint64_t>& lengths) const;

  MPI_Comm handle_ = MPI_COMM_NULL;
  std::size_t piece_bytes_;
  int rank_ = 0;
  int size_ = 0;
};

}  // namespace onepass::detail::inline data
