// Indexing a vector, matrix or fixed array by an `Expr`. Its items are separate variables, so that
// is a choice among them.
#pragma once

#include <onepass/vec.hpp>

namespace onepass::detail::inline frontend {

/// The index as an `int64`, which is checked like that of a view.
ONEPASS_API Traced trace_item_index(const TracedOperand& index, std::size_t count);

/// As a temporary it refers to the item, so that `v[k] = x` changes `v`.
template <class T, class Owner>
class ChosenItem : public Expr<T> {
 public:
  ChosenItem(const Expr<T>& value, Owner& items, const Expr<std::int64_t>& index)
      : Expr<T>(value), items_(items), index_(index) {}
  ChosenItem(const ChosenItem&) = default;
  ~ChosenItem() = default;

  using Expr<T>::operator=;

  template <ConvertsTo<T> X>
  ChosenItem&& operator=(X value) && {
    const Expr<T>& converted = static_cast<Expr<T>&>(*this) = value;
    for (int i = 0; i < items_.size(); ++i) items_[i] = where(index_ == i, converted, items_[i]);
    return std::move(*this);
  }
  // NOLINTNEXTLINE(bugprone-unhandled-self-assignment): it is recorded like any other.
  ChosenItem&& operator=(const ChosenItem& value) && {
    return std::move(*this) = static_cast<const Expr<T>&>(value);
  }

 private:
  Owner& items_;
  Expr<std::int64_t> index_;
};

template <class Owner, class Index>
auto chosen_item(Owner& items, const Index& given) {
  static_assert(AnyExpr<Index> && is_integral(traced_dtype<Index>()),
                "onepass: an index is an integer; use cast<int> on other numbers");
  using T = Plain<decltype(items[0])>;
  const Expr<std::int64_t> index(trace_item_index(traced_operand(given), items.size()));
  Expr<T> chosen = items[0];
  for (int i = 1; i < items.size(); ++i) chosen = where(index == i, items[i], chosen);
  if constexpr (Number<T> && std::is_same_v<decltype(items[0]), Expr<T>&>) {
    return ChosenItem<T, Owner>(chosen, items, index);
  } else {
    return chosen;
  }
}

}  // namespace onepass::detail::inline frontend
