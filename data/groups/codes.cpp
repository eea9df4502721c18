#include "data/groups/codes.hpp"

#include <onepass/arrange.hpp>
#include <onepass/create.hpp>
#include <onepass/functions.hpp>
#include <onepass/math.hpp>
#include <onepass/reduce.hpp>
#include <onepass/select.hpp>

#include "frontend/array/nodes.hpp"
#include "frontend/array/numbers.hpp"

namespace onepass::detail::inline data {
namespace {

constexpr std::int64_t widest_range = std::int64_t{1} << 62;

/// Integers in the order of the numbers.
Positions ordered_integers(const Array<>& numbers) {
  if (numbers.dtype() == DType::uint64) return numbers.astype<std::int64_t>() ^ INT64_MIN;
  if (is_integral(numbers.dtype())) return numbers.astype<std::int64_t>();
  // Adding 0 turns -0 into 0. Negative numbers fall as their bits rise.
  const Positions bits = bit_cast<std::int64_t>(numbers.astype<double>() + 0.0);
  return bits ^ (bits >> 63 & INT64_MAX);
}

/// The distinct values among a few evenly spread ones, if that shows that there are not many more.
std::optional<Positions> likely_values(const Positions& values) {
  constexpr std::int64_t sample_size = 1 << 15;
  if (values.size() < 4 * sample_size) return std::nullopt;
  Positions found = unique(values(slice({}, {}, values.size() / sample_size | 1)));
  return found.size() <= sample_size / 2 ? std::optional(found) : std::nullopt;
}

/// A search in a short list is several times faster than a sort of all rows.
Codes ranks_among(const Positions& values, Positions distinct) {
  Positions places = searchsorted(distinct, values);
  eval(places);
  const Positions missed =
      compress(looked_up(distinct, minimum(places, distinct.size() - 1)) != values, values);
  if (missed.size() > 0) {
    distinct = unique(concatenate({distinct, missed}));
    places = searchsorted(distinct, values);
  }
  return {places, distinct.size()};
}

Codes ranks_of(const Positions& values) {
  if (const std::optional<Positions> distinct = likely_values(values))
    return ranks_among(values, *distinct);
  const auto [distinct, places] = unique_inverse(values);
  return {places, std::max<std::int64_t>(distinct.size(), 1)};
}

/// A key of numbers, with the bounds of those that are not missing.
struct NumberKey {
  explicit NumberKey(const Column& column)
      : values(ordered_integers(column.values)),
        is_missing(missing_in(column)),
        bounds{min(where(is_missing, INT64_MAX, values)), max(where(is_missing, INT64_MIN, values)),
               any(is_missing)} {}

  [[nodiscard]] Codes codes() const {
    // Wider than this, a table with a place for each code would not fit in cache.
    constexpr std::int64_t narrow = 1 << 20;
    const std::int64_t least = bounds[0].item();
    const Wide span = std::max<Wide>(Wide{bounds[1].item()} - least + 1, 0);
    const std::int64_t extra = bounds[2].item();
    if (span > narrow) {
      const Positions present = extra != 0 ? where(is_missing, least, values) : values;
      const std::optional<Positions> distinct = likely_values(present);
      if (distinct || span >= widest_range) {
        const Codes ranks = distinct ? ranks_among(present, *distinct) : ranks_of(present);
        return {where(is_missing, ranks.range, ranks.values), ranks.range + extra};
      }
    }
    const auto range = static_cast<std::int64_t>(span);
    return {extra != 0 ? where(is_missing, range, values - least) : values - least, range + extra};
  }

  Positions values;
  Array<bool> is_missing;
  std::vector<Positions> bounds;
};

Codes combined(Codes first, Codes second) {
  const auto fits = [&] { return first.range <= widest_range / second.range; };
  if (!fits())
    (first.range > second.range ? first : second) =
        compacted(first.range > second.range ? first : second);
  if (!fits()) first = compacted(first);
  if (!fits()) second = compacted(second);
  if (!fits()) throw LimitError("the keys have over 2^62 combinations; work on fewer rows");
  return {first.values * second.range + second.values, first.range * second.range};
}

}  // namespace

Codes compacted(const Codes& codes) { return ranks_of(codes.values); }

Codes encode(std::span<const Column> keys) {
  for (const Column& key : keys) {
    if (is_complex(key.values.dtype()))
      throw TypeError("complex numbers have no order, and so are no key; use real and imag");
  }
  if (keys[0].values.size() == 0) return {keys[0].values.astype<std::int64_t>()};
  std::vector<NumberKey> numbers;
  std::vector<std::vector<Positions>> bounds;
  for (const Column& key : keys) {
    if (key.kind != ColumnKind::text) bounds.push_back(numbers.emplace_back(key).bounds);
  }
  eval(bounds);

  std::optional<Codes> all;
  auto number = numbers.begin();
  for (const Column& key : keys) {
    const Codes own = key.kind == ColumnKind::text
                          ? Codes{sort_keys(key).astype<std::int64_t>(), std::ssize(*key.texts)}
                          : number++->codes();
    all.emplace(all ? combined(*all, own) : own);
  }
  return all.value_or(Codes{});
}

}  // namespace onepass::detail::inline data
