// Stands in for the CPU target in a build without LLVM.
#include "runtime/device/device.hpp"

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

}  // namespace onepass::detail::inline runtime
