// A body goes over its row once for each level of reductions that depend on each other: a softmax
// finds the maximum, then the sum, and then stores the quotients.
#include "ir/planner/reductions.hpp"

#include <algorithm>
#include <deque>
#include <ranges>

#include "ir/planner/bundles.hpp"
#include "ir/planner/estimates.hpp"
#include "ir/planner/interleave.hpp"
#include "ir/planner/row_terms.hpp"

namespace onepass::detail::inline ir {
namespace {

/// Rows up to this long are never renormalised.
constexpr std::int64_t harmless_steps = 32;

/// What the launches of a group have in common.
struct Context {
  Context(const FusionGroup& group, const CostModel& model, const RowSpace& space, ShortRows rows)
      : group(group),
        model(model),
        space(space),
        loops(group.graph.size(), 0),
        costs(loops.size(), 0) {
    const Graph& graph = group.graph;
    for (Id term = 0; term < graph.size(); ++term) {
      const bool is_reduction = graph[term].op == Op::reduce;
      for (const Id operand : graph.operands(term)) {
        const bool is_folded = graph[operand].op == Op::reduce;
        loops[term] = std::max(loops[term], loops[operand] + (is_folded ? 1 : 0));
        if (!is_folded) costs[term] += costs[operand];
      }
      if (moves_along(group, term) || is_reduction) cost += own_cost(graph, term);
      costs[term] = std::min<std::int64_t>(costs[term] + own_cost(graph, term), INT32_MAX);
      if (is_reduction) reducers[term] = reducer_for(graph, term, rows);
    }
  }

  const FusionGroup& group;
  const CostModel& model;
  const RowSpace& space;
  /// By term: the first loop in which its operands are known, and what it costs there.
  std::vector<int> loops;
  std::vector<std::int64_t> costs;
  /// Of all the work on one element.
  std::int64_t cost = 0;
  std::map<Id, std::unique_ptr<Reducer>> reducers;
  /// If set, the first so many rows have one element more than the others.
  std::optional<std::int64_t> longer_rows;
};

class ReductionWriter {
 public:
  ReductionWriter(const Context& context, const Bundle& bundle, const Schedule& schedule,
                  Launch& launch)
      : body(context.group, launch),
        context_(context),
        graph_(context.group.graph),
        bundle_(bundle),
        launch_(launch),
        thread_(body, context.space, schedule) {}

  BodyWriter body;

  void write_whole_rows() {
    choose_kept();
    if (thread_.schedule.rows_in_turn > 1) return write_overlapping_loops();
    RowTerms terms(thread_, bundle_.terms);
    for (int number = 0; number <= last_loop(); ++number) {
      Loop loop = start(number, terms);
      run({&loop, 1});
      for (const auto& [reduction, state] : loop.states) finish(terms, reduction, state);
    }
    for (const Id term : bundle_.results) store_if_fixed(terms, term);
  }

  std::map<Id, StateArrays> write_pieces(Plan& plan) {
    const std::int64_t cells = thread_.schedule.pieces() * context_.space.work().rows;
    RowTerms terms(thread_, bundle_.terms);
    Loop loop = start(0, terms);
    std::map<Id, StateArrays> arrays;
    std::map<Id, std::vector<Value>> memories;
    for (auto& [reduction, state] : loop.states) {
      memories[reduction] = arrays.try_emplace(reduction, reducer(reduction), cells, plan)
                                .first->second.to_write(body);
      state = thread_.resume(state, memories[reduction]);
    }
    run({&loop, 1});
    for (const auto& [reduction, state] : loop.states) thread_.save(state, memories[reduction]);
    return arrays;
  }

  void write_merge(const std::map<Id, StateArrays>& pieces) {
    RowTerms terms(thread_, bundle_.terms);
    for (const auto& [reduction, arrays] : pieces) {
      finish(terms, reduction,
             thread_.merge_pieces(reducer(reduction), arrays.to_read(body), thread_.end));
    }
    for (const Id term : bundle_.results) store_if_fixed(terms, term);
  }

 private:
  /// A value that waits in scratch memory from one loop until a later one.
  struct Kept {
    int first_loop;
    int last_loop;
    Value memory;
  };

