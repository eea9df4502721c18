#include "runtime/eval/program.hpp"

#include <algorithm>
#include <array>
#include <map>

#include "ir/planner/body_writer.hpp"
#include "ir/planner/generic_plan.hpp"
#include "runtime/device/cache.hpp"
#include "runtime/device/capturing.hpp"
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
  [[nodiscard]] Hash key(Hash of_graph) const {
    of_graph.add(std::array{device, threads});
    return of_graph;
  }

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
    if (graph[id].is(role::output)) program.roots.push_back(id);
    if (!is_used[id]) continue;
    if (graph[id].operand_count == 0 || graph[id].op == Op::store) {
      program.inputs.push_back(id);
    } else if (graph[id].is(role::output)) {
      program.outputs.push_back(id);
    }
  }
}

std::shared_ptr<const Program> shared_program(const Graph& graph, Target target, Device& device);

/// A generic plan with its kernels compiled.
struct GenericProgram {
  GenericPlan plan;
  std::vector<Program::Step> steps{};
};

/// All that has been planned for one structure of graph.
class Variants {
 public:
  /// Counts from the one that was used last. Null beyond the end.
  [[nodiscard]] std::shared_ptr<const GenericProgram> at(std::size_t place) const {
    const std::lock_guard lock(mutex());
    return place < programs_.size() ? programs_[place] : nullptr;
  }

  /// Gives a pattern that these sizes match, and all that were planned before.
  SizePattern widen(std::span<const std::int64_t> sizes) const {
    const std::lock_guard lock(mutex());
    pattern_.add(sizes);
    return pattern_;
  }

  /// Adds the program, or moves it to the front.
  void note_use(const std::shared_ptr<const GenericProgram>& program) const {
    constexpr std::size_t most_kept = 64;
    std::shared_ptr<const GenericProgram> evicted;  // Destroyed after the lock is released.
    const std::lock_guard lock(mutex());
    auto place = std::ranges::find(programs_, program);
    if (place == programs_.end()) {
      if (programs_.size() < most_kept) programs_.emplace_back();
      place = programs_.end() - 1;
      evicted = std::exchange(*place, program);
    }
    std::rotate(programs_.begin(), place, place + 1);
  }

 private:
  static Mutex& mutex() {
    static Mutex instance;
    return instance;
  }

  mutable SizePattern pattern_;
  mutable std::vector<std::shared_ptr<const GenericProgram>> programs_;
};

GenericProgram make_generic(const Graph& graph, std::span<const std::int64_t> sizes,
                            SizePattern pattern, Target target, Device& device) {
  refuse_cold_capture("planning and compiling new work");
  GenericProgram program = [&] {
    const Timed timed(Activity::planning, "plan");
    return GenericProgram{
        {graph, sizes, std::move(pattern), backend_for(target).model(), per_thread<BodyCache>()}};
  }();
  const std::vector<DraftLaunch>& launches = program.plan.draft().launches;
  program.steps.resize(launches.size());
  // Launches with one label mostly share their code, so those with different ones are compiled side
  // by side.
  std::map<std::string_view, std::vector<std::size_t>> by_label;
  for (std::size_t i = 0; i < launches.size(); ++i) {
    if (const std::optional<Invocation>& invocation = launches[i].invocation) {
      program.steps[i].body = shared_program(invocation->subgraph->graph, target, device);
      device.prepare_commands(invocation->subgraph->kind != Subgraph::Kind::call);
    } else if (!launches[i].sorting) {
      by_label[launches[i].label].push_back(i);
    }
  }
  const std::vector<std::pair<std::string_view, std::vector<std::size_t>>> alike(by_label.begin(),
                                                                                 by_label.end());
  const std::shared_ptr<Frame> origin = current_frame();
  for_each_in_parallel(alike.size(), [&](std::size_t kind) {
    const Timed continued(origin);
    for (const std::size_t i : alike[kind].second) {
      const Timed timed(Activity::compiling, "compile", launches[i].label);
      program.steps[i].kernel = device.compile(launches[i].kernel);
    }
  });
  program.plan.drop_bodies();
  return program;
}

Program make_program(const Graph& graph, Plan plan, const GenericProgram& generic, Device& device) {
  Program program;
  static_cast<Plan&>(program) = std::move(plan);
  program.graph = graph;
  for (const Callee* callee : graph.callees()) program.callees.push_back(callee->hash);
  program.steps = generic.steps;
  program.may_fail =
      !program.sites.empty() || std::ranges::any_of(program.steps, [](const Program::Step& step) {
        return step.body != nullptr && step.body->may_fail;
      });
  for (std::size_t i = 0; i < program.launches.size(); ++i) {
    if (const std::optional<Invocation>& invocation = program.launches[i].invocation) {
      program.has_loops |=
          invocation->subgraph->kind != Subgraph::Kind::call || program.steps[i].body->has_loops;
    }
    // Which kernels a sorting needs depends on its exact sizes.
    if (const std::optional<Sorting>& sorting = program.launches[i].sorting) {
      const auto [code, workspace_bytes] = device.compile(*sorting);
      program.steps[i].kernel = code;
      if (workspace_bytes > 0) program.launches[i].results.back().bytes = workspace_bytes;
    }
  }
  find_inputs_and_outputs(graph, program);
  return program;
}

/// Plans only if no plan for other sizes serves these too.
Program make_program(const Graph& graph, Target target, Device& device) {
  constexpr std::size_t structures_kept = 128;
  static Cache<Variants> structures(structures_kept);
  const auto [structure, sizes] = SizedStructure(graph);
  const std::shared_ptr<const Variants> variants =
      structures.get(Setting(graph, device).key(structure), [] { return Variants(); });
  for (std::size_t place = 0; const auto generic = variants->at(place); ++place) {
    const Timed timed(Activity::planning, "fit a plan to new sizes");
    std::optional<Plan> plan = generic->plan.for_sizes(sizes);
    if (!plan) continue;
    variants->note_use(generic);
    return make_program(graph, std::move(*plan), *generic, device);
  }
  const SizePattern pattern = variants->widen(sizes);
  const auto generic =
      std::make_shared<const GenericProgram>(make_generic(graph, sizes, pattern, target, device));
  // Without symbols it serves only these sizes, whose program is cached anyway.
  if (pattern.has_symbols()) variants->note_use(generic);
  return make_program(graph, generic->plan.for_own_sizes(), *generic, device);
}

std::shared_ptr<const Program> shared_program(const Graph& graph, Target target, Device& device) {
  constexpr std::size_t plans_kept = 512;
  static Cache<Program> programs(plans_kept);
  return programs.get(Setting(graph, device).key(graph.hash()),
                      [&] { return make_program(graph, target, device); });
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

const Program* find_recent(Device& device, const std::function<bool(const Program&)>& suits) {
  // Each that is tried in vain costs time.
  constexpr std::size_t few = 4;
  for (const RecentPrograms::Entry& entry :
       std::span(per_thread<RecentPrograms>().entries).first(few)) {
    if (entry.program == nullptr) break;
    if (entry.setting == Setting(entry.program->graph, device) && suits(*entry.program))
      return entry.program.get();
  }
  return nullptr;
}

}  // namespace onepass::detail::inline runtime
