#include "faults/scenario.hpp"
#include "runtime/cuda/application.hpp"
#include "runtime/cuda/fresh_process.hpp"

namespace onepass::test {
namespace {

#define NAME(name, ...) #name,
constexpr std::array driver_functions{ONEPASS_DRIVER_FUNCTIONS(NAME)};
#undef NAME

/// An error that is not sticky.
constexpr int not_supported = 801;

TEST_CASE("each driver call of some array work fails in turn") {
  on_stand_in([] {
    Application application;
    const Target stream = application.new_stream();
    // The slots for faults are made once, and stay.
    eval(take(Array{1}.to(stream), Array{0}));
    release_pool();
    int failures = 0;
    for (const std::string_view function : driver_functions) {
      // Nothing can be done about a context that does not come off the stack.
      if (function == "cuCtxPopCurrent_v2") continue;
      CAPTURE(function);
      std::uint64_t failing_call = 0;
      const Saboteur saboteur{[&](int nth) {
                                release_pool();
                                failing_call = stand_in().calls(function) + nth;
                                stand_in().fail_call(function, not_supported, nth);
                              },
                              [&] {
                                stand_in().cancel_failures();
                                return stand_in().calls(function) >= failing_call;
                              }};
      const std::uint64_t before = stand_in().counters().live_allocations;
      for (const Target target : {Target::cuda, stream})
        failures += sabotage_arrays(saboteur, target, 12);
      release_pool();
      // Memory can only be lost if a call that frees it has failed.
      const bool frees = function == "cuMemFreeAsync" || function == "cuCtxGetCurrent" ||
                         function == "cuStreamWaitEvent";
      if (!frees) CHECK(stand_in().counters().live_allocations == before);
    }
    CHECK(failures > 300);
  });
}

TEST_CASE("each driver call that opens a card fails in turn, and the next try works") {
  on_stand_in([] {
    stand_in().set_quiet(true);
    for (const char* function :
         {"cuInit", "cuDriverGetVersion", "cuDeviceGetCount", "cuDeviceGet", "cuDeviceGetAttribute",
          "cuDeviceTotalMem_v2", "cuDevicePrimaryCtxRetain", "cuStreamCreate", "cuMemPoolCreate",
          "cuMemPoolSetAttribute", "cuModuleLoadDataEx", "cuModuleGetFunction",
          "cuFuncGetAttribute", "cuOccupancyMaxActiveBlocksPerMultiprocessor"}) {
      CAPTURE(std::string(function));
      stand_in().fail_call(function, not_supported);
      CHECK_THROWS_AS(static_cast<void>((Array{21}.to(Target::cuda) * 2).item()), DeviceError);
    }
    CHECK((Array{21}.to(Target::cuda) * 2).item() == 42);
    CHECK(stand_in().counters().live_modules == 1);
  });
}

}  // namespace
}  // namespace onepass::test
