#include "runtime/cuda/grid.hpp"

#include <algorithm>

namespace onepass::detail::inline runtime::cuda {
namespace {

CudaGrid source_within(const Limits& limits, const Function& thread) {
  CudaGrid source = cuda_source(thread, limits.parameter_bytes);
  if (source.shared_bytes > limits.opt_in_shared_bytes) {
    raise<LimitError>(
        "{} bytes of shared memory are over the limit of {} on this card; use smaller tiles",
        source.shared_bytes, limits.opt_in_shared_bytes);
  }
  const std::int64_t local_bytes = MemoryMap(thread, Op::local).bytes;
  const std::int64_t most_local = limits.memory_bytes / limits.resident_threads;
  if (local_bytes > most_local) {
    raise<LimitError>(
        "{} bytes of local memory are over the limit of {} on this card, whose driver reserves "
        "them for each of {} threads; use a smaller array, or a View",
        local_bytes, most_local, limits.resident_threads);
  }
  return source;
}

void check_block(const Limits& limits, const Triple& block) {
  if (volume(block) > limits.block_threads) {
    raise<LimitError>("a block of {} threads is over the limit of {}; use more, smaller blocks",
                      volume(block), limits.block_threads);
  }
  for (std::size_t axis = 0; axis < 3; ++axis) {
    if (block[axis] <= limits.block[axis]) continue;
    raise<LimitError>(
        "a block of {} threads along {} is over the limit of {}; use more, smaller blocks",
        block[axis], "xyz"[axis], limits.block[axis]);
  }
}

/// Cuts `blocks` into boxes of at most `most`, and gives `visit` each one's corner and size.
template <class Visit>
void for_each_box(const Triple& blocks, const Triple& most, Visit visit) {
  const Triple boxes = Grid{blocks, most}.blocks();
  for (std::int64_t box = 0; box < volume(boxes); ++box) {
    Triple first = unflatten(box, boxes);
    Triple size{};
    for (std::size_t axis = 0; axis < 3; ++axis) {
      first[axis] *= most[axis];
      size[axis] = std::min(most[axis], blocks[axis] - first[axis]);
    }
    visit(first, size);
  }
}

}  // namespace

GridKernel::GridKernel(MemorySpace& space, FaultSlots& fault_slots, const Function& thread)
    : space_(space),
      fault_slots_(fault_slots),
      thread_(thread),
      source_(source_within(space.context.limits, thread)),
      module_(space, source_, source_.shared_bytes) {}

const Module& GridKernel::module_for(std::int64_t block_threads) const {
  if (block_threads <= module_.max_block_threads()) return module_;
  const std::int64_t bound = round_up(block_threads, bound_step);
  Bounded& bounded = bounded_.at(bound / bound_step - 1);
  if (bounded.is_compiled) return *bounded.module;
  const std::lock_guard lock(mutex_);
  if (bounded.module == nullptr) {
    const CudaGrid source = cuda_source(thread_, space_.context.limits.parameter_bytes, bound);
    bounded.module = std::make_unique<Module>(space_, source, source.shared_bytes);
    bounded.is_compiled = true;
  }
  return *bounded.module;
}

void GridKernel::prepare(const Grid& grid) const {
  check_block(space_.context.limits, grid.block);
  static_cast<void>(module_for(volume(grid.block)));
}

std::unique_ptr<Outcome> GridKernel::run(const Grid& grid, const Call& call) const {
  Context& context = space_.context;
  check_block(context.limits, grid.block);
  const Module& module = module_for(volume(grid.block));

  const StreamScope scope(space_.captures, call.stream);
  Triple blocks = grid.blocks();
  if (source_.strides) {
    std::int64_t room = module.resident_blocks(static_cast<int>(volume(grid.block)));
    for (std::int64_t& count : blocks) {
      count = std::clamp<std::int64_t>(room, 1, count);
      room /= count;
    }
  }
  KernelCall prepared =
      module.call({}, grid.block, call.arguments.first(source_.table_words), call.stream);
  auto report =
      source_.may_fail ? std::make_unique<FaultReport>(fault_slots_, call.stream) : nullptr;
  if (report != nullptr) prepared.head.faults = report->addresses();
  try {
    for_each_box(blocks, context.limits.grid, [&](const Triple& first, const Triple& size) {
      std::ranges::copy(first, prepared.head.words.begin());
      prepared.blocks = size;
      prepared.submit(call.memories, call.stream, report.get());
    });
  } catch (const MemoryError& error) {
    const std::int64_t local_bytes = MemoryMap(thread_, Op::local).bytes;
    if (local_bytes == 0) throw;
    raise<MemoryError>(
        "{}. The driver reserves the kernel's {} bytes of local memory for each of {} threads",
        error.what(), local_bytes, context.limits.resident_threads);
  }
  return report;
}

}  // namespace onepass::detail::inline runtime::cuda
