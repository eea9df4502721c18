#include "ir/planner/nesting.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "ir/planner/operand_layouts.hpp"

namespace onepass::detail::inline ir {
namespace {

bool is_broadcast_back(const DraftGroup& group, const DraftTerm& reduction) {
  return reduction.depth > 0 || (!group.inner && group.invariant(reduction) != 0);
}

AxisSet moves_along(const DraftTerm& term) { return moving_axes(term.access.first.strides); }

/// The axes of the nested reductions that lie around the term.
AxisSet nested_around(const DraftGroup& group, const DraftTerm& term) {
  AxisSet axes = moves_along(term) & group.nested;
  // Outer reductions come first in a draft, so this goes outwards.
  for (auto other = group.terms.rbegin(); axes != 0 && other != group.terms.rend(); ++other) {
    if ((other->folded & axes) != 0) axes |= other->folded | (moves_along(*other) & group.nested);
  }
  return axes;
}

/// The parallel axes along which the term is reused because they are short, and so unrolled.
AxisSet unrolled_for(const DraftGroup& group, const DraftTerm& term) {
  AxisSet axes = 0;
  for (std::size_t axis = 0; axis < group.shape.size() && !group.broadcasts_back; ++axis) {
    const AxisSet more = axes | AxisSet{1} << axis;
    if (includes(group.invariant(term) & group.parallel(), axis) &&
        group.count(more) <= tuning::short_axis)
      axes = more;
  }
  return axes;
}

}  // namespace

Layout squeezed(const Sizes& shape) { return select_axes(row_major(shape), long_axes(shape)); }

RowKind Nesting::kind_of(Id reduction) const {
  const Sizes shape = graph_.folded_shape(reduction);
  return {select_axes(shape, graph_[reduction].folded_axes() & long_axes(shape)),
          graph_[reduction].fold() == Fold::left,
          !estimates_.is_product(reduction) && runs_across_memory(graph_, reduction)};
}

/// The access to the first element of each row that a reduction folds.
Access Nesting::row_starts(const DraftTerm& reduction) const {
  return reduction.access.through(select_axes(row_major(graph_.folded_shape(reduction.node)),
                                              ~graph_[reduction.node].folded_axes()));
}

/// Whether the group can reach the rows by strides alone. A reduction with reuse must not have its
/// axes flattened either, since its operands are reused along different ones.
bool Nesting::keeps_axes(const DraftTerm& reduction) const {
  if (!row_starts(reduction).then.empty() || overlaps_itself(reduction.access.first)) return false;
  if (!estimates_.has_reuse(reduction.node)) return true;
  // With a gap after each axis, no two of them merge.
  Layout apart = squeezed(graph_.shape(reduction.node));
  for (std::size_t axis = apart.strides.size(); axis-- > 1;)
    apart.strides[axis - 1] = apart.strides[axis] * apart.shape[axis] + 1;
  return reduction.access.through(apart).then.empty();
}

Cut Nesting::fold_obstacle(const DraftGroup& group, const DraftTerm& term) const {
  if (graph_[term.node].op != Op::reduce) return Cut::scan;
  if (!model_.fuses) return Cut::unfused_target;
  if (!group.may_reduce) return Cut::user_cannot_reduce;
  if (term.depth >= tuning::max_reduction_depth) return Cut::deep_reductions;
  if (!keeps_axes(term)) return Cut::rearranged_reduction;
  const RowKind kind = kind_of(term.node);
  const AxisSet invariant = group.invariant(term);
  if (group.inner ? invariant != *group.inner || kind != group.kind ||
                        (moves_along(term) & group.nested) != 0
                  : invariant != 0 && select_axes(group.shape, invariant) != kind.extents) {
    return Cut::other_rows;
  }
  const Size length = element_count(kind.extents);
  const bool has_product = group.has_product || estimates_.is_product(term.node);
  if (!is_broadcast_back(group, term))
    return group.inner && has_product && length > tuning::warp ? Cut::tiled : Cut::none;
  if (has_product || group.nested != 0) return Cut::tiled;

  const Size rows = group.count(~invariant);
  if (kind.runs_across && length > tuning::short_column)
    return rows * length <= model_.longest_held_row ? Cut::none : Cut::long_columns;
  return length <= model_.longest_held_row || rows >= model_.enough_rows ? Cut::none
                                                                         : Cut::long_rows;
}

bool Nesting::is_shared_by_rows(const DraftGroup& group, const DraftTerm& term) const {
  const Id reduction = estimates_.reduction_in(term.node);
  if (reduction == no_id || !model_.fuses || group.broadcasts_back || group.nested != 0)
    return false;
  const Size rows = group.count(group.parallel());
  return group.invariant(term) == group.parallel() && group.kind.runs_across &&
         !group.kind.is_ordered && rows > tuning::short_axis &&
         rows <= model_.most_scratch_rows() && estimates_.length(reduction) == rows &&
         estimates_.count(reduction) == group.count(group.inner.value_or(0)) &&
         estimates_.input_size(reduction) == group.substance && !group.has_reuse &&
         !runs_across_memory(graph_, reduction);
}

bool Nesting::can_nest(const DraftGroup& group, const DraftTerm& term) const {
  const Id node = term.node;
  const RowKind kind = kind_of(node);
  const AxisSet around = nested_around(group, term);
  if (!group.inner || !group.may_reduce || term.is_gathered || kind.is_ordered ||
      !keeps_axes(term) || (moves_along(term) & (*group.inner | around)) == 0 ||
      group.shape.size() + kind.extents.size() > max_rank / 2) {
    return false;
  }
  if (!model_.fuses) return estimates_.count(node) > tuning::vast / tuning::warp && around == 0;
  const Size length = estimates_.length(node);
  if (length <= tuning::short_axis) {
    const Cost cost = estimates_.result_cost(node) * Cost(group.count(around));
    return cost <= tuning::unrolled_cost && (!group.has_long_nested || around == 0);
  }

  if (is_shared_by_rows(group, term)) return true;
  const bool can_tile = group.count(group.parallel()) >= tuning::least_row ||
                        std::popcount(*group.inner) > 1 ||
                        estimates_.count(node) * length < tuning::least_specialised;
  const bool is_vast = estimates_.count(node) > tuning::vast;
  return estimates_.has_reuse(node) && around == 0 && !group.has_long_nested &&
         !group.broadcasts_back && !group.kind.is_ordered &&
         group.invariant(term) == unrolled_for(group, term) &&
         (is_vast || (can_tile && length <= tuning::longest_nested));
}

bool Nesting::is_worth_nesting(Id reduction, std::size_t places, Cost evaluations) const {
  const auto count = Cost(estimates_.count(reduction));
  // Only what is larger than its inputs is worth computing in several places. A product that is no
  // larger runs faster with tiles of its own.
  const bool expands = estimates_.count(reduction) > estimates_.input_size(reduction);
  const bool is_long = estimates_.length(reduction) > tuning::short_axis;
  if (places == 1 && (is_long || !model_.fuses)) return true;
  if (!model_.fuses || (!expands && (places > 1 || estimates_.reuses_both(reduction))))
    return false;
  const Cost again = estimates_.result_cost(reduction) * (evaluations - count);
  return places <= tuning::short_axis && !estimates_.pays_to_store(reduction, again);
}

Cost Nesting::times_computed(const DraftGroup& group, const DraftTerm& term) const {
  const auto count = [&](AxisSet axes) { return Cost(group.count(axes)); };
  const AxisSet invariant = group.invariant(term);
  if (!term.origin.empty()) {
    // A term that stays in place along the rows of its box is computed once for each.
    const Sizes& box = term.access.first.shape;
    const std::size_t last = box.size() - 1;
    const bool is_hoisted = model_.has_rows && includes(invariant, last);
    return Cost(element_count(select_axes(box, is_hoisted ? ~(AxisSet{1} << last) : ~AxisSet{0})));
  }
  if (!group.inner) {
    const std::size_t rank = group.shape.size();
    if (group.may_reduce && estimates_.has_reduction(term.node)) return count(~invariant);
    if (estimates_.count(term.node) == 1) return 1;
    const bool has_rows = model_.has_rows && rank > 0 && group.shape[rank - 1] >= tuning::least_row;
    return count(has_rows ? ~(invariant & AxisSet{1} << (rank - 1)) : ~AxisSet{0});
  }
  const AxisSet around = nested_around(group, term);
  if ((invariant & *group.inner) == *group.inner && around == 0) return count(group.parallel());
  if (is_shared_by_rows(group, term)) return count(*group.inner);

  const bool is_tiled = group.has_reuse && !group.broadcasts_back && !group.kind.is_ordered &&
                        group.count(group.parallel()) >= tuning::least_row;
  // Without reuse, a long nested reduction is one that all rows share.
  const bool is_shared = around != 0 && group.has_long_nested && !group.has_reuse;
  const Cost repeats =
      count(invariant & ~(is_shared ? group.parallel() : unrolled_for(group, term)));
  return count(moves_along(term) & ~group.nested) * count(around) *
         (is_tiled ? Cost(ceil_divide(Size(repeats), model_.pack_reuse)) : repeats);
}

Access Nesting::start_loop(DraftGroup& group, DraftTerm& term) const {
  const Layout values = row_major(graph_.folded_shape(term.node));
  if (graph_[term.node].op != Op::reduce) {
    term.folded = group.inner.value_or(0);
    return {squeezed(values.shape)};
  }
  const RowKind kind = kind_of(term.node);
  const auto add_axes = [&] {
    const AxisSet before = all_axes(group.shape);
    for (const Size extent : kind.extents) group.shape.push_back(extent);
    return all_axes(group.shape) & ~before;
  };
  if (term.is_nested) {
    term.folded = add_axes();
    group.nested |= term.folded;
    group.has_long_nested |= estimates_.length(term.node) > tuning::short_axis;
  } else {
    group.broadcasts_back |= is_broadcast_back(group, term);
    group.has_product |= estimates_.is_product(term.node);
    if (!group.inner) {
      group.kind = kind;
      group.substance = estimates_.input_size(term.node);
      group.inner = group.invariant(term) != 0 ? group.invariant(term) : add_axes();
    }
    term.folded = *group.inner;
  }
  group.has_reuse |= estimates_.has_reuse(term.node);
  extend(term.access.first, group.shape);

  Access access = row_starts(term);
  const Sizes steps =
      select_axes(values.strides, graph_[term.node].folded_axes() & long_axes(values.shape));
  for (std::size_t axis = 0, next = 0; axis < group.shape.size(); ++axis) {
    if (includes(term.folded, axis)) access.first.strides[axis] = steps[next++];
  }
  return access;
}

}  // namespace onepass::detail::inline ir