  /// One way over a row.
  struct Loop {
    int number;
    RowTerms* terms;

    /// By term.
    std::map<Id, State> states{};
    std::map<Id, Accumulator> accumulators{};
    std::map<Id, Value> stores{};
    std::map<Id, Value> kept_starts{};
  };

  [[nodiscard]] const Reducer& reducer(Id term) const { return *context_.reducers.at(term); }
  [[nodiscard]] bool moves(Id term) const { return moves_along(context_.group, term); }

  [[nodiscard]] bool is_reduction(Id term) const { return graph_[term].op == Op::reduce; }

  [[nodiscard]] int last_loop() const {
    int last = 0;
    for (const Id term : bundle_.terms) {
      if (is_reduction(term) || moves(term)) last = std::max(last, context_.loops[term]);
    }
    return last;
  }

  // In each iteration, loop n is n rows behind the first. Iterations before its first row leave
  // results that are then overwritten, and iterations after its last row repeat that.
  void write_overlapping_loops() {
    Builder& builder = body.builder;
    const int last = last_loop();
    const auto number = [&](std::int64_t value) { return builder.constant(value); };
    const Value rows_in_turn = body.argument(thread_.schedule.rows_in_turn);
    const Value first_row = body.index(1) * rows_in_turn;
    const Value rows = least(rows_in_turn, body.argument(context_.space.work().rows) - first_row);
    // By reduction: its results in the iterations before, from the latest back.
    std::map<Id, std::vector<Value>> history;
    for (const Id term : bundle_.terms) {
      for (int loop = context_.loops[term]; is_reduction(term) && loop < last; ++loop)
        history[term].push_back(builder.variable(builder.constant(1).to(graph_[term].type)));
    }

    count_up(number(0), rows + number(last), 1, [&](Value turn) {
      const auto move_to_row_of = [&](int loop) {
        const Value behind = least(number(loop), turn);
        thread_.move_to(first_row + least(turn - behind, rows - number(1)));
      };
      std::deque<RowTerms> terms;
      std::vector<Loop> loops;
      // Later loops go first, and so read what is kept before it is overwritten.
      for (int loop = last; loop >= 0; --loop) {
        move_to_row_of(loop);
        RowTerms& own =
            terms.emplace_front(thread_, bundle_.terms, loop == 0 ? flag::prefetch_far : 0);
        for (const auto& [reduction, results] : history) {
          const int age = loop - context_.loops[reduction] - 1;
          if (age >= 0) own.add_fixed(reduction, builder.read(results[age]));
        }
        loops.push_back(start(loop, own, turn + number(last - loop)));
      }
      run(loops);
      for (const Loop& loop : loops) {
        for (const auto& [reduction, state] : loop.states) finish(*loop.terms, reduction, state);
      }
      for (const Id term : bundle_.results) {
        const int loop = std::min(context_.loops[term], last);
        move_to_row_of(loop);
        store_if_fixed(terms[loop], term);
      }
      for (const auto& [reduction, results] : history) {
        for (std::size_t age = results.size() - 1; age > 0; --age)
          builder.assign(results[age], builder.read(results[age - 1]));
        builder.assign(results[0], terms[context_.loops[reduction]].fixed(reduction));
      }
    });
  }

  /// A costly value is kept if a later loop needs it, and this one computes it anyway.
  void choose_kept() {
    constexpr std::int64_t least_cost = 12;
    if (context_.model.scratch_lanes == 0) return;
    // By term: the first and the last loop that need it.
    std::map<Id, std::pair<int, int>> needs;
    const auto need = [&](Id term, int first, int last) {
      auto& known = needs.try_emplace(term, first, last).first->second;
      known = {std::min(known.first, first), std::max(known.second, last)};
    };
    for (const Id term : bundle_.results) need(term, context_.loops[term], context_.loops[term]);
    const Schedule& schedule = thread_.schedule;
    for (const Id term : bundle_.terms | std::views::reverse) {
      auto [first, last] = needs.at(term);
      if (is_reduction(term)) first = last = context_.loops[term];
      if (first < last && moves(term) && graph_[term].operand_count > 0 &&
          context_.costs[term] >= least_cost) {
        kept_[term] = {first, last, body.scratch(graph_[term].type, static_cast<Id>(kept_.size()))};
        const std::int64_t rows = schedule.subgroup == 0      ? context_.model.scratch_lanes
                                  : schedule.rows_in_turn > 1 ? last - first
                                                              : 1;
        launch_.scratch_length =
            std::max(launch_.scratch_length, context_.space.work().length() * rows);
        last = first;
      }
      for (const Id operand : graph_.operands(term)) need(operand, first, last);
    }
  }

