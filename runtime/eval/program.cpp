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

/// What a plan depends on besides its graph.
struct Setting {
  Setting() = default;
  Setting(const Graph& graph, const Device& its_device)
      : device(reinterpret_cast<std::uintptr_t>(&its_device)) {
    // A nest's tasks are cut to suit the number of threads.
    if (graph.contains(Op::reduce) || graph.contains(Op::scan) || graph.contains(Op::invoke))
      threads = threads_for(infinity);
  }

  bool operator==(const Setting&) const = default;

  std::uint64_t device = 0;
  std::uint64_t threads = 0;
};

/// A small cache for each thread, so that its loops hash nothing, and take no lock. The latest
/// comes first.
struct RecentPrograms {
  struct Entry {
    Id size = 0;
    Setting setting;
    std::shared_ptr<const Program> program;
  };

  std::array<Entry, 32> entries;
};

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

std::shared_ptr<const Program> shared_program(const Graph& graph, Target target, Device& device);

Program make_program(const Graph& graph, Target target, Device& device) {
  Program program;
  {
    const Timed timed(Activity::planning, "plan");
    static_cast<Plan&>(program) =
        plan(graph, backend_for(target).model(), nullptr, &per_thread<BodyCache>());
  }
  program.graph = graph;
  for (const Callee* callee : graph.callees()) program.callees.push_back(callee->hash);
  program.may_fail = !program.sites.empty();
  for (Launch& launch : program.launches) {
    Program::Step& step = program.steps.emplace_back();
    if (launch.invocation) {
      const Graph& body = launch.invocation->subgraph->graph;
      step.body = shared_program(body, target, device);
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

std::shared_ptr<const Program> shared_program(const Graph& graph, Target target, Device& device) {
  constexpr std::size_t plans_kept = 512;
  static Cache<Program> programs(plans_kept);
  const Setting setting(graph, device);
  Hash key = graph.hash();
  key.add(std::array{setting.device, setting.threads});
  return programs.get(key, [&] { return make_program(graph, target, device); });
}

}  // namespace

const Program& program_for(const Graph& graph, Target target, Device& device) {
  const Setting setting(graph, device);
  auto& recent = per_thread<RecentPrograms>().entries;
  auto* found = std::ranges::find_if(recent, [&](const RecentPrograms::Entry& entry) {
    return entry.size == graph.size() && entry.setting == setting &&
           graph.is_like(entry.program->graph, entry.program->callees);
  });
  if (found == recent.end())
    *--found = {graph.size(), setting, shared_program(graph, target, device)};
  if (found != recent.begin()) std::rotate(recent.begin(), found, found + 1);
  return *recent[0].program;
}

}  // namespace onepass::detail::inline runtime
