#include "bench/harness/standings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <stdexcept>

#include "bench/peers/roster.hpp"

namespace onepass::bench {
namespace {

std::vector<Standing> standings;

struct Entry {
  const Timings* timings;
  std::string_view role;
};

/// onepass, its peers from the fastest on, and the limit.
std::vector<Entry> entries_of(const Standing& standing) {
  std::vector<Entry> entries{{&standing.onepass, "onepass"}};
  for (const Timings& peer : standing.peers) {
    entries.push_back({&peer, &peer == &standing.fastest_peer() ? "fastest peer" : "peer"});
  }
  std::ranges::sort(entries.begin() + 1, entries.end(), {},
                    [&](Entry entry) { return standing.speed_up_over(*entry.timings); });
  if (!standing.by_hand.empty()) entries.push_back({&fastest(standing.by_hand), "limit"});
  return entries;
}

std::string_view measure_of(const Standing& standing) {
  if (standing.kind == Kind::program) return "program";
  if (standing.kind == Kind::function) return "function";
  return standing.is_throughput() ? "throughput" : "latency";
}

}  // namespace

const Timings& Standing::fastest_peer() const {
  return *std::ranges::min_element(peers, {},
                                   [&](const Timings& peer) { return speed_up_over(peer); });
}

void Standing::report_speed_up_over(const std::string& peer, Goal goal) const {
  const auto found = std::ranges::find(peers, peer, &Timings::name);
  if (found == peers.end()) return report_ratio(workload, peer, "onepass", std::nullopt, goal);
  report_times(workload, *found, onepass, goal);
}

void Standing::report_time_over(const Timings& ours, const std::string& peer, Goal goal) const {
  const std::string& name = peer.empty() && !peers.empty() ? fastest_peer().name : peer;
  const auto found = std::ranges::find(peers, name, &Timings::name);
  if (found != peers.end()) return report_times(workload, ours, *found, goal);
  report_ratio(workload, ours.name, peer.empty() ? "the fastest peer" : peer, std::nullopt, goal);
}

void record(const Standing& standing) { standings.push_back(standing); }

void print_standings() {
  if (standings.empty()) return;
  constexpr std::string_view line = "{:<22}{:<26}{:<10}{:>10}{:>14}{:>8}  {}\n";
  fmt::print("\n");
  fmt::print(line, "workload", "contender", "version", "time", "over onepass", "rounds", "role");
  for (const Standing& standing : standings) {
    for (const auto [timings, role] : entries_of(standing)) {
      const bool is_onepass = timings == &standing.onepass;
      fmt::print(line, is_onepass ? standing.workload : "", timings->name,
                 version_of(timings->name), format_time(median(timings->seconds)),
                 is_onepass ? "" : fmt::format("{:.2f}", standing.speed_up_over(*timings)),
                 timings->seconds.size(), is_onepass || role == "peer" ? "" : role);
    }
  }
}

void report_geometric_means() {
  const auto report = [](std::string_view noun, double goal, auto belongs) {
    double logarithms = 0;
    int count = 0;
    for (const Standing& standing : standings) {
      if (!std::invoke(belongs, standing) || standing.peers.empty()) continue;
      logarithms += std::log(standing.speed_up_over(standing.fastest_peer()));
      ++count;
    }
    if (count < 2) return;
    report_ratio(fmt::format("geometric mean of {} {}", count, noun), "the fastest peer", "onepass",
                 std::exp(logarithms / count), at_least(goal));
  };
  report("workloads", 1.5, &Standing::is_throughput);
  report("functions", 2, [](const Standing& standing) { return standing.kind == Kind::function; });
}

void write_standings(const std::string& csv_path) {
  std::ofstream file(csv_path);
  file << "workload,measures,contender,version,role,seconds,over_onepass,rounds\n";
  for (const Standing& standing : standings) {
    for (const auto [timings, role] : entries_of(standing)) {
      file << fmt::format("{},{},\"{}\",{},{},{:.4g},{:.4g},{}\n", standing.workload,
                          measure_of(standing), timings->name, version_of(timings->name), role,
                          median(timings->seconds), standing.speed_up_over(*timings),
                          timings->seconds.size());
    }
  }
  if (!file.flush()) throw std::runtime_error("cannot write " + csv_path);
}

}  // namespace onepass::bench
