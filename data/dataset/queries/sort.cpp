// An external merge sort. As many rows as fit are sorted into a *sequence*, which is spilled in
// small blocks. Then a few sequences at a time are merged into one, until one is left.
#include "data/dataset/queries/sort.hpp"

#include <algorithm>
#include <onepass/math.hpp>

// NOLINTBEGIN(performance-unnecessary-value-param): a coroutine keeps its parameters.
namespace onepass::detail::inline data::datasets {
namespace {

/// How many sequences are merged at once.
constexpr std::size_t fan_in = 8;

/// The blocks of a spill from `next` up to `end`, which together are in order.
struct Sequence {
  std::size_t next = 0;
  std::size_t end = 0;
};

struct Order {
  std::vector<std::string> keys;
  SortOptions options;

  /// The rows of the table, in this order.
  [[nodiscard]] Positions of(const Table& table) const {
    const std::string place = scratch_name("place");
    Table ranked = table.select(keys);
    ranked.set(place, first_positions(table.rows(), target_of(table)));
    Positions places = ranked.sort_by(keys, options)[place].as<std::int64_t>();
    eval(places);
    return places;
  }
};

/// Merges sequences by sorting the blocks at their fronts together. Earlier sequences win ties.
class Merger {
 public:
  Merger(const Spill& spill, std::span<const Sequence> sequences, const Order& order)
      : spill_(spill), order_(order) {
    for (const Sequence& sequence : sequences) fronts_.push_back({sequence});
  }

  /// The next rows in order. At the end there are none.
  Table next() {
    std::vector<Table> parts;
    // For each front, where its rows end among all.
    std::vector<std::int64_t> ends;
    for (Front& front : fronts_) {
      refill(front);
      if (front.rows.rows() > 0) parts.push_back(front.rows);
      ends.push_back((ends.empty() ? 0 : ends.back()) + front.rows.rows());
    }
    if (parts.empty()) return {};
    const Table all = concatenate_rows(parts);
    const Positions places = order_.of(all);

    // Rows that are still in the file may come right after the last one of their front.
    std::vector<std::int64_t> taken(fronts_.size());
    std::int64_t count = 0;
    for (const std::int64_t place : places.to_vector()) {
      const std::size_t front = std::ranges::upper_bound(ends, place) - ends.begin();
      ++taken[front];
      ++count;
      if (place + 1 == ends[front] && fronts_[front].has_unread()) break;
    }
    for (std::size_t i = 0; i < fronts_.size(); ++i) {
      if (taken[i] > 0) fronts_[i].rows = fronts_[i].rows.tail(-taken[i]);
    }
    Table merged = rows_at(all, places(slice(0, count)));
    eval(merged);
    return merged;
  }

 private:
  struct Front {
    Sequence unread;
    Table rows{};
    std::int64_t block_rows = 0;

    [[nodiscard]] bool has_unread() const { return unread.next < unread.end; }
  };

  /// A front that is nearly used up would let only a few rows pass.
  void refill(Front& front) const {
    if (!front.has_unread() || 2 * front.rows.rows() > front.block_rows) return;
    const Table block = spill_.at(front.unread.next++);
    front.block_rows = block.rows();
    front.rows = appended(detached(front.rows), block);
  }

  const Spill& spill_;
  const Order& order_;
  std::vector<Front> fronts_;
};

/// Sorted sequences, in the order of the rows that they were made of.
class Sequences {
 public:
  explicit Sequences(const Run& run)
      : block_bytes_(run.piece_bytes() / std::int64_t{fan_in}), spill_(run.target(), 0) {}

  void start() { all_.push_back({spill_.size(), spill_.size()}); }
  /// Adds rows to the last sequence.
  void add(const Table& rows) {
    const std::int64_t most = rows_within(rows, block_bytes_);
    const std::int64_t blocks = (rows.rows() + most - 1) / most;
    for (std::int64_t i = 0; i < blocks; ++i)
      spill_.add(rows_between(rows, rows.rows() * i / blocks, rows.rows() * (i + 1) / blocks));
    all_.back().end = spill_.size();
  }

