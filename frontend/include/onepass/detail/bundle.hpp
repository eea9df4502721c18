// Arrays in tuples and vectors, as one flat list and back.
#pragma once

#include <onepass/array.hpp>
#include <onepass/create.hpp>
#include <onepass/detail/recycler.hpp>
#include <span>
#include <tuple>
#include <vector>

namespace onepass::detail::inline frontend {

struct Bundle {
  struct Leaf {
    NodePtr node;
    Tag tag = Tag::none;
  };

  std::vector<Leaf, Recycler<Leaf>> leaves;
  /// The length of each vector, in the order in which they begin.
  Shape lengths;
};

template <class X>
inline constexpr bool is_vector = false;
template <class X, class Allocator>
inline constexpr bool is_vector<std::vector<X, Allocator>> = true;
template <class X>
concept TupleLike = requires { std::tuple_size<X>::value; };

/// Each number becomes an array with no axes.
template <class X>
struct BundledType {
  static_assert(
      AnyArray<X>,
      "onepass: compile and iterate take arrays and numbers, and tuples and vectors of arrays");
  using type = X;
};
template <class X>
using Bundled = typename BundledType<std::remove_cvref_t<X>>::type;
template <Number X>
struct BundledType<X> {
  using type = Array<X>;
};
template <class X>
struct BundledType<std::vector<X>> {
  using type = std::vector<Bundled<X>>;
};
template <class... X>
struct BundledType<std::tuple<X...>> {
  using type = std::tuple<Bundled<X>...>;
};
template <class X, class Y>
struct BundledType<std::pair<X, Y>> {
  using type = std::pair<Bundled<X>, Bundled<Y>>;
};
template <class X, std::size_t count>
struct BundledType<std::array<X, count>> {
  using type = std::array<Bundled<X>, count>;
};

/// A number that is a launch's argument, and no array in memory.
ONEPASS_API NodePtr number_node(Scalar value);

template <class X>
void add_to(Bundle& bundle, X&& x) {
  using Plain = std::remove_cvref_t<X>;
  constexpr bool may_move = std::is_same_v<X, Plain>;
  const auto add_item = [&](auto& item) {
    if constexpr (may_move) {
      add_to(bundle, std::move(item));
    } else {
      add_to(bundle, item);
    }
  };
  if constexpr (Number<Plain>) {
    bundle.leaves.push_back({number_node(x)});
  } else if constexpr (is_vector<Plain>) {
    bundle.lengths.push_back(std::ssize(x));
    for (auto& item : x) add_item(item);
  } else if constexpr (TupleLike<Plain>) {
    // A tuple of references, as from `std::tie`, does not own its arrays.
    [&]<std::size_t... i>(std::index_sequence<i...>) {
      // NOLINTNEXTLINE(bugprone-use-after-move): each element is taken once.
      (add_to(bundle, std::get<i>(std::forward<X>(x))), ...);
    }(std::make_index_sequence<std::tuple_size_v<Plain>>());
  } else if constexpr (may_move) {
    bundle.leaves.push_back({std::move(handle_of(x)), tag_of(x)});
  } else {
    bundle.leaves.push_back({handle_of(x), tag_of(x)});
  }
}

/// Takes the arrays out of a bundle, in the order in which they were added.
class BundleReader {
 public:
  explicit BundleReader(Bundle& bundle) : bundle_(bundle) {}

  template <class X>
  X read() {
    if constexpr (is_vector<X>) {
      X items;
      for (std::int64_t left = bundle_.lengths[lengths_read_++]; left > 0; --left)
        items.push_back(read<typename X::value_type>());
      return items;
    } else if constexpr (TupleLike<X>) {
      return [&]<std::size_t... i>(std::index_sequence<i...>) {
        return X{read<std::tuple_element_t<i, X>>()...};
      }(std::make_index_sequence<std::tuple_size_v<X>>());
    } else {
      Bundle::Leaf& leaf = bundle_.leaves[leaves_read_++];
      return X(std::move(leaf.node), leaf.tag);
    }
  }

 private:
  Bundle& bundle_;
  std::size_t leaves_read_ = 0;
  std::size_t lengths_read_ = 0;
};

}  // namespace onepass::detail::inline frontend
