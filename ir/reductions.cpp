// A body goes over its row once for each level of reductions that depend on each other: a softmax
// finds the maximum, then the sum, and then stores the quotients.
#include "ir/reductions.hpp"

#include <algorithm>
#include <ranges>
#include <set>

#include "ir/estimates.hpp"
#include "ir/row_terms.hpp"

namespace onepass::detail {
namespace {

/// Stored terms that one stage computes, and all that they need.
struct Bundle {
  std::vector<Id> results;
  std::set<Id> terms;
};

std::set<Id> needed_for(const Graph& graph, Id result) {
  std::set<Id> terms;
  for (std::vector<Id> stack{result}; !stack.empty();) {
    const Id term = stack.back();
    stack.pop_back();
    if (terms.insert(term).second)
      stack.insert(stack.end(), graph.operands(term).begin(), graph.operands(term).end());
  }
  return terms;
}

/// Results share a stage if they share work or an input, as long as its loops stay small.
std::vector<Bundle> bundle_results(const Graph& graph) {
  constexpr std::ptrdiff_t max_streams = 12;
  constexpr std::ptrdiff_t max_reductions = 8;
  const auto fits = [&](const std::set<Id>& all, const std::set<Id>& a, const std::set<Id>& b) {
    const auto within = [&](Op op, std::ptrdiff_t limit) {
      const auto count = [&](const std::set<Id>& terms) {
        return std::ranges::count(terms, op, [&](Id term) { return graph[term].op; });
      };
      return count(all) <= std::max({limit, count(a), count(b)});
    };
    return within(Op::buffer, max_streams) && within(Op::reduce, max_reductions);
  };

  std::vector<Bundle> bundles;
  std::vector<std::size_t> last_bundle(graph.size(), SIZE_MAX);
  for (Id result = 0; result < graph.size(); ++result) {
    if (!graph[result].is(role::output)) continue;
    const std::set<Id> terms = needed_for(graph, result);
    std::size_t home = bundles.size();
    for (const Id term : terms | std::views::reverse) {
      if (last_bundle[term] == SIZE_MAX || graph[term].op == Op::parameter) continue;
      std::set<Id> all = bundles[last_bundle[term]].terms;
      all.insert(terms.begin(), terms.end());
      if (fits(all, terms, bundles[last_bundle[term]].terms)) home = last_bundle[term];
      break;
    }
    if (home == bundles.size()) bundles.emplace_back();
    bundles[home].results.push_back(result);
    bundles[home].terms.insert(terms.begin(), terms.end());
    for (const Id term : terms) last_bundle[term] = home;
  }
  return bundles;
}

/// What the launches of a pass have in common.
struct Context {
  Context(const Pass& pass, const CostModel& model, const RowSpace& space)
      : pass(pass),
        model(model),
        space(space),
        loops(pass.graph.size(), 0),
        costs(loops.size(), 0) {
    const Graph& graph = pass.graph;
    for (Id term = 0; term < graph.size(); ++term) {
      const bool is_reduction = graph[term].op == Op::reduce;
      for (const Id operand : graph.operands(term)) {
        const bool is_folded = graph[operand].op == Op::reduce;
        loops[term] = std::max(loops[term], loops[operand] + (is_folded ? 1 : 0));
        if (!is_folded) costs[term] += costs[operand];
      }
      if (moves_along(pass, term) || is_reduction) cost += own_cost(graph, term);
      costs[term] = std::min<std::int64_t>(costs[term] + own_cost(graph, term), INT32_MAX);
      if (is_reduction) reducers[term] = reducer_for(graph, term);
    }
  }

  const Pass& pass;
  const CostModel& model;
  const RowSpace& space;
  /// By term: the first loop in which its operands are known, and what it costs there.
  std::vector<int> loops;
  std::vector<std::int64_t> costs;
  /// Of all the work on one element.
  std::int64_t cost = 0;
  std::map<Id, std::unique_ptr<Reducer>> reducers;
};

class ReductionWriter {
 public:
  ReductionWriter(const Context& context, const Bundle& bundle, const Schedule& schedule,
                  Launch& launch)
      : body(context.pass, launch),
        context_(context),
        graph_(context.pass.graph),
        bundle_(bundle),
        launch_(launch),
        thread_(body, context.space, schedule),
        terms_(thread_, std::vector(bundle.terms.begin(), bundle.terms.end())) {}

  BodyWriter body;

  void write_whole_rows() {
    int last_loop = 0;
    for (const Id term : bundle_.terms) last_loop = std::max(last_loop, context_.loops[term]);
    choose_kept();
    for (int loop = 0; loop <= last_loop; ++loop) {
      std::map<Id, State> states;
      for (const Id reduction : reductions_in(loop))
        states[reduction] = reducer(reduction).identity(body.builder);
      run_loop(loop, states);
      for (const auto& [reduction, state] : states) finish(reduction, state);
    }
    store_row_results();
  }

