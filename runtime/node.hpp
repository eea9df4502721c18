// Arrays as the runtime holds them: a node is a recipe until it is evaluated, and data afterwards.
#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <onepass/detail/handles.hpp>
#include <span>
#include <vector>

#include "ir/graph.hpp"
#include "runtime/buffer.hpp"

namespace onepass::detail {

/// The usual few need no heap.
class Operands {
 public:
  void push_back(NodePtr operand);
  [[nodiscard]] std::span<NodePtr> view() {
    return many_.empty() ? std::span(few_).first(few_count_) : std::span(many_);
  }

 private:
  std::array<NodePtr, 3> few_;
  std::size_t few_count_ = 0;
  std::vector<NodePtr> many_;
};

struct Node {
  enum class State : std::uint32_t {
    pending,
    /// A thread is copying out its operands, which takes a moment.
    inspected,
    /// A thread is evaluating it.
    claimed,
    /// A leaf: stored, a scalar or an index. Nothing in it changes any more.
    settled,
  };

  Node(Op op, DType type, const Shape& shape, Target target, State state)
      : state(state), op(op), type(type), target(target), shape(shape) {}

  [[nodiscard]] bool is_settled() const {
    return state.load(std::memory_order_acquire) == State::settled;
  }
  [[nodiscard]] std::int64_t bytes() const { return element_count(shape) * size_of(type); }

  /// Turns a claimed node into data, and lets go of its recipe.
  void settle(std::shared_ptr<Buffer> data);

  std::atomic<std::uint32_t> references = 1;
  std::atomic<State> state;
  /// As in a `GraphNode`.
  Op op;
  const DType type;
  std::uint8_t roles = 0;
  /// It needs no target's data, so it can be fused into work on any of them.
  bool runs_anywhere = false;
  /// How often it has been computed on the way to something else, up to the type's limit.
  std::atomic<std::uint8_t> times_computed = 0;
  std::uint32_t result = 0;
  const Target target;
  const Shape shape;

  Operands operands;
  std::shared_ptr<const Callee> callee;
  Scalar scalar;
  /// Roughly what has been added below it since the graph's size was last looked at.
  std::int64_t unchecked_growth = 0;
  /// How many levels may be built on it before the size is looked at again.
  std::int64_t patience = 0;

  /// For `buffer` and `store`. Only the user's memory has an offset, or is not row-major.
  std::shared_ptr<Buffer> buffer;
  Shape strides;
  std::int64_t byte_offset = 0;

  Node* next_to_free = nullptr;
};

NodePtr stored_node(DType type, const Shape& shape, Target target, std::shared_ptr<Buffer> buffer);
NodePtr scalar_node(Scalar scalar);
/// 0, 1, ..., count - 1.
NodePtr index_node(std::int64_t count);
/// A `buffer` to read, or a `store` to write.
NodePtr span_node(Op op, const RawSpan& span, Target target);

/// The element of a stored node at this row-major position.
Scalar read_element(const Node& node, std::int64_t index);

/// The caller adds the operands.
NodePtr pending_node(Op op, DType type, const Shape& shape, Target target);

}  // namespace onepass::detail
