// Launches array kernels.
#pragma once

#include "runtime/cuda/module.hpp"

namespace onepass::detail::inline runtime::cuda {

class Stages final : public StagesProgram {
 public:
  Stages(MemorySpace& space, FaultSlots& fault_slots, const Kernel& kernel);

  std::unique_ptr<Outcome> run(const Launch& launch, const Call& call,
                               bool in_place) const override;

  /// For a launch that is not empty. If it `may_fail`, the caller sets the head's `faults`.
  [[nodiscard]] KernelCall prepare(const Launch& launch, const Call& call, bool in_place) const;
  [[nodiscard]] bool may_fail() const { return may_fail_; }

 private:
  [[nodiscard]] std::int64_t tiles_in(const Extent& extent) const;
  [[nodiscard]] std::int64_t width_of(const Extent& extent) const;
  [[nodiscard]] Triple blocks_for(std::int64_t tiles) const;
  [[nodiscard]] bool is_aligned(std::span<const std::uint64_t> arguments) const;

  MemorySpace& space_;
  FaultSlots& fault_slots_;
  bool may_fail_;
  CudaStages source_;
  Module module_;
  std::int64_t resident_blocks_;
};

}  // namespace onepass::detail::inline runtime::cuda
