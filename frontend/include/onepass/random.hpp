// Random arrays. An element depends only on the seed and on its row-major position, so they are
// lazy, and take no memory when they fuse into other work.
#pragma once

#include <cstdint>
#include <onepass/detail/function_table.hpp>

namespace onepass {

namespace detail::inline frontend {

/// The number is part of Philox's counter, so one seed gives each distribution its own bits.
enum class Distribution : std::uint8_t { uniform = 0, normal = 1, integer = 2 };

/// A number, or an integer array with no axes, such as the counter of `iterate`.
struct Seed {
  template <class T>
    requires std::is_convertible_v<const T&, std::uint64_t>
  Seed(const T& number) : number(static_cast<std::uint64_t>(number)) {}
  Seed(const ArrayBase& array) : array(&handle_of(array)) {}

  std::uint64_t number = 0;
  const NodePtr* array = nullptr;
};

struct ChoiceOptions {
  /// Whether one element may be chosen again.
  bool replace = true;
  /// The chance of each, if they differ.
  Operand p{};
};

/// Integers are `uint64` below `range`, where 0 stands for 2^64.
ONEPASS_API NodePtr make_random(Distribution distribution, DType type, const Shape& shape,
                                const Seed& given, std::uint64_t range = 0);
ONEPASS_API NodePtr make_integers(DType type, Scalar low, Scalar high, const Shape& shape,
                                  const Seed& seed, bool endpoint = false);

namespace numpy {

ONEPASS_API Array<> random_order(Int count, const Seed& seed);
ONEPASS_API Array<> shuffled(const Array<>& x, const Seed& seed, Int axis);
ONEPASS_API Array<> random_positions(Int count, const Shape& shape, const Seed& seed,
                                     const ChoiceOptions& options);
ONEPASS_API Array<> sampled(const Array<>& x, const Shape& shape, const Seed& seed,
                            const ChoiceOptions& options);

}  // namespace numpy

struct IntegersOptions {
  bool endpoint = false;
};

template <class T>
Array<T> random_array(Distribution distribution, const Shape& shape, const Seed& seed) {
  static_assert(Floating<T>,
                "onepass: random numbers are floating point; for others use integers, or scale "
                "them and use astype");
  return Array<T>(make_random(distribution, dtype_of<T>, shape, seed));
}

}  // namespace detail::inline frontend

/// Uniform random numbers in [0, 1), with the same bits on every target.
template <detail::Number T = double>
[[nodiscard]] Array<T> uniform(const Shape& shape, const detail::Seed& seed) {
  return detail::random_array<T>(detail::Distribution::uniform, shape, seed);
}

/// Normal random numbers with mean 0 and variance 1. They are always finite.
template <detail::Number T = double>
[[nodiscard]] Array<T> normal(const Shape& shape, const detail::Seed& seed) {
  return detail::random_array<T>(detail::Distribution::normal, shape, seed);
}

/// Uniform random integers from `low` up to but excluding `high`, with the same bits on every
/// target. `{.endpoint = true}` includes `high`.
template <std::integral T = std::int64_t>
[[nodiscard]] Array<T> integers(detail::Integer auto low, detail::Integer auto high,
                                const Shape& shape, const detail::Seed& seed,
                                detail::IntegersOptions options = {}) {
  return Array<T>(
      detail::make_integers(detail::dtype_of<T>, low, high, shape, seed, options.endpoint));
}

/// The numbers below `count` in a random order.
[[nodiscard]] Array<std::int64_t> permutation(detail::Integer auto count,
                                              const detail::Seed& seed) {
  return detail::numpy::random_order(detail::as_index(count), seed).template as<std::int64_t>();
}

/// The slices along the axis in a random order.
template <class T>
[[nodiscard]] Array<T> permutation(const Array<T>& array, const detail::Seed& seed,
                                   std::int64_t axis = 0) {
  return detail::retyped<T>(detail::numpy::shuffled(array, seed, axis));
}

/// A random sample of the numbers below `count`.
[[nodiscard]] Array<std::int64_t> choice(detail::Integer auto count, const Shape& shape,
                                         const detail::Seed& seed,
                                         const detail::ChoiceOptions& options = {}) {
  return detail::numpy::random_positions(detail::as_index(count), shape, seed, options)
      .template as<std::int64_t>();
}

/// A random sample of the slices along the first axis.
template <class T>
[[nodiscard]] Array<T> choice(const Array<T>& array, const Shape& shape, const detail::Seed& seed,
                              const detail::ChoiceOptions& options = {}) {
  return detail::retyped<T>(detail::numpy::sampled(array, shape, seed, options));
}

}  // namespace onepass
