#include "runtime/eval/evaluate.hpp"

#include <algorithm>
#include <set>

#include "runtime/device/spans.hpp"
#include "runtime/eval/borrowing.hpp"
#include "runtime/eval/growth.hpp"
#include "runtime/eval/plans.hpp"
#include "runtime/eval/small_tree.hpp"
#include "runtime/eval/snapshot.hpp"
#include "runtime/eval/strips.hpp"
#include "runtime/profile/timed.hpp"
#include "runtime/support/counters.hpp"

namespace onepass::detail::inline runtime {
namespace {

using namespace std::string_view_literals;

[[noreturn]] void raise_bad_index(const Plan& plan, const Fault& fault) {
  const auto& [shape, axis] = plan.sites.at(fault.site);
  // Negative indices have had the extent added.
  const std::int64_t index = fault.index < 0 ? fault.index - shape[axis] : fault.index;
  raise<TakeError>("take: index {} is outside the extent {} of axis {} of an array of shape {}",
                   index, shape[axis], axis, ir::to_string(shape));
}

class Evaluation {
 public:
  Evaluation(Snapshot& snapshot, Target target)
      : snapshot_(snapshot),
        graph_(snapshot.graph()),
        target_(target),
        device_(device_for(target)),
        space_(device_.memory_space()) {}

  /// `in_place` says that the user's memory is both read and written.
  void run(bool in_place) {
    const std::shared_ptr<const CompiledPlan> plan = compiled_plan(graph_, target_, device_);
    memories_.resize(plan->array_count);
    for (std::size_t i = 0; i < plan->launches.size(); ++i) {
      const Launch& launch = plan->launches[i];
      if (launch.strips.launches > 0) {
        run_strips(*plan, i);
        i += launch.strips.launches - 1;
        continue;
      }
      const bool reuses = find_memory(launch, 1);
      outputs_.clear();
      bind(launch);
      prepare_outputs(launch);
      std::unique_ptr<Outcome> outcome;
      {
        const Timed timed(Activity::running, "run", launch.label,
                          is_profiling() ? bytes_moved(launch) : 0);
        outcome = plan->programs[i]->run(launch, {arguments_, used_, target_.stream()},
                                         in_place || reuses);
      }
      counters.launches.fetch_add(1, std::memory_order_relaxed);
      if (outcome != nullptr) check_takes(*outcome, *plan);
      publish(launch);
    }
    for (const Alias& alias : plan->aliases) publish(alias);
    note_computed(snapshot_);
  }

 private:
  struct Output {
    /// Null for a `store`, which stays as it is.
    Node* node;
    std::shared_ptr<Buffer> buffer;
    Shape strides;
  };

  struct Tables {
    void clear() {
      memories.clear();
      used.clear();
      outputs.clear();
    }
    [[nodiscard]] std::size_t capacity() const { return memories.capacity(); }

    /// By array. An input that is at home on the host needs none.
    std::vector<std::shared_ptr<Memory>> memories;
    std::vector<std::shared_ptr<Memory>> used;
    std::vector<std::uint64_t> arguments;
    std::vector<Output> outputs;
  };

  [[nodiscard]] bool is(Id array, Op op) const {
    return array < graph_.size() && graph_[array].op == op;
  }

  /// Throws if a `take` had a bad index. It waits even for a GPU, since results that were published
  /// could not become pending again.
  void check_takes(Outcome& outcome, const Plan& plan) const {
    const Fault fault = outcome.wait();
    if (fault.site == Fault::none) return;
    // An earlier kernel that failed may have produced the bad index, so its error goes first.
    late_errors_.throw_known();
    raise_bad_index(plan, fault);
  }

