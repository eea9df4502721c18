// A long scan is cut into pieces: one launch finds their totals, and in the next each piece starts
// from those before it. A floating-point sum's total is rounded exactly as the scan of its piece
// is, and the totals are added in order. So a piece starts from the very number that the one before
// ends on, and a running sum of non-negative numbers never falls.
//
// Rolling windows are cut into blocks as long as the window, so each window is the end of one block
// and the start of the next. One scan backwards and one forwards give both parts (van Herk; Gil and
// Werman). Nothing is ever subtracted, so a result depends only on its own window.
#include "ir/planner/scans.hpp"

#include "ir/planner/block_scans.hpp"
#include "ir/planner/scheduler.hpp"
#include "ir/planner/states.hpp"

namespace onepass::detail::inline ir {
namespace {

std::set<Id> all_terms(const FusionGroup& group) {
  std::set<Id> terms;
  for (Id term = 0; term < group.graph.size(); ++term) terms.insert(term);
  return terms;
}

/// Whether the totals of pieces must be rounded as the scan is.
bool needs_scan_order(const FusionGroup& group) {
  const GraphNode& scan = group.graph[group.graph.size() - 1];
  return scan.fold() == Fold::sum && !is_integral(scan.type);
}

class ScanWriter {
 public:
  ScanWriter(const Task& task, const Reducer& reducer, const CostModel& model)
      : task_(task),
        body_(task.body),
        builder_(task.builder),
        schedule_(task.schedule),
        reducer_(reducer),
        model_(model),
        scan_(task.nest.graph.size() - 1),
        axis_(schedule_.axes.size() - 1),
        step_(schedule_.axes[axis_].step),
        row_(task.start(all_terms(task.nest.group), schedule_.prefetch)) {}

  void write_totals(const StateArrays& totals) {
    const std::vector<Value> memories = totals.to_write(body_);
    for_each_part(1, [&](const Block& block, std::span<const TileStates> states) {
      const Range& range = block.box[axis_];
      State total = states[0].read(0);
      if (needs_scan_order(body_.group())) {
        const Walk walk{.first = total, .count = range.end - range.begin};
        total = run(in_full(), walk, range.begin, [](Value, const State&) {});
      } else {
        total = fold(total, range);
      }
      states[0].write(0, total);
      task_.when(block.is_last, [&] {
        const Value cell = piece_cell(task_, row_, task_.piece);
        task_.once(row_, [&] { store_state(total, memories, cell); });
      });
    });
  }

  void write_scan(const StateArrays& totals) {
    const bool has_pieces = schedule_.pieces() > 1;
    const std::vector<Value> memories = has_pieces ? totals.to_read(body_) : State{};
    const Value results = body_.result(scan_);
    // The states are that of the piece so far, and that of the pieces before.
    for_each_part(has_pieces ? 2 : 1, [&](const Block& block, std::span<const TileStates> states) {
      const Range& range = block.box[axis_];
      if (has_pieces) task_.when(block.is_first, [&] { states[1].write(0, find_base(memories)); });
      try_shortcut(
          has_pieces ? states[1].read(0) : State{}, [&](const Method& method, const State& start) {
            const Reducer& reducer = method.reducer;
            const Walk walk{
                .first = schedule_.has_blocks() ? states[0].read(0) : reducer.identity(builder_),
                .count = range.end - range.begin};
            const State last = run(method, walk, range.begin, [&](Value step, const State& own) {
              store(reducer, results, range.begin + step,
                    start.empty() ? own : reducer.merge(start, own));
            });
            if (schedule_.has_blocks()) states[0].write(0, last);
          });
    });
  }

  /// `ends` holds the states of the backward scan, unless scratch memory does.
  void write_rolling(const StateArrays& ends) {
    hoist();
    const Size window = schedule_.axes[axis_].task;
    const bool goes_across = schedule_.subgroup == 0;
    std::vector<Value> memories;
    for (const DType type : model_.scratch_lanes > 0 ? ends.types() : std::vector<DType>())
      memories.push_back(
          body_.reserve_scratch(type, window * (goes_across ? model_.scratch_lanes : 1)));
    if (memories.empty()) memories = ends.to_write(body_);
    const Value length = body_.argument(window);
    const Value start = task_.box[axis_].begin;
    const Value block = piece_cell(task_, row_, task_.piece);
    const auto cell = [&](Value step) {
      if (model_.scratch_lanes == 0)
        return goes_across ? piece_cell(task_, row_, start + step) : block * length + step;
      if (!goes_across) return step;
      return step * builder_.constant(model_.scratch_lanes) +
             builder_.add(Op::lane, DType::int64, {});
    };

    const Value results = body_.result(scan_);
    try_shortcut({}, [&](const Method& method, const State& /*start*/) {
      const State nothing = method.reducer.identity(builder_);
      const auto used = std::span(memories).first(nothing.size());
      run(method, {.first = nothing, .count = length, .goes_backwards = true}, start,
          [&](Value step, const State& state) { store_state(state, used, cell(step)); });
      run(method, {.first = nothing, .count = task_.box[axis_].end - start, .skips_first = true},
          start + length - start.like(1), [&](Value step, const State& state) {
            store(method.reducer, results, start + step,
                  method.reducer.merge(load_state(used, cell(step)), state));
          });
    });
  }

