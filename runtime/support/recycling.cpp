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

}  // namespace

constinit std::atomic<std::size_t> SpareBlocks::budget = most_kept;

void* take_block(std::size_t bytes) {
  return bytes > largest_recycled ? ::operator new(bytes) : SpareBlocks::take(SizeClass(bytes));
}

void give_back_block(void* block, std::size_t bytes) noexcept {
  bytes > largest_recycled ? ::operator delete(block)
                           : SpareBlocks::give_back(block, SizeClass(bytes));
}

void limit_recycling(std::size_t pool_bytes) {
  constexpr std::size_t shares = 64;
  SpareBlocks::budget = std::min(most_kept, pool_bytes / shares);
  release_recycled();
}

bool is_recycling() { return SpareBlocks::budget.load(std::memory_order_relaxed) > 0; }

void release_recycled() noexcept {
  if (SpareBlocks* spares = per_thread_if_made<SpareBlocks>) spares->release();
}

}  // namespace onepass::detail::inline runtime
