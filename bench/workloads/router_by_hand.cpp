#include "bench/workloads/router_by_hand.hpp"

#include <algorithm>
#include <array>
#include <span>

namespace onepass::bench::router {
namespace {

constexpr std::int64_t lanes = sizeof(Integers) / sizeof(std::int64_t);
constexpr std::int64_t line = cache_line / sizeof(std::int64_t);

struct Block {
  std::int64_t begin;
  std::int64_t end;
};

/// Hands the tile's `all` to `use`, with its row within the block.
template <Stores stores, class Use>
void sum_tile(const std::int64_t* const* counters, std::int64_t* const* sums, Block block,
              Use use) {
  // Local copies stay in registers, where the stores cannot alias them.
  std::array<const std::int64_t*, channels> in{};
  std::array<std::int64_t*, sums_per_tile> out{};
  std::copy_n(counters, channels, in.begin());
  std::copy_n(sums, sums_per_tile, out.begin());

  const auto sum_of_four = [&](int first, std::int64_t row) {
    return (load<Integers>(in[first] + row) + load<Integers>(in[first + 1] + row)) +
           (load<Integers>(in[first + 2] + row) + load<Integers>(in[first + 3] + row));
  };
  // Both halves of a line are stored together, so that it leaves the core in one piece.
  const auto store_line = [](std::int64_t* address, Integers low, Integers high) {
    store<stores>(address, low);
    store<stores>(address + lanes, high);
  };
  for (std::int64_t row = block.begin; row < block.end; row += line) {
    const Integers requests[] = {sum_of_four(0, row), sum_of_four(0, row + lanes)};
    const Integers responses[] = {sum_of_four(4, row), sum_of_four(4, row + lanes)};
    const Integers all[] = {requests[0] + responses[0], requests[1] + responses[1]};
    store_line(out[0] + row, requests[0], requests[1]);
    store_line(out[1] + row, responses[0], responses[1]);
    store_line(out[2] + row, all[0], all[1]);
    use(row - block.begin, all[0]);
    use(row - block.begin + lanes, all[1]);
  }
}

/// Tiles are added up in four groups: the three colours, and those whose colour goes by the slot.
constexpr int by_slot = colours;
constexpr int groups = colours + 1;
using Subtotals = std::array<std::vector<Integers>, groups>;

constexpr int group_of(int tile) {
  return colour_of(tile, true) == colour_of(tile, false) ? int{colour_of(tile, true)} : by_slot;
}

template <Stores stores>
void store_totals(const Subtotals& subtotals, const std::int64_t* slot, std::int64_t* const* totals,
                  Block block) {
  for (std::int64_t row = block.begin, i = 0; row < block.end; row += lanes, ++i) {
    const auto is_lower = load<Integers>(slot + row) < first_upper_slot;
    store<stores>(totals[blue] + row, subtotals[blue][i]);
    store<stores>(totals[green] + row, subtotals[green][i] + (subtotals[by_slot][i] & is_lower));
    store<stores>(totals[black] + row, subtotals[black][i] + (subtotals[by_slot][i] & ~is_lower));
  }
}

template <Stores stores>
void sum_block(const Columns& in, std::int64_t* const* results, Job job, std::ptrdiff_t kind,
               Block block) {
  const std::int64_t* const* counters = in.counters.data() + kind * tiles * channels;
  std::int64_t* const* sums = results + kind * tiles * sums_per_tile;
  if (job == Job::sums) {
    for (int tile = 0; tile < tiles; ++tile, counters += channels, sums += sums_per_tile) {
      sum_tile<stores>(counters, sums, block, [](std::int64_t, Integers) {});
    }
    return;
  }

  thread_local Subtotals subtotals;
  for (auto& subtotal : subtotals) subtotal.assign((block.end - block.begin) / lanes, Integers{});
  for (int tile = 0; tile < tiles; ++tile, counters += channels, sums += sums_per_tile) {
    Integers* subtotal = subtotals[group_of(tile)].data();
    sum_tile<stores>(counters, sums, block,
                     [subtotal](std::size_t row, Integers all) { subtotal[row / lanes] += all; });
  }
  store_totals<stores>(subtotals, in.slot, results + sum_columns + kind * colours, block);
}

}  // namespace

ByHand::ByHand(Columns in, Job job) : in_(std::move(in)), job_(job) {
  const int count = sum_columns + (job == Job::sums ? 0 : kinds * colours);
  // An odd number of lines apart, the columns start in different cache sets.
  const std::int64_t stride = (in_.rows / line | 1) * line;
  memory_ = map_huge_pages<std::int64_t>(count * stride);
  for (int column = 0; column < count; ++column) results_.push_back(&memory_[column * stride]);
}

void ByHand::run(Stores stores, std::int64_t block_rows) const {
  const auto sum =
      stores == Stores::streamed ? sum_block<Stores::streamed> : sum_block<Stores::cached>;
#pragma omp parallel for collapse(2) schedule(dynamic)
  for (int kind = 0; kind < kinds; ++kind) {
    for (std::int64_t begin = 0; begin < in_.rows; begin += block_rows) {
      sum(in_, results_.data(), job_, kind, {begin, std::min(begin + block_rows, in_.rows)});
      finish_stores();
    }
  }
}

void ByHand::clear_results() const {
  for (std::int64_t* column : results_) std::fill_n(column, in_.rows, -1);
}

bool ByHand::is_correct() const {
  return match_plain_loop(in_, {results_.begin(), results_.end()}, job_);
}

}  // namespace onepass::bench::router
