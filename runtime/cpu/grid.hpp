// Grid kernels on the CPU. Neighbouring threads are the lanes of a vector. A kernel that ignores
// its blocks runs over whole rows of the grid; any other runs a block at a time.
#pragma once

#include "ir/kernel/atomics.hpp"
#include "ir/passes/phases.hpp"
#include "runtime/cpu/code.hpp"
#include "runtime/device/device.hpp"

namespace onepass::detail::inline runtime {

class CpuGrid final : public GridProgram {
 public:
  explicit CpuGrid(const Function& thread);

  static std::string source(const Function& thread);

  [[nodiscard]] std::unique_ptr<Outcome> run(const Grid& grid, const Call& call) const override;

 private:
  class Worker;

  Phases phases_;
  std::vector<Replica> replicas_;
  CpuCode code_;
  std::int64_t cost_;
  std::int64_t shared_bytes_;
};

}  // namespace onepass::detail::inline runtime
