// Many short rows go through a sorting network side by side.
#pragma once

#include "runtime/sort/keys.hpp"
#include "runtime/sort/network.hpp"
#include "runtime/sort/rows.hpp"

namespace onepass::detail::inline runtime {

template <class Key>
bool has_short_rows(const Sorting& sorting) {
  using Network = NetworkSorter<Key>;
  return sorting.rows >= 4 * Network::lanes && sorting.length <= Network::longest();
}

/// For each group of `count` rows from `first` on, has `fill(first, count, keys)` write their keys,
/// and then calls `visit(first, count, keys)` with each row of those sorted.
template <class Key, class Fill, class Visit>
void for_each_sorted_group(const Sorting& sorting, const Fill& fill, const Visit& visit) {
  using Network = NetworkSorter<Key>;
  constexpr double cycles = 12;
  const int threads = threads_for(cycles * static_cast<double>(sorting.rows * sorting.length));
  std::vector<Network> networks(threads);
  const auto sort_groups = [&](std::int64_t begin, std::int64_t end, int worker) {
    const std::int64_t length = sorting.length;
    const auto lines = networks[worker].lines(length);
    std::vector<Key> all_keys(Network::lanes * length);
    Key* const keys = all_keys.data();
    const auto for_each_key = [&](auto copy) {
      for (std::int64_t i = 0; i < length; ++i) {
        for (std::int64_t lane = 0; lane < Network::lanes; ++lane)
          copy(keys[lane * length + i], lines[i][lane]);
      }
    };
    for (std::int64_t group = begin; group < end; ++group) {
      const std::int64_t first = group * Network::lanes;
      const std::int64_t count = std::min(Network::lanes, sorting.rows - first);
      fill(first, count, keys);
      for_each_key([](Key in_row, Key& in_line) { in_line = in_row; });
      networks[worker].sort(length);
      for_each_key([](Key& in_row, Key in_line) { in_row = in_line; });
      visit(first, count, keys);
    }
  };
  parallel_for(ceil_divide(sorting.rows, Network::lanes), threads, sort_groups);
}

/// The same for the keys of the elements.
template <class T, class Visit>
void for_each_sorted_group(const Sorting& sorting, Coding<T> coding, const T* values,
                           const Visit& visit) {
  const auto fill = [=, length = sorting.length](std::int64_t first, std::int64_t count,
                                                 KeyFor<T>* keys) {
    write_keys(coding, values + first * length, count * length, keys);
  };
  for_each_sorted_group<KeyFor<T>>(sorting, fill, visit);
}

}  // namespace onepass::detail::inline runtime
