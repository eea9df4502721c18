#include "communicator.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <onepass/error.hpp>

namespace onepass::detail::inline data {
namespace {

void check(int status, const char* call) {
  if (status == MPI_SUCCESS) return;
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  MPI_Error_string(status, text.data(), &length);
  throw IoError(fmt::format(
      "mpi: {} failed with {}; check that all ranks are running and make the same calls", call,
      text.data()));
}

bool is_finalised() {
  int answer = 0;
  MPI_Finalized(&answer);
  return answer != 0;
}

/// Throws unless this thread may call MPI now. MPI itself would abort the program.
void require_running() {
  int is_initialised = 0;
  MPI_Initialized(&is_initialised);
  if (is_initialised == 0) {
    throw ValueError("mpi: MPI has not been initialised; call MPI_Init_thread first");
  }
  if (is_finalised()) {
    throw ValueError("mpi: MPI has been finalised; finish with the dataset before MPI_Finalize");
  }
  int level = 0, is_main_thread = 0;
  MPI_Query_thread(&level);
  MPI_Is_thread_main(&is_main_thread);
  if (level < MPI_THREAD_SERIALIZED && is_main_thread == 0) {
    throw ValueError(
        "mpi: only the thread that initialised MPI may use a spread dataset; call from there, or "
        "ask MPI_Init_thread for MPI_THREAD_SERIALIZED");
  }
}

}  // namespace

Communicator::Communicator(MPI_Comm original, std::size_t piece_bytes) : piece_bytes_(piece_bytes) {
  require_running();
  if (original == MPI_COMM_NULL) {
    throw ValueError("mpi: the communicator is MPI_COMM_NULL; call spread only on its members");
  }
  int joins_two_groups = 0;
  check(MPI_Comm_test_inter(original, &joins_two_groups), "MPI_Comm_test_inter");
  if (joins_two_groups != 0) {
    throw ValueError("mpi: that is an intercommunicator; pass it through MPI_Intercomm_merge");
  }
  check(MPI_Comm_dup(original, &handle_), "MPI_Comm_dup");
  MPI_Comm_set_errhandler(handle_, MPI_ERRORS_RETURN);
  MPI_Comm_rank(handle_, &rank_);
  MPI_Comm_size(handle_, &size_);
}

// A dataset in `main` outlives `MPI_Finalize`, which has freed the communicator.
Communicator::~Communicator() {
  if (!is_finalised()) MPI_Comm_free(&handle_);
}

std::vector<std::string> Communicator::all_gather(std::string bytes) {
  require_running();
  const std::uint64_t own_length = bytes.size();
  std::vector<std::uint64_t> lengths(size_);
  check(MPI_Allgather(&own_length, 1, MPI_UINT64_T, lengths.data(), 1, MPI_UINT64_T, handle_),
        "MPI_Allgather");
  std::vector<std::string> messages = allocate_messages(lengths);
  messages[rank_] = std::move(bytes);

  // Unlike MPI_Allgatherv, broadcasts need no second copy, and have no limit on the total.
  for (int sender = 0; sender < size_; ++sender) {
    std::string& message = messages[sender];
    for (std::size_t start = 0; start < message.size(); start += piece_bytes_) {
      const int count = static_cast<int>(std::min(piece_bytes_, message.size() - start));
      check(MPI_Bcast(message.data() + start, count, MPI_BYTE, sender, handle_), "MPI_Bcast");
    }
  }
  return messages;
}

/// Allocates the receive buffers. If any rank runs out of memory, all throw. Otherwise the others
/// would wait for that rank for ever.
std::vector<std::string> Communicator::allocate_messages(
    const std::vector<std::uint64_t>& lengths) const {
  std::vector<std::string> messages(size_);
  int short_rank = size_;
  try {
    for (int sender = 0; sender < size_; ++sender) {
      if (sender != rank_) messages[sender].resize(lengths[sender]);
    }
  } catch (const std::bad_alloc&) {
    short_rank = rank_;
  }
  check(MPI_Allreduce(MPI_IN_PLACE, &short_rank, 1, MPI_INT, MPI_MIN, handle_), "MPI_Allreduce");
  if (short_rank == size_) return messages;
  throw MemoryError(fmt::format(
      "mpi: rank {} has no memory for the other ranks' results; reduce them, or write them to a "
      "file instead of collecting them",
      short_rank));
}

int Communicator::local_rank() const {
  MPI_Comm machine = MPI_COMM_NULL;
  check(MPI_Comm_split_type(handle_, MPI_COMM_TYPE_SHARED, rank_, MPI_INFO_NULL, &machine),
        "MPI_Comm_split_type");
  int rank = 0;
  MPI_Comm_rank(machine, &rank);
  MPI_Comm_free(&machine);
  return rank;
}

}  // namespace onepass::detail::inline data