  std::map<Id, StateArrays> write_pieces(Plan& plan) {
    const std::int64_t cells = thread_.schedule.pieces() * context_.space.work().rows;
    std::map<Id, StateArrays> arrays;
    std::map<Id, std::vector<Value>> memories;
    std::map<Id, State> states;
    for (const Id reduction : reductions_in(0)) {
      const Reducer& folds = reducer(reduction);
      memories[reduction] =
          arrays.try_emplace(reduction, folds, cells, plan).first->second.to_write(body);
      states[reduction] = thread_.resume(folds.identity(body.builder), memories[reduction]);
    }
    run_loop(0, states);
    for (const auto& [reduction, state] : states) thread_.save(state, memories[reduction]);
    return arrays;
  }

  void write_merge(const std::map<Id, StateArrays>& pieces) {
    for (const auto& [reduction, arrays] : pieces) {
      finish(reduction,
             thread_.merge_pieces(reducer(reduction), arrays.to_read(body), thread_.end));
    }
    store_row_results();
  }

 private:
  /// A value that waits in scratch memory for a later loop.
  struct Kept {
    int loop;
    Value memory;
  };

  [[nodiscard]] const Reducer& reducer(Id term) const { return *context_.reducers.at(term); }
  [[nodiscard]] bool moves(Id term) const { return moves_along(context_.pass, term); }

  [[nodiscard]] std::vector<Id> reductions_in(int loop) const {
    std::vector<Id> found;
    for (const Id term : bundle_.terms) {
      if (graph_[term].op == Op::reduce && context_.loops[term] == loop) found.push_back(term);
    }
    return found;
  }

  [[nodiscard]] std::vector<Id> stores_in(int loop) const {
    std::vector<Id> found = bundle_.results;
    std::erase_if(found, [&](Id term) { return !moves(term) || context_.loops[term] != loop; });
    return found;
  }

  /// A costly value is kept if a later loop needs it, and this one computes it anyway.
  void choose_kept() {
    constexpr std::int64_t least_cost = 12;
    if (context_.model.scratch_lanes == 0) return;
    std::map<Id, int> first_loop;
    std::map<Id, int> last_loop;
    const auto need = [&](Id term, int first, int last) {
      int& known = first_loop.try_emplace(term, first).first->second;
      known = std::min(known, first);
      last_loop[term] = std::max(last_loop[term], last);
    };
    for (const Id term : bundle_.results) need(term, context_.loops[term], context_.loops[term]);
    for (const Id term : bundle_.terms | std::views::reverse) {
      const bool is_reduction = graph_[term].op == Op::reduce;
      const int first = is_reduction ? context_.loops[term] : first_loop.at(term);
      int last = is_reduction ? first : last_loop.at(term);
      if (!is_reduction && first < last && moves(term) && graph_[term].operand_count > 0 &&
          context_.costs[term] >= least_cost) {
        kept_[term] = {first, body.scratch(graph_[term].type, static_cast<Id>(kept_.size()))};
        last = first;
      }
      for (const Id operand : graph_.operands(term)) need(operand, first, last);
    }
    const std::int64_t sharers = thread_.schedule.team == 0 ? context_.model.scratch_lanes : 1;
    launch_.scratch_length = context_.space.work().length() * sharers;
  }

  Value scratch_cell(Value line, Value column) {
    const Schedule& schedule = thread_.schedule;
    if (schedule.lines > 1) column = line * thread_.end + column;
    if (schedule.team > 0) return column;
    return column * body.builder.constant(context_.model.scratch_lanes) +
           body.builder.add(Op::lane, DType::int64, {});
  }

  /// Whole vectors of a dense result lie on their own boundaries.
  [[nodiscard]] bool can_stream(Id term) const {
    const Schedule& schedule = thread_.schedule;
    const Layout& layout = context_.pass.terms[term].access.first;
    const Shape along = select_axes(layout.strides, *context_.pass.inner);
    return schedule.team > 1 && graph_[term].op != Op::store &&
           context_.space.along().last_stride(along) == 1 && schedule.width % schedule.team == 0;
  }

