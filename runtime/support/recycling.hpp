// A loop frees and allocates the same small blocks on every iteration. Each thread keeps the blocks
// that it has freed, which takes no lock, and spares the system's allocator from returning and
// faulting pages.
#pragma once

#include <array>
#include <atomic>
#include <bit>
#include <cstddef>
#include <memory>
#include <onepass/detail/recycler.hpp>

#include "runtime/support/per_thread.hpp"

namespace onepass::detail::inline runtime {

inline constexpr std::size_t largest_recycled = std::size_t{256} << 10;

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

/// What `take_block` uses. A size that is known at compile time goes faster through here.
struct SpareBlocks {
  struct Link {
    Link* next;
  };

  SpareBlocks() = default;
  SpareBlocks(const SpareBlocks&) = delete;
  SpareBlocks& operator=(const SpareBlocks&) = delete;
  ~SpareBlocks() { release(); }

  static void* take(SizeClass size) {
    auto& spares = per_thread<SpareBlocks>();
    Link*& list = spares.lists[size.number];
    if (list == nullptr) return ::operator new(size.bytes);
    spares.bytes -= size.bytes;
    return std::exchange(list, list->next);
  }

  static void give_back(void* block, SizeClass size,
                        SpareBlocks* spares = per_thread_if_made<SpareBlocks>) noexcept {
    if (spares == nullptr) return ::operator delete(block);
    Link*& list = spares->lists[size.number];
    list = new (block) Link{list};
    spares->bytes += size.bytes;
    // Starting afresh also drops the sizes that are no longer wanted.
    if (spares->bytes > budget.load(std::memory_order_relaxed)) spares->release();
  }

  [[gnu::cold]] void release() noexcept {
    for (Link*& list : lists) {
      while (list != nullptr) ::operator delete(std::exchange(list, list->next));
    }
    bytes = 0;
  }

  static std::atomic<std::size_t> budget;
  std::array<Link*, SizeClass(largest_recycled).number + 1> lists{};
  std::size_t bytes = 0;
};

/// The most that each thread keeps from now on is a share of the pool's limit.
void limit_recycling(std::size_t pool_bytes);
[[nodiscard]] bool is_recycling();
/// Frees the blocks that the calling thread has kept.
void release_recycled() noexcept;

template <class T, class... Arguments>
std::shared_ptr<T> make_recycled(Arguments&&... arguments) {
  return std::allocate_shared<T>(Recycler<T>(), std::forward<Arguments>(arguments)...);
}

/// A base class that gives `new` and `make_unique` the thread's spare blocks.
struct Recycled {
  // NOLINTNEXTLINE(misc-new-delete-overloads): the sized `delete` is its partner.
  static void* operator new(std::size_t bytes) { return take_block(bytes); }
  static void operator delete(void* block, std::size_t bytes) noexcept {
    give_back_block(block, bytes);
  }
};

/// Tables that keep their capacity from one call to the thread's next. `clear` empties them, and
/// `capacity` says for how many nodes they have room.
template <class Tables>
class Reused {
 public:
  Reused() : spare_(per_thread<std::unique_ptr<Tables>>()), tables_(std::move(spare_)) {
    if (tables_ == nullptr) tables_ = std::make_unique<Tables>();
  }
  Reused(const Reused&) = delete;
  Reused& operator=(const Reused&) = delete;
  ~Reused() {
    constexpr std::size_t most_kept = 8192;
    tables_->clear();
    if (tables_->capacity() <= most_kept && is_recycling()) spare_ = std::move(tables_);
  }

  Tables& operator*() const { return *tables_; }
  Tables* operator->() const { return tables_.get(); }

 private:
  std::unique_ptr<Tables>& spare_;
  std::unique_ptr<Tables> tables_;
};

}  // namespace onepass::detail::inline runtime
