// Any legal schedule must give the same results, up to rounding. Tests check that with these.
#include <algorithm>
#include <bit>
#include <random>

#include "ir/kernel/kernel.hpp"
#include "ir/planner/generic_plan.hpp"
#include "ir/planner/packs.hpp"
#include "ir/planner/scheduler.hpp"

namespace onepass::detail::inline ir {
namespace {

class RandomScheduler {
 public:
  RandomScheduler(const Nest& nest, const CostModel& model)
      : nest_(nest),
        model_(model),
        schedule_(plain_schedule(nest)),
        random_(model.schedule_seed ^ SizedStructure(nest.graph).structure.low ^
                nest.count(nest.parallel).fixed() << 20U ^ nest.count(nest.group.inner).fixed()) {}

  Schedule run() {
    const std::ptrdiff_t parallel = std::ssize(schedule_.loops_over(nest_.parallel));
    std::shuffle(schedule_.axes.begin(), schedule_.axes.begin() + parallel, random_);
    if (one_in(4)) fuse_axes(schedule_, 0, between(0, parallel));
    const bool is_simt = model_.parallelism == Parallelism::simt;
    schedule_.subgroup = one_in(5) ? 0 : 1 << between(0, is_simt ? 8 : 5);
    // A GPU's scratch memory belongs to a block, so its subgroup must fill one.
    if (is_simt && one_in(2)) schedule_.subgroup = subgroup_block_threads;
    has_scratch_ = !nest_.group.broadcasts_back &&
                   schedule_.subgroup >= (is_simt ? subgroup_block_threads : 1);

    for (Axis& axis : schedule_.axes) split(axis);
    if (schedule_.has_blocks() && schedule_.tiles() > 1) {
      schedule_.spills_states = true;
      if (!has_scratch_ || is_simt) give_each_task_one_tile();
    }
    if (has_scratch_ && !is_simt && one_in(4)) schedule_.spills_states = true;
    if (has_scratch_) add_packs();
    return std::move(schedule_);
  }

 private:
  std::int64_t between(std::int64_t least, std::int64_t most) {
    return least +
           static_cast<std::int64_t>(random_() % static_cast<std::uint64_t>(most - least + 1));
  }
  bool one_in(int chances) { return between(1, chances) == 1; }

  void split(Axis& axis) {
    const bool is_parallel = axis.kind == Axis::Kind::parallel;
    const bool may_unroll = axis.dimensions.size() == 1;
    if (may_unroll && axis.extent * copies_ <= 12 && one_in(2)) {
      copies_ *= axis.extent.fixed();
      return axis.unroll_fully();
    }
    if (is_parallel && schedule_.subgroup == 0) return;
    if (axis.kind != Axis::Kind::nested && (is_parallel || !nest_.is_ordered())) {
      const auto room = std::min<std::uint64_t>(std::max(schedule_.subgroup, 1) / lane_stride_,
                                                is_parallel ? axis.extent.fixed() : INT32_MAX);
      const auto most = static_cast<int>(std::bit_width(room)) - 1;
      if (const int lanes = 1 << (one_in(2) ? most : between(0, most)); lanes > 1)
        axis.step = {1, lanes, std::exchange(lane_stride_, lane_stride_ * lanes)};
    }
    if (const std::int64_t unroll = between(1, 3);
        may_unroll && unroll * copies_ <= 12 && unroll * axis.step.lanes < axis.extent) {
      axis.step.unroll = static_cast<int>(unroll);
      copies_ *= unroll;
    }
    if (is_parallel) {
      axis.task = one_in(3) ? axis.step.size()
                            : between(axis.step.size(),
                                      std::min(axis.extent.fixed(), 8 * axis.step.size()));
    } else if (axis.kind == Axis::Kind::folded && !nest_.group.broadcasts_back &&
               !nest_.is_ordered()) {
      if (one_in(3)) axis.task = ceil_divide(axis.extent, between(1, 4));
      if (one_in(2)) axis.block = between(1, std::min<std::int64_t>(axis.task, 100));
    }
  }

  void give_each_task_one_tile() {
    for (const std::size_t axis : schedule_.where(&Axis::is_tiled))
      schedule_.axes[axis].task = schedule_.axes[axis].step.size();
    schedule_.spills_states = false;
  }

  void add_packs() {
    for (Id term = 0; term < nest_.graph.size(); ++term) {
      if (!nest_.moves(term) || (nest_.varies(term) & nest_.group.inner) == 0 ||
          nest_.graph[term].is(role::gathered) || !one_in(4)) {
        continue;
      }
      schedule_.packs.push_back(make_pack(nest_, schedule_, term));
      if (scratch_bytes(nest_, schedule_) > model_.scratch_bytes) schedule_.packs.pop_back();
    }
  }

  const Nest& nest_;
  const CostModel& model_;
  Schedule schedule_;
  std::mt19937_64 random_;
  bool has_scratch_ = false;
  /// The product of the lanes, and of the unrolled copies, that axes have so far.
  int lane_stride_ = 1;
  std::int64_t copies_ = 1;
};

}  // namespace

Schedule schedule_at_random(const Nest& nest, const CostModel& model) {
  return RandomScheduler(nest, model).run();
}

}  // namespace onepass::detail::inline ir
