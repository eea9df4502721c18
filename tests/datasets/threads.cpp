#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_arena.h>

#include "files.hpp"

namespace onepass::test {
namespace {

TEST_CASE("a dataset's sum has the same bits on 1, 2 and 7 threads" *
          doctest::skip(default_target() != Target::cpu)) {
  const InNewFolder folder;
  Table table;
  table.set("x", exp(10 * normal({1'000'003}, 1)) * normal({1'000'003}, 2));
  write_hdf5("x.h5", table);
  const auto on = [](int threads) {
    const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, threads);
    return tbb::task_arena(threads).execute([] {
      return scan_hdf5("x.h5").with_memory_budget(16 << 20).sum("x").compute().item<double>();
    });
  };
  const double alone = on(1);
  CHECK(on(2) == alone);
  CHECK(on(7) == alone);
}

}  // namespace
}  // namespace onepass::test
