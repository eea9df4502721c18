// Datasets on several machines. Link `onepass::mpi`.
#pragma once

#include <mpi.h>

#include <onepass/dataset.hpp>

namespace onepass::mpi {

struct SpreadOptions {
  /// Each rank computes on a GPU of its machine. The ranks there take the cards in turn.
  bool local_gpu = false;
};

/// The dataset with its partitions assigned to the ranks, balanced by bytes. All ranks must call
/// this, and then make the same traversals in the same order. Each gets the whole result, with the
/// same bits for any number of ranks, and a failure on one rank is an exception on all.
///
/// The program initialises and finalises MPI. Messages go over a duplicate of the communicator.
ONEPASS_API Dataset spread(const Dataset& dataset, MPI_Comm communicator = MPI_COMM_WORLD,
                           const SpreadOptions& options = {});

/// The same for the dataset that `scan` makes. If that fails on one rank, this throws on all.
ONEPASS_API Dataset spread(const std::function<Dataset()>& scan,
                           MPI_Comm communicator = MPI_COMM_WORLD,
                           const SpreadOptions& options = {});

}  // namespace onepass::mpi
