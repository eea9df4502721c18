#include "bench/harness/ratios.hpp"

#include <fmt/format.h>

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
  return fmt::format("{} {}", timings.name, format_time(median(timings.seconds)));
}

std::string quartiles(const std::vector<double>& ratios) {
  if (ratios.size() <= 1) return "";
  return fmt::format("{:.2f}-{:.2f}", quantile(ratios, 0.25), quantile(ratios, 0.75));
}

std::string verdict(const std::vector<double>& ratios, Goal goal) {
  const char* outcome = "not run";
  if (!ratios.empty()) {
    const double ratio = median(ratios);
    outcome = (goal.is_upper ? ratio <= goal.bound : ratio >= goal.bound) ? "met" : "MISSED";
  }
  return fmt::format("{} {:<4} {}", goal.is_upper ? "<=" : ">=", goal.bound, outcome);
}

}  // namespace

void report_times(std::string workload, const Timings& numerator, const Timings& denominator,
                  std::optional<Goal> goal) {
  rows.push_back({std::move(workload), describe(numerator), describe(denominator),
                  ratios_of(numerator, denominator), goal});
}

void report_ratio(std::string workload, std::string numerator, std::string denominator,
                  std::optional<double> ratio, Goal goal) {
  rows.push_back({std::move(workload), std::move(numerator), std::move(denominator), {}, goal});
  if (ratio) rows.back().ratios.push_back(*ratio);
}

void report_memory(std::string workload, double peak_bytes, double array_bytes, Goal goal,
                   std::string_view arrays) {
  report_ratio(std::move(workload), fmt::format("peak {:.0f} MB", peak_bytes / 1e6),
               fmt::format("{} {:.0f} MB", arrays, array_bytes / 1e6), peak_bytes / array_bytes,
               goal);
}

std::string format_time(double seconds) {
  return seconds < 1e-3 ? fmt::format("{:.4g} us", seconds * 1e6)
                        : fmt::format("{:.4g} ms", seconds * 1e3);
}

void print_ratios() {
  if (rows.empty()) return;
  constexpr std::string_view line = "{:<34}{:<28}{:<36}{:>6}  {:<15}{}\n";
  fmt::print("\n");
  fmt::print(line, "workload", "this", "divided by this", "ratio", "quartiles", "goal");
  for (const Row& row : rows) {
    fmt::print(line, row.workload, row.numerator, row.denominator,
               row.ratios.empty() ? "" : fmt::format("{:.2f}", median(row.ratios)),
               quartiles(row.ratios), row.goal ? verdict(row.ratios, *row.goal) : "none");
  }
}

}  // namespace onepass::bench
