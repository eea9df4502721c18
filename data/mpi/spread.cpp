#include <fmt/format.h>

#include <onepass/detail/gpu_count.hpp>
#include <onepass/error.hpp>
#include <onepass/mpi.hpp>

#include "communicator.hpp"

namespace onepass::mpi {
namespace {

/// Chooses and opens a GPU of this rank's machine. All ranks throw if one has no card that works.
Target local_gpu(detail::Communicator& ranks) {
  const int local_rank = ranks.local_rank();
  Target target;
  std::string problem;
  try {
    target = Target::cuda.device(local_rank % detail::gpu_count());
    synchronize(target);  // Opens the card.
  } catch (const std::exception& error) {
    problem = error.what();
  }
  const std::vector<std::string> problems = ranks.all_gather(problem);
  for (int rank = 0; rank < ranks.size(); ++rank) {
    if (problems[rank].empty()) continue;
    throw DeviceError(fmt::format("spread: rank {} cannot use a GPU: {}", rank, problems[rank]));
  }
  return target;
}

}  // namespace

Dataset spread(const Dataset& dataset, MPI_Comm communicator, const SpreadOptions& options) {
  return spread([&] { return dataset; }, communicator, options);
}

Dataset spread(const std::function<Dataset()>& scan, MPI_Comm communicator,
               const SpreadOptions& options) {
  const auto ranks = std::make_shared<detail::Communicator>(communicator);
  std::vector<Dataset> scanned;
  detail::run_together(ranks, [&] { scanned.push_back(scan()); });
  return detail::spread(options.local_gpu ? scanned[0].to(local_gpu(*ranks)) : scanned[0], ranks);
}

}  // namespace onepass::mpi
