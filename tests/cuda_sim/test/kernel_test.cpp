// Right kernels must give right answers, and faulty ones must be caught.
#include <algorithm>
#include <numeric>

#include "test/harness.hpp"

namespace onepass::cuda_sim::test {
namespace {

template <class T>
std::vector<T> counting(std::size_t count) {
  std::vector<T> values(count);
  std::iota(values.begin(), values.end(), T{0});
  return values;
}

TEST_CASE("a grid-stride loop of 16-byte accesses moves each byte once") {
  in_both_dialects("right", [](const Gpu& gpu) {
    const Address out = allocate(16'000);
    REQUIRE(gpu.run("twice", {3, 96}, upload(counting<float>(4000)), out, 1000) == 0);
    std::vector<float> expected = counting<float>(4000);
    for (float& value : expected) value *= 2;
    CHECK(download<float>(out, 4000) == expected);
    const Counters counters = control().counters();
    CHECK(counters.launches == 1);
    CHECK(counters.global_bytes_loaded == 16'000);
    CHECK(counters.global_bytes_stored == 16'000);
    CHECK(counters.load_sectors == 500);
    CHECK(counters.store_sectors == 500);
    CHECK(counters.block_load_sectors == 500);
    CHECK(counters.local_accesses == 0);
  });
}

TEST_CASE("a strided store costs a sector for each thread") {
  in_both_dialects("right", [](const Gpu& gpu) {
    REQUIRE(gpu.run("fill", {}, allocate(4096), 16, 7) == 0);
    CHECK(control().counters().store_sectors == 64);
  });
}

TEST_CASE("the order of threads varies between launches") {
  in_both_dialects("right", [](const Gpu& gpu) {
    const Address out = allocate(sizeof(int));
    std::vector<int> winners;
    for (int i = 0; i < 20; ++i) {
      REQUIRE(gpu.run("last_writer", {4, 64}, out) == 0);
      winners.push_back(download<int>(out, 1)[0]);
    }
    for (const int bits : {0x1F, 0x20, 0xC0}) {  // The lane, the warp and the block.
      CHECK(std::ranges::any_of(winners, [&](int t) { return ((t ^ winners[0]) & bits) != 0; }));
    }
  });
}

TEST_CASE("a large parameter is indexed at run time, also through a call") {
  in_both_dialects("right", [](const Gpu& gpu) {
    std::array<short, 2000> table{};
    std::iota(table.begin(), table.end(), short{-1000});
    const Address out = allocate(256);
    REQUIRE(gpu.run("look_up", {}, table, out) == 0);
    CHECK(download<int>(out, 64)[63] == table[1890] + table[1891]);
    CHECK(control().counters().local_accesses == 0);
  });
}

TEST_CASE("each thread has its own local array") {
  in_both_dialects("right", [](const Gpu& gpu) {
    std::vector<int> values = counting<int>(640);
    for (int& value : values) value = value * 7919 % 1009;
    const Address out = allocate(2560);
    REQUIRE(gpu.run("sort_locally", {}, upload(values), out, 10) == 0);
    for (auto row = values.begin(); row != values.end(); row += 10) std::sort(row, row + 10);
    CHECK(download<int>(out, 640) == values);
    CHECK(control().counters().local_accesses > 0);
  });
}

void check_sum(const Gpu& gpu) {
  const Address total = upload(std::vector{0});
  REQUIRE(gpu.run("sum", {5, 256, 32}, upload(counting<int>(1280)), total) == 0);
  CHECK(download<int>(total, 1)[0] == 1280 * 1279 / 2);
}

TEST_CASE("diverged threads meet again for a reduction") { in_both_dialects("right", check_sum); }

TEST_CASE("a cubin with line information runs") {
  Gpu gpu;
  gpu.load_image(cubin_for("right", true));
  check_sum(gpu);
}

TEST_CASE("votes and barriers count only threads that are still running") {
  in_both_dialects("right", [](const Gpu& gpu) {
    const Address out = allocate(256);
    REQUIRE(gpu.run("vote", {}, out) == 0);
    CHECK(download<unsigned>(out, 9) ==
          std::vector<unsigned>{0xAAAA'AAAA, 0, 1, 10, 9, 5, 10, 1, 0});
  });
}

TEST_CASE("lanes meet at a match from different places") {
  in_both_dialects("right", [](const Gpu& gpu) {
    const Address out = allocate(256);
    REQUIRE(gpu.run("match", {1, 64}, out) == 0);
    const std::vector<unsigned> results = download<unsigned>(out, 64);
    CHECK(results[0] == 0xF'FFFF);
    CHECK(results[1] == 0x10'0000);
    CHECK(results[32] == 0);
    CHECK(results[33] == 0);
  });
}

TEST_CASE("__syncwarp orders shared memory within a warp") {
  in_both_dialects("right", [](const Gpu& gpu) {
    const Address out = allocate(128);
    REQUIRE(gpu.run("pass_within_warp", {2, 32}, out) == 0);
    CHECK(download<int>(out, 32)[6] == 7);
  });
}

TEST_CASE("a load that the compiler widened over padding is no overrun") {
  in_both_dialects("right", [](const Gpu& gpu) {
    const Address out = allocate(256);
    REQUIRE(gpu.run("sum_of_three", {}, out) == 0);
    CHECK(download<float>(out, 64) == std::vector(64, 6.0F));
  });
}

TEST_CASE("atomics and a spin lock work, here on pinned host memory") {
  struct Tally {
    double real;
    std::uint64_t wide;
    float single;
    int lowest, highest, lock, guarded;
    unsigned short narrow;
  };
  in_both_dialects("right", [](const Gpu& gpu) {
    auto* tally = get<Tally*>("cuMemHostAlloc", sizeof(Tally), 0U);
    *tally = {};
    REQUIRE(gpu.run("tally", {2, 100}, tally) == 0);
    CHECK(tally->real == 100);
    CHECK(tally->wide == 200ULL << 32);
    CHECK(tally->single == 200);
    CHECK(tally->lowest == -199);
    CHECK(tally->highest == 199);
    CHECK(tally->guarded == 200);
    CHECK(tally->narrow == 200);
  });
}

TEST_CASE("printf formats its arguments") {
  in_both_dialects("right", [](const Gpu& gpu) {
    REQUIRE(gpu.run("greet", {1, 1}, 2.5) == 0);
    CHECK(control().take_printed() == "thread   0 -1099511627776 2.50 z 100%\n");
  });
}

TEST_CASE("an indexed branch takes each thread to its own label") {
  Gpu gpu;
  gpu.load_image(R"(.version 8.0 .target sm_90 .address_size 64
      .entry choose(.param .u64 out) {
        .reg .b32 %r<2>; .reg .b64 %rd<1>;
        ld.param.u64 %rd0, [out]; mov.u32 %r0, %tid.x; mad.wide.u32 %rd0, %r0, 4, %rd0;
        table: .branchtargets second, first;
        brx.idx %r0, table;
        first: st.u32 [%rd0], 10; ret;
        second: st.u32 [%rd0], 20; ret;
      })");
  const Address out = allocate(8);
  REQUIRE(gpu.run("choose", {1, 2}, out) == 0);
  CHECK(download<int>(out, 2) == std::vector{20, 10});
}

TEST_CASE("faulty kernels are caught, named, and ruin the context") {
  struct Case {
    std::string kernel;
    int code;
    std::string message;
  };
  const Case cases[] = {
      {"overrun", 700, "block (0,0,0), thread (63,0,0): out of range: 4 bytes at offset 256"},
      {"null_pointer", 700, "in no allocation"},
      {"misaligned", 716, "misaligned access of 16 bytes"},
      {"trapping", 719, "trap"},
      {"overwrite_read_only", 719, ".nc"},
      {"shared_overrun", 700, "thread (63,0,0): out of range in shared memory"},
      {"shared_unwritten", 719, "thread (63,0,0): read of unwritten shared memory"},
      {"local_unwritten", 719, "read of unwritten local memory"},
      {"read_after_write", 719, "wrote these bytes"},
      {"reader_without_fence", 719, "wrote these bytes"},
      {"write_after_read", 719, "read these bytes"},
      {"divergent_barrier", 719, "divergent barrier"},
      {"divergent_aligned_barrier", 719, "divergent barrier"},
      {"mixed_barriers", 719, "divergent barrier"},
      {"shuffle_from_absent_lane", 719, "shuffle from lane 20"},
      {"shuffle_outside_mask", 715, "not in its own mask"},
      {"wait_forever", 702, "seems to hang"},
  };
  control().set_loop_limit(10'000);
  in_both_dialects("faulty", [&](const Gpu& gpu) {
    for (const Case& entry : cases) {
      const int status = gpu.run(entry.kernel, {}, upload(counting<int>(64)), 1);
      INFO(entry.kernel, ": ", control().last_fault());
      CHECK(status == entry.code);
      CHECK(fault_mentions("kernel " + entry.kernel + ", PTX line "));
      CHECK(fault_mentions(entry.message));
      CHECK(call("cuStreamSynchronize", null_stream) == entry.code);
      control().clear_sticky_error();
    }
  });
  control().set_loop_limit(1 << 28);
}

TEST_CASE("a kernel may not read unwritten, freed or foreign memory") {
  const Gpu other(1);
  const Address foreign = upload(counting<int>(64));
  Gpu gpu(0);
  gpu.load("faulty");
  const Address data = allocate(256);
  SUBCASE("unwritten, even after a copy") {
    must("cuMemcpyDtoDAsync_v2", data, allocate(256), std::size_t{256}, null_stream);
    CHECK(download<std::uint8_t>(data, 1)[0] == 0xCD);
    CHECK(gpu.run("increment", {}, data, 1) == 719);
    CHECK(fault_mentions("unwritten global memory"));
  }
  SUBCASE("freed") {
    must("cuMemFree_v2", data);
    CHECK(gpu.run("increment", {}, data, 1) == 700);
    CHECK(fault_mentions("use after free"));
  }
  SUBCASE("foreign") {
    CHECK(gpu.run("increment", {}, foreign, 1) == 700);
    CHECK(fault_mentions("memory of device 1"));
  }
}

}  // namespace
}  // namespace onepass::cuda_sim::test
