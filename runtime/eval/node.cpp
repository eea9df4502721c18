#include "runtime/eval/node.hpp"

#include <cstring>
#include <thread>

#include "runtime/device/spans.hpp"
#include "runtime/support/fork.hpp"
#include "runtime/support/is_unique.hpp"

namespace onepass::detail::inline runtime {
namespace {

using State = Node::State;

constexpr int state_bits = 3;

/// Tags a state with the fork generation, so that a forked child can recognise a lock that was
/// taken in its parent.
State in_this_process(State state) {
  return static_cast<State>(static_cast<std::uint32_t>(state) | fork_generation << state_bits);
}

State without_process(State state) {
  return static_cast<State>(static_cast<std::uint32_t>(state) % (1U << state_bits));
}

/// A sole owner needs no atomic update, unless the node can be reached without a reference.
bool was_last_reference(Node* node) {
  if (node->references.load(std::memory_order_acquire) == 1 && !node->is_borrow &&
      node->family == nullptr)
    return true;
  return node->references.fetch_sub(1, std::memory_order_acq_rel) == 1;
}

/// For a member of a family that has lost its last reference.
void bury(Node& node) {
  node.buffer.reset();
  node.callee.reset();
  Family* family = node.family;
  if (family->living.fetch_sub(1, std::memory_order_acq_rel) > 1) return;
  for (const Node* member : family->members) delete member;
  delete family;
}

/// Frees in a loop, since a recursive destructor would overflow the stack on a deep graph.
[[gnu::noinline]] void free_graph(Node* node) noexcept {
  SpareBlocks* spares = per_thread_if_made<SpareBlocks>;
  while (node != nullptr) {
    Node* next = node->next_to_free;
    while (!node->operands.empty()) {
      if (Node* child = node->operands.pop_back(); was_last_reference(child))
        child->next_to_free = std::exchange(next, child);
    }
    if (node->family != nullptr) {
      bury(*node);
    } else {
      node->~Node();
      SpareBlocks::give_back(node, SizeClass(sizeof(Node)), spares);
    }
    node = next;
  }
}

NodePtr leaf(Op op, DType type, const Shape& shape, Target target = {}) {
  return NodePtr::adopt(new Node(op, type, shape, target, Node::State::materialised));
}

}  // namespace

void retain(Node* node) noexcept { node->references.fetch_add(1, std::memory_order_relaxed); }

void release(Node* node) noexcept {
  if (was_last_reference(node)) free_graph(node);
}

void make_family(std::span<const NodePtr> members) {
  auto family = std::make_unique<Family>();
  family->members.reserve(members.size());
  family->living = members.size();
  for (const NodePtr& member : members) family->members.push_back(member.get());
  Family* owned_by_all = family.release();
  for (const NodePtr& member : members) member->family = owned_by_all;
}

bool Node::try_retain() {
  std::uint32_t count = references.load(std::memory_order_relaxed);
  while (count > 0 && !references.compare_exchange_weak(count, count + 1)) {
  }
  return count > 0;
}

void Operands::grow() {
  const std::uint32_t capacity = 2 * capacity_ + 2;
  move_to(Recycler<NodePtr>().allocate(capacity), capacity);
}

void Operands::move_to(NodePtr* items, std::uint32_t capacity) noexcept {
  std::uninitialized_move_n(items_, count_, items);
  if (capacity_ > few) Recycler<NodePtr>().deallocate(items_, capacity_);
  items_ = items;
  capacity_ = capacity;
}

bool Node::is_dense() const {
  return byte_offset == 0 && std::cmp_equal(bytes(), buffer->home().bytes) &&
         is_row_major(shape, strides);
}

bool Node::has_own_memory(long others) const {
  return is_unique(buffer, others) && buffer->is_sole_owner() && is_dense();
}

bool Node::is_unshared() const {
  return references == 1 && is_unique(buffer) && buffer->is_sole_owner();
}

State Node::try_enter(State next) {
  for (;;) {
    State seen = state.load(std::memory_order_acquire);
    if (seen == State::materialised) return seen;
    if (seen == State::failed) std::rethrow_exception(failure);
    if (seen == in_this_process(State::locked)) return State::locked;
    if (seen == in_this_process(State::inspected)) return State::inspected;
    // A thread of the parent process was evaluating the node, so its inputs may be half
    // overwritten.
    if (without_process(seen) == State::locked) {
      raise<ValueError>(
          "eval: another thread was computing this array when the process forked; eval shared "
          "arrays before the fork");
    }
    if (state.compare_exchange_strong(seen, in_this_process(next))) return State::pending;
  }
}

void Node::enter(State next) noexcept {
  state.store(next == State::pending ? next : in_this_process(next), std::memory_order_release);
}

void Node::unlock() noexcept {
  const State now = without_process(state.load(std::memory_order_acquire));
  if (now == State::materialised) return;
  // No thread sleeps on a node that is only inspected.
  if (now == State::inspected) return enter(State::pending);
  state.store(State::pending);
  state.notify_all();
}

void Node::await_unlock() const {
  while (state.load(std::memory_order_acquire) == in_this_process(State::inspected))
    std::this_thread::yield();
  state.wait(in_this_process(State::locked));
}

void Node::fail(std::exception_ptr error) noexcept {
  try {
    for (State seen{}; (seen = try_enter(State::locked)) != State::pending; await_unlock()) {
      if (seen == State::materialised) return;
    }
  } catch (...) {
    // It has an error already.
    return;
  }
  failure = std::move(error);
  // The operands stay, since a snapshot may have counted their references.
  loan.reset();
  state.store(State::failed);
  state.notify_all();
}

void Node::materialise(std::shared_ptr<Buffer>&& data, Shape&& its_strides,
                       std::int64_t its_offset) noexcept {
  op = Op::buffer;
  roles = 0;
  payload = {};
  buffer = std::move(data);
  strides = std::move(its_strides);
  byte_offset = its_offset;
  loan.reset();
  operands.clear();
  callee.reset();
  state.store(State::materialised);
  state.notify_all();
}

NodePtr stored_node(DType type, const Shape& shape, Target target, std::shared_ptr<Buffer> buffer) {
  return stored_node(type, row_major(shape), target, std::move(buffer));
}

NodePtr stored_node(DType type, const Layout& layout, Target target,
                    std::shared_ptr<Buffer> buffer) {
  NodePtr node = leaf(Op::buffer, type, layout.shape, target);
  node->buffer = std::move(buffer);
  node->strides = layout.strides;
  node->byte_offset = layout.offset * size_of(type);
  return node;
}

Layout layout_of(const Node& node) {
  return {node.shape, node.strides, node.byte_offset / size_of(node.type)};
}

NodePtr index_node(std::int64_t count, Target target) {
  return leaf(Op::index, DType::int64, {count}, target);
}

NodePtr span_node(Op op, const RawSpan& span, Target target) {
  NodePtr node = op == Op::store ? pending_node(op, span.type, span.shape, target)
                                 : leaf(op, span.type, span.shape, target);
  node->buffer = make_recycled<Buffer>(memory_of(span), Buffer::Ownership::borrowed);
  node->strides = span.strides;
  node->byte_offset = Footprint(span).offset;
  return node;
}

Scalar read_element(const Node& node, std::int64_t index) {
  const std::size_t size = size_of(node.type);
  const std::size_t part = size_of(part_of(node.type));
  std::array<char, 2 * sizeof(Bits)> bytes{};
  const std::int64_t at = Access{{{}, {}, index}}.through(layout_of(node)).first.offset;
  node.buffer->read(bytes.data(), at * size, size, node.target.stream());
  Scalar element;
  element.type = node.type;
  std::memcpy(&element.bits, bytes.data(), part);
  std::memcpy(&element.imaginary_bits, bytes.data() + part, part);
  return element;
}

}  // namespace onepass::detail::inline runtime
