// One plan for many sizes. Graphs that differ only in extents, strides and offsets have one
// *structure*. The sizes that have been seen to differ become symbols, and the planner's arithmetic
// on them is traced. Replaying the trace gives exactly the plan that the planner would make, for
// any sizes for which it would make the same choices.
#pragma once

#include <optional>
#include <vector>

#include "ir/planner/draft_plan.hpp"

namespace onepass::detail::inline ir {

/// A graph taken apart.
struct SizedStructure {
  explicit SizedStructure(const Graph& graph);

  Hash structure;
  std::vector<std::int64_t> sizes;
};

/// What the sizes of some graphs of one structure have in common.
class SizePattern {
 public:
  /// Widens the pattern so that these sizes match it too.
  void add(std::span<const std::int64_t> sizes);
  [[nodiscard]] bool matches(std::span<const std::int64_t> sizes) const;
  /// The value of each symbol, for sizes that match.
  [[nodiscard]] std::vector<std::int64_t> values_in(std::span<const std::int64_t> sizes) const;

  /// The symbol of a size, or `no_id` if it has always had one value. Sizes that have always been
  /// equal share a symbol.
  [[nodiscard]] Id symbol_at(std::size_t position) const { return symbols_[position]; }
  [[nodiscard]] bool has_symbols() const { return !examples_.empty(); }

 private:
  std::vector<std::int64_t> first_;
  std::vector<Id> symbols_;
  /// By symbol: the position of a size that has it.
  std::vector<std::size_t> examples_;
};

class GenericPlan {
 public:
  /// Plans the graph, whose sizes match the pattern.
  GenericPlan(const Graph& graph, std::span<const std::int64_t> sizes, SizePattern pattern,
              const CostModel& model, BodyCache& bodies);

  /// Empty if the planner would make other choices for these sizes.
  [[nodiscard]] std::optional<Plan> for_sizes(std::span<const std::int64_t> sizes) const;
  [[nodiscard]] Plan for_own_sizes() const;
  /// Frees the code, once it has been compiled.
  void drop_bodies();
  [[nodiscard]] const DraftPlan& draft() const { return draft_; }

 private:
  SizePattern pattern_;
  SizeTrace trace_;
  DraftPlan draft_;
};

}  // namespace onepass::detail::inline ir
