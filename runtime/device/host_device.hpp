// What the two targets that run on the host have in common.
#pragma once

#include "runtime/device/cache.hpp"
#include "runtime/device/device.hpp"
#include "runtime/sort/rows.hpp"

namespace onepass::detail::inline runtime {

/// `Stages` is made from a kernel's bodies and subgroup size, and `Grid` from a thread's function.
template <class Stages, class Grid>
class HostDevice final : public Device {
 public:
  static Device& open(int number) {
    static HostDevice device;
    if (number != 0)
      raise<DeviceError>("there is no host device {}; only cuda takes a device number", number);
    return device;
  }

  DeviceMemorySpace* memory_space() override { return nullptr; }

  /// The stages are walked at run time, so any number of them can share one program.
  std::shared_ptr<const StagesProgram> compile(const Kernel& kernel) override {
    Hash key;
    for (const Function& body : kernel.bodies) key.add(body.code);
    key.add(std::array{kernel.subgroup.value_or(0), kernel.fixed_width});
    return stages_.get(key, [&] { return Stages(kernel); });
  }

  std::shared_ptr<const GridProgram> compile(const Function& thread) override {
    return grids_.get(thread.hash(), [&] { return Grid(thread); });
  }

  CompiledSorting compile(const Sorting& /*sorting*/) override { return {host_sorter()}; }

  void wait(Stream /*stream*/) override {}

 private:
  Cache<Stages> stages_{programs_kept};
  Cache<Grid> grids_{programs_kept};
};

/// The host knows how a launch ended as soon as it returns.
inline std::unique_ptr<Outcome> outcome_of(const Fault& fault) {
  struct Known final : Outcome {
    explicit Known(const Fault& fault) : fault(fault) {}
    bool is_known() override { return true; }
    Fault wait() override { return fault; }
    Fault fault;
  };
  return fault.site == Fault::none ? nullptr : std::make_unique<Known>(fault);
}

/// Applies the limits of current GPUs, so that a kernel that runs on the host also runs on a GPU.
void check_host_limits(const Grid& grid, std::int64_t shared_bytes);

}  // namespace onepass::detail::inline runtime
