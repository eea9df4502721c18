// Lazy arrays. They are values: a copy costs nothing, and never sees a later write to the original.
#pragma once

#include <array>
#include <concepts>
#include <initializer_list>
#include <onepass/detail/handles.hpp>
#include <onepass/detail/op.hpp>
#include <onepass/detail/scalar.hpp>
#include <onepass/error.hpp>
#include <onepass/index.hpp>
#include <onepass/span.hpp>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

namespace onepass {

/// An n-dimensional array of `T`. `Array<>` knows its element type only at run time.
template <class T = void>
class Array;

namespace detail::inline frontend {

/// What the numbers of an `Array<>` stand for, where some may be missing. Its `dtype` is `int64`,
/// whose least value is the missing one, except for a `condition`.
enum class Tag : std::uint8_t {
  none,
  /// In nanoseconds.
  time,
  duration,
  /// Any other integer that is computed from those.
  integer,
  /// `float64`: 0, 1, or NaN for a missing one, which is neither true nor false.
  condition,
};

/// Everything about an array that does not depend on its C++ type.
class ONEPASS_API ArrayBase {
 public:
  [[nodiscard]] DType dtype() const;
  [[nodiscard]] Shape shape() const;
  /// The number of elements.
  [[nodiscard]] std::int64_t size() const;
  [[nodiscard]] Target target() const;

 protected:
  explicit ArrayBase(NodePtr node, Tag tag = Tag::none) : node_(std::move(node)), tag_(tag) {}
  /// Copies `count` values from the host.
  ArrayBase(DType type, const void* values, std::size_t count, const Shape& shape);

  /// Assignment. If the new value is an update of the old one and reads borrowed memory, it runs at
  /// once. An error of `take_over` is left in the array.
  void replace(const ArrayBase& other);
  void take_over(ArrayBase& other) noexcept;

  [[nodiscard]] NodePtr converted(DType type) const;
  [[nodiscard]] NodePtr moved(Target target) const;
  [[nodiscard]] NodePtr copied() const;
  void require_type(const char* operation, DType type) const;

  [[nodiscard]] NodePtr indexed(std::span<const Index> indices) const;
  [[nodiscard]] NodePtr reshaped(const Shape& shape) const;
  [[nodiscard]] NodePtr transposed(const Axes& axes) const;
  void assign_array(std::span<const Index> indices, ArrayBase values);
  void assign_number(std::span<const Index> indices, Scalar value);
  /// `op` is `put` or `add_at`.
  void scatter_array(Op op, const ArrayBase& indices, ArrayBase values,
                     std::optional<std::int64_t> axis);
  void scatter_number(Op op, const ArrayBase& indices, Scalar value,
                      std::optional<std::int64_t> axis);

  // These convert to the type asked for, if that loses nothing.
  void read_item(std::span<const std::int64_t> indices, DType type, void* value) const;
  void write(std::string_view operation, const RawSpan& span, bool is_disposable) const;
  /// For `count` elements in a row on the host, which take the array's shape.
  void write_range(std::string_view operation, const void* data, std::size_t count, DType type,
                   bool is_disposable) const;

  void compute() const;
  [[nodiscard]] RawSpan data() const;

 private:
  friend const NodePtr& handle_of(const ArrayBase& array) { return array.node_; }
  friend NodePtr& handle_of(ArrayBase& array) { return array.node_; }
  friend Tag tag_of(const ArrayBase& array) { return array.tag_; }

  NodePtr node_;
  Tag tag_ = Tag::none;
};

template <class A>
concept AnyArray = std::derived_from<std::remove_cvref_t<A>, ArrayBase>;

template <class From, class To>
concept Widens = Number<From> && Number<To> && widens(dtype_of<From>, dtype_of<To>);

/// Whether a plain number may be stored in an array. It only has to be of the array's kind, so that
/// `bytes += 1` and `floats *= 0.5` work.
constexpr bool fits(DType number, DType array) {
  return is_integral(number) ? number == DType::bool_ || array != DType::bool_
                             : kind_of(number) <= kind_of(array);
}

[[noreturn]] ONEPASS_API void throw_ragged(std::size_t first, std::size_t other);

}  // namespace detail::inline frontend

template <class T>
class [[nodiscard]] Array : public detail::ArrayBase {
  static constexpr bool is_typed = !std::is_void_v<T>;
  static_assert(!is_typed || detail::Number<T>,
                "onepass: an Array holds bool, integers, floating-point or complex numbers");

  /// `Value` is what the constructors take. `Array<>` has no constructors from values.
  struct Nothing {};
  using Value = std::conditional_t<is_typed, T, Nothing>;
  static constexpr DType type = detail::dtype_of<std::conditional_t<is_typed, T, double>>;

 public:
  /// An empty array, of shape (0).
  Array() : ArrayBase(type, nullptr, 0, {0}) {}

