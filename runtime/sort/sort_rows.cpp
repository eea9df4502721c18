#include <algorithm>
#include <array>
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

/// A counting sort, which needs no keys and no workspace. Each thread takes a chunk of the row.
class ByteSorter {
 public:
  static constexpr std::size_t byte_values = 256;

  /// Writes the positions, or the values if those are null.
  void sort(std::span<const std::uint8_t> in, std::uint8_t sign, std::uint8_t* values,
            std::int64_t* positions, int threads) {
    const std::int64_t length = ceil_divide<std::int64_t>(std::ssize(in), threads);
    const auto for_each_chunk = [&](const auto& visit) {
      parallel_for(threads, threads, [&](std::int64_t begin, std::int64_t end, int) {
        for (std::int64_t chunk = begin; chunk < end; ++chunk)
          visit(chunk, chunk * length, std::min((chunk + 1) * length, std::ssize(in)));
      });
    };
    counts_.resize(threads);
    starts_.resize(threads);
    for_each_chunk([&](std::int64_t chunk, std::int64_t begin, std::int64_t end) {
      counts_[chunk] = count(in.data(), begin, end);
    });
    std::int64_t position = 0;
    for (std::size_t key = 0; key < byte_values; ++key) {
      for (int chunk = 0; chunk < threads; ++chunk)
        starts_[chunk][key ^ sign] = std::exchange(position, position + counts_[chunk][key ^ sign]);
    }
    for_each_chunk([&](std::int64_t chunk, std::int64_t begin, std::int64_t end) {
      Counts next = starts_[chunk];
      if (positions != nullptr) {
        const auto [from, to] = std::pair(in.data(), positions);
        for (std::int64_t i = begin; i < end; ++i) to[next[from[i]]++] = i;
        return;
      }
      for (std::size_t byte = 0; byte < byte_values; ++byte)
        std::fill_n(values + next[byte], counts_[chunk][byte], byte);
    });
  }

 private:
  using Counts = std::array<std::int64_t, byte_values>;

  /// Neighbours count in different tables, so that equal bytes do not wait for each other.
  static Counts count(const std::uint8_t* bytes, std::int64_t begin, std::int64_t end) {
    std::array<Counts, 4> tables{};
    for (; begin + std::ssize(tables) <= end; begin += std::ssize(tables)) {
      for (std::size_t i = 0; i < tables.size(); ++i) ++tables[i][bytes[begin + i]];
    }
    for (; begin < end; ++begin) ++tables[0][bytes[begin]];
    for (std::size_t byte = 0; byte < byte_values; ++byte)
      tables[0][byte] += tables[1][byte] + tables[2][byte] + tables[3][byte];
    return tables[0];
  }

  /// By chunk and byte.
  std::vector<Counts> counts_;
  std::vector<Counts> starts_;
};

void sort_bytes(const Sorting& rows, const std::uint8_t* values, void* result) {
  constexpr double cycles = 4;
  for_each_row<ByteSorter>(rows, cycles, [&](ByteSorter& sorter, std::int64_t row, int threads) {
    const std::int64_t first = row * rows.length;
    const bool gives_positions = rows.op == Op::argsort;
    sorter.sort({values + first, values + first + rows.length}, is_signed(rows.type) ? 0x80 : 0,
                gives_positions ? nullptr : static_cast<std::uint8_t*>(result) + first,
                gives_positions ? static_cast<std::int64_t*>(result) + first : nullptr, threads);
  });
}

}  // namespace

void sort_rows(const Sorting& rows, const void* elements, void* result) {
  if (size_of(rows.type) == 1 && std::cmp_greater(rows.length, ByteSorter::byte_values))
    return sort_bytes(rows, static_cast<const std::uint8_t*>(elements), result);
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
