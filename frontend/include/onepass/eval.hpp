// Evaluating lazy arrays.
#pragma once

#include <memory>
#include <onepass/array.hpp>
#include <onepass/detail/recycler.hpp>
#include <onepass/options.hpp>
#include <span>
#include <string>
#include <tuple>
#include <vector>

namespace onepass {

namespace detail::inline frontend {

ONEPASS_API void evaluate_arrays(std::span<const ArrayBase* const> arrays, FloatMode mode);

/// Specialise it for a type that holds arrays under names, as a table does, and `eval` and
/// `explain` take that type. Its `arrays(x)` and `names(x)` list them in the same order.
template <class X>
struct NamedArrays;

template <class X>
concept HasNamedArrays = requires(const X& x) { NamedArrays<X>::arrays(x); };

/// The arguments of `eval`.
struct Request {
  FloatMode mode{};
  std::vector<const ArrayBase*, Recycler<const ArrayBase*>> arrays{};
  /// Lists of names, each with the position in `arrays` of the first array that it names.
  std::vector<std::pair<std::size_t, std::span<const std::string>>> names{};
  /// Items that a range produced by value, which nothing else keeps alive.
  std::vector<std::shared_ptr<const void>> temporaries{};
};

template <class X>
void add_results(Request& request, const X& x) {
  if constexpr (AnyArray<X>) {
    request.arrays.push_back(&x);
  } else if constexpr (HasNamedArrays<X>) {
    request.names.emplace_back(request.arrays.size(), NamedArrays<X>::names(x));
    for (const ArrayBase* array : NamedArrays<X>::arrays(x)) request.arrays.push_back(array);
  } else if constexpr (requires { std::begin(x); }) {
    for (const auto& item : x) {
      if constexpr (std::is_reference_v<decltype(*std::begin(x))>) {
        add_results(request, item);
      } else {
        const auto kept = std::make_shared<std::remove_cvref_t<decltype(item)>>(item);
        request.temporaries.push_back(kept);
        add_results(request, *kept);
      }
    }
  } else if constexpr (requires { std::tuple_size<X>::value; }) {
    std::apply([&](const auto&... items) { (add_results(request, items), ...); }, x);
  } else {
    static_assert(AnyArray<X>, "onepass: eval takes arrays, tables, and ranges or tuples of them");
  }
}

template <class... X>
Request request_for(FloatMode mode, const X&... results) {
  Request request{mode};
  (add_results(request, results), ...);
  return request;
}

template <class... X>
void evaluate_all(FloatMode mode, const X&... results) {
  if constexpr ((AnyArray<X> && ...)) {
    evaluate_arrays(std::array<const ArrayBase*, sizeof...(X)>{&results...}, mode);
  } else {
    evaluate_arrays(request_for(mode, results...).arrays, mode);
  }
}

}  // namespace detail::inline frontend

/// Computes arrays, tables, and ranges or tuples of them together. Results of one shape share a
/// launch. On a GPU it returns once the work is queued.
template <class... X>
void eval(const X&... results) {
  detail::evaluate_all({}, results...);
}

template <class... X>
void eval(const Options& options, const X&... results) {
  detail::evaluate_all(detail::float_mode_of(options), results...);
}

}  // namespace onepass

// `eval` takes tables too, wherever the data library is on the include path. The compiler's layers
// are built without it.
#if __has_include(<onepass/table.hpp>)
#include <onepass/table.hpp>
#endif