  /// A one-dimensional array. This is a template only so that `{{1}, {2}}`, which fits here too, is
  /// taken as rows.
  template <class = void>
  Array(std::initializer_list<Value> values)
    requires(is_typed)
      : ArrayBase(type, values.begin(), values.size(), {values.size()}) {}

  Array(std::initializer_list<std::initializer_list<Value>> rows)
    requires detail::Real<T>
      : Array(from_rows(rows)) {}

  /// Rows of complex numbers must spell out their type, since `{{1, 2}, {3, 4}}` means two complex
  /// numbers.
  template <std::same_as<T> U>
    requires detail::Complex<U>
  Array(std::initializer_list<std::initializer_list<U>> rows) : Array(from_rows(rows)) {}

  /// Copies the values, which are in row-major order.
  explicit Array(const std::vector<Value>& values)
    requires is_typed
      : Array(values, {values.size()}) {}

  Array(const std::vector<Value>& values, const Shape& shape)
    requires is_typed
      : ArrayBase(type, std::data(contiguous(values)), values.size(), shape) {}

  template <class U>
    requires(!is_typed || detail::Widens<U, T>)
  Array(Array<U> other) : ArrayBase(std::move(handle_of(other))) {
    if (is_typed && dtype() != type) handle_of(*this) = converted(type);
  }

  template <class U>
    requires(is_typed && !detail::Widens<U, T>)
  Array(Array<U>) = delete;  // An array never narrows unasked: use astype<T>(), or as<T>().

  explicit Array(detail::NodePtr node) : ArrayBase(std::move(node)) {}
  Array(detail::NodePtr node, detail::Tag tag) : ArrayBase(std::move(node), tag) {}

  Array(const Array&) = default;
  Array(Array&&) noexcept = default;
  // Assigning to a temporary, such as a table's column, would change nothing.
  // NOLINTNEXTLINE(bugprone-unhandled-self-assignment): a counted reference needs no care.
  Array& operator=(const Array& other) & {
    replace(other);
    return *this;
  }
  Array& operator=(Array&& other) & noexcept {
    take_over(other);
    return *this;
  }
  template <class X>
  void operator=(const X&) && = delete;  // This is a copy: write a.assign({slice(...)}, x).
  ~Array() = default;

  explicit operator bool() const = delete;  // Use where(condition, a, b), or read one item().

  /// Converts each element as a C++ cast does.
  template <detail::Number U>
  Array<U> astype() const {
    return Array<U>(converted(detail::dtype_of<U>));
  }
  Array<> astype(DType dtype) const { return Array<>(converted(dtype)); }

  /// The same array as an `Array<U>`. Throws `TypeError` unless its elements already have that
  /// type. A condition that may be missing counts as `bool` too, and is false where it is missing.
  template <detail::Number U>
  Array<U> as() const {
    require_type("as", detail::dtype_of<U>);
    return astype<U>();
  }

  /// The same values on another target.
  Array to(Target target) const { return like(moved(target)); }

  /// Evaluates into new row-major memory, so the result does not keep alive the array that this one
  /// is a view of.
  Array copy() const { return like(copied()); }

  /// NumPy's `a[...]`, with integers, slices, `newaxis` and `ellipsis`. No element is copied.
  template <std::convertible_to<Index>... Indices>
  // NOLINTNEXTLINE(performance-unnecessary-value-param): so a lambda need not capture a constant.
  Array operator()(Indices... indices) const {
    return like(indexed(std::array<Index, sizeof...(Indices)>{indices...}));
  }
  Array operator()(const std::vector<Index>& indices) const { return like(indexed(indices)); }

  /// The same elements in row-major order. One extent may be -1, for whatever fits.
  Array reshape(const Shape& shape) const { return like(reshaped(shape)); }
  Array flatten() const { return reshape({size()}); }
  /// Permutes the axes into the order given, or reverses them if none is given.
  Array transpose(const detail::Axes& axes = detail::Axes::all()) const {
    return like(transposed(axes));
  }

  /// NumPy's `a[indices] = values`. The values broadcast, and are read before anything is written.
  template <class U>
  void assign(detail::IndexList indices, Array<U> values) & {
    static_assert(!is_typed || std::is_void_v<U> || detail::Widens<U, T>,
                  "onepass: assign would narrow the values; use astype first");
    assign_array(indices, std::move(values));
  }
  template <detail::Number U>
  void assign(detail::IndexList indices, U value) & {
    static_assert(!is_typed || detail::fits(detail::dtype_of<U>, type),
                  "onepass: assign would drop part of the number; cast it first");
    assign_number(indices, value);
  }

  /// Writes the values where `take(*this, indices, axis)` would read. They are a number, or an
  /// array that broadcasts to that. Where an index repeats, the last value stays.
  template <class I, class Values>
  void put(const Array<I>& indices, Values values,
           std::optional<std::int64_t> axis = std::nullopt) & {
    scatter(detail::Op::put, indices, std::move(values), axis);
  }

