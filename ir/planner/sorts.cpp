#include "ir/planner/sorts.hpp"

namespace onepass::detail::inline ir {

void write_sort(const FusionGroup& group, const CostModel& model, DraftPlan& plan) {
  const Id sort = group.graph.size() - 1;
  const std::span<const Id> operands = group.graph.operands(sort);
  const Size length = group.shape[group.shape.size() - 1];
  DraftLaunch& launch = plan.launches.emplace_back();
  BasicSorting<Size> sorting{group.graph[sort].op, group.graph[operands[0]].type,
                             element_count(group.shape) / length, length};
  launch.arguments.resize(static_cast<std::size_t>(SortSlot::workspace) + 1, 0);
  const auto bind = [&](SortSlot slot, Id array, Size bytes) {
    launch.bindings.push_back({static_cast<std::uint32_t>(slot), array});
    launch.bytes += bytes;
    if (slot >= SortSlot::result) return launch.results.push_back({array, bytes});
    if (launch.inputs != std::vector{array}) launch.inputs.push_back(array);
  };

  bind(SortSlot::elements, group.terms[operands[0]].array, group.terms[operands[0]].bytes);
  if (operands.size() > 1)
    bind(SortSlot::ranks_or_keys, group.terms[operands[1]].array, group.terms[operands[1]].bytes);
  if (sorting.op == Op::order_statistic) {
    const Sizes& ranks = group.terms[operands[1]].extents;
    sorting.ranks = ranks[ranks.size() - 1];
    sorting.shares_ranks = ranks.size() == 1;
  }
  bind(SortSlot::result, group.terms[sort].array, group.terms[sort].bytes);
  if (model.parallelism == Parallelism::simt) bind(SortSlot::workspace, plan.array_count++, 0);
  launch.sorting = sorting;
}

}  // namespace onepass::detail::inline ir
