// Memory as a kernel sees it: its arguments, and its own shared and local arrays.
#pragma once

#include <concepts>
#include <onepass/control.hpp>
#include <onepass/detail/chosen_item.hpp>
#include <onepass/expr.hpp>
#include <onepass/shape.hpp>
#include <span>
#include <utility>

namespace onepass {

namespace detail::inline frontend {

struct TracedPlace {
  Traced memory;
  Traced offset;
  /// Which of a compound's fields.
  std::uint32_t field = 0;
};

ONEPASS_API Traced trace_memory(Op kind, std::span<const DType> fields,
                                std::initializer_list<TracedOperand> extents);
ONEPASS_API Traced trace_table(const ElementType& element, const RawSpan& values);
ONEPASS_API void check_table_rank(const Shape& shape, int rank);
ONEPASS_API Traced trace_extent(Traced memory, int axis);
ONEPASS_API Traced trace_size(Traced memory);
ONEPASS_API TracedPlace trace_place(Traced memory, std::initializer_list<TracedOperand> indices);
ONEPASS_API Traced trace_load(const TracedPlace& place);
ONEPASS_API void trace_store(const TracedPlace& place, const TracedOperand& value);
ONEPASS_API void trace_assign_named(const TracedPlace& place, Traced variable,
                                    const TracedOperand& value);
/// `element op= value`, in one step. It assigns the new value to `variable`, and gives the old one.
ONEPASS_API Traced trace_update(Op op, const TracedPlace& place, Traced variable,
                                const TracedOperand& value);
ONEPASS_API Traced trace_atomic(Op op, const TracedPlace& place,
                                std::initializer_list<TracedOperand> operands);

/// What indexing a writable view gives. As a temporary it refers to the element, so that `a[i] = x`
/// stores. With a name, as in `auto t = a[i]`, it is a variable that holds what was read.
template <class T>
class Element : public Expr<T> {
 public:
  explicit Element(const TracedPlace& place) : Expr<T>(trace_load(place)), place_(place) {}
  Element(const Element& other)
      : Expr<T>(static_cast<const Expr<T>&>(other)), place_{{}, other.place_.offset} {}
  ~Element() = default;

  // NOLINTBEGIN(bugprone-unhandled-self-assignment): it is recorded like any other.
  template <ConvertsTo<T> X>
  Element&& operator=(X value) && {
    trace_assign(variable_of(*this), traced_operand(value));
    if (place_.memory.trace != 0) trace_store(place_, traced_operand(*this));
    return std::move(*this);
  }
  Element&& operator=(const Element& value) && {
    return std::move(*this) = static_cast<const Expr<T>&>(value);
  }

  template <ConvertsTo<T> X>
  Element& operator=(X value) & {
    place_.memory = {};
    trace_assign_named(place_, variable_of(*this), traced_operand(value));
    return *this;
  }
  Element& operator=(const Element& value) & { return *this = static_cast<const Expr<T>&>(value); }
  // NOLINTEND(bugprone-unhandled-self-assignment)

 private:
  friend TracedPlace place_of(const Element& element) { return element.place_; }
  friend Expr<T> update_element(Element&& element, Op op, const TracedOperand& value) {
    return Expr<T>(trace_update(op, element.place_, variable_of(element), value));
  }

  /// Where the element is stored. A copy has no `memory`.
  TracedPlace place_{};
};

template <class T>
std::array<TracedPlace, field_count<T>> places_of_fields(TracedPlace place) {
  std::array<TracedPlace, field_count<T>> places;
  for (TracedPlace& each : places) {
    each = place;
    ++place.field;
  }
  return places;
}

/// An element that is a compound. Its members are elements too, so `a[i].x += 1` updates one field.
template <Compound T>
class Element<T> : public Members<T, Element, TracedPlace> {
 public:
  explicit Element(FieldCursor<TracedPlace>& fields) : Members<T, Element, TracedPlace>(fields) {}
  Element(const Element&) = default;
  ~Element() = default;

