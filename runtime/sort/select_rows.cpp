// Finds the elements that a sort would put at some ranks. In a long row, a sample gives two values
// between which the rank almost surely lies, and one trip through the row keeps only what is
// between them (Floyd and Rivest). Quickselect does the rest.
#include <algorithm>
#include <array>
#include <cmath>

#include "ir/core/strict_floats.hpp"
#include "runtime/sort/short_rows.hpp"
#include "runtime/support/bits.hpp"

namespace onepass::detail::inline runtime {
namespace {

/// In rising order.
using Ranks = std::span<const std::int64_t>;

/// Moves the keys for which `goes_first` holds to the front, without a branch.
template <class Key, class Predicate>
Key* move_to_front(Key* first, Key* end, Predicate goes_first) {
  for (Key* next = first; next < end; ++next) {
    const Key key = *next;
    *next = *first;
    *first = key;
    first += goes_first(key) ? 1 : 0;
  }
  return first;
}

/// Puts at each of the ranks the key that a sort of `keys[begin, end)` would. After `depth` splits
/// it sorts, so that no input takes quadratic time.
template <class Key>
void quickselect(Key* keys, std::int64_t begin, std::int64_t end, Ranks ranks, int depth = 96) {
  for (; !ranks.empty() && end - begin > 1; --depth) {
    if (depth == 0) return std::sort(keys + begin, keys + end);
    const std::int64_t quarter = (end - begin) / 4;
    const auto [low, high] = std::minmax(keys[begin + quarter], keys[end - 1 - quarter]);
    const Key pivot = std::clamp(keys[begin + (end - begin) / 2], low, high);
    std::int64_t middle =
        move_to_front(keys + begin, keys + end, [=](Key key) { return key < pivot; }) - keys;
    // If the pivot is the least key, all that are equal to it are in their places once in front.
    const bool is_least = middle == begin;
    if (is_least)
      middle =
          move_to_front(keys + begin, keys + end, [=](Key key) { return key == pivot; }) - keys;
    const auto split = std::ranges::lower_bound(ranks, middle);
    if (!is_least) quickselect(keys, begin, middle, {ranks.begin(), split}, depth - 1);
    ranks = {split, ranks.end()};
    begin = middle;
  }
}

/// `T` is the element type itself, also where it is signed.
template <class T>
class RowSelector {
 public:
  /// `ranks` may be in any order.
  void select(std::span<const T> row, Ranks ranks, T* result, int threads) {
    constexpr std::size_t least_sampled = 1 << 15;
    ranks_.assign(ranks.begin(), ranks.end());
    std::ranges::sort(ranks_);
    if (row.size() < least_sampled || !try_sampling(row, threads)) select_among_all(row);
    for (const std::int64_t rank : ranks)
      *result++ = value_of(found_[std::ranges::lower_bound(ranks_, rank) - ranks_.begin()]);
  }

 private:
  using Coded = typename std::conditional_t<std::is_integral_v<T>, std::make_unsigned<T>,
                                            std::type_identity<T>>::type;
  using Key = KeyFor<T>;

  /// Some neighbouring ranks, and the places in the sorted sample between which they should lie.
  struct Bracket {
    Ranks ranks;
    std::int64_t low;
    std::int64_t high;
  };

  /// How elements compare with the two ends of a bracket. NaN is above both.
  struct Census {
    std::int64_t below = 0;
    std::int64_t at_low = 0;
    std::vector<Key> inside{};
    std::int64_t at_high = 0;
  };

  static constexpr T least = std::is_integral_v<T> ? std::numeric_limits<T>::min()
                                                   : T{0} - std::numeric_limits<T>::infinity();
  static constexpr T greatest =
      std::is_integral_v<T> ? std::numeric_limits<T>::max() : std::numeric_limits<T>::infinity();

  static Coding<Coded> coding() {
    if constexpr (std::is_integral_v<T>) return {static_cast<Coded>(least)};
    return {};
  }
  static Key key_of(T value) { return coding().key(static_cast<Coded>(value)); }
  static T value_of(Key key) {
    return key > key_of(greatest) ? std::numeric_limits<T>::quiet_NaN()
                                  : static_cast<T>(coding().value(key));
  }

  void select_among_all(std::span<const T> row) {
    keys_.resize(row.size());
    std::ranges::transform(row, keys_.begin(), [](T value) { return key_of(value); });
    quickselect(keys_.data(), 0, std::ssize(row), ranks_);
    found_.clear();
    for (const std::int64_t rank : ranks_) found_.push_back(keys_[rank]);
  }