  [[nodiscard]] std::size_t size() const { return all_.size(); }
  [[nodiscard]] Merger merger(std::size_t first, const Order& order) const {
    return {spill_, std::span(all_).subspan(first, std::min(fan_in, size() - first)), order};
  }

 private:
  std::int64_t block_bytes_;
  Spill spill_;
  std::vector<Sequence> all_;
};

/// Takes the parts, and gives their rows in order.
Table sort_in_memory(std::vector<Table>& parts, const Order& order) {
  const Table all = concatenate_rows(std::exchange(parts, {}));
  Table result = rows_at(all, order.of(all));
  eval(result);
  return result;
}

/// Spills sorted sequences. If all rows fit in one, it gives them and spills nothing.
Table make_sequences(const Run& run, Stream rows, const Order& order, Sequences& sequences) {
  // Sorting takes a few positions for each row.
  constexpr std::int64_t bytes_to_sort_row = 16;
  std::vector<Table> parts;
  std::int64_t bytes = 0;
  const auto spill_parts = [&] {
    sequences.start();
    sequences.add(sort_in_memory(parts, order));
    bytes = 0;
  };
  while (std::optional<Table> part = rows.next()) {
    bytes += bytes_in(*part) + part->rows() * bytes_to_sort_row;
    parts.push_back(std::move(*part));
    if (bytes > run.piece_bytes()) spill_parts();
  }
  if (sequences.size() == 0) return sort_in_memory(parts, order);
  if (!parts.empty()) spill_parts();
  return {};
}

std::unique_ptr<Sequences> merge_some(const Run& run, const Sequences& sequences,
                                      const Order& order) {
  auto fewer = std::make_unique<Sequences>(run);
  for (std::size_t first = 0; first < sequences.size(); first += fan_in) {
    fewer->start();
    Merger merger = sequences.merger(first, order);
    for (Table rows = merger.next(); rows.rows() > 0; rows = merger.next()) fewer->add(rows);
  }
  return fewer;
}

}  // namespace

Stream sorted(Run& run, Stream rows, std::vector<std::string> keys, SortOptions options) {
  Order order;
  order.keys = std::move(keys);
  order.options = std::move(options);
  auto sequences = std::make_unique<Sequences>(run);
  Table next = make_sequences(run, std::move(rows), order, *sequences);
  if (sequences->size() == 0) {
    co_yield next;
    co_return;
  }
  while (sequences->size() > fan_in) sequences = merge_some(run, *sequences, order);
  Merger merger = sequences->merger(0, order);
  for (next = merger.next(); next.rows() > 0; next = merger.next()) co_yield next;
}

Stream numbered(Stream rows, std::string name) {
  return mapped(std::move(rows), [name, done = std::int64_t{0}](Table part) mutable {
    part.set(name, first_positions(part.rows(), target_of(part)) + done);
    done += part.rows();
    return part;
  });
}

}  // namespace onepass::detail::inline data::datasets
// NOLINTEND(performance-unnecessary-value-param)

namespace onepass {

Dataset Dataset::sort_by(const std::vector<std::string>& names,
                         const detail::SortOptions& options) const {
  using namespace detail::datasets;
  if (names.empty()) throw ValueError("Dataset::sort_by: no column is named; name at least one");
  const detail::Pipeline& input = detail::DatasetAccess::pipeline(*this);
  const std::vector<bool> descends = options.descending.for_keys(names.size());
  // A key that comes again breaks no tie.
  std::vector<std::string> keys;
  std::vector<bool> directions;
  Names seen;
  for (std::size_t i = 0; i < names.size(); ++i) {
    input.require("sort_by", names[i]);
    if (!seen.insert(names[i]).second) continue;
    keys.push_back(names[i]);
    directions.push_back(descends[i]);
  }
  return detail::DatasetAccess::dataset(input.staged([=](Run& run, const Needed& needed) {
    return sorted(run, run.rows(input, with_names(needed, seen)), keys, {directions});
  }));
}

}  // namespace onepass
