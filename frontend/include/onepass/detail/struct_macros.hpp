// What `ONEPASS_STRUCT` writes for each member.
#pragma once

#define ONEPASS_MEMBER_TYPE(Type, name) std::remove_cv_t<decltype(Type::name)>
#define ONEPASS_MEMBER_HOLDER(Type, name) \
  OnepassHolder<::onepass::detail::WithoutEnum<decltype(Type::name)>>
#define ONEPASS_MEMBER(Type, name) ONEPASS_MEMBER_HOLDER(Type, name) name;
#define ONEPASS_MEMBER_PARAMETER(Type, name) \
  ONEPASS_MEMBER_HOLDER(Type, name) onepass_##name##_value
#define ONEPASS_MEMBER_FROM_VALUE(Type, name) name(onepass_##name##_value)
#define ONEPASS_MEMBER_FROM_FIELDS(Type, name) name(onepass_fields)
#define ONEPASS_MEMBER_VISIT(Type, name)                                        \
  onepass_visit(::onepass::detail::TypeList<ONEPASS_MEMBER_TYPE(Type, name)>{}, \
                std::forward<OnepassValue>(onepass_values).name...)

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
