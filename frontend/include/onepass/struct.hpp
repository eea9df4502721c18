// Makes an application's own struct usable in `View`, `Span` and `Expr`.
#pragma once

#include <onepass/detail/items.hpp>

/// `ONEPASS_STRUCT(Particle, position, velocity);` goes after the struct, in its namespace or the
/// global one. Kernels see the members that it lists, of which there may be 85, and leave others
/// as they are.
#define ONEPASS_STRUCT(Type, ...)                                                                 \
  template <class OnepassNone = void>                                                             \
  auto onepass_member_types(::onepass::detail::StructTag<Type>)                                   \
      -> ::onepass::detail::TypeList<ONEPASS_MEMBERS(ONEPASS_MEMBER_TYPE, Type, __VA_ARGS__)>;    \
                                                                                                  \
  template <class OnepassVisit, class... OnepassValue>                                            \
  constexpr void onepass_each_member(::onepass::detail::StructTag<Type>,                          \
                                     const OnepassVisit& onepass_visit,                           \
                                     OnepassValue&&... onepass_values) {                          \
    ONEPASS_MEMBERS(ONEPASS_MEMBER_VISIT, Type, __VA_ARGS__);                                     \
  }                                                                                               \
                                                                                                  \
  template <template <class> class OnepassHolder, class OnepassHandle>                            \
  auto onepass_members(::onepass::detail::StructTag<Type>,                                        \
                       ::onepass::detail::MembersTag<OnepassHolder, OnepassHandle>) {             \
    struct OnepassMembers {                                                                       \
      OnepassMembers(ONEPASS_MEMBERS(ONEPASS_MEMBER_PARAMETER, Type, __VA_ARGS__))                \
          : ONEPASS_MEMBERS(ONEPASS_MEMBER_FROM_VALUE, Type, __VA_ARGS__) {}                      \
      explicit OnepassMembers(::onepass::detail::FieldCursor<OnepassHandle>& onepass_fields)      \
          : ONEPASS_MEMBERS(ONEPASS_MEMBER_FROM_FIELDS, Type, __VA_ARGS__) {}                     \
      ONEPASS_EXPAND(ONEPASS_EACH_MEMBER(ONEPASS_MEMBER, ONEPASS_NOTHING, Type, __VA_ARGS__))     \
    };                                                                                            \
    return std::type_identity<OnepassMembers>{};                                                  \
  }                                                                                               \
  static_assert(std::is_trivially_copyable_v<Type>,                                               \
                "onepass: kernels copy a struct as bytes, so it must be trivially copyable")

// NOLINTBEGIN(bugprone-macro-parentheses)
#define ONEPASS_MEMBER_TYPE(Type, name) std::remove_cv_t<decltype(Type::name)>
#define ONEPASS_MEMBER_HOLDER(Type, name) \
  OnepassHolder<::onepass::detail::WithoutEnum<decltype(Type::name)>>
#define ONEPASS_MEMBER(Type, name) ONEPASS_MEMBER_HOLDER(Type, name) name;
#define ONEPASS_MEMBER_PARAMETER(Type, name) ONEPASS_MEMBER_HOLDER(Type, name) onepass_##name##_value
#define ONEPASS_MEMBER_FROM_VALUE(Type, name) name(onepass_##name##_value)
#define ONEPASS_MEMBER_FROM_FIELDS(Type, name) name(onepass_fields)
#define ONEPASS_MEMBER_VISIT(Type, name)                                    \
  onepass_visit(::onepass::detail::TypeList<ONEPASS_MEMBER_TYPE(Type, name)>{}, \
                std::forward<OnepassValue>(onepass_values).name...)
// NOLINTEND(bugprone-macro-parentheses)

// `M(Type, name)` for each name, with commas between. A macro cannot call itself, so each step
// leaves the next one for a later scan, of which `ONEPASS_EXPAND` makes enough.
#define ONEPASS_MEMBERS(M, Type, ...) \
  ONEPASS_EXPAND(ONEPASS_EACH_MEMBER(M, ONEPASS_COMMA, Type, __VA_ARGS__))
#define ONEPASS_EACH_MEMBER(M, BETWEEN, Type, name, ...) \
  M(Type, name)                                          \
  __VA_OPT__(BETWEEN() ONEPASS_NEXT_MEMBER ONEPASS_PARENTHESES(M, BETWEEN, Type, __VA_ARGS__))
#define ONEPASS_NEXT_MEMBER() ONEPASS_EACH_MEMBER
#define ONEPASS_PARENTHESES ()
#define ONEPASS_COMMA() ,
#define ONEPASS_NOTHING()
#define ONEPASS_EXPAND(...) \
  ONEPASS_EXPAND_16(ONEPASS_EXPAND_16(ONEPASS_EXPAND_16(ONEPASS_EXPAND_16(__VA_ARGS__))))
#define ONEPASS_EXPAND_16(...) \
  ONEPASS_EXPAND_4(ONEPASS_EXPAND_4(ONEPASS_EXPAND_4(ONEPASS_EXPAND_4(__VA_ARGS__))))
#define ONEPASS_EXPAND_4(...) \
  ONEPASS_EXPAND_1(ONEPASS_EXPAND_1(ONEPASS_EXPAND_1(ONEPASS_EXPAND_1(__VA_ARGS__))))
#define ONEPASS_EXPAND_1(...) __VA_ARGS__
