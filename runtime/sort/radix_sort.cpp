#include "runtime/sort/radix_sort.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <limits>
#include <span>

#include "runtime/device/host_memory.hpp"
#include "runtime/sort/vectors.hpp"
#include "runtime/support/threads.hpp"

namespace onepass::detail::inline runtime {
namespace {

/// Up to this many items, insertion sort beats distributing them by another digit.
constexpr std::int64_t insertion_limit = 24;
/// The same for the network, and about how many items its buckets get.
constexpr std::int64_t network_limit = 128;
constexpr int network_bits = 6;
/// Up to this many items, distributing them with a bucket for each item stays in the cache.
constexpr std::int64_t cache_limit = 1 << 16;

int bits_in(std::uint64_t number) { return static_cast<int>(std::bit_width(number)); }

template <class Key>
struct KeyRange {
  void add(KeyRange other) {
    least = std::min(least, other.least);
    greatest = std::max(greatest, other.greatest);
  }

  Key least = std::numeric_limits<Key>::max();
  Key greatest = 0;
};

/// Cuts a range of keys into at most 2^bits equal parts.
template <class Key>
struct Digit {
  Digit(KeyRange<Key> range, int bits)
      : least(range.least),
        shift(std::max(0, bits_in(range.greatest - least) - bits)),
        count((*this)(range.greatest) + 1) {}

  std::size_t operator()(Key key) const { return (key - least) >> shift; }

  Key least;
  int shift;
  std::size_t count;
};

template <class Item>
auto range_of(const Item* items, std::int64_t size) {
  using Range = KeyRange<decltype(Item::key)>;
  Range range;
  with_widest_vectors([&] {
    Range own;
    for (const Item& item : std::span(items, size)) own.add({item.key, item.key});
    range = own;
  });
  return range;
}

/// Compare-and-swap without a branch, which would be mispredicted half the time.
template <class Item>
void put_in_order(Item& a, Item& b) {
  using Key = decltype(Item::key);
  if constexpr (requires { a.position; }) {
    const Key difference = (a.position ^ b.position) & -Key{b.key < a.key};
    a.position ^= difference;
    b.position ^= difference;
  }
  const Key least = std::min(a.key, b.key);
  b.key ^= a.key ^ least;
  a.key = least;
}

/// Most items go back two places at most, so the last two are kept in registers.
template <class Item>
void insertion_sort(Item* items, std::int64_t size) {
  if (size < 2) return;
  Item second = items[0];
  Item last = items[1];
  put_in_order(second, last);
  for (std::int64_t i = 2; i < size; ++i) {
    Item third = second;
    second = last;
    last = items[i];
    put_in_order(second, last);
    put_in_order(third, second);
    std::int64_t place = i - 2;
    for (; place > 0 && third.key < items[place - 1].key; --place) items[place] = items[place - 1];
    items[place] = third;
  }
  items[size - 2] = second;
  items[size - 1] = last;
}

/// The input in equal chunks, one for each thread.
template <class Item>
struct Chunks {
  /// Calls `visit(chunk, first, items)` for each piece, in order within a chunk.
  template <class Visit>
  void read_all(const Visit& visit) const {
    constexpr std::int64_t piece = 512;
    const std::int64_t length = ceil_divide<std::int64_t>(size, count);
    parallel_for(count, count, [&](std::int64_t begin, std::int64_t end, int) {
      std::array<Item, piece> items;
      for (std::int64_t chunk = begin; chunk < end; ++chunk) {
        const std::int64_t stop = std::min((chunk + 1) * length, size);
        for (std::int64_t first = chunk * length; first < stop; first += piece) {
          const std::int64_t filled = std::min(piece, stop - first);
          read(first, filled, items.data());
          visit(chunk, first, std::span<const Item>(items.data(), filled));
        }
      }
    });
  }

