#include "runtime/eval/program.hpp"

#include <algorithm>
#include <array>

#include "ir/planner/body_writer.hpp"
#include "runtime/device/cache.hpp"
#include "runtime/profile/timed.hpp"
#include "runtime/support/per_thread.hpp"
#include "runtime/support/threads.hpp"

namespace onepass::detail::inline runtime {
namespace {

/// A small cache for each thread, so that its loops take no lock that other threads want.
struct RecentPrograms {
  std::array<std::pair<Hash, std::shared_ptr<const Program>>, 32> by_key;
};

Hash key_for(const Graph& graph, const Device& device) {
  Hash key = graph.hash();
  key.high ^= reinterpret_cast<std::uintptr_t>(&device);
  // A nest's tasks are cut to suit the number of threads.
  if (graph.contains(Op::reduce) || graph.contains(Op::scan) || graph.contains(Op::invoke))
    key.low ^= static_cast<std::uint64_t>(threads_for(infinity)) << 32U;
  return key;
}

void find_inputs_and_outputs(const Graph& graph, Program& program) {
  std::vector<bool> is_used(program.array_count, false);
  for (const Launch& launch : program.launches) {
    for (const Binding& binding : launch.bindings) is_used[binding.array] = true;
    for (const Id input : launch.inputs) is_used[input] = true;
    for (const Result& result : launch.results) {
      is_used[result.array] = true;
      program.passes_inputs |= result.starts_as != no_id;
    }
    if (!launch.invocation) continue;
    program.passes_inputs = true;
    for (const Invocation::Operand& operand : launch.invocation->operands)
      is_used[operand.array] = true;
  }
  for (Id id = 0; id < graph.size(); ++id) {
    if (!is_used[id]) continue;
    if (graph[id].operand_count == 0 || graph[id].op == Op::store) {
      program.inputs.push_back(id);
    } else if (graph[id].is(role::output)) {
      program.outputs.push_back(id);
    }
  }
}

std::shared_ptr<const Program> shared_program(const Graph& graph, const Hash& key, Target target,
                                              Device& device);

Program make_program(const Graph& graph, Target target, Device& device) {
  Program program;
  {
    const Timed timed(Activity::planning, "plan");
    static_cast<Plan&>(program) =
        plan(graph, backend_for(target).model(), nullptr, &per_thread<BodyCache>());
  }
  program.may_fail = !program.sites.empty();
  for (Launch& launch : program.launches) {
    Program::Step& step = program.steps.emplace_back();
    if (launch.invocation) {
      const Graph& body = launch.invocation->subgraph->graph;
      step.body = shared_program(body, key_for(body, device), target, device);
      program.may_fail |= step.body->may_fail;
      continue;
    }
    const Timed timed(Activity::compiling, "compile", launch.label);
    step.kernel = device.compile(launch.kernel);
    launch.kernel.bodies = {};
  }
  find_inputs_and_outputs(graph, program);
  return program;
}

std::shared_ptr<const Program> shared_program(const Graph& graph, const Hash& key, Target target,
                                              Device& device) {
  constexpr std::size_t plans_kept = 512;
  static Cache<Program> programs(plans_kept);
  return programs.get(key, [&] { return make_program(graph, target, device); });
}

}  // namespace

const Program& program_for(const Graph& graph, Target target, Device& device) {
  const Hash key = key_for(graph, device);
  auto& recent = per_thread<RecentPrograms>().by_key;
  auto& [recent_key, program] = recent[key.low % recent.size()];
  if (program == nullptr || recent_key != key) {
    program = shared_program(graph, key, target, device);
    recent_key = key;
  }
  return *program;
}

}  // namespace onepass::detail::inline runtime
