#include "runtime/sort/network.hpp"

#include <algorithm>
#include <bit>

#include "runtime/sort/vectors.hpp"

namespace onepass::detail::inline runtime {
namespace {

/// Batcher's odd-even merge sort. It is made for a power of two, less the positions beyond the
/// length, whose keys would be the greatest and so never move.
struct NetworkWriter {
  void sort(int first, int count) {
    if (count < 2 || first >= length) return;
    sort(first, count / 2);
    sort(first + count / 2, count / 2);
    if (first + count / 2 < length) merge(first, count, 1);
  }

  void merge(int first, int count, int step) {
    if (2 * step == count) return compare(first, first + step);
    merge(first, count, 2 * step);
    merge(first + step, count, 2 * step);
    for (int i = first + step; i + step < first + count; i += 2 * step) compare(i, i + step);
  }

  void compare(int low, int high) {
    if (high < length)
      pairs.push_back({static_cast<std::uint16_t>(low), static_cast<std::uint16_t>(high)});
  }

  std::int64_t length;
  std::vector<std::array<std::uint16_t, 2>>& pairs;
};

template <class Key, std::size_t lanes>
void put_lanes_in_order(Key* __restrict low, Key* __restrict high) {
#pragma GCC unroll 1
  for (std::size_t lane = 0; lane < lanes; ++lane) {
    const Key a = low[lane];
    const Key b = high[lane];
    low[lane] = a < b ? a : b;
    high[lane] = a < b ? b : a;
  }
}

}  // namespace

template <class Key>
std::int64_t NetworkSorter<Key>::longest() {
  return has_wide_vectors() ? 2048 : 32;
}

template <class Key>
std::span<typename NetworkSorter<Key>::Line> NetworkSorter<Key>::lines(std::int64_t length) {
  if (std::ssize(lines_) < length) lines_.resize(length);
  return std::span(lines_).first(length);
}

template <class Key>
void NetworkSorter<Key>::sort(std::int64_t length) {
  if (std::ssize(networks_) <= length) networks_.resize(length + 1);
  if (networks_[length].empty())
    NetworkWriter{length, networks_[length]}.sort(0, static_cast<int>(std::bit_ceil<unsigned>(length)));
  with_widest_vectors([pairs = std::span(networks_[length]), lines = lines_.data()] {
    for (const auto [low, high] : pairs)
      put_lanes_in_order<Key, lanes>(lines[low].data(), lines[high].data());
  });
}

template class NetworkSorter<std::uint32_t>;
template class NetworkSorter<std::uint64_t>;

}  // namespace onepass::detail::inline runtime
