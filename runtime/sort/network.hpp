// Sorts several short lists at once, one in each lane of a vector. A sorting network makes the same
// comparisons whatever the keys, so each is a minimum and a maximum of two vectors.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

namespace onepass::detail::inline runtime {

/// Instantiated for unsigned keys of 32 and 64 bits.
template <class Key>
class NetworkSorter {
 public:
  static constexpr std::int64_t lanes = 64 / sizeof(Key);
  /// Beyond this, a radix sort is faster.
  static std::int64_t longest();

  /// The keys at one position of all lists.
  struct alignas(64) Line : std::array<Key, lanes> {};

  /// Room for lists of this length. A shorter one is filled up with the greatest key.
  std::span<Line> lines(std::int64_t length);
  void sort(std::int64_t length);

 private:
  std::vector<Line> lines_;
};

}  // namespace onepass::detail::inline runtime
