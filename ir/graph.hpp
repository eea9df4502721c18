// The array graph: pending work as flat tables. It holds structure and shapes but no data, so its
// hash finds the plan of a graph seen before.
#pragma once

#include <onepass/detail/fold.hpp>
#include <span>
#include <vector>

#include "ir/function.hpp"
#include "ir/layout.hpp"

namespace onepass::detail {

/// A scalar function that a graph applies to each element.
struct Callee {
  Callee(Function traced, std::string its_name)
      : function(std::move(traced)), name(std::move(its_name)), hash(function.hash()) {
    hash.add(name);
  }

  Function function;
  std::string name;
  /// Covers the name too, since plans carry labels. Compiled kernels are found by their code alone.
  Hash hash;
};

namespace role {
/// Wanted in memory.
inline constexpr std::uint8_t output = 1U << 0;
/// A buffer that nothing can see once the outputs exist.
inline constexpr std::uint8_t expiring = 1U << 1;
/// Typed by the rules of `Array<>`.
inline constexpr std::uint8_t inferred = 1U << 2;
inline constexpr std::uint8_t fast_math = 1U << 3;
/// In a pass: the table of a `take`.
inline constexpr std::uint8_t gathered = 1U << 4;
/// Added by the planner, to check the positions of a `take`.
inline constexpr std::uint8_t checking = 1U << 5;
}  // namespace role

constexpr bool is_fold(Op op) { return op == Op::reduce || op == Op::scan || op == Op::rolling; }
constexpr bool has_strides(Op op) { return op == Op::buffer || op == Op::store || op == Op::view; }

/// Leaves are `buffer` (an array in memory), `parameter` (a scalar), `constant` (the integer in
/// `immediate`) and `index` (0, 1, 2, ...). Most ops work element by element, on operands that
/// broadcast to the node's shape. One that takes two folds any more from left to right. The others:
///
/// - `store` puts its operand into memory that the caller has chosen.
/// - `view` lays its operand's elements out anew. `immediate` is the offset.
/// - `take` has a table, positions along its axis number `immediate`, and if they need a check, the
///   extent of that axis.
/// - `check` is its first operand. It fails unless the second, a site, is 0; the third is the
/// index.
/// - `reduce`, `scan` and `rolling` fold the `AxisSet` in `immediate`. A second operand holds the
///   elements' positions, or is the divisor of a mean.
struct GraphNode {
  Op op;
  DType type;
  std::uint8_t roles = 0;
  std::uint8_t rank = 0;
  std::uint32_t first_extent = 0;
  std::uint32_t first_operand = 0;
  std::uint32_t operand_count = 0;
  std::uint32_t callee = no_id;
  /// For a `call`, which of its results. For a fold, which `Fold`.
  std::uint32_t result = 0;
  std::uint64_t immediate = 0;

  [[nodiscard]] Fold fold() const { return static_cast<Fold>(result); }

  [[nodiscard]] bool is(std::uint8_t role) const { return (roles & role) != 0; }
};

class Graph {
 public:
  /// Operands come before their users.
  Id add(const GraphNode& description, std::span<const Id> operands, const Shape& shape,
         const Shape* strides = nullptr, const Callee* callee = nullptr);
  void add_role(Id id, std::uint8_t role) { nodes_[id].roles |= role; }
  /// Keeps the room.
  void clear();

  [[nodiscard]] Id size() const { return static_cast<Id>(nodes_.size()); }
  const GraphNode& operator[](Id id) const { return nodes_[id]; }
  [[nodiscard]] std::span<const Id> operands(Id id) const {
    return std::span(operands_).subspan(nodes_[id].first_operand, nodes_[id].operand_count);
  }
  [[nodiscard]] Shape shape(Id id) const { return axes(id, 0); }
  /// With the strides given for the node, or else row-major.
  [[nodiscard]] Layout layout(Id id) const;
  [[nodiscard]] const Function& callee(Id id) const { return callee_of(id)->function; }
  /// Null if it has none.
  [[nodiscard]] const Callee* callee_of(Id id) const {
    return nodes_[id].callee != no_id ? callees_[nodes_[id].callee] : nullptr;
  }
  [[nodiscard]] bool contains(Op op) const;

  [[nodiscard]] Hash hash() const;

 private:
  [[nodiscard]] Shape axes(Id id, std::size_t skip) const;

  std::vector<GraphNode> nodes_;
  std::vector<Id> operands_;
  std::vector<std::int64_t> extents_;
  std::vector<const Callee*> callees_;
};

}  // namespace onepass::detail
