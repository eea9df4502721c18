// The calls that the typed operators make, reached with types that are chosen at run time.
// Instantiating every operator for every pair of types would take minutes to compile.
#pragma once

#include "support/oracle.hpp"
#include "support/test.hpp"

namespace onepass::test {

/// With the typing of `Array<T>`, or of `Array<>` if `inferred`.
template <class... Arrays>
Array<> on_arrays(Op op, bool inferred, const Arrays&... operands) {
  return Array<>(detail::array_apply(op, {{&handle_of(operands)}...}, inferred));
}

/// Vectorizes `body`, which sets results of these types from its parameters, and calls it.
inline std::vector<Array<>> on_exprs(
    const std::vector<Array<>>& arguments, const std::vector<DType>& result_types,
    detail::FunctionRef<void(const detail::Traced*, detail::Traced*)> body) {
  std::vector<DType> types;
  std::vector<detail::ArrayOperand> operands;
  for (const Array<>& argument : arguments) {
    types.push_back(argument.dtype());
    operands.push_back({&handle_of(argument)});
  }
  const auto trace = [&](const detail::Traced* parameters) {
    std::vector<detail::Traced> variables(result_types.size());
    body(parameters, variables.data());
    std::vector<detail::TracedOperand> values;
    values.reserve(variables.size());
    for (const detail::Traced variable : variables) values.push_back({variable});
    detail::trace_return(values, true);
  };
  std::vector<detail::NodePtr> results(result_types.size());
  detail::ScalarFunction(types, result_types, trace, std::nullopt, {}).call(operands, results);
  return {results.begin(), results.end()};
}

/// Two columns of one length for all types, in which each edge value meets each other one.
struct EdgePairs {
  static constexpr std::int64_t length = 499;

  EdgePairs(DType left_type, DType right_type) {
    for (const Exact x : edge_values(left_type)) {
      for (const Exact y : edge_values(right_type)) {
        left.push_back(x);
        right.push_back(y);
      }
    }
    REQUIRE(std::ssize(left) <= length);
    left = repeated(left, length);
    right = repeated(right, length);
  }

  template <class F>
  [[nodiscard]] Values map(const F& f) const {
    Values results;
    std::ranges::transform(left, right, std::back_inserter(results), f);
    return results;
  }

  Values left;
  Values right;
};

}  // namespace onepass::test
