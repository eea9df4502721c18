// A block loads a *tile* into scratch memory: a part of one long row, several short rows, or parts
// of rows that lie side by side. It loads and stores in the order of the memory. In between, each
// thread takes a few neighbouring elements of one row, its *items*. Their number is odd, so that
// threads use different banks.
//
// A tile of a scan publishes its total, looks back to the nearest tile that has published the total
// of all up to it, and adds those between (Merrill and Garland). It adds them in the order of the
// row, so the bits are the same whichever tile it finds. Inside a tile, each level of partial sums
// is in order too, and is added to the level below element by element:
//
//   result = earlier tiles + (earlier groups of threads + (earlier threads + own items))
//
// So each part starts from the very number that the one before ends on, and a running sum of
// non-negative numbers never falls.
//
// A window is the end of a thread's own items, the items of some further threads, and a few more.
#include "ir/planner/block_scans.hpp"

#include <bit>
#include <set>

#include "ir/planner/float_reducers.hpp"
#include "ir/planner/states.hpp"

namespace onepass::detail::inline ir {
namespace {

constexpr std::int64_t block_threads = subgroup_block_threads;
constexpr std::int64_t thread_group = 16;
static_assert(thread_group * thread_group == block_threads);
constexpr std::int64_t most_items = 15;
static_assert(most_items * block_threads <= most_paired_floats);

struct ScanTile {
  /// The threads of each row, a power of two, and the items of each thread.
  std::int64_t threads = block_threads;
  std::int64_t items = most_items;
  /// Whether the rows lie side by side in the input, and in the result.
  bool loads_across = false;
  bool stores_across = false;

  [[nodiscard]] std::int64_t rows() const { return block_threads / threads; }
  [[nodiscard]] std::int64_t length() const { return threads * items; }
};

class BlockScanWriter {
 public:
  BlockScanWriter(const Task& task, const Reducer& reducer, const ScanTile& tile)
      : task_(task),
        body_(task.body),
        builder_(task.builder),
        graph_(task.nest.graph),
        reducer_(reducer),
        tile_(tile),
        items_(tile.items),
        scan_(graph_.size() - 1),
        axis_(task.schedule.axes.size() - 1),
        range_(task.box[axis_]),
        lane_(task.lane),
        own_(locate(lane_, tile.threads, tile.loads_across)),
        start_(task.start(all_terms(), 0)) {
    // The results later take the place of the elements.
    const DType element = graph_[graph_.operands(scan_)[0]].type;
    const DType result = graph_[scan_].type;
    const Value wider = body_.reserve_scratch(size_of(element) > size_of(result) ? element : result,
                                              items_ * block_threads);
    const std::uint64_t slot = builder_.function()[wider.id].immediate;
    elements_ = builder_.add(Op::scratch, element, {}, slot);
    results_ = builder_.add(Op::scratch, result, {}, slot);
  }

  /// Where the tiles of a row tell each other their states.
  struct Chain {
    /// The tile's number, and the distance to the one before it in its rows.
    Value tile;
    Value step;
    Value status;
    std::vector<Value> totals;
    std::vector<Value> prefixes;
  };

  /// `chain` is null if each row is one tile. With `pairs`, the items are floats which that adds.
  void write_scan(const Chain* chain, const Reducer* pairs) {
    load_tile(range_.end - range_.begin);
    const Reducer& of_items = pairs != nullptr ? *pairs : reducer_;
    std::vector<Value> items;
    std::vector<State> own;
    items.reserve(items_);
    own.reserve(items_);
    for (std::int64_t k = 0; k < items_; ++k) {
      const std::array<Value, 1> item = element(first_item() + number(k));
      items.push_back(item[0]);
      own.push_back(k == 0 ? of_items.single(item) : of_items.step(own.back(), item));
    }
    if (tile_.threads == 1) {
      barrier();
      return store_states(own);
    }

    const State total =
        pairs != nullptr ? reducer_.single(State{pairs->finish(own.back(), {})}) : own.back();
    std::vector<State> levels = scan_threads(total, chain);
    const auto after_levels = [&](State state, std::size_t first) {
      for (const State& level : std::span(levels).subspan(first))
        state = reducer_.merge(level, state);
      return state;
    };
    if (pairs != nullptr) {
      return store_tile(
          paired_running_sums(after_levels(levels[0], 1)[0], items, after_levels(total, 0)[0]));
    }
    const bool keeps_order = graph_[scan_].fold() == Fold::sum && !is_integral(graph_[scan_].type);
    if (!keeps_order) levels = {after_levels(levels[0], 1)};
    for (State& state : own) state = after_levels(state, 0);
    store_states(own);
  }

