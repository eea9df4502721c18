#include "ranks.hpp"

#include <cstdlib>
#include <exception>
#include <stdexcept>

#ifdef EXAMPLES_HAVE_MPI
#include <onepass/mpi.hpp>
#endif

using namespace onepass;

namespace {

/// Launchers set one of these.
bool is_launched() {
  return std::getenv("PMIX_RANK") != nullptr || std::getenv("PMI_RANK") != nullptr;
}

}  // namespace

#ifdef EXAMPLES_HAVE_MPI

Ranks::Ranks() {
  if (!is_launched()) return;
  int level = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &level);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
}

// A rank that has failed alone would wait here for the others, while they wait for it elsewhere.
// If it just exits, mpirun ends them.
Ranks::~Ranks() {
  if (is_launched() && std::uncaught_exceptions() == 0) MPI_Finalize();
}

void Ranks::wait_for_all() const {
  if (is_launched()) MPI_Barrier(MPI_COMM_WORLD);
}

Dataset Ranks::spread(const std::function<Dataset()>& scan, Target target) const {
  if (!is_launched()) return scan().to(target);
  return mpi::spread([&] { return scan().to(target); }, MPI_COMM_WORLD,
                     {.local_gpu = target == Target::cuda});
}

#else

Ranks::Ranks() {
  if (!is_launched()) return;
  throw std::runtime_error("this build has no MPI; run it alone, or build with -DONEPASS_MPI=ON");
}

Ranks::~Ranks() = default;

void Ranks::wait_for_all() const {}

Dataset Ranks::spread(const std::function<Dataset()>& scan, Target target) const {
  return scan().to(target);
}

#endif
