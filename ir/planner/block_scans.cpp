// A block loads a *tile* of a row into scratch memory, and each thread takes a few neighbouring
// elements from there, its *items*. Their number is odd, so that threads use different banks.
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

#include <set>

#include "ir/planner/scheduler.hpp"
#include "ir/planner/states.hpp"

namespace onepass::detail::inline ir {
namespace {

constexpr std::int64_t block_threads = subgroup_block_threads;
constexpr std::int64_t thread_group = 16;
static_assert(thread_group * thread_group == block_threads);

class BlockScanWriter {
 public:
  BlockScanWriter(const Task& task, const Reducer& reducer, std::int64_t items)
      : task_(task),
        body_(task.body),
        builder_(task.builder),
        graph_(task.nest.graph),
        reducer_(reducer),
        items_(items),
        scan_(graph_.size() - 1),
        axis_(task.schedule.axes.size() - 1),
        range_(task.box[axis_]),
        lane_(task.lane),
        row_(task.start(all_terms(), 0)) {
    // The results later take the place of the elements.
    const DType element = graph_[graph_.operands(scan_)[0]].type;
    const DType result = graph_[scan_].type;
    const Value wider = body_.reserve_scratch(size_of(element) > size_of(result) ? element : result,
                                              items * block_threads);
    const std::uint64_t slot = builder_.function()[wider.id].immediate;
    elements_ = builder_.add(Op::scratch, element, {}, slot);
    results_ = builder_.add(Op::scratch, result, {}, slot);
  }