  void write_rolling(Size window) {
    const Value reach = body_.argument(window - 1);
    load_tile(range_.end - range_.begin + reach);
    std::vector<State> own(items_);
    for (std::int64_t k = items_; k-- > 0;) {
      own[k] = reducer_.single(element(first_item() + number(k)));
      if (k + 1 < items_) own[k] = reducer_.merge(own[k], own[k + 1]);
    }

    // All of the thread's windows hold the elements from after its items up to its first window's
    // last. Whole threads' totals come from runs of 1, 2, 4, ... threads.
    const Value whole = body_.argument((window - 1) / items_ - 1);
    const std::vector<Value> runs = reserve_states(block_threads);
    const Accumulator middle(reducer_.identity(builder_));
    const Accumulator run(own[0]);
    const auto run_at = [&](Value distance) {
      const Value thread = least(own_.column + distance, number(tile_.threads - 1));
      return load_state(runs, cell_of({own_.row, thread}, tile_.threads, tile_.loads_across));
    };
    const Value length = builder_.variable(number(1));
    const Value loop = builder_.statement(Op::loop);
    const Value threads = builder_.read(length);
    builder_.when(whole < threads, [&] { builder_.statement(Op::leave, {loop}); });
    store_state(run.read(), runs, lane_);
    barrier();
    builder_.when((whole & threads) != number(0), [&] {
      const Value taken = whole & (threads - number(1));
      middle.assign(reducer_.merge(middle.read(), run_at(number(1) + taken)));
    });
    run.assign(reducer_.merge(run.read(), run_at(threads)));
    barrier();
    builder_.assign(length, threads + threads);
    builder_.statement(Op::end);

    // Windows that reach beyond the tile are not stored, so any element serves them.
    const auto further = [&](Value distance) {
      return element(least(first_item() + distance, number(tile_.length() - 1)));
    };
    count_up((whole + number(1)) * number(items_), reach, 1, [&](Value distance) {
      middle.assign(reducer_.step(middle.read(), further(distance)));
    });
    State rest = middle.read();
    for (std::int64_t k = 0; k < items_; ++k) {
      rest = reducer_.step(rest, further(reach + number(k)));
      own[k] = reducer_.merge(own[k], rest);
    }
    barrier();
    store_states(own);
  }

 private:
  /// What a tile has published.
  enum Status : std::uint8_t { nothing, total, prefix };

  /// In a tile, or among its threads.
  struct Spot {
    Value row;
    Value column;
  };

  [[nodiscard]] std::set<Id> all_terms() const {
    const std::vector<Id> terms = task_.nest.needed(scan_);
    return {terms.begin(), terms.end()};
  }
  [[nodiscard]] Value number(std::int64_t value) const { return task_.number(value); }

  /// Cells hold rows of this length one after another, or else side by side.
  [[nodiscard]] Value cell_of(Spot spot, std::int64_t length, bool is_across) const {
    return is_across ? spot.column * number(tile_.rows()) + spot.row
                     : spot.row * number(length) + spot.column;
  }
  /// The inverse, for a cell that is the lane's in some turn of the whole block.
  [[nodiscard]] Spot locate(Value cell, std::int64_t length, bool is_across) const {
    if (tile_.rows() == 1) return {number(0), cell};
    const Value narrow = cell.to(DType::uint32);
    const auto over = [&](std::int64_t divisor) {
      return (narrow / number(divisor).to(DType::uint32)).to(DType::int64);
    };
    if (is_across) return {lane_ & number(tile_.rows() - 1), over(tile_.rows())};
    const Value row = over(length);
    return {row, cell - row * number(length)};
  }

