// The one source of chance. A seed gives the same numbers on every machine.
#pragma once

#include <algorithm>
#include <cmath>
#include <initializer_list>
#include <random>

#include "program.hpp"

namespace onepass::fuzz {

/// Compilers differ in the order of a call's arguments, so no two of those may throw dice. Braces
/// do fix the order.
class Dice {
 public:
  explicit Dice(std::uint64_t seed) : engine_(seed) {}

  /// From now on, half of the real types are halves, and programs also count and cast bits.
  void add_halves() { has_halves_ = true; }
  [[nodiscard]] bool has_halves() const { return has_halves_; }

  /// From now on, code also has tables, early returns, `else_if` and random numbers.
  void add_routines() { has_routines_ = true; }
  [[nodiscard]] bool has_routines() const { return has_routines_; }
  /// From now on, most types are floats, and many of their numbers are subnormal or nearly so.
  void add_denormals() { has_denormals_ = true; }

  int below(std::int64_t limit) { return static_cast<int>(engine_() % limit); }
  int between(std::int64_t least, std::int64_t most) {
    return static_cast<int>(least + below(most - least + 1));
  }
  bool one_in(int cases) { return below(cases) == 0; }

  template <class List>
  auto one_of(const List& list) {
    return std::data(list)[below(std::ssize(list))];
  }
  template <class T>
  T one_of(std::initializer_list<T> list) {
    return std::data(list)[below(std::ssize(list))];
  }

  template <class List>
  void shuffle(List& list) {
    for (auto i = std::ssize(list); i > 1; --i) std::swap(list[i - 1], list[below(i)]);
  }

  DType integer_type() {
    return one_in(2) ? one_of({DType::int32, DType::int64}) : test::real_types[between(1, 8)];
  }
  DType narrow_type() {
    return one_of({DType::uint8, DType::uint8, DType::int8, DType::int16, DType::uint16});
  }
  DType real_type() {
    if (has_denormals_ && !one_in(4)) return one_of({DType::float32, DType::float64});
    if (has_halves_ && one_in(2)) return one_of(test::half_types);
    return one_in(2) ? one_of({DType::int32, DType::int64, DType::float32, DType::float64})
                     : one_of(test::real_types);
  }
  DType type_as_large_as(DType other) {
    DType type = real_type();
    while (detail::size_of(type) != detail::size_of(other)) type = real_type();
    return type;
  }

  /// Mostly a small one, so that not everything overflows.
  Typed number(DType type) {
    if (has_denormals_ && detail::is_floating(type) && one_in(2)) {
      const int exponent = (type == DType::float32 ? -126 : -1022) - below(7);
      return {type, std::ldexp(Exact(between(-9, 9)), exponent)};
    }
    if (one_in(4)) return {type, one_of(test::edge_values(type))};
    const Exact small = between(detail::is_unsigned(type) ? 0 : -3, 9);
    const bool has_fraction = detail::is_floating(type) && one_in(2);
    return {type, test::oracle_cast(has_fraction ? small / 3 : small, DType::int32, type)};
  }

 private:
  std::mt19937_64 engine_;
  bool has_halves_ = false;
  bool has_routines_ = false;
  bool has_denormals_ = false;
};

}  // namespace onepass::fuzz
