#include "runtime/eval/write_to.hpp"

#include "runtime/device/spans.hpp"
#include "runtime/eval/borrowing.hpp"
#include "runtime/eval/evaluate.hpp"
#include "runtime/eval/keeping.hpp"
#include "runtime/profile/timed.hpp"

namespace onepass::detail::inline runtime {
namespace {

enum class Hazard : std::uint8_t { none, same_elements, blocking };

bool is_elementwise(const Graph& graph) {
  for (Id id = 0; id < graph.size(); ++id) {
    const Op op = graph[id].op;
    if (op == Op::view || !is_pointwise(op)) return false;
  }
  return true;
}

/// What stands in the way of computing straight into the span.
Hazard find_hazard(const Snapshot& snapshot, const RawSpan& span, const Footprint& written,
                   bool is_disposable) {
  Hazard hazard = Hazard::none;
  const Graph& graph = snapshot.graph();
  for (Id id = 0; id < graph.size(); ++id) {
    if (graph[id].op != Op::buffer) continue;
    const Node& input = snapshot.node(id);
    // Afterwards the user is free to change borrowed memory, so no pending node may be left reading
    // it.
    if (input.buffer->is_borrowed() && !is_disposable) return Hazard::blocking;
    const Memory& read = input.buffer->home();
    if (!written.overlaps(read)) [[likely]]
      continue;
    if (static_cast<char*>(read.data) + input.byte_offset != span.data ||
        size_of(input.type) != size_of(span.type) || input.shape != span.shape ||
        input.strides != span.strides || !is_elementwise(graph)) {
      return Hazard::blocking;
    }
    hazard = Hazard::same_elements;
  }
  return hazard;
}

/// A `store` of an array into a span, which lives only for one call and so allocates nothing.
class Store {
 public:
  /// A disposable array lends its own reference, so that it counts as dead.
  Store(const NodePtr& array, const RawSpan& span, Target target, bool is_disposable)
      : node(Op::store, span.type, span.shape, target, Node::State::pending),
        footprint(span),
        is_lent_(is_disposable),
        on_host_(footprint.start, footprint.bytes, nullptr),
        buffer_(space_of(span) != nullptr ? memory_of(span) : unowned(on_host_),
                Buffer::Ownership::borrowed) {
    node.is_private = true;
    node.strides = span.strides;
    node.buffer = unowned(buffer_);
    node.byte_offset = footprint.offset;
    node.operands.push_back(is_lent_ ? NodePtr::adopt(array.get()) : array);
  }
  Store(const Store&) = delete;
  Store& operator=(const Store&) = delete;
  ~Store() {
    if (is_lent_) node.operands.pop_back();
  }

  Node node;
  const Footprint footprint;

 private:
  template <class T>
  static std::shared_ptr<T> unowned(T& object) {
    return {std::shared_ptr<T>(), &object};
  }

  const bool is_lent_;
  Memory on_host_;
  Buffer buffer_;
};

/// Computes the array straight into the span. False if the array must be evaluated first.
bool try_store(const NodePtr& array, const RawSpan& span, Target target, bool is_disposable) {
  Store store(array, span, target, is_disposable && !array->is_materialised());
  const Timed timed(Activity::other, "eval");
  Snapshot snapshot(std::array{&store.node}, device_for(target), 0);
  const Hazard hazard = find_hazard(snapshot, span, store.footprint, is_disposable);
  if (hazard == Hazard::blocking) return false;
  if (snapshot.program() == nullptr) {
    const Id size = snapshot.graph().size();
    keep_what_pays(snapshot, false);
    // What is kept might be computed after the memory has been written.
    for (Id id = 0; hazard != Hazard::none && id + 1 < size; ++id) {
      if (snapshot.graph()[id].is(role::output)) return false;
    }
    snapshot.close();
  }
  if (run_snapshot(snapshot, target, hazard == Hazard::same_elements) && is_disposable)
    array->fail(std::make_exception_ptr(
        ValueError("this array was moved into copy_to; assign to it before using it again")));
  return true;
}

}  // namespace

void write_to(const NodePtr& array, const RawSpan& span, bool is_disposable) {
  if (element_count(span.shape) == 0) return;
  refuse_if_recorded(*array);
  protect_readers(span, &array, is_disposable);
  const DeviceMemorySpace* space = space_of(span);
  const bool is_near = device_for(array->target).memory_space() == space;
  // An error that comes half-way must leave the memory as it was.
  const bool may_fail = (array->marks & mark::may_fail) != 0;
  if (!array->is_materialised() && is_near && !may_fail &&
      try_store(array, span, array->target, is_disposable))
    return;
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

}  // namespace onepass::detail::inline runtime
