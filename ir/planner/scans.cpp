// A long scan is cut into pieces: one launch finds their totals, and in the next each piece starts
// from those before it.
//
// Rolling windows are cut into blocks as long as the window, so each window is the end of one block
// and the start of the next. One scan backwards and one forwards give both parts (van Herk; Gil and
// Werman). Nothing is ever subtracted, so a result depends only on its own window.
#include "ir/planner/scans.hpp"

#include "ir/planner/estimates.hpp"
#include "ir/planner/row_terms.hpp"

namespace onepass::detail::inline ir {
namespace {

std::set<Id> all_terms(const FusionGroup& group) {
  std::set<Id> terms;
  for (Id term = 0; term < group.graph.size(); ++term) terms.insert(term);
  return terms;
}

class ScanWriter {
 public:
  ScanWriter(const FusionGroup& group, const Reducer& reducer, const RowSpace& space,
             const Schedule& schedule, Launch& launch)
      : body(group, launch),
        builder_(body.builder),
        reducer_(reducer),
        scan_(group.graph.size() - 1),
        thread_(body, space, schedule),
        all_terms_(all_terms(group)),
        terms_(thread_, all_terms_) {
    terms_.track(scan_);
    terms_.start_line(thread_.begin.like(0));
  }

  BodyWriter body;

  void write_totals(const StateArrays& totals) {
    const std::vector<Value> memories = totals.to_write(body);
    const Accumulator total(thread_.resume(reducer_.identity(builder_), memories));
    const auto visit = [&](std::span<const Value> columns, Value /*is_due*/) {
      for (const Value column : columns) total.assign(reducer_.step(total.read(), element(column)));
    };
    thread_.for_each_column(thread_.begin, thread_.end, thread_.schedule.unroll, visit);
    thread_.save(thread_.combine(reducer_, total.read()), memories);
  }

  /// `totals` is null if each row is one piece. `carries` is null unless there are chunks.
  void write_scan(const StateArrays* totals, const StateArrays* carries) {
    const std::vector<Value> memories = carries != nullptr ? carries->to_write(body) : State{};
    State first = reducer_.identity(builder_);
    if (totals != nullptr) {
      const Value is_first_chunk =
          carries != nullptr ? body.index(2) == thread_.piece.like(0) : builder_.constant(true);
      first = thread_.merge_pieces(reducer_, totals->to_read(body),
                                   select(is_first_chunk, thread_.piece, thread_.piece.like(0)));
    }
    const Value results = body.result(scan_);
    const State last =
        run({.first = thread_.resume(first, memories), .count = thread_.end - thread_.begin},
            thread_.begin,
            [&](Value step, const State& state) { store(results, thread_.begin + step, state); });
    if (carries != nullptr) thread_.save(last, memories);
  }

  /// `ends` holds the states of the backward scan, unless scratch memory does.
  void write_rolling(const StateArrays& ends, std::int64_t window, const CostModel& model) {
    std::vector<Value> memories;
    for (Id i = 0; i < ends.types.size() && model.scratch_lanes > 0; ++i)
      memories.push_back(body.scratch(ends.types[i], i));
    if (memories.empty()) memories = ends.to_write(body);
    const Value length = body.argument(window);
    const Value start = thread_.begin;
    const bool goes_across = thread_.schedule.subgroup == 0;
    const Value block = thread_.cell(thread_.piece);
    const auto cell = [&](Value step) {
      if (model.scratch_lanes == 0)
        return goes_across ? thread_.cell(start + step) : block * length + step;
      if (!goes_across) return step;
      return step * builder_.constant(model.scratch_lanes) +
             builder_.add(Op::lane, DType::int64, {});
    };

    const State nothing = reducer_.identity(builder_);
    run({.first = nothing, .count = length, .goes_backwards = true}, start,
        [&](Value step, const State& state) {
          for (std::size_t i = 0; i < state.size(); ++i)
            builder_.statement(Op::store, {memories[i], cell(step), state[i]});
        });
    const Value results = body.result(scan_);
    run({.first = nothing, .count = thread_.end - start, .skips_first = true},
        start + length - start.like(1), [&](Value step, const State& state) {
          store(results, start + step, reducer_.merge(load_state(memories, cell(step)), state));
        });
  }

 private:
  struct Walk {
    State first;
    Value count;
    bool goes_backwards = false;
    /// Step 0 takes in no element.
    bool skips_first = false;
  };
  using Visit = std::function<void(Value step, const State& state)>;

  std::vector<Value> element(Value column) {
    RowTerms::Values values;
    return terms_.element(scan_, column, values);
  }

  void store(Value results, Value column, const State& state) {
    const Value value = reducer_.finish(state, terms_.divisor(scan_));
    builder_.statement(Op::store, {results, terms_.position(scan_, column), value});
  }

