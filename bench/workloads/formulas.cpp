#include "bench/workloads/formulas.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <onepass/onepass.hpp>

#include "bench/harness/inputs.hpp"

namespace onepass::bench {

bool Formula::is_right(std::size_t result, const float* values) const {
  const auto is_near = [&](double wanted, double value) {
    return std::abs(value - wanted) <= absolute_error + relative_error * std::abs(wanted);
  };
  return std::equal(expected[result].begin(), expected[result].end(), values, is_near);
}

bool Formula::onepass_is_right() const {
  const Arrays results = compute(inputs);
  eval(results);
  for (std::size_t i = 0; i < results.size(); ++i) {
    const std::vector<float> values = results[i].to_vector();
    if (values.size() != expected[i].size() || !is_right(i, values.data())) return false;
  }
  return true;
}

namespace formulas {
namespace {

using Arrays = Formula::Arrays;

constexpr float rate = 0.02F;
constexpr float volatility = 0.3F;

std::vector<float> between(double low, double high, std::uint64_t seed, std::int64_t size) {
  std::vector<float> values(size);
  for (std::int64_t i = 0; i < size; ++i) {
    values[i] = static_cast<float>(low + random_fraction(seed, i) * (high - low));
  }
  return values;
}

Arrays compute_distance(const Arrays& in) { return {sum((in[0] - in[1]) * (in[0] - in[1]))}; }

Arrays compute_softmax(const Arrays& in) {
  const auto powers = exp(in[0] - max(in[0], 1, keepdims));
  return {powers / sum(powers, 1, keepdims)};
}

Arrays compute_stencil(const Arrays& in) {
  const Array<float>& a = in[0];
  const slice before(0, -2);
  const slice inner(1, -1);
  const slice after(2, {});
  return {(a(before, inner) + a(after, inner) + a(inner, before) + a(inner, after)) * 0.25F};
}

/// Serves both arrays of floats and the reference's doubles.
template <class T>
std::vector<T> prices(const T& spot, const T& strike, const T& years) {
  const auto cdf = [](const T& x) {
    return 0.5F + 0.5F * erf(x * (std::numbers::sqrt2_v<float> / 2));
  };
  const T spread = volatility * sqrt(years);
  const T d1 = (log(spot / strike) + (rate + volatility * volatility / 2) * years) / spread;
  const T discounted = strike * exp(-rate * years);
  const T call = spot * cdf(d1) - discounted * cdf(d1 - spread);
  return {call, call - spot + discounted};
}

}  // namespace

Formula distance(std::int64_t size, Target target) {
  const std::vector<float> a = between(0, 1, 1, size);
  const std::vector<float> b = between(0, 1, 2, size);
  double total = 0;
  for (std::int64_t i = 0; i < size; ++i) total += (a[i] - b[i]) * (a[i] - b[i]);
  return {.name = "distance",
          .size = size,
          .inputs = {Array(a).to(target), Array(b).to(target)},
          .compute = compute_distance,
          .expected = {{static_cast<float>(total)}},
          .relative_error = 1e-6,
          .absolute_error = 0};
}

Formula softmax(std::int64_t side, Target target) {
  const std::vector<float> scores = between(-4, 4, 1, side * side);
  std::vector<float> shares;
  for (auto row = scores.begin(); row != scores.end(); row += side) {
    const double largest = *std::max_element(row, row + side);
    double total = 0;
    for (std::int64_t x = 0; x < side; ++x) total += std::exp(row[x] - largest);
    for (std::int64_t x = 0; x < side; ++x) {
      shares.push_back(static_cast<float>(std::exp(row[x] - largest) / total));
    }
  }
  return {.name = "softmax",
          .size = side,
          .inputs = {Array(scores, {side, side}).to(target)},
          .compute = compute_softmax,
          .expected = {shares},
          .relative_error = 1e-5,
          .absolute_error = 0};
}

Formula stencil(std::int64_t side, Target target) {
  const std::vector<float> a = between(0, 1, 1, side * side);
  std::vector<float> means;
  for (std::int64_t y = 1; y < side - 1; ++y) {
    for (std::int64_t i = y * side + 1; i < (y + 1) * side - 1; ++i) {
      means.push_back((a[i - side] + a[i + side] + a[i - 1] + a[i + 1]) * 0.25F);
    }
  }
  return {.name = "stencil",
          .size = side,
          .inputs = {Array(a, {side, side}).to(target)},
          .compute = compute_stencil,
          .expected = {means},
          .relative_error = 0,
          .absolute_error = 0};
}

Formula black_scholes(std::int64_t size, Target target) {
  const std::vector<float> spot = between(5, 30, 1, size);
  const std::vector<float> strike = between(1, 100, 2, size);
  const std::vector<float> years = between(0.25, 10, 3, size);
  std::vector<float> calls;
  std::vector<float> puts;
  for (std::int64_t i = 0; i < size; ++i) {
    const std::vector<double> both = prices<double>(spot[i], strike[i], years[i]);
    calls.push_back(static_cast<float>(both[0]));
    puts.push_back(static_cast<float>(both[1]));
  }
  return {.name = "black_scholes",
          .size = size,
          .inputs = {Array(spot).to(target), Array(strike).to(target), Array(years).to(target)},
          .compute = [](const Arrays& in) { return prices(in[0], in[1], in[2]); },
          .expected = {calls, puts},
          .relative_error = 0,
          .absolute_error = 1e-4};
}

}  // namespace formulas
}  // namespace onepass::bench
