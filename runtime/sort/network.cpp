// A bitonic network in which every comparison puts the lesser key first. Up to three of its stages
// are done on eight lines in registers, between one load and one store.
#include "runtime/sort/network.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "runtime/sort/vectors.hpp"

namespace onepass::detail::inline runtime {
namespace {

constexpr std::int64_t block_lines = 8;

/// Works on the first `bytes` of each line. Positions from `length` on hold the greatest key, so
/// work that would leave those in place is skipped.
template <class Key, int bytes>
class Bitonic {
 public:
  Bitonic(Key* keys, std::int64_t length) : keys_(keys), length_(length) {}

  void sort() const {
    for (std::int64_t first = 0; first < length_; first += block_lines) {
      update<3>(first, first + 4, 1, [](Block<3>& v) {
        merge<1>(v);
        merge<2>(v);
        merge<3>(v);
      });
    }
    for (int stages = 4; std::int64_t{1} << (stages - 1) < length_; ++stages) {
      const std::int64_t run = std::int64_t{1} << stages;
      for (std::int64_t first = 0; first + run / 2 < length_; first += run) {
        stages % 3 == 1   ? start_merging<1>(first, run)
        : stages % 3 == 2 ? start_merging<2>(first, run)
                          : start_merging<3>(first, run);
      }
    }
  }

 private:
  // NOLINTNEXTLINE(modernize-use-using): an alias would lose the attributes.
  typedef Key Vector __attribute__((vector_size(bytes), may_alias));
  template <int stages>
  struct Block {
    Vector at[1 << stages];
  };

  static void order(Vector& low, Vector& high) {
    const Vector least = low < high ? low : high;
    high = low < high ? high : low;
    low = least;
  }

  /// Compares each line with the one whose position differs in the bits of `mask`.
  template <int mask, int stages>
  static void compare(Block<stages>& v) {
#pragma GCC unroll 8
    for (int i = 0; i < 1 << stages; ++i) {
      if (i < (i ^ mask)) order(v.at[i], v.at[i ^ mask]);
    }
  }

  /// The stages that sort each bitonic run of 2^`count` lines.
  template <int count, int stages>
  static void clean(Block<stages>& v) {
    if constexpr (count > 0) {
      compare<1 << (count - 1)>(v);
      clean<count - 1>(v);
    }
  }

  /// The same for runs whose halves are sorted. Each line first meets its mirror image.
  template <int count, int stages>
  static void merge(Block<stages>& v) {
    compare<(1 << count) - 1>(v);
    clean<count - 1>(v);
  }

  /// Has `change` work on lines that are `step` apart, half from `low` on and half from `high` on.
  template <int stages, class Change>
  void update(std::int64_t low, std::int64_t high, std::int64_t step, Change change) const {
    constexpr int half = 1 << (stages - 1);
    const auto line = [&](int i) {
      const std::int64_t position = (i < half ? low : high) + i % half * step;
      return reinterpret_cast<Vector*>(keys_ + position * NetworkSorter<Key>::lanes);
    };
    Block<stages> v;
#pragma GCC unroll 8
    for (int i = 0; i < 2 * half; ++i) v.at[i] = *line(i);
    change(v);
#pragma GCC unroll 8
    for (int i = 0; i < 2 * half; ++i) *line(i) = v.at[i];
  }

  /// Merges the halves of a run. After so many `stages`, those that are left come in threes.
  template <int stages>
  void start_merging(std::int64_t first, std::int64_t run) const {
    std::int64_t step = run >> stages;
    for (std::int64_t i = 0; i < step; ++i) {
      update<stages>(first + i, first + run / 2 + step - 1 - i, step,
                     [](Block<stages>& v) { merge<stages>(v); });
    }
    const std::int64_t end = std::min(first + run, length_);
    while ((step /= block_lines) > 0) {
      for (std::int64_t part = first; part + step < end; part += block_lines * step) {
        for (std::int64_t i = part; i < part + step; ++i)
          update<3>(i, i + 4 * step, step, [](Block<3>& v) { clean<3>(v); });
      }
    }
  }

  Key* keys_;
  std::int64_t length_;
};

std::size_t padded(std::int64_t length) {
  return std::bit_ceil<std::size_t>(std::max(length, block_lines));
}

}  // namespace

template <class Key>
std::int64_t NetworkSorter<Key>::longest() {
  return has_wide_vectors() ? 4096 : 16;
}

template <class Key>
std::span<typename NetworkSorter<Key>::Line> NetworkSorter<Key>::lines(std::int64_t length) {
  if (lines_.size() < padded(length)) lines_.resize(padded(length));
  return std::span(lines_).first(length);
}

template <class Key>
void NetworkSorter<Key>::sort(std::int64_t length) {
  std::memset(lines_.data() + length, 0xFF, (padded(length) - length) * sizeof(Line));
  with_widest_vectors([keys = lines_[0].data(), length](auto bytes) {
    for (std::int64_t lane = 0; lane < lanes; lane += bytes / sizeof(Key))
      Bitonic<Key, bytes>(keys + lane, length).sort();
  });
}

template class NetworkSorter<std::uint32_t>;
template class NetworkSorter<std::uint64_t>;

}  // namespace onepass::detail::inline runtime
