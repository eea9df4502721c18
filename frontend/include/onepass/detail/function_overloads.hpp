// Turns a row of the function table into overloads. For `sort` those are:
//
//   auto sort(const x_type& x, const MaybeInt& axis = -1, const sort_options& options = {});
//   auto sort(const x_type& x, const sort_options& options);
#pragma once

#include <onepass/detail/function_table.hpp>

namespace onepass::detail::inline frontend {

template <class X>
Array<> ordered_operand(const X& x) {
  static_assert(!is_complex(static_dtype<TypeForRule<X>>()),
                "onepass: complex numbers have no order; use real, imag or abs first");
  return *Operand(x);
}

}  // namespace onepass::detail::inline frontend

// NOLINTBEGIN(readability-identifier-naming, bugprone-macro-parentheses)

// Braces give no type to deduce, so they get the default.
#define ONEPASS_TEMPLATE_array(x) , class x##_type = detail::Operand
#define ONEPASS_TEMPLATE_real ONEPASS_TEMPLATE_array
#define ONEPASS_TEMPLATE_required(T, p)
#define ONEPASS_TEMPLATE_optional(T, p, value)
#define ONEPASS_TEMPLATE_named(T, p, value)

// The parameters that every overload has.
#define ONEPASS_NEEDED_array(x) , const x##_type& x
#define ONEPASS_NEEDED_real(x) , const x##_type& x
#define ONEPASS_NEEDED_required(T, p) , const detail::numpy::T& p
#define ONEPASS_NEEDED_optional(T, p, value)
#define ONEPASS_NEEDED_named(T, p, value)

#define ONEPASS_OPTIONAL_array(x)
#define ONEPASS_OPTIONAL_real(x)
#define ONEPASS_OPTIONAL_required(T, p)
#define ONEPASS_OPTIONAL_optional(T, p, value) , const detail::numpy::T& p = value
#define ONEPASS_OPTIONAL_named(T, p, value)

#define ONEPASS_FIELD_array(x)
#define ONEPASS_FIELD_real(x)
#define ONEPASS_FIELD_required(T, p)
#define ONEPASS_FIELD_optional(T, p, value)
#define ONEPASS_FIELD_named(T, p, value) T p = value;

#define ONEPASS_OPERAND_array(x) , detail::Operand(x)
#define ONEPASS_OPERAND_real(x) , detail::Operand(x)
#define ONEPASS_OPERAND_required(T, p)
#define ONEPASS_OPERAND_optional(T, p, value)
#define ONEPASS_OPERAND_named(T, p, value)

#define ONEPASS_TYPE_array(x) , detail::TypeForRule<x##_type>
#define ONEPASS_TYPE_real(x) , detail::TypeForRule<x##_type>
#define ONEPASS_TYPE_required(T, p)
#define ONEPASS_TYPE_optional(T, p, value)
#define ONEPASS_TYPE_named(T, p, value)

// The arguments for the library, in an overload with the optional parameters, and in one without.
#define ONEPASS_GIVEN_array(x) , *detail::Operand(x)
#define ONEPASS_GIVEN_real(x) , detail::ordered_operand(x)
#define ONEPASS_GIVEN_required(T, p) , p
#define ONEPASS_GIVEN_optional(T, p, value) , p
#define ONEPASS_GIVEN_named(T, p, value) , options.p

#define ONEPASS_DEFAULT_array ONEPASS_GIVEN_array
#define ONEPASS_DEFAULT_real ONEPASS_GIVEN_real
#define ONEPASS_DEFAULT_required ONEPASS_GIVEN_required
#define ONEPASS_DEFAULT_optional(T, p, value) , value
#define ONEPASS_DEFAULT_named ONEPASS_GIVEN_named

#define ONEPASS_UNPACK(...) __VA_ARGS__

