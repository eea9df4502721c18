// The router's sums, fused by hand.
#pragma once

#include <vector>

#include "bench/harness/by_hand.hpp"
#include "bench/workloads/router.hpp"

namespace onepass::bench::router {

class ByHand {
 public:
  /// The rows must fill whole cache lines.
  ByHand(Columns in, Job job);

  /// Each thread takes `block_rows` rows at a time, and passes over them once for each tile.
  void run(Stores stores, std::int64_t block_rows) const;

  void clear_results() const;
  [[nodiscard]] bool is_correct() const;

 private:
  Columns in_;
  Job job_;
  HugePages<std::int64_t> memory_;
  std::vector<std::int64_t*> results_;
};

}  // namespace onepass::bench::router
