// The rules of the driver API, and the controls.
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <stdexcept>
#include <thread>

#include "test/harness.hpp"

namespace onepass::cuda_sim::test {
namespace {

constexpr std::size_t size = 256;

Handle non_blocking_stream() { return get("cuStreamCreate", 1U); }

Handle create_pool() {
  const std::array<int, 22> properties{1, 0, 1, 0};
  return get("cuMemPoolCreate", properties.data());
}

void set_bytes(Address address, int value, Handle stream) {
  must("cuMemsetD8Async", address, value, size, stream);
}

int first_byte(Address address, Handle stream) {
  return download<std::uint8_t>(address, 1, stream)[0];
}

void order(Handle earlier, Handle later) {
  const Handle event = get("cuEventCreate", 2U);
  must("cuEventRecord", event, earlier);
  must("cuStreamWaitEvent", later, event, 0U);
  must("cuEventDestroy_v2", event);
}

int try_load(const std::string& image) {
  Handle module = 0;
  return call("cuModuleLoadDataEx", &module, image.data(), 0U, nullptr, nullptr);
}

int try_allocate(std::size_t bytes) {
  Address address = 0;
  return call("cuMemAlloc_v2", &address, bytes);
}

// The wait status of a child that exits with what `body` returns.
template <class Body>
int in_child(Body body) {
  const pid_t child = fork();
  if (child == 0) _exit(body());
  int status = 0;
  waitpid(child, &status, 0);
  return status;
}

TEST_CASE("calls need the right context on their own thread") {
  const Gpu gpu;
  const Handle stream = non_blocking_stream();
  std::thread([] { CHECK(try_allocate(size) == 201); }).join();
  const Gpu other(1);
  CHECK(call("cuStreamSynchronize", stream) == 201);
  CHECK(fault_mentions("device 1's context is current"));
}

TEST_CASE("a wait runs only the work that it orders") {
  const Gpu gpu;
  const Address data = allocate(size);
  const Handle writer = non_blocking_stream();
  const Handle reader = non_blocking_stream();
  set_bytes(data, 1, writer);
  CHECK(first_byte(data, reader) == 0xCD);
  CHECK(first_byte(data, null_stream) == 0xCD);
  order(writer, reader);
  set_bytes(data, 2, writer);
  must("cuStreamDestroy_v2", writer);
  CHECK(first_byte(data, reader) == 1);
  CHECK(call("cuStreamSynchronize", writer) == 400);
}

TEST_CASE("the null stream and blocking streams wait for each other") {
  const Gpu gpu;
  const Address data = allocate(size);
  const Handle blocking = get("cuStreamCreate", 0U);
  set_bytes(data, 1, blocking);
  CHECK(first_byte(data, get("cuStreamCreate", 0U)) == 0xCD);
  CHECK(first_byte(data, null_stream) == 1);
  set_bytes(data, 2, null_stream);
  CHECK(first_byte(data, blocking) == 2);
}

TEST_CASE("host memory is touched when a copy runs, and a pageable source must last until then") {
  const Gpu gpu;
  const Address data = allocate(2);
  auto* pinned = get<char*>("cuMemHostAlloc", size, 0U);
  char pageable = pinned[0] = pinned[2] = 'a';
  must("cuMemcpyHtoDAsync_v2", data, pinned, std::size_t{1}, null_stream);
  must("cuMemcpyHtoDAsync_v2", data + 1, &pageable, std::size_t{1}, null_stream);
  must("cuMemcpyDtoHAsync_v2", pinned + 2, data, std::size_t{2}, null_stream);
  pinned[0] = 'b';
  CHECK(pinned[2] == 'a');
  must("cuStreamSynchronize", null_stream);
  CHECK(std::string(pinned + 2, 2) == "ba");
  CHECK(control().counters().bytes_host_to_device == 2);
  CHECK(control().counters().bytes_device_to_host == 2);
  CHECK(control().counters().host_waits == 1);

  must("cuMemcpyHtoDAsync_v2", data, &pageable, std::size_t{1}, null_stream);
  pageable = 'c';
  CHECK(call("cuStreamSynchronize", null_stream) == 719);
}

TEST_CASE("freed memory serves another stream only once the free has run") {
  const Gpu gpu;
  constexpr std::size_t bytes = 1 << 20;
  const std::array<int, 22> properties{1, 0, 1, 0};
  const auto pool = get<Handle>("cuMemPoolCreate", properties.data());
  const auto own = get<Handle>("cuStreamCreate", 1U);
  const auto other = get<Handle>("cuStreamCreate", 1U);
  const auto spare_after_use = [&](Handle stream) {
    must("cuMemFreeAsync", get<Address>("cuMemAllocFromPoolAsync", bytes, pool, stream), stream);
    std::size_t total = 0;
    return get<std::size_t>("cuMemGetInfo_v2", &total);
  };
  const std::size_t spare = spare_after_use(own);
  CHECK(spare_after_use(own) == spare);
  CHECK(spare_after_use(other) == spare - bytes);
}

TEST_CASE("a wait or an allocation ends a capture, unless the thread's mode allows it") {
  const Gpu gpu;
  const auto stream = get<Handle>("cuStreamCreate", 1U);
  const auto status_of_capture = [&](const auto& work) {
    must("cuStreamBeginCapture_v2", stream, 0);
    work();
    Handle graph{};
    return call("cuStreamEndCapture", stream, &graph);
  };
  Address data = 0;
  const auto allocate_one = [&] { call("cuMemAlloc_v2", &data, size); };
  CHECK(status_of_capture(allocate_one) == 901);
  int mode = 2;
  must("cuThreadExchangeStreamCaptureMode", &mode);
  CHECK(status_of_capture(allocate_one) == 0);
  CHECK(status_of_capture([&] { call("cuStreamSynchronize", stream); }) == 901);
  CHECK(status_of_capture([&] { call("cuCtxSynchronize"); }) == 901);
  must("cuThreadExchangeStreamCaptureMode", &mode);
}

TEST_CASE("an event is not ready at first, and has a time once it is") {
  const Gpu gpu;
  const Handle start = get("cuEventCreate", 0U);
  const Handle end = get("cuEventCreate", 0U);
  must("cuEventRecord", start, null_stream);
  set_bytes(allocate(size), 0, null_stream);
  must("cuEventRecord", end, null_stream);
  float milliseconds = 0;
  CHECK(call("cuEventElapsedTime", &milliseconds, start, end) == 600);
  CHECK(call("cuEventQuery", end) == 600);
  CHECK(call("cuEventQuery", end) == 0);
  CHECK(get<float>("cuEventElapsedTime", start, end) > 0);
}

TEST_CASE("pooled memory needs an event before its use and its free on another stream") {
  const Gpu gpu;
  const Handle owner = non_blocking_stream();
  const Handle user = non_blocking_stream();
  const Address data = get("cuMemAllocFromPoolAsync", size, create_pool(), owner);
  SUBCASE("without the first") {
    set_bytes(data, 1, user);
    must("cuStreamSynchronize", owner);
    CHECK(call("cuStreamSynchronize", user) == 700);
    CHECK(fault_mentions("without waiting for its allocation"));
  }
  SUBCASE("without the second") {
    order(owner, user);
    set_bytes(data, 1, user);
    must("cuMemFreeAsync", data, owner);
    must("cuStreamSynchronize", user);
    CHECK(call("cuStreamSynchronize", owner) == 700);
    CHECK(fault_mentions("without waiting for its use"));
  }
  SUBCASE("with both") {
    order(owner, user);
    set_bytes(data, 1, user);
    order(user, owner);
    must("cuMemFreeAsync", data, owner);
    CHECK(call("cuStreamSynchronize", owner) == 0);
    CHECK(control().counters().live_allocations == 0);
  }
}

TEST_CASE("a pool keeps freed memory until it is trimmed after a wait") {
  const Gpu gpu;
  const std::size_t most = std::size_t{6} << 30;
  const Handle pool = create_pool();
  std::uint64_t threshold = UINT64_MAX;
  must("cuMemPoolSetAttribute", pool, 4, &threshold);
  const Address data = get("cuMemAllocFromPoolAsync", most, pool, null_stream);
  CHECK(control().counters().live_bytes == most);
  must("cuMemFreeAsync", data, null_stream);
  must("cuMemPoolTrimTo", pool, std::size_t{0});
  must("cuStreamSynchronize", null_stream);
  CHECK(try_allocate(most) == 2);
  must("cuMemPoolTrimTo", pool, std::size_t{0});
  CHECK(try_allocate(most) == 0);
}

TEST_CASE("empty, oversized and stale requests are refused") {
  Gpu gpu;
  gpu.load("right");
  const Address data = allocate(size);
  CHECK(try_allocate(0) == 1);
  CHECK(call("cuMemsetD8Async", data + 1, 0, size, null_stream) == 1);
  CHECK(gpu.launch("fill", {0, 1}, data, 0, 0) == 1);
  CHECK(gpu.launch("fill", {1, 1025}, data, 0, 0) == 1);
  CHECK(gpu.launch("fill", {1, 1, 50'000}, data, 0, 0) == 1);
  must("cuFuncSetAttribute", gpu.function("fill"), 8, 50'000);
  CHECK(get<int>("cuOccupancyMaxActiveBlocksPerMultiprocessor", gpu.function("fill"), 64,
                 std::size_t{50'000}) == 4);
  CHECK(gpu.launch("fill", {1, 1, 50'000}, data, 0, 0) == 0);
  CHECK(call("cuModuleUnload", gpu.module()) == 401);
  must("cuMemFree_v2", data);
  CHECK(call("cuMemFree_v2", data) == 1);
  CHECK(call("cuModuleUnload", gpu.module()) == 0);
  CHECK(control().counters().modules_loaded == 1);
  CHECK(control().counters().live_modules == 0);
}

TEST_CASE("images that cannot run are refused at load") {
  const Gpu gpu;
  const auto kernel = [](const std::string& line) {
    return ".version 8.0\n.target sm_90\n.entry k() {\n.reg .b32 %r<2>;\n" + line + "\n}";
  };
  CHECK(try_load(kernel("add.s32 %r0, %r1, 1;")) == 0);
  for (const char* line : {"add.sat.s32 %r0, %r1, 1;", "frobnicate.b32 %r0;", "add.s32 %r0, %r1;",
                           "add.s32 %r0, %r2, 1;", "add.f16 %r0, %r1, %r1;", "mov.b32 %r0, ];"}) {
    CHECK(try_load(kernel(line)) == 218);
    CHECK(fault_mentions("PTX line 5"));
  }
  CHECK(try_load(kernel(".shared .b8 big[50000];")) == 218);
  CHECK(try_load(".version 10.0\n.target sm_90") == 222);
  CHECK(try_load(cubin_for("faulty", false)) == 801);
  const Gpu newer(1);
  CHECK(try_load(cubin_for("faulty", false)) == 209);
}

TEST_CASE("the host cannot read device memory, nor a forked child call the driver") {
  const Gpu gpu;
  const Address data = allocate(size);
  const int reading = in_child([&] {
    std::signal(SIGSEGV, [](int) { _exit(99); });
    return *reinterpret_cast<volatile int*>(data);
  });
  CHECK(WEXITSTATUS(reading) == 99);
  const int calling = in_child([] { return try_allocate(size); });
  CHECK(WEXITSTATUS(calling) == 3);
}

TEST_CASE("a call fails to order") {
  const Gpu gpu;
  control().fail_call("cuMemAlloc_v2", 2, 2);
  CHECK(std::array{try_allocate(1), try_allocate(1), try_allocate(1)} == std::array{0, 2, 0});
  control().fail_call("cuMemAlloc_v2", 2, 1, Repeat::from_then_on);
  CHECK(std::array{try_allocate(1), try_allocate(1)} == std::array{2, 2});
  CHECK(control().calls("cuMemAlloc_v2") == 5);
  control().fail_call("cuMemAlloc_v2", 719);
  CHECK(try_allocate(1) == 719);
  CHECK(call("cuStreamSynchronize", null_stream) == 719);
  CHECK_THROWS_AS(control().fail_call("cuMemAlloc", 2), std::out_of_range);
}

TEST_CASE("the controls change what a device reports") {
  const Gpu gpu;
  control().set_capability(0, 7, 5);
  control().set_pool_support(0, false);
  control().set_memory_size(0, 1000);
  control().set_driver_version(12'000);
  CHECK(get<int>("cuDeviceGetAttribute", 75, 0) == 7);
  CHECK(get<int>("cuDeviceGetAttribute", 115, 0) == 0);
  CHECK(std::array{try_allocate(600), try_allocate(600)} == std::array{0, 2});
  CHECK(try_load(".version 8.1 .target sm_75") == 222);
  CHECK(try_load(".version 8.0 .target sm_80") == 218);
  control().set_capability(0, 9, 9);
  control().set_pool_support(0, true);
  control().set_memory_size(0, std::uint64_t{8} << 30);
  control().set_driver_version(13'090);
}

TEST_CASE("many host threads launch at once") {
  Gpu gpu;
  gpu.load("right");
  const Handle context = get("cuCtxGetCurrent");
  std::array<std::jthread, 8> threads;
  int next_value = 0;
  for (std::jthread& thread : threads) {
    thread = std::jthread([&gpu, context, value = next_value++] {
      must("cuCtxPushCurrent_v2", context);
      const Handle stream = non_blocking_stream();
      for (int i = 0; i < 50; ++i) {
        const Address data = allocate(size);
        CHECK(gpu.launch("fill", {.stream = stream}, data, 1, value) == 0);
        CHECK(download<int>(data, 64, stream) == std::vector(64, value));
      }
    });
  }
}

// The environment is read once, so each of these runs in a process of its own.
TEST_CASE("child: stub" * doctest::skip()) {
  const char* name = nullptr;
  CHECK(call("cuInit", 0U) == 34);
  CHECK(call("cuGetErrorName", 34, &name) == 34);
  CHECK(name == nullptr);
}

TEST_CASE("child: settings" * doctest::skip()) {
  const Gpu gpu;
  CHECK(get<int>("cuDeviceGetCount") == 1);
  CHECK(get<int>("cuDriverGetVersion") == 12'020);
  CHECK(get<int>("cuDeviceGetAttribute", 76, 0) == 6);
  CHECK(get<int>("cuDeviceGetAttribute", 115, 0) == 0);
  CHECK(try_allocate(1001) == 2);
  CHECK(call("cuStreamSynchronize", null_stream) == 999);
}

int run_child_test(const std::string& name, const std::string& settings) {
  const std::string command = settings + " /proc/" + std::to_string(getpid()) +
                              "/exe --minimal --no-skip '--test-case=child: " + name + "'";
  return std::system(command.c_str());
}

TEST_CASE("the environment configures the driver") {
  CHECK(run_child_test("stub", "ONEPASS_SIM_STUB=1") == 0);
  CHECK(run_child_test("settings",
                       "ONEPASS_SIM_DEVICES=1 ONEPASS_SIM_DRIVER_VERSION=12020 ONEPASS_SIM_POOLS=0 "
                       "ONEPASS_SIM_CAPABILITY=8.6 ONEPASS_SIM_MEMORY=1000 "
                       "ONEPASS_SIM_FAIL=cuStreamSynchronize:999") == 0);
}

}  // namespace
}  // namespace onepass::cuda_sim::test
