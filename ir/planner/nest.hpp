// The loop nest of a fusion group that reduces or scans: what is computed inside which loops. How
// the loops are walked is its `Schedule`.
//
// The *parallel* axes tell the results apart. A *row* is all the elements along the *folded* axes
// that go into one result. A term inside a row may be a *nested* reduction, with axes of its own:
//
//   argmin(sum(d * d, 2), 1)   ->   for i:  argmin over j:  sum over k:  d * d
#pragma once

#include <functional>
#include <vector>

#include "ir/planner/fusion.hpp"

namespace onepass::detail::inline ir {

class Nest {
 public:
  /// `cells` is given if the states of the rows must lie as those of another nest do.
  explicit Nest(const FusionGroup& group, Sizes cells = {});

  const FusionGroup& group;
  const Graph& graph;
  const AxisSet parallel;

  [[nodiscard]] Size count(AxisSet axes) const {
    return element_count(select_axes(group.shape, axes));
  }
  [[nodiscard]] const Sizes& strides(Id term) const {
    return group.terms[term].access.first.strides;
  }
  /// The axes along which the term's value changes. It is reused along the others.
  [[nodiscard]] AxisSet varies(Id term) const { return facts_[term].varies; }
  /// Whether the term's place in its array changes along a row.
  [[nodiscard]] bool moves(Id term) const;

  [[nodiscard]] bool is_nested(Id term) const { return group.terms[term].is_nested; }
  /// Whether the term reduces or scans the rows.
  [[nodiscard]] bool folds_rows(Id term) const {
    return is_fold(graph[term].op) && !is_nested(term);
  }
  /// Folds that depend on each other take successive loops over a row. This is the first loop in
  /// which the term's operands are known.
  [[nodiscard]] int loop_of(Id term) const { return facts_[term].loop; }
  /// Of one element of the term, from memory and from the results of earlier loops.
  [[nodiscard]] Size cost(Id term) const { return facts_[term].cost; }
  /// Of all the work on one element of a row.
  [[nodiscard]] Size element_cost() const { return element_cost_; }

  /// Whether the elements of a row must be taken in order.
  [[nodiscard]] bool is_ordered() const { return is_ordered_; }
  [[nodiscard]] bool is_scan() const { return graph[graph.size() - 1].op == Op::scan; }
  /// Whether it has enough work to pay for code of its own.
  [[nodiscard]] bool is_large() const { return steps_ >= tuning::least_specialised; }
  /// How often a large reduction uses each element of its largest array. Otherwise 0.
  [[nodiscard]] Cost reuse() const { return reuse_; }
  /// Whether that is so often that arithmetic bounds it.
  [[nodiscard]] bool has_reuse() const { return reuse_ >= tuning::least_reuse; }
  /// How often its innermost body runs.
  [[nodiscard]] Cost steps() const { return steps_; }

  /// The terms that have a place in memory, from the one whose order is best to follow.
  [[nodiscard]] const std::vector<Id>& arrays() const { return arrays_; }
  /// The axes in the order in which the arrays hold them, from the outermost.
  [[nodiscard]] std::vector<std::size_t> in_memory_order(AxisSet axes) const;
  /// The strides of an array with a state for each row.
  [[nodiscard]] const Sizes& cells() const { return cells_; }

  /// The roots and all that they need, in order. It leaves out what lies below an `is_given` term.
  [[nodiscard]] std::vector<Id> needed(std::span<const Id> roots,
                                       const std::function<bool(Id)>& is_given) const;
  /// The term and all that it needs, in order.
  [[nodiscard]] std::vector<Id> needed(Id term) const {
    return needed({&term, 1}, [](Id) { return false; });
  }

 private:
  struct Facts {
    AxisSet varies = 0;
    int loop = 0;
    Size cost = 0;
  };

  void add_facts(Id term);

  std::vector<Facts> facts_;
  std::vector<Id> arrays_;
  Sizes cells_;
  Size element_cost_ = 0;
  Cost steps_ = 1;
  bool is_ordered_ = false;
  Cost reuse_ = 0;
};

}  // namespace onepass::detail::inline ir
