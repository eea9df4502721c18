#include "runtime/device/host_memory.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <set>
#include <utility>

#include "runtime/device/free_pages.hpp"
#include "runtime/device/pool_limit.hpp"
#include "runtime/support/allowance.hpp"
#include "runtime/support/fork.hpp"
#include "runtime/support/recycling.hpp"

namespace onepass::detail::inline runtime {
namespace {

constexpr std::size_t huge_page = std::size_t{2} << 20;
constexpr std::size_t least_mapping = std::size_t{256} << 20;

using Address = FreePages::Address;

[[noreturn]] void out_of_memory(std::size_t bytes) {
  raise<MemoryError>(
      "out of host memory for an array of {} bytes; free some arrays, or work on a "
      "part at a time",
      bytes);
}

/// Blocks lie side by side in large mappings, since rounding each up to a huge page would waste
/// much. Only new memory and new limits need the lock.
class Pool {
 public:
  const std::size_t page = sysconf(_SC_PAGESIZE);

  /// Null if there is no memory.
  Address take(std::size_t bytes) {
    if (const Address start = free_.take(bytes); start != 0) return start;
    const std::lock_guard lock(mutex_);
    // No free block fits this size. Unmapping as many free bytes keeps the peak where it would be
    // without a pool.
    const std::size_t kept = free_.bytes();
    free_.shrink_to(kept - std::min(kept, bytes));
    if (fresh_end_ - fresh_ < bytes && !map(std::max(bytes, least_mapping))) {
      free_.shrink_to(0);
      if (!map(bytes)) return 0;
    }
    return std::exchange(fresh_, fresh_ + bytes);
  }

  void give_back(Address start, std::size_t bytes) noexcept {
    free_.add(start, bytes);
    free_.shrink_to(limit_in_force_);
  }

  void set_limit(std::size_t bytes) {
    const std::lock_guard lock(mutex_);
    limit_ = bytes;
    apply_limits();
  }

  void release() {
    const std::lock_guard lock(mutex_);
    free_.shrink_to(0);
    drop_fresh();
  }

  void add_limit(std::size_t bytes) {
    const std::lock_guard lock(mutex_);
    scoped_limits_.insert(bytes);
    apply_limits();
  }

  void remove_limit(std::size_t bytes) {
    const std::lock_guard lock(mutex_);
    scoped_limits_.erase(scoped_limits_.find(bytes));
    apply_limits();
  }

 private:
  void apply_limits() {
    limit_in_force_ = scoped_limits_.empty() ? limit_ : std::min(limit_, *scoped_limits_.begin());
    free_.shrink_to(limit_in_force_);
  }

  void drop_fresh() {
    FreePages::unmap(fresh_, fresh_end_ - fresh_);
    fresh_ = fresh_end_ = 0;
  }

  bool map(std::size_t bytes) {
    drop_fresh();
    const std::size_t mapped = round_up(bytes, huge_page) + huge_page;
    void* mapping =
        mmap(nullptr, mapped, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapping == MAP_FAILED) return false;
    madvise(mapping, mapped, MADV_HUGEPAGE);
    const auto start = reinterpret_cast<Address>(mapping);
    fresh_ = round_up(start, huge_page);
    fresh_end_ = start + mapped;
    FreePages::unmap(start, fresh_ - start);
    return true;
  }

  FreePages free_;
  Mutex mutex_;
  std::size_t limit_ = convert<std::size_t>(allowance().memory / 8);
  /// Those of the live `PoolLimit`s.
  std::multiset<std::size_t> scoped_limits_;
  std::atomic<std::size_t> limit_in_force_ = limit_;
  /// Mapped, and never handed out.
  Address fresh_ = 0;
  Address fresh_end_ = 0;
};

Pool& pool() {
  static Pool instance;
  return instance;
}

class PooledMemory final : public Memory {
 public:
  explicit PooledMemory(std::size_t bytes)
      : Memory(nullptr, bytes, nullptr),
        taken_(round_up(bytes + stagger_range, pool().page)),
        start_(pool().take(taken_)) {
    if (start_ == 0) out_of_memory(bytes);
    // Arrays that start at the same place in a page would compete for the same cache sets.
    static std::atomic<std::size_t> made = 0;
    data = reinterpret_cast<void*>(start_ + made++ * 5 * cache_line % stagger_range);
  }
  ~PooledMemory() override { pool().give_back(start_, taken_); }

 private:
  static constexpr std::size_t stagger_range = 4096;

  std::size_t taken_;
  Address start_;
};

class SmallMemory final : public Memory {
 public:
  explicit SmallMemory(std::size_t bytes) try
      : Memory(nullptr, bytes, nullptr), block_(take_block(bytes + cache_line)) {
    data = reinterpret_cast<void*>(round_up(reinterpret_cast<Address>(block_), cache_line));
  } catch (const std::bad_alloc&) {
    out_of_memory(bytes);
  }
  ~SmallMemory() override { give_back_block(block_, bytes + cache_line); }

 private:
  void* block_;
};

}  // namespace

PoolLimit::PoolLimit(std::size_t bytes) : bytes_(bytes) { pool().add_limit(bytes); }

PoolLimit::~PoolLimit() { pool().remove_limit(bytes_); }

void limit_host_pool(std::size_t bytes) {
  pool().set_limit(bytes);
  limit_recycling(bytes);
}

void release_host_pool() {
  pool().release();
  release_recycled();
}

std::shared_ptr<Memory> allocate_host(std::size_t bytes) {
  if (bytes <= largest_recycled - cache_line) return make_recycled<SmallMemory>(bytes);
  return make_recycled<PooledMemory>(bytes);
}

}  // namespace onepass::detail::inline runtime
