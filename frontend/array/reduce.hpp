// Making the nodes that fold many elements into one.
#pragma once

#include <onepass/reduce.hpp>

#include "frontend/array/nodes.hpp"
#include "ir/planner/labels.hpp"

namespace onepass::detail::inline frontend {

/// What a fold goes over, and what it gives.
struct Folding {
  Op op;
  Fold fold;
  DType type;
  Shape shape;
  AxisSet axes;
  /// How many elements each result takes in.
  std::int64_t length;
  std::int64_t ddof = 0;
  std::shared_ptr<const Callee> callee{};
};

/// Makes the node of a reduction, scan or rolling window. The fold must not be composite or empty.
/// `factors` is the second operand of a `dot`.
NodePtr fold_node(const Folding& folding, const NodePtr& values, const NodePtr& factors = {});

/// Throws if the fold needs an order that the type does not have.
void check_type(std::string_view operation, Fold fold, DType type);

/// Reduces with a function of two numbers of the values' type.
NodePtr reduce_with(std::string_view operation, std::shared_ptr<const Callee> function,
                    bool is_reorderable, const NodePtr& values, const Axes& axes, KeepDims keep);
/// The same for a scan.
NodePtr scan_with(std::string_view operation, std::shared_ptr<const Callee> function,
                  bool is_reorderable, const NodePtr& values, std::int64_t axis);

}  // namespace onepass::detail::inline frontend
