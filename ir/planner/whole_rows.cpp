#include "ir/planner/whole_rows.hpp"

#include <algorithm>
#include <deque>
#include <ranges>

namespace onepass::detail::inline ir {
namespace {

class WholeRowWriter {
 public:
  WholeRowWriter(const Task& task, const RunsOf& runs, const Bundle& bundle, const CostModel& model)
      : task_(task),
        nest_(task.nest),
        schedule_(task.schedule),
        runs_(runs),
        bundle_(bundle),
        model_(model),
        loops_(task, runs) {
    for (const Id term : bundle.terms) {
      if (nest_.folds_rows(term) || nest_.moves(term)) last_ = std::max(last_, nest_.loop_of(term));
    }
    for (const Id term : bundle.results)
      results_[term] = task.body.result(term, can_stream(term) ? flag::write_only : 0);
    choose_kept();
  }

  void write() {
    const std::size_t depth = schedule_.where(&Axis::is_tiled).size();
    const auto visit = [&](Cursor& cursor, std::span<const TileStart> tiles) {
      if (tiles.size() < depth) return;
      for (int number = 0; number <= last_; ++number) {
        const RowLoop loop = start(number, cursor, {});
        loops_.write({&loop, 1}, nest_.group.inner, task_.box);
        finish(loop);
      }
      for (const Id term : bundle_.results) store_if_fixed(cursor, term);
    };
    task_.for_each_tile(task_.start(bundle_.terms, schedule_.prefetch), visit);
  }

  // In each iteration, loop n is n rows behind the first. Iterations before its first row leave
  // results that are then overwritten, and iterations after its last row repeat that.
  void write_pipeline() {
    Builder& builder = task_.builder;
    const std::size_t axis = schedule_.loops_over(nest_.parallel)[0];
    const Value first_row = task_.box[axis].begin;
    const Value rows = task_.box[axis].end - first_row;
    const Cursor ahead = task_.start(bundle_.terms, flag::prefetch_far);
    const Cursor behind = task_.start(bundle_.terms, 0);
    // By reduction: its results in the iterations before, from the latest back.
    std::map<Id, std::vector<Value>> history;
    for (const Id term : bundle_.terms) {
      for (int loop = nest_.loop_of(term); nest_.folds_rows(term) && loop < last_; ++loop)
        history[term].push_back(builder.variable(builder.constant(1).to(nest_.graph[term].type)));
    }

    count_up(task_.number(0), rows + task_.number(last_), 1, [&](Value turn) {
      std::deque<Cursor> cursors;
      std::vector<RowLoop> loops;
      // Later loops go first, and so read what is kept before it is overwritten.
      for (int loop = last_; loop >= 0; --loop) {
        const Value row =
            first_row + least(turn - least(task_.number(loop), turn), rows - task_.number(1));
        Cursor& cursor = cursors.emplace_front((loop == 0 ? ahead : behind).at(axis, {row, row}));
        for (const auto& [reduction, results] : history) {
          const int age = loop - nest_.loop_of(reduction) - 1;
          if (age >= 0) cursor.define(reduction, 0, builder.read(results[age]));
        }
        loops.push_back(start(loop, cursor, turn + task_.number(last_ - loop)));
      }
      loops_.write(loops, nest_.group.inner, task_.box);
      for (const RowLoop& loop : loops) finish(loop);
      for (const Id term : bundle_.results)
        store_if_fixed(cursors[std::min(nest_.loop_of(term), last_)], term);
      for (const auto& [reduction, results] : history) {
        for (std::size_t age = results.size() - 1; age > 0; --age)
          builder.assign(results[age], builder.read(results[age - 1]));
        builder.assign(results[0], cursors[nest_.loop_of(reduction)].value(reduction));
      }
    });
  }

 private:
  struct Kept {
    int first_loop;
    int last_loop;
    Value memory;
  };

  /// Whole vectors of a dense result lie on their own boundaries.
  [[nodiscard]] bool can_stream(Id term) const {
    const std::vector<std::size_t> axes = schedule_.loops_over(nest_.group.inner);
    if (!nest_.moves(term) || nest_.graph[term].op == Op::store || axes.empty()) return false;
    const Axis& axis = schedule_.axes[axes.back()];
    return schedule_.subgroup > 1 && axis.step.lanes == schedule_.subgroup &&
           axis.stride_in(nest_.strides(term)) == 1 && axis.extent % axis.step.lanes == 0;
  }

