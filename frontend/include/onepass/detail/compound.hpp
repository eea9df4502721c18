// Compound types: vectors, matrices, fixed arrays and the application's structs. Each has
// *members*, and through them *fields*, which are the numbers that it dissolves into.
#pragma once

#include <array>
#include <cstddef>
#include <onepass/dtype.hpp>
#include <onepass/shape.hpp>
#include <type_traits>
#include <utility>
#include <vector>

/// Lets argument-dependent lookup find an `ONEPASS_STRUCT` in the global namespace.
struct onepass_global_scope;  // NOLINT(readability-identifier-naming)

namespace onepass {

template <class T, int N>
struct Vec;
template <class T, int Rows, int Columns>
struct Mat;

namespace detail::inline frontend {

template <class... T>
struct TypeList {};

/// The argument that selects the functions which `ONEPASS_STRUCT` defines for `T`.
template <class T, class = ::onepass_global_scope>
struct StructTag {};

template <class T>
concept Struct = std::is_class_v<T> && requires { onepass_member_types(StructTag<T>{}); };

/// For a type whose members are `count` items of one type.
template <class T>
struct SequenceTraits {};

template <class T, std::size_t N>
struct SequenceOf {
  using Item = T;
  static constexpr std::size_t count = N;
};

template <class T, int N>
struct SequenceTraits<Vec<T, N>> : SequenceOf<T, N> {};
template <class T, int Rows, int Columns>
struct SequenceTraits<Mat<T, Rows, Columns>> : SequenceOf<Vec<T, Columns>, Rows> {};
template <class T, std::size_t N>
struct SequenceTraits<T[N]> : SequenceOf<T, N> {};
template <class T, std::size_t N>
struct SequenceTraits<std::array<T, N>> : SequenceOf<T, N> {};

template <class T>
concept Sequence = requires { SequenceTraits<T>::count; };

template <class T>
concept Compound = Sequence<T> || Struct<T>;

/// What an `Expr`, a `View` or a `Span` may hold.
template <class T>
concept Storable = Number<T> || Compound<T>;

template <class T>
inline constexpr int tensor_rank = 0;
template <class T, int N>
inline constexpr int tensor_rank<Vec<T, N>> = 1;
template <class T, int Rows, int Columns>
inline constexpr int tensor_rank<Mat<T, Rows, Columns>> = 2;

/// A `Vec` or a `Mat`.
template <class T>
concept Tensor = tensor_rank<T> > 0;

/// An enumeration is traced as its integer.
template <class T>
using WithoutEnum = typename std::conditional_t<std::is_enum_v<T>, std::underlying_type<T>,
                                                std::remove_cv<T>>::type;

template <class T>
constexpr auto field_types();

template <class... Member>
constexpr auto joined_field_types(TypeList<Member...> /*members*/) {
  std::array<DType, (field_types<Member>().size() + ...)> types{};
  std::size_t count = 0;
  const auto append = [&](const auto& more) {
    for (const DType type : more) types[count++] = type;
  };
  (append(field_types<Member>()), ...);
  return types;
}

template <class T>
constexpr auto field_types() {
  if constexpr (Sequence<T>) {
    constexpr auto of_item = field_types<typename SequenceTraits<T>::Item>();
    std::array<DType, SequenceTraits<T>::count * of_item.size()> types{};
    for (std::size_t i = 0; i < types.size(); ++i) types[i] = of_item[i % of_item.size()];
    return types;
  } else if constexpr (Struct<T>) {
    return joined_field_types(decltype(onepass_member_types(StructTag<T>{})){});
  } else if constexpr (Number<WithoutEnum<T>>) {
    return std::array{dtype_of<WithoutEnum<T>>};
  } else {
    static_assert(Number<T>,
                  "onepass: a member must be a number, an enum, a Vec, a Mat, a fixed array, or a "
                  "struct whose ONEPASS_STRUCT comes before");
    return std::array{DType::bool_};
  }
}

template <class T>
inline constexpr std::size_t field_count = field_types<T>().size();

/// Calls `visit` with the first field of each `x`, then with the second, and so on. Each `x` has
/// the members of `T`, and its fields are temporaries if it is one.
template <class T, class Visit, class... X>
constexpr void for_each_field(const Visit& visit, X&&... x) {
  // NOLINTBEGIN(bugprone-use-after-move): each use reaches another member.
  if constexpr (Sequence<T>) {
    for (std::size_t i = 0; i < SequenceTraits<T>::count; ++i)
      for_each_field<typename SequenceTraits<T>::Item>(visit, std::forward<X>(x)[i]...);
  } else if constexpr (Struct<T>) {
    onepass_each_member(
        StructTag<T>{},
        [&]<class Member, class... M>(TypeList<Member>, M&&... members) {
          for_each_field<Member>(visit, std::forward<M>(members)...);
        },
        std::forward<X>(x)...);
  } else {
    visit(std::forward<X>(x)...);
  }
  // NOLINTEND(bugprone-use-after-move)
}

/// An array of `T`s is, to the runtime, an array of these with `axes_of<T>()` as further axes. For
/// a struct it is the type of the largest field.
template <class T>
inline constexpr DType unit_of = [] {
  DType largest = field_types<T>()[0];
  for (const DType type : field_types<T>())
    largest = size_of(type) > size_of(largest) ? type : largest;
  return largest;
}();

/// Whether `T` is nothing but numbers of one type, so that an `Array` of those can stand for `T`s.
template <class T>
inline constexpr bool has_one_field_type = [] {
  bool is_alike = sizeof(T) == field_count<T> * size_of(unit_of<T>);
  for (const DType type : field_types<T>()) is_alike = is_alike && type == unit_of<T>;
  return is_alike;
}();

template <class T>
Shape axes_of() {
  if constexpr (tensor_rank<T> == 2) {
    return {SequenceTraits<T>::count, SequenceTraits<typename SequenceTraits<T>::Item>::count};
  } else if constexpr (Compound<T>) {
    return {sizeof(T) / size_of(unit_of<T>)};
  } else {
    return {};
  }
}

/// A number or a compound, without its C++ type.
struct ElementType {
  struct Field {
    DType type;
    /// In bytes from the start of the element.
    std::int64_t offset;
  };
  std::vector<Field> fields;
  std::int64_t bytes = 0;
  DType unit{};
  Shape axes{};
};

template <class T>
ElementType element_type_of() {
  ElementType element{{}, sizeof(T), unit_of<T>, axes_of<T>()};
  // Only addresses are taken, so no constructor has to run.
  union Storage {
    Storage() : none() {}
    char none;
    T value;
  } storage;
  for_each_field<T>(
      [&](auto& field) {
        element.fields.push_back({field_types<T>()[element.fields.size()],
                                  reinterpret_cast<const char*>(&field) - &storage.none});
      },
      storage.value);
  return element;
}

}  // namespace detail::inline frontend
}  // namespace onepass
