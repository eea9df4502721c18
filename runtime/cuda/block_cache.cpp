#include "runtime/cuda/block_cache.hpp"

namespace onepass::detail::inline runtime::cuda {

void BlockCache::note_use(std::size_t bytes) { peak_ = std::max(peak_, in_use_ += bytes); }

DeviceBlock BlockCache::remove(std::map<Key, Entry>::iterator entry) {
  DeviceBlock block = std::move(entry->second.block);
  by_age_.erase(entry->second.age);
  entries_.erase(entry);
  kept_ -= block.bytes;
  return block;
}

std::optional<DeviceBlock> BlockCache::take(std::size_t bytes, StreamId stream) {
  const std::lock_guard lock(mutex_);
  const auto entry = entries_.lower_bound({stream, bytes, 0});
  if (entry == entries_.end() || entry->first > Key(stream, bytes, UINT64_MAX)) return std::nullopt;
  note_use(bytes);
  return remove(entry);
}

void BlockCache::note_new(std::size_t bytes) {
  const std::lock_guard lock(mutex_);
  note_use(bytes);
}

void BlockCache::put(DeviceBlock block) noexcept {
  const Key key(stream_of(block.last_use), block.bytes, block.address);
  const std::lock_guard lock(mutex_);
  const std::uint64_t age = next_age_++;
  in_use_ -= block.bytes;
  try {
    by_age_.emplace(age, key);
    kept_ += entries_.emplace(key, Entry{std::move(block), age}).first->second.block.bytes;
  } catch (const std::bad_alloc&) {
    by_age_.erase(age);
  }
}

std::optional<DeviceBlock> BlockCache::evict_beyond(std::uint64_t bytes) {
  // Each may hold an event.
  constexpr std::size_t most_blocks = 4096;
  const std::lock_guard lock(mutex_);
  if (kept_ <= bytes && entries_.size() <= most_blocks) return std::nullopt;
  return remove(entries_.find(by_age_.begin()->second));
}

std::uint64_t BlockCache::usual_bound() {
  constexpr std::uint64_t least = 1 << 20;
  const std::lock_guard lock(mutex_);
  return std::max(peak_, least);
}

}  // namespace onepass::detail::inline runtime::cuda
