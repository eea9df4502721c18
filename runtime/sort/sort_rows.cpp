#include <algorithm>
#include <cmath>
#include <numeric>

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
  const auto visit = [=, length = rows.length](std::int64_t first, std::int64_t count,
                                               const KeyFor<T>* keys) {
    write_values(coding, keys, count * length, result + first * length);
    if constexpr (std::is_floating_point_v<T>) {
      if (!has_lost_bits(values + first * length, count * length)) return;
      for (std::int64_t row = first; row < first + count; ++row)
        restore_equals(values + row * length, result + row * length, length);
    }
  };
  for_each_sorted_group(rows, coding, values, visit);
}

/// The network sorts words that hold a key and, in their lowest bits, its position. A key that
/// needs those bits loses its own lowest, so runs that then look equal are sorted again.
template <class T>
void argsort_short_rows(const Sorting& rows, Coding<T> coding, const T* values,
                        std::int64_t* result) {
  using Word = std::uint64_t;
  const std::int64_t length = rows.length;
  const auto bits = static_cast<int>(std::bit_width<Word>(length - 1));
  const Word mask = (Word{1} << bits) - 1;
  const auto fill = [=](std::int64_t first, std::int64_t count, Word* words) {
    with_widest_vectors([=] {
      const auto [in, out, size, own] = std::tuple(values + first * length, words, length, coding);
      Word least = UINT64_MAX;
      Word greatest = 0;
      for (std::int64_t i = 0; i < count * size; ++i) {
        out[i] = own.key(in[i]);
        least = std::min(least, out[i]);
        greatest = std::max(greatest, out[i]);
      }
      const int shift = std::min(std::countl_zero(greatest - least), bits);
      for (Word* row = out; row < out + count * size; row += size) {
        for (std::int64_t i = 0; i < size; ++i) row[i] = ((row[i] - least) << shift & ~mask) | i;
      }
    });
  };
  const auto visit = [=](std::int64_t first, std::int64_t count, const Word* words) {
    for (std::int64_t row = first; row < first + count; ++row, words += length) {
      const auto key_at = [in = values + row * length, coding](std::int64_t i) {
        return coding.key(in[i]);
      };
      std::int64_t* out = result + row * length;
      std::transform(words, words + length, out, [=](Word word) { return word & mask; });
      for (std::int64_t start = 0, end = 1; sizeof(T) == 8 && end < length; start = end++) {
        while (end < length && (words[end] ^ words[start]) <= mask) ++end;
        if (end - start > 1 && !std::ranges::is_sorted(out + start, out + end, {}, key_at))
          std::ranges::sort(out + start, out + end, {},
                            [&](std::int64_t i) { return std::pair(key_at(i), i); });
      }
    }
  };
  for_each_sorted_group<Word>(rows, fill, visit);
}

template <class T>
bool is_in_order(Coding<T> coding, const T* values, std::int64_t length) {
  return std::ranges::is_sorted(values, values + length, {},
                                [=](T value) { return coding.key(value); });
}

template <class T>
void sort_values(const Sorting& rows, Coding<T> coding, const T* values, T* result) {
  if (has_short_rows<KeyFor<T>>(rows)) return sort_short_rows(rows, coding, values, result);
  using Item = Keyed<KeyFor<T>>;
  using Sorter = RadixSorter<Item>;
  for_each_row<Sorter>(rows, cycles_to_sort, [&](Sorter& sorter, std::int64_t row, int threads) {
    const T* in = values + row * rows.length;
    T* out = result + row * rows.length;
    if (is_in_order(coding, in, rows.length))
      return static_cast<void>(std::copy_n(in, rows.length, out));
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
    if (is_in_order(coding, in, rows.length))
      return std::iota(out, out + rows.length, std::int64_t{0});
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
    } else if (has_short_rows<std::uint64_t>(rows)) {
      argsort_short_rows(rows, coding, values, positions);
    } else if (rows.length > UINT32_MAX) {
      sort_positions<std::uint64_t>(rows, coding, values, positions);
    } else {
      sort_positions<KeyFor<T>>(rows, coding, values, positions);
    }
  });
}

}  // namespace onepass::detail::inline runtime
