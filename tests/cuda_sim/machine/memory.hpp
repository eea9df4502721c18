// Device memory and pinned host memory, with what is known about each byte.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <map>
#include <memory>
#include <vector>

namespace onepass::cuda_sim {

// What the host sees of memory that nothing has written.
inline constexpr std::uint8_t poison = 0xCD;

// One piece of work's place in the order of streams.
struct Moment {
  std::uint64_t stream = 0;
  std::uint64_t work = 0;       // Work is numbered as it is queued, across all streams.
  std::uint64_t next_work = 0;  // The first number that was still free when it ran.
};

// For each stream, the last work that is ordered before some point.
using Clock = std::map<std::uint64_t, std::uint64_t>;

struct Allocation {
  enum class Kind { plain, pooled, pinned, module };
  enum class Stage { queued, live, freed };
  enum Mark : std::uint8_t { written = 1, stored_by_launch = 2, read_only_in_launch = 4 };
  static constexpr std::size_t page_size = 4096;

  struct Free {
    void operator()(void* block) const { std::free(block); }
  };

  // The marks at `offset`, after dropping from their page those of earlier launches.
  std::uint8_t* marks_in_launch(std::size_t offset, std::uint64_t launch) {
    if (page_launches[offset / page_size] != launch) begin_launch(offset / page_size, launch);
    return marks + offset;
  }
  void begin_launch(std::size_t page, std::uint64_t launch);

  std::uint64_t address = 0;
  std::size_t size = 0;
  int device = 0;
  Kind kind = Kind::plain;
  Stage stage = Stage::queued;
  bool free_requested = false;
  std::uint64_t pool = 0;
  Moment created;
  std::map<std::uint64_t, Moment> last_uses;  // By stream.

  std::unique_ptr<void, Free> storage;  // Backs the three arrays below.
  std::uint64_t* page_launches = nullptr;
  std::uint8_t* marks = nullptr;
  std::uint8_t* bytes = nullptr;
};

// Addresses lie in ranges that the host cannot touch, and are never reused, so that a stale
// pointer is always recognised.
class Memory {
 public:
  Allocation& reserve(std::size_t size, int device, Allocation::Kind kind);
  void create(Allocation& allocation);
  void destroy(Allocation& allocation);

  // Tells which work the calls that follow belong to.
  void begin_work(Moment moment, Clock after);
  // Faults unless every use of the allocation is ordered before the current work.
  void check_uses_are_over(const Allocation& allocation) const;

  // The allocation, in any stage, that holds this address or has it in its guard zone.
  Allocation* find(std::uint64_t address);
  // The allocation that holds all these bytes. Faults if the current work may not use it.
  Allocation& use(std::uint64_t address, std::size_t size);

  void write(std::uint64_t address, const void* source, std::size_t size);
  void read(void* destination, std::uint64_t address, std::size_t size);
  void copy(std::uint64_t destination, std::uint64_t source, std::size_t size);
  void fill(std::uint64_t address, std::uint8_t value, std::size_t size);

  std::map<std::uint64_t, Allocation>& allocations() { return allocations_; }

 private:
  bool is_over(Moment moment) const;

  std::map<std::uint64_t, Allocation> allocations_;
  std::uint64_t next_address_ = 0;
  std::uint64_t range_end_ = 0;
  Moment now_;
  Clock after_;
};

}  // namespace onepass::cuda_sim
