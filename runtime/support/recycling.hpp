// A loop frees and allocates the same small blocks on every iteration. Each thread keeps the blocks
// that it has freed, which takes no lock, and spares the system's allocator from returning and
// faulting pages.
#pragma once

#include <cstddef>
#include <memory>

#include <onepass/detail/recycler.hpp>
#include "runtime/support/per_thread.hpp"

namespace onepass::detail::inline runtime {

inline constexpr std::size_t largest_recycled = std::size_t{256} << 10;

/// The most that each thread keeps from now on is a share of the pool's limit.
void limit_recycling(std::size_t pool_bytes);
[[nodiscard]] bool is_recycling();
/// Frees the blocks that the calling thread has kept.
void release_recycled() noexcept;

template <class T, class... Arguments>
std::shared_ptr<T> make_recycled(Arguments&&... arguments) {
  return std::allocate_shared<T>(Recycler<T>(), std::forward<Arguments>(arguments)...);
}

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
