// Needs the component's header and library, and MPI's. It never starts MPI.
#include <onepass/mpi.hpp>

int main() {
  using namespace onepass;
  Dataset (*volatile linked)(const Dataset&, MPI_Comm, const mpi::SpreadOptions&) = &mpi::spread;
  int is_initialised = 1;
  MPI_Initialized(&is_initialised);
  return linked == nullptr || is_initialised != 0;
}
