#include "ir/core/strict_floats.hpp"
#include "ir/kernel/interpreter.hpp"
#include "ir/passes/passes.hpp"
#include "runtime/device/host_device.hpp"
#include "runtime/support/counters.hpp"

namespace onepass::detail::inline runtime {
namespace {

class InterpretedStages final : public StagesProgram {
 public:
  explicit InterpretedStages(const Kernel& kernel) {
    for (const Function& body : kernel.bodies) bodies_.emplace_back(flush_in_software(body));
    ++counters.compilations;
  }

  std::unique_ptr<Outcome> run(const Launch& launch, const Call& call,
                               bool /*in_place*/) const override {
    const StrictFloats strict;
    for (const Region& region : launch.regions) {
      const Triple elements{region.extent.width, region.extent.height, 1};
      for (const Stage& stage : launch.stages_of(region)) {
        const Fault fault = bodies_[stage.body].run({elements, elements},
                                                    call.arguments.subspan(stage.first_argument));
        if (fault.site != Fault::none) return outcome_of(fault);
      }
    }
    return nullptr;
  }

 private:
  std::vector<Interpreter> bodies_;
};

class InterpretedGrid final : public GridProgram {
 public:
  explicit InterpretedGrid(const Function& thread)
      : thread_(flush_in_software(thread)), shared_bytes_(MemoryMap(thread, Op::shared).bytes) {
    ++counters.compilations;
  }

  std::unique_ptr<Outcome> run(const Grid& grid, const Call& call) const override {
    const StrictFloats strict;
    check_host_limits(grid, shared_bytes_);
    return outcome_of(thread_.run(grid, call.arguments, call.name_element));
  }

 private:
  Interpreter thread_;
  std::int64_t shared_bytes_;
};

}  // namespace

constinit const Backend interpreter_backend{
    .name = "interpreter",
    .describe = [] { return CostModel{.fuses = false}; },
    .stages_source = ir::to_string,
    .stages_assembly = ir::to_string,
    .grid_source = ir::to_string,
    .open = HostDevice<InterpretedStages, InterpretedGrid>::open,
    .wait_for_all = [] {},
    .finds_races = true,
};

}  // namespace onepass::detail::inline runtime