  /// The launch's traffic, for profiles. The planner counts each view of one memory, as in a
  /// stencil, so its figure is capped by the memories' sizes.
  [[nodiscard, gnu::cold]] std::int64_t bytes_moved(const Launch& launch) const {
    std::set<const Memory*> seen;
    std::int64_t most = 0;
    for (const Id input : launch.inputs) {
      if (seen.insert(&memory(input)).second)
        most += static_cast<std::int64_t>(memory(input).bytes);
    }
    for (const Result& result : launch.results) most += result.bytes;
    return std::min(launch.bytes, most);
  }

  [[nodiscard]] const Memory& memory(Id array) const {
    return memories_[array] != nullptr ? *memories_[array] : snapshot_.node(array).buffer->home();
  }

  void note_use(Id id) {
    if (space_ != nullptr) used_.push_back(memories_[id]);
  }

  /// Finds or allocates the memory of the launch's inputs and results. True if a result reuses an
  /// input's memory.
  bool find_memory(const Launch& launch, int workers) {
    used_.clear();
    for (const Id input : launch.inputs) {
      if (memories_[input] == nullptr) {
        Buffer& buffer = *snapshot_.node(input).buffer;
        // Host memory needs no reference here, since the snapshot keeps it alive.
        if (space_ == nullptr && buffer.home().space == nullptr) continue;
        memories_[input] = buffer.in(space_, target_.stream());
        if (space_ != nullptr) late_errors_.add(buffer.late_errors);
      }
      note_use(input);
    }
    bool reuses = false;
    for (const auto [id, bytes, reused, is_for_each_worker] : launch.results) {
      if (is(id, Op::store)) {
        memories_[id] = snapshot_.node(id).buffer->in(space_, target_.stream());
      } else if (reused != no_id) {
        memories_[id] = memories_[reused] != nullptr
                            ? memories_[reused]
                            : snapshot_.node(reused).buffer->in(nullptr, nullptr);
        reuses = true;
      } else {
        memories_[id] =
            allocate(space_, bytes * (is_for_each_worker ? workers : 1), target_.stream());
      }
      note_use(id);
    }
    return reuses;
  }

  void bind(const Launch& launch) {
    arguments_.assign(launch.arguments.begin(), launch.arguments.end());
    for (const Binding& binding : launch.bindings) {
      const Id id = binding.array;
      if (is(id, Op::parameter)) {
        bind_scalar(snapshot_.node(id).scalar, &arguments_[binding.slot]);
      } else {
        arguments_[binding.slot] =
            reinterpret_cast<std::uintptr_t>(memory(id).data) + binding.byte_offset + start_of(id);
      }
    }
  }

  /// Runs the launches that begin with number `first`, strip by strip. They cannot fail.
  void run_strips(const CompiledPlan& plan, std::size_t first) {
    const Strips strips = plan.launches[first].strips;
    const auto launches = std::span(plan.launches).subspan(first, strips.launches);
    const int workers = strip_workers(strips);
    std::vector<std::vector<std::uint64_t>> arguments;
    outputs_.clear();
    for (const Launch& launch : launches) {
      find_memory(launch, workers);
      bind(launch);
      arguments.push_back(arguments_);
      prepare_outputs(launch);
    }
    {
      const Timed timed(Activity::running, "run", launches.back().label);
      run_in_strips(launches, std::span(plan.programs).subspan(first), arguments, workers);
    }
    counters.launches.fetch_add(std::ssize(launches), std::memory_order_relaxed);
    for (const Launch& launch : launches) {
      publish(launch);
      outputs_.clear();
    }
  }

  [[nodiscard]] std::int64_t start_of(Id array) const {
    return is(array, Op::buffer) || is(array, Op::store) ? snapshot_.node(array).byte_offset : 0;
  }

  std::shared_ptr<Buffer> new_buffer(Id array) {
    auto buffer = make_recycled<Buffer>(memories_[array]);
    if (!late_errors_.empty()) buffer->late_errors = late_errors_;
    return buffer;
  }

