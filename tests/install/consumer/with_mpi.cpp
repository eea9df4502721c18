// Needs the component's header and library, and MPI's. It never starts MPI.
#include <onepass/mpi.hpp>

int main() {
  auto* volatile linked = &onepass::mpi::spread;
  int is_initialised = 1;
  MPI_Initialized(&is_initialised);
  return linked == nullptr || is_initialised != 0;
}