  /// False if there are too many brackets for it to pay, or if one has missed its rank.
  bool try_sampling(std::span<const T> row, int threads) {
    constexpr std::size_t most_brackets = 12;
    const auto size = static_cast<double>(row.size());
    const auto samples = static_cast<std::int64_t>(std::pow(size, 2.0 / 3) / 2);
    // Four standard deviations of a rank's place in the sample.
    const auto margin = static_cast<std::int64_t>(2 * std::sqrt(samples));
    std::vector<Bracket> brackets;
    for (const std::int64_t& rank : ranks_) {
      const auto place = static_cast<std::int64_t>(static_cast<double>(rank) / size *
                                                   static_cast<double>(samples));
      if (brackets.empty() || place - margin > brackets.back().high)
        brackets.push_back({{&rank, 1}, place - margin, 0});
      brackets.back().ranks = {brackets.back().ranks.data(), &rank + 1};
      brackets.back().high = place + margin;
    }
    if (brackets.size() > most_brackets) return false;

    // A Weyl sequence spreads the sample evenly, and falls in step with no period of the data.
    keys_.resize(samples);
    for (std::uint64_t i = 0; i < keys_.size(); ++i) {
      const double fraction = static_cast<double>(i * 0x9E37'79B9'7F4A'7C15 >> 12U) * 0x1p-52;
      keys_[i] = key_of(row[static_cast<std::size_t>(fraction * (size - 1))]);
    }
    found_.clear();
    return std::ranges::all_of(brackets, [&](const Bracket& bracket) {
      const auto end_at = [&](std::int64_t place) {
        if (place < 0 || place >= samples) return place < 0 ? least : greatest;
        quickselect(keys_.data(), 0, samples, {&place, 1});
        return value_of(std::min(keys_[place], key_of(greatest)));
      };
      return try_between(row, bracket.ranks, end_at(bracket.low), end_at(bracket.high), threads);
    });
  }

  bool try_between(std::span<const T> row, Ranks ranks, T low, T high, int threads) {
    std::vector<Census> parts(threads);
    parallel_for(std::ssize(row), threads, [&](std::int64_t begin, std::int64_t end, int worker) {
      take_census(row.subspan(begin, end - begin), low, high, parts[worker]);
    });
    Census& all = parts[0];
    for (const Census& part : std::span(parts).subspan(1)) {
      all.below += part.below;
      all.at_low += part.at_low;
      all.inside.insert(all.inside.end(), part.inside.begin(), part.inside.end());
      all.at_high += part.at_high;
    }

    const std::int64_t first = all.below + all.at_low;
    const std::int64_t end = first + std::ssize(all.inside);
    const bool may_miss_above = high != greatest;
    if (ranks.front() < all.below || (may_miss_above && ranks.back() >= end + all.at_high))
      return false;
    std::vector<std::int64_t> inner;
    for (const std::int64_t rank : ranks) {
      if (first <= rank && rank < end) inner.push_back(rank - first);
    }
    quickselect(all.inside.data(), 0, end - first, inner);
    for (const std::int64_t rank : ranks) {
      found_.push_back(rank < first               ? key_of(low)
                       : rank < end               ? all.inside[rank - first]
                       : rank < end + all.at_high ? key_of(high)
                                                  : std::numeric_limits<Key>::max());
    }
    return true;
  }

  static void take_census(std::span<const T> elements, T low, T high, Census& census) {
    const StrictFloats strict;
    std::array<std::uint8_t, 1024> is_kept{};
    while (!elements.empty()) {
      const std::span<const T> piece = elements.first(std::min(elements.size(), is_kept.size()));
      elements = elements.subspan(piece.size());
      if (piece.size() < is_kept.size()) is_kept.fill(0);
      // Elements at the ends are only counted, since there may be any number of them.
      with_widest_vectors([&] {
        const auto [from, to, a, b] = std::tuple(piece, is_kept.data(), low, high);
        std::uint32_t below = 0;
        std::uint32_t at_low = 0;
        std::uint32_t at_high = 0;
        for (std::size_t i = 0; i < from.size(); ++i) {
          below += from[i] < a ? 1 : 0;
          at_low += from[i] == a ? 1 : 0;
          at_high += from[i] == b ? 1 : 0;
          to[i] = (a < from[i] ? 1 : 0) & (from[i] < b ? 1 : 0);
        }
        census.below += below;
        census.at_low += at_low;
        census.at_high += a != b ? at_high : 0;
      });
      for (std::size_t first = 0; first < piece.size(); first += 64) {
        for (std::uint64_t bits = pack_bits(&is_kept[first]); bits != 0; bits &= bits - 1)
          census.inside.push_back(key_of(piece[first + std::countr_zero(bits)]));
      }
    }
  }

  std::vector<std::int64_t> ranks_;
  /// The key at each of them.
  std::vector<Key> found_;
  std::vector<Key> keys_;
};

/// Sorting short rows side by side is faster than selecting in each.
template <class T>
bool try_short_rows(const Sorting& rows, Coding<T> coding, const T* values,
                    const std::int64_t* ranks, T* result) {
  if (!has_short_rows<KeyFor<T>>(rows)) return false;
  for_each_sorted_group(
      rows, coding, values, [=](std::int64_t first, std::int64_t count, const KeyFor<T>* keys) {
        for (std::int64_t row = first; row < first + count; ++row) {
          const std::int64_t* own = ranks + (rows.shares_ranks ? 0 : row * rows.ranks);
          for (std::int64_t i = 0; i < rows.ranks; ++i)
            result[row * rows.ranks + i] = coding.value(keys[(row - first) * rows.length + own[i]]);
        }
      });
  return true;
}

}  // namespace

void select_in_rows(const Sorting& rows, const void* elements, const std::int64_t* ranks,
                    void* result) {
  constexpr double cycles = 8;
  bool is_done = false;
  with_coding(rows.type, [&]<class T>(Coding<T> coding) {
    is_done = try_short_rows(rows, coding, static_cast<const T*>(elements), ranks,
                             static_cast<T*>(result));
  });
  if (is_done) return;
  visit_arithmetic(rows.type == DType::bool_ ? DType::uint8 : rows.type, [&]<class T>(T) {
    if constexpr (!std::is_same_v<T, bool>) {
      using Selector = RowSelector<T>;
      for_each_row<Selector>(rows, cycles, [&](Selector& selector, std::int64_t row, int threads) {
        const T* first = static_cast<const T*>(elements) + row * rows.length;
        const std::int64_t* own = ranks + (rows.shares_ranks ? 0 : row * rows.ranks);
        selector.select({first, first + rows.length}, {own, own + rows.ranks},
                        static_cast<T*>(result) + row * rows.ranks, threads);
      });
    }
  });
}

}  // namespace onepass::detail::inline runtime
