#include <onepass/eval.hpp>

#include "frontend/array/nodes.hpp"
#include "runtime/eval/evaluate.hpp"

namespace onepass::detail::inline frontend {

void evaluate_arrays(std::span<const ArrayBase* const> arrays, FloatMode mode) {
  if (arrays.size() == 1) return evaluate(std::array{&node_of(*arrays[0])}, mode);
  std::vector<Node*, Recycler<Node*>> nodes;
  nodes.reserve(arrays.size());
  for (const ArrayBase* array : arrays) {
    if (Node& node = node_of(*array); !node.is_materialised()) nodes.push_back(&node);
  }
  evaluate(nodes, mode);
}

}  // namespace onepass::detail::inline frontend
