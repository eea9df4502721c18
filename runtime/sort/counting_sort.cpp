// Where the keys are bytes, one trip counts them, and a second moves each element to its place.
#include <algorithm>
#include <array>
#include <span>

#include "runtime/sort/keys.hpp"
#include "runtime/sort/rows.hpp"

namespace onepass::detail::inline runtime {
namespace {

class CountingSorter {
 public:
  /// Stores `item(i)` at the place of key `i`. Keys are ordered with their `sign` flipped.
  template <class T, class Item>
  void sort(std::span<const std::uint8_t> keys, std::uint8_t sign, Item item, T* result,
            int threads) {
    constexpr std::size_t long_row = 4096;
    keys.size() < long_row ? sort_chunks<1>(keys, sign, item, result, 1)
                           : sort_chunks<4>(keys, sign, item, result, threads);
  }

 private:
  /// With a gap, or the counts of one key would compete for one set of the cache.
  using Counts = std::array<std::int64_t, 256 + 8>;

  /// A thread takes several chunks in turn, so that equal keys do not wait for each other's count.
  template <int turns, class T, class Item>
  void sort_chunks(std::span<const std::uint8_t> keys, std::uint8_t sign, Item item, T* result,
                   int threads) {
    counts_.assign(std::size_t{turns} * threads, {});
    // The last chunk also takes the remainder.
    const std::int64_t length = std::ssize(keys) / std::ssize(counts_);
    const auto for_each_key = [&](const auto& visit) {
      const auto some = [&](std::int64_t begin, std::int64_t end, int /*worker*/) {
        // Local copies, so that the compiler knows that the stores cannot change them.
        const auto [own, from, step] = std::tuple(visit, keys.data(), length);
        for (std::int64_t chunk = begin * turns; chunk < end * turns; chunk += turns) {
          Counts* counts = &counts_[chunk];
          for (std::int64_t i = chunk * step; i < (chunk + 1) * step; ++i) {
            for (int turn = 0; turn < turns; ++turn)
              own(counts[turn][from[i + turn * step]]++, i + turn * step);
          }
        }
      };
      parallel_for(threads, threads, std::cref(some));
      for (std::int64_t i = length * std::ssize(counts_); i < std::ssize(keys); ++i)
        visit(counts_.back()[keys[i]]++, i);
    };
    for_each_key([](std::int64_t /*count*/, std::int64_t /*i*/) {});
    // Each count becomes the first place for its key and chunk.
    std::int64_t first = 0;
    for (std::size_t key = 0; first < std::ssize(keys); ++key) {
      for (Counts& counts : counts_) first += std::exchange(counts[key ^ sign], first);
    }
    for_each_key([item, result](std::int64_t place, std::int64_t i) { result[place] = item(i); });
  }

  /// By chunk and key.
  std::vector<Counts> counts_;
};

}  // namespace

void sort_rows_by(const Sorting& rows, const void* elements, const std::uint8_t* keys,
                  void* result) {
  constexpr double cycles = 4;
  const std::uint8_t sign = rows.op != Op::sort_by && is_signed(rows.type) ? 0x80 : 0;
  const auto sort_all = [&]<class T>(T* out, auto items_from) {
    for_each_row<CountingSorter>(rows, cycles,
                                 [&](CountingSorter& sorter, std::int64_t row, int threads) {
                                   const std::int64_t first = row * rows.length;
                                   sorter.sort({keys + first, keys + first + rows.length}, sign,
                                               items_from(first), out + first, threads);
                                 });
  };
  if (rows.op == Op::argsort)
    return sort_all(static_cast<std::int64_t*>(result),
                    [](std::int64_t) { return std::identity(); });
  with_coding(rows.type, [&]<class T>(Coding<T>) {
    sort_all(static_cast<T*>(result), [&](std::int64_t first) {
      return [in = static_cast<const T*>(elements) + first](std::int64_t i) { return in[i]; };
    });
  });
}

}  // namespace onepass::detail::inline runtime
