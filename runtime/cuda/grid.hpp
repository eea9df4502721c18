// Launches grid kernels.
#pragma once

#include <map>
#include <mutex>

#include "runtime/cuda/module.hpp"

namespace onepass::detail::inline runtime::cuda {

class GridKernel final : public GridProgram {
 public:
  /// Throws `LimitError` if it needs too much shared or local memory.
  GridKernel(MemorySpace& space, FaultSlots& fault_slots, const Function& thread);

  std::unique_ptr<Outcome> run(const Grid& grid, const Call& call) const override;
  void prepare(const Grid& grid) const override;

 private:
  [[nodiscard]] const Module& module_for(std::int64_t block_threads) const;

  MemorySpace& space_;
  FaultSlots& fault_slots_;
  Function thread_;
  CudaGrid source_;
  Module module_;
  /// By block size: the kernel compiled again, with few enough registers that such a block fits.
  mutable std::map<std::int64_t, Module> bounded_;
  mutable std::mutex mutex_;
};

}  // namespace onepass::detail::inline runtime::cuda