  Value scratch_cell(Value line, Value column) {
    const Schedule& schedule = thread_.schedule;
    if (schedule.lines > 1) column = line * thread_.end + column;
    if (schedule.subgroup > 0) return column;
    return column * body.builder.constant(context_.model.scratch_lanes) +
           body.builder.add(Op::lane, DType::int64, {});
  }

  /// Whole vectors of a dense result lie on their own boundaries.
  [[nodiscard]] bool can_stream(Id term) const {
    const Schedule& schedule = thread_.schedule;
    const Layout& layout = context_.group.terms[term].access.first;
    const Shape along = select_axes(layout.strides, context_.group.inner);
    return schedule.subgroup > 1 && graph_[term].op != Op::store &&
           context_.space.along().last_stride(along) == 1 &&
           schedule.width % schedule.subgroup == 0;
  }

  /// If loops overlap, `turn` goes up by one from row to row.
  Loop start(int number, RowTerms& terms, Value turn = {}) {
    Loop loop{number, &terms};
    for (const Id term : bundle_.terms) {
      if (is_reduction(term) && context_.loops[term] == number)
        loop.states[term] = reducer(term).identity(body.builder);
    }
    for (const Id term : bundle_.results) {
      if (!moves(term) || context_.loops[term] != number) continue;
      terms.track(term);
      loop.stores[term] = body.result(term, can_stream(term) ? flag::write_only : 0);
    }
    // Overlapping loops may have several rows of a kept value under way.
    for (const auto& [term, kept] : kept_) {
      if (number < kept.first_loop || number > kept.last_loop) continue;
      loop.kept_starts[term] =
          turn ? turn % turn.like(kept.last_loop - kept.first_loop) * thread_.end
               : thread_.end.like(0);
    }
    return loop;
  }

  /// Takes the states on through the thread's part of the row, and then through its subgroup.
  void run(std::span<Loop> loops) {
    for (Loop& loop : loops) {
      for (const auto& [reduction, state] : loop.states)
        loop.accumulators.try_emplace(reduction, state);
    }
    constexpr std::int64_t heavy = 64;
    const int unroll = context_.cost > heavy ? 1 : thread_.schedule.unroll;
    thread_.for_each_line([&](Value line) {
      for (const Loop& loop : loops) loop.terms->start_line(line);
      const auto visit = [&](std::span<const Value> columns, Value is_due) {
        for (const Loop& loop : loops) renormalise(loop, is_due);
        for (const Value column : columns) {
          for (const Loop& loop : loops) visit_element(loop, line, column);
        }
      };
      thread_.for_each_column(thread_.begin, thread_.end, unroll, visit);
      if (!context_.longer_rows) return;
      const Value end = thread_.end;
      const Value is_last = (thread_.begin < end) & (end == body.argument(thread_.schedule.width));
      body.builder.when(is_last & (thread_.row() < body.argument(*context_.longer_rows)),
                        [&] { visit_element(loops[0], line, end); });
    });
    for (Loop& loop : loops) {
      for (auto& [reduction, state] : loop.states)
        state = thread_.combine(reducer(reduction), loop.accumulators.at(reduction).read());
    }
  }

  void renormalise(const Loop& loop, Value is_due) {
    if (context_.space.work().length() <= harmless_steps) return;
    for (const auto& entry : loop.accumulators) {
      const Reducer& folds = reducer(entry.first);
      if (!folds.drifts()) continue;
      body.builder.when(is_due,
                        [&] { entry.second.assign(folds.renormalise(entry.second.read())); });
    }
  }

