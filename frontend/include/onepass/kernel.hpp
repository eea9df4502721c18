// Grid kernels: a function that every thread of a grid runs.
#pragma once

#include <array>
#include <memory>
#include <onepass/detail/apply.hpp>
#include <onepass/options.hpp>
#include <onepass/traced.hpp>
#include <onepass/view.hpp>
#include <optional>
#include <string>
#include <tuple>

namespace onepass {

template <class Signature>
class Kernel;

namespace detail::inline frontend {

/// Up to three counts, x first.
struct Dimensions {
  template <std::integral X, std::integral Y = int, std::integral Z = int>
  Dimensions(X x, Y y = 1, Z z = 1)
      : counts{static_cast<std::int64_t>(x), static_cast<std::int64_t>(y),
               static_cast<std::int64_t>(z)} {}

  std::array<std::int64_t, 3> counts;
};

struct LaunchShape {
  Dimensions blocks;
  Dimensions threads;
};

struct KernelParameter {
  ElementType element;
  /// 0 for an `Expr`.
  int rank;
  bool is_writable;
};

/// An array, a span, a plain number or a compound.
struct KernelArgument {
  /// Changed only if its view is writable.
  NodePtr* array = nullptr;
  std::optional<RawSpan> span{};
  Scalar scalar{};
  const void* compound = nullptr;
};

/// A traced kernel without its C++ types.
class ONEPASS_API GridFunction {
 public:
  /// `body` gets a memory for each view, and a variable for each field of the other parameters.
  GridFunction(std::span<const KernelParameter> parameters, FunctionRef<void(const Traced*)> body,
               std::optional<Target> target, const Options& options);

  /// Without `blocks`, `threads` is the size of the whole grid. `row_length` is how many elements
  /// each thread goes through, if that is known.
  void launch(const std::optional<Dimensions>& blocks, const Dimensions& threads,
              std::span<const KernelArgument> arguments, std::int64_t row_length = 0) const;
  void warm_up(std::optional<Target> target) const;
  /// Without `threads`, the grid has the extents of the first view.
  void warm_up(const std::optional<Dimensions>& blocks, const std::optional<Dimensions>& threads,
               std::span<const KernelArgument> arguments) const;
  [[nodiscard]] std::string source(Target target) const;
  /// Whether each thread writes its whole row of this view, and reads none of it.
  [[nodiscard]] bool fills_row(std::size_t parameter) const;

 private:
  class State;
  std::shared_ptr<State> state_;
};

template <class P>
struct ParameterTraits {
  static_assert(sizeof(P) == 0, "onepass: a kernel's parameters are View<T, Rank> and Expr<T>");
};

template <class T>
struct ParameterTraits<Expr<T>> {
  static KernelParameter description() { return {element_type_of<T>(), 0, false}; }

  template <class X>
  static KernelArgument bind(X&& x) {
    if constexpr (Compound<T>) {
      static_assert(
          std::is_same_v<std::remove_cvref_t<X>, T>,
          "onepass: a parameter that is a Vec, a Mat or a struct takes a value of its very type");
      return {.compound = &x};
    } else if constexpr (AnyArray<X>) {
      static_assert(InferredArray<X> || Widens<ArrayElement<X>, T>,
                    "onepass: this array would narrow to the kernel's parameter; use astype");
      return {const_cast<NodePtr*>(&handle_of(x))};
    } else {
      static_assert(AnyNumber<X> && ConvertsTo<X, T>,
                    "onepass: an Expr parameter takes a number, or an array with no axes");
      if constexpr (AnyNumber<X>) return {.scalar = x};
    }
  }
};

template <class T, int Rank>
struct ParameterTraits<View<T, Rank>> {
  using Value = std::remove_const_t<T>;

  static KernelParameter description() {
    return {element_type_of<Value>(), Rank, !std::is_const_v<T>};
  }

  /// Numbers also serve a view of compounds of their type, if they have its axes last.
  template <class U>
  static constexpr bool has_elements = [] {
    if constexpr (std::is_void_v<U>) {
      return has_one_field_type<Value>;
    } else if constexpr (Number<U>) {
      return has_one_field_type<Value> && dtype_of<U> == unit_of<Value>;
    } else {
      return std::is_same_v<U, Value>;
    }
  }();

  template <class X>
  static KernelArgument bind(X&& x) {
    if constexpr (AnyArray<X>) {
      static_assert(has_elements<ArrayElement<X>>,
                    "onepass: the array's element type is not the View's; use astype, or for a "
                    "struct of several types a vector");
      static_assert(
          std::is_const_v<T> || std::is_same_v<X, std::remove_cvref_t<X>&>,
          "onepass: the kernel writes this View, so it needs a named array that is not const");
      return {const_cast<NodePtr*>(&handle_of(x))};
    } else if constexpr (UserMemory<X> || StorableRange<X>) {
      using U = RangeElement<X>;
      static_assert(has_elements<std::remove_const_t<U>>,
                    "onepass: the memory's element type is not the View's");
      static_assert(
          std::is_const_v<T> || (!std::is_const_v<U> && (LastingRange<X> || !StorableRange<X>)),
          "onepass: the kernel writes this View, so it needs memory that is not const or "
          "temporary");
      static_assert(
          Rank == 1 || !StorableRange<X>,
          "onepass: a vector has one axis; give it a shape with Span(data, {rows, columns})");
      return {.span = numbers_of(Span(x))};
    } else {
      static_assert(AnyArray<X>,
                    "onepass: a View parameter takes an Array, a Span, a vector or a std::span");
      return {};
    }
  }
};

template <class... Parameters>
struct Binder {
  template <class... X>
  static std::array<KernelArgument, sizeof...(X)> bind(X&&... arguments) {
    static_assert(sizeof...(X) == sizeof...(Parameters),
                  "onepass: wrong number of arguments for this kernel");
    if constexpr (sizeof...(X) == sizeof...(Parameters)) {
      return {ParameterTraits<Parameters>::bind(std::forward<X>(arguments))...};
    } else {
      return {};
    }
  }
};

/// A kernel with its grid, waiting for arguments.
template <class... Parameters>
class [[nodiscard]] Launcher {
 public:
  Launcher(GridFunction function, const std::optional<Dimensions>& blocks,
           const Dimensions& threads)
      : function_(std::move(function)), blocks_(blocks), threads_(threads) {}

