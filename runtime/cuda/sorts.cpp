#include "runtime/cuda/sorts.hpp"

#include <bit>

namespace onepass::detail::inline runtime::cuda {

Sorts::Sorts(Routines& routines, const Sorting& sorting) : routines_(routines), sorting_(sorting) {
  const auto [op, type, rows, length, ranks, shares_ranks] = sorting;
  const auto pick = [&](Word elements, Word places, std::int64_t count, std::int64_t step) {
    add({Routine::Kind::pick_ranks, sorting.type},
        ceil_divide<std::int64_t>(sorting.rows * count, Routine::threads),
        {elements, places, SortSlot::result, sorting.length, count, step, sorting.rows});
  };
  if (op == Op::sort || op == Op::argsort) {
    sort(op, type, SortSlot::elements, SortSlot::result);
  } else if (op == Op::sort_by) {
    const Word positions = reserve(rows * length * size_of(DType::int64));
    sort(Op::argsort, DType::uint8, SortSlot::ranks_or_keys, positions);
    pick(SortSlot::elements, positions, length, length);
  } else if (length > Routine::longest_short_row && ranks <= Routine::most_ranks) {
    radix_select();
  } else {
    const Word sorted = reserve(rows * length * size_of(type));
    sort(Op::sort, type, SortSlot::elements, sorted);
    pick(sorted, SortSlot::ranks_or_keys, ranks, shares_ranks ? 0 : ranks);
  }
}

void Sorts::add(const Routine& routine, std::int64_t blocks, std::initializer_list<Word> words) {
  steps_.push_back({&routines_.module(routine), blocks, words});
}

Sorts::Word Sorts::reserve(std::int64_t bytes) {
  constexpr std::int64_t alignment = 256;
  return {SortSlot::workspace,
          std::exchange(workspace_bytes_, workspace_bytes_ + round_up(bytes, alignment))};
}

Sorts::Word Sorts::reserve_counters(std::int64_t count) {
  const std::int64_t bytes = count * std::int64_t{sizeof(std::uint64_t)};
  const Word counters = reserve(bytes);
  add({Routine::Kind::chore}, Routine::chore_blocks(bytes),
      {static_cast<std::int64_t>(Routine::Chore::clear), counters, bytes});
  return counters;
}

void Sorts::sort(Op op, DType type, Word elements, Word result) {
  const std::int64_t length = sorting_.length;
  Routine routine{Routine::Kind::sort_short_rows, type};
  if (op == Op::argsort) routine.position = length <= UINT32_MAX ? DType::uint32 : DType::uint64;
  if (length > Routine::longest_short_row) return radix_sort(routine, elements, result);
  const auto shift = static_cast<int>(std::bit_width<std::uint64_t>(length - 1));
  add(routine, ceil_divide(sorting_.rows, Routine::longest_short_row >> shift),
      {elements, result, sorting_.rows, length, shift});
}

void Sorts::radix_sort(Routine routine, Word elements, Word result) {
  const std::int64_t rows = sorting_.rows;
  const std::int64_t length = sorting_.length;
  const std::int64_t passes = size_of(routine.element);
  const std::int64_t tiles = rows * ceil_divide(length, routine.sorted_tile());
  const std::int64_t counted = rows * passes * Routine::digits;
  const Word counts = reserve_counters(counted + tiles * Routine::digits + passes);
  const Word status(SortSlot::workspace,
                    counts.number + counted * std::int64_t{sizeof(std::uint64_t)});

  // The passes take turns between two arrays of each kind. The last one writes the result.
  const auto spare = [&](bool is_needed, DType type) {
    return is_needed ? reserve(rows * length * size_of(type)) : Word();
  };
  const bool has_positions = routine.has_positions();
  const Word odd_elements = spare(passes > 1, routine.element);
  const Word even_elements = spare(has_positions && passes > 2, routine.element);
  const Word odd_positions = spare(has_positions && passes > 1, routine.position);

  add({Routine::Kind::count_digits, routine.element},
      rows * ceil_divide(length, Routine::counted_tile), {elements, counts, length});
  routine.kind = Routine::Kind::sort_by_digit;
  Word from = elements;
  Word from_positions;
  for (std::int64_t pass = 0; pass < passes; ++pass) {
    const bool is_odd = (passes - 1 - pass) % 2 == 1;
    const Word to = is_odd ? odd_elements : has_positions ? even_elements : result;
    const Word to_positions = !has_positions ? Word() : is_odd ? odd_positions : result;
    add(routine, tiles, {from, to, from_positions, to_positions, counts, status, length, pass});
    from = to;
    from_positions = to_positions;
  }
}

void Sorts::radix_select() {
  const auto [op, type, rows, length, ranks, shares_ranks] = sorting_;
  const std::int64_t passes = size_of(type);
  const Word counts = reserve_counters(rows * ranks * passes * Routine::digits);
  for (std::int64_t pass = 0; pass <= passes; ++pass) {
    add({Routine::Kind::select_by_digit, type},
        pass < passes ? rows * ceil_divide(length, Routine::counted_tile) : rows,
        {SortSlot::elements, SortSlot::ranks_or_keys, SortSlot::result, length, ranks,
         shares_ranks ? 0 : ranks, counts, pass});
  }
}

void Sorts::for_each_kernel(const Call& call, FunctionRef<void(const KernelCall&)> visit) const {
  for (const auto& [module, blocks, words] : steps_) {
    std::array<std::uint64_t, Routine::table_words> table{};
    std::ranges::transform(words, table.begin(), [&](const Word& word) {
      return word.number + (word.slot ? call.arguments[static_cast<std::size_t>(*word.slot)] : 0);
    });
    visit(module->call({blocks, 1, 1}, {Routine::threads, 1, 1}, table, nullptr));
  }
}

std::unique_ptr<Outcome> Sorts::run(const Launch& /*launch*/, const Call& call,
                                    bool /*in_place*/) const {
  const StreamScope scope(routines_.space.captures, call.stream);
  for_each_kernel(
      call, [&](const KernelCall& kernel) { kernel.submit(call.memories, call.stream, nullptr); });
  return nullptr;
}

}  // namespace onepass::detail::inline runtime::cuda
