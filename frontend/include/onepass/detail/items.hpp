// The items of a vector, matrix or fixed array, whether they are plain or traced.
#pragma once

#include <concepts>
#include <onepass/detail/compound.hpp>

namespace onepass::detail::inline frontend {

[[noreturn]] ONEPASS_API void throw_bad_item(std::int64_t index, std::size_t count);

/// Hands out the fields of a traced value, one to each number that is made from it.
template <class Handle>
struct FieldCursor {
  const Handle* next;

  operator Handle() { return *next++; }
};

template <class T, std::size_t>
using Repeated = T;

template <class Item, class Indices, bool has_names>
struct ItemStorage;

template <class Item, std::size_t... i, bool has_names>
struct ItemStorage<Item, std::index_sequence<i...>, has_names> {
  constexpr ItemStorage() = default;
  // NOLINTNEXTLINE(performance-unnecessary-value-param): a traced item is read as it is passed.
  constexpr ItemStorage(Repeated<Item, i>... values) : items{values...} {}
  template <class Handle>
  explicit ItemStorage(FieldCursor<Handle>& fields) : items{Repeated<Item, i>(fields)...} {}

  template <class Self>
  static constexpr auto& at(Self& self, std::size_t index) {
    return self.items[index];
  }

  Item items[sizeof...(i)]{};
};

#define ONEPASS_NAMED_ITEMS(count, parameters, from_values, from_fields, choice, ...) \
  template <class Item>                                                               \
  struct ItemStorage<Item, std::make_index_sequence<count>, true> {                   \
    constexpr ItemStorage() = default;                                                \
    constexpr ItemStorage parameters : ONEPASS_ITEMS from_values {}                   \
    template <class Handle>                                                           \
    explicit ItemStorage(FieldCursor<Handle>& f) : ONEPASS_ITEMS from_fields {}       \
                                                                                      \
    template <class Self>                                                             \
    static constexpr auto& at(Self& v, std::size_t i) {                               \
      return choice;                                                                  \
    }                                                                                 \
                                                                                      \
    Item __VA_ARGS__;                                                                 \
  };
#define ONEPASS_ITEMS(...) __VA_ARGS__
// clang-format off
ONEPASS_NAMED_ITEMS(2, (Item a, Item b), (x(a), y(b)), (x(f), y(f)), i == 0 ? v.x : v.y, x{}, y{})
ONEPASS_NAMED_ITEMS(3, (Item a, Item b, Item c), (x(a), y(b), z(c)), (x(f), y(f), z(f)),
                    i == 0 ? v.x : i == 1 ? v.y : v.z, x{}, y{}, z{})
ONEPASS_NAMED_ITEMS(4, (Item a, Item b, Item c, Item d), (x(a), y(b), z(c), w(d)),
                    (x(f), y(f), z(f), w(f)),
                    i == 0 ? v.x : i == 1 ? v.y : i == 2 ? v.z : v.w, x{}, y{}, z{}, w{})
// clang-format on
#undef ONEPASS_ITEMS
#undef ONEPASS_NAMED_ITEMS

/// `N` items. With `has_names`, up to four of them are also `x`, `y`, `z` and `w`.
template <class Item, std::size_t N, bool has_names>
struct Items : ItemStorage<Item, std::make_index_sequence<N>, has_names> {
  using Storage = ItemStorage<Item, std::make_index_sequence<N>, has_names>;
  using Storage::Storage;

  constexpr Item& operator[](std::integral auto i) & { return Storage::at(*this, checked(i)); }
  constexpr const Item& operator[](std::integral auto i) const& {
    return Storage::at(*this, checked(i));
  }
  constexpr Item&& operator[](std::integral auto i) && { return std::move((*this)[i]); }

  /// With an `Expr` for the index.
  template <class Index>
    requires std::is_class_v<Index>
  auto operator[](Index i) & {
    return chosen_item(*this, i);
  }
  template <class Index>
    requires std::is_class_v<Index>
  auto operator[](Index i) const& {
    return chosen_item(*this, i);
  }

  // An element of a matrix.
  constexpr decltype(auto) operator()(std::integral auto row, auto column) & {
    return (*this)[row][column];
  }
  constexpr decltype(auto) operator()(std::integral auto row, auto column) const& {
    return (*this)[row][column];
  }
  /// A row that an `Expr` chooses is a temporary, so its element is copied out.
  template <class Index>
    requires std::is_class_v<Index>
  auto operator()(Index row, auto column) const& {
    return (*this)[row][column];
  }
  constexpr decltype(auto) operator()(std::integral auto row, std::integral auto column) && {
    return std::move(*this)[row][column];
  }

  [[nodiscard]] static constexpr int size() { return N; }

 private:
  /// Plain items are not checked, as those of `std::array` are not.
  static constexpr std::size_t checked(std::integral auto i) {
    if constexpr (!std::is_trivially_copyable_v<Item>) {
      if (static_cast<std::size_t>(i) >= N) throw_bad_item(as_index(i), N);
    }
    return static_cast<std::size_t>(i);
  }
};

/// Selects the class that `ONEPASS_STRUCT` defines with a `Holder` of each member.
template <template <class> class Holder, class Handle>
struct MembersTag {};

template <class T, template <class> class Holder, class Handle>
auto members_type() {
  if constexpr (Sequence<T>) {
    using Item = Holder<WithoutEnum<typename SequenceTraits<T>::Item>>;
    return std::type_identity<Items<Item, SequenceTraits<T>::count, tensor_rank<T> == 1>>{};
  } else {
    return onepass_members(StructTag<T>{}, MembersTag<Holder, Handle>{});
  }
}

/// A class with the members of `T`, each in a `Holder`. It is made from one value for each member,
/// or from a `FieldCursor<Handle>`.
template <class T, template <class> class Holder, class Handle>
using Members = typename decltype(members_type<T, Holder, Handle>())::type;

}  // namespace onepass::detail::inline frontend
