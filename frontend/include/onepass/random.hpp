// Random arrays. An element depends only on the seed and on its row-major position, so they are
// lazy, and take no memory when they fuse into other work.
#pragma once

#include <cstdint>
#include <onepass/array.hpp>
#include <onepass/detail/apply.hpp>

namespace onepass {

namespace detail::inline frontend {

/// The number is part of Philox's counter, so one seed gives each distribution its own bits.
enum class Distribution : std::uint8_t { uniform = 0, normal = 1 };

ONEPASS_API NodePtr make_random(Distribution distribution, DType type, const Shape& shape,
                                const ArrayOperand& seed);

template <class T>
Array<T> random_array(Distribution distribution, const Shape& shape, const ArrayOperand& seed) {
  static_assert(std::is_floating_point_v<T>,
                "onepass: random numbers are float or double; scale them and use astype");
  return Array<T>(make_random(distribution, dtype_of<T>, shape, seed));
}

}  // namespace detail::inline frontend

/// Uniform random numbers in [0, 1), with the same bits on every target.
template <detail::Number T = double>
[[nodiscard]] Array<T> uniform(const Shape& shape, std::uint64_t seed) {
  return detail::random_array<T>(detail::Distribution::uniform, shape, {.scalar = seed});
}

/// Normal random numbers with mean 0 and variance 1. They are always finite.
template <detail::Number T = double>
[[nodiscard]] Array<T> normal(const Shape& shape, std::uint64_t seed) {
  return detail::random_array<T>(detail::Distribution::normal, shape, {.scalar = seed});
}

/// The same with an integer array with no axes as the seed, such as the counter of `iterate`.
template <detail::Number T = double, class I>
[[nodiscard]] Array<T> uniform(const Shape& shape, const Array<I>& seed) {
  return detail::random_array<T>(detail::Distribution::uniform, shape, {&handle_of(seed)});
}

template <detail::Number T = double, class I>
[[nodiscard]] Array<T> normal(const Shape& shape, const Array<I>& seed) {
  return detail::random_array<T>(detail::Distribution::normal, shape, {&handle_of(seed)});
}

}  // namespace onepass
