// Graphs. Of the nodes that are ready, the one that was added last runs first, so that a missing
// dependency shows.
#include <algorithm>
#include <set>

#include "driver/driver.hpp"

namespace onepass::cuda_sim {
namespace {

// The start of CUDA_KERNEL_NODE_PARAMS_v2.
struct KernelParameters {
  Handle function;
  std::array<unsigned, 3> grid;
  std::array<unsigned, 3> block;
  unsigned dynamic_shared;
  void** arguments;
  void** extra;
};

// CUgraphNodeParams, for a conditional node.
struct ConditionalParameters {
  int node_type;
  std::array<int, 3> reserved;
  Handle condition;
  int type;
  unsigned body_count;
  Handle* bodies;
  Handle context;
  std::array<std::uint64_t, 26> unused;
};

using Steps = std::vector<Executable::Step>;

GraphNode kernel_node(Driver& driver, const void* parameters) {
  require(parameters != nullptr, "the parameters are null");
  const auto& [function, grid, block, shared, arguments, extra] =
      *static_cast<const KernelParameters*>(parameters);
  return {{}, driver.prepare_launch(function, grid, block, shared, arguments, extra), function};
}

Steps steps_of(Driver& driver, const Graph& graph) {
  Steps steps;
  std::set<Handle> done;
  while (done.size() < graph.nodes.size()) {
    const auto next = std::find_if(graph.nodes.rbegin(), graph.nodes.rend(), [&](const auto& each) {
      return !done.contains(each.first) &&
             std::ranges::all_of(each.second.dependencies,
                                 [&](Handle other) { return done.contains(other); });
    });
    const auto& [handle, node] = *next;
    done.insert(handle);
    steps.push_back(
        {handle, node, node.body != 0 ? steps_of(driver, driver.graphs.at(node.body)) : Steps()});
  }
  return steps;
}

void run_steps(Driver& driver, const Steps& steps) {
  for (const auto& [handle, node, body] : steps) {
    if (node.body == 0) {
      node.run();
      continue;
    }
    // A condition without a default value is undefined until a kernel sets it.
    if (!driver.conditions.contains(node.condition))
      fail(Status::launch_failed, "no kernel has set the condition of a loop");
    for (std::uint64_t trips = 0; driver.conditions.at(node.condition); ++trips) {
      if (trips > driver.loop_limit) fail(Status::launch_timeout, "a graph's loop seems to hang");
      run_steps(driver, body);
    }
    driver.conditions.erase(node.condition);
  }
}

void destroy_graph(Driver& driver, Handle handle) {
  for (const auto& entry : driver.graphs.at(handle).nodes) {
    if (entry.second.body != 0) destroy_graph(driver, entry.second.body);
  }
  driver.graphs.erase(handle);
}

void require_conditionals(const Driver& driver) {
  if (driver.version < 12'030) fail(Status::not_supported, "conditional nodes came with 12.3");
}

}  // namespace

Handle Driver::add_node(Handle handle, GraphNode node) {
  Graph& graph = find_current(graphs, handle, "graph");
  for (const Handle other : node.dependencies)
    require(graph.nodes.contains(other), "a dependency is no node of the graph");
  return add(graph.nodes, std::move(node));
}

CUDA_SIM_EXPORT Status cuGraphCreate(Handle* graph, unsigned flags) {
  return serve(__func__, Needs::context, [&](Driver& driver) {
    require(flags == 0, "the flags must be zero");
    output(graph) = driver.add(driver.graphs, Graph{driver.current_device().ordinal});
  });
}

CUDA_SIM_EXPORT Status cuGraphDestroy(Handle graph) {
  return serve(__func__, Needs::context, [&](Driver& driver) {
    driver.find_current(driver.graphs, graph, "graph");
    destroy_graph(driver, graph);
  });
}

CUDA_SIM_EXPORT Status cuGraphAddKernelNode_v2(Handle* node, Handle graph, const Handle* after,
                                               std::size_t count, const void* parameters) {
  return serve(__func__, Needs::context, [&](Driver& driver) {
    GraphNode added = kernel_node(driver, parameters);
    added.dependencies.assign(after, after + count);
    output(node) = driver.add_node(graph, std::move(added));
  });
}

CUDA_SIM_EXPORT Status cuGraphConditionalHandleCreate(Handle* condition, Handle graph,
                                                      Handle context, unsigned /*first_value*/,
                                                      unsigned flags) {
  return serve(__func__, Needs::context, [&](Driver& driver) {
    require_conditionals(driver);
    require(context != 0 && flags == 0, "the stand-in needs a context, and has no default values");
    output(condition) = driver.find_current(driver.graphs, graph, "graph")
                            .conditions.emplace_back(driver.next_handle++);
  });
}

CUDA_SIM_EXPORT Status cuGraphAddNode_v2(Handle* node, Handle graph, const Handle* after,
                                         const void* edges, std::size_t count, void* given) {
  return serve(__func__, Needs::context, [&](Driver& driver) {
    require_conditionals(driver);
    ConditionalParameters& parameters = output(static_cast<ConditionalParameters*>(given));
    require(edges == nullptr && parameters.node_type == 13 && parameters.type == 1 &&
                parameters.body_count == 1,
            "the stand-in can add only a while node in this way");
    require(parameters.reserved == decltype(parameters.reserved){} &&
                parameters.unused == decltype(parameters.unused){},
            "unused bytes must be zero");
    Graph& parent = driver.find_current(driver.graphs, graph, "graph");
    require(std::erase(parent.conditions, parameters.condition) == 1,
            "the condition is not of this graph, or has a node already");
    output(node) = driver.add_node(graph, {.dependencies = {after, after + count},
                                           .body = driver.add(driver.graphs, Graph{parent.device}),
                                           .condition = parameters.condition});
    parameters.bodies = &parent.nodes.at(*node).body;
  });
}

CUDA_SIM_EXPORT Status cuGraphInstantiateWithFlags(Handle* executable, Handle handle,
                                                   unsigned long long flags) {
  return serve(__func__, Needs::context, [&](Driver& driver) {
    require(flags == 0, "the stand-in knows no flags");
    const Graph& graph = driver.find_current(driver.graphs, handle, "graph");
    require(graph.conditions.empty(), "a condition has no node");
    output(executable) =
        driver.add(driver.executables,
                   Executable{graph.device, std::make_shared<Steps>(steps_of(driver, graph)),
                              graph.user_objects});
  });
}

CUDA_SIM_EXPORT Status cuGraphExecKernelNodeSetParams_v2(Handle handle, Handle node,
                                                         const void* parameters) {
  return serve(__func__, Needs::context, [&](Driver& driver) {
    Executable& executable = driver.find_current(driver.executables, handle, "executable graph");
    auto steps = std::make_shared<Steps>(*executable.steps);
    const auto step = std::ranges::find(*steps, node, &Executable::Step::handle);
    require(step != steps->end() && step->node.function != 0,
            "that is no kernel node of the graph");
    step->node = kernel_node(driver, parameters);
    executable.steps = std::move(steps);
  });
}

CUDA_SIM_EXPORT Status cuGraphExecDestroy(Handle handle) {
  return serve(__func__, Needs::context, [&](Driver& driver) {
    driver.find_current(driver.executables, handle, "executable graph");
    driver.executables.erase(handle);
  });
}

CUDA_SIM_EXPORT Status cuGraphLaunch(Handle handle, Handle stream) {
  return serve(__func__, Needs::context, [&](Driver& driver) {
    const Executable& executable =
        driver.find_current(driver.executables, handle, "executable graph");
    stream = driver.resolve_stream(stream);
    if (Stream& own = driver.streams.at(stream); own.graph != 0)
      driver.invalidate(own, Status::capture_unsupported, "a graph is launched into it");
    driver.enqueue(stream, Work::Kind::operation,
                   [&driver, executable] { run_steps(driver, *executable.steps); });
  });
}

CUDA_SIM_EXPORT Status cuUserObjectCreate(Handle* object, void* pointer, void (*destroy)(void*),
                                          unsigned references, unsigned flags) {
  return serve(__func__, Needs::initialization, [&](Driver& driver) {
    require(references == 1 && flags == 1, "the stand-in needs one reference, and the one flag");
    output(object) = driver.add(driver.user_objects, std::shared_ptr<void>(pointer, destroy));
  });
}

CUDA_SIM_EXPORT Status cuGraphRetainUserObject(Handle graph, Handle object, unsigned count,
                                               unsigned flags) {
  return serve(__func__, Needs::initialization, [&](Driver& driver) {
    require(count == 1 && flags == 1, "the stand-in can only move the one reference");
    driver.find(driver.graphs, graph, "graph")
        .user_objects.push_back(driver.find(driver.user_objects, object, "user object"));
    driver.user_objects.erase(object);
  });
}

}  // namespace onepass::cuda_sim
