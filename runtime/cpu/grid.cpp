#include "runtime/cpu/grid.hpp"

#include <algorithm>

#include "ir/core/strict_floats.hpp"
#include "runtime/cpu/tiling.hpp"
#include "runtime/device/first_fault.hpp"
#include "runtime/device/host_device.hpp"
#include "runtime/device/host_memory.hpp"
#include "runtime/support/recycling.hpp"
#include "runtime/support/threads.hpp"

namespace onepass::detail::inline runtime {
namespace {

LaneMapping lane_mapping_of(const Phases& phases) {
  return {.has_short_rows = phases.goes_by_block,
          .subgroup = phases.goes_by_warp ? unsigned{warp_size} : 0};
}

}  // namespace

/// One host thread's arguments and workspaces.
class CpuGrid::Worker {
 public:
  Worker(const CpuGrid& program, const Grid& grid, const Call& call, bool is_first)
      : phases_(program.phases_),
        replicas_(is_first ? std::span<const Replica>() : program.replicas_),
        code_(program.code_),
        grid_(grid) {
    // The slack keeps two workers' arguments, which they write, off one cache line.
    arguments_.resize(phases_.slot_count + cache_line / sizeof(std::uint64_t));
    std::ranges::copy(call.arguments.first(std::min(call.arguments.size(), arguments_.size())),
                      arguments_.begin());
    // The slack keeps another thread from prefetching the cells that this one writes.
    for (const Replica& replica : replicas_)
      copies_.push_back(allocate_host(replica.bytes() + 1024));
    if (phases_.workspaces.empty()) return;
    const std::int64_t threads =
        round_up<std::int64_t>(volume(grid.block), phases_.goes_by_warp ? warp_size : 1);
    std::uint64_t bytes = 0;
    for (const Workspace& workspace : phases_.workspaces) {
      arguments_[workspace.slot] = bytes;
      bytes += round_up<std::uint64_t>(workspace.fixed_bytes + workspace.bytes_per_thread * threads,
                                       cache_line);
    }
    memory_ = allocate_host(bytes);
    for (const Workspace& workspace : phases_.workspaces)
      arguments_[workspace.slot] += reinterpret_cast<std::uintptr_t>(memory_->data);
  }

  [[nodiscard]] const Fault& fault() const { return tile_.fault; }
  [[nodiscard]] bool failed() const { return tile_.fault.site != Fault::none; }

  /// Clears the worker's replicas, the first time. The first worker has none, and uses the buffers.
  void use_replicas() {
    if (std::exchange(uses_replicas_, true)) return;
    for (std::size_t i = 0; i < replicas_.size(); ++i) {
      replicas_[i].clear(copies_[i]->data);
      arguments_[replicas_[i].slot] = reinterpret_cast<std::uintptr_t>(copies_[i]->data);
    }
  }

  void apply_replicas(const Call& call) const {
    for (std::size_t i = 0; uses_replicas_ && i < replicas_.size(); ++i) {
      replicas_[i].apply(copies_[i]->data,
                         reinterpret_cast<void*>(call.arguments[replicas_[i].slot]));
    }
  }

  void run_rows(const Tiling& tiling, std::int64_t number) {
    tiling.place(number % tiling.count(), tile_);
    arguments_[phases_.z_slot] = number / tiling.count();
    code_.entry(0)(arguments_.data(), &tile_);
  }

  void run_block(const Triple& block) {
    Triple size{};
    for (std::size_t axis = 0; axis < 3; ++axis) {
      arguments_[phases_.block_slot + axis] = block[axis];
      size[axis] =
          std::min(grid_.block[axis], grid_.threads[axis] - block[axis] * grid_.block[axis]);
    }
    if (phases_.goes_by_warp)
      size = {warp_size, ceil_divide<std::int64_t>(volume(grid_.block), warp_size), 1};
    tile_.x_end = size[0];
    tile_.y_end = size[1];
    Phases::Exit phase = 0;
    do {
      for (std::int64_t z = 0; z < size[2] && !failed(); ++z) {
        arguments_[phases_.z_slot] = z;
        code_.entry(phase)(arguments_.data(), &tile_);
      }
      if (failed() || phases_.bodies.size() == 1) return;
      if (!phases_.is_for_one_warp.empty()) run_warps_alone(block);
      if (failed()) return;
      std::swap(arguments_[phases_.carried_slot], arguments_[phases_.carried_slot + 1]);
      phase = next_phase(block);
    } while (phase != Phases::finished);
  }

 private:
  using Exits = std::span<const Phases::Exit>;

  [[nodiscard]] Exits exits() const {
    return {reinterpret_cast<const Phases::Exit*>(arguments_[phases_.exits_slot]),
            static_cast<std::size_t>(volume(grid_.block))};
  }

