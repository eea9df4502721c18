// Launches array kernels.
#pragma once

#include "runtime/cuda/module.hpp"

namespace onepass::detail::cuda {

class Stages final : public StagesProgram {
 public:
  Stages(MemorySpace& space, const Kernel& kernel);

  void run(const Launch& launch, const Call& call, bool in_place) const override;

 private:
  [[nodiscard]] Triple blocks_for(std::int64_t count) const;
  [[nodiscard]] bool is_aligned(std::span<const std::uint64_t> arguments) const;

  MemorySpace& space_;
  CudaStages source_;
  Module module_;
  std::int64_t resident_blocks_;
};

}  // namespace onepass::detail::cuda
