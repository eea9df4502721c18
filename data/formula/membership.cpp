// `in`, which as in pandas also finds NaN and missing times.
#include <algorithm>
#include <onepass/math.hpp>
#include <set>

#include "data/formula/constants.hpp"
#include "data/formula/operations.hpp"
#include "data/formula/times.hpp"
#include "frontend/array/nodes.hpp"
#include "frontend/array/tags.hpp"
#include "ir/core/arithmetic.hpp"

namespace onepass::detail::inline data::formula {
namespace {

/// Up to this length, comparing with each item is faster than a binary search.
constexpr std::size_t short_list = 16;

template <class T>
Array<> is_among(const Array<>& numbers, const std::set<T>& wanted) {
  const Array<T> values = numbers.astype<T>();
  if (wanted.empty()) return values < values;
  const std::vector<T> sorted(wanted.begin(), wanted.end());
  if (sorted.size() <= short_list) {
    Array<bool> found = values == sorted[0];
    for (const T each : std::span(sorted).subspan(1)) rebind(found, found | (values == each));
    return found;
  }
  const Array<T> table = Array(sorted).to(values.target());
  const auto at = [&](const Array<int>& places) { return Array<T>(make_lookup(table, places)); };
  const int middle = static_cast<int>(sorted.size() / 2);
  Array<int> places = where(sorted[middle] <= values, middle, 0);
  for (int count = static_cast<int>(sorted.size()) - middle; count > 1; count -= count / 2) {
    const Array<int> further = places + count / 2;
    rebind(places, where(at(further) <= values, further, places));
  }
  return at(places) == values;
}

double real_item(const Term& item) {
  if (const std::optional<double> real = real_of(item)) return *real;
  raise<TypeError>("a list of real constants is needed, but it holds {}; use == and or",
                   describe(item));
}

template <class T>
Array<> is_among_integers(const Array<>& numbers, std::span<const Term> items) {
  std::set<T> wanted;
  for (const Term& item : items) {
    const double real = real_item(item);
    if (real != std::trunc(real) || std::abs(real) > 0x1p64) continue;
    const Whole whole = whole_of(item).value_or(static_cast<Whole>(real));
    if (whole == static_cast<T>(whole)) wanted.insert(static_cast<T>(whole));
  }
  return is_among(numbers, wanted);
}

template <class T>
Array<> is_among_reals(const Array<>& numbers, std::span<const Term> items) {
  std::set<T> wanted;
  bool wants_nan = false;
  for (const Term& item : items) {
    const Scalar own = scalar_beside(Scalar(real_item(item)), numbers.dtype());
    const auto real = from_bits<T>(convert_bits(own.bits, own.type, dtype_of<T>));
    wants_nan |= std::isnan(real);
    if (!std::isnan(real)) wanted.insert(real);
  }
  const Array<> found = is_among(numbers, wanted);
  return wants_nan ? found | isnan(numbers) : found;
}

Term is_among_texts(const Term& text, std::span<const Term> items) {
  std::set<std::string_view> wanted;
  for (const Term& item : items) {
    const auto* string = item.as<std::string>();
    if (string == nullptr)
      raise<TypeError>("text needs a list of strings in quotes, but it holds {}", describe(item));
    wanted.insert(*string);
  }
  if (const auto* string = text.as<std::string>()) return Scalar(wanted.contains(*string));
  return test_texts(std::get<Text>(text),
                    [&](const std::string& each) { return wanted.contains(each); });
}

}  // namespace

Term is_member(const Term& item, const Term& list) {
  if (list.as<List>() == nullptr) {
    raise<TypeError>("a list such as [1, 2] must follow, not {}{}", describe(list),
                     list.as<Text>() != nullptr ? "; for a part of a text, use contains" : "");
  }
  const std::vector<Term>& items = std::get<List>(list).items;
  if (item.as<Text>() != nullptr || item.as<std::string>() != nullptr)
    return is_among_texts(item, items);
  if (const auto* times = item.as<Times>()) {
    std::vector<Term> dates(items.size());
    std::ranges::transform(items, dates.begin(), nanoseconds_of);
    return is_among_integers<std::int64_t>(untagged(times->values), dates);
  }
  const Array<> numbers = array_of(item);
  switch (promoted(numbers.dtype())) {
    case DType::int32: return is_among_integers<std::int32_t>(numbers, items);
    case DType::uint32:
    case DType::int64: return is_among_integers<std::int64_t>(numbers, items);
    case DType::uint64: return is_among_integers<std::uint64_t>(numbers, items);
    case DType::float32: return is_among_reals<float>(numbers, items);
    case DType::float64: return is_among_reals<double>(numbers, items);
    default: raise<TypeError>("real numbers are needed, not {}; use == and or", describe(item));
  }
}

}  // namespace onepass::detail::inline data::formula