// `more` and `last` are further parameters and arguments, in parentheses.
#define ONEPASS_OVERLOAD(name, rule, more, ARGUMENT, last, ...)                                \
  template <ONEPASS_LIST(ONEPASS_TEMPLATE, __VA_ARGS__)>                                       \
  [[nodiscard]] auto name(ONEPASS_LIST(ONEPASS_NEEDED, __VA_ARGS__) ONEPASS_UNPACK more)       \
    requires detail::ArrayOperands<ONEPASS_LIST(ONEPASS_TYPE, __VA_ARGS__)>                    \
  {                                                                                            \
    const detail::TargetOf target({ONEPASS_LIST(ONEPASS_OPERAND, __VA_ARGS__)});               \
    return detail::typed_result<detail::Gives::rule, ONEPASS_LIST(ONEPASS_TYPE, __VA_ARGS__)>( \
        detail::numpy::name(ONEPASS_LIST(ARGUMENT, __VA_ARGS__) ONEPASS_UNPACK last));         \
  }

// The first field keeps a list of numbers, such as axes, from converting to the options.
#define ONEPASS_OPTIONS(name, ...)           \
  namespace detail::inline frontend::numpy { \
  struct name##_options {                    \
    struct ByNameOnly {                      \
    } by_name_only{};                        \
    ONEPASS_EACH(ONEPASS_FIELD, __VA_ARGS__) \
  };                                         \
  }
#define ONEPASS_OPTIONS_OF(name) const detail::numpy::name##_options& options

// The text in parentheses, if the row has a parameter for which `M` gives something.
#define ONEPASS_IF(M, text, ...) ONEPASS_IF_ANY(text, ONEPASS_EACH(M, __VA_ARGS__))
#define ONEPASS_IF_ANY(text, ...) __VA_OPT__(ONEPASS_UNPACK text)

#define ONEPASS_PLAIN(name, rule, ...)                                                           \
  ONEPASS_OVERLOAD(name, rule, (ONEPASS_EACH(ONEPASS_OPTIONAL, __VA_ARGS__)), ONEPASS_GIVEN, (), \
                   __VA_ARGS__)

#define ONEPASS_WITH_OPTIONS(name, rule, ...)                                                    \
  ONEPASS_OPTIONS(name, __VA_ARGS__)                                                             \
  ONEPASS_OVERLOAD(name, rule,                                                                   \
                   (ONEPASS_EACH(ONEPASS_OPTIONAL, __VA_ARGS__), ONEPASS_OPTIONS_OF(name) = {}), \
                   ONEPASS_GIVEN, (), __VA_ARGS__)                                               \
  ONEPASS_IF(ONEPASS_OPTIONAL,                                                                   \
             (ONEPASS_OVERLOAD(name, rule, (, ONEPASS_OPTIONS_OF(name)), ONEPASS_DEFAULT, (),    \
                               __VA_ARGS__)),                                                    \
             __VA_ARGS__)

#define ONEPASS_REDUCING(name, rule, ...)                                                     \
  ONEPASS_IF(ONEPASS_FIELD, (ONEPASS_REDUCING_OPTIONS(name, rule, __VA_ARGS__)), __VA_ARGS__) \
  ONEPASS_OVERLOAD(name, rule,                                                                \
                   (                                                                          \
                       , const detail::Axes& axis = std::nullopt,                             \
                       detail::KeepDims keep = {} ONEPASS_IF(                                 \
                           ONEPASS_FIELD, (, ONEPASS_OPTIONS_OF(name) = {}), __VA_ARGS__)),   \
                   ONEPASS_GIVEN, (, axis, keep), __VA_ARGS__)                                \
  ONEPASS_OVERLOAD(name, rule,                                                                \
                   (, std::same_as<detail::KeepDims> auto keep ONEPASS_IF(                    \
                          ONEPASS_FIELD, (, ONEPASS_OPTIONS_OF(name) = {}), __VA_ARGS__)),    \
                   ONEPASS_GIVEN, (, std::nullopt, keep), __VA_ARGS__)

#define ONEPASS_REDUCING_OPTIONS(name, rule, ...)                                                 \
  ONEPASS_OPTIONS(name, __VA_ARGS__)                                                              \
  ONEPASS_OVERLOAD(name, rule, (, const detail::Axes& axis, ONEPASS_OPTIONS_OF(name)),            \
                   ONEPASS_GIVEN, (, axis, {}), __VA_ARGS__)                                      \
  ONEPASS_OVERLOAD(name, rule, (, ONEPASS_OPTIONS_OF(name)), ONEPASS_GIVEN, (, std::nullopt, {}), \
                   __VA_ARGS__)

// NOLINTEND(readability-identifier-naming, bugprone-macro-parentheses)
