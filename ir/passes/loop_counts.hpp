// Finds the loops that count up from a constant, since `for_(0, a.size(), ...)` needs no bounds
// check.
#pragma once

#include <map>
#include <vector>

#include "ir/kernel/function.hpp"

namespace onepass::detail::inline ir {

/// Looks through casts to wider integers.
Id unwidened(const Function& function, Id id);
/// The value of a non-negative integer constant, or a negative number for anything else.
std::int64_t natural_constant(const Function& function, Id id);
/// Whether `bound <= extent` is plain to see.
bool is_at_most(const Function& function, Id bound, Id extent);

/// A loop of the form `for (count = first; count < end; ++count)`.
struct CountedLoop {
  Id loop;
  /// The read of the counter that starts each iteration.
  Id count;
  Id first;
  Id end;
  /// The `if` that leaves the loop once the count is at the end.
  Id test;
};

/// The function must have been through `number_values`.
std::vector<CountedLoop> find_counted_loops(const Function& function);

class LoopCounts {
 public:
  /// The function must have been through `number_values`.
  explicit LoopCounts(const Function& function);

  /// Whether `0 <= index < extent` wherever the index is used.
  [[nodiscard]] bool is_within(Id index, Id extent) const;

 private:
  const Function& function_;
  /// For each read of a loop's counter, its exclusive upper bound.
  std::map<Id, Id> ends_;
};

}  // namespace onepass::detail::inline ir
