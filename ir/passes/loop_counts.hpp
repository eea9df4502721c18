// Finds the loops that count up from a constant, since `for_(0, a.size(), ...)` needs no bounds
// check.
#pragma once

#include <map>

#include "ir/kernel/function.hpp"

namespace onepass::detail::inline ir {

class LoopCounts {
 public:
  /// The function's values are numbered.
  explicit LoopCounts(const Function& function);

  /// Whether `0 <= index < extent` wherever the index is used.
  [[nodiscard]] bool is_within(Id index, Id extent) const;

 private:
  [[nodiscard]] Id unwidened(Id id) const;
  /// Negative unless it is an integer constant that is not.
  [[nodiscard]] std::int64_t natural_constant(Id id) const;

  const Function& function_;
  /// For each count, the value that it is below.
  std::map<Id, Id> ends_;
};

}  // namespace onepass::detail::inline ir
