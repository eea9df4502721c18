// The host's pool of freed memory.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

namespace onepass::detail::inline runtime {

/// Ranges of mapped pages that nothing uses. Neighbours merge, so what one size leaves behind can
/// serve another. Each range is one atomic word, so no member takes a lock or allocates.
class FreePages {
 public:
  using Address = std::uintptr_t;

  /// Cuts whole pages off the smallest range that has enough. 0 if none has.
  Address take(std::size_t bytes) noexcept;
  /// What the table cannot hold is unmapped.
  void add(Address start, std::size_t bytes) noexcept;
  /// Unmaps all but so many bytes. Small ranges go first, as they are the least likely to fit.
  void shrink_to(std::size_t bytes) noexcept;
  [[nodiscard]] std::size_t bytes() const noexcept;

  static void unmap(Address start, std::size_t bytes) noexcept;

 private:
  struct Range;

  /// The word of the smallest range with at least so many bytes, or null. `range` gets its value.
  std::atomic<std::uint64_t>* find_smallest(std::size_t bytes, Range& range) noexcept;

  std::array<std::atomic<std::uint64_t>, 4096> words_{};
  /// How many of them have ever held a range.
  std::atomic<std::size_t> used_ = 0;
};

}  // namespace onepass::detail::inline runtime
