// The reference for what a function means: one thread at a time, one instruction at a time.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "ir/core/arithmetic.hpp"
#include "ir/kernel/watched_memory.hpp"

namespace onepass::detail::inline ir {

class Interpreter {
 public:
  explicit Interpreter(Function function);

  /// Stops at the first fault. Throws `LaunchError` for a race on shared memory, and for a read of
  /// shared or local memory before any write. With `name_element`, also for a race on a buffer.
  [[nodiscard]] Fault run(const Grid& grid, std::span<const std::uint64_t> arguments,
                          const ElementNamer* name_element = nullptr) const;

 private:
  class Execution;

  Function function_;
  Regions regions_;
  std::vector<Evaluator> evaluators_;
  std::map<Id, std::vector<std::uint64_t>> tables_;
};

}  // namespace onepass::detail::inline ir
