// Freed device memory. A stream takes back what it used last without any call to the driver, so a
// warm loop makes none, and needs no more memory however far ahead it queues its work.
#pragma once

#include <atomic>
#include <map>
#include <onepass/detail/recycler.hpp>
#include <tuple>

#include "runtime/cuda/device_memory.hpp"

namespace onepass::detail::inline runtime::cuda {

struct DeviceBlock {
  Address address = 0;
  std::size_t bytes = 0;
  /// Whether it is from the driver's pool, and so can be freed in the order of a stream.
  bool is_pooled = false;
  UsePtr last_use{};
};

/// The blocks lie on *shelves*, each of which serves one thread at a time. A thread passes over a
/// shelf that is taken, and adds one if all are. So `take` and `put` never wait, and there is only
/// one shelf until threads meet here.
class BlockCache {
 public:
  BlockCache() = default;
  BlockCache(const BlockCache&) = delete;
  BlockCache& operator=(const BlockCache&) = delete;
  ~BlockCache();

  /// The lowest of those that suit, so that a loop gets the same addresses again.
  std::optional<DeviceBlock> take(std::size_t bytes, StreamId stream);
  /// Counts a block as in use. Call it for those that come from the driver.
  void note_use(std::size_t bytes);
  /// If there is no memory to note the block, it is leaked.
  void put(DeviceBlock block) noexcept;

  /// The block that has waited longest on some shelf, if the cache holds more than `bytes`.
  std::optional<DeviceBlock> evict_beyond(std::uint64_t bytes);
  /// What is worth keeping when a new block is needed: as much as was ever in use at once.
  [[nodiscard]] std::uint64_t usual_bound() const;

 private:
  using Key = std::tuple<StreamId, std::size_t, Address>;
  struct Entry {
    DeviceBlock block;
    std::uint64_t age;
  };

  template <class K, class V>
  using Map = std::map<K, V, std::less<>, Recycler<std::pair<const K, V>>>;

  struct Shelf {
    std::atomic<bool> is_taken = false;
    std::atomic<Shelf*> next = nullptr;
    Map<Key, Entry> entries;
    Map<std::uint64_t, Key> by_age;
    std::uint64_t next_age = 0;
  };

  /// Gives `visit` each shelf that is not taken, until it returns true. It must not throw.
  template <class Visit>
  bool visit_shelves(const Visit& visit);
  bool add_shelf() noexcept;
  DeviceBlock remove(Shelf& shelf, Map<Key, Entry>::iterator entry);

  Shelf first_;
  std::atomic<std::size_t> blocks_kept_ = 0;
  // In bytes.
  std::atomic<std::uint64_t> kept_ = 0;
  std::atomic<std::uint64_t> in_use_ = 0;
  std::atomic<std::uint64_t> peak_ = 0;
};

}  // namespace onepass::detail::inline runtime::cuda