 private:
  /// How a piece is gone through.
  struct Method {
    const Reducer& reducer;
    /// With 1, each thread takes all the elements in turn.
    std::int64_t subgroup;
    /// For a shortcut: a variable that is set once a running state is doubtful.
    Value has_doubt{};
  };

  struct Walk {
    State first;
    Value count;
    bool goes_backwards = false;
    /// Step 0 takes in no element.
    bool skips_first = false;
  };
  using Visit = std::function<void(Value step, const State& state)>;

  /// Computes what does not change along the row.
  void hoist() {
    for (Id term = 0; term < scan_; ++term) {
      if (row_.reaches(term)) row_.value(term);
      if (task_.nest.graph[term].operand_count == 0) static_cast<void>(row_.position(term));
    }
    static_cast<void>(row_.position(scan_));
  }

  /// Visits each block of each of the task's rows, with so many states that last from one block of
  /// the row to the next.
  void for_each_part(std::size_t count,
                     const std::function<void(const Block&, std::span<const TileStates>)>& visit) {
    std::vector<TileStates> states;
    states.reserve(count);
    for (std::size_t i = 0; i < count; ++i) {
      states.push_back(schedule_.spills_states ? TileStates::spilled(task_, reducer_)
                                               : TileStates(task_, reducer_, 1));
    }
    const Cursor start = row_;
    task_.for_each_block([&](const Block& block) {
      task_.for_each_tile(start, [&](const Cursor& cursor, std::span<const TileStart> tiles) {
        if (tiles.size() < schedule_.where(&Axis::is_tiled).size()) return;
        row_ = cursor;
        hoist();
        for (TileStates& each : states) each.enter(block, tiles);
        visit(block, states);
      });
    });
  }

  /// Takes in the elements of the range, in any order.
  State fold(const State& first, const Range& range) {
    const Accumulator total(first);
    task_.for_each_step(step_, range, [&](const Indices& columns) {
      Cursor cursor = row_.at(axis_, columns);
      for (const Cursor::Copy copy : cursor.copies(task_.nest.group.inner))
        total.assign(reducer_.step(total.read(), cursor.operands(scan_, copy)));
    });
    return task_.combine(reducer_, total.read(), step_.lane_bits());
  }

  /// The state of all pieces before this thread's.
  State find_base(std::span<const Value> totals) {
    const Step step = needs_scan_order(body_.group()) ? Step{} : step_;
    return merge_pieces(task_, row_, reducer_, totals, step, task_.piece);
  }

  [[nodiscard]] Method in_full() const { return {reducer_, step_.lanes}; }

  /// On the CPU, where the arithmetic is what takes time, has `write` use the reducer's shortcut.
  /// A piece for which that is in doubt is done again: if the order is free, element by element,
  /// which is little code. `write` gets `base`, which may be empty, as a state of the method's
  /// reducer.
  void try_shortcut(const State& base,
                    const std::function<void(const Method&, const State& base)>& write) {
    const Reducer* shortcut = reducer_.shortcut();
    if (shortcut == nullptr || model_.scratch_lanes == 0 || schedule_.has_blocks())
      return write(in_full(), base);
    const State start = base.empty() ? base : reducer_.for_shortcut(base);
    const Value is_hopeless = base.empty() ? builder_.constant(false) : reducer_.is_doubtful(start);
    const Value has_doubt = builder_.variable(is_hopeless);
    builder_.when(~is_hopeless, [&] { write({*shortcut, in_full().subgroup, has_doubt}, start); });

    const bool keeps_order = !base.empty() && needs_scan_order(body_.group());
    Value any = builder_.read(has_doubt).to(DType::int32);
    for (std::int64_t distance = 1; distance < in_full().subgroup; distance *= 2)
      any = any | builder_.add(Op::exchange, any.type(), {any}, distance);
    if (in_full().subgroup > 1) any = builder_.add(Op::first_lane, any.type(), {any});
    builder_.when(
        any != any.like(0), [&] { write({reducer_, keeps_order ? in_full().subgroup : 1}, base); },
        flag::unlikely);
  }

