// Makes an application's own struct usable in `View`, `Span` and `Expr`.
#pragma once

#include <onepass/detail/items.hpp>
#include <onepass/detail/struct_macros.hpp>

// NOLINTBEGIN(bugprone-use-after-move): each member is forwarded once.
/// `ONEPASS_STRUCT(Particle, position, velocity);` goes after the struct, in its namespace or the
/// global one. Kernels see the members that it lists, of which there may be 80, and leave others
/// as they are.
#define ONEPASS_STRUCT(Type, ...)                                                             \
  template <class OnepassNone = void>                                                         \
  auto onepass_member_types(::onepass::detail::StructTag<Type>)                               \
      ->::onepass::detail::TypeList<ONEPASS_MEMBERS(ONEPASS_MEMBER_TYPE, Type, __VA_ARGS__)>; \
                                                                                              \
  template <class OnepassVisit, class... OnepassValue>                                        \
  constexpr void onepass_each_member(::onepass::detail::StructTag<Type>,                      \
                                     const OnepassVisit& onepass_visit,                       \
                                     OnepassValue&&... onepass_values) {                      \
    ONEPASS_MEMBERS(ONEPASS_MEMBER_VISIT, Type, __VA_ARGS__);                                 \
  }                                                                                           \
                                                                                              \
  template <template <class> class OnepassHolder, class OnepassHandle>                        \
  auto onepass_members(::onepass::detail::StructTag<Type>,                                    \
                       ::onepass::detail::MembersTag<OnepassHolder, OnepassHandle>) {         \
    struct OnepassMembers {                                                                   \
      OnepassMembers(ONEPASS_MEMBERS(ONEPASS_MEMBER_PARAMETER, Type, __VA_ARGS__))            \
          : ONEPASS_MEMBERS(ONEPASS_MEMBER_FROM_VALUE, Type, __VA_ARGS__) {}                  \
      explicit OnepassMembers(::onepass::detail::FieldCursor<OnepassHandle>& onepass_fields)  \
          : ONEPASS_MEMBERS(ONEPASS_MEMBER_FROM_FIELDS, Type, __VA_ARGS__) {}                 \
      ONEPASS_EXPAND(ONEPASS_EACH_MEMBER(ONEPASS_MEMBER, ONEPASS_NOTHING, Type, __VA_ARGS__)) \
    };                                                                                        \
    return std::type_identity<OnepassMembers>{};                                              \
  }                                                                                           \
  static_assert(std::is_trivially_copyable_v<Type>,                                           \
                "onepass: kernels copy a struct as bytes, so it must be trivially copyable")
// NOLINTEND(bugprone-use-after-move)
