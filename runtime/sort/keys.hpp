// Elements become unsigned keys in the same order, so one algorithm serves every type.
#pragma once

#include <bit>
#include <limits>
#include <tuple>

#include "ir/core/types.hpp"
#include "runtime/sort/vectors.hpp"

namespace onepass::detail::inline runtime {

template <class T>
using KeyFor = std::conditional_t<sizeof(T) == 8, std::uint64_t, std::uint32_t>;

/// Converts between elements and keys. This general form is for integers, read as unsigned ones.
template <class T>
struct Coding {
  [[nodiscard]] KeyFor<T> key(T value) const { return value ^ sign; }
  [[nodiscard]] T value(KeyFor<T> key) const { return static_cast<T>(key ^ sign); }

  /// The sign bit, or 0 if the type has none.
  T sign;
};

/// The two zeros have one key, and so have all NaNs.
template <std::floating_point T>
struct Coding<T> {
  using Key = KeyFor<T>;
  static constexpr int sign_place = 8 * sizeof(T) - 1;
  static constexpr Key sign = Key{1} << sign_place;
  static constexpr Key infinity = std::bit_cast<Key>(std::numeric_limits<T>::infinity());

  // Both directions use masks, since not every processor compares vectors of 64-bit integers.
  [[nodiscard]] Key key(T value) const {
    const auto bits = std::bit_cast<Key>(value);
    const Key magnitude = bits & ~sign;
    const Key negative = -(bits >> sign_place);
    const Key not_a_number = -((infinity - magnitude) >> sign_place);
    const Key signed_magnitude = (magnitude ^ negative) - negative;
    return sign + ((signed_magnitude & ~not_a_number) | ((infinity + 1) & not_a_number));
  }
  [[nodiscard]] T value(Key key) const {
    const Key negative = (key >> sign_place) - 1;
    return std::bit_cast<T>((((key - sign) ^ negative) - negative) | (negative & sign));
  }
};

/// `Item` is the key, or a struct of nothing else.
template <class T, class Item>
void write_keys(Coding<T> coding, const T* values, std::int64_t count, Item* items) {
  with_widest_vectors([=] {
    const auto [from, to, end] = std::tuple(values, items, count);
    const Coding<T> own = coding;
    for (std::int64_t i = 0; i < end; ++i) to[i] = Item{own.key(from[i])};
  });
}

template <class T, class Item>
void write_values(Coding<T> coding, const Item* items, std::int64_t count, T* values) {
  with_widest_vectors([=] {
    // Local copies, so that the compiler knows that the stores cannot change them.
    const auto [from, to, end] = std::tuple(items, values, count);
    const Coding<T> own = coding;
    for (std::int64_t i = 0; i < end; ++i) to[i] = own.value(std::bit_cast<KeyFor<T>>(from[i]));
  });
}

/// Calls `f` with the type's `Coding`.
template <class F>
void with_coding(DType type, const F& f) {
  visit_arithmetic(type, [&]<class T>(T) {
    if constexpr (std::is_floating_point_v<T>) {
      f(Coding<T>());
    } else {
      using Unsigned = TypeOf<dtype_with(Kind::unsigned_integer, sizeof(T))>;
      f(Coding<Unsigned>{static_cast<Unsigned>(std::numeric_limits<T>::min())});
    }
  });
}

}  // namespace onepass::detail::inline runtime
