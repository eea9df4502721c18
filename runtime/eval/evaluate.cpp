#include "runtime/eval/evaluate.hpp"

#include <algorithm>

#include "runtime/eval/growth.hpp"
#include "runtime/eval/keeping.hpp"
#include "runtime/eval/snapshot.hpp"
#include "runtime/profile/timed.hpp"

namespace onepass::detail::inline runtime {
namespace {

using namespace std::string_view_literals;

/// Runs the program of a closed snapshot, and stores the results in their nodes.
class Evaluation {
 public:
  Evaluation(Snapshot& snapshot, Target target, Device& device)
      : snapshot_(snapshot),
        graph_(snapshot.graph()),
        program_(snapshot.program() != nullptr ? *snapshot.program()
                                               : program_for(graph_, target, device)),
        executor_(program_, target, device) {}

  /// `in_place` says that the user's memory is both read and written. True if an input was
  /// overwritten.
  bool run(bool in_place) {
    for (const Id input : program_.inputs)
      executor_.set_input(input, snapshot_.node(input), graph_[input].is(role::expiring));
    prepare();
    try {
      executor_.run(in_place);
    } catch (...) {
      if (program_.checkpoints > 0 && executor_.has_overwritten()) add_checkpoints();
      publish();
      throw;
    }
    publish();
    return executor_.has_overwritten();
  }

 private:
  struct Output {
    Id node;
    /// The array in memory that it is, or is a view of.
    Id base;
    std::shared_ptr<Buffer> buffer;
    Shape strides;
    std::int64_t byte_offset = 0;
  };

  struct Tables {
    void clear() {
      outputs.clear();
      spare_buffers.clear();
    }
    [[nodiscard]] std::size_t capacity() const { return outputs.capacity(); }

    std::vector<Output> outputs;
    std::vector<std::shared_ptr<Buffer>> spare_buffers;
  };

  [[nodiscard]] std::shared_ptr<Buffer> new_buffer() const {
    auto buffer = make_recycled<Buffer>();
    if (!executor_.late_errors().empty()) buffer->late_errors = executor_.late_errors();
    return buffer;
  }

  /// A launch may overwrite its input, so all that storing the results needs is allocated first.
  void prepare() {
    std::vector<Output>& outputs = tables_->outputs;
    outputs.reserve(program_.outputs.size() + program_.aliases.size() + program_.checkpoints);
    for (const Id id : program_.outputs)
      outputs.push_back({id, id, new_buffer(), row_major_strides(snapshot_.node(id).shape)});
    for (const auto& [node, base, layout] : program_.aliases) {
      // A stored array that became a view of a write's base is copied like a pending one.
      const bool is_stored =
          base < graph_.size() && !snapshot_.is_pending(base) && graph_[base].op != Op::view;
      outputs.push_back({node, base, is_stored ? snapshot_.node(base).buffer : new_buffer(),
                         layout.strides,
                         (is_stored ? snapshot_.node(base).byte_offset : 0) +
                             layout.offset * size_of(graph_[node].type)});
    }
    for (std::size_t i = 0; i < program_.checkpoints; ++i)
      tables_->spare_buffers.push_back(new_buffer());
  }

  /// Makes outputs of the temporaries that are alive, since their inputs are gone.
  void add_checkpoints() noexcept {
    for (Id id = 0; id < graph_.size(); ++id) {
      if (!snapshot_.is_pending(id) || !snapshot_.is_dead(id) || !executor_.slot(id).is_complete ||
          graph_[id].is(role::output))
        continue;
      try {
        tables_->outputs.push_back({id, id, std::move(tables_->spare_buffers.back()),
                                    row_major_strides(snapshot_.node(id).shape)});
        tables_->spare_buffers.pop_back();
      } catch (const std::bad_alloc&) {
        snapshot_.node(id).fail(std::current_exception());
      }
    }
  }

  void publish() noexcept {
    std::vector<Output>& outputs = tables_->outputs;
    if (outputs.size() > program_.outputs.size()) std::ranges::sort(outputs, {}, &Output::node);
    for (auto& [node, base, buffer, strides, byte_offset] : outputs) {
      if (!buffer->has_home()) {
        if (!executor_.slot(base).is_complete) continue;
        buffer->set_home(executor_.slot(base).owner);
        if (!executor_.slot(base).is_donated)
          note_stored(static_cast<std::int64_t>(buffer->home().bytes));
      }
      snapshot_.materialise(node, std::move(buffer), std::move(strides), byte_offset);
    }
  }

