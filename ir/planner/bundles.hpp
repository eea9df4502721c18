// Cuts a group with reductions into stages. Unlike parts, bundles hand nothing on to each other.
#pragma once

#include <set>
#include <vector>

#include "ir/graph/graph.hpp"

namespace onepass::detail::inline ir {

/// Stored terms that one stage computes, and all that they need.
struct Bundle {
  std::vector<Id> results;
  std::set<Id> terms;
};

/// Results share a stage if they share work or an input, as long as its loops stay small.
std::vector<Bundle> bundle_results(const Graph& graph);

}  // namespace onepass::detail::inline ir
