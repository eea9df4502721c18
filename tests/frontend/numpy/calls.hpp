// Calls of the library's NumPy functions whose names and arguments arrive at run time.
#pragma once

#include <functional>
#include <map>
#include <onepass/onepass.hpp>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace onepass::test {

/// Python's `None`, `str`, number, tuple of integers, array, or list of arrays.
using Argument = std::variant<std::monostate, std::string, detail::Scalar,
                              std::vector<std::int64_t>, Array<>, std::vector<Array<>>>;
using Arguments = std::map<std::string, Argument>;
using Results = std::vector<Array<>>;
using Calls = std::map<std::string, std::function<Results(const Arguments&)>>;

Calls all_calls();

DType type_named(std::string_view name);

/// Calls `f` with a zero of that type.
template <int index = 0, class F>
auto with_zero_of(DType type, const F& f) {
  constexpr auto candidate = static_cast<DType>(index);
  if constexpr (candidate != DType::complex128) {
    if (type != candidate) return with_zero_of<index + 1>(type, f);
  }
  return f(detail::zero_of<candidate>());
}

}  // namespace onepass::test