  Snapshot& snapshot_;
  const Graph& graph_;
  const Program& program_;
  Executor executor_;
  Reused<Tables> tables_;
};

void count_forced_copies(const Snapshot& snapshot) {
  const Graph& graph = snapshot.graph();
  for (Id id = 0; id < graph.size(); ++id) {
    if (!is_write(graph[id].op)) continue;
    const Id base = graph.operands(id)[0];
    std::uint8_t copies = snapshot.node(base).forced_copies.load(std::memory_order_relaxed);
    if (graph[base].op == Op::buffer && !snapshot.node(base).has_lasting_views()) {
      const std::int64_t written = graph[id].op == Op::patch ? element_count(graph.strides(id))
                                                             : graph.count(graph.operands(id)[1]);
      copies = !graph[base].is(role::expiring) && is_small_part(written, graph.count(id))
                   ? copies + 1
                   : 0;
    }
    snapshot.node(id).forced_copies.store(copies, std::memory_order_relaxed);
  }
}

/// Other expressions use what is stored unasked, so the work under that stays exact.
void set_float_mode(Snapshot& snapshot, std::uint8_t roles) {
  const Graph& graph = snapshot.graph();
  std::vector<bool> is_exact(graph.size(), false);
  for (Id id = graph.size(); id-- > 0;) {
    if (!is_exact[id] && (!graph[id].is(role::output) || snapshot.is_root(id) ||
                          snapshot.node(id).family != nullptr)) {
      snapshot.add_role(id, roles);
      continue;
    }
    for (const Id operand : graph.operands(id)) is_exact[operand] = true;
  }
}

}  // namespace

void refuse_if_recorded(const Node& node) {
  if (node.scope == 0) return;
  throw TraceError(
      "an array that comes from the arguments of compile or iterate has no values while the "
      "function is recorded, nor afterwards. "
      "So item, eval, printing, to, kernels, sorting and selection cannot use it: return it from "
      "the function, use where for a choice, and iterate_while for a loop. An array that "
      "a loop's body writes to must be part of its state");
}

bool run_snapshot(Snapshot& snapshot, Target target, bool in_place) {
  if (snapshot.graph().has_writes()) count_forced_copies(snapshot);
  Device& device = device_for(target);
  DeviceMemorySpace* const space = device.memory_space();
  const auto entered = space != nullptr ? space->enter(target.stream()) : nullptr;
  return Evaluation(snapshot, target, device).run(in_place);
}

void evaluate(Snapshot& snapshot, Target target) {
  const Timed timed(Activity::other, "eval");
  snapshot.close();
  run_snapshot(snapshot, target);
}

void evaluate(std::span<Node* const> nodes, FloatMode mode, const DryRunHook* dry_run) {
  if (nodes.empty()) return;
  for (const Node* node : nodes) refuse_if_recorded(*node);
  const Target target = nodes[0]->target;
  const auto is_elsewhere = [&](const Node* node) { return node->target != target; };
  if (std::ranges::any_of(nodes, is_elsewhere)) {
    std::vector<Node*> here;
    std::vector<Node*> elsewhere;
    for (Node* node : nodes) (is_elsewhere(node) ? elsewhere : here).push_back(node);
    evaluate(here, mode, dry_run);
    return evaluate(elsewhere, mode, dry_run);
  }

  const Timed timed(Activity::other, dry_run != nullptr ? "dry run"sv : "eval"sv);
  if (std::ranges::all_of(nodes, &Node::is_materialised)) return;
  const std::uint8_t roles = roles_for(mode);
  Snapshot snapshot =
      dry_run != nullptr ? Snapshot(nodes) : Snapshot(nodes, device_for(target), roles);
  if (snapshot.graph().size() == 0) return;
  if (snapshot.program() == nullptr) {
    keep_what_pays(snapshot, dry_run != nullptr);
    if (roles != 0) set_float_mode(snapshot, roles);
    snapshot.close();
  }
  dry_run != nullptr ? (*dry_run)(snapshot, target) : void(run_snapshot(snapshot, target));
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

}  // namespace onepass::detail::inline runtime