  std::int64_t size;
  int count;
  typename RadixSorter<Item>::Read read;
};

/// Floats crowd into a few of their exponents. So digits are counted finely, and neighbours are
/// then joined into buckets of about equal size, few enough to be written side by side.
struct Buckets {
  Buckets(std::span<const std::vector<std::int64_t>> counts, std::int64_t size)
      : of_digit(counts[0].size()), next(counts.size()) {
    const std::int64_t wanted = std::max<std::int64_t>(size / 1024, 4096);
    std::int64_t position = 0;
    for (std::size_t digit = 0; digit < of_digit.size(); ++digit) {
      std::int64_t total = 0;
      for (const auto& of_chunk : counts) total += of_chunk[digit];
      const bool is_full = total > 0 && digit > 0 && position + total - starts.back() > wanted;
      if (digit == 0 || is_full) {
        starts.push_back(position);
        for (auto& of_chunk : next) of_chunk.push_back(0);
      }
      position += total;
      of_digit[digit] = static_cast<std::uint16_t>(starts.size() - 1);
      if (total == 0) continue;
      for (std::size_t s = 0; s < counts.size(); ++s) next[s].back() += counts[s][digit];
    }
    for (std::size_t bucket = 0; bucket < starts.size(); ++bucket) {
      position = starts[bucket];
      for (auto& of_chunk : next) position += std::exchange(of_chunk[bucket], position);
    }
    starts.push_back(size);
  }

  [[nodiscard]] std::int64_t count() const { return std::ssize(starts) - 1; }
  [[nodiscard]] std::int64_t size(std::int64_t bucket) const {
    return starts[bucket + 1] - starts[bucket];
  }

