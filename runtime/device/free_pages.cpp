#include "runtime/device/free_pages.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <span>

#include "ir/core/types.hpp"

namespace onepass::detail::inline runtime {

/// A word holds the start and the length, in units of the smallest page size. 0 is no range.
struct FreePages::Range {
  static constexpr std::size_t unit = 4096;
  static constexpr unsigned length_bits = 28;
  static constexpr std::size_t longest = ((std::size_t{1} << length_bits) - 1) * unit;
  static constexpr Address highest = unit << (64 - length_bits);

  static Range from(std::uint64_t word) {
    return {(word >> length_bits) * unit, word % (std::size_t{1} << length_bits) * unit};
  }
  [[nodiscard]] std::uint64_t word() const {
    return bytes == 0 ? 0 : (start / unit) << length_bits | bytes / unit;
  }
  /// Puts `other` into `place`, if that still holds this range.
  bool replace(std::atomic<std::uint64_t>& place, Range other) const {
    std::uint64_t expected = word();
    return place.compare_exchange_strong(expected, other.word());
  }

  Address start = 0;
  std::size_t bytes = 0;
};

void FreePages::unmap(Address start, std::size_t bytes) noexcept {
  if (bytes > 0) munmap(reinterpret_cast<void*>(start), bytes);
}

std::atomic<std::uint64_t>* FreePages::find_smallest(std::size_t bytes, Range& range) noexcept {
  std::atomic<std::uint64_t>* best = nullptr;
  for (std::atomic<std::uint64_t>& place : std::span(words_).first(used_)) {
    const Range other = Range::from(place);
    if (other.bytes < bytes || (best != nullptr && other.bytes >= range.bytes)) continue;
    best = &place;
    range = other;
  }
  return best;
}

FreePages::Address FreePages::take(std::size_t bytes) noexcept {
  Range range;
  while (std::atomic<std::uint64_t>* place = find_smallest(bytes, range)) {
    if (range.replace(*place, {range.start + bytes, range.bytes - bytes})) return range.start;
  }
  return 0;
}

void FreePages::add(Address start, std::size_t bytes) noexcept {
  if (bytes > Range::longest || start + bytes > Range::highest) return unmap(start, bytes);
  for (std::atomic<std::uint64_t>& place : std::span(words_).first(used_)) {
    const Range other = Range::from(place);
    const bool touches = other.start + other.bytes == start || other.start == start + bytes;
    if (!touches || bytes + other.bytes > Range::longest || !other.replace(place, {})) continue;
    start = std::min(start, other.start);
    bytes += other.bytes;
  }
  for (std::size_t i = 0; i < words_.size(); ++i) {
    for (std::size_t used = used_; used <= i && !used_.compare_exchange_weak(used, i + 1);) {
    }
    if (words_[i] == 0 && Range().replace(words_[i], {start, bytes})) return;
  }
  unmap(start, bytes);
}

std::size_t FreePages::bytes() const noexcept {
  std::size_t total = 0;
  for (const std::atomic<std::uint64_t>& place : std::span(words_).first(used_))
    total += Range::from(place).bytes;
  return total;
}

void FreePages::shrink_to(std::size_t bytes) noexcept {
  for (std::size_t kept = this->bytes(); kept > bytes; kept = this->bytes()) {
    Range range;
    std::atomic<std::uint64_t>* place = find_smallest(1, range);
    const std::size_t excess =
        std::min(range.bytes, round_up<std::size_t>(kept - bytes, sysconf(_SC_PAGESIZE)));
    if (place != nullptr && range.replace(*place, {range.start, range.bytes - excess}))
      unmap(range.start + range.bytes - excess, excess);
  }
}

}  // namespace onepass::detail::inline runtime
