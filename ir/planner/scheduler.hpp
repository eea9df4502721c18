// Chooses the schedule of a nest from shapes, strides and the target's description. How a folded
// axis is split never depends on the number of threads, so neither does the order of the
// arithmetic.
#pragma once

#include "ir/planner/schedule.hpp"

namespace onepass::detail::inline ir {

/// `goes_across` demands that neighbouring threads take neighbouring rows, each on its own.
Schedule choose_schedule(const Nest& nest, const CostModel& model, bool goes_across);

/// For the launch that merges so many pieces of each row.
Schedule schedule_merge(const Nest& nest, const CostModel& model, Size pieces);

/// For a nest whose last term is a scan or a rolling window. A window's pieces are as long as it
/// is.
Schedule schedule_scan(const Nest& nest, const CostModel& model, bool merges_slowly);

/// The same pieces as `schedule_scan`'s, for finding their totals in any order.
Schedule schedule_totals(const Nest& nest, const CostModel& model, Schedule of_scan);

// The families that `choose_schedule` picks from.

/// For a nest that reads each element about once, and so follows the order of its memory.
Schedule schedule_rows(const Nest& nest, const CostModel& model, bool goes_across);
/// For a nest with reuse: register tiles, cache blocks and packs. Null if no tile suits it.
std::optional<Schedule> schedule_simd_tiles(const Nest& nest, const CostModel& model);
std::optional<Schedule> schedule_simt_tiles(const Nest& nest, const CostModel& model);
/// For a nest whose rows all need the same long reduction at each step, as in `sum(x * f(x @ w),
/// 0)`. A block of those results is packed, which brings in the part of `x` that the rows then
/// read.
std::optional<Schedule> schedule_shared(const Nest& nest, const CostModel& model);
/// Any legal schedule, for tests.
Schedule schedule_at_random(const Nest& nest, const CostModel& model);

// Steps that several families take.

/// Unrolls the short nested axes, and the short parallel axes along which `is_reused` terms of a
/// row do not vary. Those become the last parallel axes.
void unroll_short_axes(const Nest& nest, Schedule& schedule,
                       const std::function<bool(Id)>& is_reused);
/// Sets the `task` or `block` of the folded axes, so that each has at most about `most` elements.
void cut_rows(const Nest& nest, Schedule& schedule, Size Axis::* size, Size most);
/// Shrinks the tasks of the tiled axes until they can be shared evenly among `wanted` workers.
void share_out(Schedule& schedule, Size wanted);
/// A pack that is filled in the order of the term's memory, by the whole subgroup.
Pack make_pack(const Nest& nest, const Schedule& schedule, Id term, int lane_stride = 1);

}  // namespace onepass::detail::inline ir