  std::vector<std::uint16_t> of_digit;
  std::vector<std::int64_t> starts;
  /// For each chunk and bucket, where its next item goes.
  std::vector<std::vector<std::int64_t>> next;
};

}  // namespace

template <class Item>
void RadixSorter<Item>::sort(std::int64_t size, Read read, Write write, int threads) {
  if (size > cache_limit) return sort_large(size, read, write, threads);
  if (std::ssize(items_) < size) items_.resize(size);
  read(0, size, items_.data());
  sort_small(items_.data(), size);
  write(0, size, items_.data());
}

template <class Item>
void RadixSorter<Item>::sort_large(std::int64_t size, Read read, Write write, int threads) {
  using Key = decltype(Item::key);
  using Piece = std::span<const Item>;
  const Chunks<Item> input{
      size, static_cast<int>(std::min<std::int64_t>(threads, size / cache_limit)), read};

  std::vector<KeyRange<Key>> ranges(input.count);
  input.read_all([&](std::int64_t chunk, std::int64_t, Piece items) {
    ranges[chunk].add(range_of(items.data(), std::ssize(items)));
  });
  KeyRange<Key> range;
  for (const KeyRange<Key>& part : ranges) range.add(part);
  if (range.least == range.greatest) {
    return input.read_all([&](std::int64_t, std::int64_t first, Piece items) {
      write(first, std::ssize(items), items.data());
    });
  }

  const Digit digit(range, std::min(16, bits_in(size) - 4));
  std::vector counts(input.count, std::vector<std::int64_t>(digit.count));
  input.read_all([&](std::int64_t chunk, std::int64_t, Piece items) {
    const Digit<Key> digit_of = digit;
    std::int64_t* count = counts[chunk].data();
    for (const Item& item : items) ++count[digit_of(item.key)];
  });
  Buckets buckets(counts, size);
  counts = {};

  const std::shared_ptr<Memory> memory = allocate_host(size * sizeof(Item) + cache_line);
  auto* distributed = static_cast<Item*>(memory->data);
  input.read_all([&](std::int64_t chunk, std::int64_t, Piece items) {
    const Digit<Key> digit_of = digit;
    const std::uint16_t* bucket_of = buckets.of_digit.data();
    std::int64_t* next = buckets.next[chunk].data();
    for (const Item item : items) {
      Item* place = distributed + next[bucket_of[digit_of(item.key)]]++;
      *place = item;
      // The hardware prefetcher follows far fewer streams than there are buckets.
      __builtin_prefetch(place + cache_line / sizeof(Item), 1);
    }
  });

  const auto finish = [&](RadixSorter& sorter, std::int64_t bucket, int helpers) {
    const std::int64_t start = buckets.starts[bucket];
    sorter.sort(
        buckets.size(bucket),
        [&](std::int64_t first, std::int64_t count, Item* items) {
          std::copy_n(distributed + start + first, count, items);
        },
        [&](std::int64_t first, std::int64_t count, const Item* items) {
          write(start + first, count, items);
        },
        helpers);
  };
  // A bucket that would keep the other threads waiting is sorted by all of them.
  const std::int64_t fair_share = std::max(size / threads / 2, 2 * cache_limit);
  std::vector<RadixSorter> others(threads - 1);
  parallel_for(buckets.count(), threads, [&](std::int64_t begin, std::int64_t end, int worker) {
    for (std::int64_t bucket = begin; bucket < end; ++bucket) {
      if (buckets.size(bucket) <= fair_share)
        finish(worker == 0 ? *this : others[worker - 1], bucket, 1);
    }
  });
  for (std::int64_t bucket = 0; bucket < buckets.count(); ++bucket) {
    if (buckets.size(bucket) > fair_share) finish(*this, bucket, threads);
  }
}

template <class Item>
void RadixSorter<Item>::sort_small(Item* items, std::int64_t size) {
  if (size > insertion_limit) {
    if (std::ssize(spare_) < size) spare_.resize(size);
    if (distribute(items, 0, size)) return;
    while (!large_buckets_.empty()) {
      const auto [start, length] = large_buckets_.back();
      large_buckets_.pop_back();
      distribute(items, start, length);
    }
  }
  uses_network&& size > insertion_limit ? sort_small_buckets(items) : insertion_sort(items, size);
}

template <class Item>
void RadixSorter<Item>::sort_small_buckets(Item* all) {
  using Key = decltype(Item::key);
  constexpr std::size_t lanes = NetworkSorter<Key>::lanes;
  for (std::span left(small_buckets_); !left.empty();) {
    const auto group = left.first(std::min(lanes, left.size()));
    left = left.subspan(group.size());
    const std::int64_t length =
        std::ranges::max(group, {}, [](auto bucket) { return bucket.second; }).second;
    const auto lines = network_.lines(length);
    std::memset(lines.data(), 0xFF, lines.size_bytes());
    for (std::size_t lane = 0; lane < group.size(); ++lane) {
      const auto [start, size] = group[lane];
      for (std::int64_t i = 0; i < size; ++i) lines[i][lane] = all[start + i].key;
    }
    network_.sort(length);
    for (std::size_t lane = 0; lane < group.size(); ++lane) {
      const auto [start, size] = group[lane];
      for (std::int64_t i = 0; i < size; ++i) all[start + i].key = lines[i][lane];
    }
  }
  small_buckets_.clear();
}

/// For an insertion sort there are more buckets than items, so most end up in their place or beside
/// it.
template <class Item>
bool RadixSorter<Item>::distribute(Item* all, std::int64_t start, std::int64_t size) {
  Item* items = all + start;
  const auto range = range_of(items, size);
  if (range.least == range.greatest) return true;
  const Digit digit(range,
                    uses_network ? std::max(bits_in(size) - network_bits, 3) : bits_in(size));
  counts_.assign(digit.count, 0);
  std::uint32_t* counts = counts_.data();
  Item* spare = spare_.data();
  for (std::int64_t i = 0; i < size; ++i) {
    spare[i] = items[i];
    ++counts[digit(items[i].key)];
  }
  const std::int64_t most = digit.shift == 0 ? size
                            : uses_network   ? network_limit
                                             : insertion_limit;
  std::uint32_t position = 0;
  for (std::size_t bucket = 0; bucket < digit.count; ++bucket) {
    const std::uint32_t count = std::exchange(counts[bucket], position);
    if (count > most) [[unlikely]]
      large_buckets_.emplace_back(start + position, +count);
    if (uses_network && digit.shift > 0 && count > 1 && count <= most)
      small_buckets_.emplace_back(start + position, +count);
    position += count;
  }
  for (std::int64_t i = 0; i < size; ++i) {
    const Item item = spare[i];
    items[counts[digit(item.key)]++] = item;
  }
  return digit.shift == 0;
}

template class RadixSorter<Keyed<std::uint32_t>>;
template class RadixSorter<Keyed<std::uint64_t>>;
template class RadixSorter<Indexed<std::uint32_t>>;
template class RadixSorter<Indexed<std::uint64_t>>;

}  // namespace onepass::detail::inline runtime
