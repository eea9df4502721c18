#pragma once

#include <atomic>
#include <list>
#include <memory>
#include <mutex>
#include <unordered_map>

#include "ir/core/hash.hpp"
#include "runtime/profile/timed.hpp"
#include "runtime/support/fork.hpp"

namespace onepass::detail::inline runtime {

/// Keeps the most recently used values. Threads that want the same value make it once, and threads
/// that want different ones do not wait for each other.
template <class T>
class Cache {
 public:
  explicit Cache(std::size_t capacity) : capacity_(capacity) {}

  template <class Make>
  std::shared_ptr<const T> get(const Hash& key, Make make) {
    std::shared_ptr<Entry> entry = find_or_add(key);
    if (!entry->is_made.load(std::memory_order_acquire)) {
      std::unique_lock lock(entry->making, std::try_to_lock);
      if (!lock) {
        const Timed timed(Activity::waiting, "wait for another thread's kernel");
        lock.lock();
      }
      if (!entry->value) entry->value.reset(new T(make()));
      entry->is_made.store(true, std::memory_order_release);
    }
    const T* value = entry->value.get();
    return {std::move(entry), value};
  }

 private:
  struct Entry {
    Hash key;
    std::uint32_t generation = fork_generation;
    std::mutex making;
    std::atomic<bool> is_made = false;
    std::unique_ptr<T> value;
  };
  using Entries = std::list<std::shared_ptr<Entry>>;

  std::shared_ptr<Entry> find_or_add(const Hash& key) {
    Entries evicted;  // Destroyed after the lock is released.
    const std::lock_guard lock(mutex_);
    if (const auto found = index_.find(key); found != index_.end()) {
      const Entry& entry = **found->second;
      if (entry.generation == fork_generation || entry.is_made) {
        entries_.splice(entries_.begin(), entries_, found->second);
        return entries_.front();
      }
      // The thread that was making the value does not exist in this forked child.
      entries_.erase(found->second);
      index_.erase(found);
    }
    Entries added{std::make_shared<Entry>()};
    added.front()->key = key;
    index_.emplace(key, added.begin());
    entries_.splice(entries_.begin(), added);
    if (entries_.size() > capacity_) {
      index_.erase(entries_.back()->key);
      evicted.splice(evicted.begin(), entries_, std::prev(entries_.end()));
    }
    return entries_.front();
  }

  std::size_t capacity_;
  Mutex mutex_;
  Entries entries_;
  std::unordered_map<Hash, typename Entries::iterator, Hash::Hasher> index_;
};

}  // namespace onepass::detail::inline runtime
