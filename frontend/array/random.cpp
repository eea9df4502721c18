#include <onepass/operators.hpp>
#include <onepass/random.hpp>

#include "frontend/array/distributions.hpp"
#include "frontend/array/nodes.hpp"
#include "frontend/array/numbers.hpp"
#include "ir/kernel/philox.hpp"

namespace onepass::detail::inline frontend {
namespace {

std::string_view name_for(Distribution distribution) {
  return std::array{"uniform", "normal", "integers"}.at(static_cast<std::size_t>(distribution));
}

/// Builds the IR function that makes one element from its position, the seed and any range.
std::shared_ptr<const Callee> write_generator(Distribution distribution, DType type) {
  Builder builder;
  const Value position = builder.add(Op::parameter, DType::int64, {}, 0).to(DType::uint64);
  const Value seed = builder.add(Op::parameter, DType::uint64, {}, 1);
  const std::array words = philox(
      {position, high_half(position), seed.like(static_cast<int>(distribution)), seed.like(0)},
      {seed, high_half(seed)});
  builder.statement(Op::result,
                    {distribution == Distribution::uniform ? uniform_from(words, type)
                     : distribution == Distribution::normal
                         ? normal_from(words, type)
                         : integer_from(words, builder.add(Op::parameter, DType::uint64, {}, 2))});
  return std::make_shared<Callee>(builder.finish(), std::string(name_for(distribution)));
}

const std::shared_ptr<const Callee>& generator(Distribution distribution, DType type) {
  if (is_half(type)) {
    static const std::array halves{write_generator(Distribution::uniform, DType::float16),
                                   write_generator(Distribution::uniform, DType::bfloat16),
                                   write_generator(Distribution::normal, DType::float16),
                                   write_generator(Distribution::normal, DType::bfloat16)};
    return halves[2 * static_cast<int>(distribution) + (type == DType::bfloat16 ? 1 : 0)];
  }
  static const std::array all{write_generator(Distribution::uniform, DType::float32),
                              write_generator(Distribution::uniform, DType::float64),
                              write_generator(Distribution::normal, DType::float32),
                              write_generator(Distribution::normal, DType::float64),
                              write_generator(Distribution::integer, DType::uint64)};
  return all[2 * static_cast<int>(distribution) + (type == DType::float64 ? 1 : 0)];
}

}  // namespace

NodePtr make_random(Distribution distribution, DType type, const Shape& shape, const Seed& given,
                    std::uint64_t range) {
  const std::string_view name = name_for(distribution);
  const ArrayOperand seed{.node = given.array, .scalar = given.number};
  check_shape(name, shape, type);
  if (seed.node != nullptr && (!is_integral(type_of(seed)) || !(*seed.node)->shape.empty())) {
    raise<TypeError>("{}: the seed is {} of shape {}, and must be an integer with no axes", name,
                     name_of(type_of(seed)), to_string((*seed.node)->shape));
  }
  const Target target = seed.node != nullptr ? (*seed.node)->target : default_target();
  NodePtr node = pending_node(Op::call, type, shape, target);
  node->runs_anywhere = seed.node == nullptr;
  node->payload = payload::Call{0};
  node->callee = generator(distribution, type);
  NodePtr positions = view_node(index_node(element_count(shape), target), row_major(shape));
  positions->runs_anywhere = true;
  node->operands.push_back(std::move(positions));
  node->operands.push_back(operand_node(seed, target));
  if (distribution == Distribution::integer) node->operands.push_back(scalar_node(range));
  return finish(std::move(node));
}

NodePtr make_integers(DType type, Scalar low, Scalar high, const Shape& shape, const Seed& seed,
                      bool endpoint) {
  const Wide first = value_of(low);
  const Wide last = value_of(high) - (endpoint ? 0 : 1);
  if (first > last)
    raise<ValueError>("integers: no integer lies from low = {} to high = {}", first,
                      value_of(high));
  if (type == DType::bool_ && (first < 0 || last > 1))
    throw ValueError("integers: a bool is 0 or 1, so low must be at least 0, and high at most 2");
  check_number("integers", low, type);
  check_number("integers", scalar_of(last), type);
  const Array<std::uint64_t> offsets(make_random(Distribution::integer, DType::uint64, shape, seed,
                                                 static_cast<std::uint64_t>(last - first + 1)));
  Array<std::uint64_t> values = offsets + static_cast<std::uint64_t>(first);
  handle_of(values)->runs_anywhere = seed.array == nullptr;
  return handle_of(values.astype(type));
}

}  // namespace onepass::detail::inline frontend
