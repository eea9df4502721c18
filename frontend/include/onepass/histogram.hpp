// NumPy's histograms. A bin holds its left edge, and the last one also its right edge.
#pragma once

#include <array>
#include <onepass/detail/function_overloads.hpp>
#include <tuple>

namespace onepass {

namespace detail::inline frontend::numpy {

/// `{low, high}`. Without it, even bins span the least and the greatest element.
struct BinRange {
  BinRange() = default;
  BinRange(Real auto low, Real auto high)
      : low(static_cast<double>(low)), high(static_cast<double>(high)), is_given(true) {}

  double low = 0;
  double high = 1;
  bool is_given = false;
};

/// A field that cannot be left out.
template <class T>
struct Given {
  Given(const std::convertible_to<T> auto& value) : value(value) {}

  T value;
};

/// Keeps a list of edges from converting to options.
struct ByNameOnly {};

// Weights or a density make the result `double`, so the fields that are named choose an overload.
struct CountOptions {
  ByNameOnly by_name_only{};
  BinRange range{};
};
struct DensityOptions {
  ByNameOnly by_name_only{};
  BinRange range{};
  Given<bool> density;
};
struct WeightOptions {
  ByNameOnly by_name_only{};
  BinRange range{};
  Given<Operand> weights;
  bool density = false;
};

struct Histogram2dOptions {
  ByNameOnly by_name_only{};
  BinRange range[2]{};
  Operand weights{};
  bool density = false;
};

using Histogram2d = std::tuple<Array<double>, Array<double>, Array<double>>;

ONEPASS_API std::pair<Array<>, Array<double>> histogram_of(const Array<>& x, const Operand& bins,
                                                           const BinRange& range,
                                                           const Operand& weights, bool density);
ONEPASS_API Histogram2d histogram2d_of(const Array<>& x, const Array<>& y, const Operand& x_bins,
                                       const Operand& y_bins, const Histogram2dOptions& options);

template <class Height, class T>
std::pair<Array<Height>, Array<double>> typed_histogram(const Array<T>& x, const Operand& bins,
                                                        const BinRange& range,
                                                        const Operand& weights, bool density) {
  const auto [heights, edges] = histogram_of(ordered_operand(x), bins, range, weights, density);
  return {heights.template astype<Height>(), edges};
}

}  // namespace detail::inline frontend::numpy

/// How many elements lie in each bin, and the bins' edges. `bins` is a number of even bins, by
/// default 10, or the edges.
template <class T>
[[nodiscard]] auto histogram(const Array<T>& x, const detail::Operand& bins = {},
                             const detail::numpy::CountOptions& options = {}) {
  return detail::numpy::typed_histogram<std::int64_t>(x, bins, options.range, {}, false);
}

template <class T>
[[nodiscard]] auto histogram(const Array<T>& x, const detail::Operand& bins,
                             const detail::numpy::DensityOptions& options) {
  return detail::numpy::typed_histogram<double>(x, bins, options.range, {}, options.density.value);
}

template <class T>
[[nodiscard]] auto histogram(const Array<T>& x, const detail::Operand& bins,
                             const detail::numpy::WeightOptions& options) {
  return detail::numpy::typed_histogram<double>(x, bins, options.range, options.weights.value,
                                                options.density);
}

template <class T>
[[nodiscard]] auto histogram(const Array<T>& x, const detail::numpy::CountOptions& options) {
  return histogram(x, {}, options);
}
template <class T>
[[nodiscard]] auto histogram(const Array<T>& x, const detail::numpy::DensityOptions& options) {
  return histogram(x, {}, options);
}
template <class T>
[[nodiscard]] auto histogram(const Array<T>& x, const detail::numpy::WeightOptions& options) {
  return histogram(x, {}, options);
}

/// The heights for points in a plane, with a row for each bin of `x`, and the edges along both.
template <class X, class Y>
[[nodiscard]] auto histogram2d(const Array<X>& x, const Array<Y>& y, const detail::Operand& x_bins,
                               const detail::Operand& y_bins,
                               const detail::numpy::Histogram2dOptions& options = {}) {
  return detail::numpy::histogram2d_of(detail::ordered_operand(x), detail::ordered_operand(y),
                                       x_bins, y_bins, options);
}

template <class X, class Y>
[[nodiscard]] auto histogram2d(const Array<X>& x, const Array<Y>& y,
                               const detail::Operand& bins = {},
                               const detail::numpy::Histogram2dOptions& options = {}) {
  return histogram2d(x, y, bins, bins, options);
}

template <class X, class Y>
[[nodiscard]] auto histogram2d(const Array<X>& x, const Array<Y>& y,
                               const detail::numpy::Histogram2dOptions& options) {
  return histogram2d(x, y, {}, {}, options);
}

/// NumPy's `bins=[nx, ny]`, which would otherwise be taken for the edges of one bin.
template <class X, class Y, detail::Integer T, std::size_t count>
  requires(count == 2)
[[nodiscard]] auto histogram2d(const Array<X>& x, const Array<Y>& y, const T (&bins)[count],
                               const detail::numpy::Histogram2dOptions& options = {}) {
  return histogram2d(x, y, bins[0], bins[1], options);
}

}  // namespace onepass
