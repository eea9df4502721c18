#include "runtime/eval/plans.hpp"

#include "runtime/device/cache.hpp"
#include "runtime/profile/timed.hpp"
#include "runtime/support/per_thread.hpp"
#include "runtime/support/threads.hpp"

namespace onepass::detail::inline runtime {
namespace {

/// A small cache for each thread, so that its loops take no lock that other threads want.
struct RecentPlans {
  std::array<std::pair<Hash, std::shared_ptr<const CompiledPlan>>, 8> by_key;
};

}  // namespace

std::shared_ptr<const CompiledPlan> compiled_plan(const Graph& graph, Target target,
                                                  Device& device) {
  constexpr std::size_t plans_kept = 512;
  static Cache<CompiledPlan> plans(plans_kept);
  Hash key = graph.hash();
  key.high ^= reinterpret_cast<std::uintptr_t>(&device);
  // A nest's tasks are cut to suit the number of threads.
  if (graph.contains(Op::reduce) || graph.contains(Op::scan))
    key.low ^= static_cast<std::uint64_t>(threads_for(infinity)) << 32U;
  auto& recent = per_thread<RecentPlans>().by_key;
  auto& [recent_key, recent_plan] = recent[key.low % recent.size()];
  if (recent_plan != nullptr && recent_key == key) return recent_plan;

  recent_plan = plans.get(key, [&] {
    CompiledPlan compiled;
    {
      const Timed timed(Activity::planning, "plan");
      static_cast<Plan&>(compiled) = plan(graph, backend_for(target).model());
    }
    for (Launch& launch : compiled.launches) {
      const Timed timed(Activity::compiling, "compile", launch.label);
      compiled.programs.push_back(device.compile(launch.kernel));
      launch.kernel.bodies = {};
    }
    return compiled;
  });
  recent_key = key;
  return recent_plan;
}

}  // namespace onepass::detail::inline runtime
