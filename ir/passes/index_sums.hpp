// An index as a sum of multiples, which shows when two accesses lie a fixed distance apart.
#pragma once

#include <map>

#include "ir/kernel/function.hpp"

namespace onepass::detail::inline ir {

/// `constant + Σ factor × value`, in the wrapping arithmetic of `int64`.
struct IndexSum {
  IndexSum(const Function& function, Id index);

  /// The factor of each value that is no sum or multiple itself.
  std::map<Id, std::uint64_t> factors;
  std::uint64_t constant = 0;
};

}  // namespace onepass::detail::inline ir
