#include "runtime/device/host_memory.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <map>
#include <set>
#include <utility>

#include "runtime/device/pool_limit.hpp"
#include "runtime/support/allowance.hpp"
#include "runtime/support/fork.hpp"
#include "runtime/support/recycling.hpp"

namespace onepass::detail::inline runtime {
namespace {

constexpr std::size_t huge_page = std::size_t{2} << 20;
constexpr std::size_t least_mapping = std::size_t{256} << 20;

using Address = std::uintptr_t;

[[noreturn]] void out_of_memory(std::size_t bytes) {
  raise<MemoryError>(
      "out of host memory for an array of {} bytes; free some arrays, or work on a "
      "part at a time",
      bytes);
}

/// Blocks lie side by side in large mappings, since rounding each up to a huge page would waste
/// much. Freed neighbours merge, so what one size leaves behind can serve another.
class Pool {
 public:
  const std::size_t page = sysconf(_SC_PAGESIZE);

  /// Null if there is no memory.
  Address take(std::size_t bytes) {
    const std::lock_guard lock(mutex_);
    if (const auto fit = by_size_.lower_bound({bytes, 0}); fit != by_size_.end()) {
      const auto [size, start] = *fit;
      remove(start, size);
      if (size > bytes) insert(start + bytes, size - bytes);
      return start;
    }
    // No free block fits this size. Unmapping as many free bytes keeps the peak where it would be
    // without a pool.
    shrink_to(kept_ - std::min(kept_, bytes));
    if (fresh_end_ - fresh_ < bytes && !map(std::max(bytes, least_mapping))) {
      shrink_to(0);
      if (!map(bytes)) return 0;
    }
    return std::exchange(fresh_, fresh_ + bytes);
  }

  void give_back(Address start, std::size_t bytes) noexcept {
    const std::lock_guard lock(mutex_);
    if (const auto after = by_start_.find(start + bytes); after != by_start_.end()) {
      bytes += after->second;
      remove(after->first, after->second);
    }
    if (auto before = by_start_.lower_bound(start); before != by_start_.begin()) {
      if (--before; before->first + before->second == start) {
        start = before->first;
        bytes += before->second;
        remove(before->first, before->second);
      }
    }
    insert(start, bytes);
    shrink_to(scoped_limits_.empty() ? limit_ : std::min(limit_, *scoped_limits_.begin()));
  }

  void set_limit(std::size_t bytes) {
    const std::lock_guard lock(mutex_);
    limit_ = bytes;
    shrink_to(bytes);
  }

  void release() {
    const std::lock_guard lock(mutex_);
    shrink_to(0);
    drop_fresh();
  }

  void add_limit(std::size_t bytes) {
    const std::lock_guard lock(mutex_);
    scoped_limits_.insert(bytes);
    shrink_to(bytes);
  }

  void remove_limit(std::size_t bytes) {
    const std::lock_guard lock(mutex_);
    scoped_limits_.erase(scoped_limits_.find(bytes));
  }

 private:
  static void unmap(Address start, std::size_t bytes) {
    if (bytes > 0) munmap(reinterpret_cast<void*>(start), bytes);
  }

  void drop_fresh() {
    unmap(fresh_, fresh_end_ - fresh_);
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
    unmap(start, fresh_ - start);
    return true;
  }

  /// Lists a free block. If the lists cannot grow, the block goes back to the system.
  void insert(Address start, std::size_t bytes) noexcept {
    try {
      by_start_.emplace(start, bytes);
      by_size_.emplace(bytes, start);
      kept_ += bytes;
    } catch (const std::bad_alloc&) {
      by_start_.erase(start);
      unmap(start, bytes);
    }
  }

  void remove(Address start, std::size_t bytes) {
    by_start_.erase(start);
    by_size_.erase({bytes, start});
    kept_ -= bytes;
  }

  /// Small blocks go first, as they are the least likely to fit.
  void shrink_to(std::size_t bytes) {
    while (kept_ > bytes) {
      const auto [size, start] = *by_size_.begin();
      const std::size_t excess = std::min(size, round_up(kept_ - bytes, page));
      remove(start, size);
      unmap(start + size - excess, excess);
      if (size > excess) insert(start, size - excess);
    }
  }

  Mutex mutex_;
  /// The limit in force is the least of `limit_` and those of the live `PoolLimit`s.
  std::size_t limit_ = convert<std::size_t>(allowance().memory / 8);
  std::multiset<std::size_t> scoped_limits_;
  std::map<Address, std::size_t> by_start_;
  std::set<std::pair<std::size_t, Address>> by_size_;
  std::size_t kept_ = 0;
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
