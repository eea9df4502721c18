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

  Fault run_lines(const Launch& launch, const std::uint64_t* arguments, std::int64_t first,
                  std::int64_t end, char* scratch) const override;
  [[nodiscard]] std::int64_t line_scratch_bytes(const Launch& launch) const override;

 private:
  [[nodiscard]] std::int64_t streaming_phase(const Launch& launch, const Region& region,
                                             const Call& call) const;
  [[nodiscard]] std::int64_t slot_bytes(std::int64_t elements) const;
  Fault run_regions(const Launch& launch, const Call& call, bool in_place) const;
  Fault run_by_lines(const Launch& launch, const Call& call, int threads) const;
  void run_range(const Launch& launch, const Region& region, const std::uint64_t* arguments,
                 std::int64_t begin, std::int64_t end, Tile& tile) const;
  void run_tile(std::span<const Stage> stages, const std::uint64_t* arguments, Tile& tile) const;

  CpuCode code_;
  /// By body: its `write_only` buffers.
  std::vector<std::vector<Instruction>> streamed_;
  std::int64_t widest_scratch_ = 1;
};

}  // namespace onepass::detail::inline runtime
