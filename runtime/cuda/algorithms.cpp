#include "runtime/cuda/algorithms.hpp"

#include "runtime/device/buffer.hpp"
#include "runtime/support/counters.hpp"

namespace onepass::detail::inline runtime::cuda {

void Algorithms::launch(const Routine& routine, std::int64_t blocks, Memories memories,
                        std::initializer_list<std::int64_t> numbers, Stream stream) {
  KernelCall call = routines_.call(routine, blocks, {});
  std::vector<Memory*, Recycler<Memory*>> used;
  auto word = call.table.begin();
  for (Memory* memory : memories) {
    *word++ = memory != nullptr ? on_device(*memory).address() : 0;
    if (memory != nullptr) used.push_back(memory);
  }
  std::ranges::copy(numbers, word);
  const Timed timed(Activity::running, "run", name_of(routine));
  space_.ordering.submit(used, stream, [&] { call.launch(stream); });
  counters.launches.fetch_add(1, std::memory_order_relaxed);
}

std::shared_ptr<Memory> Algorithms::find_nonzero(Memory& mask, std::int64_t size, Stream stream) {
  const StreamScope scope(space_.captures, stream);
  refuse_if_capturing("flatnonzero or compress, whose size the host must read,", "use where");
  const std::int64_t tiles = ceil_divide(size, Routine::mask_tile);
  const auto bits =
      space_.allocate(tiles * (Routine::mask_tile / 8 + sizeof(std::uint32_t)), stream);
  const auto totals = space_.allocate(
      (1 + ceil_divide<std::int64_t>(tiles, Routine::threads)) * sizeof(std::uint64_t), stream);
  space_.clear(*totals, stream);
  launch({Routine::Kind::pack_mask}, tiles, {&mask, bits.get(), totals.get()}, {size}, stream);

  std::int64_t found = 0;
  Buffer(totals, Buffer::Ownership::borrowed).read(&found, 0, sizeof found, stream);
  std::shared_ptr<Memory> positions = allocate(&space_, found * sizeof(std::int64_t), stream);
  if (found > 0)
    launch({Routine::Kind::list_positions}, tiles, {bits.get(), totals.get(), positions.get()}, {},
           stream);
  return positions;
}

}  // namespace onepass::detail::inline runtime::cuda