  [[nodiscard]] Value first_item() const { return own_.column * number(items_); }
  [[nodiscard]] Value count_rows() const {
    return tile_.rows() == 1 ? number(1) : task_.box[0].end - task_.box[0].begin;
  }
  [[nodiscard]] Cursor at(Spot spot) const {
    const Value column = range_.begin + spot.column;
    if (tile_.rows() == 1) return start_.at(axis_, {column, column});
    const Value row = task_.box[0].begin + spot.row;
    return start_.at(0, {row, row}).at(axis_, {column, column});
  }
  /// Of the thread's row.
  [[nodiscard]] std::array<Value, 1> element(Value column) const {
    const Value cell = cell_of({own_.row, column}, tile_.length(), tile_.loads_across);
    return {builder_.add(Op::load, elements_.type(), {elements_, cell})};
  }
  void barrier() { builder_.statement(Op::barrier); }
  void on_first_lanes(std::int64_t count, const std::function<void()>& write) {
    builder_.when(lane_ < number(count), write);
  }

  std::vector<Value> reserve_states(std::int64_t count) {
    std::vector<Value> memories;
    for (const Value part : reducer_.identity(builder_))
      memories.push_back(body_.reserve_scratch(part.type(), count));
    return memories;
  }

  /// Beyond `count` elements or the last row it repeats those, so that no branch separates the
  /// loads.
  void load_tile(Value count) {
    const auto fetch = [&](Value cell) {
      const auto [row, column] = locate(cell, tile_.length(), tile_.loads_across);
      return at({least(row, count_rows() - number(1)), least(column, count - number(1))})
          .value(graph_.operands(scan_)[0]);
    };
    // The block may still be busy with its last tile.
    barrier();
    if (task_.nest.element_cost() > tuning::heavy_element) {
      count_up(lane_, number(items_ * block_threads), block_threads,
               [&](Value cell) { builder_.statement(Op::store, {elements_, cell, fetch(cell)}); });
      return barrier();
    }
    std::vector<Value> values;
    values.reserve(items_);
    for (std::int64_t k = 0; k < items_; ++k)
      values.push_back(fetch(lane_ + number(k * block_threads)));
    for (std::int64_t k = 0; k < items_; ++k)
      builder_.statement(Op::store, {elements_, lane_ + number(k * block_threads), values[k]});
    barrier();
  }

  void store_states(std::span<const State> states) {
    const Value divisor =
        divides(graph_[scan_].fold()) ? start_.value(graph_.operands(scan_)[1]) : Value{};
    std::vector<Value> results;
    results.reserve(items_);
    for (const State& state : states) results.push_back(reducer_.finish(state, divisor));
    store_tile(results);
  }

  /// No thread may read the elements any more.
  void store_tile(std::span<const Value> results) {
    for (std::int64_t k = 0; k < items_; ++k) {
      const Spot spot{own_.row, first_item() + number(k)};
      builder_.statement(
          Op::store, {results_, cell_of(spot, tile_.length(), tile_.stores_across), results[k]});
    }
    barrier();
    const Value memory = body_.result(scan_);
    count_up(lane_, number(items_ * block_threads), block_threads, [&](Value cell) {
      const Spot spot = locate(cell, tile_.length(), tile_.stores_across);
      builder_.when((spot.row < count_rows()) & (spot.column < range_.end - range_.begin), [&] {
        builder_.statement(Op::store, {memory, at(spot).position(scan_),
                                       builder_.add(Op::load, results_.type(), {results_, cell})});
      });
    });
  }

