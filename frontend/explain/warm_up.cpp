#include <algorithm>
#include <onepass/warm_up.hpp>

#include "frontend/array/nodes.hpp"
#include "runtime/eval/evaluate.hpp"

namespace onepass::detail::inline frontend {

void compile_request(const Request& request) {
  std::vector<Node*> roots(request.arrays.size());
  std::ranges::transform(request.arrays, roots.begin(),
                         [](const ArrayBase* array) { return &node_of(*array); });
  const DryRunHook hook = [](const Snapshot& snapshot, Target target) {
    program_for(snapshot.graph(), target, device_for(target));
  };
  evaluate(roots, request.mode, &hook);
}

}  // namespace onepass::detail::inline frontend
