// Histograms. Each element finds its bin, or one more beyond the last if it is in none, and is then
// added there.
#include <cmath>
#include <onepass/histogram.hpp>

#include "frontend/array/writes.hpp"
#include "frontend/functions/support.hpp"
#include "ir/core/arithmetic.hpp"

namespace onepass::detail::inline frontend::numpy {
namespace {

struct Binning {
  Array<> edges;
  /// Whether they are fit for bins, and the message if not.
  Array<> is_valid;
  std::string problem;
  /// By element.
  Array<> bins;

  [[nodiscard]] Int count() const { return edges.size() - 1; }
  [[nodiscard]] Array<> checked(const Array<>& result) const {
    return provided(is_valid, problem, result);
  }
  [[nodiscard]] Array<> widths() const { return diff(edges.astype(DType::float64)); }
};

Binning by_edges(std::string_view function, const Array<>& x, const Array<>& edges) {
  require_rank(function, "bins", edges, 1, 1);
  require_real(function, "bins", edges);
  if (edges.size() == 0) raise<ShapeError>("{}: bins holds no edge", function);
  const Array<> inside = searchsorted(edges(slice(1, -1)), x, "right");
  return {edges, !(edges(slice(0, -1)) > edges(slice(1, {}))),
          fmt::format("{}: bins must not fall", function),
          where(x >= edges(0) && x <= edges(-1), inside, edges.size() - 1)};
}

/// Like NumPy's, the edges are rounded to the elements' floating-point type.
Binning evenly(std::string_view function, const Array<>& values, Int count, const BinRange& range) {
  if (count < 1) raise<ValueError>("{}: bins is {}, and must be at least 1", function, count);
  if (range.is_given && !(range.low <= range.high && std::isfinite(range.high - range.low))) {
    raise<ValueError>("{}: range is from {} to {}, and must be finite and rise", function,
                      range.low, range.high);
  }
  const Array<> x = inexact(values);
  const bool is_found = !range.is_given && x.size() > 0;
  const Array<> least = is_found ? min(x) : *Operand(range.low);
  const Array<> greatest = is_found ? max(x) : *Operand(range.high);
  const Array<> low = where(least == greatest, least - 0.5F, least);
  const Array<> high = where(least == greatest, greatest + 0.5F, greatest);
  const Array<> step = (high - low) / constant(count, low.dtype());
  const auto edge = [&](const Array<>& number) {
    return where(number == count, high, number.astype(low.dtype()) * step + low).astype(x.dtype());
  };

  // Rounding may put the estimate one bin off.
  const Array<> guess = clip(((x.astype(DType::float64) - low) / step)
                                 .astype(count < INT32_MAX ? DType::int32 : DType::int64),
                             0, count - 1);
  const Array<> bins = guess - (x < edge(guess)) + (x >= edge(guess + 1) && guess < count - 1);
  const Array<> edges = edge(counting(count + 1));
  return {edges, edges(slice(0, -1)) < edges(slice(1, {})),
          fmt::format("{}: the range is not finite, or too narrow for so many bins; if the array "
                      "holds NaN, give a range",
                      function),
          where(x >= low.astype(x.dtype()) && x <= high.astype(x.dtype()), bins, count)};
}

Binning binning_of(std::string_view function, const Array<>& x, const Operand& bins,
                   const BinRange& range) {
  require_real(function, "the array", x);
  if (!bins) return evenly(function, x, 10, range);
  const Scalar* count = bins.number();
  if (count == nullptr) return by_edges(function, as_numbers(x), *bins);
  if (!is_integral(count->type))
    raise<TypeError>("{}: bins must be an integer or an array of edges", function);
  const auto number = from_bits<Int>(convert_bits(count->bits, count->type, DType::int64));
  if (number >= Int{1} << 53)
    raise<LimitError>("{}: {} bins are over the limit of 2^53", function, number);
  return evenly(function, x, number, range);
}

/// The count or the weight of each of so many bins. Higher ones are dropped.
Array<> totals_of(std::string_view function, const Array<>& bins, Int count,
                  const Operand& weights) {
  NodePtr addends = scalar_node(Int{1});
  if (weights) {
    require_real(function, "weights", *weights);
    if ((*weights).shape() != bins.shape()) {
      raise<ShapeError>("{}: weights has shape {}, but the array has {}", function,
                        to_string((*weights).shape()), to_string(bins.shape()));
    }
    addends = handle_of((*weights).astype(DType::float64).flatten());
  }
  NodePtr totals = handle_of(filled(bins, addends->type, {count + 1}, 0));
  if (bins.size() > 0) {
    scatter_at_offsets(totals, Op::add_at,
                       handle_of(clip(bins, 0, count).astype(DType::int64).flatten()),
                       std::move(addends));
  }
  return Array<>(std::move(totals))(slice(0, count));
}

}  // namespace

std::pair<Array<>, Array<double>> histogram_of(const Array<>& x, const Operand& bins,
                                               const BinRange& range, const Operand& weights,
                                               bool density) {
  const TargetOf target({x});
  const Binning binning = binning_of("histogram", x, bins, range);
  const Array<> totals = totals_of("histogram", binning.bins, binning.count(), weights);
  return {binning.checked(density ? totals / binning.widths() / sum(totals) : totals),
          binning.checked(binning.edges).astype<double>()};
}

Histogram2d histogram2d_of(const Array<>& x, const Array<>& y, const Operand& x_bins,
                           const Operand& y_bins, const Histogram2dOptions& options) {
  const TargetOf target({x, y});
  require_rank("histogram2d", "x", x, 1, 1);
  if (x.shape() != y.shape()) {
    raise<ShapeError>("histogram2d: y has shape {}, but x has {}", to_string(y.shape()),
                      to_string(x.shape()));
  }
  // Unlike in one dimension, NumPy's edges are always doubles.
  const auto widened = [](const Array<>& a) {
    return is_floating(a.dtype()) ? a.astype(DType::float64) : a;
  };
  const Binning rows = binning_of("histogram2d", widened(x), x_bins, options.range[0]);
  const Binning columns = binning_of("histogram2d", widened(y), y_bins, options.range[1]);
  const Shape shape{rows.count(), columns.count()};
  check_shape("histogram2d", shape, DType::complex128);
  const Array<> bins = where(rows.bins < shape[0] && columns.bins < shape[1],
                             rows.bins * shape[1] + columns.bins, element_count(shape));
  const Array<> totals =
      totals_of("histogram2d", bins, element_count(shape), options.weights).reshape(shape);
  const Array<> heights = options.density ? totals / with_trailing_axes(rows.widths(), 1) /
                                                columns.widths() / sum(totals)
                                          : totals;
  return {rows.checked(columns.checked(heights)).astype<double>(),
          rows.checked(rows.edges).astype<double>(),
          columns.checked(columns.edges).astype<double>()};
}

}  // namespace onepass::detail::inline frontend::numpy
