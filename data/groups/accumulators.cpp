// One kernel is traced for each list of accumulators and types. States lie in a table of `int64`,
// with a row for each group, so that a row of the input touches one place.
#include "data/groups/accumulators.hpp"

#include <bit>
#include <onepass/arrange.hpp>
#include <onepass/create.hpp>
#include <onepass/kernel.hpp>
#include <onepass/thread.hpp>

#include "data/groups/rules.hpp"
#include "frontend/array/eager.hpp"
#include "frontend/array/nodes.hpp"
#include "ir/core/hash.hpp"
#include "runtime/device/cache.hpp"

namespace onepass::detail::inline data {
namespace {

using Integer64 = Expr<std::int64_t>;

/// What a thread goes through, and what it leaves.
enum class Work : std::uint8_t { chunk, group, running };

/// A view's element, whose type is known only now, as a `T`.
template <class T>
Expr<T> element_of(Traced view, const Integer64& index) {
  const Traced value = trace_load(trace_place(view, {traced_operand(index)}));
  return Expr<T>(trace_declare(dtype_of<T>, {value}));
}

/// The parameters are `Walk::rows`, the bounds of each thread's part of those, the table, and the
/// inputs. The table has a line for each thread, and in it the groups' words.
class KernelWriter {
 public:
  KernelWriter(Work work, std::span<const Accumulation> all, const Traced* parameters)
      : work_(work), all_(all), parameters_(parameters) {
    for (const Accumulation& each : all) {
      for (const Scalar word : rules::empty_state(each.accumulator))
        empty_.push_back(from_bits<std::int64_t>(word.bits));
    }
  }

  void write() const {
    // The CPU runs chunks along y, since the lanes of a vector would gain nothing.
    const auto [x, y] = grid<2>();
    const Integer64 thread = x + y;
    const View<const std::int64_t> bounds(parameters_[1]);
    const View<std::int64_t, 2> table(parameters_[2]);
    const std::int64_t width = std::ssize(empty_);
    std::vector<Integer64> words(empty_.begin(), empty_.end());
    const auto each_word = [&](const auto& use) {
      for (std::int64_t word = 0; word < width; ++word) use(word);
    };

    if (work_ == Work::chunk) {
      for_(0, table.shape(1), width, [&](auto place) {
        each_word([&](std::int64_t word) { table(thread, place + word) = empty_[word]; });
      });
    }
    for_(bounds[thread], bounds[thread + 1], [&](auto i) {
      const Integer64 found = element_of<std::int64_t>(parameters_[0], i);
      if (work_ == Work::chunk)
        each_word([&](std::int64_t word) { words[word] = table(thread, found * width + word); });
      add_row(work_ == Work::chunk ? i : found, words);
      if (work_ == Work::chunk)
        each_word([&](std::int64_t word) { table(thread, found * width + word) = words[word]; });
      if (work_ == Work::running) table(found, 0) = result_bits(words);
    });
    if (work_ == Work::group)
      each_word([&](std::int64_t word) { table(thread, word) = words[word]; });
  }

 private:
  static rules::RealState as_reals(std::span<const Integer64> words) {
    rules::RealState state;
    state.reserve(words.size());
    for (const Integer64& word : words) state.push_back(bit_cast<double>(word));
    return state;
  }

  [[nodiscard]] Integer64 result_bits(std::span<const Integer64> words) const {
    if (rules::has_integers(all_[0].accumulator)) return words[0];
    return bit_cast<std::int64_t>(rules::real_result(all_[0].accumulator, as_reals(words)));
  }

  void add_row(const Integer64& row, std::span<Integer64> words) const {
    const Traced* inputs = parameters_ + 3;
    for (const auto& [accumulator, arrays, merges] : all_) {
      const std::size_t width = rules::empty_state(accumulator).size();
      if (rules::has_integers(accumulator)) {
        const Integer64 own = !arrays.empty() ? element_of<std::int64_t>(*inputs, row)
                              : accumulator == Accumulator::count ? Integer64(1)
                                                                  : row;
        words[0] = rules::merged(accumulator, words[0], own);
      } else {
        rules::RealState own;
        for (std::size_t i = 0; i < arrays.size(); ++i)
          own.push_back(element_of<double>(inputs[i], row));
        const rules::RealState next =
            rules::merged(accumulator, as_reals(words.first(width)),
                          merges ? own : rules::state_of(accumulator, own[0]));
        for (std::size_t i = 0; i < width; ++i) words[i] = bit_cast<std::int64_t>(next[i]);
      }
      inputs += arrays.size();
      words = words.subspan(width);
    }
  }

