#include "ir/planner/reductions.hpp"

#include "ir/planner/factoring.hpp"
#include "ir/planner/packs.hpp"
#include "ir/planner/scheduler.hpp"
#include "ir/planner/whole_rows.hpp"

namespace onepass::detail::inline ir {
namespace {

/// By reduction.
using PieceStates = std::map<Id, StateArrays>;

/// Writes a task that goes over its part of each row once, block by block and tile by tile.
class TileWriter {
 public:
  /// Takes the finished states of a cursor's copies, by reduction.
  using Finish = std::function<void(Cursor&, const std::map<Id, std::vector<State>>&)>;

  TileWriter(const Task& task, const RunsOf& runs, const Bundle& bundle)
      : task_(task),
        nest_(task.nest),
        schedule_(task.schedule),
        runs_(runs),
        bundle_(bundle),
        loops_(task, runs),
        start_(task.start(bundle.terms, schedule_.prefetch)) {
    for (const Id term : bundle.terms) {
      if (nest_.folds_rows(term)) reductions_.push_back(term);
    }
  }

  void write_results() {
    std::map<Id, Value> results;
    for (const Id term : bundle_.results) {
      if (!nest_.moves(term)) results[term] = task_.body.result(term);
    }
    walk([&](Cursor& cursor, const std::map<Id, std::vector<State>>& states) {
      const std::vector<Cursor::Copy> copies = cursor.copies(nest_.parallel);
      for (const auto& [reduction, all] : states) {
        for (std::size_t i = 0; i < all.size(); ++i)
          loops_.finish(cursor, reduction, copies[i], all[i]);
      }
      for (const auto& [term, memory] : results) loops_.store_result(cursor, term, memory);
    });
  }

  /// `longer_rows` is as in `Factoring`.
  PieceStates write_pieces(DraftPlan& plan, std::optional<Size> longer_rows) {
    longer_rows_ = longer_rows;
    PieceStates arrays;
    std::map<Id, std::vector<Value>> memories;
    for (const Id term : reductions_) {
      const StateArrays states(runs_.at(term).reducer(),
                               schedule_.pieces() * nest_.count(nest_.parallel), plan);
      memories[term] = arrays.emplace(term, states).first->second.to_write(task_.body);
    }
    walk([&](Cursor& cursor, const std::map<Id, std::vector<State>>& states) {
      const std::vector<Cursor::Copy> copies = cursor.copies(nest_.parallel);
      for (const auto& entry : states) {
        for (std::size_t i = 0; i < copies.size(); ++i) {
          const Value cell = piece_cell(task_, cursor, task_.piece, copies[i]);
          task_.once(cursor, [&] { store_state(entry.second[i], memories[entry.first], cell); });
        }
      }
    });
    return arrays;
  }

  /// The schedule's one folded axis counts the pieces.
  void write_merge(const PieceStates& pieces) {
    const std::size_t axis = schedule_.loops_over(nest_.group.inner)[0];
    for (const auto& [reduction, arrays] : pieces) {
      loops_.finish(
          start_, reduction, 0,
          merge_pieces(task_, start_, runs_.at(reduction).reducer(), arrays.to_read(task_.body),
                       schedule_.axes[axis].step, task_.box[axis].end));
    }
    for (const Id term : bundle_.results) {
      if (!nest_.moves(term)) loops_.store_result(start_, term, task_.body.result(term));
    }
  }

 private:
  void declare_states() {
    for (const Id term : reductions_) {
      const Reducer& reducer = runs_.at(term).reducer();
      states_.emplace(term, schedule_.spills_states
                                ? TileStates::spilled(task_, reducer)
                                : TileStates(task_, reducer, schedule_.copies()));
    }
  }

  void walk(const Finish& finish) {
    PackWriter packs(task_, loops_, start_, bundle_.terms);
    RowLoop loop{};
    for (const Id term : bundle_.results) {
      if (!nest_.moves(term)) continue;
      const Value memory = task_.body.result(term);
      if (!packs.take_store(term, memory)) loop.stores[term] = memory;
    }
    const bool outlive_tile = schedule_.has_blocks() || schedule_.spills_states;
    if (outlive_tile) declare_states();
    const std::size_t depth = schedule_.where(&Axis::is_tiled).size();
    task_.for_each_block([&](const Block& block) {
      task_.for_each_tile(start_, [&](Cursor& cursor, std::span<const TileStart> tiles) {
        packs.fill(cursor, block, tiles);
        if (tiles.size() < depth) return;
        if (!outlive_tile) declare_states();
        loop.cursor = &cursor;
        for (auto& [reduction, states] : states_) {
          states.enter(block, tiles);
          loop.reductions[reduction] = &states;
        }
        loops_.write({&loop, 1}, nest_.group.inner, block.box);
        task_.when(block.is_last, [&] {
          if (longer_rows_) take_last_element(loop, *longer_rows_);
          schedule_.spills_states ? finish_spilled(start_, tiles, 0, task_.number(0), finish)
                                  : finish_tile(cursor, finish);
        });
      });
    });
  }

