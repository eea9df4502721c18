#include "runtime/cpu/grid.hpp"
#include "runtime/cpu/stages.hpp"
#include "runtime/device/host_device.hpp"
#include "runtime/support/fork.hpp"
#include "runtime/support/threads.hpp"

namespace onepass::detail::inline runtime {

namespace {

CostModel describe_cpu() {
  static const Isa isa = [] {
    const NoFork no_fork;
    return isa_of(host_machine());
  }();
  return {.parallelism = Parallelism::simd,
          .threads = threads_for(infinity),
          .register_bytes = static_cast<int>(isa.vector_bits / 8),
          .registers = static_cast<int>(isa.vector_registers),
          .scratch_bytes = CpuStages::scratch_budget(),
          .max_scratch_slots = 1024,
          .scratch_lanes = max_lanes,
          .longest_held_row = 1 << 17,
          .pack_reuse = 256};
}

}  // namespace

constinit const Backend cpu_backend{
    .name = "cpu",
    .describe = describe_cpu,
    .stages_source = CpuStages::source,
    .stages_assembly = CpuStages::assembly,
    .grid_source = CpuGrid::source,
    .open = HostDevice<CpuStages, CpuGrid>::open,
    .wait_for_all = [] {},
    .replica_bytes = [](bool) { return std::int64_t{32} << 20; },
};

}  // namespace onepass::detail::inline runtime
