#include "bench/harness/workload.hpp"

namespace onepass::bench {
namespace {

constexpr double most_over_limit = 1.15;

/// A peer that stands at the memory's bandwidth cannot be beaten, so being level with it will do.
Goal goal_against(const Timings& peer, const Standing& standing) {
  const bool is_at_bandwidth =
      standing.kind == Kind::memory_bound && !standing.by_hand.empty() &&
      median(ratios_of(peer, fastest(standing.by_hand))) <= most_over_limit;
  return at_least(is_at_bandwidth ? 0.95 : 1);
}

void report_throughput(const Standing& standing) {
  if (!standing.peers.empty()) {
    const Timings& peer = standing.fastest_peer();
    report_times(standing.workload + ", fastest peer", peer, standing.onepass,
                 goal_against(peer, standing));
  }
  if (!standing.by_hand.empty()) {
    report_times(standing.workload + ", limit", standing.onepass, fastest(standing.by_hand),
                 at_most(most_over_limit));
  }
}

}  // namespace

Standing compete(benchmark::State& state, const Workload& workload) {
  const std::vector<Contender> peers =
      workload.kind == Kind::first_call ? new_peers(workload.task) : warm_peers(workload.task);
  std::vector contenders{workload.onepass};
  for (const auto* group : {&peers, &workload.by_hand, &workload.variants}) {
    contenders.insert(contenders.end(), group->begin(), group->end());
  }

  const std::vector<Timings> timings = race(state, contenders);
  const auto by_hand = timings.begin() + 1 + std::ssize(peers);
  const auto variants = by_hand + std::ssize(workload.by_hand);
  Standing standing{.workload = workload.name.empty() ? workload.task.name : workload.name,
                    .kind = workload.kind,
                    .onepass = timings.front(),
                    .peers = {timings.begin() + 1, by_hand},
                    .by_hand = {by_hand, variants},
                    .variants = {variants, timings.end()}};
  record(standing);
  if (standing.is_throughput()) report_throughput(standing);
  return standing;
}

}  // namespace onepass::bench
