#include <onepass/create.hpp>
#include <onepass/kernel.hpp>
#include <onepass/math.hpp>
#include <onepass/reduce.hpp>
#include <onepass/thread.hpp>

#include "frontend/nodes.hpp"
#include "runtime/evaluate.hpp"

namespace onepass::detail {
namespace {

/// Each thread folds every `out.size()`-th element, so neighbouring threads read neighbours.
template <Op op, class T>
void fold(View<const T> in, View<T> out) {
  const auto thread = grid<1>();
  Expr<T> result = in[thread];
  for_(thread + out.size(), in.size(), out.size(),
       [&](auto i) { result = apply_op<op>(result, in[i]); });
  out[thread] = result;
}

/// The rounds depend only on the size, so the result does not depend on timing.
template <Op op, class T>
NodePtr reduce_rounds(const NodePtr& flat) {
  // More streams than this would evict each other from the cache.
  constexpr std::int64_t fan_in = 8;
  static const auto& kernel = *new auto(jit(fold<op, T>, {.check_bounds = false}));
  Array<T> values(flat);
  while (values.size() > 1) {
    const std::int64_t count = ceil_divide(values.size(), fan_in);
    const Target target = values.target();
    auto memory = allocate(device_for(target).memory_space(), count * sizeof(T), target.stream());
    Array<T> partial(
        stored_node(dtype_of<T>, {count}, target, std::make_shared<Buffer>(std::move(memory))));
    kernel.over(count)(values, partial);
    values = std::move(partial);
  }
  return handle_of(values);
}

NodePtr reshaped(const Node& stored, const Shape& shape) {
  return stored_node(stored.type, shape, stored.target, stored.buffer);
}

}  // namespace

NodePtr reduce_all(Op op, const ArrayBase& array) {
  const std::string_view name = op == Op::minimum ? "min" : "max";
  Node& node = node_of(array);
  if (is_complex(node.type))
    raise<TypeError>("{}: {} has no order; use real, imag or abs first", name, name_of(node.type));
  if (array.size() == 0)
    raise<ShapeError>("{}: an array of shape {} has no elements", name, to_string(node.shape));
  evaluate(node);
  const NodePtr flat = reshaped(node, {array.size()});
  const NodePtr result = visit_real(node.type, [&]<class T>(T) {
    return op == Op::minimum ? reduce_rounds<Op::minimum, T>(flat)
                             : reduce_rounds<Op::maximum, T>(flat);
  });
  return reshaped(*result, {});
}

}  // namespace onepass::detail
