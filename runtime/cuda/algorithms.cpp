#include "runtime/cuda/algorithms.hpp"

#include <bit>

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

std::shared_ptr<Memory> Algorithms::sort(Memory& elements, DType type, std::int64_t rows,
                                         std::int64_t length, bool gives_positions, Stream stream) {
  const StreamScope scope(space_.captures, stream);
  std::shared_ptr<Memory> result =
      space_.allocate(rows * length * size_of(gives_positions ? DType::int64 : type), stream);
  const bool is_short = length <= Routine::longest_short_row;
  Routine routine{Routine::Kind::sort_short_rows, type};
  if (gives_positions) routine.position = length <= UINT32_MAX ? DType::uint32 : DType::uint64;
  if (!is_short) {
    radix_sort(elements, routine, rows, length, *result, stream);
    return result;
  }
  const auto shift = static_cast<int>(std::bit_width<std::uint64_t>(length - 1));
  launch(routine, ceil_divide(rows, Routine::longest_short_row >> shift), {&elements, result.get()},
         {rows, length, shift}, stream);
  return result;
}

void Algorithms::radix_sort(Memory& elements, Routine routine, std::int64_t rows,
                            std::int64_t length, Memory& result, Stream stream) {
  const std::int64_t passes = size_of(routine.element);
  const std::int64_t tiles = rows * ceil_divide(length, routine.sorted_tile());
  const auto zeros = [&](std::int64_t words) {
    std::shared_ptr<Memory> memory = space_.allocate(words * sizeof(std::uint64_t), stream);
    space_.clear(*memory, stream);
    return memory;
  };
  const auto counts = zeros(rows * passes * Routine::digits);
  const auto status = zeros(tiles * Routine::digits + passes);

  // The passes take turns between two arrays of each kind. The last one writes the result.
  const auto spare = [&](bool is_needed, DType type) {
    return is_needed ? space_.allocate(rows * length * size_of(type), stream) : nullptr;
  };
  const bool has_positions = routine.has_positions();
  const auto odd_elements = spare(passes > 1, routine.element);
  const auto even_elements = spare(has_positions && passes > 2, routine.element);
  const auto odd_positions = spare(has_positions && passes > 1, routine.position);

  launch({Routine::Kind::count_digits, routine.element},
         rows * ceil_divide(length, Routine::counted_tile), {&elements, counts.get()}, {length},
         stream);
  routine.kind = Routine::Kind::sort_by_digit;
  Memory* from = &elements;
  Memory* from_positions = nullptr;
  for (std::int64_t pass = 0; pass < passes; ++pass) {
    const std::int64_t left = passes - 1 - pass;
    Memory* to = left % 2 == 1    ? odd_elements.get()
                 : !has_positions ? &result
                 : left > 0       ? even_elements.get()
                                  : nullptr;
    Memory* to_positions = !has_positions ? nullptr : left % 2 == 1 ? odd_positions.get() : &result;
    launch(routine, tiles, {from, to, from_positions, to_positions, counts.get(), status.get()},
           {length, pass}, stream);
    from = to;
    from_positions = to_positions;
  }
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
