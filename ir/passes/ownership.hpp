// Proves that no two threads update the same element, so that a plain load and store will do.
#pragma once

#include <set>

#include "ir/passes/reaches.hpp"

namespace onepass::detail::inline ir {

/// The *contended* memories of a launch: those in which two threads may reach one element with
/// updates or atomics, with no barrier between them. Where it cannot tell, it says that they may.
std::set<Id> find_contended(const Function& function, const Regions& regions,
                            const Reaches& reaches);

}  // namespace onepass::detail::inline ir
