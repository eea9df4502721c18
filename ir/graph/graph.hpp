// The array graph: pending work as flat tables. It holds structure and shapes but no data, so its
// hash finds the plan of a graph seen before.
#pragma once

#include <algorithm>
#include <bitset>
#include <memory>
#include <onepass/detail/scalar.hpp>
#include <span>
#include <vector>

#include "ir/core/flat_list.hpp"
#include "ir/core/layout.hpp"
#include "ir/graph/payload.hpp"
#include "ir/kernel/function.hpp"

namespace onepass::detail::inline ir {

struct Subgraph;

/// What a node calls: a scalar function that it applies to each element, or a recorded subgraph.
struct Callee {
  Callee(Function traced, std::string its_name);
  Callee(std::shared_ptr<const Subgraph> recorded, std::string its_name);

  Function function;
  /// Null for a scalar function.
  std::shared_ptr<const Subgraph> subgraph;
  std::string name;
  /// That of the function.
  std::int64_t cost = 0;
  /// Covers the name too, since plans carry labels. Compiled kernels are found by their code alone.
  Hash hash;
};

namespace role {
/// The node must be materialised: computed into memory.
inline constexpr std::uint8_t output = 1U << 0;
/// A buffer that is dead once the outputs exist, so that an output may reuse its memory.
inline constexpr std::uint8_t expiring = 1U << 1;
/// Typed by the rules of `Array<>`.
inline constexpr std::uint8_t inferred = 1U << 2;
/// The node's arithmetic may be contracted, reassociated or approximated.
inline constexpr std::uint8_t fast_math = 1U << 3;
/// In a fusion group: the table of a `take`.
inline constexpr std::uint8_t gathered = 1U << 4;
/// Added by the planner, to check the positions of a `take`.
inline constexpr std::uint8_t checking = 1U << 5;
/// An expiring buffer that nothing needs even if the evaluation fails: a subgraph's argument.
inline constexpr std::uint8_t disposable = 1U << 6;
/// The node's arithmetic takes subnormal numbers for zero.
inline constexpr std::uint8_t flush_denormals = 1U << 7;
inline constexpr std::uint8_t float_mode = fast_math | flush_denormals;
}  // namespace role

constexpr std::uint8_t roles_for(FloatMode mode) {
  return (mode.fast_math ? role::fast_math : 0) |
         (mode.flush_denormals ? role::flush_denormals : 0);
}

constexpr FloatMode float_mode_of(std::uint8_t roles) {
  return {(roles & role::fast_math) != 0, (roles & role::flush_denormals) != 0};
}

constexpr bool has_strides(Op op) { return op == Op::buffer || op == Op::store || op == Op::view; }
/// Whether the node has a second list of numbers beside its shape. A write has one of its own kind.
constexpr bool has_list(Op op) { return has_strides(op) || is_write(op); }

/// One array operation. The leaves are `buffer` (an array in memory), `parameter` (a scalar),
/// `constant` and `index` (0, 1, 2, ...). Most other ops are elementwise, on operands that
/// broadcast to the node's shape; a binary one with more operands applies from left to right.
/// The rest:
///
/// - `store` writes its operand into the user's memory.
/// - `view` reads its operand through a layout: a slice, transpose, broadcast or window.
/// - `take` has a table, positions along one of its axes, and that axis's extent if the positions
///   need a bounds check.
/// - `check` gives its first operand, or fails if its second is not 0. That one then names the
///   `take` at fault, and the third is the bad index.
/// - `reduce`, `scan` and `rolling` fold their operand along some axes. A second operand holds the
///   elements' positions, the divisor of a mean, or the other factors of a `dot`.
/// - `sort` puts each row of its operand, along the last axis, in rising order, with NaN last.
///   It is stable, and `argsort` gives the positions. `sort_by` goes by a second operand's bytes.
///   `order_statistic` gives only the elements at some ranks, which its second operand holds for
///   each row or for all. The operands of all four lie in row-major order.
/// - `patch` is its first operand with one box replaced by the second, which has one element or as
///   many as the box. Its list holds the box's extents.
/// - `join` lays its operands end to end along an axis. Only their sizes matter, not their shapes.
/// - `put` and `add_at` write or add each element of their second operand into a copy of the first,
///   in row-major order. Their list holds the strides that lead there, and a third operand holds
///   further offsets, which are in range.
/// - `invoke` is one result of running a `Subgraph` on its operands.
struct GraphNode {
  Op op;
  /// The element type.
  DType type;
  /// Flags from `role`.
  std::uint8_t roles = 0;
  // `Graph::add` sets these five, which say where the node's lists lie in the graph's tables.
  std::uint8_t rank = 0;
  std::uint32_t first_extent = 0;
  std::uint32_t first_operand = 0;
  std::uint32_t operand_count = 0;
  std::uint32_t callee = no_id;
  Payload payload{};

