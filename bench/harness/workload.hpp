// A workload is a race of onepass, code tuned by hand, and each chosen peer that offers it.
#pragma once

#include <fmt/format.h>

#include <onepass/onepass.hpp>
#include <vector>

#include "bench/harness/standings.hpp"
#include "bench/peers/roster.hpp"

namespace onepass::bench {

struct Workload {
  Task task;
  Kind kind;
  Contender onepass;
  /// The fastest of these is the limit.
  std::vector<Contender> by_hand = {};
  /// onepass with other options.
  std::vector<Contender> variants = {};
  /// For workloads that share a task. Empty for the task's name.
  std::string name = {};
};

/// Runs the race, records it, and reports the goals that all throughput workloads share.
Standing compete(benchmark::State& state, const Workload& workload);

/// Valid while the array, which must be row-major, lives unchanged.
template <class T>
Input input_of(const Array<T>& array) {
  const Shape shape = array.shape();
  return {fmt::format("{}", array.dtype()),
          {shape.begin(), shape.end()},
          {std::as_bytes(std::span(array.span().data(), array.size()))}};
}

}  // namespace onepass::bench