  /// Takes each warp that waits at a `reconverge` on to a barrier, or to the end.
  void run_warps_alone(const Triple& block) {
    const auto is_for_one_warp = [&](Phases::Exit exit) {
      return exit != Phases::returned && phases_.is_for_one_warp[exit];
    };
    const std::int64_t warps = tile_.y_end;
    for (std::int64_t warp = 0; warp < warps; ++warp) {
      const Exits rest = exits().subspan(warp * warp_size);
      const Exits lanes = rest.first(std::min<std::size_t>(rest.size(), warp_size));
      tile_.y_begin = warp;
      tile_.y_end = warp + 1;
      while (!failed()) {
        const auto [phase, stray] = common_exit(lanes);
        if (stray != nullptr && std::ranges::any_of(lanes, is_for_one_warp))
          fail(Fault::divergent_warp, block, stray);
        if (stray != nullptr || !is_for_one_warp(phase)) break;
        code_.entry(phase)(arguments_.data(), &tile_);
      }
    }
    tile_.y_begin = 0;
    tile_.y_end = warps;
  }

  /// How the threads that have not returned left the last phase, and the first that left it another
  /// way, or null.
  static std::pair<Phases::Exit, const Phases::Exit*> common_exit(Exits group) {
    const auto first =
        std::ranges::find_if(group, [](Phases::Exit exit) { return exit != Phases::returned; });
    if (first == group.end()) return {Phases::finished, nullptr};
    if (std::equal(first + 1, group.end(), first)) return {*first, nullptr};
    const auto stray = std::find_if(first, group.end(), [&](Phases::Exit exit) {
      return exit != Phases::returned && exit != *first;
    });
    return {*first, stray == group.end() ? nullptr : &*stray};
  }

  Phases::Exit next_phase(const Triple& block) {
    const auto [phase, stray] = common_exit(exits());
    if (stray == nullptr) return phase;
    fail(Fault::divergent_barrier, block, stray);
    return Phases::finished;
  }

  void fail(std::int64_t site, const Triple& block, const Phases::Exit* thread) {
    tile_.fault = {.site = site, .thread = unflatten(thread - exits().data(), grid_.block)};
    for (std::size_t axis = 0; axis < 3; ++axis)
      tile_.fault.thread[axis] += block[axis] * grid_.block[axis];
  }

  const Phases& phases_;
  std::span<const Replica> replicas_;
  const CpuCode& code_;
  const Grid& grid_;
  std::vector<std::uint64_t, Recycler<std::uint64_t>> arguments_;
  std::shared_ptr<Memory> memory_;
  std::vector<std::shared_ptr<Memory>, Recycler<std::shared_ptr<Memory>>> copies_;
  bool uses_replicas_ = false;
  Tile tile_;
  /// Keeps the tile, which this worker writes, off the next worker's cache lines.
  [[maybe_unused]] std::array<char, cache_line> slack_{};
};

CpuGrid::CpuGrid(const Function& thread)
    : phases_(split_into_phases(thread, max_lanes)),
      replicas_(find_replicas(thread)),
      code_(phases_.bodies, lane_mapping_of(phases_)),
      cost_(std::max<std::int64_t>(thread.cost(), 1)),
      shared_bytes_(MemoryMap(thread, Op::shared).bytes) {}

std::string CpuGrid::source(const Function& thread) {
  const Phases phases = split_into_phases(thread, max_lanes);
  return generate_for_cpu(phases.bodies, CpuOutput::llvm_ir, lane_mapping_of(phases));
}

std::unique_ptr<Outcome> CpuGrid::run(const Grid& grid, const Call& call) const {
  check_host_limits(grid, shared_bytes_);
  constexpr std::int64_t cost_of_element = 8;
  const std::int64_t cost = std::max(cost_, grid.row_length * cost_of_element);
  const double work = static_cast<double>(volume(grid.threads)) * static_cast<double>(cost);
  // Each host thread but the first costs the clearing and applying of its replicas.
  double replica_work = 1;
  for (const Replica& replica : replicas_) replica_work += 16 * static_cast<double>(replica.cells);
  const int threads =
      static_cast<int>(std::min<double>(threads_for(work), 1 + work / replica_work));
  std::vector<Worker, Recycler<Worker>> workers;
  workers.reserve(threads);
  for (int i = 0; i < threads; ++i) workers.emplace_back(*this, grid, call, i == 0);

  // Tiles are large enough to pay for their call, and otherwise just small enough to even out the
  // threads' work.
  constexpr std::int64_t least_tile_work = 1 << 18;
  constexpr std::int64_t tiles_per_thread = 512;
  // Threads that each have much to do are shared out a vector at a time.
  const Tiling tiling({grid.threads[0], grid.threads[1]},
                      std::max(ceil_divide(least_tile_work, cost),
                               volume(grid.threads) / (threads * tiles_per_thread)),
                      cost >= least_tile_work / max_lanes ? max_lanes / 2 : INT64_MAX);
  const Triple blocks = grid.blocks();
  const std::int64_t count =
      phases_.goes_by_block ? volume(blocks) : tiling.count() * grid.threads[2];

  FirstFault first_fault;
  const auto run_range = [&](std::int64_t begin, std::int64_t end, int number) {
    Worker& worker = workers[number];
    worker.use_replicas();
    for (std::int64_t i = begin; i < end && !first_fault.precedes(i); ++i) {
      phases_.goes_by_block ? worker.run_block(unflatten(i, blocks)) : worker.run_rows(tiling, i);
      first_fault.note(i, worker.fault());
    }
  };
  parallel_for(count, threads, std::cref(run_range));
  const StrictFloats strict;
  for (const Worker& worker : workers) worker.apply_replicas(call);
  return outcome_of(first_fault.fault());
}

}  // namespace onepass::detail::inline runtime
