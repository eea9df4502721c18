#include "runtime/cuda/stages.hpp"

#include <algorithm>

namespace onepass::detail::inline runtime::cuda {

Stages::Stages(MemorySpace& space, FaultSlots& fault_slots, const Kernel& kernel)
    : space_(space),
      fault_slots_(fault_slots),
      may_fail_(kernel.may_fail()),
      source_(cuda_source(kernel, space.context.limits.parameter_bytes)),
      module_(space, source_),
      resident_blocks_(module_.resident_blocks(source_.block_threads)) {}

/// Patches take a region without rows as if those were one patch wide.
std::int64_t Stages::width_of(const Extent& extent) const {
  const bool is_flat = source_.tile == CudaStages::Tile::patch && extent.height == 1;
  return is_flat ? source_.block_threads : extent.width;
}

std::int64_t Stages::tiles_in(const Extent& extent) const {
  constexpr std::int64_t side = CudaStages::side;
  switch (source_.tile) {
    case CudaStages::Tile::square:
      return ceil_divide(extent.width, side) * ceil_divide(extent.height, side);
    case CudaStages::Tile::patch:
      return ceil_divide<std::int64_t>(width_of(extent), source_.block_threads) *
             ceil_divide(extent.count(), width_of(extent) * CudaStages::patch_rows);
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

KernelCall Stages::prepare(const Launch& launch, const Call& call, bool in_place) const {
  const Extent& extent = launch.extent();
  const Triple block = source_.tile == CudaStages::Tile::row
                           ? Triple{extent.width, launch.kernel.subgroup.value_or(1), 1}
                           : Triple{source_.block_threads, 1, 1};
  std::vector<std::uint64_t, Recycler<std::uint64_t>> table(call.arguments.begin(),
                                                            call.arguments.end());
  table.insert(table.end(), source_.schedule.begin(), source_.schedule.end());
  const std::size_t first_extent = table.size();
  for (const Region& region : launch.regions) {
    const std::size_t chains =
        source_.schedule.empty() ? 0 : launch.stages_of(region).back().chain + 1;
    while (table.size() < first_extent + 2 * chains) {
      table.push_back(region.extent.count());
      table.push_back(width_of(region.extent));
    }
  }
  KernelCall prepared = module_.call(blocks_for(tiles_in(extent)), block, table, call.stream);
  prepared.head.words = {extent.count(), width_of(extent), is_aligned(call.arguments) ? 1 : 0,
                         in_place ? 1 : 0};
  return prepared;
}

std::unique_ptr<Outcome> Stages::run(const Launch& launch, const Call& call, bool in_place) const {
  if (launch.extent().count() == 0) return nullptr;
  const StreamScope scope(space_.captures, call.stream);
  KernelCall prepared = prepare(launch, call, in_place);
  auto report = may_fail_ ? std::make_unique<FaultReport>(fault_slots_, call.stream) : nullptr;
  if (report != nullptr) prepared.head.faults = report->addresses();
  prepared.submit(call.memories, call.stream, report.get());
  return report;
}

}  // namespace onepass::detail::inline runtime::cuda
