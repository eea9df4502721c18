// The array graph: pending work as flat tables. It holds structure and shapes but no data, so its
// hash finds the plan of a graph seen before.
#pragma once

#include <memory_resource>
#include <span>
#include <vector>

#include "ir/function.hpp"

namespace onepass::detail {

/// A scalar function that a graph applies to each element.
struct Callee {
  explicit Callee(Function traced) : function(std::move(traced)), hash(function.hash()) {}

  Function function;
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
}  // namespace role

/// Leaves are `buffer` (an array in memory), `parameter` (a scalar) and `index` (0, 1, 2, ...).
/// `store` puts its operand into the caller's memory. All other ops work element by element, on
/// operands that broadcast to the node's shape.
struct GraphNode {
  Op op;
  DType type;
  std::uint8_t roles = 0;
  std::uint8_t rank = 0;
  std::uint32_t first_extent = 0;
  std::uint32_t first_operand = 0;
  std::uint32_t operand_count = 0;
  /// For a `call`: which callee, and which of its results.
  std::uint32_t callee = 0;
  std::uint32_t result = 0;

  [[nodiscard]] bool is(std::uint8_t role) const { return (roles & role) != 0; }
};

class Graph {
 public:
  explicit Graph(std::pmr::memory_resource* memory = std::pmr::get_default_resource());

  /// Operands come before their users. Only `buffer` and `store` have strides.
  Id add(const GraphNode& description, std::span<const Id> operands, const Shape& shape,
         const Shape* strides = nullptr, const Callee* callee = nullptr);
  void add_role(Id id, std::uint8_t role) { nodes_[id].roles |= role; }

  [[nodiscard]] Id size() const { return static_cast<Id>(nodes_.size()); }
  const GraphNode& operator[](Id id) const { return nodes_[id]; }
  [[nodiscard]] std::span<const Id> operands(Id id) const {
    return std::span(operands_).subspan(nodes_[id].first_operand, nodes_[id].operand_count);
  }
  [[nodiscard]] Shape shape(Id id) const { return axes(id, 0); }
  /// Those given for the node, or else row-major.
  [[nodiscard]] Shape strides(Id id) const;
  [[nodiscard]] const Function& callee(Id id) const {
    return callees_[nodes_[id].callee]->function;
  }

  [[nodiscard]] Hash hash() const;

 private:
  [[nodiscard]] Shape axes(Id id, std::size_t skip) const;

  std::pmr::vector<GraphNode> nodes_;
  std::pmr::vector<Id> operands_;
  std::pmr::vector<std::int64_t> extents_;
  std::pmr::vector<const Callee*> callees_;
};

}  // namespace onepass::detail
