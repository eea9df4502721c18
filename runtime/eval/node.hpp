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
  Operands() = default;
  Operands(const Operands&) = delete;
  Operands& operator=(const Operands&) = delete;
  ~Operands() { clear(); }

  void push_back(NodePtr operand) {
    if (count_ == capacity_) [[unlikely]]
      grow();
    new (items_ + count_++) NodePtr(std::move(operand));
  }
  /// Removes the last one, and hands over its reference.
  Node* pop_back() { return items_[--count_].detach(); }
  void clear() noexcept {
    while (count_ > 0) NodePtr::adopt(pop_back());
    if (capacity_ > few) [[unlikely]]
      move_to(inline_items(), few);
  }
  [[nodiscard]] bool empty() const { return count_ == 0; }
  [[nodiscard]] std::span<NodePtr> view() { return {items_, count_}; }

 private:
  static constexpr std::uint32_t few = 3;

  void grow();
  void move_to(NodePtr* items, std::uint32_t capacity) noexcept;

  [[nodiscard]] NodePtr* inline_items() { return reinterpret_cast<NodePtr*>(few_.data()); }

  /// Left uninitialised, since each item is built in its place.
  alignas(NodePtr) std::array<std::byte, few * sizeof(NodePtr)> few_;
  NodePtr* items_ = inline_items();
  std::uint32_t count_ = 0;
  std::uint32_t capacity_ = few;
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
/// The node is far larger than each of its inputs, as a value for each pair of points is.
inline constexpr std::uint8_t expansion = 1U << 4;
/// The node may have yet to read borrowed memory.
inline constexpr std::uint8_t borrows = 1U << 5;
}  // namespace mark

/// The results of one loop or recorded call, which are evaluated together. A member without
/// references is emptied, but stays until all have none, so that the others can safely ask for it.
struct Family {
  static void* operator new(std::size_t bytes) { return take_block(bytes); }
  static void operator delete(void* family) noexcept { give_back_block(family, sizeof(Family)); }

  std::atomic<std::size_t> living = 0;
  std::vector<Node*, Recycler<Node*>> members;
};

struct Node {
  enum class State : std::uint32_t {
    pending,
    /// A thread is taking a snapshot of it, which takes a moment.
    inspected,
    /// A thread is evaluating the node.
    locked,
    /// A leaf: stored, a scalar or an index. Nothing in it changes any more.
    materialised,
    /// It can never be evaluated, and `failure` says why.
    failed,
  };

  enum class Succession : std::uint8_t {
    none,
    /// It has replaced another value in a variable.
    assigned,
    /// That one had done the same, and was then computed. So this is a loop's state.
    recurring,
  };

  Node(Op op, DType type, const Shape& shape, Target target, State state)
      : state(state), op(op), type(type), target(target), shape(shape) {}

  Node(const Node&) = delete;
  Node& operator=(const Node&) = delete;
  [[gnu::always_inline]] ~Node() = default;

  static void* operator new(std::size_t /*bytes*/) {
    return SpareBlocks::take(SizeClass(sizeof(Node)));
  }
  static void operator delete(void* node) noexcept {
    SpareBlocks::give_back(node, SizeClass(sizeof(Node)));
  }

  [[nodiscard]] bool is_materialised() const {
    return state.load(std::memory_order_acquire) == State::materialised;
  }
  [[nodiscard]] std::int64_t bytes() const { return element_count(shape) * size_of(type); }

  /// Whether views that outlive its versions keep forcing writes to copy the array.
  [[nodiscard]] bool has_lasting_views() const {
    return forced_copies.load(std::memory_order_relaxed) >= 2;
  }
  /// For a stored node: whether it is all of its buffer, in row-major order.
  [[nodiscard]] bool is_dense() const;
  /// For a dense node: whether its only owner may write to its memory.
  [[nodiscard]] bool is_unshared() const;
  /// For a stored node: whether it is dense, and only so many other nodes have its memory.
  [[nodiscard]] bool has_own_memory(long others) const;