  template <class... X>
  void operator()(X&&... arguments) const {
    function_.launch(blocks_, threads_, Binder<Parameters...>::bind(std::forward<X>(arguments)...));
  }

  /// Compiles all that the launch with these arguments would. It does not run the kernel.
  template <class... X>
  void warm_up(X&&... arguments) const {
    function_.warm_up(blocks_, threads_,
                      Binder<Parameters...>::bind(std::forward<X>(arguments)...));
  }

 private:
  GridFunction function_;
  std::optional<Dimensions> blocks_;
  Dimensions threads_;
};

/// The result and the parameters of a function. `return if_(...)` counts as returning nothing.
template <class R, class... P>
using SignatureOf =
    TypeList<std::conditional_t<std::is_same_v<R, IfChain>, void, R>, std::remove_cvref_t<P>...>;

template <class R, class... P>
SignatureOf<R, P...> signature_of(R (*)(P...));
template <class F, class R, class... P>
SignatureOf<R, P...> signature_of(R (F::*)(P...));
template <class F, class R, class... P>
SignatureOf<R, P...> signature_of(R (F::*)(P...) const);
template <class F>
auto signature_of(const F&) -> decltype(detail::signature_of(&F::operator()));

template <class R, class... P>
auto kernel_type(TypeList<R, P...> /*signature*/) {
  static_assert(std::is_void_v<R>,
                "onepass: a kernel returns nothing; write its results to a View");
  return std::type_identity<onepass::Kernel<void(P...)>>{};
}

struct KernelMaker {
  template <class F>
  static auto make(F& f, std::optional<Target> target, const Options& options) {
    constexpr bool has_signature = requires { detail::signature_of(f); };
    static_assert(has_signature,
                  "onepass: a kernel spells out its parameters as View<T, Rank> and Expr<T>; "
                  "`auto` cannot be used");
    if constexpr (has_signature)
      return typename decltype(kernel_type(detail::signature_of(f)))::type(f, target, options);
  }
};

}  // namespace detail::inline frontend

/// A kernel that was traced once, and is cheap to copy.
template <class... Parameters>
class Kernel<void(Parameters...)> {
 public:
  /// `kernel[{blocks, threads}](arguments...)` launches `blocks` blocks of `threads` threads. Each
  /// is a count or `{x, y}` or `{x, y, z}`.
  detail::Launcher<Parameters...> operator[](const detail::LaunchShape& shape) const {
    return {function_, shape.blocks, shape.threads};
  }

  /// `kernel.over(x, y, z)(arguments...)` launches exactly this many threads, in blocks of the
  /// library's choosing.
  template <std::integral X, std::integral Y = int, std::integral Z = int>
  detail::Launcher<Parameters...> over(X x, Y y = 1, Z z = 1) const {
    return {function_, std::nullopt, {x, y, z}};
  }

  /// Compiles the kernel now, for views with dense rows. `target` defaults to the one given to
  /// `jit`, or else to the default target.
  void warm_up(std::optional<Target> target = std::nullopt) const { function_.warm_up(target); }

  /// Compiles for a launch with these arguments, and a thread for each element of the first view.
  template <class... X>
    requires(!(std::is_convertible_v<X, std::optional<Target>> && ...))
  void warm_up(X&&... arguments) const {
    function_.warm_up(std::nullopt, std::nullopt,
                      detail::Binder<Parameters...>::bind(std::forward<X>(arguments)...));
  }

  /// The code for views with dense rows: CUDA C++, LLVM IR, or the interpreter's IR. It needs no
  /// device.
  [[nodiscard]] std::string source(Target target) const { return function_.source(target); }

 private:
  friend detail::KernelMaker;

  template <class F>
  Kernel(F& f, std::optional<Target> target, const Options& options)
      : function_(
            std::array<detail::KernelParameter, sizeof...(Parameters)>{
                detail::ParameterTraits<Parameters>::description()...},
            [&](const detail::Traced* handles) {
              [[maybe_unused]] detail::FieldCursor<detail::Traced> next{handles};
              // Braces make the parameters in order.
              std::tuple<Parameters...> parameters{Parameters(next)...};
              std::apply(f, parameters);
            },
            target, options) {}

  detail::GridFunction function_;
};

/// Makes a kernel from `f`. It traces `f` now, so what `f` captures becomes constants. Without a
/// target, each launch runs where its arguments are.
template <class F>
[[nodiscard]] auto jit(F&& f, Target target, const Options& options = {}) {
  return detail::KernelMaker::make(f, target, options);
}

template <class F>
[[nodiscard]] auto jit(F&& f, const Options& options = {}) {
  return detail::KernelMaker::make(f, std::nullopt, options);
}

}  // namespace onepass
