#include "runtime/evaluate.hpp"

#include <algorithm>

#include "runtime/cache.hpp"
#include "runtime/counters.hpp"
#include "runtime/growth.hpp"
#include "runtime/snapshot.hpp"
#include "runtime/spans.hpp"

namespace onepass::detail {
namespace {

struct CompiledPlan {
  std::vector<Launch> launches;
  std::vector<std::shared_ptr<const StagesProgram>> programs;
};

/// A graph seen before, with the same shapes, is not planned again.
std::shared_ptr<const CompiledPlan> compiled_plan(const Graph& graph, Target target,
                                                  Device& device) {
  constexpr std::size_t plans_kept = 512;
  static auto& plans = *new Cache<CompiledPlan>(plans_kept);
  Hash key = graph.hash();
  key.high ^= reinterpret_cast<std::uintptr_t>(&device);
  return plans.get(key, [&] {
    CompiledPlan compiled{plan(graph, backend_for(target).model), {}};
    for (Launch& launch : compiled.launches) {
      compiled.programs.push_back(device.compile(launch.kernel));
      launch.kernel.bodies = {};
    }
    return compiled;
  });
}

class Evaluation {
 public:
  Evaluation(Snapshot& snapshot, Target target)
      : snapshot_(snapshot),
        graph_(snapshot.graph()),
        target_(target),
        device_(device_for(target)),
        space_(device_.memory_space()),
        memories_(graph_.size(), snapshot.memory()),
        used_(snapshot.memory()),
        arguments_(snapshot.memory()) {}

  /// `in_place` says that the user's memory is both read and written.
  void run(bool in_place) {
    const std::shared_ptr<const CompiledPlan> plan = compiled_plan(graph_, target_, device_);
    for (std::size_t i = 0; i < plan->launches.size(); ++i) {
      const Launch& launch = plan->launches[i];
      const bool reuses = find_memory(launch);
      bind(launch);
      plan->programs[i]->run(launch, {arguments_, used_, target_.stream()}, in_place || reuses);
      counters.launches.fetch_add(1, std::memory_order_relaxed);
      publish(launch);
    }
    for (Id id = 0; id < graph_.size(); ++id) {
      if (graph_[id].operand_count == 0) continue;
      // A count that is lost to another thread only delays or hastens a store.
      std::atomic<std::uint8_t>& times = snapshot_.node(id).times_computed;
      times.store(std::min(times.load(std::memory_order_relaxed) + 1, UINT8_MAX),
                  std::memory_order_relaxed);
    }
  }

 private:
  void note_use(Id id) {
    if (space_ != nullptr) used_.push_back(memories_[id]);
  }

  bool find_memory(const Launch& launch) {
    used_.clear();
    for (const Id input : launch.inputs) {
      if (memories_[input] == nullptr) {
        Buffer& buffer = *snapshot_.node(input).buffer;
        memories_[input] = buffer.in(space_, target_.stream());
        if (space_ != nullptr) late_errors_.add(buffer.late_errors);
      }
      note_use(input);
    }
    bool reuses = false;
    for (const auto [id, reused] : launch.results) {
      if (graph_[id].op == Op::store) {
        memories_[id] = snapshot_.node(id).buffer->in(space_, target_.stream());
      } else if (reused != no_id) {
        memories_[id] = memories_[reused];
        reuses = true;
      } else {
        memories_[id] =
            allocate(space_, launch.extent.count() * size_of(graph_[id].type), target_.stream());
      }
      note_use(id);
    }
    return reuses;
  }

  void bind(const Launch& launch) {
    arguments_.assign(launch.arguments.begin(), launch.arguments.end());
    for (const auto [slot, id] : launch.bindings) {
      const Node& node = snapshot_.node(id);
      if (graph_[id].op != Op::parameter) {
        arguments_[slot] = reinterpret_cast<std::uintptr_t>(memories_[id]->data) + node.byte_offset;
        continue;
      }
      arguments_[slot] = node.scalar.bits;
      if (is_complex(node.type)) arguments_[slot + 1] = node.scalar.imaginary_bits;
    }
  }

  void publish(const Launch& launch) {
    for (const Result& result : launch.results) {
      if (!graph_[result.node].is(role::output) || graph_[result.node].op == Op::store) continue;
      auto buffer = std::make_shared<Buffer>(memories_[result.node]);
      if (!late_errors_.empty()) buffer->late_errors = late_errors_;
      snapshot_.node(result.node).settle(std::move(buffer));
    }
    for (const Id id : launch.expired) memories_[id].reset();
  }

