// A stable sort of unsigned keys on the host, from the highest bits in which they differ downwards.
// It reads and delivers its items in pieces, so that its users convert them while they are in
// cache.
#pragma once

#include <cstdint>
#include <onepass/detail/function_ref.hpp>
#include <utility>
#include <vector>

#include "runtime/sort/network.hpp"

namespace onepass::detail::inline runtime {

template <class Key>
struct Keyed {
  Key key;
};

/// A key and its position in the input, for `argsort`.
template <class Key>
struct Indexed {
  Key key;
  Key position;
};

/// Instantiated for `Keyed` and `Indexed` items with keys of 32 and 64 bits. A sorter keeps its
/// workspace between calls, so each calling thread needs its own.
template <class Item>
class RadixSorter {
 public:
  /// Each handles `count` items from position `first` on, and is called by several threads at once.
  using Read = FunctionRef<void(std::int64_t first, std::int64_t count, Item* items)>;
  using Write = FunctionRef<void(std::int64_t first, std::int64_t count, const Item* items)>;

  /// An item may be read several times. Each is written once.
  void sort(std::int64_t size, Read read, Write write, int threads);

 private:
  void sort_large(std::int64_t size, Read read, Write write, int threads);
  /// In place.
  void sort_small(Item* items, std::int64_t size);
  /// Distributes a range into buckets by one digit. True if the range is then sorted.
  bool distribute(Item* all, std::int64_t start, std::int64_t size);
  /// Sorts the `small_buckets_`, as many at a time as the network has lanes.
  void sort_small_buckets(Item* all);

  /// Equal keys without positions cannot be told apart, so a network may sort those. Others get
  /// much smaller buckets, and an insertion sort.
  static constexpr bool uses_network = sizeof(Item) == sizeof(Item::key);

  std::vector<Item> items_;
  std::vector<Item> spare_;
  std::vector<std::uint32_t> counts_;
  /// The start and size of each bucket that must be distributed again, and of each that is
  /// left to the network.
  std::vector<std::pair<std::int64_t, std::int64_t>> large_buckets_;
  std::vector<std::pair<std::int64_t, std::int64_t>> small_buckets_;
  NetworkSorter<decltype(Item::key)> network_;
};

}  // namespace onepass::detail::inline runtime
