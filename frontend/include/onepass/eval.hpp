#pragma once

#include <onepass/array.hpp>
#include <onepass/options.hpp>
#include <onepass/table.hpp>
#include <tuple>
#include <vector>

namespace onepass {

namespace detail {

ONEPASS_API void evaluate_arrays(std::span<const ArrayBase* const> arrays, bool fast_math);

template <class X>
void collect_arrays(const X& x, std::vector<const ArrayBase*>& arrays) {
  if constexpr (AnyArray<X>) {
    arrays.push_back(&x);
  } else if constexpr (std::is_same_v<X, Table>) {
    for (const ArrayBase* column : arrays_of(x)) arrays.push_back(column);
  } else if constexpr (requires { std::begin(x); }) {
    for (const auto& item : x) collect_arrays(item, arrays);
  } else if constexpr (requires { std::tuple_size<X>::value; }) {
    std::apply([&](const auto&... items) { (collect_arrays(items, arrays), ...); }, x);
  } else {
    static_assert(AnyArray<X>, "onepass: eval takes arrays, tables, and ranges or tuples of them");
  }
}

template <class... X>
void evaluate_all(bool fast_math, const X&... results) {
  if constexpr ((AnyArray<X> && ...)) {
    evaluate_arrays(std::array<const ArrayBase*, sizeof...(X)>{&results...}, fast_math);
  } else {
    std::vector<const ArrayBase*> arrays;
    (collect_arrays(results, arrays), ...);
    evaluate_arrays(arrays, fast_math);
  }
}

}  // namespace detail

/// Computes arrays, tables, and ranges or tuples of them together. Results of one shape share a
/// launch. On a GPU it returns once the work is queued.
template <class... X>
void eval(const X&... results) {
  detail::evaluate_all(false, results...);
}

template <class... X>
void eval(const Options& options, const X&... results) {
  detail::evaluate_all(options.fast_math, results...);
}

}  // namespace onepass
