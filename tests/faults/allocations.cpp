#include "faults/allocations.hpp"

#include <dlfcn.h>
#include <execinfo.h>
#include <sys/resource.h>

#include <atomic>
#include <cstring>
#include <fstream>

#include "faults/scenario.hpp"
#include "support/folder.hpp"
#include "support/memory.hpp"
#include "support/process.hpp"

namespace {

constinit thread_local int made = 0;
constinit thread_local int until_failure = 0;
constinit thread_local bool has_failed = false;
constinit std::atomic<std::int64_t> live_blocks = 0;

/// The driver and other libraries allocate here too, and their failures are not ours to survive.
bool is_for_the_library() {
  return !onepass::test::is_called_from({"cuda", "nvrtc", "libtbb", "libhdf5"});
}

}  // namespace

void* operator new(std::size_t bytes) {
  if (onepass::test::is_counted()) ++made;
  const bool is_now = until_failure == 1;
  if (until_failure > 0) --until_failure;
  if (is_now) {
    has_failed = true;
    if (is_for_the_library()) throw std::bad_alloc();
  }
  void* block = std::malloc(bytes);
  if (block == nullptr) throw std::bad_alloc();
  ++live_blocks;
  return block;
}

void* operator new(std::size_t bytes, const std::nothrow_t& /*tag*/) noexcept {
  void* block = std::malloc(bytes);
  if (block != nullptr) ++live_blocks;
  return block;
}

void operator delete(void* block) noexcept {
  if (block != nullptr) --live_blocks;
  std::free(block);
}

void operator delete(void* block, std::size_t /*bytes*/) noexcept { operator delete(block); }

namespace onepass::test {

int allocations_made() { return made; }

bool is_called_from(std::initializer_list<const char*> libraries) {
  std::array<void*, 64> frames{};
  const int count = backtrace(frames.data(), frames.size());
  for (int i = 0; i < count; ++i) {
    Dl_info place{};
    if (dladdr(frames[i], &place) == 0) continue;
    for (const char* library : libraries) {
      if (std::strstr(basename(place.dli_fname), library) != nullptr) return true;
    }
  }
  return false;
}

bool is_counted() {
  // The unwinder may allocate and lock too.
  static constinit thread_local bool is_unwinding = false;
  if (!leaves_out_driver) return true;
  if (std::exchange(is_unwinding, true)) return false;
  const bool is_ours = !is_called_from({"cuda"});
  is_unwinding = false;
  return is_ours;
}

namespace {

const Saboteur allocations{[](int nth) { until_failure = nth; },
                           [] {
                             until_failure = 0;
                             return std::exchange(has_failed, false);
                           }};

/// What is kept for reuse is not allocated again, and so could not fail.
struct WithoutPool {
  WithoutPool() { set_pool_limit(0); }
  WithoutPool(const WithoutPool&) = delete;
  WithoutPool& operator=(const WithoutPool&) = delete;
  ~WithoutPool() { set_pool_limit(std::size_t{1} << 30); }
};

TEST_CASE_FIXTURE(WithoutPool, "each allocation of some array work fails in turn") {
  // LLVM and NVRTC are not made to survive it, so the kernels come first, for another size.
  const Saboteur nobody{[](int /*nth*/) {}, [] { return false; }};
  sabotage_arrays(nobody, default_target(), 10);
  const Work work;
  CHECK(sabotage_arrays({allocations.arm, allocations.disarm, false}, default_target(), 12) > 500);
  CHECK(work.compilations() == 0);

  sabotage_arrays(allocations, default_target(), 12);
  const std::int64_t before = live_blocks;
  CHECK(sabotage_arrays(allocations, default_target(), 12) > 100);
  // A GPU's driver has blocks of its own.
  if (kind_of(default_target()) != kind_of(Target::cuda)) CHECK(live_blocks == before);
}

TEST_CASE_FIXTURE(WithoutPool, "each allocation of tracing, files and tasks fails in turn") {
  const EmptyFolder folder;
  std::ofstream("in.csv") << "name,when,x\na,2020-01-02,1.5\n\"b, c\",2020-01-03,2.5\n";
  const auto length = delayed([](const Table& table) { return table.rows(); });
  const std::vector<std::function<bool()>> works{
      [] {
        const auto kernel =
            jit([](View<int> a) { for_(0, 3, [&](auto i) { if_(a[i] > 0, [&] { a[i] = i; }); }); });
        return !kernel.source(Target::cuda).empty();
      },
      [] {
        write_csv("out.csv", read_csv("in.csv"));
        return read_csv("out.csv").text("name").at(1) == "b, c";
      },
      [] {
        write_npy("out.npy", Array{1.5, 2.5});
        return read_npy("out.npy").item<double>(1) == 2.5;
      },
      [] {
        if (!HAS_NPZ) return true;
        write_npz("out.npz", {{"x", Array{1.5, 2.5}}}, {.compressed = true});
        return read_npz("out.npz").at("x").item<double>(1) == 2.5;
      },
      [] { return scan_csv("in.csv").collect().rows() == 2; },
      [&] { return length(delayed([] { return read_csv("in.csv"); })()).compute() == 2; },
      [] {
        const Profile profile;
        const Zone zone("a zone with a name that is long");
        return !profile.report().empty();
      }};
  set_max_threads(1);
  for (const std::function<bool()>& work : works) {
    REQUIRE(work());
    const std::ptrdiff_t files = folder.files();
    const std::ptrdiff_t descriptors = open_descriptors();
    for (int nth = 1;; ++nth) {
      INFO("work ", &work - works.data(), ", allocation ", nth);
      bool is_right = true;
      allocations.arm(nth);
      try {
        is_right = work();
      } catch (const MemoryError&) {     // NOLINT(bugprone-empty-catch)
      } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch)
      }
      const bool has_come = allocations.disarm();
      REQUIRE(is_right);
      REQUIRE(folder.files() == files);
      REQUIRE(open_descriptors() == descriptors);
      if (!has_come) break;
    }
    CHECK(work());
  }
  set_max_threads(0);
}

TEST_CASE("work under a cap on the address space" * doctest::skip()) {
  const auto f = vectorize<int(int)>([](auto x) { return x * 77 + 1; }, Target::cpu);
  const Array<int> x = Array{1, 2}.to(Target::cpu);
  const Array<int> small = f(x);
  const Array<int> large = x.reshape({2, 1}).astype<int>() * ones<int>({1 << 28}).to(Target::cpu);
  set_max_threads(1);
  CHECK((x - 1).item(1) == 1);

  rlimit usual{};
  getrlimit(RLIMIT_AS, &usual);
  const rlimit tight{static_cast<rlim_t>(process_memory().mapped) + (4 << 20), usual.rlim_max};
  setrlimit(RLIMIT_AS, &tight);
  CHECK_RAISES(MemoryError, "compiling a kernel", eval(small));
  CHECK_THROWS_AS(eval(large), MemoryError);
  CHECK((x - 2).item(1) == 0);
  setrlimit(RLIMIT_AS, &usual);
  CHECK(holds(small, {78, 155}));
}

TEST_CASE("without room to compile or for a result, there is an error and no abort") {
  if (default_target() == Target::cpu && !is_sanitized())
    run_skipped_case("work under a cap on the address space", {});
}

}  // namespace
}  // namespace onepass::test
