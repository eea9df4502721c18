// Every rank runs all of these cases, in the same order.
#include <sys/resource.h>
#include <unistd.h>

#include <bit>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <onepass/mpi.hpp>
#include <thread>

#include "communicator.hpp"
#include "support/contents.hpp"
#include "support/test.hpp"

namespace onepass::test {
namespace {

/// MPI, and a folder of files of unequal sizes that all ranks see.
class World {
 public:
  static constexpr int files = 7;
  static constexpr int rows = 100 * files * (files + 1) / 2;

  World() {
    int level = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    folder_ = (std::filesystem::temp_directory_path() / "onepass-mpi-XXXXXX").string();
    if (rank == 0 && mkdtemp(folder_.data()) != nullptr) write_files();
    MPI_Bcast(folder_.data(), static_cast<int>(folder_.size()), MPI_CHAR, 0, MPI_COMM_WORLD);
  }
  ~World() {
    MPI_Barrier(MPI_COMM_WORLD);
    std::error_code ignored;
    if (rank == 0) std::filesystem::remove_all(folder_, ignored);
    MPI_Finalize();
  }

  [[nodiscard]] std::string path(const std::string& name) const { return folder_ + "/" + name; }
  [[nodiscard]] Dataset scan() const { return scan_csv(path("part*.csv")); }

  int rank = 0;
  int size = 0;

 private:
  /// Values of many magnitudes, whose sum depends on the order.
  void write_files() const {
    for (int file = 0, id = 0; file < files; ++file) {
      std::ofstream out(path(fmt::format("part{}.csv", file)));
      out << "id,value,name\n";
      for (int row = 0; row < 100 * (file + 1); ++row, ++id) {
        out << fmt::format("{},{:e},n{}\n", id, std::sin(id) * std::pow(7.0, id % 13), id % 17);
      }
    }
  }

