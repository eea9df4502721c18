#include "runtime/cpu/grid.hpp"
#include "runtime/cpu/stages.hpp"
#include "runtime/device/host_device.hpp"

namespace onepass::detail::inline runtime {

constinit const Backend cpu_backend{
    .name = "cpu",
    .model = {.max_scratch_slots = 1024,
              .scratch_lanes = max_lanes,
              .longest_held_row = 1 << 17,
              .schedule = schedule_for_cores},
    .stages_source = CpuStages::source,
    .stages_assembly = CpuStages::assembly,
    .grid_source = CpuGrid::source,
    .open = HostDevice<CpuStages, CpuGrid>::open,
    .wait_for_all = [] {},
    .replica_bytes = [](bool) { return std::int64_t{32} << 20; },
};

}  // namespace onepass::detail::inline runtime
