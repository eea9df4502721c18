#include "runtime/cpu/grid.hpp"
#include "runtime/cpu/stages.hpp"
#include "runtime/host_device.hpp"

namespace onepass::detail {

constinit const Backend cpu_backend{
    .name = "cpu",
    .model = {.max_scratch_slots = 1024},
    .stages_source =
        [](const Kernel& kernel) {
          return compile_for_cpu(kernel.bodies, host_machine(), CpuOutput::llvm_ir);
        },
    .grid_source = CpuGrid::source,
    .open = HostDevice<CpuStages, CpuGrid>::open,
    .wait_for_all = [] {},
};

}  // namespace onepass::detail
