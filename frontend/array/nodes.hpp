// Building the pending graph, with every check that can be made where an expression is written.
#pragma once

#include <onepass/array.hpp>
#include <onepass/detail/apply.hpp>
#include <optional>

#include "runtime/eval/evaluate.hpp"
#include "runtime/eval/node.hpp"

namespace onepass::detail::inline frontend {

[[noreturn]] void throw_moved_from();

inline Node& node_of(const NodePtr& handle) {
  if (handle.get() == nullptr) throw_moved_from();
  return *handle;
}
inline Node& node_of(const ArrayBase& array) { return node_of(handle_of(array)); }

/// `variable = value`, for a step in building an expression. It is no update, so it evaluates
/// nothing.
template <class T>
void rebind(Array<T>& variable, std::type_identity_t<Array<T>> value) {
  std::destroy_at(&variable);
  std::construct_at(&variable, std::move(value));
}

inline DType type_of(const ArrayOperand& operand) {
  return operand.node != nullptr ? node_of(*operand.node).type : operand.scalar.type;
}

/// An operation's name in error messages. It is formatted only if there is an error.
class Title {
 public:
  Title(Op op) : op_(op) {}
  Title(std::string_view name) : name_(name) {}

  [[nodiscard]] std::string text() const;

 private:
  Op op_{};
  std::string_view name_;
};

/// Where an elementwise operation runs, and over what shape. Throws if it cannot.
class Placement {
 public:
  [[gnu::always_inline]] Placement(const Title& operation, std::span<const ArrayOperand> operands,
                                   DType widest_result,
                                   const std::optional<Target>& given = std::nullopt) {
    const Node* first = nullptr;
    bool are_alike = !given;
    for (const ArrayOperand& operand : operands) {
      if (operand.node == nullptr) continue;
      const Node& node = node_of(*operand.node);
      if (first == nullptr) first = &node;
      are_alike &= &node == first || (node.target == first->target && node.shape == first->shape);
    }
    if (first != nullptr && are_alike && size_of(widest_result) <= size_of(first->type))
        [[likely]] {
      shape_ = &first->shape;
      target_ = first->target;
    } else {
      combine(operation, operands, widest_result, given);
    }
    // An array that was made from values is on the default target, which may be missing.
    device_for(target_);
  }
  Placement(const Placement&) = delete;
  Placement& operator=(const Placement&) = delete;
  ~Placement() = default;

  /// Valid while the operands' nodes live.
  [[nodiscard]] const Shape& shape() const { return *shape_; }
  [[nodiscard]] const Target& target() const { return target_; }

 private:
  void combine(const Title& operation, std::span<const ArrayOperand> operands, DType widest_result,
               const std::optional<Target>& given);

  const Shape* shape_ = nullptr;
  Target target_;
  std::optional<Shape> combined_;
};

/// The operand as a node that work on `target` can use. A temporary is emptied.
[[gnu::always_inline]] inline NodePtr operand_node(const ArrayOperand& operand,
                                                   const Target& target) {
  if (operand.node == nullptr) return scalar_node(operand.scalar);
  Node& node = node_of(*operand.node);
  // One launch runs on one target, so work that belongs to another is done there first.
  if (node.target != target && !node.runs_anywhere && node.scope == 0) evaluate(node);
  if (operand.temporary != nullptr) return std::move(*operand.temporary);
  return *operand.node;
}

/// The last step in making a pending node, which may materialise it.
NodePtr finish(NodePtr node);
/// The same for a node that has elements.
void finish_pending(Node& node);
/// The same for the results of a loop or recorded call, which are then evaluated together.
void finish_family(std::span<const NodePtr> members);
/// A plain number for an element of this type. Throws if the type cannot hold it.
NodePtr element_node(std::string_view operation, Scalar value, DType type);

/// Whether a write or join of the node cannot wait: it reads borrowed memory, or may find a bad
/// index.
inline bool must_run_now(const Node& node) {
  return (node.marks & (mark::borrows | mark::may_fail)) != 0 && node.scope == 0 &&
         !node.is_materialised();
}

/// One node for `(a op b) op c ...`. There are at least two operands, of a type that the op
/// preserves.
NodePtr fold_operands(Op op, std::span<const ArrayOperand> operands);

/// A pending array in which every element is `value`.
NodePtr constant_node(DType type, const Shape& shape, Target target, Scalar value);

NodePtr empty_node(DType type, const Shape& shape, Target target);
/// The node, or a pending copy of it, that will be all of a row-major buffer. A number goes to
/// the target.
NodePtr whole_node(NodePtr node, Target target);
NodePtr cast_node(const NodePtr& operand, DType type, Target target);

/// The layout names the operand's elements by their row-major positions.
NodePtr view_node(const NodePtr& operand, const Layout& layout);

/// `take` along an axis, at int64 positions that are known to lie in it.
NodePtr make_lookup(const ArrayBase& table, const ArrayBase& positions, std::size_t axis = 0);
/// The indices as int64 positions from 0, which fail as a `take` does if one is outside the extent.
Array<std::int64_t> checked_positions(const ArrayBase& indices, std::int64_t extent,
                                      payload::Caller caller);

/// The axis as a number from 0. Throws if an array of this shape has no such axis.
std::size_t checked_axis(std::string_view operation, std::int64_t axis, const Shape& shape);
/// The same for a list of axes, none of which may come twice.
AxisSet checked_axes(std::string_view operation, const Axes& axes, const Shape& shape);
/// What is left of the shape when these axes are reduced.
Shape reduced_shape(const Shape& shape, AxisSet axes, KeepDims keep);

void require_widening(std::string_view operation, DType from, DType to);

}  // namespace onepass::detail::inline frontend
