// Tiling in time, on the host. Elementwise launches wait in a queue, and then a few lines of the
// arrays go through many of them while those lines are in cache.
//
// Each thread takes a chunk of lines. A launch needs the lines around its own from the one before,
// so each covers a little less of the chunk, and follows a little behind. The wedges that this
// leaves where chunks meet are done afterwards. The last chunk meets the first, which serves a
// `roll`.
//
//   launch 2      . . # # # # . . . . # # # # . .
//   launch 1      . # # # # # # . . # # # # # # .
//   launch 0      # # # # # # # # # # # # # # # #
#pragma once

#include <vector>

#include "runtime/device/first_fault.hpp"
#include "runtime/eval/program.hpp"

namespace onepass::detail::inline runtime {

class LaunchQueue {
 public:
  /// A launch that failed, and the program whose sites explain the fault.
  struct Failure {
    const Program* program = nullptr;
    Fault fault;
  };

  [[nodiscard]] bool empty() const { return entries_.empty(); }
  /// Whether a launch is large enough to start a queue.
  [[nodiscard]] static bool is_worth_queueing(const Launch& launch);
  /// False if the launch cannot be tiled with those in the queue. `memories` goes by the launch's
  /// `line_accesses`. If this throws, the launch is not in the queue.
  bool try_add(const Program& program, std::size_t number, std::span<const std::uint64_t> arguments,
               std::span<const Memory* const> memories, bool in_place, std::int64_t bytes_moved);
  /// Runs all and empties the queue. It needs no more memory to succeed.
  Failure run() noexcept;
  void clear();

 private:
  struct Entry {
    const Program* program;
    const Launch* launch;
    const StagesProgram* kernel;
    std::size_t first_argument;
    bool in_place;
    /// For profiles.
    std::int64_t bytes;
  };

  /// How all launches in the queue touch one memory.
  struct Touched {
    const Memory* memory;
    /// 0 unless they agree on its lines.
    std::int64_t pitch;
    std::int64_t lines;
    bool is_written = false;
    bool is_handed_on = false;
    bool wraps = false;
    std::int64_t read_distance = 0;
    std::int64_t write_distance = 0;
    double line_bytes = 0;
  };

  struct Tiling {
    /// The launches that go through the cache together, and the lines by which each lags.
    std::int64_t depth = 1;
    std::int64_t skew = 0;
    /// The lines of one visit to a launch.
    std::int64_t block = 0;
    /// Each chunk starts at a multiple of `granule` lines.
    std::int64_t chunks = 1;
    std::int64_t granule = 1;
    int threads = 1;
  };

  [[nodiscard]] Tiling choose_tiling() const;
  void run_tiled(const Tiling& tiling, FirstFault& fault);
  void run_alone(std::size_t number, FirstFault& fault);
  void run_lines(std::size_t number, std::int64_t first, std::int64_t end, int worker,
                 FirstFault& fault) const;

  std::vector<Entry> entries_;
  std::vector<std::uint64_t> arguments_;
  std::vector<Touched> touched_;
  /// The most lines of any launch.
  std::int64_t lines_ = 0;
  double work_ = 0;
  double elements_ = 0;
  /// For each of `threads_`, memory for any launch's scratch values.
  std::shared_ptr<Memory> scratch_;
  std::int64_t scratch_bytes_ = 0;
  int threads_ = 1;
};

}  // namespace onepass::detail::inline runtime