  /// From the total of each thread, the states of what comes before it in its row: the threads of
  /// its group, the groups of its tile, and the tiles. Levels that are not needed are left out.
  std::vector<State> scan_threads(const State& total, const Chain* chain) {
    const std::int64_t group_size = std::min(tile_.threads, thread_group);
    const std::int64_t row_groups = tile_.threads / group_size;
    const auto in_groups_of = [&](Value thread, std::int64_t size) {
      return primitive(Op::shift_right, {thread, number(std::countr_zero<std::uint64_t>(size))});
    };
    // The gaps keep the lanes that scan the groups on different banks.
    const auto padded = [&](Value thread) { return thread + in_groups_of(thread, thread_group); };
    const Value thread = cell_of(own_, tile_.threads, false);
    const std::vector<Value> of_threads = reserve_states(block_threads + thread_group);
    const std::vector<Value> of_groups = reserve_states(block_threads / group_size);
    const std::vector<Value> of_rows = row_groups > 1 ? reserve_states(tile_.rows()) : of_groups;

    store_state(total, of_threads, padded(thread));
    barrier();
    on_first_lanes(block_threads / group_size, [&] {
      store_state(scan_cells(of_threads, padded(lane_ * number(group_size)), group_size), of_groups,
                  lane_);
    });
    if (row_groups > 1) {
      barrier();
      on_first_lanes(tile_.rows(), [&] {
        store_state(scan_cells(of_groups, lane_ * number(row_groups), row_groups), of_rows, lane_);
      });
    }
    if (chain != nullptr) look_back(*chain, of_rows);
    barrier();

    std::vector<State> levels{load_state(of_threads, padded(thread))};
    if (row_groups > 1) levels.push_back(load_state(of_groups, in_groups_of(thread, group_size)));
    if (chain != nullptr) levels.push_back(load_state(of_rows, own_.row));
    return levels;
  }

  /// Replaces each of so many states by that of those before it, and gives that of them all.
  State scan_cells(std::span<const Value> cells, Value first, std::int64_t count) {
    const Accumulator before(reducer_.identity(builder_));
    count_up(number(0), number(count), 1, [&](Value i) {
      const State own = load_state(cells, first + i);
      store_state(before.read(), cells, first + i);
      before.assign(reducer_.merge(before.read(), own));
    });
    return before.read();
  }

  /// Each of the first lanes has stored the total of a row of the tile, and replaces it by the
  /// state of the earlier tiles.
  void look_back(const Chain& chain, std::span<const Value> of_rows) {
    const std::int64_t rows = tile_.rows();
    const auto publish = [&](std::span<const Value> memories, Status status, const auto& state) {
      on_first_lanes(rows,
                     [&] { store_state(state(), memories, chain.tile * number(rows) + lane_); });
      if (rows > 1) barrier();
      on_first_lanes(
          1, [&] { builder_.statement(Op::store, {chain.status, chain.tile, mark(status)}); });
    };

    const std::vector<Value> seen = reserve_states(block_threads);
    const Accumulator before(reducer_.identity(builder_));
    builder_.when(number(0) < task_.piece, [&] {
      publish(chain.totals, total, [&] { return load_state(of_rows, lane_); });
      const Value farthest = find_prefix(chain);
      const Spot watched = locate(lane_, tile_.threads, true);
      const Value cell = earlier_tile(chain, watched.column) * number(rows) + watched.row;
      builder_.when(watched.column < farthest,
                    [&] { store_state(load_state(chain.totals, cell), seen, lane_); });
      builder_.when(watched.column == farthest,
                    [&] { store_state(load_state(chain.prefixes, cell), seen, lane_); });
      barrier();
      on_first_lanes(rows, [&] {
        const auto state_at = [&](Value distance) {
          return load_state(seen, cell_of({lane_, distance}, tile_.threads, true));
        };
        before.assign(state_at(farthest));
        count_up(number(0), farthest, 1, [&](Value i) {
          before.assign(reducer_.merge(before.read(), state_at(farthest - number(1) - i)));
        });
      });
    });
    publish(chain.prefixes, prefix,
            [&] { return reducer_.merge(before.read(), load_state(of_rows, lane_)); });
    on_first_lanes(rows, [&] { store_state(before.read(), of_rows, lane_); });
  }

  [[nodiscard]] Value mark(Status status) const { return builder_.constant(std::int32_t{status}); }
  [[nodiscard]] Value earlier_tile(const Chain& chain, Value between) const {
    return chain.tile - (between + number(1)) * chain.step;
  }

