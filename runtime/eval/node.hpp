// Arrays as the runtime holds them: a node is a pending operation until it is evaluated, and data
// afterwards.
#pragma once

#include <array>
#include <atomic>
#include <exception>
#include <memory>
#include <onepass/detail/handles.hpp>
#include <span>
#include <vector>

#include "ir/graph/graph.hpp"
#include "runtime/device/buffer.hpp"
#include "runtime/eval/loan.hpp"
#include "runtime/support/recycling.hpp"

namespace onepass::detail::inline runtime {

/// A node's operands. Up to three are stored inline.
class Operands {
 public:
  void push_back(NodePtr operand) {
    if (few_count_ == few_.size()) return push_beyond(std::move(operand));
    few_[few_count_++] = std::move(operand);
  }
  void clear() noexcept;
  [[nodiscard]] std::span<NodePtr> view() {
    return many_.empty() ? std::span(few_).first(few_count_) : std::span(many_);
  }

 private:
  void push_beyond(NodePtr operand);

  std::array<NodePtr, 3> few_;
  std::size_t few_count_ = 0;
  std::vector<NodePtr, Recycler<NodePtr>> many_;
};

/// Flags of a node. A pending node inherits them from the pending nodes below it.
namespace mark {
/// The node is a sliding window, or is as large as one.
inline constexpr std::uint8_t window = 1U << 0;
/// The node may hold elements of a `take` that `where`, `&&` or `||` is yet to drop.
inline constexpr std::uint8_t unguarded = 1U << 1;
/// Evaluating the node may raise `IndexError`.
inline constexpr std::uint8_t may_fail = 1U << 2;
/// The node's graph is too large, and is cut at the next node that can be stored.
inline constexpr std::uint8_t overdue = 1U << 3;
/// A view once forced a small `assign` to copy the whole array, so small slices of it are now
/// copies and not views.
inline constexpr std::uint8_t copy_small_slices = 1U << 4;
/// The node may have yet to read borrowed memory.
inline constexpr std::uint8_t borrows = 1U << 5;
}  // namespace mark

struct Node {
  enum class State : std::uint32_t {
    pending,
    /// A thread is copying out its operands, which takes a moment.
    inspected,
    /// A thread is evaluating the node.
    locked,
    /// A leaf: stored, a scalar or an index. Nothing in it changes any more.
    materialised,
    /// It can never be evaluated, and `failure` says why.
    failed,
  };

  Node(Op op, DType type, const Shape& shape, Target target, State state)
      : state(state), op(op), type(type), target(target), shape(shape) {}

  static void* operator new(std::size_t bytes) { return take_block(bytes); }
  static void operator delete(void* node) noexcept { give_back_block(node, sizeof(Node)); }

  [[nodiscard]] bool is_materialised() const {
    return state.load(std::memory_order_acquire) == State::materialised;
  }
  [[nodiscard]] std::int64_t bytes() const { return element_count(shape) * size_of(type); }

  /// For a stored node: whether it is all of its buffer, in row-major order.
  [[nodiscard]] bool is_dense() const;
  /// For a dense node: whether its only owner may write to its memory.
  [[nodiscard]] bool is_unshared() const;
  /// For a stored node: whether it is dense, and no other node has its memory.
  [[nodiscard]] bool has_own_memory() const;

  /// These two are for a node that no other thread can materialise.
  [[nodiscard]] GraphNode description() const {
    return {.op = op, .type = type, .roles = roles, .payload = payload};
  }
  [[nodiscard]] const Shape& graph_strides() const {
    return op == Op::view ? view_strides : strides;
  }

  /// Moves a pending node into the state `next` and gives `pending`. Otherwise gives `locked` or
  /// `materialised`, whichever the node is. Throws the error of a failed one.
  State try_enter(State next);
  /// Makes a locked node pending again, unless it has been materialised.
  void unlock() noexcept;
  void await_unlock() const;
  /// Makes a pending node fail for good.
  void fail(std::exception_ptr error) noexcept;
  /// Turns a locked node into data, and releases its operands.
  void materialise(std::shared_ptr<Buffer>&& data, Shape&& its_strides,
                   std::int64_t its_offset) noexcept;

  std::atomic<std::uint32_t> references = 1;
  std::atomic<State> state;
  /// As in a `GraphNode`.
  Op op;
  const DType type;
  std::uint8_t roles = 0;
  /// The node needs no target's data, so it can be fused into work on any target.
  bool runs_anywhere = false;
  /// The node was made by `borrow`. Until it is materialised it has a `loan`, through which any
  /// thread may get a reference to it.
  bool is_borrow = false;
  /// How often the node has been computed without being stored. The count saturates.
  std::atomic<std::uint8_t> times_computed = 0;
  std::uint8_t marks = 0;
  Payload payload;
  const Target target;
  const Shape shape;

  Operands operands;
  std::shared_ptr<const Callee> callee;
  Scalar scalar;
  /// Separate from `strides`, since a snapshot may still read these while another thread
  /// materialises the node.
  Shape view_strides;
  /// Roughly what has been added below it since the graph's size was last looked at.
  std::int64_t unchecked_growth = 0;
  /// How many levels may be built on it before the size is looked at again.
  std::int64_t patience = 0;

  /// For `buffer` and `store`.
  std::shared_ptr<Buffer> buffer;
  Shape strides;
  std::int64_t byte_offset = 0;

  std::unique_ptr<Loan> loan;
  std::exception_ptr failure;

  /// Links the nodes that `release` has yet to delete.
  Node* next_to_free = nullptr;
};

NodePtr stored_node(DType type, const Shape& shape, Target target, std::shared_ptr<Buffer> buffer);
/// A view of a buffer. The layout's offset counts from the start of the buffer's memory.
NodePtr stored_node(DType type, const Layout& layout, Target target,
                    std::shared_ptr<Buffer> buffer);
NodePtr scalar_node(Scalar scalar);
/// 0, 1, ..., count - 1.
NodePtr index_node(std::int64_t count);
/// A `buffer` to read, or a `store` to write.
NodePtr span_node(Op op, const RawSpan& span, Target target);

/// Where a stored node lies in its buffer.
Layout layout_of(const Node& node);

/// The element of a stored node at this row-major position.
Scalar read_element(const Node& node, std::int64_t index);

/// The caller adds the operands.
NodePtr pending_node(Op op, DType type, const Shape& shape, Target target);

}  // namespace onepass::detail::inline runtime
