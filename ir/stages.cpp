#include "ir/stages.hpp"

#include <algorithm>
#include <map>
#include <unordered_map>

#include "ir/apply.hpp"
#include "ir/index_space.hpp"
#include "ir/passes.hpp"

namespace onepass::detail {
namespace {

Layout layout_of(const Graph& graph, Id node) { return {graph.shape(node), graph.strides(node)}; }

/// Where a computed value waits for the later stages that read it.
struct Handover {
  Id last_reader = no_id;
  /// With no slot to spare, it goes through memory instead.
  Id scratch_slot = no_id;
};

/// What the stages of a launch have in common.
struct Context {
  const Graph& graph;
  const Work& work;
  const IndexSpace& space;
  const std::vector<Handover>& handovers;
  Launch& launch;
};

class BodyWriter {
 public:
  explicit BodyWriter(const Context& context)
      : context_(context),
        graph_(context.graph),
        arguments_(context.launch.arguments),
        first_argument_(arguments_.size()),
        indexer_(context.space, builder_, [this](std::int64_t number) {
          return builder_.add(Op::parameter, DType::int64, {}, new_slot(number));
        }) {}

  /// All loads come before all stores, so a result may take an input's place.
  Function write(const Part& part) {
    for (const Id node : part.nodes) values_[node] = compute(node);
    for (const Id node : part.nodes) store(node);
    return builder_.finish();
  }

 private:
  std::uint64_t new_slot(std::uint64_t contents) {
    arguments_.push_back(contents);
    return arguments_.size() - 1 - first_argument_;
  }

  std::uint64_t bound_slot(Id node) {
    context_.launch.bindings.push_back({static_cast<std::uint32_t>(arguments_.size()), node});
    return new_slot(0);
  }

  Value buffer(Id node, std::uint16_t flags) {
    return builder_.add({.op = Op::buffer,
                         .type = graph_[node].type,
                         .flags = flags,
                         .immediate = bound_slot(node)});
  }

  Value scratch(Id node) {
    return builder_.add(Op::scratch, graph_[node].type, {},
                        new_slot(context_.handovers[node].scratch_slot));
  }

  Value value(Id node) {
    auto [entry, is_new] = values_.try_emplace(node);
    if (is_new) entry->second = fetch(node);
    return entry->second;
  }

  Value fetch(Id node) {
    const DType type = graph_[node].type;
    if (context_.work.computes[node]) {
      const bool in_scratch = context_.handovers[node].scratch_slot != no_id;
      return builder_.add(Op::load, type,
                          {in_scratch ? scratch(node) : buffer(node, 0), indexer_.flat()});
    }
    if (graph_[node].op == Op::parameter) {
      const Value scalar = builder_.add(Op::parameter, type, {}, bound_slot(node));
      if (is_complex(type)) new_slot(0);
      return scalar;
    }
    const Value offset = indexer_.offset(layout_of(graph_, node));
    if (graph_[node].op == Op::index) return offset;
    return builder_.add(Op::load, type, {buffer(node, flag::read_only), offset});
  }

  Value compute(Id id) {
    const GraphNode& node = graph_[id];
    std::vector<Value> operands;
    for (const Id operand : graph_.operands(id)) operands.push_back(value(operand));
    builder_.set_fast_math(node.is(role::fast_math));
    switch (node.op) {
      case Op::cast:
      case Op::store: return operands[0].to(node.type);
      case Op::call: return call(id, operands)[node.result];
      default: return apply(node.op, operands, node.is(role::inferred));
    }
  }

  /// The results of one call are separate nodes, but its body is copied in once.
  const std::vector<Value>& call(Id node, std::span<const Value> operands) {
    std::vector<Id> key{graph_[node].callee};
    for (const Value operand : operands) key.push_back(operand.id);
    auto [entry, is_new] = calls_.try_emplace(key);
    if (is_new) entry->second = builder_.inline_call(graph_.callee(node), operands);
    return entry->second;
  }

  void store(Id node) {
    const Handover handover = context_.handovers[node];
    const bool in_scratch = handover.scratch_slot != no_id;
    const bool is_reloaded = handover.last_reader != no_id && !in_scratch;
    if (in_scratch) builder_.statement(Op::store, {scratch(node), indexer_.flat(), values_[node]});
    if (!context_.work.stores[node] && !is_reloaded) return;

    const Value flat = indexer_.flat();
    const Value offset =
        graph_[node].op == Op::store ? indexer_.offset(layout_of(graph_, node)) : flat;
    const bool is_streamed = !is_reloaded && offset.id == flat.id;
    builder_.statement(Op::store,
                       {buffer(node, is_streamed ? flag::write_only : 0), offset, values_[node]});
    context_.launch.results.push_back({node});
  }

