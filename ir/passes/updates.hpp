// Lowers `a[i] += x` and the like: to a plain load and store where one thread has the element for
// itself, and to an atomic elsewhere.
#pragma once

#include <map>
#include <set>

#include "ir/kernel/function.hpp"

namespace onepass::detail::inline ir {

/// What one launch allows. Memories are named by their instructions.
struct UpdateChoices {
  std::set<Id> contended;
  /// The length of the replica that each of these buffers gets.
  std::map<Id, std::int64_t> replicas;

  auto operator<=>(const UpdateChoices&) const = default;
};

/// The buffers that may have replicas: all that reaches one of them is a single kind of atomic
/// that commutes, and whose result is not used. The function has been through `remove_dead_code`.
std::set<Id> find_accumulators(const Function& function);

/// Removes each `update` and `assume`, and flags the atomics whose results are not used.
Function lower_updates(const Function& function, const UpdateChoices& choices);

}  // namespace onepass::detail::inline ir