  /// A launch may overwrite its input, so nothing may fail between it and `publish`.
  void prepare_outputs(const Launch& launch) {
    for (const Result& result : launch.results) {
      if (result.array >= graph_.size() || !graph_[result.array].is(role::output)) continue;
      Node& node = snapshot_.node(result.array);
      if (is(result.array, Op::store)) {
        node.buffer->late_errors.add(late_errors_);
        outputs_.push_back({nullptr, node.buffer, {}});
      } else {
        outputs_.push_back({&node, new_buffer(result.array), row_major_strides(node.shape)});
      }
    }
  }

  void publish(const Launch& launch) noexcept {
    for (auto& [node, buffer, strides] : outputs_) {
      if (node != nullptr) node->materialise(std::move(buffer), std::move(strides), 0);
    }
    for (const Id id : launch.expired) memories_[id].reset();
  }

  void publish(const Alias& alias) {
    Node& node = snapshot_.node(alias.node);
    std::shared_ptr<Buffer> buffer =
        is(alias.base, Op::buffer) ? snapshot_.node(alias.base).buffer : new_buffer(alias.base);
    node.materialise(std::move(buffer), Shape(alias.layout.strides),
                     start_of(alias.base) + alias.layout.offset * size_of(node.type));
  }

  Snapshot& snapshot_;
  const Graph& graph_;
  Target target_;
  Device& device_;
  DeviceMemorySpace* space_;
  Reused<Tables> tables_;
  std::vector<std::shared_ptr<Memory>>& memories_ = tables_->memories;
  std::vector<std::shared_ptr<Memory>>& used_ = tables_->used;
  std::vector<std::uint64_t>& arguments_ = tables_->arguments;
  std::vector<Output>& outputs_ = tables_->outputs;
  LateErrors late_errors_;
};

enum class Hazard : std::uint8_t { none, same_elements, blocking };

bool is_elementwise(const Graph& graph) {
  for (Id id = 0; id < graph.size(); ++id) {
    const Op op = graph[id].op;
    if (op == Op::view || op == Op::take || is_fold(op)) return false;
  }
  return true;
}

/// What stands in the way of computing straight into the span.
Hazard find_hazard(const Snapshot& snapshot, const RawSpan& span, bool is_disposable) {
  const Footprint written(span);
  Hazard hazard = Hazard::none;
  for (Id id = 0; id < snapshot.graph().size(); ++id) {
    if (snapshot.graph()[id].op != Op::buffer) continue;
    const Node& input = snapshot.node(id);
    // Afterwards the user is free to change borrowed memory, so no pending node may be left reading
    // it.
    if (input.buffer->is_borrowed() && !is_disposable) return Hazard::blocking;
    const Memory& read = input.buffer->home();
    if (!written.overlaps(read)) continue;
    if (static_cast<char*>(read.data) + input.byte_offset != span.data ||
        size_of(input.type) != size_of(span.type) || input.shape != span.shape ||
        input.strides != span.strides || !is_elementwise(snapshot.graph())) {
      return Hazard::blocking;
    }
    hazard = Hazard::same_elements;
  }
  return hazard;
}

/// Computes the array straight into the span. False if the array must be evaluated first.
bool try_store(const NodePtr& array, const RawSpan& span, Target target, bool is_disposable) {
  const NodePtr store = span_node(Op::store, span, target);
  store->operands.push_back(array);
  {
    const Timed timed(Activity::other, "eval");
    Snapshot snapshot(std::array{store.get()}, 0);
    const Hazard hazard = find_hazard(snapshot, span, is_disposable);
    if (hazard == Hazard::blocking) return false;
    if (find_lagging_state(snapshot).empty()) {
      Evaluation(snapshot, target).run(hazard == Hazard::same_elements);
      return true;
    }
    if (hazard != Hazard::none) return false;
  }
  evaluate(*store);
  return true;
}

}  // namespace

void evaluate(std::span<Node* const> nodes, bool fast_math, const DryRunHook* dry_run) {
  if (nodes.empty()) return;
  if (nodes.size() == 1 && !fast_math && dry_run == nullptr && try_evaluate_small(*nodes[0]))
    return;
  const Target target = nodes[0]->target;
  const auto is_elsewhere = [&](const Node* node) { return node->target != target; };
  if (std::ranges::any_of(nodes, is_elsewhere)) {
    std::vector<Node*> here;
    std::vector<Node*> elsewhere;
    for (Node* node : nodes) (is_elsewhere(node) ? elsewhere : here).push_back(node);
    evaluate(here, fast_math, dry_run);
    return evaluate(elsewhere, fast_math, dry_run);
  }
  std::vector<NodePtr> lagging;
  {
    const Timed timed(Activity::other, dry_run != nullptr ? "dry run"sv : "eval"sv);
    Snapshot snapshot(nodes, fast_math ? role::fast_math : 0);
    lagging = find_lagging_state(snapshot);
    if (lagging.empty() && snapshot.graph().size() > 0)
      dry_run != nullptr ? (*dry_run)(snapshot, target) : Evaluation(snapshot, target).run(false);
  }
  if (lagging.empty()) return;
  // Other expressions use these too, so they must not inherit `fast_math`.
  std::vector<Node*> all(fast_math ? nodes.end() : nodes.begin(), nodes.end());
  for (const NodePtr& node : lagging) all.push_back(node.get());
  evaluate(all, false, dry_run);
  if (fast_math) evaluate(nodes, true, dry_run);
}

void write_to(const NodePtr& array, const RawSpan& span, bool is_disposable) {
  if (element_count(span.shape) == 0) return;
  protect_readers(span, &array, is_disposable);
  const DeviceMemorySpace* space = space_of(span);
  const bool is_near = device_for(array->target).memory_space() == space;
  // An error that comes half-way must leave the memory as it was.
  const bool may_fail = (array->marks & mark::may_fail) != 0;
  if (!array->is_materialised() && is_near && !may_fail) {
    if (is_disposable && try_write_small(*array, span)) return;
    if (try_store(array, span, array->target, is_disposable)) return;
  }
  evaluate(*array);
  const Stream stream = array->target.stream();
  if (space != nullptr) {
    if (!try_store(array, span, span.target, true)) {
      raise<ValueError>("copy_to: the span is the array's own memory, which is read-only");
    }
  } else if (is_row_major(span.shape, span.strides) && is_row_major(span.shape, array->strides)) {
    array->buffer->read(span.data, array->byte_offset, array->bytes(), stream);
  } else if (is_near && try_store(array, span, array->target, true)) {
    return;
  } else if (const NodePtr rows = dense(array); is_row_major(span.shape, span.strides)) {
    rows->buffer->read(span.data, 0, rows->bytes(), stream);
  } else {
    scatter(span, rows->buffer->in(nullptr, stream)->data, rows->strides);
  }
}

NodePtr dense(const NodePtr& array) {
  evaluate(*array);
  return array->is_dense() ? array : dense_copy(array);
}

NodePtr dense_copy(const NodePtr& array) {
  NodePtr copy = pending_node(Op::cast, array->type, array->shape, array->target);
  copy->operands.push_back(array);
  evaluate(*copy);
  return copy;
}

void write_pieces(const Node& array, std::span<const Piece> pieces) {
  std::vector<NodePtr> stores;
  std::vector<Node*> roots;
  for (const auto& [values, place] : pieces) {
    if (element_count(place.shape) == 0) continue;
    Node& store =
        *stores.emplace_back(pending_node(Op::store, array.type, place.shape, array.target));
    store.buffer = array.buffer;
    store.strides = place.strides;
    store.byte_offset = place.offset * size_of(array.type);
    store.operands.push_back(values);
    roots.push_back(&store);
  }
  evaluate(roots);
}

}  // namespace onepass::detail::inline runtime
