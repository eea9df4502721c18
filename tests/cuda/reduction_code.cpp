// What predicts the speed of reductions on a card.
#include "cuda/fresh_process.hpp"

namespace onepass::test {
namespace {

constexpr std::int64_t side = 512;

/// The most read-only loads that the last kernel makes with no branch between them.
int loads_in_flight() {
  std::istringstream ptx(stand_in().last_module().ptx);
  int most = 0;
  int run = 0;
  for (std::string line; std::getline(ptx, line);) {
    if (line.find("bra") != std::string::npos) run = 0;
    if (line.find("ld.global.nc") != std::string::npos) most = std::max(most, ++run);
  }
  return most;
}

/// Evaluates the array, and gives the bytes of the sectors that were read, over those of a matrix.
double passes_over_memory(const Array<>& result) {
  constexpr double sector_bytes = 32;
  synchronize();
  stand_in().reset_counters();
  eval(result);
  synchronize();
  CHECK(stand_in().counters().local_accesses == 0);
  CHECK(stand_in().last_module().stack_bytes == 0);
  CHECK(stand_in().last_module().registers <= 64);
  return static_cast<double>(stand_in().counters().load_sectors) * sector_bytes / (4 * side * side);
}

TEST_CASE("reductions read whole sectors, several at a time, and end in warp shuffles") {
  on_stand_in({as_h100}, [] {
    const Array m = Array(std::vector(side * side, 0.5F), {side, side}).to(Target::cuda);
    const Array rows = sum(m, 1);
    CHECK(passes_over_memory(rows) == 1);
    CHECK(stand_in().last_module().ptx.find("shfl.sync") != std::string::npos);
    CHECK(stand_in().last_module().ptx.find("atom.") == std::string::npos);
    CHECK(loads_in_flight() >= 4);
    CHECK(holds(rows, Values(side, side / 2.0)));

    // These also read the states of their pieces.
    CHECK(passes_over_memory(sum(m, 0)) < 1.1);
    CHECK(passes_over_memory(max(m.transpose(), 1)) < 1.1);
    CHECK(passes_over_memory(sum((m - 1) * (m - 1))) < 1.1);

    // The second and third come from the cache.
    const Array powers = exp(m - max(m, 1, keepdims));
    CHECK(passes_over_memory(powers / sum(powers, 1, keepdims)) == 3);
    CHECK(stand_in().counters().launches == 1);
    CHECK(loads_in_flight() >= 4);
  });
}

}  // namespace
}  // namespace onepass::test
