// Finds the loops that count up from a constant, since `for_(0, a.size(), ...)` needs no bounds
// check.
#pragma once

#include <map>

#include "ir/kernel/function.hpp"

namespace onepass::detail::inline ir {

class LoopCounts {
 public:
  /// The function must have been through `number_values`.
  explicit LoopCounts(const Function& function);

  /// Whether `0 <= index < extent` wherever the index is used.
  [[nodiscard]] bool is_within(Id index, Id extent) const;

 private:
  /// Looks through casts to wider integers.
  [[nodiscard]] Id unwidened(Id id) const;
  /// The value of a non-negative integer constant, or a negative number for anything else.
  [[nodiscard]] std::int64_t natural_constant(Id id) const;

  const Function& function_;
  /// For each read of a loop's counter, its exclusive upper bound.
  std::map<Id, Id> ends_;
};

}  // namespace onepass::detail::inline ir
