// Stands in for the CPU target in a build without LLVM.
#include "ir/core/strict_floats.hpp"
#include "runtime/device/device.hpp"
#include "runtime/support/threads.hpp"

namespace onepass::detail::inline runtime {
namespace {

template <class Result, class Argument>
Result refuse(Argument /*unused*/) {
  throw DeviceError(
      "cpu: this onepass was built without LLVM; use cuda or interpreter, or build with "
      "-DONEPASS_LLVM=ON");
}

}  // namespace

constinit const Backend cpu_backend{
    .name = "cpu",
    .describe = [] { return CostModel{}; },
    .stages_source = refuse,
    .stages_assembly = refuse,
    .grid_source = refuse,
    .open = refuse,
    .wait_for_all = [] {},
};

// Without oneTBB, the host's own loops run on the calling thread.
int threads_for(double /*work*/) { return 1; }

void assuming_threads(int /*threads*/, const std::function<void()>& work) { work(); }

void parallel_for(std::int64_t count, int /*threads*/,
                  const std::function<void(std::int64_t, std::int64_t, int)>& task) {
  const StrictFloats strict;
  task(0, count, 0);
}

void work_with_helpers(const std::function<void(const CallHelper&)>& work) {
  work([] { return false; });
}

}  // namespace onepass::detail::inline runtime
