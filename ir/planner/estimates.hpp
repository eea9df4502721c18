// What it would take to compute each node of a graph again, and to store it.
#pragma once

#include <vector>

#include "ir/graph/graph.hpp"
#include "ir/planner/cut.hpp"

namespace onepass::detail::inline ir {

/// More than once if it folds its operands.
std::int64_t times_applied(const GraphNode& node);

/// Rough cycles for one element of the node alone, as in `Function::cost`.
std::int64_t own_cost(const Graph& graph, Id node);

class Estimates {
 public:
  explicit Estimates(const Graph& graph);

  [[nodiscard]] std::int64_t count(Id node) const { return facts_[node].count; }
  /// Whether it is a reduction, or is made from one element by element.
  [[nodiscard]] bool has_reduction(Id node) const { return facts_[node].has_reduction; }

  /// Whether it is so much larger than its inputs that it must not be stored unless asked for.
  [[nodiscard]] bool is_expansion(Id node);
  /// Whether it is too much for one loop, in code or in streams of memory.
  [[nodiscard]] bool is_heavy(Id node);
  /// Fused, it would be written out `copies` times, and compute `evaluations` elements in all.
  [[nodiscard]] Cut reason_to_store(Id node, std::size_t copies, double evaluations);

 private:
  struct Facts {
    std::int64_t count = 0;
    /// The size of the largest array in memory that it is made from.
    std::int64_t substance = 0;
    /// Of one element, from arrays in memory.
    std::int64_t cost = 0;
    /// How many reductions it has come through since its elements were last laid out as windows.
    int rounds = 0;
    bool has_reduction = false;
    bool has_window = false;
  };

  struct Size {
    int nodes = 0;
    int streams = 0;
  };

  /// Of the elementwise work that leads to the node. It stops counting beyond `most` nodes.
  Size measure(Id node, int most);

  const Graph& graph_;
  std::vector<Facts> facts_;
  /// By node: the last `measure` that saw it.
  std::vector<std::uint32_t> seen_in_;
  std::uint32_t measures_ = 0;
};

}  // namespace onepass::detail::inline ir
