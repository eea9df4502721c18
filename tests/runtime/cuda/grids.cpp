// Grid kernels at a card's limits, and how their faults travel back.
#include "runtime/cuda/application.hpp"
#include "runtime/cuda/fresh_process.hpp"

namespace onepass::test {
namespace {

/// Each block reverses its threads' numbers in the last part of this much shared memory.
auto reverse_in_shared(int words, Target target) {
  return jit(
      [words](View<int> out) {
        auto tile = shared<int>(words);
        auto lane = thread_idx().x;
        tile[words - 1 - lane] = lane;
        sync_threads();
        out[grid<1>()] = tile[words - block_dim().x + lane];
      },
      target);
}

auto fill_with_index(Target target) {
  return jit([](View<int> out) { out[grid<1>()] = grid<1>(); }, target);
}

TEST_CASE("shared memory beyond 48 KiB is asked for") {
  Array<int> out = zeros<int>({64});
  reverse_in_shared(15'000, Target::cuda)[{1, 64}](out);
  CHECK(out.to_vector() == counting(64, 63, -1));
}

TEST_CASE("a launch over a limit names the limit") {
  on_stand_in([] {
    Array<int> out = zeros<int>({2048});
    CHECK_RAISES(LimitError, "limit of 232448",
                 reverse_in_shared(60'000, Target::cuda)[{1, 64}](out));
    const auto fill = fill_with_index(Target::cuda);
    CHECK_RAISES(LimitError, "1025 threads is over the limit of 1024", fill[{1, 1025}](out));
    CHECK_RAISES(LimitError, "along z is over the limit of 64", fill[{{1, 1, 1}, {1, 1, 65}}](out));
    CHECK(stand_in().calls("cuModuleLoadDataEx") <= 2);
    fill[{2, 1024}](out);
    CHECK(out.to_vector() == counting(2048));
  });
}

TEST_CASE("a block that lacks registers gets the kernel compiled with launch bounds") {
  on_stand_in([] {
    stand_in().set_unbounded_block_threads(256);
    const auto reverse = reverse_in_shared(15'000, Target::cuda);
    for (const auto& [threads, compilations] :
         {std::pair{256, 1}, {1000, 1}, {1024, 0}, {257, 1}, {32, 0}}) {
      Array<int> out = Array(std::vector(threads, -1)).to(Target::cuda);
      const Work work;
      reverse[{1, threads}](out);
      CHECK(work.compilations() == compilations);
      CHECK(out.to_vector() == counting(threads, threads - 1, -1));
    }
  });
}

TEST_CASE("a grid with more blocks than a launch can have") {
  constexpr int blocks = 65'535 + 2;
  const auto count_visits = jit([](View<int> out) {
    auto [x, y, z] = grid<3>();
    out[y + z] += cast<int>(block_idx().y + block_idx().z);
  });
  Array<int> out = zeros<int>({blocks});
  count_visits[{{1, blocks, 1}, {1, 1, 1}}](out);
  count_visits[{{1, 1, blocks}, {1, 1, 1}}](out);
  CHECK(out.to_vector() == counting(blocks, 0, 2));
}

TEST_CASE("checked launches do not wait, and their slots are reused") {
  on_stand_in([] {
    const auto fill = fill_with_index(Target::cuda);
    Array<int> out = Array(std::vector(4, 0)).to(Target::cuda);
    fill.over(4)(out);
    const std::uint64_t pinned = stand_in().counters().live_pinned_allocations;
    for (int round = 0; round < 30; ++round) {
      const std::uint64_t waits = stand_in().counters().host_waits;
      for (int launch = 0; launch < 100; ++launch) fill.over(4)(out);
      CHECK(stand_in().counters().host_waits == waits);
      synchronize();
    }
    CHECK(stand_in().counters().live_pinned_allocations == pinned);
    CHECK(stand_in().calls("cuEventCreate") < 300);
    CHECK(stand_in().counters().bytes_device_to_host == 0);
  });
}

TEST_CASE("of a launch that is wrong everywhere, one thread tells the host") {
  Array<int> out = Array(std::vector(4, 0)).to(Target::cuda);
  const auto fill = fill_with_index(Target::cuda);
  for (int again = 0; again < 2; ++again) {
    fill.over(100'000)(out);
    CHECK_RAISES(IndexError, "is outside the extent 4", synchronize());
  }
}

TEST_CASE("local memory is limited by what the driver reserves for all resident threads") {
  on_stand_in({"ONEPASS_SIM_MEMORY=81920000"}, [] {
    const auto run_with = [](int length) {
      const auto kernel = jit([length](View<int> out) {
        auto own = local<int>(length);
        for_(0, length, [&](auto i) { own[i] = cast<int>(i); });
        out[0] = own[out[0]];
      });
      Array<int> out = Array{7}.to(Target::cuda);
      kernel.over(1)(out);
      return out.item();
    };
    CHECK(run_with(2000) == 7);
    CHECK_RAISES(LimitError, "10016 bytes of local memory are over the limit of 10000 on this card",
                 run_with(2504));
    const Array<int> in_the_way = Array(counting(5'000'000)).to(Target::cuda);
    CHECK_RAISES(MemoryError, "8000 bytes of local memory for each of 8192 threads",
                 run_with(2000));
  });
}

TEST_CASE("a fault belongs to its own launch, and leaves the device working") {
  Application application;
  for (const Target target : {Target::cuda, application.new_stream()}) {
    const auto fill = fill_with_index(target);
    Array<int> overrun = zeros<int>({4});
    Array<int> fitting = zeros<int>({4});
    fill.over(5)(overrun);
    fill.over(4)(fitting);
    CHECK_RAISES(IndexError, "index 4 is outside the extent 4", synchronize(target));
    CHECK(fitting.to_vector() == counting(4));
    fill.over(4)(overrun);
    CHECK(overrun.to_vector() == counting(4));
  }
}

TEST_CASE("a divergent barrier is an error and not a hang, in every form of code") {
  on_stand_in({as_h100}, [] {
    for (const Target target : {Target::cuda, Target::cuda.device(1)}) {
      const auto meet_below = jit(
          [](View<int> out, Expr<int> limit) {
            if_(thread_idx().x < limit, [] { sync_threads(); });
            out[grid<1>()] = 1;
          },
          target);
      Array<int> out = zeros<int>({64});
      meet_below[{1, 64}](out, 64);
      CHECK(out.to_vector() == std::vector(64, 1));
      meet_below[{1, 64}](out, 40);
      CHECK_RAISES(LaunchError, "only some threads", synchronize());
    }
  });
}

TEST_CASE("a local array that is indexed at run time shows as stack") {
  on_stand_in({as_h100}, [] {
    const auto through_local = jit(
        [](View<int> values) {
          auto own = local<int>(100);
          for_(0, values.size(), [&](auto i) { own[i] = values[i]; });
          values[0] = own[values[0]];
        },
        Target::cuda);
    Array<int> values{2, 5, 7};
    through_local.over(1)(values);
    CHECK(stand_in().last_module().stack_bytes >= 400);
    CHECK(values.item(0) == 7);
  });
}

}  // namespace
}  // namespace onepass::test
