#include <onepass/eval.hpp>

#include "frontend/nodes.hpp"
#include "runtime/evaluate.hpp"

namespace onepass::detail {

void evaluate_arrays(std::span<const ArrayBase* const> arrays, bool fast_math) {
  if (arrays.size() == 1) return evaluate(std::array{&node_of(*arrays[0])}, fast_math);
  std::vector<Node*> nodes;
  nodes.reserve(arrays.size());
  for (const ArrayBase* array : arrays) {
    if (Node& node = node_of(*array); !node.is_settled()) nodes.push_back(&node);
  }
  evaluate(nodes, fast_math);
}

}  // namespace onepass::detail