  [[nodiscard]] Cursor at(Value column) const { return row_.at(axis_, {column, column}); }
  [[nodiscard]] std::vector<Value> element(Value column) const {
    return at(column).operands(scan_);
  }

  void store(const Reducer& reducer, Value results, Value column, const State& state) {
    const Graph& graph = task_.nest.graph;
    const Value divisor =
        divides(graph[scan_].fold()) ? row_.value(graph.operands(scan_)[1]) : Value{};
    builder_.statement(Op::store,
                       {results, at(column).position(scan_), reducer.finish(state, divisor)});
  }

  /// Visits each step with the state up to and including the element `origin + step`, and gives the
  /// last state. Either way round, a step belongs to the same thread.
  State run(const Method& method, const Walk& walk, Value origin, const Visit& visit) {
    const Reducer& reducer = method.reducer;
    const Value zero = origin.like(0);
    const Value lane = method.subgroup > 1 ? task_.lane : zero;
    const Value last = (walk.count - origin.like(1)) & builder_.constant(-method.subgroup);
    const auto watch = [&](const State& state) {
      if (method.has_doubt)
        builder_.assign(method.has_doubt,
                        builder_.read(method.has_doubt) | reducer_.is_doubtful(state));
      return state;
    };
    const Accumulator carry(walk.first);
    count_up(zero, walk.count, method.subgroup, [&](Value done) {
      const Value step = (walk.goes_backwards ? last - done : done) + lane;
      const Value counts = walk.skips_first ? zero < step : builder_.constant(true);
      if (method.subgroup == 1) {
        const State before = carry.read();
        carry.assign(select(counts, reducer.step(before, element(origin + step)), before));
        return visit(step, watch(carry.read()));
      }
      const Value is_inside = step < walk.count;
      const Accumulator own(reducer.identity(builder_));
      builder_.when(is_inside & counts,
                    [&] { own.assign(reducer.single(element(origin + step))); });
      const auto [so_far, total] = scan_subgroup(reducer, own.read(), walk.goes_backwards);
      const State before = carry.read();
      const State running = watch(reducer.merge(before, so_far));
      builder_.when(is_inside, [&] { visit(step, running); });
      carry.assign(reducer.merge(before, total));
    });
    return carry.read();
  }

  /// Groups of doubling size swap totals. Gives the state up to this thread, and that of all.
  std::pair<State, State> scan_subgroup(const Reducer& reducer, const State& own,
                                        bool goes_backwards) {
    State so_far = own;
    State total = own;
    for (std::int64_t distance = 1; distance < step_.lanes; distance *= 2) {
      State other = total;
      for (Value& part : other) part = builder_.add(Op::exchange, part.type(), {part}, distance);
      const Value is_lower = (task_.lane & builder_.constant(distance)) == task_.lane.like(0);
      so_far = select(goes_backwards ? is_lower : ~is_lower, reducer.merge(other, so_far), so_far);
      total = reducer.merge(total, other);
    }
    return {so_far, total};
  }

  const Task& task_;
  BodyWriter& body_;
  Builder& builder_;
  const Schedule& schedule_;
  const Reducer& reducer_;
  const CostModel& model_;
  const Id scan_;
  /// The axis that is scanned, and how the lanes share it.
  const std::size_t axis_;
  const Step step_;
  /// At the row that is being written.
  Cursor row_;
};

}  // namespace

void write_scan(const FusionGroup& group, const CostModel& model, DraftPlan& plan) {
  const Nest nest(group);
  const std::unique_ptr<Reducer> reducer = reducer_for(group.graph, group.graph.size() - 1, {});
  if (model.parallelism == Parallelism::simt && !nest.is_ordered() &&
      try_block_scan(nest, *reducer, model, plan))
    return;
  const Schedule schedule = schedule_scan(nest, model, reducer->drifts());
  const auto write = [&](const Schedule& each, auto writer, const StateArrays& arrays) {
    write_nest(nest, each, model, 1, plan, [&](const Task& task, Id /*stage*/) {
      std::invoke(writer, ScanWriter(task, *reducer, model), arrays);
    });
  };

  const Size pieces = schedule.pieces() * nest.count(nest.parallel);
  if (!nest.is_scan()) {
    const Size window = schedule.axes.back().task;
    return write(schedule, &ScanWriter::write_rolling, {*reducer, pieces * window, plan});
  }
  const StateArrays totals(*reducer, pieces, plan);
  if (schedule.pieces() > 1) {
    write(needs_scan_order(group) ? schedule : schedule_totals(nest, model, schedule),
          &ScanWriter::write_totals, totals);
  }
  write(schedule, &ScanWriter::write_scan, totals);
}

}  // namespace onepass::detail::inline ir
