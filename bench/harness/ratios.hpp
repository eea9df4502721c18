// The table that ends a run: each ratio beside its goal.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "bench/harness/race.hpp"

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

/// A ratio that is not of two times. Without a value, the goal is listed as not run.
void report_ratio(std::string workload, std::string numerator, std::string denominator,
                  std::optional<double> ratio, Goal goal);

void report_memory(std::string workload, double peak_bytes, double array_bytes, Goal goal,
                   std::string_view arrays = "inputs and results");

/// In milliseconds or microseconds.
std::string format_time(double seconds);

void print_ratios();

}  // namespace onepass::bench