  Snapshot& snapshot_;
  const Graph& graph_;
  Target target_;
  Device& device_;
  DeviceMemorySpace* space_;
  /// By node.
  std::pmr::vector<std::shared_ptr<Memory>> memories_;
  std::pmr::vector<std::shared_ptr<Memory>> used_;
  std::pmr::vector<std::uint64_t> arguments_;
  LateErrors late_errors_;
};

enum class Hazard : std::uint8_t { none, same_elements, blocking };

/// What stands in the way of computing straight into the memory of `store`.
Hazard find_hazard(const Snapshot& snapshot, const Node& store, const RawSpan& span,
                   bool is_disposable) {
  const Footprint written(span);
  Hazard hazard = Hazard::none;
  for (Id id = 0; id < snapshot.graph().size(); ++id) {
    if (snapshot.graph()[id].op != Op::buffer) continue;
    const Node& input = snapshot.node(id);
    // Afterwards the user is free to change what was borrowed, so a recipe that reads it must go.
    if (input.buffer->is_borrowed() && !is_disposable) return Hazard::blocking;
    const Memory& read = input.buffer->home();
    if (!written.overlaps(read)) continue;
    if (read.data != written.start || read.bytes != written.bytes || input.shape != store.shape ||
        input.strides != store.strides) {
      return Hazard::blocking;
    }
    hazard = Hazard::same_elements;
  }
  return hazard;
}

/// False if the array must be evaluated first.
bool try_store(const NodePtr& array, const RawSpan& span, Target target, bool is_disposable) {
  const NodePtr store = span_node(Op::store, span, target);
  store->operands.push_back(array);
  Snapshot snapshot(std::array{store.get()}, 0);
  const Hazard hazard = find_hazard(snapshot, *store, span, is_disposable);
  if (hazard == Hazard::blocking || !find_lagging_state(snapshot).empty()) return false;
  Evaluation(snapshot, target).run(hazard == Hazard::same_elements);
  return true;
}

}  // namespace

void evaluate(std::span<Node* const> nodes, bool fast_math) {
  if (nodes.empty()) return;
  const Target target = nodes[0]->target;
  const auto is_elsewhere = [&](const Node* node) { return node->target != target; };
  if (std::ranges::any_of(nodes, is_elsewhere)) {
    std::vector<Node*> here;
    std::vector<Node*> elsewhere;
    for (Node* node : nodes) (is_elsewhere(node) ? elsewhere : here).push_back(node);
    evaluate(here, fast_math);
    return evaluate(elsewhere, fast_math);
  }
  std::vector<NodePtr> lagging;
  {
    Snapshot snapshot(nodes, fast_math ? role::fast_math : 0);
    lagging = find_lagging_state(snapshot);
    if (lagging.empty() && snapshot.graph().size() > 0) Evaluation(snapshot, target).run(false);
  }
  if (lagging.empty()) return;
  // Other expressions use these too, so they must not inherit `fast_math`.
  std::vector<Node*> all(fast_math ? nodes.end() : nodes.begin(), nodes.end());
  for (const NodePtr& node : lagging) all.push_back(node.get());
  evaluate(all);
  if (fast_math) evaluate(nodes, true);
}

void write_to(const NodePtr& array, const RawSpan& span, bool is_disposable) {
  if (element_count(span.shape) == 0) return;
  const DeviceMemorySpace* space = space_of(span);
  if (!array->is_settled() && device_for(array->target).memory_space() == space &&
      try_store(array, span, array->target, is_disposable)) {
    return;
  }
  evaluate(*array);
  if (space != nullptr) {
    if (!try_store(array, span, span.target, true)) {
      raise<ValueError>("copy_to: the span is the array's own memory, which is read-only");
    }
  } else if (is_row_major(span.shape, span.strides)) {
    array->buffer->read(span.data, 0, array->bytes(), array->target.stream());
  } else if (device_for(array->target).memory_space() != nullptr ||
             !try_store(array, span, array->target, true)) {
    scatter(span, array->buffer->in(nullptr, array->target.stream())->data, array->strides);
  }
}

}  // namespace onepass::detail