  /// Visits each step with the state up to and including the element `origin + step`, and gives the
  /// last state. Either way round, a step belongs to the same thread.
  State run(const Walk& walk, Value origin, const Visit& visit) {
    const std::int64_t subgroup = std::max(thread_.schedule.subgroup, 1);
    const Value zero = origin.like(0);
    const Value last = (walk.count - origin.like(1)) & builder_.constant(-subgroup);
    const Accumulator carry(walk.first);
    count_up(zero, walk.count, subgroup, [&](Value done) {
      const Value step = (walk.goes_backwards ? last - done : done) + thread_.lane;
      const Value counts = walk.skips_first ? zero < step : builder_.constant(true);
      if (subgroup == 1) {
        const State before = carry.read();
        carry.assign(select(counts, reducer_.step(before, element(origin + step)), before));
        return visit(step, carry.read());
      }
      const Value is_inside = step < walk.count;
      const Accumulator own(reducer_.identity(builder_));
      builder_.when(is_inside & counts,
                    [&] { own.assign(reducer_.single(element(origin + step))); });
      const auto [so_far, total] = scan_subgroup(own.read(), walk.goes_backwards);
      const State before = carry.read();
      builder_.when(is_inside, [&, state = so_far] { visit(step, reducer_.merge(before, state)); });
      carry.assign(reducer_.merge(before, total));
    });
    return carry.read();
  }

  /// Groups of doubling size swap totals. Gives the state up to this thread, and that of all.
  std::pair<State, State> scan_subgroup(const State& own, bool goes_backwards) {
    State so_far = own;
    State total = own;
    for (std::int64_t distance = 1; distance < thread_.schedule.subgroup; distance *= 2) {
      State other = total;
      for (Value& part : other) part = builder_.add(Op::exchange, part.type(), {part}, distance);
      const Value is_lower = (thread_.lane & builder_.constant(distance)) == thread_.lane.like(0);
      so_far = select(goes_backwards ? is_lower : ~is_lower, reducer_.merge(other, so_far), so_far);
      total = reducer_.merge(total, other);
    }
    return {so_far, total};
  }

  Builder& builder_;
  const Reducer& reducer_;
  const Id scan_;
  RowThread thread_;
  const std::set<Id> all_terms_;
  RowTerms terms_;
};

}  // namespace

void write_scan(const FusionGroup& group, const CostModel& model, Plan& plan) {
  const Id scan = group.graph.size() - 1;
  const std::unique_ptr<Reducer> reducer = reducer_for(group.graph, scan);
  const RowSpace space(group, model, RowWork::Kind::scan);
  std::int64_t cost = 0;
  for (Id term = 0; term <= scan; ++term) cost += own_cost(group.graph, term);

  const auto write_launch = [&](const Schedule& schedule, const auto& write) {
    KernelWriter kernel(model);
    space.set_extent(kernel.launch, schedule, cost);
    ScanWriter writer(group, *reducer, space, schedule, kernel.launch);
    write(writer);
    kernel.add_stage(writer.body, 0);
    plan.launches.push_back(kernel.finish());
  };

  RowWork work = space.work();
  if (group.graph[scan].op == Op::rolling) {
    const std::int64_t results = group.terms[scan].step;
    const std::int64_t window = work.width - results + 1;
    work.rows *= ceil_divide(results, window);
    work.width = window;
    work.may_split = false;
    work.merges_slowly = reducer->drifts();
    Schedule blocks = model.schedule(work);
    blocks.width = results;
    const StateArrays ends(*reducer, work.rows * window, plan);
    write_launch(blocks, [&](ScanWriter& writer) { writer.write_rolling(ends, window, model); });
    plan.launches.back().scratch_length = window * (blocks.subgroup == 0 ? model.scratch_lanes : 1);
    return;
  }

  const Schedule schedule = model.schedule(work);
  const std::int64_t cells = schedule.pieces() * work.rows;
  const StateArrays totals(*reducer, cells, plan);
  const StateArrays carries(*reducer, cells, plan);
  const bool is_split = schedule.pieces() > 1;
  if (is_split) {
    // Totals may be added up in any order, and so by all lanes.
    work.kind = RowWork::Kind::unordered;
    Schedule any_order = schedule;
    if (const Schedule folded = model.schedule(work);
        schedule.subgroup > 0 && folded.coalesced_rows == 1)
      any_order.subgroup = folded.subgroup;
    write_launch(any_order, [&](ScanWriter& writer) { writer.write_totals(totals); });
  }
  write_launch(schedule, [&](ScanWriter& writer) {
    writer.write_scan(is_split ? &totals : nullptr, schedule.chunk_width > 0 ? &carries : nullptr);
  });
}

}  // namespace onepass::detail::inline ir
