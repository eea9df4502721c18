// Each way in which CUDA can be missing or fail gives an error that says what to do, and leaves the
// host's targets working.
#include "runtime/cuda/application.hpp"
#include "runtime/cuda/fresh_process.hpp"

namespace onepass::test {
namespace {

int doubled_on(Target target) { return (Array<int>{21}.to(target) * 2).item(); }

void check_refused(const std::vector<std::string>& variables, const char* cause,
                   const char* remedy) {
  on_stand_in(variables, [&] {
    // Making a function touches no device.
    const auto twice = vectorize<int(int)>([](auto x) { return x * 2; }, Target::cuda);
    CHECK_RAISES(DeviceError, cause, twice(Array<int>{1}).item());
    CHECK_RAISES(DeviceError, remedy, doubled_on(Target::cuda));
    CHECK(!available(Target::cuda));
    CHECK(twice.source(Target::cuda).find("__global__") != std::string::npos);
    CHECK(doubled_on(default_target()) == 42);
    synchronize();
  });
}

TEST_CASE("no driver") {
  check_refused({"ONEPASS_CUDA_DRIVER=/nowhere/libcuda.so.1"}, "/nowhere/libcuda.so.1",
                "correct that variable");
}

TEST_CASE("a library that is no driver") {
  check_refused({"ONEPASS_CUDA_DRIVER=libm.so.6"}, "has no cuInit", "install NVIDIA's driver");
}

TEST_CASE("the stub driver") {
  check_refused({"ONEPASS_SIM_STUB=1"}, "the toolkit's stub", "LD_LIBRARY_PATH");
}

TEST_CASE("no card") {
  check_refused({"ONEPASS_SIM_DEVICES=0"}, "finds no GPU", "CUDA_VISIBLE_DEVICES");
}

TEST_CASE("a driver that does not match its kernel module") {
  check_refused({"ONEPASS_SIM_FAIL=cuInit:803"}, "does not match", "reboot");
}

TEST_CASE("a driver that is too old") {
  check_refused({"ONEPASS_SIM_DRIVER_VERSION=11080"}, "CUDA 11.8, which is too old", "525");
}

TEST_CASE("a card that is too old") {
  check_refused({"ONEPASS_SIM_CAPABILITY=3.5"}, "compute capability 3.5", "newer card");
}

TEST_CASE("no NVRTC") {
  check_refused({"ONEPASS_NVRTC=/nowhere/libnvrtc.so.13"}, "NVRTC cannot be loaded",
                "correct that variable");
}

TEST_CASE("a driver that is older than NVRTC works or says so") {
  on_stand_in({"ONEPASS_SIM_DRIVER_VERSION=12000", as_h100}, [] {
    if (available(Target::cuda)) {
      CHECK(doubled_on(Target::cuda) == 42);
    } else {
      CHECK_RAISES(DeviceError, "set ONEPASS_NVRTC to a libnvrtc.so.12", doubled_on(Target::cuda));
    }
  });
}

TEST_CASE("PTX that is too new for the driver") {
  on_stand_in([] {
    stand_in().fail_call("cuModuleLoadDataEx", 222);
    CHECK_RAISES(DeviceError, "update the NVIDIA driver", doubled_on(Target::cuda));
    CHECK(doubled_on(Target::cuda) == 42);
  });
}

TEST_CASE("a module that is dropped is unloaded, after a wait for the device") {
  on_stand_in([] {
    stand_in().fail_call("cuFuncGetAttribute", 1);
    CHECK_RAISES(DeviceError, "cuFuncGetAttribute failed", doubled_on(Target::cuda));
    CHECK(stand_in().calls("cuCtxSynchronize") == 1);
    CHECK(stand_in().counters().modules_loaded == 1);
    CHECK(stand_in().counters().live_modules == 0);
  });
}

TEST_CASE("a wrong device number") {
  for (const int number : {-1, 63, 1000}) {
    CHECK(!available(Target::cuda.device(number)));
    CHECK_RAISES(DeviceError, "there is no device", doubled_on(Target::cuda.device(number)));
  }
  CHECK(doubled_on(Target::cuda) == 42);
}

TEST_CASE("a stream that no longer exists") {
  on_stand_in([] {
    Application application;
    // The library makes its own streams now, so that none of them gets the handle.
    CHECK(doubled_on(Target::cuda) == 42);
    const Target gone = application.new_stream();
    application.destroy_stream(gone);
    CHECK_RAISES(DeviceError, "stream still exists", doubled_on(gone));
    CHECK(doubled_on(Target::cuda) == 42);
  });
}

TEST_CASE("out of memory leaves all arrays usable") {
  on_stand_in({"ONEPASS_SIM_MEMORY=1000000"}, [] {
    const Array<int> first = Array(counting(150'000)).to(Target::cuda);
    const Array<int> second = first + 1;
    CHECK_RAISES(MemoryError, "cannot allocate 600000 bytes on device 0", eval(second));
    CHECK_RAISES(MemoryError, "free some arrays", eval(second));
    CHECK(first.item(-1) == 149'999);
    CHECK(doubled_on(default_target()) == 42);
    stand_in().set_memory_size(0, 2'000'000);
    CHECK(second.item(-1) == 150'000);
  });
}

TEST_CASE("out of memory trims the pool and tries again") {
  on_stand_in([] {
    for (const char* call : {"cuMemAllocFromPoolAsync", "cuModuleLoadDataEx", "cuLaunchKernel"}) {
      CAPTURE(call);
      const Array<int> stored = Array<int>{1, 2}.to(Target::cuda);
      // A new kernel each time.
      const int step = static_cast<int>(std::string_view(call).size());
      const auto add = vectorize<int(int)>([&](auto x) { return x + step; });
      stand_in().reset_counters();
      stand_in().fail_call(call, 2);
      CHECK(add(stored).item(1) == 2 + step);
      CHECK(stand_in().calls("cuMemPoolTrimTo") == 1);
    }
  });
}

TEST_CASE("a launch that is refused has changed nothing") {
  on_stand_in([] {
    Array<int> values = Array<int>{1, 2}.to(Target::cuda);
    values += 10;
    stand_in().fail_call("cuLaunchKernel", 701);
    CHECK_RAISES(DeviceError, "cuLaunchKernel failed on device 0", eval(values));
    CHECK(holds(values, {11, 12}));
  });
}

TEST_CASE("a sticky error ends the use of its device alone") {
  on_stand_in([] {
    Application application;
    const Array<int> kept = Array<int>{1}.to(Target::cuda);
    const Span<int> owned = application.upload({1, 2}, Target::cuda);
    const Array<int> overrun = borrow(Span(owned.data(), {1000}, Target::cuda)) + 1;
    eval(overrun);
    CHECK_RAISES(DeviceError, "device 0 has failed with CUDA_ERROR_ILLEGAL_ADDRESS", synchronize());

    stand_in().reset_counters();
    CHECK_RAISES(DeviceError, "restart the process", kept.item());
    CHECK_RAISES(DeviceError, "restart the process", doubled_on(Target::cuda));
    CHECK(!available(Target::cuda));
    CHECK(stand_in().calls("cuCtxPushCurrent_v2") == 0);
    CHECK(doubled_on(Target::cuda.device(1)) == 42);
    CHECK(doubled_on(default_target()) == 42);
  });
}

TEST_CASE("a sticky error while memory is freed comes from the next call") {
  on_stand_in([] {
    stand_in().fail_call("cuMemFreeAsync", 719);
    set_pool_limit(0);
    static_cast<void>(Array<int>{1}.to(Target::cuda));
    CHECK_RAISES(DeviceError, "CUDA_ERROR_LAUNCH_FAILED", synchronize());
  });
}

}  // namespace
}  // namespace onepass::test
