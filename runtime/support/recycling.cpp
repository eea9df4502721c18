#include "runtime/support/recycling.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <utility>

namespace onepass::detail::inline runtime {
namespace {

// The address sanitizer must see each block being freed.
#ifdef __SANITIZE_ADDRESS__
constexpr std::size_t most_kept = 0;
#else
constexpr std::size_t most_kept = std::size_t{4} << 20;
#endif

constinit std::atomic<std::size_t> budget = most_kept;

/// Eight sizes to each doubling, and none less than 32 bytes from the next.
struct SizeClass {
  constexpr explicit SizeClass(std::size_t wanted) {
    constexpr unsigned finest = 5;
    const unsigned shift = std::bit_width((wanted - 1) | 8U << finest) - 4;
    const std::size_t steps = (wanted - 1) >> shift;
    number = std::size_t{8} * (shift - finest) + steps;
    bytes = (steps + 1) << shift;
  }

  std::size_t number = 0;
  std::size_t bytes = 0;
};

struct SpareBlocks {
  struct Link {
    Link* next;
  };

  SpareBlocks() = default;
  SpareBlocks(const SpareBlocks&) = delete;
  SpareBlocks& operator=(const SpareBlocks&) = delete;
  ~SpareBlocks() { release(); }

  void release() noexcept {
    for (Link*& list : lists) {
      while (list != nullptr) ::operator delete(std::exchange(list, list->next));
    }
    bytes = 0;
  }

  std::array<Link*, SizeClass(largest_recycled).number + 1> lists{};
  std::size_t bytes = 0;
};

}  // namespace

void* take_block(std::size_t bytes) {
  if (bytes > largest_recycled) return ::operator new(bytes);
  const SizeClass size(bytes);
  auto& spares = per_thread<SpareBlocks>();
  SpareBlocks::Link*& list = spares.lists[size.number];
  if (list == nullptr) return ::operator new(size.bytes);
  spares.bytes -= size.bytes;
  return std::exchange(list, list->next);
}

void give_back_block(void* block, std::size_t bytes) noexcept {
  const SizeClass size(bytes);
  SpareBlocks* spares = per_thread_if_made<SpareBlocks>;
  if (spares == nullptr || bytes > largest_recycled) return ::operator delete(block);
  SpareBlocks::Link*& list = spares->lists[size.number];
  list = new (block) SpareBlocks::Link{list};
  spares->bytes += size.bytes;
  // Starting afresh also drops the sizes that are no longer wanted.
  if (spares->bytes > budget.load(std::memory_order_relaxed)) spares->release();
}

void limit_recycling(std::size_t pool_bytes) {
  constexpr std::size_t shares = 64;
  budget = std::min(most_kept, pool_bytes / shares);
  release_recycled();
}

bool is_recycling() { return budget.load(std::memory_order_relaxed) > 0; }

void release_recycled() noexcept {
  if (SpareBlocks* spares = per_thread_if_made<SpareBlocks>) spares->release();
}

}  // namespace onepass::detail::inline runtime
