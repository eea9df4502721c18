#include "runtime/cpu/stages.hpp"

#include <unistd.h>

#include <utility>

#include "runtime/cpu/first_fault.hpp"
#include "runtime/cpu/tiling.hpp"
#include "runtime/device/host_device.hpp"
#include "runtime/device/host_memory.hpp"
#include "runtime/support/threads.hpp"

namespace onepass::detail::inline runtime {
namespace {

std::int64_t cache_bytes(int name, std::int64_t if_unknown) {
  const std::int64_t bytes = sysconf(name);
  return bytes > 0 ? bytes : if_unknown;
}

/// Long enough for the prefetchers to get going.
constexpr std::int64_t long_tile = 4096;

/// The elements in a tile: many, unless scratch values would fall out of cache.
std::int64_t tile_elements(const Kernel& kernel, std::int64_t scratch_element_bytes) {
  constexpr std::int64_t shortest = 256;
  if (kernel.scratch_slots == 0) return kernel.stages.size() == 1 ? 4 * long_tile : long_tile;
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
    const std::int64_t chains = std::int64_t{stages.back().chain} + 1;
    return std::ranges::lower_bound(stages, chains * number / slices, {}, &Stage::chain);
  };
  return {start(slice), start(slice + 1)};
}

LaneMapping lane_mapping_of(const Kernel& kernel) {
  return {.subgroup = static_cast<unsigned>(kernel.subgroup.value_or(0)),
          .fixed_width = static_cast<unsigned>(kernel.fixed_width)};
}

}  // namespace

std::int64_t CpuStages::scratch_budget() {
  static const std::int64_t bytes = cache_bytes(_SC_LEVEL2_CACHE_SIZE, 512 << 10) / 2;
  return bytes;
}

std::string CpuStages::source(const Kernel& kernel) {
  return generate_for_cpu(kernel.bodies, CpuOutput::llvm_ir, lane_mapping_of(kernel));
}

std::string CpuStages::assembly(const Kernel& kernel) {
  return generate_for_cpu(kernel.bodies, CpuOutput::assembly, lane_mapping_of(kernel));
}

CpuStages::CpuStages(const Kernel& kernel) : code_(kernel.bodies, lane_mapping_of(kernel)) {
  for (const Function& body : kernel.bodies) {
    costs_.push_back(body.cost());
    std::vector<Instruction>& streamed = streamed_.emplace_back();
    for (const Instruction& instruction : body.code) {
      if (instruction.has_flag(flag::write_only)) streamed.push_back(instruction);
      if (instruction.op == Op::scratch)
        widest_scratch_ = std::max<std::int64_t>(widest_scratch_, size_of(instruction.type));
    }
  }
}

CpuStages::Cost CpuStages::cost_of(const Kernel& kernel) const {
  Cost cost;
  std::int64_t of_chain = 0;
  std::uint32_t chain = 0;
  for (const Stage& stage : kernel.stages) {
    if (std::exchange(chain, stage.chain) != stage.chain) of_chain = 0;
    of_chain += costs_[stage.body];
    cost.total += costs_[stage.body];
    cost.largest_chain = std::max(cost.largest_chain, of_chain);
  }
  return cost;
}

/// Gives `Tile::phase`. Results that would not stay in cache anyway are written with streaming
/// stores, which saves reading them first.
std::int64_t CpuStages::streaming_phase(const Launch& launch, const Call& call) const {
  // Some systems report the sum over all the chips of a package, which no one core can use.
  constexpr std::int64_t largest_cache = 32 << 20;
  static const std::int64_t cache =
      std::min(cache_bytes(_SC_LEVEL3_CACHE_SIZE, 8 << 20), largest_cache);
  // Short rows would be mostly head and tail.
  constexpr std::int64_t least_width = 16 * max_lanes;
  const bool is_narrow = !launch.kernel.subgroup && launch.extent.width < least_width;
  if (launch.bytes <= cache || is_narrow) return Tile::no_streaming;

  // Memory that the caller has chosen may not be aligned to a cache line.
  std::optional<std::int64_t> phase;
  for (const Stage& stage : launch.kernel.stages) {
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

std::unique_ptr<Outcome> CpuStages::run(const Launch& launch, const Call& call,
                                        bool in_place) const {
  const Kernel& kernel = launch.kernel;
  const bool has_rows = kernel.subgroup.has_value();
  const auto [cost, largest_chain] =
      has_rows ? Cost{launch.task_cost, launch.task_cost} : cost_of(kernel);
  // Cheap arithmetic is memory-bound, so the bytes count as work too.
  const int threads =
      threads_for(std::max(static_cast<double>(launch.extent.count()) * static_cast<double>(cost),
                           static_cast<double>(launch.bytes)));

  // Costly elements make for small tiles, so that there are enough to share out evenly.
  constexpr std::int64_t tile_work = 1 << 23;
  std::int64_t elements = has_rows ? long_tile : tile_elements(kernel, widest_scratch_);
  // With many chains, threads divide the chains rather than the elements, which keeps a short
  // array's streams long.
  const std::int64_t tasks_wanted = std::int64_t{8} * threads;
  const bool shares_chains = threads > 1 && largest_chain * tasks_wanted <= cost;
  if (threads > 1) elements = std::min(elements, ceil_divide(tile_work, cost));
  if (threads > 1 && !shares_chains)
    elements = std::min(elements, ceil_divide<std::int64_t>(launch.extent.count(), threads));
  const bool has_narrow_tiles = launch.cached_columns > 0 && kernel.scratch_slots == 0;
  const Tiling tiling(launch.extent, elements,
                      has_narrow_tiles ? launch.cached_columns : INT64_MAX);
  const std::int64_t slices = shares_chains ? ceil_divide(tasks_wanted, tiling.count()) : 1;

  Tile common;
  // In place, the loads have already brought each line into the cache.
  if (!in_place && !has_narrow_tiles) common.phase = streaming_phase(launch, call);
  std::shared_ptr<Memory> scratch;
  if (kernel.scratch_slots > 0) {
    // The extra line staggers the slots over the cache's sets.
    const std::int64_t bytes = tiling.max_elements() * widest_scratch_;
    common.slot_bytes = has_rows
                            ? nest_slot_bytes
                            : round_up<std::int64_t>(bytes, cache_line) + std::int64_t{cache_line};
    scratch = allocate_host(common.slot_bytes * kernel.scratch_slots * threads);
  }

  FirstFault first_fault;
  const auto run_tiles = [&](std::int64_t begin, std::int64_t end, int worker) {
    Tile tile = common;
    if (scratch != nullptr)
      tile.scratch =
          static_cast<char*>(scratch->data) + tile.slot_bytes * kernel.scratch_slots * worker;
    for (std::int64_t number = begin; number < end && !first_fault.precedes(number); ++number) {
      tiling.place(slices == 1 ? number : number / slices, tile);
      if (has_rows) tile.scratch_origin = 0;
      run_tile(slices == 1 ? kernel.stages : slice_of(kernel.stages, number % slices, slices), call,
               tile);
      first_fault.note(number, tile.fault);
    }
    if (tile.phase != Tile::no_streaming) finish_streaming();
  };
  parallel_for(tiling.count() * slices, threads, std::cref(run_tiles));
  return outcome_of(first_fault.fault());
}

void CpuStages::run_tile(std::span<const Stage> stages, const Call& call, Tile& tile) const {
  for (const Stage& stage : stages) {
    code_.entry(stage.body)(&call.arguments[stage.first_argument], &tile);
    if (tile.fault.site != Fault::none) return;
  }
}

}  // namespace onepass::detail::inline runtime
