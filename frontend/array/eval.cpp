#include <onepass/eval.hpp>

#include "frontend/array/nodes.hpp"
#include "runtime/eval/evaluate.hpp"

namespace onepass::detail::inline frontend {

void evaluate_arrays(std::span<const ArrayBase* const> arrays, bool fast_math) {
  if (arrays.size() == 1) return evaluate(std::array{&node_of(*arrays[0])}, fast_math);
  std::vector<Node*, Recycler<Node*>> nodes;
  nodes.reserve(arrays.size());
  for (const ArrayBase* array : arrays) {
    if (Node& node = node_of(*array); !node.is_materialised()) nodes.push_back(&node);
  }
  evaluate(nodes, fast_math);
}

}  // namespace onepass::detail::inline frontend
