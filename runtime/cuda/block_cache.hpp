// Freed device memory. A stream takes back what it used last without any call to the driver, so a
// warm loop makes none, and needs no more memory however far ahead it queues its work.
#pragma once

#include <map>
#include <mutex>
#include <tuple>

#include "runtime/cuda/device_memory.hpp"

namespace onepass::detail::inline runtime::cuda {

struct DeviceBlock {
  Address address = 0;
  std::size_t bytes = 0;
  /// Whether it is from the driver's pool, and so can be freed in the order of a stream.
  bool is_pooled = false;
  std::shared_ptr<const Use> last_use{};
};

class BlockCache {
 public:
  /// The lowest of those that suit, so that a loop gets the same addresses again.
  std::optional<DeviceBlock> take(std::size_t bytes, StreamId stream);
  /// Counts a block that came from the driver.
  void note_new(std::size_t bytes);
  /// If there is no memory to note the block, it is leaked.
  void put(DeviceBlock block) noexcept;

  /// The block that has waited longest, if the cache holds more than `bytes`.
  std::optional<DeviceBlock> evict_beyond(std::uint64_t bytes);
  /// What is worth keeping when a new block is needed: as much as was ever in use at once.
  [[nodiscard]] std::uint64_t usual_bound();

 private:
  using Key = std::tuple<StreamId, std::size_t, Address>;
  struct Entry {
    DeviceBlock block;
    std::uint64_t age;
  };

  DeviceBlock remove(std::map<Key, Entry>::iterator entry);
  void note_use(std::size_t bytes);

  std::mutex mutex_;
  std::map<Key, Entry> entries_;
  std::map<std::uint64_t, Key> by_age_;
  std::uint64_t next_age_ = 0;
  std::uint64_t kept_ = 0;
  std::uint64_t in_use_ = 0;
  std::uint64_t peak_ = 0;
};

}  // namespace onepass::detail::inline runtime::cuda
