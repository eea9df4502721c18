// Many short rows go through a sorting network side by side.
#pragma once

#include "runtime/sort/keys.hpp"
#include "runtime/sort/network.hpp"
#include "runtime/sort/rows.hpp"

namespace onepass::detail::inline runtime {

template <class T>
bool has_short_rows(const Sorting& sorting) {
  using Network = NetworkSorter<KeyFor<T>>;
  return sorting.rows >= 4 * Network::lanes && sorting.length <= Network::longest();
}

/// Calls `visit(first, count, lines, spare)` for each group of rows. `lines[i][lane]` is the key of
/// rank `i` in row `first + lane`, and `spare` has room for as many keys.
template <class T, class Visit>
void for_each_sorted_group(const Sorting& sorting, Coding<T> coding, const T* values,
                           const Visit& visit) {
  using Network = NetworkSorter<KeyFor<T>>;
  constexpr double cycles = 12;
  const std::int64_t length = sorting.length;
  const int threads = threads_for(cycles * static_cast<double>(sorting.rows * length));
  std::vector<Network> networks(threads);
  const auto sort_groups = [&](std::int64_t begin, std::int64_t end, int worker) {
    const auto lines = networks[worker].lines(length);
    std::vector<KeyFor<T>> keys(Network::lanes * length);
    for (std::int64_t group = begin; group < end; ++group) {
      const std::int64_t first = group * Network::lanes;
      const std::int64_t count = std::min(Network::lanes, sorting.rows - first);
      write_keys(coding, values + first * length, count * length, keys.data());
      for (std::int64_t i = 0; i < length; ++i) {
        for (std::int64_t lane = 0; lane < Network::lanes; ++lane)
          lines[i][lane] = keys[lane * length + i];
      }
      networks[worker].sort(length);
      visit(first, count, lines, std::span(keys));
    }
  };
  parallel_for(ceil_divide(sorting.rows, Network::lanes), threads, sort_groups);
}

}  // namespace onepass::detail::inline runtime
