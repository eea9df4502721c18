// How onepass stands against its peers on each workload: as a table, and as CSV.
#pragma once

#include <string>
#include <vector>

#include "bench/harness/ratios.hpp"

namespace onepass::bench {

/// What takes the time. The first two are the throughput workloads. Programs, products and
/// functions have goals of their own.
enum class Kind { memory_bound, compute_bound, warm_call, first_call, program, function };

struct Standing {
  std::string workload;
  Kind kind;
  Timings onepass;
  std::vector<Timings> peers;
  std::vector<Timings> by_hand;
  std::vector<Timings> variants;

  [[nodiscard]] bool is_throughput() const {
    return kind == Kind::memory_bound || kind == Kind::compute_bound;
  }

  /// The other's time over onepass's.
  [[nodiscard]] double speed_up_over(const Timings& other) const {
    return median(ratios_of(other, onepass));
  }

  /// There must be a peer.
  [[nodiscard]] const Timings& fastest_peer() const;

  void report_speed_up_over(const std::string& peer, Goal goal) const;

  /// The time of onepass or a variant over the peer's. An empty name stands for the fastest peer.
  void report_time_over(const Timings& ours, const std::string& peer, Goal goal) const;
};

void record(const Standing& standing);

void print_standings();

/// Of the speed-ups over the fastest peer, on the throughput workloads and on the functions.
void report_geometric_means();

void write_standings(const std::string& csv_path);

}  // namespace onepass::bench
