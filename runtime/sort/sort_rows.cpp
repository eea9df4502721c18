#include <algorithm>
#include <cmath>

#include "runtime/sort/keys.hpp"
#include "runtime/sort/radix_sort.hpp"
#include "runtime/sort/short_rows.hpp"

namespace onepass::detail::inline runtime {
namespace {

constexpr double cycles_to_sort = 32;

/// Keys lose the sign of a zero and the bits of a NaN, so these elements are copied from the input
/// again.
template <class T>
void restore_equals(const T* in, T* out, std::int64_t length) {
  const auto refill = [&](std::int64_t next, std::int64_t end, auto belongs) {
    for (std::int64_t i = 0; next < end; ++i) {
      const T value = in[i];
      out[next] = value;
      next += belongs(value) ? 1 : 0;
    }
  };
  // Keys are compared, since a program may have told the processor to take tiny numbers for 0.
  const auto key = [](T x) { return Coding<T>().key(x); };
  const auto end_of = [&](auto holds) {
    return std::partition_point(out, out + length, holds) - out;
  };
  const auto is_zero = [&](T x) { return key(x) == key(0); };
  const std::int64_t zeros = end_of([&](T x) { return key(x) < key(0); });
  if (zeros < length && is_zero(out[zeros]))
    refill(zeros, end_of([&](T x) { return key(x) <= key(0); }), is_zero);
  if (std::isnan(out[length - 1])) {
    refill(end_of([](T x) { return !std::isnan(x); }), length, [](T x) { return std::isnan(x); });
  }
}

/// Whether there is a -0 or a NaN.
template <class T>
bool has_lost_bits(const T* values, std::int64_t count) {
  using Key = KeyFor<T>;
  Key any = 0;
  with_widest_vectors([&] {
    Key found = 0;
    for (const T value : std::span(values, count)) {
      const auto bits = std::bit_cast<Key>(value);
      found |= Key{bits == Coding<T>::sign} | Key{(bits & ~Coding<T>::sign) > Coding<T>::infinity};
    }
    any = found;
  });
  return any != 0;
}

template <class T>
void sort_short_rows(const Sorting& rows, Coding<T> coding, const T* values, T* result) {
  const auto visit = [=, length = rows.length](std::int64_t first, std::int64_t count, auto lines,
                                               auto keys) {
    for (std::int64_t i = 0; i < length; ++i) {
      for (std::size_t lane = 0; lane < lines[i].size(); ++lane)
        keys[lane * length + i] = lines[i][lane];
    }
    write_values(coding, keys.data(), count * length, result + first * length);
    if constexpr (std::is_floating_point_v<T>) {
      if (!has_lost_bits(values + first * length, count * length)) return;
      for (std::int64_t row = first; row < first + count; ++row)
        restore_equals(values + row * length, result + row * length, length);
    }
  };
  for_each_sorted_group(rows, coding, values, visit);
}

template <class T>
void sort_values(const Sorting& rows, Coding<T> coding, const T* values, T* result) {
  if (has_short_rows<T>(rows)) return sort_short_rows(rows, coding, values, result);
  using Item = Keyed<KeyFor<T>>;
  using Sorter = RadixSorter<Item>;
  for_each_row<Sorter>(rows, cycles_to_sort, [&](Sorter& sorter, std::int64_t row, int threads) {
    const T* in = values + row * rows.length;
    T* out = result + row * rows.length;
    sorter.sort(
        rows.length,
        [&](std::int64_t first, std::int64_t count, Item* items) {
          write_keys(coding, in + first, count, items);
        },
        [&](std::int64_t first, std::int64_t count, const Item* items) {
          write_values(coding, items, count, out + first);
        },
        threads);
    if constexpr (std::is_floating_point_v<T>) restore_equals(in, out, rows.length);
  });
}

template <class Key, class T>
void sort_positions(const Sorting& rows, Coding<T> coding, const T* values, std::int64_t* result) {
  using Item = Indexed<Key>;
  using Sorter = RadixSorter<Item>;
  for_each_row<Sorter>(rows, cycles_to_sort, [&](Sorter& sorter, std::int64_t row, int threads) {
    const T* in = values + row * rows.length;
    std::int64_t* out = result + row * rows.length;
    sorter.sort(
        rows.length,
        [&](std::int64_t first, std::int64_t count, Item* __restrict items) {
          for (std::int64_t i = 0; i < count; ++i)
            items[i] = {coding.key(in[first + i]), static_cast<Key>(first + i)};
        },
        [&](std::int64_t first, std::int64_t count, const Item* items) {
          std::int64_t* to = out;
          for (std::int64_t i = 0; i < count; ++i)
            to[first + i] = static_cast<std::int64_t>(items[i].position);
        },
        threads);
  });
}

}  // namespace

void sort_rows(const Sorting& rows, const void* elements, void* result) {
  if (size_of(rows.type) == 1 && rows.length > UINT8_MAX)
    return sort_rows_by(rows, elements, static_cast<const std::uint8_t*>(elements), result);
  with_coding(rows.type, [&]<class T>(Coding<T> coding) {
    const auto* values = static_cast<const T*>(elements);
    auto* positions = static_cast<std::int64_t*>(result);
    if (rows.op == Op::sort) {
      sort_values(rows, coding, values, static_cast<T*>(result));
    } else if (rows.length > UINT32_MAX) {
      sort_positions<std::uint64_t>(rows, coding, values, positions);
    } else {
      sort_positions<KeyFor<T>>(rows, coding, values, positions);
    }
  });
}

}  // namespace onepass::detail::inline runtime