  /// Waits for an earlier tile with a prefix, such that all between have totals, and gives how many
  /// those are. As many lanes as a row has watch one tile each.
  Value find_prefix(const Chain& chain) {
    const Value nearest = body_.reserve_scratch(DType::int32, 1);
    const auto read_nearest = [&] {
      return builder_.add(Op::load, DType::int32, {nearest, number(0)}).to(DType::int64);
    };
    const Value watchers = number(tile_.threads);
    on_first_lanes(
        1, [&] { builder_.statement(Op::store, {nearest, number(0), watchers.to(DType::int32)}); });
    const Value search = builder_.statement(Op::loop);
    barrier();
    builder_.when(lane_ < least(task_.piece, watchers), [&] {
      builder_.when(await(chain.status, earlier_tile(chain, lane_)) == mark(prefix), [&] {
        builder_.add(Op::atomic_min, DType::int32, {nearest, number(0), lane_.to(DType::int32)});
      });
    });
    barrier();
    builder_.when(read_nearest() < watchers, [&] { builder_.statement(Op::leave, {search}); });
    builder_.statement(Op::end);
    return read_nearest();
  }

  /// Waits until the tile has published something, and gives its status.
  Value await(Value status, Value cell) {
    const Value found = builder_.variable(mark(nothing));
    const Value loop = builder_.statement(Op::loop);
    builder_.assign(found, builder_.add(Op::load, DType::int32, {status, cell}));
    builder_.when(builder_.read(found) != mark(nothing),
                  [&] { builder_.statement(Op::leave, {loop}); });
    builder_.statement(Op::end);
    return builder_.read(found);
  }