  [[nodiscard]] Fold fold() const { return payload.reduction().fold; }
  [[nodiscard]] AxisSet folded_axes() const { return payload.reduction().axes; }
  [[nodiscard]] bool is(std::uint8_t role) const { return (roles & role) != 0; }
};

class Graph {
 public:
  /// Appends a node and gives its id. Operands come before their users. `strides` is for the ops
  /// that have a list, and `callee` must outlive the graph.
  Id add(const GraphNode& description, std::span<const Id> operands, const Sizes& shape,
         const Sizes& strides = {}, const Callee* callee = nullptr) {
    return add(description.op, description.type, description.roles, description.payload, operands,
               shape, strides, callee);
  }
  template <AxisList S>
  [[gnu::always_inline]] Id add(Op op, DType type, std::uint8_t roles, const Payload& payload,
                                std::span<const Id> operands, const S& shape, const S& list,
                                const Callee* callee) {
    const Id id = size();
    const std::uint32_t callee_number = callee != nullptr ? number_of(*callee) : no_id;
    nodes_.emplace_back(op, type, roles, static_cast<std::uint8_t>(shape.size()),
                        static_cast<std::uint32_t>(extents_.size()),
                        static_cast<std::uint32_t>(operands_.size()),
                        static_cast<std::uint32_t>(operands.size()), callee_number, payload);
    for (std::size_t axis = 0; axis < shape.size(); ++axis) extents_.push_back(shape[axis]);
    for (std::size_t axis = 0; axis < list.size(); ++axis) extents_.push_back(list[axis]);
    for (const Id operand : operands) operands_.push_back(operand);
    ops_[static_cast<std::size_t>(op)] = true;
    return id;
  }
  void add_role(Id id, std::uint8_t role) { nodes_[id].roles |= role; }
  void remove_role(Id id, std::uint8_t role) { nodes_[id].roles &= ~role; }
  /// Removes the nodes from `size` on.
  void truncate(Id size);
  /// Adds a node of another graph, with new operands.
  Id add_copy(const Graph& from, Id id, std::span<const Id> operands);
  /// Removes all nodes, and keeps the capacity.
  void clear() {
    ops_.reset();
    nodes_.clear();
    operands_.clear();
    extents_.clear();
    callees_.clear();
  }
  /// Replaces each extent, stride and offset by what `f` gives for it, always in the same order.
  void map_sizes(const auto& f) {
    for (Size& size : extents_) size = f(size);
    for (GraphNode& node : nodes_) node.payload.map_offset(f);
  }

  [[nodiscard]] Id size() const { return static_cast<Id>(nodes_.size()); }
  const GraphNode& operator[](Id id) const { return nodes_[id]; }
  [[nodiscard]] std::span<const Id> operands(Id id) const {
    return std::span(operands_).subspan(nodes_[id].first_operand, nodes_[id].operand_count);
  }
  [[nodiscard]] Sizes shape(Id id) const;
  [[nodiscard]] Size count(Id id) const;
  /// The shape that a fold's operands broadcast to, and that its axes belong to.
  [[nodiscard]] Sizes folded_shape(Id fold) const;
  /// Empty unless the node has a list.
  [[nodiscard]] Sizes strides(Id id) const;
  /// Whether the node has this shape and list.
  [[nodiscard]] bool has_sizes(Id id, const Shape& shape, const Shape& list) const {
    const Size* own = extents_.begin() + nodes_[id].first_extent;
    const Size* end =
        id + 1 < size() ? extents_.begin() + nodes_[id + 1].first_extent : extents_.end();
    if (shape.size() != nodes_[id].rank || own + shape.size() + list.size() != end) return false;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      if (own[axis].word() != Size(shape[axis]).word()) return false;
    }
    for (std::size_t axis = 0; axis < list.size(); ++axis) {
      if (own[shape.size() + axis].word() != Size(list[axis]).word()) return false;
    }
    return true;
  }
  /// With the strides given for the node, or else row-major.
  [[nodiscard]] Layout layout(Id id) const;
  [[nodiscard]] const Function& callee(Id id) const { return callee_of(id)->function; }
  /// Null if the node has no callee.
  [[nodiscard]] const Callee* callee_of(Id id) const {
    return nodes_[id].callee != no_id ? callees_[nodes_[id].callee] : nullptr;
  }
  [[nodiscard]] bool contains(Op op) const { return ops_[static_cast<std::size_t>(op)]; }

  [[nodiscard]] bool has_writes() const {
    return contains(Op::patch) || contains(Op::put) || contains(Op::add_at);
  }
  [[nodiscard]] Hash hash() const;
  /// Whether the two would have the same hash. `hashes` are those of the other's callees, which may
  /// be gone.
  [[nodiscard]] bool is_like(const Graph& other, std::span<const Hash> hashes) const {
    return nodes_.has_bytes_of(other.nodes_) && extents_.has_bytes_of(other.extents_) &&
           operands_.has_bytes_of(other.operands_) &&
           std::ranges::equal(callees_, hashes, {}, &Callee::hash);
  }
  [[nodiscard]] std::span<const Callee* const> callees() const { return callees_; }

 private:
  std::uint32_t number_of(const Callee& callee);

  FlatList<GraphNode> nodes_;
  FlatList<Id> operands_;
  /// For each node its shape, and then its strides if it has any.
  FlatList<Size> extents_;
  std::vector<const Callee*> callees_;
  /// By op: whether some node has it.
  std::bitset<std::size(trait::op_table)> ops_;
};

/// A recorded function of arrays, or the body of a loop.
struct Subgraph {
  /// A loop has its control value as its first operand, argument and result. The other results are
  /// the state, and become the arguments in the same places for the next trip.
  enum class Kind : std::uint8_t {
    call,
    /// The control operand is the number of trips, the argument counts them, and the result is
    /// `no_id`.
    counted,
    /// The control value is true for as long as another trip is due.
    conditional,
  };

  Kind kind = Kind::call;
  /// Its leaves are row-major buffers, scalars and indices.
  Graph graph;
  /// By operand of the `invoke`: the leaf that stands for it.
  std::vector<Id> arguments;
  /// Each is an output that is no view, or in a loop an argument of the state.
  std::vector<Id> results;
  /// The scalars that are the same in every run, and so are no operands.
  std::vector<std::pair<Id, Scalar>> numbers;
  /// Keeps the graph's callees alive.
  std::vector<std::shared_ptr<const Callee>> callees;
};

/// Throws an internal error that shows the graph if it is malformed.
void verify(const Graph& graph);

std::string to_string(const Graph& graph);

}  // namespace onepass::detail::inline ir