  /// Moves a pending node into the state `next` and gives `pending`. Otherwise gives the state that
  /// it is in. Throws the error of a failed one.
  State try_enter(State next);
  /// Sets the state of a node that no other thread can change.
  void enter(State next) noexcept;
  /// Adds a reference, unless the node is being freed.
  [[nodiscard]] bool try_retain();
  /// Makes a locked node pending again, unless it has been materialised.
  void unlock() noexcept;
  /// Waits until the node is neither inspected nor locked.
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
  /// The node was made as a view, and so may not be all of a row-major buffer once it is stored.
  bool is_view = false;
  /// The node never leaves the call that made it, and so needs no lock.
  bool is_private = false;
  std::uint8_t marks = 0;
  /// How many recordings were open for the latest `argument` that the node is built on, or 0.
  std::uint8_t scope = 0;
  /// How many evaluations in a row have copied all of this array for the sake of a small write. See
  /// `has_lasting_views`.
  std::atomic<std::uint8_t> forced_copies = 0;
  /// If the node is small, and comes from a part or a reduction of a loop's large pending state:
  /// the bit width of that array's bytes. Otherwise 0.
  std::uint8_t sampled_bits = 0;
  /// See `note_assignment`.
  std::atomic<Succession> succession = Succession::none;
  Payload payload;
  /// The node's place in the snapshot that has it inspected.
  std::atomic<Id> place = 0;
  /// How often its elements have been computed without being stored. It may be a fraction.
  std::atomic<float> times_computed = 0;
  /// For `limit_growth`: a bound on the nodes that the graph below has gained since it was
  /// measured, and the thread's totals when this node was made, and when that graph was begun or
  /// measured.
  struct Growth {
    std::atomic<std::uint32_t> nodes = 0;
    std::atomic<std::uint32_t> nodes_made = 0;
    std::atomic<std::uint32_t> mebibytes_made = 0;
  } growth;

  Operands operands;
  Family* family = nullptr;
  std::shared_ptr<const Callee> callee;
  const Target target;
  const Shape shape;
  /// Those of its memory, or while it is pending the list of a `GraphNode`.
  Shape strides;

  Scalar scalar;
  /// For `buffer` and `store`.
  std::shared_ptr<Buffer> buffer;
  std::int64_t byte_offset = 0;

  std::unique_ptr<Loan> loan;
  std::exception_ptr failure;
  /// Links the nodes that `release` has yet to delete.
  Node* next_to_free = nullptr;
};

/// Makes new nodes that no other thread has seen a `Family`.
void make_family(std::span<const NodePtr> members);

NodePtr stored_node(DType type, const Shape& shape, Target target, std::shared_ptr<Buffer> buffer);
/// A view of a buffer. The layout's offset counts from the start of the buffer's memory.
NodePtr stored_node(DType type, const Layout& layout, Target target,
                    std::shared_ptr<Buffer> buffer);
inline NodePtr scalar_node(const Scalar& scalar) {
  Node* node = new Node(Op::parameter, scalar.type, {}, {}, Node::State::materialised);
  node->scalar = scalar;
  return NodePtr::adopt(node);
}
/// 0, 1, ..., count - 1.
NodePtr index_node(std::int64_t count, Target target = {});
/// A `buffer` to read, or a `store` to write.
NodePtr span_node(Op op, const RawSpan& span, Target target);

/// Where a stored node lies in its buffer.
Layout layout_of(const Node& node);

/// The element of a stored node at this row-major position.
Scalar read_element(const Node& node, std::int64_t index);

/// The caller adds the operands.
inline NodePtr pending_node(Op op, DType type, const Shape& shape, Target target) {
  return NodePtr::adopt(new Node(op, type, shape, target, Node::State::pending));
}

}  // namespace onepass::detail::inline runtime
