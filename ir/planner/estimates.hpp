// What it would take to compute each node of a graph again, and to store it.
#pragma once

#include <vector>

#include "ir/graph/graph.hpp"
#include "ir/planner/cost_model.hpp"
#include "ir/planner/cut.hpp"

namespace onepass::detail::inline ir {

/// More than once if it folds its operands.
std::int64_t times_applied(const GraphNode& node);

/// Rough cycles for one element of the node alone, as in `Function::cost`.
std::int64_t own_cost(const Graph& graph, Id node);

class Estimates {
 public:
  explicit Estimates(const Graph& graph);

  [[nodiscard]] Size count(Id node) const { return facts_[node].count; }
  /// Whether it is a reduction, or is made from one element by element.
  [[nodiscard]] bool has_reduction(Id node) const { return reduction_in(node) != no_id; }
  /// The largest such reduction, or `no_id`.
  [[nodiscard]] Id reduction_in(Id node) const { return facts_[node].reduction; }

  /// Of one element, from arrays in memory.
  [[nodiscard]] Size cost(Id node) const { return facts_[node].cost; }
  /// Of a `patch`: the most elements that it, or one of the few writes under it, computes. The
  /// boundary conditions after a time step thus have the bulk of that step.
  [[nodiscard]] Size bulk(Id patch) const { return facts_[patch].bulk; }

  /// Whether a write has the node as its base.
  [[nodiscard]] bool is_superseded(Id node) const { return facts_[node].is_superseded; }

  // Of a reduction:
  /// The elements that go into one result, and the cost of them all.
  [[nodiscard]] Size length(Id reduction) const;
  [[nodiscard]] Cost result_cost(Id reduction) const;
  /// The size of the largest array in memory that it reads.
  [[nodiscard]] Size input_size(Id reduction) const;
  /// Whether it takes in many times as many elements, as a product or a sum over pairs does.
  [[nodiscard]] bool has_reuse(Id reduction) const;
  /// Whether it is a `dot` that uses each element of both operands several times.
  [[nodiscard]] bool reuses_both(Id reduction) const;
  /// Whether it does that, and `has_reuse`.
  [[nodiscard]] bool is_product(Id reduction) const;

  /// The cost rule: whether storing the node costs less than the cycles that it would save.
  /// `adds_launch` says that it would not be stored by a launch that runs anyway.
  [[nodiscard]] bool pays_to_store(Id node, Cost saved, bool adds_launch = true) const;

  /// Whether it is so much larger than its inputs that it must not be stored unless asked for.
  [[nodiscard]] bool is_expansion(Id node);
  /// Whether it is far larger than both its inputs and the caches, as a value for each pair of
  /// points is. Storing it then costs more.
  [[nodiscard]] bool is_pairwise(Id node) const;
  /// Whether it is too much for one loop, in code or in streams of memory.
  [[nodiscard]] bool is_heavy(Id node);
  /// Fused, it would be written out `copies` times, and compute `evaluations` elements in all.
  /// `is_reduced` says that each copy would be inside a reduction.
  [[nodiscard]] Cut reason_to_store(Id node, Size copies, Cost evaluations,
                                    bool is_reduced = false);

 private:
  struct Facts {
    Size count = 0;
    /// The size of the largest array in memory that it is made from.
    Size substance = 0;
    /// The same, looking through the reductions that are larger than their inputs.
    Size origin = 0;
    /// Of one element, from arrays in memory.
    Size cost = 0;
    /// How many reductions it has come through since its elements were last laid out as windows.
    int rounds = 0;
    Id reduction = no_id;
    bool has_window = false;
    bool is_superseded = false;
    Size bulk = 0;
    /// How many patches lie on the one that has the bulk.
    int since_bulk = 0;
  };

  struct Expression {
    int nodes = 0;
    int streams = 0;
  };

  void find_bulk(Id patch);
  /// Of the elementwise work that leads to the node. It stops counting beyond `most` nodes.
  Expression measure(Id node, int most);

  const Graph& graph_;
  std::vector<Facts> facts_;
  /// By node: the last `measure` that saw it.
  std::vector<std::uint32_t> seen_in_;
  std::uint32_t measures_ = 0;
};

}  // namespace onepass::detail::inline ir
