// What the writers of a nest take for granted about its schedule.
#include <algorithm>
#include <bit>

#include "ir/planner/schedule.hpp"

namespace onepass::detail::inline ir {
namespace {

class ScheduleVerifier {
 public:
  ScheduleVerifier(const Nest& nest, const Schedule& schedule) : nest_(nest), schedule_(schedule) {}

  void run() const {
    AxisSet covered = 0;
    int lane_bits = 0;
    for (const Axis& axis : schedule_.axes) {
      require((covered & axis.covers) == 0, "an axis is walked twice");
      covered |= axis.covers;
      check_axis(axis);
      if (axis.kind != Axis::Kind::nested) take_lanes(axis, axis.step, lane_bits);
    }
    require(covered == all_axes(nest_.group.shape), "an axis is not walked");
    require(std::ranges::is_sorted(schedule_.axes, {}, &Axis::kind), "the axes are out of order");

    const bool takes_rows_apart = schedule_.pieces() > 1 || schedule_.has_blocks() ||
                                  schedule_.spills_states || !schedule_.packs.empty();
    require(!takes_rows_apart || !nest_.group.broadcasts_back, "a row is needed whole");
    require(!schedule_.has_blocks() || schedule_.tiles() == 1 || schedule_.spills_states,
            "the states of several tiles have nowhere to wait for the next block");
    require(schedule_.subgroup > 0 || (!schedule_.spills_states && schedule_.packs.empty()),
            "only subgroups have scratch memory of their own");
    require(!schedule_.is_pipelined || schedule_.loops_over(nest_.parallel).size() == 1,
            "a pipeline runs along one axis");
    for (const Pack& pack : schedule_.packs) check_pack(pack);
  }

 private:
  void require(bool holds, std::string_view otherwise) const {
    if (!holds) internal_error(fmt::format("{} in\n{}", otherwise, to_string(nest_, schedule_)));
  }

  void take_lanes(const Axis& axis, const Step& step, int& taken) const {
    require(step.unroll >= 1 && std::has_single_bit<unsigned>(step.lanes) &&
                std::has_single_bit<unsigned>(step.lane_stride) &&
                step.lane_bits() < std::max(schedule_.subgroup, 1),
            "a step does not fit the subgroup");
    require((taken & step.lane_bits()) == 0, "two loops have the same lanes");
    require(step.unroll == 1 || axis.dimensions.size() == 1, "a fused axis is unrolled");
    taken |= step.lane_bits();
  }

  void check_axis(const Axis& axis) const {
    require(axis.task >= 1 && axis.block >= 0, "a task or block is empty");
    require(axis.block == 0 || axis.kind == Axis::Kind::folded, "only rows have blocks");
    require(!axis.is_unrolled() || (axis.step.lanes == 1 && axis.tasks() == 1 && axis.block == 0),
            "an unrolled axis is split");
    if (axis.kind == Axis::Kind::parallel) {
      require(axis.step.size() <= smaller(axis.extent, axis.task), "a tile is too large");
      return require(!axis.is_tiled() || schedule_.subgroup > 0, "only subgroups have tiles");
    }
    require(axis.kind == Axis::Kind::folded || axis.tasks() == 1, "a nested axis has pieces");
    require(!nest_.is_ordered() || (axis.tasks() == 1 && axis.step.lanes == 1),
            "an ordered row is shared out");
  }

  void check_pack(const Pack& pack) const {
    const std::vector<std::size_t> tiled = schedule_.where(&Axis::is_tiled);
    require(pack.level <= tiled.size(), "a pack lies inside the loop over a row");
    AxisSet missing = nest_.varies(pack.term);
    for (const Axis& axis : schedule_.axes) {
      if (axis.is_unrolled() || (axis.kind == Axis::Kind::parallel && !axis.is_tiled()))
        missing &= ~axis.covers;
    }
    int lane_bits = 0;
    for (const auto& [number, step] : pack.loops) {
      const Axis& axis = schedule_.axes[number];
      require((missing & axis.covers) != 0, "a pack has a loop too many");
      missing &= ~axis.covers;
      take_lanes(axis, step, lane_bits);
    }
    require(missing == 0, "a pack lacks a loop");
  }

  const Nest& nest_;
  const Schedule& schedule_;
};

}  // namespace

void verify(const Nest& nest, const Schedule& schedule) { ScheduleVerifier(nest, schedule).run(); }

}  // namespace onepass::detail::inline ir