  std::string folder_;
};

const World& world() {
  static const World the_one;
  return the_one;
}

std::vector<std::uint64_t> bits_of_results(const Dataset& data) {
  std::vector<std::uint64_t> bits;
  for (const Array<>& result :
       compute(data.sum("value"), data.mean("value"), data.min("value"), data.max("value"))) {
    bits.push_back(std::bit_cast<std::uint64_t>(result.item<double>()));
  }
  return bits;
}

TEST_CASE("mistakes that MPI would end the program for are exceptions") {
  // This case is the first, and MPI has not started.
  CHECK_RAISES(ValueError, "call MPI_Init_thread", detail::Communicator(MPI_COMM_WORLD).rank());
  CHECK_RAISES(ValueError, "MPI_COMM_NULL", mpi::spread(world().scan(), MPI_COMM_NULL));
  std::thread([] {
    CHECK_RAISES(ValueError, "MPI_THREAD_SERIALIZED", mpi::spread(world().scan()));
  }).join();
}

TEST_CASE("messages of any length arrive whole, in pieces") {
  const auto message = [](int rank, int length) {
    std::string bytes(static_cast<std::size_t>(length) * rank, '\0');
    for (std::size_t i = 0; i < bytes.size(); ++i) bytes[i] = static_cast<char>(i % 251 + rank);
    return bytes;
  };
  const int rank = world().rank;
  detail::Communicator ranks(MPI_COMM_WORLD, 1000);
  for (const int length : {0, 1, 999, 1000, 1001, 50'000}) {
    const std::vector<std::string> all = ranks.all_gather(message(rank, length));
    REQUIRE(std::ssize(all) == world().size);
    for (int sender = 0; sender < world().size; ++sender) {
      CHECK(all[sender] == message(sender, length));
    }
  }
}

TEST_CASE("a rank without room for a message makes all throw") {
  if (world().size == 1) return;
  detail::Communicator ranks(MPI_COMM_WORLD);
  rlimit usual{};
  getrlimit(RLIMIT_AS, &usual);
  if (world().rank == 1) {
    rlim_t pages = 0;
    std::ifstream("/proc/self/statm") >> pages;
    const rlimit tight{pages * getpagesize() + (16 << 20), usual.rlim_max};
    setrlimit(RLIMIT_AS, &tight);
  }
  CHECK_RAISES(MemoryError, "rank 1 has no memory",
               ranks.all_gather(std::string(world().rank == 0 ? 80 << 20 : 0, 'x')));
  setrlimit(RLIMIT_AS, &usual);
}

TEST_CASE("results have the same bits for any number of ranks") {
  const Dataset alone = world().scan();
  const std::vector<std::uint64_t> expected = bits_of_results(alone);
  for (int count = 1; count <= world().size; ++count) {
    MPI_Comm group = MPI_COMM_NULL;
    MPI_Comm_split(MPI_COMM_WORLD, world().rank < count, world().rank, &group);
    const Dataset spread = mpi::spread(alone, group);
    MPI_Comm_free(&group);  // The dataset has its own.
    CHECK(bits_of_results(spread) == expected);
  }
}

TEST_CASE("the ranks share the rows, and each gets them all from collect") {
  const Dataset spread = mpi::spread(world().scan());
  std::int64_t own_rows = 0, all_rows = 0;
  for (const Table& part : spread.partitions()) own_rows += part.rows();
  MPI_Allreduce(&own_rows, &all_rows, 1, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
  CHECK(all_rows == World::rows);
  CHECK(std::abs(own_rows - World::rows / world().size) < 100 * World::files);

  const Table all = spread.collect(), expected = world().scan().collect();
  CHECK(all["value"].to_vector<double>() == expected["value"].to_vector<double>());
  CHECK(all.text("name").to_vector() == expected.text("name").to_vector());
}

TEST_CASE("the ranks write the file that one would, and all can read it at once") {
  const std::string together = world().path("together.csv");
  const std::string alone = world().path(fmt::format("alone{}.csv", world().rank));
  write_csv(alone, world().scan());
  write_csv(together, mpi::spread(world().scan()));
  CHECK(contents(together).size() > 10 * World::rows);
  CHECK(contents(together) == contents(alone));
}

TEST_CASE("the ranks write a compressed file, and share its partitions") {
  for (const char* name : {"packed.csv.gz", "packed.csv.zst"}) {
    write_csv(world().path(name), mpi::spread(world().scan()));
    const Dataset alone = scan_csv(world().path(name)).with_memory_budget(100'000);
    CHECK(bits_of_results(mpi::spread(alone)) == bits_of_results(alone));
    CHECK(mpi::spread(alone).collect()["value"].to_vector<double>() ==
          world().scan().collect()["value"].to_vector<double>());
  }
}

TEST_CASE("a failure on one rank is an exception on all, after which they can go on") {
  const Dataset spread = mpi::spread(world().scan());
  for (int culprit = 0; culprit < world().size; ++culprit) {
    const Dataset failing = spread.map_partitions([&](Table table) {
      if (world().rank == culprit && table.rows() > 0) throw LimitError("too much");
      return table;
    });
    CHECK_RAISES(LimitError, "too much", failing.sum("value").compute());
    CHECK_RAISES(LimitError, "too much", failing.collect());
    CHECK_RAISES(LimitError, "too much", write_csv(world().path("never.csv"), failing));
    CHECK(!std::filesystem::exists(world().path("never.csv")));
  }
  CHECK_RAISES(IoError, "no_folder", write_csv(world().path("no_folder/out.csv"), spread));
  CHECK(spread.count().compute().item<std::int64_t>() == World::rows);
}

TEST_CASE("files that one rank cannot find are an exception on all") {
  const auto scan = [] {
    return world().rank + 1 == world().size ? scan_csv(world().path("lost*.csv")) : world().scan();
  };
  CHECK_RAISES(IoError, "lost*.csv", mpi::spread(scan));
}

TEST_CASE("the program's own messages are left alone") {
  int received = -1;
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Irecv(&received, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &request);
  CHECK(mpi::spread(world().scan()).count().compute().item<std::int64_t>() == World::rows);
  MPI_Send(&world().rank, 1, MPI_INT, world().rank, 0, MPI_COMM_WORLD);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  CHECK(received == world().rank);
}

TEST_CASE("a dataset keeps its target") {
  const Dataset spread = mpi::spread(world().scan().to(Target::interpreter));
  for (const Table& part : spread.partitions()) CHECK(part["id"].target() == Target::interpreter);
}

TEST_CASE("the ranks take their machine's GPUs in turn, and all throw if one has none") {
  const auto on_gpus = [] {
    return mpi::spread(world().scan(), MPI_COMM_WORLD, {.local_gpu = true});
  };
  if (default_target() == Target::cuda) {
    const Target own = Target::cuda.device(world().rank % 2);  // The stand-in driver has two.
    const Dataset spread = on_gpus();
    for (const Table& part : spread.partitions()) CHECK(part["id"].target() == own);
    CHECK(spread.max("id").compute().item<std::int64_t>() == World::rows - 1);
  } else {
    // The driver has not been loaded yet.
    if (world().rank == world().size - 1) setenv("ONEPASS_SIM_DEVICES", "0", 1);
    CHECK_RAISES(DeviceError, "cannot use a GPU", on_gpus());
  }
}

}  // namespace
}  // namespace onepass::test