  Work work_;
  std::span<const Accumulation> all_;
  const Traced* parameters_;
  std::vector<std::int64_t> empty_;
};

/// Gives the table, which has this shape.
Positions launch(Work work, const Array<>& rows, const Positions& bounds,
                 std::span<const Accumulation> all, const Shape& shape) {
  const Target target = rows.target();
  std::vector<Array<>> arrays{rows, bounds.to(target), uninitialised(DType::int64, shape, target)};
  std::vector<int> key{static_cast<int>(work), static_cast<int>(rows.dtype())};
  for (const auto& [accumulator, inputs, merges] : all) {
    key.push_back(2 * static_cast<int>(accumulator) + (merges ? 1 : 0));
    for (const Array<>& input : inputs) key.push_back(static_cast<int>(input.dtype()));
    arrays.insert(arrays.end(), inputs.begin(), inputs.end());
  }
  Hash hash;
  hash.add(key);
  static Cache<GridFunction> kernels(256);
  const std::shared_ptr<const GridFunction> kernel = kernels.get(hash, [&] {
    std::vector<KernelParameter> parameters;
    for (const Array<>& array : arrays) {
      const bool is_table = parameters.size() == 2;
      const DType type = array.dtype();
      parameters.push_back({{{{type, 0}}, size_of(type), type}, is_table ? 2 : 1, is_table});
    }
    return GridFunction(parameters,
                        [&](const Traced* views) { KernelWriter(work, all, views).write(); },
                        std::nullopt, {.check_bounds = false, .name = "aggregate"});
  });

  std::vector<KernelArgument> arguments;
  arguments.reserve(arrays.size());
  for (Array<>& array : arrays) arguments.push_back({&handle_of(array)});
  const std::int64_t threads = bounds.size() - 1;
  const std::int64_t length = rows.size() / std::max<std::int64_t>(threads, 1);
  // Few threads with much to do are shared among the cores one by one.
  const bool goes_along_y = uses_host_memory(target) && (work == Work::chunk || length > 4096);
  kernel->launch(std::nullopt, goes_along_y ? Dimensions(1, threads) : Dimensions(threads),
                 arguments, length);
  return arrays[2].as<std::int64_t>();
}

/// `table` has a row of words for each group.
std::vector<States> states_in(const Positions& table, std::span<const Accumulation> all) {
  std::vector<States> found;
  std::int64_t column = 0;
  for (const Accumulation& each : all) {
    States& states = found.emplace_back();
    for (const Scalar word : rules::empty_state(each.accumulator)) {
      const Positions bits = table(slice(), column++);
      states.push_back(word.type == DType::int64 ? Array<>(bits) : Array<>(bit_cast<double>(bits)));
    }
  }
  return found;
}

std::int64_t chunks_for(std::int64_t rows, std::int64_t groups, Target target) {
  const bool is_host = uses_host_memory(target);
  const std::int64_t most = is_host ? 64 : 1 << 16;
  const std::int64_t least_rows = std::max<std::int64_t>(is_host ? 1 << 15 : 256, 16 * groups);
  return static_cast<std::int64_t>(
      std::bit_floor<std::uint64_t>(std::clamp<std::int64_t>(rows / least_rows, 1, most)));
}

std::vector<States> accumulate_together(const Walk& walk, std::span<const Accumulation> all) {
  std::int64_t width = 0;
  for (const Accumulation& each : all) width += std::ssize(rules::empty_state(each.accumulator));
  if (walk.starts)
    return states_in(launch(Work::group, walk.rows, *walk.starts, all, {walk.groups, width}), all);

  const std::int64_t rows = walk.rows.size();
  const Target target = walk.rows.target();
  const std::int64_t chunks = chunks_for(rows, walk.groups, target);
  // With a gap between the tables, no thread prefetches the states that another is writing.
  const std::int64_t pitch = walk.groups + (chunks > 1 && uses_host_memory(target) ? 64 : 0);
  const Positions bounds = minimum(arange(chunks + 1) * ceil_divide(rows, chunks), rows);
  const Positions tables = launch(Work::chunk, walk.rows, bounds, all, {chunks, pitch * width});
  std::vector<States> states = states_in(tables.reshape({chunks * pitch, width}), all);
  if (chunks == 1) return states;

  std::vector<Accumulation> merges;
  merges.reserve(all.size());
  for (std::size_t i = 0; i < all.size(); ++i)
    merges.push_back({all[i].accumulator, states[i], true});
  const Positions places = arange(walk.groups)(slice(), newaxis) + arange(chunks) * pitch;
  return accumulate_together(
      {walk.groups, places.flatten().to(target), arange(walk.groups + 1) * chunks}, merges);
}

}  // namespace

bool suits_chunks(std::int64_t rows, std::int64_t groups, Target target) {
  constexpr std::int64_t fits_in_cache = 1 << 22;
  return uses_host_memory(target) ? groups <= std::clamp<std::int64_t>(rows, 4096, fits_in_cache)
                                  : groups <= 16 * chunks_for(rows, groups, target);
}

std::vector<States> accumulate(const Walk& walk, std::span<const Accumulation> all) {
  // A loop over more columns than this defeats prefetchers, and takes long to compile.
  constexpr std::size_t most_together = 12;
  std::vector<States> states;
  for (std::size_t first = 0; first < all.size(); first += most_together) {
    for (States& each :
         accumulate_together(walk, all.subspan(first, std::min(most_together, all.size() - first))))
      states.push_back(std::move(each));
  }
  return states;
}

Array<> accumulate_running(const Walk& walk, const Accumulation& one) {
  const Positions bits = launch(Work::running, walk.rows, walk.starts.value_or(Positions()),
                                {&one, 1}, {walk.rows.size(), 1})
                             .flatten();
  return rules::has_integers(one.accumulator) ? Array<>(bits) : Array<>(bit_cast<double>(bits));
}

}  // namespace onepass::detail::inline data
