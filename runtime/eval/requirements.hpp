// What a function requires of its arguments' values, such as bins that rise. Those are not known
// until the result is evaluated, so a `take` tests them, whose index is bad if they do not hold.
#pragma once

#include <onepass/error.hpp>
#include <string>

#include "ir/graph/payload.hpp"

namespace onepass::detail::inline runtime {

/// The work stays pending, and fails again if it is evaluated again.
struct RequirementError : ValueError {
  using ValueError::ValueError;
};

/// The caller for a `take` that is to fail with this message. Messages are kept for good, so they
/// must hold no data.
payload::Caller requirement(const std::string& message);
RequirementError error_of(payload::Caller requirement);

}  // namespace onepass::detail::inline runtime
