// Launches grid kernels.
#pragma once

#include <array>
#include <atomic>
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
  /// Registers are handed out to four warps at a time, so sizes in between gain nothing.
  static constexpr std::int64_t bound_step = 128;

  /// The kernel compiled again, with few enough registers that a block of some size fits.
  struct Bounded {
    std::atomic<bool> is_compiled = false;
    std::unique_ptr<const Module> module;
  };

  [[nodiscard]] const Module& module_for(std::int64_t block_threads) const;

  MemorySpace& space_;
  FaultSlots& fault_slots_;
  Function thread_;
  CudaGrid source_;
  Module module_;
  mutable std::array<Bounded, 1024 / bound_step> bounded_;
  /// Guards their compilation.
  mutable std::mutex mutex_;
};

}  // namespace onepass::detail::inline runtime::cuda
