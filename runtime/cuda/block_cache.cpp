#include "runtime/cuda/block_cache.hpp"

#include <thread>

namespace onepass::detail::inline runtime::cuda {

BlockCache::~BlockCache() {
  for (Shelf* shelf = first_.next; shelf != nullptr;) delete std::exchange(shelf, shelf->next);
}

template <class Visit>
bool BlockCache::visit_shelves(const Visit& visit) {
  for (Shelf* shelf = &first_; shelf != nullptr; shelf = shelf->next) {
    if (shelf->is_taken.exchange(true, std::memory_order_acquire)) continue;
    const bool is_done = visit(*shelf);
    shelf->is_taken.store(false, std::memory_order_release);
    if (is_done) return true;
  }
  return false;
}

bool BlockCache::add_shelf() noexcept {
  auto* const added = new (std::nothrow) Shelf;
  if (added == nullptr) return false;
  Shelf* last = &first_;
  for (Shelf* next = nullptr; !last->next.compare_exchange_strong(next, added);)
    last = std::exchange(next, nullptr);
  return true;
}

void BlockCache::note_use(std::size_t bytes) {
  const std::uint64_t now = in_use_ += bytes;
  for (std::uint64_t peak = peak_; peak < now && !peak_.compare_exchange_weak(peak, now);) {
  }
}

DeviceBlock BlockCache::remove(Shelf& shelf, Map<Key, Entry>::iterator entry) {
  DeviceBlock block = std::move(entry->second.block);
  shelf.by_age.erase(entry->second.age);
  shelf.entries.erase(entry);
  kept_ -= block.bytes;
  --blocks_kept_;
  return block;
}

std::optional<DeviceBlock> BlockCache::take(std::size_t bytes, StreamId stream) {
  std::optional<DeviceBlock> block;
  const bool is_found = visit_shelves([&](Shelf& shelf) {
    const auto entry = shelf.entries.lower_bound(Key(stream, bytes, 0));
    if (entry != shelf.entries.end() && entry->first <= Key(stream, bytes, UINT64_MAX))
      block = remove(shelf, entry);
    return block.has_value();
  });
  if (is_found) note_use(bytes);
  return block;
}

void BlockCache::put(DeviceBlock block) noexcept {
  const std::size_t bytes = block.bytes;
  const Key key(block.last_use.stream(), bytes, block.address);
  in_use_ -= bytes;
  const auto put_on = [&](Shelf& shelf) {
    const std::uint64_t age = shelf.next_age++;
    try {
      shelf.by_age.emplace(age, key);
      shelf.entries.emplace(key, Entry{std::move(block), age});
      kept_ += bytes;
      ++blocks_kept_;
    } catch (const std::bad_alloc&) {
      shelf.by_age.erase(age);
    }
    return true;
  };
  while (!visit_shelves(put_on) && add_shelf()) {
  }
}

std::optional<DeviceBlock> BlockCache::evict_beyond(std::uint64_t bytes) {
  // Each may hold an event.
  constexpr std::size_t most_blocks = 4096;
  std::optional<DeviceBlock> block;
  const auto evict_from = [&](Shelf& shelf) {
    if (!shelf.by_age.empty())
      block = remove(shelf, shelf.entries.find(shelf.by_age.begin()->second));
    return block.has_value();
  };
  // The excess may lie on a shelf that is taken.
  while ((kept_ > bytes || blocks_kept_ > most_blocks) && !visit_shelves(evict_from))
    std::this_thread::yield();
  return block;
}

std::uint64_t BlockCache::usual_bound() const {
  constexpr std::uint64_t least = 1 << 20;
  return std::max(peak_.load(), least);
}

}  // namespace onepass::detail::inline runtime::cuda
