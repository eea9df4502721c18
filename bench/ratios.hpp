// The table that ends a run: each ratio beside its goal.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "race.hpp"

namespace onepass::bench {

struct Goal {
  double bound;
  bool is_upper;
};

constexpr Goal at_most(double bound) { return {bound, true}; }
constexpr Goal at_least(double bound) { return {bound, false}; }

/// The median over the rounds of the one time divided by the other.
void report_times(std::string workload, const Timings& numerator, const Timings& denominator,
                  std::optional<Goal> goal);

void report_memory(std::string workload, double peak_bytes, double array_bytes, Goal goal,
                   std::string_view arrays = "inputs and results");

void print_ratios();

}  // namespace onepass::bench
