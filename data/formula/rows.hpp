// The rows that a function of a formula works across: the groups that the formula is evaluated in,
// or else all rows as one.
#pragma once

#include "data/formula/evaluate.hpp"

namespace onepass::detail::inline data::formula {

/// All reductions share the count of each group's rows.
inline constexpr const char* count_name = "count";

/// One call's way to its groups.
class Rows {
 public:
  /// `key` tells the call from others. If its operands are pending, so is all that it asks for.
  Rows(const Scope& scope, std::span<const Term> operands, std::string_view key, bool is_pending)
      : scope_(scope), operands_(operands), key_(key), are_operands_pending_(is_pending) {}

  [[nodiscard]] bool are_grouped() const { return scope_.grouping != nullptr; }
  /// Outside of groups, throws unless the first operand has one axis.
  Groups& groups();

  StateColumns states_of(const Reduction& reduction);
  /// `fold_groups`, with the states that this call gets.
  Array<> fold(Fold fold, const Array<>& values, std::int64_t ddof = 0);
  /// A result for each group as the call gives it: outside of groups, a number has no axes.
  [[nodiscard]] Term reduced(const Column& column) const;
  /// Throws if a reduction that has no result for no rows would get none.
  void require_rows();

  /// Whether the call has been given a stand-in.
  [[nodiscard]] bool is_pending() const { return is_pending_; }

 private:
  const Scope& scope_;
  std::span<const Term> operands_;
  std::string_view key_;
  const bool are_operands_pending_;
  bool is_pending_ = false;
  int asked_ = 0;
  std::optional<Groups> whole_;
};

}  // namespace onepass::detail::inline data::formula