  /// `status` is null if each row is one tile.
  void write_scan(Value status, const StateArrays& totals, const StateArrays& prefixes) {
    load_tile(range_.end - range_.begin);
    std::vector<State> own;
    State running = reducer_.identity(builder_);
    own.reserve(items_);
    for (std::int64_t k = 0; k < items_; ++k)
      own.push_back(running = reducer_.step(running, element(first_item() + number(k))));

    const std::vector<Value> of_threads = reserve_states(block_threads + thread_group);
    // After those of the groups come the tile's total, and the state of the tiles before it.
    const std::vector<Value> of_groups = reserve_states(thread_group + 2);
    const Value group = primitive(Op::shift_right, {lane_, number(4)});
    store_state(running, of_threads, lane_ + group);
    barrier();
    builder_.when(lane_ < number(thread_group), [&] {
      store_state(scan_cells(of_threads, lane_ * number(thread_group + 1)), of_groups, lane_);
    });
    barrier();
    on_first_lane(
        [&] { store_state(scan_cells(of_groups, number(0)), of_groups, number(thread_group)); });
    if (status) look_back(status, totals, prefixes, of_groups);
    barrier();

    std::vector<State> levels{load_state(of_threads, lane_ + group), load_state(of_groups, group)};
    if (status) levels.push_back(load_state(of_groups, number(thread_group + 1)));
    const bool keeps_order = graph_[scan_].fold() == Fold::sum && !is_integral(graph_[scan_].type);
    for (; !keeps_order && levels.size() > 1; levels.pop_back())
      levels[0] = reducer_.merge(levels.back(), levels[0]);
    for (State& state : own) {
      for (const State& level : levels) state = reducer_.merge(level, state);
    }
    store_tile(own);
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
    const auto run_at = [&](Value thread) {
      return load_state(runs, least(thread, number(block_threads - 1)));
    };
    const Value length = builder_.variable(number(1));
    const Value loop = builder_.statement(Op::loop);
    const Value threads = builder_.read(length);
    builder_.when(whole < threads, [&] { builder_.statement(Op::leave, {loop}); });
    store_state(run.read(), runs, lane_);
    barrier();
    builder_.when((whole & threads) != number(0), [&] {
      const Value taken = whole & (threads - number(1));
      middle.assign(reducer_.merge(middle.read(), run_at(lane_ + number(1) + taken)));
    });
    run.assign(reducer_.merge(run.read(), run_at(lane_ + threads)));
    barrier();
    builder_.assign(length, threads + threads);
    builder_.statement(Op::end);

    // Windows that reach beyond the tile are not stored, so any element serves them.
    const auto further = [&](Value distance) {
      return element(least(first_item() + distance, number(items_ * block_threads - 1)));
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
    store_tile(own);
  }

 private:
  /// What a tile has published.
  enum Status : std::uint8_t { nothing, total, prefix };

  [[nodiscard]] std::set<Id> all_terms() const {
    const std::vector<Id> terms = task_.nest.needed(scan_);
    return {terms.begin(), terms.end()};
  }
  [[nodiscard]] Value number(std::int64_t value) const { return task_.number(value); }
  [[nodiscard]] Value first_item() const { return lane_ * number(items_); }
  [[nodiscard]] Cursor at(Value column) const { return row_.at(axis_, {column, column}); }
  [[nodiscard]] std::array<Value, 1> element(Value cell) const {
    return {builder_.add(Op::load, elements_.type(), {elements_, cell})};
  }
  void barrier() { builder_.statement(Op::barrier); }
  void on_first_lane(const std::function<void()>& write) {
    builder_.when(lane_ == number(0), write);
  }

  std::vector<Value> reserve_states(std::int64_t count) {
    std::vector<Value> memories;
    for (const Value part : reducer_.identity(builder_))
      memories.push_back(body_.reserve_scratch(part.type(), count));
    return memories;
  }

  /// Beyond `count` it repeats the last element, so that no branch separates the loads.
  void load_tile(Value count) {
    const auto fetch = [&](Value cell) {
      return at(range_.begin + least(cell, count - number(1))).value(graph_.operands(scan_)[0]);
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

  /// No thread may read the elements any more.
  void store_tile(std::span<const State> states) {
    const Value divisor =
        divides(graph_[scan_].fold()) ? row_.value(graph_.operands(scan_)[1]) : Value{};
    for (std::int64_t k = 0; k < items_; ++k) {
      builder_.statement(Op::store,
                         {results_, first_item() + number(k), reducer_.finish(states[k], divisor)});
    }
    barrier();
    const Value memory = body_.result(scan_);
    count_up(lane_, range_.end - range_.begin, block_threads, [&](Value cell) {
      builder_.statement(Op::store, {memory, at(range_.begin + cell).position(scan_),
                                     builder_.add(Op::load, results_.type(), {results_, cell})});
    });
  }

  /// Replaces each state of a group by that of those before it, and gives that of them all.
  State scan_cells(std::span<const Value> cells, Value first) {
    const Accumulator before(reducer_.identity(builder_));
    count_up(number(0), number(thread_group), 1, [&](Value i) {
      const State own = load_state(cells, first + i);
      store_state(before.read(), cells, first + i);
      before.assign(reducer_.merge(before.read(), own));
    });
    return before.read();
  }

  /// The first lane has put the tile's total after the groups' states, and adds the state of the
  /// earlier tiles.
  void look_back(Value status, const StateArrays& totals, const StateArrays& prefixes,
                 std::span<const Value> of_groups) {
    const std::vector<Value> total_memories = totals.to_write(body_);
    const std::vector<Value> prefix_memories = prefixes.to_write(body_);
    const Value cell = piece_cell(task_, row_, task_.piece);
    const auto mark = [&](Status value) { return builder_.constant(std::int32_t{value}); };
    const auto publish = [&](const State& state, std::span<const Value> memories, Status value) {
      store_state(state, memories, cell);
      builder_.statement(Op::store, {status, cell, mark(value)});
    };
    const auto own_total = [&] { return load_state(of_groups, number(thread_group)); };

    // Each lane watches one earlier tile.
    const std::vector<Value> seen = reserve_states(block_threads);
    const Value nearest = body_.reserve_scratch(DType::int32, 1);
    const auto read_nearest = [&] {
      return builder_.add(Op::load, DType::int32, {nearest, number(0)}).to(DType::int64);
    };
    const Accumulator before(reducer_.identity(builder_));
    builder_.when(number(0) < task_.piece, [&] {
      on_first_lane([&] {
        publish(own_total(), total_memories, total);
        builder_.statement(Op::store, {nearest, number(0), number(block_threads).to(DType::int32)});
      });
      const Value search = builder_.statement(Op::loop);
      barrier();
      builder_.when(lane_ < task_.piece, [&] {
        const Value watched = piece_cell(task_, row_, task_.piece - number(1) - lane_);
        const Value found = await(status, watched);
        builder_.when(found == mark(total),
                      [&] { store_state(load_state(total_memories, watched), seen, lane_); });
        builder_.when(found == mark(prefix), [&] {
          store_state(load_state(prefix_memories, watched), seen, lane_);
          builder_.add(Op::atomic_min, DType::int32, {nearest, number(0), lane_.to(DType::int32)});
        });
      });
      barrier();
      builder_.when(read_nearest() < number(block_threads),
                    [&] { builder_.statement(Op::leave, {search}); });
      builder_.statement(Op::end);
      on_first_lane([&] {
        const Value farthest = read_nearest();
        before.assign(load_state(seen, farthest));
        count_up(number(0), farthest, 1, [&](Value i) {
          before.assign(reducer_.merge(before.read(), load_state(seen, farthest - number(1) - i)));
        });
      });
    });
    on_first_lane([&] {
      publish(reducer_.merge(before.read(), own_total()), prefix_memories, prefix);
      store_state(before.read(), of_groups, number(thread_group + 1));
    });
  }

  /// Waits until the tile has published something, and gives its status.
  Value await(Value status, Value cell) {
    const Value found = builder_.variable(builder_.constant(std::int32_t{nothing}));
    const Value loop = builder_.statement(Op::loop);
    builder_.assign(found, builder_.add(Op::load, DType::int32, {status, cell}));
    builder_.when(builder_.read(found) != found.like(nothing),
                  [&] { builder_.statement(Op::leave, {loop}); });
    builder_.statement(Op::end);
    return builder_.read(found);
  }

  const Task& task_;
  BodyWriter& body_;
  Builder& builder_;
  const Graph& graph_;
  const Reducer& reducer_;
  const std::int64_t items_;
  const Id scan_;
  const std::size_t axis_;
  const Range range_;
  const Value lane_;
  Cursor row_;
  Value elements_;
  Value results_;
};

/// As many as the scratch memory and the registers hold, unless the row or the window is short.
std::int64_t count_items(const Nest& nest, const Reducer& reducer, Size window) {
  const Graph& graph = nest.graph;
  const Id scan = graph.size() - 1;
  Builder builder;
  std::int64_t state_bytes = 0;
  for (const Value part : reducer.identity(builder)) state_bytes += size_of(part.type());
  const std::int64_t bytes =
      std::max(size_of(graph[scan].type), size_of(graph[graph.operands(scan)[0]].type));
  // A scan has more states in scratch memory.
  const std::int64_t room = nest.is_scan() ? 88 : 120;
  const std::int64_t most = (std::min({std::int64_t{15}, room / bytes, 240 / state_bytes}) - 1) | 1;
  const Size length = nest.count(nest.group.inner);
  if (length <= 3 * block_threads) return 3;
  const bool is_short = length <= 7 * block_threads || (!nest.is_scan() && window <= block_threads);
  return is_short ? std::min<std::int64_t>(most, 7) : most;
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
  const Size length = nest.count(nest.group.inner);
  const Size window = length - nest.group.terms.back().step + 1;
  const std::int64_t items = count_items(nest, reducer, window);
  const std::int64_t tile = items * block_threads;
  // Neighbouring tiles overlap by a window, and a long one would be loaded many times.
  if (3 * window > 2 * tile && length > tile) return false;
  if (!nest.is_scan() && window <= items) return false;
  const std::optional<Schedule> schedule = schedule_block_scan(nest, model, tile - window + 1);
  if (!schedule) return false;

  const Size tiles = schedule->pieces() * nest.count(nest.parallel);
  write_nest(nest, *schedule, model, 1, plan, [&](const Task& task, Id /*stage*/) {
    if (!nest.is_scan()) return BlockScanWriter(task, reducer, items).write_rolling(window);
    const StateArrays totals(reducer, tiles, plan);
    const StateArrays prefixes(reducer, tiles, plan);
    if (schedule->pieces() == 1)
      return BlockScanWriter(task, reducer, items).write_scan({}, totals, prefixes);
    const Value status =
        task.body.zeroed_result(plan.array_count++, DType::int32, tiles + 1, flag::synchronises);
    const Task in_order(task.body, nest, *schedule,
                        take_ticket(task.builder, status, task.body.argument(tiles)));
    BlockScanWriter(in_order, reducer, items).write_scan(status, totals, prefixes);
  });
  return true;
}

}  // namespace onepass::detail::inline ir
