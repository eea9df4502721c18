// Array kernels on the CPU: each thread takes a tile of elements through all stages while it is in
// cache.
#pragma once

#include "runtime/cpu/code.hpp"
#include "runtime/device/device.hpp"

namespace onepass::detail::inline runtime {

class CpuStages final : public StagesProgram {
 public:
  explicit CpuStages(const Kernel& kernel);

  /// The scratch memory that stays in a core's own cache.
  static std::int64_t scratch_budget();

  static std::string source(const Kernel& kernel);
  static std::string assembly(const Kernel& kernel);

  std::unique_ptr<Outcome> run(const Launch& launch, const Call& call,
                               bool in_place) const override;

 private:
  /// The cost of one element.
  struct Cost {
    std::int64_t total = 0;
    std::int64_t largest_chain = 0;
  };

  [[nodiscard]] Cost cost_of(const Kernel& kernel) const;
  [[nodiscard]] std::int64_t streaming_phase(const Launch& launch, const Call& call) const;

  void run_tile(std::span<const Stage> stages, const Call& call, Tile& tile) const;

  CpuCode code_;
  /// By body: the cost of one element.
  std::vector<std::int64_t> costs_;
  /// By body: its `write_only` buffers.
  std::vector<std::vector<Instruction>> streamed_;
  std::int64_t widest_scratch_ = 1;
};

}  // namespace onepass::detail::inline runtime
