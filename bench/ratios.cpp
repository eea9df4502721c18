#include "ratios.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <vector>

namespace onepass::bench {
namespace {

struct Row {
  std::string workload;
  std::string numerator;
  std::string denominator;
  std::vector<double> ratios;
  std::optional<Goal> goal;
};

std::vector<Row> rows;

std::string describe(const Timings& timings) {
  const double seconds = median(timings.seconds);
  return seconds < 1e-3 ? fmt::format("{} {:.4g} us", timings.name, seconds * 1e6)
                        : fmt::format("{} {:.4g} ms", timings.name, seconds * 1e3);
}

std::string quartiles(const std::vector<double>& ratios) {
  if (ratios.size() == 1) return "";
  return fmt::format("{:.2f}-{:.2f}", quantile(ratios, 0.25), quantile(ratios, 0.75));
}

std::string verdict(double ratio, Goal goal) {
  const bool is_met = goal.is_upper ? ratio <= goal.bound : ratio >= goal.bound;
  return fmt::format("{} {:<4} {}", goal.is_upper ? "<=" : ">=", goal.bound,
                     is_met ? "met" : "MISSED");
}

}  // namespace

void report_times(std::string workload, const Timings& numerator, const Timings& denominator,
                  std::optional<Goal> goal) {
  std::vector<double> ratios(numerator.seconds.size());
  std::ranges::transform(numerator.seconds, denominator.seconds, ratios.begin(), std::divides{});
  rows.push_back({std::move(workload), describe(numerator), describe(denominator), ratios, goal});
}

void report_memory(std::string workload, double peak_bytes, double array_bytes, Goal goal,
                   std::string_view arrays) {
  rows.push_back({std::move(workload),
                  fmt::format("peak {:.0f} MB", peak_bytes / 1e6),
                  fmt::format("{} {:.0f} MB", arrays, array_bytes / 1e6),
                  {peak_bytes / array_bytes},
                  goal});
}

void print_ratios() {
  if (rows.empty()) return;
  constexpr std::string_view line = "{:<34}{:<24}{:<34}{:>6}  {:<13}{}\n";
  fmt::print("\n");
  fmt::print(line, "workload", "this", "divided by this", "ratio", "quartiles", "goal");
  for (const Row& row : rows) {
    const double ratio = median(row.ratios);
    fmt::print(line, row.workload, row.numerator, row.denominator, fmt::format("{:.2f}", ratio),
               quartiles(row.ratios), row.goal ? verdict(ratio, *row.goal) : "none");
  }
}

}  // namespace onepass::bench
