#include "bench/workloads/router_task.hpp"

namespace onepass::bench::router {

Task task(const char* name, const Table& table) {
  const Columns in = columns_in(table);
  Input counters{"int64", {counter_columns, in.rows}, {}};
  for (const std::int64_t* column : in.counters) {
    counters.pieces.push_back(std::as_bytes(std::span(column, in.rows)));
  }
  return {name, {counters}, check_as<std::int64_t>([in](std::span<const std::int64_t> sums) {
            if (std::ssize(sums) != sum_columns * in.rows) return false;
            Results results(sum_columns);
            for (int i = 0; i < sum_columns; ++i) results[i] = &sums[i * in.rows];
            return match_plain_loop(in, results, Job::sums);
          })};
}

}  // namespace onepass::bench::router