  void visit_element(const Loop& loop, Value line, Value column) {
    Builder& builder = body.builder;
    RowTerms& terms = *loop.terms;
    RowTerms::Values values;
    for (const auto& [term, start] : loop.kept_starts) {
      const Kept& kept = kept_.at(term);
      const Value cell = start + scratch_cell(line, column);
      if (kept.first_loop < loop.number) {
        values[term] = builder.add(Op::load, graph_[term].type, {kept.memory, cell});
      } else {
        builder.statement(Op::store, {kept.memory, cell, terms.at(term, column, values)});
      }
    }
    for (const auto& [reduction, accumulator] : loop.accumulators) {
      const std::vector<Value> element = terms.element(reduction, column, values);
      accumulator.assign(reducer(reduction).step(accumulator.read(), element));
    }
    for (const auto& [term, memory] : loop.stores) {
      const Value value = terms.at(term, column, values);
      builder.statement(Op::store, {memory, terms.position(term, column), value});
    }
  }

  void finish(RowTerms& terms, Id reduction, const State& state) {
    terms.add_fixed(reduction, reducer(reduction).finish(state, terms.divisor(reduction)));
  }

  void store_if_fixed(const RowTerms& terms, Id term) {
    if (moves(term)) return;
    const Value memory = body.result(term);
    const Value position = thread_.row_start(term);
    thread_.once([&] { body.builder.statement(Op::store, {memory, position, terms.fixed(term)}); });
  }

  const Context& context_;
  const Graph& graph_;
  const Bundle& bundle_;
  Launch& launch_;
  RowThread thread_;

  std::map<Id, Kept> kept_;
};

}  // namespace

void write_reductions(const FusionGroup& group, const CostModel& model, Plan& plan) {
  const Graph& graph = group.graph;
  bool is_ordered = false;
  for (Id term = 0; term < graph.size(); ++term)
    is_ordered |= graph[term].op == Op::reduce && graph[term].fold() == Fold::left;
  const RowSpace space(group, model,
                       is_ordered ? RowWork::Kind::ordered : RowWork::Kind::unordered);
  const Schedule schedule = model.schedule(space.work());
  const bool has_lanes = model.scratch_lanes > 0;
  const auto wide = has_lanes && !is_ordered ? interleave(group, space.largest()) : std::nullopt;
  // Long rows never count as plain loops, so that they give the same on every target.
  constexpr std::int64_t short_row = 16;
  const std::int64_t length = space.work().length();
  const ShortRows rows{.never_drift = length <= harmless_steps,
                       .are_plain_loops = !wide && schedule.subgroup <= 1 && length <= short_row};
  const Context whole(group, model, space, rows);
  const std::vector<Bundle> bundles = bundle_results(graph);

  const auto write_launch = [&](const Context& context, const Schedule& schedule,
                                const auto& write_stage) {
    KernelWriter kernel(model);
    context.space.set_extent(kernel.launch, schedule, context.cost);
    for (Id stage = 0; stage < bundles.size(); ++stage) {
      ReductionWriter writer(context, bundles[stage], schedule, kernel.launch);
      write_stage(writer, stage);
      kernel.add_stage(writer.body, stage);
    }
    plan.launches.push_back(kernel.finish());
  };
  // Each of the group's rows is `ways` of those in `cut`.
  const auto write_in_pieces = [&](const Context& cut, const Schedule& schedule,
                                   std::int64_t ways) {
    std::vector<std::map<Id, StateArrays>> pieces;
    write_launch(cut, schedule,
                 [&](ReductionWriter& writer, Id) { pieces.push_back(writer.write_pieces(plan)); });
    write_launch(whole, model.schedule(space.merging(schedule.pieces() * ways)),
                 [&](ReductionWriter& writer, Id stage) { writer.write_merge(pieces[stage]); });
  };

  if (wide) {
    const RowSpace wide_space(wide->group, {.has_rows = false}, RowWork::Kind::unordered);
    Context cut(wide->group, model, wide_space, rows);
    cut.longer_rows = wide->leftover;
    RowWork work = wide_space.work();
    work.neighbours = work.rows;
    return write_in_pieces(cut, model.schedule(work), wide->ways);
  }
  if (schedule.pieces() > 1 || schedule.chunk_width > 0) return write_in_pieces(whole, schedule, 1);
  write_launch(whole, schedule, [](ReductionWriter& writer, Id) { writer.write_whole_rows(); });
}

}  // namespace onepass::detail::inline ir
