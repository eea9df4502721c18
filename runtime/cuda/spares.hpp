#pragma once

#include <deque>
#include <mutex>
#include <optional>

#include "runtime/cuda/driver.hpp"

namespace onepass::detail::inline runtime::cuda {

/// A free list of driver resources that cost too much to make for each use.
template <class T>
class Spares {
 public:
  /// The one that has been unused for longest.
  std::optional<T> take() {
    const std::lock_guard lock(mutex_);
    if (items_.empty()) return std::nullopt;
    std::optional<T> item = std::move(items_.front());
    items_.pop_front();
    return item;
  }

  std::optional<T> take_latest() {
    const std::lock_guard lock(mutex_);
    if (items_.empty()) return std::nullopt;
    std::optional<T> item = std::move(items_.back());
    items_.pop_back();
    return item;
  }

  /// For destructors: if there is no memory to note the item, it is leaked.
  void put(T item) noexcept {
    // The lock may have been held by a thread that the child does not have.
    if (Driver::is_forked()) return;
    try {
      const std::lock_guard lock(mutex_);
      items_.push_back(std::move(item));
    } catch (const std::exception&) {
      return;
    }
  }

 private:
  std::mutex mutex_;
  std::deque<T> items_;
};

}  // namespace onepass::detail::inline runtime::cuda
