// Where data lives, and when it crosses the bus.
#include "runtime/cuda/application.hpp"
#include "runtime/cuda/fresh_process.hpp"
#include "support/folder.hpp"

namespace onepass::test {
namespace {

/// Several chunks of staging, and a short last one.
constexpr std::size_t large_count = 3'300'000;

void check_chain_of_five(const std::function<std::pair<std::int64_t, std::int64_t>()>& bus) {
  constexpr std::int64_t count = 5000;
  const auto step = vectorize<int(int)>([](auto x) { return x + 2; }, Target::cuda);
  const auto [up, down] = bus();
  Array<int> values(counting(count));
  for (int call = 0; call < 5; ++call) {
    values = step(values);
    eval(values);
  }
  CHECK(values.to_vector() == counting(count, 10));
  CHECK(values.item(7) == 17);
  CHECK(bus().first - up == count * sizeof(int));
  CHECK(bus().second - down == count * sizeof(int));
}

TEST_CASE("a chain of five calls crosses the bus once each way") {
  check_chain_of_five([] { return std::pair{stats().bytes_to_device, stats().bytes_to_host}; });
}

TEST_CASE("the driver sees that chain cross once each way too, with one wait") {
  on_stand_in([] {
    check_chain_of_five([] {
      const cuda_sim::Counters counted = stand_in().counters();
      return std::pair{counted.bytes_host_to_device, counted.bytes_device_to_host};
    });
    CHECK(stand_in().counters().launches == 5);
    CHECK(stand_in().calls("cuStreamSynchronize") == 1);
    // The one event says when the upload is done with its pinned memory.
    CHECK(stand_in().calls("cuEventRecord") == 1);
  });
}

void check_round_trip(std::size_t count, int first) {
  const std::vector<int> values = counting(count, first);
  CHECK((Array(values).to(Target::cuda).to_vector() == values));
}

TEST_CASE("copies of every size arrive") {
  for (const std::size_t count : {0UL, 1UL, 65'536UL, 65'537UL, 1UL << 20, 2UL << 20, large_count})
    check_round_trip(count, static_cast<int>(count));
}

TEST_CASE("small uploads share one pinned ring, and large copies one pair of buffers") {
  on_stand_in([] {
    // These go round the ring several times, and none has run before the last is queued.
    std::vector<Array<int>> small;
    small.reserve(100);
    for (int i = 0; i < 100; ++i) small.push_back(Array(counting(30'001, i)).to(Target::cuda));
    for (int i = 0; i < 100; ++i) CHECK((small[i].to_vector() == counting(30'001, i)));
    CHECK(stand_in().counters().live_pinned_allocations == 1);
    check_round_trip(large_count, 1);
    check_round_trip(large_count, 2);
    CHECK(stand_in().counters().live_pinned_allocations == 2);
    CHECK(stand_in().counters().live_pinned_bytes < large_count * sizeof(int));
  });
}

TEST_CASE("large copies work when no memory can be pinned") {
  on_stand_in({"ONEPASS_SIM_FAIL=cuMemHostAlloc:2"}, [] { check_round_trip(large_count, 0); });
}

TEST_CASE("a call is done with the application's pinned memory when it returns") {
  Application application;
  const auto twice = vectorize<int(int)>([](auto x) { return 2 * x; }, Target::cuda);
  for (const std::size_t count : {10, 100'000}) {
    const std::span<int> pinned = application.pinned(counting(count));
    const Array<int> result = twice(pinned);
    std::ranges::fill(pinned, -1);
    CHECK(result.to_vector() == counting(count, 0, 2));
  }
}

void check_nothing_leaks() {
  Application application;
  for (const Target target : {Target::cuda, application.new_stream()}) {
    Array<int> values = Array(counting(1000)).to(target);
    for (int step = 0; step < 20; ++step) {
      const Array<int> kept = values;
      values = kept + 1;
      eval(values);
    }
    CHECK(values.item(0) == 20);
    CHECK(stand_in().counters().live_allocations == 2);
    release_pool();
    CHECK(stand_in().counters().live_allocations == 1);
    values = {};
    release_pool();
  }
  CHECK(stand_in().counters().live_allocations == 0);
}

TEST_CASE("arrays come from the pool and go back to it, and events are reused") {
  on_stand_in([] {
    check_nothing_leaks();
    CHECK(stand_in().calls("cuMemAlloc_v2") == 0);
    CHECK(stand_in().calls("cuEventCreate") < 8);
  });
}

TEST_CASE("the application can limit and release a card's pool, before or after it is opened") {
  on_stand_in([] {
    constexpr std::size_t bytes = 1 << 20;
    const Application application;
    const auto spare = [] {
      std::size_t free = 0, total = 0;
      CHECK(driver().cuMemGetInfo_v2(&free, &total) == 0);
      return free;
    };
    const auto use_and_drop = [] {
      eval(Array(counting(bytes / sizeof(int))).to(Target::cuda) + 1);
      synchronize(Target::cuda);
    };
    const std::size_t at_first = spare();
    set_pool_limit(0);
    use_and_drop();
    CHECK(spare() == at_first);
    set_pool_limit(SIZE_MAX);
    use_and_drop();
    CHECK(spare() <= at_first - bytes);
    release_pool();
    CHECK(spare() == at_first);
    use_and_drop();
    set_pool_limit(0);
    CHECK(spare() == at_first);
  });
}

TEST_CASE("a dataset's uploads wait for no kernel") {
  on_stand_in([] {
    constexpr std::size_t rows = 400'000;
    const EmptyFolder folder;
    Table table;
    table.set("x", Array(counting<std::int64_t>(rows)));
    write_csv("x.csv", table);
    const Dataset dataset = scan_csv("x.csv").with_memory_budget(4 << 20).to(Target::cuda);
    CHECK(dataset.max("x").compute().item<std::int64_t>() == rows - 1);
    CHECK(stand_in().counters().launches >= 3);
    CHECK(stand_in().counters().bytes_uploaded_early >= rows * sizeof(std::int64_t));
  });
}

TEST_CASE("a card without pools") { on_stand_in({"ONEPASS_SIM_POOLS=0"}, check_nothing_leaks); }

TEST_CASE("arrays move between two devices") {
  on_stand_in([] {
    const Target second = Target::cuda.device(1);
    const Array<int> a = Array(counting(100)).to(Target::cuda) + 1;
    const Array<int> b = a.to(second) * 2;
    CHECK(b.target() == second);
    CHECK((b + a).target() == second);
    CHECK((b + a).to_vector() == counting(100, 3, 3));
    CHECK((a - b).to_vector() == counting(100, -1, -1));
  });
}

}  // namespace
}  // namespace onepass::test
