// A long scan is cut into pieces: one launch finds their totals, and in the next each piece starts
// from those before it. A floating-point sum's total is rounded exactly as the scan of its piece
// is, and the totals are added in order. So a piece starts from the very number that the one before
// ends on, and a running sum of non-negative numbers never falls.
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

/// Whether the totals of pieces must be rounded as the scan is.
bool needs_scan_order(const FusionGroup& group) {
  const GraphNode& scan = group.graph[group.graph.size() - 1];
  return scan.fold() == Fold::sum && !is_integral(scan.type);
}

/// What a scan keeps in memory, for each piece of each row.
struct PieceStates {
  /// Of the piece's own elements.
  StateArrays totals;
  /// Between chunks: the state of the pieces before, and that of the piece so far.
  StateArrays bases;
  StateArrays carries;
};

class ScanWriter {
 public:
  ScanWriter(const FusionGroup& group, const Reducer& reducer, const RowSpace& space,
             const Schedule& schedule, const CostModel& model, Launch& launch)
      : body(group, launch),
        builder_(body.builder),
        reducer_(reducer),
        model_(model),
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
    const State first = thread_.resume(reducer_.identity(builder_), memories);
    if (needs_scan_order(body.group())) {
      const Walk walk{.first = first, .count = thread_.end - thread_.begin};
      return thread_.save(run(in_full(), walk, thread_.begin, [](Value, const State&) {}),
                          memories);
    }
    const Accumulator total(first);
    const auto visit = [&](std::span<const Value> columns, Value /*is_due*/) {
      for (const Value column : columns) total.assign(reducer_.step(total.read(), element(column)));
    };
    thread_.for_each_column(thread_.begin, thread_.end, thread_.schedule.unroll, visit);
    thread_.save(thread_.combine(reducer_, total.read()), memories);
  }

  void write_scan(const PieceStates& states) {
    const bool has_chunks = thread_.schedule.chunk_width > 0;
    const State base = thread_.schedule.pieces() > 1 ? find_base(states) : State{};
    const std::vector<Value> memories = has_chunks ? states.carries.to_write(body) : State{};
    const Value results = body.result(scan_);
    try_shortcut(base, [&](const Method& method, const State& start) {
      const Reducer& reducer = method.reducer;
      const Walk walk{.first = thread_.resume(reducer.identity(builder_), memories),
                      .count = thread_.end - thread_.begin};
      const State last = run(method, walk, thread_.begin, [&](Value step, const State& own) {
        store(reducer, results, thread_.begin + step,
              start.empty() ? own : reducer.merge(start, own));
      });
      if (has_chunks) thread_.save(last, memories);
    });
  }

  /// `ends` holds the states of the backward scan, unless scratch memory does.
  void write_rolling(const StateArrays& ends, std::int64_t window) {
    std::vector<Value> memories;
    for (Id i = 0; i < ends.types.size() && model_.scratch_lanes > 0; ++i)
      memories.push_back(body.scratch(ends.types[i], i));
    if (memories.empty()) memories = ends.to_write(body);
    const Value length = body.argument(window);
    const Value start = thread_.begin;
    const bool goes_across = thread_.schedule.subgroup == 0;
    const Value block = thread_.cell(thread_.piece);
    const auto cell = [&](Value step) {
      if (model_.scratch_lanes == 0)
        return goes_across ? thread_.cell(start + step) : block * length + step;
      if (!goes_across) return step;
      return step * builder_.constant(model_.scratch_lanes) +
             builder_.add(Op::lane, DType::int64, {});
    };

    const Value results = body.result(scan_);
    try_shortcut({}, [&](const Method& method, const State& /*start*/) {
      const State nothing = method.reducer.identity(builder_);
      const auto used = std::span(memories).first(nothing.size());
      run(method, {.first = nothing, .count = length, .goes_backwards = true}, start,
          [&](Value step, const State& state) {
            for (std::size_t i = 0; i < state.size(); ++i)
              builder_.statement(Op::store, {used[i], cell(step), state[i]});
          });
      run(method, {.first = nothing, .count = thread_.end - start, .skips_first = true},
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

  /// The state of all pieces before this thread's.
  State find_base(const PieceStates& states) {
    const bool has_chunks = thread_.schedule.chunk_width > 0;
    const Value zero = thread_.piece.like(0);
    const Value count =
        has_chunks ? select(body.index(2) == zero, thread_.piece, zero) : thread_.piece;
    const std::vector<Value> totals = states.totals.to_read(body);
    const Accumulator base(reducer_.identity(builder_));
    if (!needs_scan_order(body.group())) {
      base.assign(thread_.merge_pieces(reducer_, totals, count));
    } else {
      thread_.row();
      count_up(zero, count, 1, [&](Value piece) {
        base.assign(reducer_.merge(base.read(), load_state(totals, thread_.cell(piece))));
      });
    }
    if (!has_chunks) return base.read();
    const std::vector<Value> memories = states.bases.to_write(body);
    const State kept = thread_.resume(base.read(), memories);
    thread_.save(kept, memories);
    return kept;
  }

  [[nodiscard]] Method in_full() const {
    return {reducer_, std::max(thread_.schedule.subgroup, 1)};
  }

  /// On the CPU, where the arithmetic is what takes time, has `write` use the reducer's shortcut.
  /// A piece for which that is in doubt is done again: if the order is free, element by element,
  /// which is little code. `write` gets `base`, which may be empty, as a state of the method's
  /// reducer.
  void try_shortcut(const State& base,
                    const std::function<void(const Method&, const State& base)>& write) {
    const Reducer* shortcut = reducer_.shortcut();
    if (shortcut == nullptr || model_.scratch_lanes == 0 || thread_.schedule.chunk_width > 0)
      return write(in_full(), base);
    const State start = base.empty() ? base : reducer_.for_shortcut(base);
    const Value is_hopeless = base.empty() ? builder_.constant(false) : reducer_.is_doubtful(start);
    const Value has_doubt = builder_.variable(is_hopeless);
    builder_.when(~is_hopeless, [&] { write({*shortcut, in_full().subgroup, has_doubt}, start); });

    const bool keeps_order = !base.empty() && needs_scan_order(body.group());
    Value any = builder_.read(has_doubt).to(DType::int32);
    for (std::int64_t distance = 1; distance < in_full().subgroup; distance *= 2)
      any = any | builder_.add(Op::exchange, any.type(), {any}, distance);
    if (in_full().subgroup > 1) any = builder_.add(Op::first_lane, any.type(), {any});
    builder_.when(
        any != any.like(0), [&] { write({reducer_, keeps_order ? in_full().subgroup : 1}, base); },
        flag::unlikely);
  }

  std::vector<Value> element(Value column) {
    RowTerms::Values values;
    return terms_.element(scan_, column, values);
  }

  void store(const Reducer& reducer, Value results, Value column, const State& state) {
    const Value value = reducer.finish(state, terms_.divisor(scan_));
    builder_.statement(Op::store, {results, terms_.position(scan_, column), value});
  }

  /// Visits each step with the state up to and including the element `origin + step`, and gives the
  /// last state. Either way round, a step belongs to the same thread.
  State run(const Method& method, const Walk& walk, Value origin, const Visit& visit) {
    const Reducer& reducer = method.reducer;
    const Value zero = origin.like(0);
    const Value lane = method.subgroup > 1 ? thread_.lane : zero;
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
    for (std::int64_t distance = 1; distance < thread_.schedule.subgroup; distance *= 2) {
      State other = total;
      for (Value& part : other) part = builder_.add(Op::exchange, part.type(), {part}, distance);
      const Value is_lower = (thread_.lane & builder_.constant(distance)) == thread_.lane.like(0);
      so_far = select(goes_backwards ? is_lower : ~is_lower, reducer.merge(other, so_far), so_far);
      total = reducer.merge(total, other);
    }
    return {so_far, total};
  }

  Builder& builder_;
  const Reducer& reducer_;
  const CostModel& model_;
  const Id scan_;
  RowThread thread_;
  const std::set<Id> all_terms_;
  RowTerms terms_;
};

}  // namespace

void write_scan(const FusionGroup& group, const CostModel& model, Plan& plan) {
  const Id scan = group.graph.size() - 1;
  const RowSpace space(group, model, RowWork::Kind::scan);
  const std::unique_ptr<Reducer> reducer = reducer_for(group.graph, scan, {});
  std::int64_t cost = 0;
  for (Id term = 0; term <= scan; ++term) cost += own_cost(group.graph, term);

  const auto write_launch = [&](const Schedule& schedule, const auto& write) {
    KernelWriter kernel(model);
    space.set_extent(kernel.launch, schedule, cost);
    ScanWriter writer(group, *reducer, space, schedule, model, kernel.launch);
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
    write_launch(blocks, [&](ScanWriter& writer) { writer.write_rolling(ends, window); });
    plan.launches.back().scratch_length = window * (blocks.subgroup == 0 ? model.scratch_lanes : 1);
    return;
  }

  const Schedule schedule = model.schedule(work);
  const std::int64_t cells = schedule.pieces() * work.rows;
  const PieceStates states{
      {*reducer, cells, plan}, {*reducer, cells, plan}, {*reducer, cells, plan}};
  if (schedule.pieces() > 1) {
    // Other totals may be added up in any order, and so by all lanes.
    work.kind = RowWork::Kind::unordered;
    Schedule for_totals = schedule;
    if (const Schedule folded = model.schedule(work);
        !needs_scan_order(group) && schedule.subgroup > 0 && folded.coalesced_rows == 1)
      for_totals.subgroup = folded.subgroup;
    write_launch(for_totals, [&](ScanWriter& writer) { writer.write_totals(states.totals); });
  }
  write_launch(schedule, [&](ScanWriter& writer) { writer.write_scan(states); });
}

}  // namespace onepass::detail::inline ir