  // NOLINTBEGIN(bugprone-unhandled-self-assignment): it is recorded like any other.
  Element&& operator=(const Expr<T>& value) && { return assign(std::move(*this), value); }
  Element&& operator=(const Element& value) && { return assign(std::move(*this), value); }
  Element& operator=(const Expr<T>& value) & { return assign(*this, value); }
  Element& operator=(const Element& value) & { return assign(*this, value); }
  // NOLINTEND(bugprone-unhandled-self-assignment)

  [[nodiscard]] auto transpose() const
    requires(tensor_rank<T> == 2)
  {
    return transposed_matrix(*this);
  }

 private:
  template <class Self>
  static Self&& assign(Self&& self, const Expr<T>& value) {
    for_each_field<T>([]<class F>(F&& field, const auto& x) { std::forward<F>(field) = x; },
                      std::forward<Self>(self), value);
    return static_cast<Self&&>(self);  // NOLINT(bugprone-use-after-move): nothing is moved.
  }
};

template <class T, class... Extents>
Traced new_memory(Op kind, const Extents&... extents) {
  static_assert((TracedInteger<Extents> && ...), "onepass: an extent is an integer");
  return trace_memory(kind, field_types<T>(), {traced_operand(extents)...});
}

template <class T, class... X>
Expr<T> atomic(Op op, const Element<T>& element, const X&... operands) {
  static_assert(Real<T> && sizeof(T) >= 4,
                "onepass: atomics work on 32- and 64-bit integers, float and double");
  return Expr<T>(trace_atomic(op, place_of(element), {traced_operand(operands)...}));
}

}  // namespace detail::inline frontend

/// A kernel's view of an array with `Rank` axes of `T`, or of `const T` if the kernel only reads.
/// Copies refer to the same memory.
template <class T, int Rank = 1>
class View {
  using Value = std::remove_const_t<T>;
  static_assert(
      detail::Storable<Value>,
      "onepass: a View holds numbers, Vec, Mat, or a struct whose ONEPASS_STRUCT comes before");
  static_assert(Rank >= 1, "onepass: a View has one or more axes");

 public:
  explicit View(detail::Traced memory) : memory_(memory) {}
  View(const View&) = default;
  ~View() = default;

  template <class U>
    requires std::is_same_v<const U, T>
  View(const View<U, Rank>& other) : memory_(memory_of(other)) {}

  View& operator=(const View&) = delete;  // A view is fixed when traced: copy or swap its elements.

  template <class... Indices>
  [[nodiscard]] auto operator()(Indices... indices) const {
    static_assert(sizeof...(Indices) == Rank, "onepass: a View takes one index for each axis");
    static_assert((detail::TracedInteger<Indices> && ...),
                  "onepass: an index is an integer; use cast<int> on other numbers");
    const detail::TracedPlace place =
        detail::trace_place(memory_, {detail::traced_operand(std::move(indices))...});
    const auto places = detail::places_of_fields<Value>(place);
    if constexpr (std::is_const_v<T>) {
      std::array<detail::Traced, places.size()> values;
      for (std::size_t i = 0; i < places.size(); ++i) values[i] = detail::trace_load(places[i]);
      return detail::expr_from<Value>(values.data());
    } else {
      detail::FieldCursor<detail::TracedPlace> fields{places.data()};
      return detail::Element<Value>(fields);
    }
  }

  template <class Index>
  [[nodiscard]] auto operator[](Index index) const {
    return (*this)(std::move(index));
  }

  /// Negative axes count from the last.
  [[nodiscard]] Expr<std::int64_t> shape(int axis) const {
    return Expr<std::int64_t>(detail::trace_extent(memory_, axis));
  }
  /// The number of elements.
  [[nodiscard]] Expr<std::int64_t> size() const {
    return Expr<std::int64_t>(detail::trace_size(memory_));
  }

