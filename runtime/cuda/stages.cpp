#include "runtime/cuda/stages.hpp"

#include <algorithm>

namespace onepass::detail::inline runtime::cuda {

Stages::Stages(MemorySpace& space, Spares<FaultSlot>& fault_slots, const Kernel& kernel)
    : space_(space),
      fault_slots_(fault_slots),
      may_fail_(kernel.may_fail()),
      source_(cuda_source(kernel, space.context.limits.parameter_bytes)),
      module_(space, source_, 0),
      resident_blocks_(module_.resident_blocks(source_.block_threads)) {}

std::int64_t Stages::tiles_in(const Extent& extent) const {
  constexpr std::int64_t side = CudaStages::side;
  switch (source_.tile) {
    case CudaStages::Tile::square:
      return ceil_divide(extent.width, side) * ceil_divide(extent.height, side);
    case CudaStages::Tile::row: return extent.height;
    default: return ceil_divide(extent.count(), source_.tile_elements);
  }
}

Triple Stages::blocks_for(std::int64_t tiles) const {
  // With this many times the blocks that the card holds, the half-empty last wave costs little.
  // More would only repeat each block's set-up.
  constexpr std::int64_t waves = 32;
  const std::int64_t chains = std::min<std::int64_t>(source_.chains, space_.context.limits.grid[1]);
  const std::int64_t most = std::max<std::int64_t>(1, waves * resident_blocks_ / chains);
  const std::int64_t tiles_for_each = ceil_divide(tiles, most);
  return {ceil_divide(tiles, tiles_for_each), chains, 1};
}

bool Stages::is_aligned(std::span<const std::uint64_t> arguments) const {
  return std::ranges::all_of(source_.alignments, [&](const CudaStages::Alignment& needed) {
    return (arguments[needed.argument] & (needed.bytes - 1)) == 0;
  });
}

std::unique_ptr<Outcome> Stages::run(const Launch& launch, const Call& call, bool in_place) const {
  const std::int64_t count = launch.extent().count();
  if (count == 0) return nullptr;
  std::span<const std::uint64_t> words = call.arguments;
  std::vector<std::uint64_t> joined;
  if (!source_.schedule.empty()) {
    joined.reserve(words.size() + source_.schedule.size() + source_.chains);
    joined.assign(words.begin(), words.end());
    joined.insert(joined.end(), source_.schedule.begin(), source_.schedule.end());
    for (const Region& region : launch.regions) {
      joined.resize(
          words.size() + source_.schedule.size() + launch.stages_of(region).back().chain + 1,
          region.extent.count());
    }
    words = joined;
  }

  const Triple block = source_.tile == CudaStages::Tile::row
                           ? Triple{launch.extent().width, launch.kernel.subgroup.value_or(1), 1}
                           : Triple{source_.block_threads, 1, 1};

  const Context::Scope scope(space_.context);
  const Module::Table table(module_, words, call.stream);
  const std::int32_t aligned = is_aligned(call.arguments) ? 1 : 0;
  const std::int32_t overwrites = in_place ? 1 : 0;
  auto report = may_fail_ ? std::make_unique<FaultReport>(space_.context, fault_slots_) : nullptr;
  const Fault* fault = report != nullptr ? report->address() : nullptr;
  const std::array<const void*, 6> parameters{
      &count,      &launch.extent().width,           &aligned,
      &overwrites, static_cast<const void*>(&fault), table.parameter()};
  space_.ordering.submit(call.memories, call.stream, [&] {
    module_.launch(blocks_for(tiles_in(launch.extent())), block, parameters, call.stream);
    if (report != nullptr) report->record_end(call.stream);
  });
  return report;
}

}  // namespace onepass::detail::inline runtime::cuda