  void take_last_element(RowLoop loop, Size longer_rows) const {
    const std::size_t axis = schedule_.loops_over(nest_.group.inner)[0];
    Box box = task_.box;
    const Value end = box[axis].end;
    box[axis] = {end, end + task_.number(1), end};
    Cursor cursor = *loop.cursor;
    loop.cursor = &cursor;
    const Value is_longer =
        cursor.position(nest_.cells(), no_id) < task_.body.argument(longer_rows);
    task_.builder.when(is_longer & (end == task_.body.argument(schedule_.axes[axis].extent)),
                       [&] { loops_.write({&loop, 1}, nest_.group.inner, box); });
  }

  void finish_tile(Cursor cursor, const Finish& finish) const {
    const std::size_t count = cursor.copies(nest_.parallel).size();
    std::map<Id, std::vector<State>> finished;
    for (const auto& [reduction, states] : states_) {
      for (std::size_t i = 0; i < count; ++i)
        finished[reduction].push_back(loops_.combine(reduction, states.read(i)));
    }
    finish(cursor, finished);
  }

  /// Finishes a tile with loops in place of its unrolled copies, which keeps the code short.
  /// `copy` numbers the copies along the `depth` tiled axes that the cursor has bound.
  void finish_spilled(Cursor cursor, std::span<const TileStart> tiles, std::size_t depth,
                      Value copy, const Finish& finish) const {
    const std::vector<std::size_t> axes = schedule_.where(&Axis::is_tiled);
    if (depth < axes.size()) {
      const Step& step = schedule_.axes[axes[depth]].step;
      const auto descend = [&](Value number) {
        const Value first = tiles[depth].first + number * task_.number(step.lanes);
        const Indices indices = task_.bind({1, step.lanes, step.lane_stride}, first, first);
        finish_spilled(cursor.at(axes[depth], indices), tiles, depth + 1,
                       copy * task_.number(step.unroll) + number, finish);
      };
      if (step.unroll == 1) return descend(task_.number(0));
      return count_up(task_.number(0), task_.number(step.unroll), 1, descend);
    }
    // The fully unrolled axes were bound first, so they are the slowest in the order of the copies.
    std::int64_t in_tile = 1;
    for (const std::size_t axis : axes) in_tile *= schedule_.axes[axis].step.unroll;
    const std::int64_t count = std::ssize(cursor.copies(nest_.parallel));
    std::map<Id, std::vector<State>> finished;
    for (const auto& [reduction, states] : states_) {
      for (std::int64_t i = 0; i < count; ++i) {
        finished[reduction].push_back(
            loops_.combine(reduction, states.read(copy + task_.number(i * in_tile))));
      }
    }
    finish(cursor, finished);
  }

  const Task& task_;
  const Nest& nest_;
  const Schedule& schedule_;
  const RunsOf& runs_;
  const Bundle& bundle_;
  RowLoopWriter loops_;
  Cursor start_;
  std::vector<Id> reductions_;
  std::map<Id, TileStates> states_;
  std::optional<Size> longer_rows_;
};

}  // namespace

void write_reductions(const FusionGroup& group, const CostModel& model, DraftPlan& plan) {
  const Nest whole(group);
  const std::optional<Factoring> factoring = factor(whole, model);
  const Nest nest = factoring ? Nest(factoring->group, factoring->cells) : whole;
  const Schedule schedule = choose_schedule(nest, model, factoring && factoring->longer_rows);
  RunsOf runs;
  for (Id term = 0; term < group.graph.size(); ++term) {
    if (group.graph[term].op != Op::reduce) continue;
    runs.try_emplace(term, nest, schedule, model, term, factoring && !nest.is_nested(term));
  }
  const std::vector<Bundle> bundles = bundle_results(group.graph);
  const auto stages = static_cast<Id>(bundles.size());

  if (!factoring && schedule.pieces() == 1) {
    return write_nest(nest, schedule, model, stages, plan, [&](const Task& task, Id stage) {
      if (group.broadcasts_back) return write_whole_rows(task, runs, bundles[stage], model);
      TileWriter(task, runs, bundles[stage]).write_results();
    });
  }
  std::vector<PieceStates> pieces;
  write_nest(nest, schedule, model, stages, plan, [&](const Task& task, Id stage) {
    pieces.push_back(TileWriter(task, runs, bundles[stage])
                         .write_pieces(plan, factoring ? factoring->longer_rows : std::nullopt));
  });
  const Size count = schedule.pieces() * (factoring ? factoring->ways : 1);
  write_nest(whole, schedule_merge(whole, model, count), model, stages, plan,
             [&](const Task& task, Id stage) {
               TileWriter(task, runs, bundles[stage]).write_merge(pieces[stage]);
             });
}

}  // namespace onepass::detail::inline ir