 private:
  friend detail::Traced memory_of(const View& view) { return view.memory_; }

  detail::Traced memory_;
};

/// An array that the threads of a block share. It starts with no defined values. An extent may be
/// an `Expr` that the launch decides: of the arguments, the views' shapes and `block_dim()`.
template <class T, class... Extents>
[[nodiscard]] View<T, sizeof...(Extents)> shared(Extents... extents) {
  return View<T, sizeof...(Extents)>(detail::new_memory<T>(detail::Op::shared, extents...));
}

/// An array that each thread has for itself. It starts with no defined values.
template <class T, class... Extents>
[[nodiscard]] View<T, sizeof...(Extents)> local(Extents... extents) {
  static_assert((std::integral<Extents> && ...),
                "onepass: a local array has plain extents; for more room, pass a scratch array");
  return View<T, sizeof...(Extents)>(detail::new_memory<T>(detail::Op::local, extents...));
}

/// A table that is compiled into the kernel or the vectorized function. The values are copied.
template <class T>
[[nodiscard]] View<const T> constant(std::initializer_list<T> values) {
  return View<const T>(detail::trace_table(
      detail::element_type_of<T>(), detail::numbers_of(Span(values.begin(), {values.size()}))));
}

/// The same from a vector, a C array, or a `Span` on the host with `Rank` axes.
template <class T = void, int Rank = 1, class Memory>
  requires detail::StorableRange<Memory> || detail::is_span<Memory>
[[nodiscard]] auto constant(const Memory& values) {
  using Value = std::remove_const_t<detail::RangeElement<const Memory>>;
  static_assert(std::is_void_v<T> || std::is_same_v<T, Value>,
                "onepass: the table's element type is not that of the values");
  const Span span(values);  // NOLINT(performance-unnecessary-copy-initialization): or a range.
  detail::check_table_rank(span.shape(), Rank);
  return View<const Value, Rank>(
      detail::trace_table(detail::element_type_of<Value>(), detail::numbers_of(span)));
}

/// Swaps elements and variables alike.
template <detail::IsTraced A, detail::IsTraced B>
  requires std::is_assignable_v<A, B> && std::is_assignable_v<B, A>
void swap(A&& a, B&& b) {
  const Expr<detail::Plain<A>> first = a;
  std::forward<A>(a) = b;
  std::forward<B>(b) = first;
}

// Each updates an element atomically and gives its old value. For minima and maxima, NaN wins.
#define ONEPASS_ATOMIC(name)                                 \
  template <class T, detail::ConvertsTo<T> X>                \
  Expr<T> name(detail::Element<T>&& element, X value) {      \
    return detail::atomic(detail::Op::name, element, value); \
  }
ONEPASS_ATOMIC(atomic_add)
ONEPASS_ATOMIC(atomic_min)
ONEPASS_ATOMIC(atomic_max)
ONEPASS_ATOMIC(atomic_exchange)
#undef ONEPASS_ATOMIC

#define ONEPASS_BITWISE_ATOMIC(name)                                                   \
  template <class T, detail::TracedInteger X>                                          \
  Expr<T> name(detail::Element<T>&& element, X value) {                                \
    static_assert(std::is_integral_v<T>, "onepass: bitwise atomics work on integers"); \
    return detail::atomic(detail::Op::name, element, value);                           \
  }
ONEPASS_BITWISE_ATOMIC(atomic_and)
ONEPASS_BITWISE_ATOMIC(atomic_or)
ONEPASS_BITWISE_ATOMIC(atomic_xor)
#undef ONEPASS_BITWISE_ATOMIC

/// Atomically stores `desired` if the element has the bits of `expected`. Gives the old value.
template <class T, detail::ConvertsTo<T> X, detail::ConvertsTo<T> Y>
Expr<T> atomic_cas(detail::Element<T>&& element, X expected, Y desired) {
  return detail::atomic(detail::Op::atomic_cas, element, expected, desired);
}

}  // namespace onepass