  const Task& task_;
  BodyWriter& body_;
  Builder& builder_;
  const Graph& graph_;
  const Reducer& reducer_;
  const ScanTile tile_;
  const std::int64_t items_;
  const Id scan_;
  const std::size_t axis_;
  const Range range_;
  const Value lane_;
  /// The thread's row, and its place among the threads of that.
  const Spot own_;
  Cursor start_;
  Value elements_;
  Value results_;
};

/// As many as the scratch memory and the registers hold.
std::int64_t count_items(const Nest& nest, const Reducer& reducer) {
  const Graph& graph = nest.graph;
  const Id scan = graph.size() - 1;
  Builder builder;
  std::int64_t state_bytes = 0;
  for (const Value part : reducer.identity(builder)) state_bytes += size_of(part.type());
  const std::int64_t bytes =
      std::max(size_of(graph[scan].type), size_of(graph[graph.operands(scan)[0]].type));
  // A scan has more states in scratch memory.
  const std::int64_t room = nest.is_scan() ? 88 : 120;
  return (std::min({most_items, room / bytes, 240 / state_bytes}) - 1) | 1;
}

/// `rows` is the axis of all rows, or null if there is only one.
ScanTile choose_scan_tile(const Nest& nest, const Reducer& reducer, const Axis* rows, Size window) {
  const Size length = nest.count(nest.group.inner);
  const std::int64_t most = count_items(nest, reducer);
  ScanTile tile{.items = most};
  if (rows != nullptr) {
    const Axis::Dimension& neighbours = rows->dimensions.back();
    const auto is_across = [&](Id term) {
      const Sizes& strides = nest.strides(term);
      return magnitude(strides[neighbours.last]) <
             magnitude(strides[std::countr_zero(nest.group.inner)]);
    };
    const Id input = nest.arrays()[0];
    tile.loads_across = is_across(input);
    tile.stores_across = is_across(nest.graph.size() - 1);
    if (tile.loads_across || tile.stores_across) {
      const std::int64_t sector = tuning::sector_bytes / size_of(nest.graph[input].type);
      const bool is_chained = nest.is_scan() && rows->extent < tuning::many_scanned_rows;
      const std::int64_t widest = is_chained ? sector : tuning::warp;
      while (tile.rows() < widest && tile.rows() < neighbours.extent) {
        const Size shorter = tile.length() / 2;
        if (tile.rows() >= sector && shorter < tuning::windows_in_tile * window) break;
        tile.threads /= 2;
      }
    }
    while (tile.threads > 1 && length <= tile.length() / 2) tile.threads /= 2;
  }

  // Only a few counts, so that few kernels serve all lengths.
  for (const std::int64_t items : {std::int64_t{3}, std::int64_t{5}, std::int64_t{9}, most}) {
    if (items > most || length > items * tile.threads) continue;
    tile.items = items;
    return tile;
  }
  // Short windows overlap little, so they can spare the registers.
  if (!nest.is_scan() && window <= tile.threads) tile.items = std::min<std::int64_t>(most, 7);
  return tile;
}

/// Numbers the tasks in the order in which they start, so that none waits for one that has not.
Value take_ticket(Builder& builder, Value counter, Value cell) {
  const Value ticket = builder.variable(builder.constant(std::int32_t{0}));
  builder.when(builder.add(Op::lane, DType::int64, {}) == cell.like(0), [&] {
    builder.assign(ticket,
                   builder.add(Op::atomic_add, DType::int32, {counter, cell, ticket.like(1)}));
  });
  return builder.add(Op::first_lane, DType::int32, {builder.read(ticket)}).to(DType::int64);
}

}  // namespace

bool try_block_scan(const Nest& nest, const Reducer& reducer, const CostModel& model,
                    DraftPlan& plan) {
  const Id scan = nest.graph.size() - 1;
  const Size length = nest.count(nest.group.inner);
  const Size results = nest.group.terms[scan].step;
  const Size window = length - results + 1;
  Schedule schedule = plain_schedule(nest);
  schedule.subgroup = block_threads;
  fuse_axes(schedule, 0, schedule.axes.size() - 1);
  Axis* rows = nest.parallel != 0 ? &schedule.axes.front() : nullptr;
  const ScanTile tile = choose_scan_tile(nest, reducer, rows, window);
  // Neighbouring tiles overlap by a window, and a long one would be loaded many times.
  if (3 * window > 2 * tile.length() && length > tile.length()) return false;
  if (!nest.is_scan() && window <= tile.items) return false;

  Axis& along = schedule.axes.back();
  along.extent = results;
  along.task = tile.length() - window + 1;
  along.step.lanes = static_cast<int>(tile.threads);
  if (rows != nullptr && tile.rows() > 1) {
    // Rows that share sectors stay in one tile.
    const Size neighbours = rows->dimensions.back().extent;
    const bool are_few = tile.loads_across && neighbours < tile.rows();
    rows->task = are_few ? tile.rows() / neighbours * neighbours : Size(tile.rows());
  }

  const Fold fold = nest.graph[scan].fold();
  const bool has_pairs =
      (fold == Fold::sum || fold == Fold::mean) && avoids_doubles(nest.graph, scan, model);
  write_nest(nest, schedule, model, 1, plan, [&](const Task& task, Id /*stage*/) {
    // Pairs do all the work on a window, and on a row that one thread takes.
    const bool has_levels = nest.is_scan() && tile.threads > 1;
    const auto paired = paired_float_sum(has_levels ? DType::float64 : DType::float32);
    const Reducer& of_rows = has_pairs && !has_levels ? *paired : reducer;
    const Reducer* pairs = has_pairs ? paired.get() : nullptr;
    if (!nest.is_scan()) return BlockScanWriter(task, of_rows, tile).write_rolling(window);
    if (schedule.pieces() == 1)
      return BlockScanWriter(task, of_rows, tile).write_scan(nullptr, pairs);

    const Size step = rows != nullptr ? rows->tasks() : 1;
    const Size tiles = schedule.pieces() * step;
    const Value status =
        task.body.zeroed_result(plan.array_count++, DType::int32, tiles + 1, flag::synchronises);
    const BlockScanWriter::Chain chain{
        .tile = take_ticket(task.builder, status, task.body.argument(tiles)),
        .step = task.body.argument(step),
        .status = status,
        .totals = StateArrays(reducer, tiles * tile.rows(), plan).to_write(task.body),
        .prefixes = StateArrays(reducer, tiles * tile.rows(), plan).to_write(task.body)};
    const Task in_order(task.body, nest, schedule, chain.tile);
    BlockScanWriter(in_order, reducer, tile).write_scan(&chain, pairs);
  });
  return true;
}

}  // namespace onepass::detail::inline ir
