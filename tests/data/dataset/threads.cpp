#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_arena.h>

#include "files.hpp"

namespace onepass::test {
namespace {

TEST_CASE("a dataset's cuts and sums are the same on 1, 2 and 7 threads" *
          doctest::skip(!has_hdf5 || default_target() != Target::cpu)) {
  const EmptyFolder folder;
  Table table;
  table.set("x", exp(10 * normal({1'000'003}, 1)) * normal({1'000'003}, 2));
  write_hdf5("x.h5", table);
  write_csv("x.csv", table.head(400'000));
  const auto on = [](int threads) {
    const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, threads);
    return tbb::task_arena(threads).execute([] {
      std::vector<double> seen;
      for (const Dataset& files : {scan_hdf5("x.h5"), scan_csv("x.csv")}) {
        const Dataset data = files.with_memory_budget(24 << 20);
        seen.push_back(data.sum("x").compute().item<double>());
        for (const Table& part : data.partitions())
          seen.push_back(static_cast<double>(part.rows()));
      }
      return seen;
    });
  };
  const std::vector<double> alone = on(1);
  CHECK(on(2) == alone);
  CHECK(on(7) == alone);
}

}  // namespace
}  // namespace onepass::test
