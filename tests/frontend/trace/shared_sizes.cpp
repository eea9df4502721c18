#include "support/test.hpp"

namespace onepass::test {
namespace {

TEST_CASE("a launch decides the extents of shared memory, and similar sizes share their code") {
  const auto reverse = jit([](View<int, 2> all, Expr<int> extra) {
    const auto t = thread_idx().x;
    auto first = shared<int>(block_dim().x + extra);
    auto tile = shared<Vec<int, 2>>(all.shape(0), block_dim().x, 1);
    first[t] = block_scan(1, {.exclusive = true});
    for_(0, tile.shape(0), [&](auto row) { tile(row, t, 0) = {all(row, t), 0}; });
    sync_threads();
    const auto other = first[block_dim().x - 1 - t];
    for_(0, tile.shape(0), [&](auto row) { all(row, t) = sum(tile(row, other, 0)); });
  });
  const auto check = [&](int rows, int columns, int extra = 0) {
    const auto start = arange<int>(rows * columns).reshape({rows, columns});
    auto all = start.copy();
    const Work work;
    reverse[{1, columns}](all, extra);
    const std::int64_t compilations = work.compilations();
    CHECK(all.to_vector() == flip(start, 1).to_vector());
    return compilations;
  };
  check(2, 5);
  CHECK(check(2, 7) == 0);
  check(9, 300);
  CHECK_RAISES(IndexError, "index 4 is outside the extent 4 of shared array 1", check(2, 5, -1));
  CHECK_RAISES(LaunchError, "shared array 1 has the negative extent -4", check(2, 5, -9));
  CHECK_RAISES(LimitError, "shared memory", check(2, 5, 1'000'000));
}

TEST_CASE("an extent of shared memory cannot differ between threads") {
  CHECK_RAISES(TraceError, "known at the launch",
               jit([](View<int> all) { all[0] = shared<int>(grid<1>())[0]; }));
  CHECK_RAISES(TraceError, "known at the launch",
               jit([](View<int> all) { all[0] = shared<int>(all[1])[0]; }));
}

}  // namespace
}  // namespace onepass::test
