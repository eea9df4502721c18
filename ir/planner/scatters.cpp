#include "ir/planner/scatters.hpp"

#include <bit>

#include "ir/planner/atomic_scatters.hpp"
#include "ir/planner/body_writer.hpp"
#include "ir/planner/in_place.hpp"

namespace onepass::detail::inline ir {
namespace {

/// Each thread takes all the indices in order.
void write_in_order(const FusionGroup& group, const CostModel& model, DraftPlan& plan) {
  const Graph& graph = group.graph;
  const Id scatter = graph.size() - 1;
  // Too few for a vector, the other axes are best done while an index is at hand.
  const bool is_narrow =
      model.has_rows && element_count(select_axes(group.shape, ~group.inner)) <= tuning::short_axis;
  const AxisSet serial = is_narrow ? all_axes(group.shape) : group.inner;
  std::vector<Sizes> arrays;
  for (Id term = graph.size(); term-- > 0;) {
    if (group.is_in_memory(term))
      arrays.push_back(select_axes(group.terms[term].access.first.strides, ~serial));
  }
  const IndexSpace space(select_axes(group.shape, ~serial), arrays,
                         model.has_rows ? tuning::least_row : INT64_MAX);

  KernelWriter kernel(model, plan);
  kernel.begin_region(space.extent());
  BodyWriter body(group, kernel.launch);
  IndexSpace::Indexer indexer(space, body.index(0), body.index(1), body.arguments());
  std::vector<Value> positions(graph.size());
  for (Id term = 0; term < graph.size(); ++term) {
    if (group.is_in_memory(term))
      positions[term] =
          indexer.offset(select_axes(group.terms[term].access.first.strides, ~serial));
  }

  const auto write_element = [&] {
    std::vector<Value> values(graph.size());
    for (Id term = 0; term < graph.size(); ++term) {
      std::vector<Value> operands;
      for (const Id operand : graph.operands(term)) operands.push_back(values[operand]);
      if (term == scatter) return body.scatter(term, positions[term], operands);
      values[term] = operands.empty() ? body.read(term, body.open(term, 0), positions[term])
                                      : body.compute(term, operands);
    }
  };
  const std::function<void(AxisSet)> loop_over = [&](AxisSet axes) {
    if (axes == 0) return write_element();
    const int axis = std::countr_zero(axes);
    count_up(body.builder.constant(std::int64_t{0}), body.argument(group.shape[axis]), 1,
             [&](Value index) {
               for (Id term = 0; term < graph.size(); ++term) {
                 const Size stride = group.terms[term].access.first.strides[axis];
                 if (positions[term] && stride != 0)
                   positions[term] =
                       positions[term] + (stride == 1 ? index : index * body.argument(stride));
               }
               loop_over(axes & (axes - 1));
             });
  };
  loop_over(serial);
  kernel.add_stage(body, 0);

  DraftLaunch& launch = plan.launches.emplace_back(kernel.finish());
  DraftRegion& region = launch.regions[0];
  region.largest_chain = region.cost =
      graph.size() * element_count(select_axes(group.shape, serial));
  launch.work = Cost(region.extent.count() * region.cost);
}

}  // namespace

void write_scatter(const FusionGroup& group, const CostModel& model, bool may_overwrite,
                   DraftPlan& plan) {
  (needs_atomics(group, model) ? write_atomic_scatter : write_in_order)(group, model, plan);
  DraftLaunch& launch = plan.launches.back();
  const Term& written = group.terms.back();
  start_as(launch, written.array, written.base);
  if (may_overwrite && Accesses(group).may_share(written.array, written.base, {}))
    launch.results[0].reuses = written.base;
}

}  // namespace onepass::detail::inline ir