  /// Takes the states on through the thread's part of the row, and then through its team.
  void run_loop(int loop, std::map<Id, State>& states) {
    std::map<Id, Value> stores;
    for (const Id term : stores_in(loop)) {
      terms_.track(term);
      stores[term] = body.result(term, can_stream(term) ? flag::write_only : 0);
    }
    if (states.empty() && stores.empty()) return;
    std::map<Id, Accumulator> accumulators;
    for (const auto& [reduction, state] : states) accumulators.try_emplace(reduction, state);

    constexpr std::int64_t heavy = 64;
    const int unroll = context_.cost > heavy ? 1 : thread_.schedule.unroll;
    thread_.for_each_line([&](Value line) {
      terms_.start_line(line);
      const auto visit = [&](std::span<const Value> columns, Value is_due) {
        settle(accumulators, is_due);
        for (const Value column : columns) visit_element(loop, line, column, accumulators, stores);
      };
      thread_.for_each_column(thread_.begin, thread_.end, unroll, visit);
    });
    for (auto& [reduction, state] : states)
      state = thread_.combine(reducer(reduction), accumulators.at(reduction).read());
  }

  void settle(const std::map<Id, Accumulator>& accumulators, Value is_due) {
    constexpr std::int64_t harmless_steps = 32;
    if (context_.space.work().length() <= harmless_steps) return;
    for (const auto& [reduction, accumulator] : accumulators) {
      const Reducer& folds = reducer(reduction);
      const Accumulator& state = accumulator;
      if (folds.drifts())
        body.builder.when(is_due, [&] { state.assign(folds.settle(state.read())); });
    }
  }

  void visit_element(int loop, Value line, Value column,
                     const std::map<Id, Accumulator>& accumulators,
                     const std::map<Id, Value>& stores) {
    Builder& builder = body.builder;
    RowTerms::Values values;
    for (const auto& [term, kept] : kept_) {
      if (kept.loop > loop) continue;
      const Value cell = scratch_cell(line, column);
      if (kept.loop < loop) {
        values[term] = builder.add(Op::load, graph_[term].type, {kept.memory, cell});
      } else {
        builder.statement(Op::store, {kept.memory, cell, terms_.at(term, column, values)});
      }
    }
    for (const auto& [reduction, accumulator] : accumulators) {
      const std::vector<Value> element = terms_.element(reduction, column, values);
      accumulator.assign(reducer(reduction).step(accumulator.read(), element));
    }
    for (const auto& [term, memory] : stores) {
      const Value value = terms_.at(term, column, values);
      builder.statement(Op::store, {memory, terms_.position(term, column), value});
    }
  }

  void finish(Id reduction, const State& state) {
    const Value divisor =
        divides(graph_[reduction].fold()) ? terms_.fixed(graph_.operands(reduction)[1]) : Value{};
    terms_.add_fixed(reduction, reducer(reduction).finish(state, divisor));
  }

  void store_row_results() {
    for (const Id term : bundle_.results) {
      if (moves(term)) continue;
      const Value memory = body.result(term);
      const Value position = thread_.row_start(term);
      thread_.once(
          [&] { body.builder.statement(Op::store, {memory, position, terms_.fixed(term)}); });
    }
  }

  const Context& context_;
  const Graph& graph_;
  const Bundle& bundle_;
  Launch& launch_;
  RowThread thread_;
  RowTerms terms_;
  std::map<Id, Kept> kept_;
};

}  // namespace

void write_reductions(const Pass& pass, const CostModel& model, Plan& plan) {
  const Graph& graph = pass.graph;
  bool is_ordered = false;
  for (Id term = 0; term < graph.size(); ++term)
    is_ordered |= graph[term].op == Op::reduce && graph[term].fold() == Fold::left;
  const RowSpace space(pass, model, is_ordered ? RowWork::Kind::ordered : RowWork::Kind::unordered);
  const Context context(pass, model, space);
  const std::vector<Bundle> bundles = bundle_results(graph);

  const auto write_launch = [&](const Schedule& schedule, const auto& write_stage) {
    KernelWriter kernel(model);
    space.set_extent(kernel.launch, schedule, context.cost);
    for (Id stage = 0; stage < bundles.size(); ++stage) {
      ReductionWriter writer(context, bundles[stage], schedule, kernel.launch);
      write_stage(writer, stage);
      kernel.add_stage(writer.body, stage);
    }
    plan.launches.push_back(kernel.finish());
  };

  const Schedule schedule = model.schedule(space.work());
  if (schedule.pieces() == 1 && schedule.round_width == 0)
    return write_launch(schedule, [](ReductionWriter& writer, Id) { writer.write_whole_rows(); });
  std::vector<std::map<Id, StateArrays>> pieces;
  write_launch(schedule,
               [&](ReductionWriter& writer, Id) { pieces.push_back(writer.write_pieces(plan)); });
  write_launch(model.schedule(space.pieces_of(schedule)),
               [&](ReductionWriter& writer, Id stage) { writer.write_merge(pieces[stage]); });
}

}  // namespace onepass::detail