  /// Like `put`, but adds each value, one after another.
  template <class I, class Values>
  void add_at(const Array<I>& indices, Values values,
              std::optional<std::int64_t> axis = std::nullopt) & {
    scatter(detail::Op::add_at, indices, std::move(values), axis);
  }

  /// Evaluates the array and reads one element. Give an index for each axis, or one index into the
  /// flattened array, or none if there is just one element. Negative indices count from the end.
  template <class U = T, std::integral... Indices>
  [[nodiscard]] U item(Indices... indices) const {
    static_assert(!std::is_void_v<U>,
                  "onepass: name the type to read from an Array<>, as in item<double>(0)");
    if constexpr (!std::is_void_v<U>) {
      U value{};
      read_item(std::array<std::int64_t, sizeof...(Indices)>{detail::as_index(indices)...},
                detail::dtype_of<U>, &value);
      return value;
    }
  }

  /// The elements in row-major order.
  template <class U = T>
    requires(!std::is_void_v<U>)  // Name the type to read from an Array<>, as in to_vector<int>().
  [[nodiscard]] std::vector<U> to_vector() const {
    using Stored = std::conditional_t<std::is_same_v<U, bool>, std::uint8_t, U>;
    // Evaluate first, so that running out of memory throws the library's error, and the result is
    // kept.
    compute();
    std::vector<Stored> values(size());
    write_range("to_vector", values.data(), values.size(), detail::dtype_of<U>, false);
    if constexpr (std::is_same_v<U, bool>) {
      return {values.begin(), values.end()};
    } else {
      return values;
    }
  }

  /// Writes the elements to a `Span` of the same shape, or to a vector of the same size. Pending
  /// work is computed straight into that memory.
  template <detail::UserMemory Memory>
  void copy_to(Memory&& memory) const& {
    write_memory(memory, false);
  }
  template <detail::UserMemory Memory>
  void copy_to(Memory&& memory) && {
    write_memory(memory, true);
  }

  /// Evaluates the array and gives its memory on its target, without a copy. The span is valid
  /// while the array lives unchanged.
  Span<const Value> span() const&
    requires is_typed
  {
    const detail::RawSpan raw = data();
    return {static_cast<const T*>(raw.data), raw.shape, raw.strides, raw.target};
  }
  void span() const&& = delete;  // The span would outlive its array: name the array first.

 private:
  Array like(detail::NodePtr node) const { return {std::move(node), tag_of(*this)}; }

  template <class I, class U>
  void scatter(detail::Op op, const Array<I>& indices, Array<U> values,
               std::optional<std::int64_t> axis) {
    static_assert(std::is_void_v<I> || detail::Integer<I>,
                  "onepass: put and add_at need integer indices");
    static_assert(!is_typed || std::is_void_v<U> || detail::Widens<U, T>,
                  "onepass: put or add_at would narrow the values; use astype first");
    scatter_array(op, indices, std::move(values), axis);
  }

  template <class I, detail::Number U>
  void scatter(detail::Op op, const Array<I>& indices, U value, std::optional<std::int64_t> axis) {
    static_assert(std::is_void_v<I> || detail::Integer<I>,
                  "onepass: put and add_at need integer indices");
    static_assert(!is_typed || detail::fits(detail::dtype_of<U>, type),
                  "onepass: put or add_at would drop part of the number; cast it first");
    scatter_number(op, indices, value, axis);
  }

  static decltype(auto) contiguous(const std::vector<Value>& values) {
    if constexpr (std::is_same_v<T, bool>) {
      return std::vector<std::uint8_t>(values.begin(), values.end());
    } else {
      return values;
    }
  }

  static Array from_rows(std::initializer_list<std::initializer_list<Value>> rows) {
    const std::size_t length = rows.size() > 0 ? rows.begin()->size() : 0;
    std::vector<Value> values;
    for (const auto row : rows) {
      if (row.size() != length) detail::throw_ragged(length, row.size());
      values.insert(values.end(), row.begin(), row.end());
    }
    return {values, Shape{rows.size(), length}};
  }

  template <class Memory>
  void write_memory(Memory& memory, bool is_disposable) const {
    using Stored = std::remove_pointer_t<decltype(Span(memory).data())>;
    using U = detail::NumberIn<Stored>;
    static_assert(!std::is_const_v<Stored>, "onepass: copy_to needs memory that it may write");
    static_assert(!is_typed || detail::Widens<T, U>,
                  "onepass: copy_to would narrow; use astype first");
    if constexpr (detail::HostRange<Memory>) {
      write_range("copy_to", std::data(memory), std::size(memory), detail::dtype_of<U>,
                  is_disposable);
    } else {
      write("copy_to", detail::numbers_of(memory), is_disposable);
    }
  }
};

template <detail::Number T>
Array(std::initializer_list<T>) -> Array<T>;
template <detail::Number T>
Array(std::initializer_list<std::initializer_list<T>>) -> Array<T>;
template <class T>
Array(const std::vector<T>&) -> Array<T>;
template <class T>
Array(const std::vector<T>&, const Shape&) -> Array<T>;

}  // namespace onepass
