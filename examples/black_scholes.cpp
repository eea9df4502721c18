// One formula for arrays and for plain numbers. On arrays, all of it is one launch.
#include <cmath>
#include <numbers>
#include <onepass/onepass.hpp>
#include <utility>
#include <vector>

#include "command_line.hpp"

using namespace onepass;

namespace {

// Floats, since a double would make the whole formula double, as it does in C++.
constexpr float rate = 0.02F;
constexpr float volatility = 0.3F;

auto normal_cdf(const auto& x) { return 0.5F + 0.5F * erf(x * (std::numbers::sqrt2_v<float> / 2)); }

/// The prices of a European call and put.
auto prices(const auto& spot, const auto& strike, const auto& years) {
  const auto spread = volatility * sqrt(years);
  const auto d1 = (log(spot / strike) + (rate + volatility * volatility / 2) * years) / spread;
  const auto discounted = strike * exp(-rate * years);
  const auto call = spot * normal_cdf(d1) - discounted * normal_cdf(d1 - spread);
  return std::pair{call, call - spot + discounted};
}

bool price_options(int size, Target target) {
  const Array<float> spot = 5 + 25 * uniform<float>({size}, /*seed=*/1).to(target);
  const Array<float> strike = 1 + 99 * uniform<float>({size}, /*seed=*/2).to(target);
  const Array<float> years = 0.25F + 9.75F * uniform<float>({size}, /*seed=*/3).to(target);

  const auto [call, put] = prices(spot, strike, years);
  eval(call, put);  // Together, so that what they share is computed once.
  fmt::print("call = {:.2f}\nput  = {:.2f}\n", call, put);
  fmt::print("The mean call costs {:.2f}, and the dearest is number {}\n", mean(call),
             argmax(call));

  const auto spots = spot.to_vector<double>();
  const auto strikes = strike.to_vector<double>();
  const auto terms = years.to_vector<double>();
  const auto calls = call.to_vector();
  const auto puts = put.to_vector();
  const auto is_near = [](double a, double b) { return std::abs(a - b) < 1e-4; };
  for (int i = 0; i < size; ++i) {
    const auto expected = prices(spots[i], strikes[i], terms[i]);
    if (!is_near(calls[i], expected.first) || !is_near(puts[i], expected.second)) return false;
  }
  return true;
}

}  // namespace

int main(int argc, char** argv) {
  int size = 10'000'000;
  return run_example(argc, argv,
                     {"Prices random options with the Black-Scholes formula.",
                      {{"--size", &size, "how many options"}},
                      [&](Target target) { return price_options(size, target); }});
}