  const Context& context_;
  const Graph& graph_;
  std::vector<std::uint64_t>& arguments_;
  const std::size_t first_argument_;
  Builder builder_;
  IndexSpace::Indexer indexer_;
  std::unordered_map<Id, Value> values_;
  std::map<std::vector<Id>, std::vector<Value>> calls_;
};

std::vector<Handover> plan_handovers(const std::vector<Part>& parts, const Work& work,
                                     std::uint32_t max_slots, std::uint32_t& slots_used) {
  std::vector<Handover> handovers(work.computes.size());
  for (Id stage = 0; stage < parts.size(); ++stage) {
    for (const Id array : parts[stage].reads) handovers[array].last_reader = stage;
  }
  std::vector<Id> free_slots;
  for (Id stage = 0; stage < parts.size(); ++stage) {
    for (const Id node : parts[stage].nodes) {
      if (handovers[node].last_reader == no_id) continue;
      if (free_slots.empty() && slots_used < max_slots) free_slots.push_back(slots_used++);
      if (free_slots.empty()) continue;
      handovers[node].scratch_slot = free_slots.back();
      free_slots.pop_back();
    }
    // Freed only now: values of different sizes would overrun each other in one slot.
    for (const Id array : parts[stage].reads) {
      const Handover& handover = handovers[array];
      if (handover.last_reader == stage && handover.scratch_slot != no_id) {
        free_slots.push_back(handover.scratch_slot);
      }
    }
  }
  return handovers;
}

/// Gives each of a stage's results an expiring input that the stage is the last to read.
void reuse_inputs(const Context& context, const Part& part, Id stage, std::span<Result> results) {
  const Graph& graph = context.graph;
  for (const Id input : part.reads) {
    if (!graph[input].is(role::expiring) || context.handovers[input].last_reader != stage) continue;
    const auto taker = std::ranges::find_if(results, [&](const Result& result) {
      const GraphNode& node = graph[result.node];
      return result.reuses == no_id && node.op != Op::store && context.work.stores[result.node] &&
             size_of(node.type) == size_of(graph[input].type) &&
             graph.shape(result.node) == graph.shape(input) &&
             graph.strides(result.node) == graph.strides(input);
    });
    if (taker != results.end()) taker->reuses = input;
  }
}

std::vector<Id> leaves_of(const Graph& graph, const Work& work) {
  std::vector<Id> leaves;
  for (const Id node : work.nodes) {
    for (const Id operand : graph.operands(node)) {
      if (!work.computes[operand] && graph[operand].op != Op::parameter) leaves.push_back(operand);
    }
  }
  std::ranges::sort(leaves);
  leaves.erase(std::unique(leaves.begin(), leaves.end()), leaves.end());
  return leaves;
}

}  // namespace

Launch write_launch(const Graph& graph, const Work& work, const CostModel& model,
                    bool may_overwrite) {
  Launch launch;
  const Id last = work.nodes.back();
  std::vector<Layout> layouts{layout_of(graph, last)};
  for (const Id leaf : leaves_of(graph, work)) {
    layouts.push_back(layout_of(graph, leaf));
    if (graph[leaf].op != Op::index) launch.inputs.push_back(leaf);
  }
  const IndexSpace space(graph.shape(last), layouts, model.has_rows);
  launch.extent = space.extent();

  Kernel& kernel = launch.kernel;
  const std::vector<Part> parts = partition(graph, work);
  const std::vector<Handover> handovers =
      plan_handovers(parts, work, model.max_scratch_slots, kernel.scratch_slots);
  const Context context{graph, work, space, handovers, launch};
  std::unordered_map<Hash, std::uint32_t, Hash::Hasher> bodies;
  for (Id stage = 0; stage < parts.size(); ++stage) {
    const auto first_argument = static_cast<std::uint32_t>(launch.arguments.size());
    const std::size_t first_result = launch.results.size();
    const Function body = BodyWriter(context).write(parts[stage]);
    const auto [entry, is_new] = bodies.try_emplace(body.hash(), kernel.bodies.size());
    if (is_new) kernel.bodies.push_back(lower(body, model.fuses));
    kernel.stages.push_back({entry->second, first_argument, parts[stage].group});
    if (may_overwrite) {
      reuse_inputs(context, parts[stage], stage, std::span(launch.results).subspan(first_result));
    }
  }
  kernel.argument_count = static_cast<std::uint32_t>(launch.arguments.size());

  for (const Id input : launch.inputs) {
    launch.bytes += element_count(graph.shape(input)) * size_of(graph[input].type);
  }
  for (const Result& result : launch.results) {
    launch.bytes += launch.extent.count() * size_of(graph[result.node].type);
  }
  return launch;
}

}  // namespace onepass::detail
