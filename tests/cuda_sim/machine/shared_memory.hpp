// A block's shared memory, which finds races and reads of unwritten bytes.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <vector>

#include "machine/kernel.hpp"

namespace onepass::cuda_sim {

class SharedMemory {
 public:
  SharedMemory(const Kernel& kernel, std::size_t dynamic_size, std::size_t warps);

  void begin_block();
  void pass_barrier();
  void synchronize_lanes(int warp, int lane, Lanes others);
  // Two threads are ordered by a fence and an atomic in one, and then an atomic on the same address
  // and a fence in the other.
  void pass_fence(int thread);
  void pass_atomic(int thread, Word address);

  // Each checks and records an access by a thread, and returns the bytes.
  const std::uint8_t* peek(Word address, std::size_t size);
  std::uint8_t* read(Word address, std::size_t size, int thread, bool atomic);
  std::uint8_t* write(Word address, std::size_t size, int thread, bool atomic);

  // Starts a new span of time, as a warp is about to synchronise.
  void tick() { ++now_; }

 private:
  using Time = std::uint32_t;
  static constexpr std::int8_t several_warps = -1;

  struct History {
    Time written = 0;
    Time read = 0;
    Lanes reader_lanes = 0;
    std::int16_t writer = 0;
    std::int8_t reader_warp = 0;
    bool written_atomically = false;
    bool operator==(const History&) const = default;
  };

  // By thread: the time up to which its accesses come first. Empty if there are none.
  using Clock = std::vector<Time>;
  struct Fences {
    Clock passed;    // At its last fence.
    Clock observed;  // Through atomics, and in force from its next fence on.
  };

  static void merge(Clock& into, const Clock& from);
  template <class Update>
  std::uint8_t* access(Word address, std::size_t size, Update update);
  bool is_ordered(int earlier_thread, Time time, int thread) const;
  Lanes unordered_readers(const History& byte, int thread) const;
  void check_last_write(const History& byte, int thread, bool atomic) const;

  std::vector<Extent> variables_;
  std::vector<std::uint8_t> bytes_;
  std::vector<History> histories_;
  std::vector<std::array<Time, warp_size>> last_met_;  // By thread, then by the other's lane.
  std::map<int, Fences> fences_;                       // By thread.
  std::map<Word, Clock> released_;                     // By address.
  Time now_ = 0;
  Time block_start_ = 0;
  Time last_barrier_ = 0;
};

}  // namespace onepass::cuda_sim