  /// A costly value is kept if a later loop needs it, and this one computes it anyway.
  void choose_kept() {
    const bool has_tiles = std::ranges::any_of(schedule_.axes, [](const Axis& axis) {
      return axis.kind == Axis::Kind::parallel && axis.step.size() > 1;
    });
    if (model_.scratch_lanes == 0 || has_tiles || schedule_.loops_over(nest_.group.inner).empty())
      return;
    // By term: the first and the last loop that need it.
    std::map<Id, std::pair<int, int>> needs;
    const auto need = [&](Id term, int first, int last) {
      auto& known = needs.try_emplace(term, first, last).first->second;
      known = {std::min(known.first, first), std::max(known.second, last)};
    };
    for (const Id term : bundle_.results) need(term, nest_.loop_of(term), nest_.loop_of(term));
    for (const Id term : bundle_.terms | std::views::reverse) {
      auto [first, last] = needs.at(term);
      if (nest_.folds_rows(term)) first = last = nest_.loop_of(term);
      if (first < last && (nest_.varies(term) & ~nest_.parallel) == nest_.group.inner &&
          nest_.graph[term].operand_count > 0 && nest_.cost(term) >= tuning::least_kept_cost) {
        const Size rows = schedule_.subgroup == 0  ? model_.scratch_lanes
                          : schedule_.is_pipelined ? last - first
                                                   : 1;
        kept_[term] = {first, last,
                       task_.body.reserve_scratch(nest_.graph[term].type,
                                                  nest_.count(nest_.group.inner) * rows)};
        last = first;
      }
      for (const Id operand : nest_.graph.operands(term)) need(operand, first, last);
    }
  }

  /// The cell of an element in a kept row.
  [[nodiscard]] Value kept_cell(const Cursor& cursor, Cursor::Copy copy) const {
    Sizes strides = Sizes::zeros(nest_.group.shape.size());
    Size stride = 1;
    for (const Axis& axis : schedule_.axes | std::views::reverse) {
      if (axis.kind != Axis::Kind::folded) continue;
      for (const auto [last, extent] : axis.dimensions | std::views::reverse)
        strides[last] = std::exchange(stride, stride * extent);
    }
    const Value cell = cursor.position(strides, no_id, copy);
    if (schedule_.subgroup > 0) return cell;
    return cell * task_.number(model_.scratch_lanes) +
           task_.builder.add(Op::lane, DType::int64, {});
  }

  /// In a pipeline, `turn` goes up by one from row to row.
  RowLoop start(int number, Cursor& cursor, Value turn) {
    RowLoop loop{&cursor};
    const std::size_t copies = cursor.copies(nest_.parallel).size();
    for (const Id term : bundle_.terms) {
      if (nest_.folds_rows(term) && nest_.loop_of(term) == number)
        loop.reductions[term] = &states_.emplace_back(task_, runs_.at(term).reducer(), copies);
    }
    for (const auto& [term, memory] : results_) {
      if (nest_.moves(term) && nest_.loop_of(term) == number) loop.stores[term] = memory;
    }
    // A pipeline may have several rows of a kept value under way.
    for (const auto& [term, kept] : kept_) {
      if (number < kept.first_loop || number > kept.last_loop) continue;
      const Value first = turn ? turn % turn.like(kept.last_loop - kept.first_loop) *
                                     task_.body.argument(nest_.count(nest_.group.inner))
                               : task_.number(0);
      const auto cell = [this, first](const Cursor& at, Cursor::Copy copy) {
        return first + kept_cell(at, copy);
      };
      loop.kept.push_back({term, kept.memory, cell, number == kept.first_loop});
    }
    return loop;
  }

  void finish(const RowLoop& loop) const {
    const std::vector<Cursor::Copy> copies = loop.cursor->copies(nest_.parallel);
    for (const auto& [reduction, states] : loop.reductions) {
      for (std::size_t i = 0; i < copies.size(); ++i)
        loops_.finish(*loop.cursor, reduction, copies[i],
                      loops_.combine(reduction, states->read(i)));
    }
  }

  void store_if_fixed(Cursor& cursor, Id term) const {
    if (!nest_.moves(term)) loops_.store_result(cursor, term, results_.at(term));
  }

  const Task& task_;
  const Nest& nest_;
  const Schedule& schedule_;
  const RunsOf& runs_;
  const Bundle& bundle_;
  const CostModel& model_;
  RowLoopWriter loops_;
  /// The number of the last loop over a row.
  int last_ = 0;
  std::map<Id, Value> results_;
  std::map<Id, Kept> kept_;
  std::deque<TileStates> states_;
};

}  // namespace

void write_whole_rows(const Task& task, const RunsOf& runs, const Bundle& bundle,
                      const CostModel& model) {
  WholeRowWriter writer(task, runs, bundle, model);
  task.schedule.is_pipelined ? writer.write_pipeline() : writer.write();
}

}  // namespace onepass::detail::inline ir
