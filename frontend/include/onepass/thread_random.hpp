// Random numbers inside traced functions.
#pragma once

#include <onepass/control.hpp>
#include <onepass/random.hpp>
#include <onepass/vec.hpp>

namespace onepass {

namespace detail::inline frontend {

ONEPASS_API Traced trace_random_start(const TracedOperand& seed, const TracedOperand& stream);
/// These advance the variable `counter`.
ONEPASS_API Traced trace_random(Traced counter, Distribution distribution, DType type);
ONEPASS_API Traced trace_random_integer(Traced counter, DType type, const TracedOperand& low,
                                        const TracedOperand& high);

}  // namespace detail::inline frontend

/// A thread's own generator. What it gives depends only on the seed, the stream and the draws
/// before. Give each thread another stream, and each launch another seed.
class Random {
 public:
  template <detail::TracedInteger Seed, detail::TracedInteger Stream>
  Random(Seed seed, Stream stream)
      : counter_(detail::trace_random_start(detail::traced_operand(seed),
                                            detail::traced_operand(stream))) {}

  Random(const Random&) = delete;  // A copy would repeat the numbers: pass it by reference.
  Random& operator=(const Random&) = delete;
  ~Random() = default;

  /// In [0, 1), with the same bits on every target. `T` may be a `Vec` or `Mat`.
  template <class T = double>
  [[nodiscard]] Expr<T> uniform() {
    return draw<T>(detail::Distribution::uniform);
  }

  /// With mean 0 and variance 1.
  template <class T = double>
  [[nodiscard]] Expr<T> normal() {
    return draw<T>(detail::Distribution::normal);
  }

  /// From `low` up to but excluding `high`, with the same bits on every target.
  template <std::integral T = std::int64_t>
  [[nodiscard]] Expr<T> integers(detail::TracedInteger auto low, detail::TracedInteger auto high) {
    return Expr<T>(detail::trace_random_integer(
        counter_, detail::dtype_of<T>, detail::traced_operand(low), detail::traced_operand(high)));
  }

 private:
  template <class T>
  Expr<T> draw(detail::Distribution distribution) {
    if constexpr (detail::Tensor<T>) {
      return detail::tabulate<detail::item_count<T>>(
          [&](int) { return draw<typename detail::SequenceTraits<T>::Item>(distribution); });
    } else {
      static_assert(detail::Floating<T>,
                    "onepass: random numbers are floating point; for others use integers");
      return Expr<T>(detail::trace_random(counter_, distribution, detail::dtype_of<T>));
    }
  }

  detail::Traced counter_;
};

}  // namespace onepass
