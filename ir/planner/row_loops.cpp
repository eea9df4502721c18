#include "ir/planner/row_loops.hpp"

#include <algorithm>
#include <ranges>

namespace onepass::detail::inline ir {

/// The terms that the loop computes for each element.
std::vector<Id> RowLoopWriter::roots(const RowLoop& loop) const {
  std::vector<Id> terms;
  for (const auto& [reduction, states] : loop.reductions) {
    const std::span<const Id> operands = nest_.graph.operands(reduction);
    terms.insert(terms.end(), operands.begin(), operands.end());
  }
  for (const auto& [term, memory] : loop.stores) terms.push_back(term);
  for (const RowLoop::Kept& kept : loop.kept) {
    if (kept.is_written) terms.push_back(kept.term);
  }
  return terms;
}

/// By axis: the indices of one run, or 0 if a run takes them all.
Sizes RowLoopWriter::run_sizes(std::span<const RowLoop> loops, AxisSet axes) const {
  const Schedule& schedule = task_.schedule;
  Sizes sizes = Sizes::zeros(schedule.axes.size());
  Size steps = INT64_MAX;
  for (const RowLoop& loop : loops) {
    for (const auto& [reduction, states] : loop.reductions) {
      if (runs_.at(reduction).length() > 0) steps = smaller(steps, runs_.at(reduction).length());
    }
  }
  if (steps == INT64_MAX) return sizes;
  for (const Axis& axis : schedule.axes) {
    if ((axis.covers & axes) != 0 && axis.is_unrolled()) steps /= axis.extent;
  }
  const std::vector<std::size_t> looped = schedule.loops_over(axes);
  for (const std::size_t each : looped | std::views::reverse) {
    const Axis& axis = schedule.axes[each];
    if (axis.span() > steps) {
      const Size trips = ceil_divide(axis.span(), axis.step.size());
      sizes[each] = fit_box({trips}, steps / axis.step.unroll)[0] * axis.step.size();
    }
    steps /= axis.span();
  }
  return sizes;
}

/// Computes what the loops inside the cursor's place do not change.
void RowLoopWriter::hoist(Cursor& cursor, const RowLoop& loop) const {
  const std::vector<Id> terms = roots(loop);
  prepare(cursor, terms);
  const auto is_kept = [&](Id term) {
    return std::ranges::any_of(loop.kept, [&](const RowLoop::Kept& kept) {
      return kept.term == term && !kept.is_written;
    });
  };
  for (const Id term : nest_.needed(terms, [&](Id id) { return cursor.has(id) || is_kept(id); })) {
    if (cursor.reaches(term)) {
      for (const Cursor::Copy copy : cursor.copies(nest_.varies(term))) cursor.value(term, copy);
    } else if (nest_.graph[term].operand_count == 0 || loop.stores.contains(term)) {
      static_cast<void>(cursor.position(term));
    }
  }
}

void RowLoopWriter::step(Cursor& cursor, const RowLoop& loop,
                         const Accumulators& accumulators) const {
  for (const RowLoop::Kept& kept : loop.kept) {
    if (kept.is_written) continue;
    for (const Cursor::Copy copy : cursor.copies(nest_.varies(kept.term))) {
      const Value cell = kept.cell(cursor, copy);
      cursor.define(kept.term, copy, load_state({&kept.memory, 1}, cell)[0]);
    }
  }
  prepare(cursor, roots(loop));
  for (const RowLoop::Kept& kept : loop.kept) {
    if (!kept.is_written) continue;
    store(cursor, kept.term, nest_.varies(kept.term), kept.memory,
          [&](Cursor::Copy copy) { return kept.cell(cursor, copy); });
  }

  // All reductions take one copy before any takes the next, so that its values die soon.
  AxisSet axes = 0;
  const auto axes_of = [&](Id fold) { return nest_.varies(fold) | nest_.group.terms[fold].folded; };
  AxisSet outer = 0;
  for (const auto& [reduction, states] : loop.reductions) {
    axes |= axes_of(reduction);
    outer |= nest_.varies(reduction) & nest_.group.inner;
  }
  // A tile has registers to hold what its lanes read, but not what each of its lines reads. So the
  // lines come one after another, also where they lie along the row of an outer reduction.
  std::vector<Cursor::Copy> copies;
  for (const Cursor::Copy line : cursor.copies(outer)) {
    for (const Cursor::Copy copy : cursor.copies(axes & ~outer)) copies.push_back(line + copy);
  }
  for (const Cursor::Copy copy : copies) {
    for (const auto& [reduction, states] : loop.reductions) {
      const std::vector<Value> element = cursor.operands(reduction, copy);
      const Accumulator& run =
          accumulators.at({reduction, cursor.along(nest_.varies(reduction), copy)});
      run.assign(runs_.at(reduction).step(run.read(), element));
    }
  }
  for (const auto& [term, memory] : loop.stores) store_result(cursor, term, memory);
}

void RowLoopWriter::write(std::span<const RowLoop> loops, AxisSet axes, const Box& box) const {
  const std::vector<std::size_t> looped = task_.schedule.loops_over(axes);
  std::vector<Accumulators> accumulators(loops.size());
  const auto for_each_state = [&](const auto& visit) {
    for (std::size_t i = 0; i < loops.size(); ++i) {
      for (const auto& [reduction, states] : loops[i].reductions) {
        std::size_t number = 0;
        for (const Cursor::Copy copy : loops[i].cursor->copies(nest_.varies(reduction)))
          visit(accumulators[i], std::pair(reduction, copy), *states, number++);
      }
    }
  };

  using Cursors = std::vector<Cursor>;
  const std::function<void(const Box&, std::size_t, Cursors)> descend =
      [&](const Box& run, std::size_t depth, Cursors cursors) {
        for (std::size_t i = 0; i < loops.size(); ++i) {
          if (depth == looped.size()) step(cursors[i], loops[i], accumulators[i]);
          if (depth < looped.size() && depth > 0) hoist(cursors[i], loops[i]);
        }
        if (depth == looped.size()) return;
        const std::size_t axis = looped[depth];
        task_.for_each_step(task_.schedule.axes[axis].step, run[axis], [&](const Indices& indices) {
          Cursors inside;
          for (const Cursor& cursor : cursors) inside.push_back(cursor.at(axis, indices));
          descend(run, depth + 1, std::move(inside));
        });
      };

  Cursors outside;
  for (const RowLoop& loop : loops) {
    if (!looped.empty()) hoist(*loop.cursor, loop);
    outside.push_back(*loop.cursor);
  }
  task_.for_each_part(box, run_sizes(loops, axes), [&](const Box& run) {
    for_each_state([&](Accumulators& all, auto key, const TileStates& states, std::size_t number) {
      all.try_emplace(key, runs_.at(key.first).begin(states.read(number)));
    });
    descend(run, 0, outside);
    for_each_state([&](Accumulators& all, auto key, const TileStates& states, std::size_t number) {
      states.write(number, runs_.at(key.first).end(states.read(number), all.at(key).read()));
    });
  });
}

void RowLoopWriter::prepare(Cursor& cursor, std::span<const Id> terms) const {
  if (std::ranges::none_of(nest_.group.terms, &Term::is_nested)) return;
  for (const Id term : nest_.needed(terms, [&](Id id) { return cursor.has(id); })) {
    if (!nest_.is_nested(term) || cursor.has(term) || !cursor.reaches(term)) continue;
    const std::vector<Cursor::Copy> copies = cursor.copies(nest_.varies(term));
    TileStates states(task_, runs_.at(term).reducer(), copies.size());
    write(std::array{RowLoop{&cursor, {{term, &states}}}}, nest_.group.terms[term].folded,
          task_.box);
    for (std::size_t i = 0; i < copies.size(); ++i)
      finish(cursor, term, copies[i], combine(term, states.read(i)));
  }
}

State RowLoopWriter::combine(Id reduction, const State& state) const {
  int lane_bits = 0;
  for (const std::size_t axis : task_.schedule.loops_over(nest_.group.terms[reduction].folded))
    lane_bits |= task_.schedule.axes[axis].step.lane_bits();
  return task_.combine(runs_.at(reduction).reducer(), state, lane_bits);
}

void RowLoopWriter::finish(Cursor& cursor, Id reduction, Cursor::Copy copy,
                           const State& state) const {
  const Value divisor = divides(nest_.graph[reduction].fold())
                            ? cursor.value(nest_.graph.operands(reduction)[1])
                            : Value{};
  cursor.define(reduction, copy, runs_.at(reduction).reducer().finish(state, divisor));
}

void RowLoopWriter::store(Cursor& cursor, Id term, AxisSet varies, Value memory,
                          const std::function<Value(Cursor::Copy)>& place) const {
  for (const Cursor::Copy copy : cursor.copies(varies)) {
    const Value value = cursor.value(term, copy);
    const Value position = place(copy);
    task_.once(cursor, [&] { task_.builder.statement(Op::store, {memory, position, value}); });
  }
}

void RowLoopWriter::store_result(Cursor& cursor, Id term, Value memory) const {
  prepare(cursor, std::array{term});
  store(cursor, term, moving_axes(nest_.strides(term)), memory,
        [&](Cursor::Copy copy) { return cursor.position(term, copy); });
}

}  // namespace onepass::detail::inline ir
