#include "runtime/cpu/stages.hpp"

#include <utility>

#include "ir/core/strict_floats.hpp"
#include "runtime/cpu/tiling.hpp"
#include "runtime/device/first_fault.hpp"
#include "runtime/device/host_device.hpp"
#include "runtime/device/host_memory.hpp"
#include "runtime/support/caches.hpp"
#include "runtime/support/recycling.hpp"
#include "runtime/support/threads.hpp"

namespace onepass::detail::inline runtime {
namespace {

/// Long enough for the prefetchers to get going.
constexpr std::int64_t long_tile = 4096;

/// The elements in a tile: many, unless scratch values would fall out of cache.
std::int64_t tile_elements(const Kernel& kernel, const Region& region,
                           std::int64_t scratch_element_bytes) {
  constexpr std::int64_t shortest = 256;
  if (kernel.scratch_slots == 0) return region.stage_count == 1 ? 4 * long_tile : long_tile;
  return std::clamp(CpuStages::scratch_budget() / (kernel.scratch_slots * scratch_element_bytes),
                    shortest, long_tile);
}

/// Streaming stores are not ordered with the store that tells other threads that a task is done.
void finish_streaming() {
#if defined(__x86_64__)
  __builtin_ia32_sfence();
#endif
}

/// The stages of part number `slice`, when the chains are divided into `slices` contiguous parts.
std::span<const Stage> slice_of(std::span<const Stage> stages, std::int64_t slice,
                                std::int64_t slices) {
  const auto start = [&](std::int64_t number) {
    const std::int64_t first = stages.front().chain;
    const std::int64_t chains = stages.back().chain - first + 1;
    return std::ranges::lower_bound(stages, first + chains * number / slices, {}, &Stage::chain);
  };
  return {start(slice), start(slice + 1)};
}

LaneMapping lane_mapping_of(const Kernel& kernel) {
  return {.subgroup = static_cast<unsigned>(kernel.subgroup.value_or(0)),
          .fixed_width = static_cast<unsigned>(kernel.fixed_width)};
}

}  // namespace

std::int64_t CpuStages::scratch_budget() { return own_cache_bytes() / 2; }

std::string CpuStages::source(const Kernel& kernel) {
  return generate_for_cpu(kernel.bodies, CpuOutput::llvm_ir, lane_mapping_of(kernel));
}

std::string CpuStages::assembly(const Kernel& kernel) {
  return generate_for_cpu(kernel.bodies, CpuOutput::assembly, lane_mapping_of(kernel));
}

CpuStages::CpuStages(const Kernel& kernel) : code_(kernel.bodies, lane_mapping_of(kernel)) {
  for (const Function& body : kernel.bodies) {
    std::vector<Instruction>& streamed = streamed_.emplace_back();
    for (const Instruction& instruction : body.code) {
      if (instruction.has_flag(flag::write_only)) streamed.push_back(instruction);
      if (instruction.op == Op::scratch)
        widest_scratch_ = std::max<std::int64_t>(widest_scratch_, size_of(instruction.type));
    }
  }
}

/// Gives `Tile::phase`. Results that would not stay in cache anyway are written with streaming
/// stores, which saves reading them first.
std::int64_t CpuStages::streaming_phase(const Launch& launch, const Region& region,
                                        const Call& call) const {
  // Short rows would be mostly head and tail.
  constexpr std::int64_t least_width = 512;
  const bool is_narrow = !launch.kernel.subgroup && region.extent.width < least_width;
  if (is_narrow || launch.bytes <= shared_cache_bytes()) return Tile::no_streaming;

  // Memory that the caller has chosen may not be aligned to a cache line.
  std::optional<std::int64_t> phase;
  for (const Stage& stage : launch.stages_of(region)) {
    for (const Instruction& buffer : streamed_[stage.body]) {
      const auto offset = static_cast<std::int64_t>(
          call.arguments[stage.first_argument + buffer.immediate] % cache_line);
      const std::int64_t size = size_of(buffer.type);
      if (offset != phase.value_or(offset / size) * size) return Tile::no_streaming;
      phase = offset / size;
    }
  }
  return phase.value_or(Tile::no_streaming);
}

/// The extra line staggers the slots over the cache's sets.
std::int64_t CpuStages::slot_bytes(std::int64_t elements) const {
  return round_up<std::int64_t>(elements * widest_scratch_, cache_line) + std::int64_t{cache_line};
}

std::unique_ptr<Outcome> CpuStages::run(const Launch& launch, const Call& call,
                                        bool in_place) const {
  const Region& largest = launch.regions[0];
  const bool is_plain = !launch.kernel.subgroup && launch.cached_columns == 0;
  // Cheap arithmetic is memory-bound, so the bytes count as work too.
  const int threads = threads_for(std::max(launch.work, static_cast<double>(launch.bytes)));
  const bool streams = !in_place && streaming_phase(launch, largest, call) != Tile::no_streaming;
  if (is_plain && threads == 1 && !streams && launch.kernel.scratch_slots == 0) {
    const StrictFloats strict;
    Tile tile;
    for (const Region& region : launch.regions) {
      if (tile.fault.site == Fault::none)
        run_range(launch, region, call.arguments.data(), 0, region.extent.count(), tile);
    }
    return outcome_of(tile.fault);
  }
  // Line by line, the edges of a grid are done while their neighbours are in cache.
  if (launch.regions.size() > 1 && launch.lines > 0 && !streams)
    return outcome_of(run_by_lines(launch, call, threads));
  return outcome_of(run_regions(launch, call, in_place));
}

Fault CpuStages::run_by_lines(const Launch& launch, const Call& call, int threads) const {
  const std::int64_t scratch_bytes = line_scratch_bytes(launch);
  const std::shared_ptr<Memory> scratch = allocate_host(scratch_bytes * threads);
  const std::int64_t line_bytes = ceil_divide(launch.bytes, launch.lines);
  const std::int64_t block = std::min(ceil_divide(scratch_budget(), line_bytes),
                                      ceil_divide<std::int64_t>(launch.lines, threads));
  FirstFault first_fault;
  const auto run_blocks = [&](std::int64_t begin, std::int64_t end, int worker) {
    for (std::int64_t number = begin; number < end && !first_fault.precedes(number); ++number) {
      first_fault.note(
          number, run_lines(launch, call.arguments.data(), number * block, (number + 1) * block,
                            static_cast<char*>(scratch->data) + scratch_bytes * worker));
    }
  };
  parallel_for(ceil_divide(launch.lines, block), threads, std::cref(run_blocks));
  return first_fault.fault();
}

/// The tasks of all regions form one loop, so that nothing can fail between two of them.
Fault CpuStages::run_regions(const Launch& launch, const Call& call, bool in_place) const {
  struct Share {
    const Region& region;
    Tiling tiling;
    /// Into how many parts the chains are divided.
    std::int64_t slices;
    std::int64_t first_task;
    std::int64_t phase;
  };

  const Kernel& kernel = launch.kernel;
  const bool has_rows = kernel.subgroup.has_value();
  const bool has_narrow_tiles = launch.cached_columns > 0 && kernel.scratch_slots == 0;
  const int threads = threads_for(std::max(launch.work, static_cast<double>(launch.bytes)));
  std::vector<Share, Recycler<Share>> shares;
  shares.reserve(launch.regions.size());
  std::int64_t tasks = 0;
  std::int64_t largest_tile = 0;
  for (const Region& region : launch.regions) {
    // Costly elements make for small tiles, so that there are enough to share out evenly.
    constexpr std::int64_t tile_work = 1 << 23;
    std::int64_t elements = has_rows ? long_tile : tile_elements(kernel, region, widest_scratch_);
    // With many chains, threads divide the chains rather than the elements, which keeps a short
    // array's streams long.
    const std::int64_t tasks_wanted = std::int64_t{8} * threads;
    const bool shares_chains = threads > 1 && region.largest_chain * tasks_wanted <= region.cost;
    if (threads > 1) elements = std::min(elements, ceil_divide(tile_work, region.cost));
    if (threads > 1 && !shares_chains)
      elements = std::min(elements, ceil_divide<std::int64_t>(launch.extent().count(), threads));
    const Tiling tiling(region.extent, elements,
                        has_narrow_tiles ? launch.cached_columns : INT64_MAX);
    const std::int64_t slices = shares_chains ? ceil_divide(tasks_wanted, tiling.count()) : 1;
    // In place, the loads have already brought each line into the cache.
    const std::int64_t phase =
        in_place || has_narrow_tiles ? Tile::no_streaming : streaming_phase(launch, region, call);
    shares.push_back({region, tiling, slices, tasks, phase});
    tasks += tiling.count() * slices;
    largest_tile = std::max(largest_tile, tiling.max_elements());
  }

  const std::int64_t bytes_of_slot = has_rows ? nest_slot_bytes : slot_bytes(largest_tile);
  const std::int64_t scratch_bytes = bytes_of_slot * kernel.scratch_slots;
  const std::shared_ptr<Memory> scratch =
      scratch_bytes > 0 ? allocate_host(scratch_bytes * threads) : nullptr;
  FirstFault first_fault;
  const auto run_tiles = [&](std::int64_t begin, std::int64_t end, int worker) {
    Tile tile{.slot_bytes = bytes_of_slot};
    if (scratch != nullptr)
      tile.scratch = static_cast<char*>(scratch->data) + scratch_bytes * worker;
    bool has_streamed = false;
    for (std::int64_t task = begin; task < end && !first_fault.precedes(task); ++task) {
      const auto& [region, tiling, slices, first_task, phase] =
          *std::prev(std::ranges::upper_bound(shares, task, {}, &Share::first_task));
      const std::int64_t number = task - first_task;
      tiling.place(slices == 1 ? number : number / slices, tile);
      if (has_rows) tile.scratch_origin = 0;
      tile.phase = phase;
      has_streamed |= phase != Tile::no_streaming;
      const std::span<const Stage> stages = launch.stages_of(region);
      run_tile(slices == 1 ? stages : slice_of(stages, number % slices, slices),
               call.arguments.data(), tile);
      first_fault.note(task, tile.fault);
    }
    if (has_streamed) finish_streaming();
  };
  parallel_for(tasks, threads, std::cref(run_tiles));
  return first_fault.fault();
}

std::int64_t CpuStages::line_scratch_bytes(const Launch& launch) const {
  const Kernel& kernel = launch.kernel;
  if (kernel.scratch_slots == 0) return 0;
  return slot_bytes(tile_elements(kernel, launch.regions[0], widest_scratch_)) *
         kernel.scratch_slots;
}

Fault CpuStages::run_lines(const Launch& launch, const std::uint64_t* arguments, std::int64_t first,
                           std::int64_t end, char* scratch) const {
  Tile tile{.scratch = scratch};
  if (launch.kernel.scratch_slots > 0)
    tile.slot_bytes = line_scratch_bytes(launch) / launch.kernel.scratch_slots;
  for (const Region& region : launch.regions) {
    const std::int64_t from =
        std::max<std::int64_t>(first - region.first_line, 0) * region.line_elements;
    const std::int64_t to = std::min(end - region.first_line, region.lines) * region.line_elements;
    const std::int64_t all_lines = region.lines * region.line_elements;
    for (std::int64_t start = 0; from < to && start < region.extent.count(); start += all_lines) {
      run_range(launch, region, arguments, start + from, start + to, tile);
      if (tile.fault.site != Fault::none) return tile.fault;
    }
  }
  return {};
}

/// Runs a region's indices from `begin` to `end`, counted in row-major order.
void CpuStages::run_range(const Launch& launch, const Region& region,
                          const std::uint64_t* arguments, std::int64_t begin, std::int64_t end,
                          Tile& tile) const {
  const std::int64_t width = tile.width = region.extent.width;
  const std::int64_t most =
      region.stage_count == 1 ? INT64_MAX : tile_elements(launch.kernel, region, widest_scratch_);
  while (begin < end && tile.fault.site == Fault::none) {
    const std::int64_t count = std::min(end - begin, most);
    tile.scratch_origin = begin;
    tile.y_begin = begin < width ? 0 : begin / width;
    tile.x_begin = begin - tile.y_begin * width;
    const std::int64_t rows = tile.x_begin > 0 || count <= width ? 1 : count / width;
    tile.y_end = tile.y_begin + rows;
    tile.x_end = std::min(width, tile.x_begin + count);
    run_tile(launch.stages_of(region), arguments, tile);
    begin += rows * (tile.x_end - tile.x_begin);
  }
}

void CpuStages::run_tile(std::span<const Stage> stages, const std::uint64_t* arguments,
                         Tile& tile) const {
  for (const Stage& stage : stages) {
    code_.entry(stage.body)(arguments + stage.first_argument, &tile);
    if (tile.fault.site != Fault::none) return;
  }
}

}  // namespace onepass::detail::inline runtime
