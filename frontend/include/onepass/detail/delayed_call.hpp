// Gives types to the untyped tasks: stores a call's arguments, and hands it the results of others.
#pragma once

#include <functional>
#include <onepass/detail/task.hpp>
#include <onepass/eval.hpp>
#include <tuple>
#include <utility>

namespace onepass {

template <class T>
class Delayed;

namespace detail::inline frontend {

/// What stands for `void` in a tuple of results.
struct NoResult {};

/// Like `is_copy_constructible`, but looks inside containers, which report being copyable whatever
/// they hold.
template <class T>
constexpr bool can_copy() {
  if constexpr (requires {
                  typename T::allocator_type;
                  typename T::value_type;
                }) {
    if constexpr (!std::is_same_v<T, typename T::value_type>) {
      if (!can_copy<typename T::value_type>()) return false;
    }
  }
  return std::is_void_v<T> || std::is_copy_constructible_v<T>;
}

template <class T>
T take_result(const TaskResult& result) {
  T& value = *static_cast<T*>(result.value.get());
  if constexpr (can_copy<T>()) {
    if (!result.is_last_use) return value;
  }
  return std::move(value);
}

/// How an argument of type X gets to the function. The primary template is for plain values.
template <class X>
struct Passing {
  using Stored = X;
  using Type = const X&;

  static void list(const X& /*x*/, bool /*by_reference*/, std::vector<TaskUse>& /*uses*/) {}
  // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): the task owns it.
  static const X& pass(const X& x, const TaskResult*& /*next*/) { return x; }
  static void show(const X& x, std::string& list) {
    if constexpr (std::is_floating_point_v<X> || AnyHalf<X>) {
      show_argument(list, static_cast<double>(x));
    } else if constexpr (std::is_integral_v<X>) {
      using Wide = std::conditional_t<std::is_signed_v<X>, std::int64_t, std::uint64_t>;
      show_argument(list, static_cast<Wide>(x));
    } else if constexpr (std::is_same_v<X, const char*>) {
      if (x != nullptr) show_argument(list, x);
    } else if constexpr (std::is_class_v<X> && std::is_convertible_v<const X&, std::string_view>) {
      show_argument(list, std::string_view(x));
    } else if constexpr (requires { std::string_view(x.native()); }) {
      show_argument(list, x.native());  // A path.
    }
  }
};

template <class T>
struct Passing<Delayed<T>> {
  struct Stored {
    explicit Stored(const Delayed<T>& /*x*/) {}
  };
  using Value = std::conditional_t<std::is_void_v<T>, NoResult, T>;
  using Type = std::conditional_t<can_copy<Value>(), const Value&, Value&&>;

  static void list(const Delayed<T>& x, bool by_reference, std::vector<TaskUse>& uses) {
    // A container of move-only things seems to pass by reference even where it does not.
    const bool is_borrowed = by_reference && !std::is_copy_constructible_v<Value>;
    uses.push_back({x.task_, !can_copy<Value>() && !is_borrowed});
  }
  static Type pass(Stored /*x*/, const TaskResult*& next) {
    return static_cast<Type>(*static_cast<Value*>(next++->value.get()));
  }
  static Value take(const Delayed<T>& /*x*/, const TaskResult*& next) {
    const TaskResult& result = *next++;
    if constexpr (std::is_void_v<T>) {
      return {};
    } else {
      return take_result<T>(result);
    }
  }
  static void show(Stored /*x*/, std::string& /*list*/) {}
  static constexpr bool is_void = std::is_void_v<T>;
};

template <class T>
struct Passing<std::vector<Delayed<T>>> {
  struct Stored {
    explicit Stored(const std::vector<Delayed<T>>& x) : count(x.size()) {}
    std::size_t count;
  };
  using Value = std::conditional_t<std::is_void_v<T>, NoResult, std::vector<T>>;
  using Type = Value;

  static void list(const std::vector<Delayed<T>>& x, bool /*by_reference*/,
                   std::vector<TaskUse>& uses) {
    for (const Delayed<T>& item : x) Passing<Delayed<T>>::list(item, false, uses);
  }
  static Value pass(Stored x, const TaskResult*& next) {
    const TaskResult* results = std::exchange(next, next + x.count);
    Value values;
    if constexpr (!std::is_void_v<T>) {
      values.reserve(x.count);
      for (std::size_t i = 0; i < x.count; ++i) values.push_back(take_result<T>(results[i]));
    }
    return values;
  }
  static Value take(const std::vector<Delayed<T>>& x, const TaskResult*& next) {
    return pass(Stored(x), next);
  }
  static void show(Stored /*x*/, std::string& /*list*/) {}
  static constexpr bool is_void = std::is_void_v<T>;
};

/// A `Delayed`, or a vector of them.
template <class X>
concept DelayedWork = requires { Passing<X>::is_void; };

template <class X>
concept VoidWork = DelayedWork<X> && Passing<X>::is_void;

template <DelayedWork... X>
std::vector<TaskUse> uses_of(const X&... work) {
  std::vector<TaskUse> uses;
  (Passing<X>::list(work, false, uses), ...);
  return uses;
}

template <class F, class... X>
class DelayedCall final : public Task {
  static_assert(std::is_invocable_v<const F&, typename Passing<X>::Type...>,
                "onepass: a delayed function must take these arguments by value or by const "
                "reference, and must not be a mutable lambda");

 public:
  using Result = std::remove_cvref_t<std::invoke_result_t<const F&, typename Passing<X>::Type...>>;

  template <class... A>
  static std::shared_ptr<const Task> make(const std::shared_ptr<const F>& f, std::string name,
                                          const std::vector<TaskUse>& after, A&&... arguments) {
    std::vector<TaskUse> inputs;
    list_inputs(std::index_sequence_for<X...>(), inputs, arguments...);
    inputs.insert(inputs.end(), after.begin(), after.end());
    return adopt(
        new DelayedCall(f, std::move(name), std::move(inputs), std::forward<A>(arguments)...));
  }

  std::shared_ptr<void> run([[maybe_unused]] const TaskResult* next) const override {
    const auto call = [&](const auto&... stored) -> Result {
      // Braces evaluate from left to right.
      return std::apply(
          *f_, std::tuple<typename Passing<X>::Type...>{Passing<X>::pass(stored, next)...});
    };
    if constexpr (std::is_void_v<Result>) {
      std::apply(call, arguments_);
      return nullptr;
    } else {
      auto result = std::make_shared<Result>(std::apply(call, arguments_));
      // Evaluate arrays now. A pending result would be computed again by each user, and would keep
      // its inputs alive.
      if constexpr (AnyArray<Result> || HasNamedArrays<Result>) eval(*result);
      return result;
    }
  }

  void show_arguments(std::string& list) const override {
    std::apply([&](const auto&... stored) { (Passing<X>::show(stored, list), ...); }, arguments_);
  }

 private:
  template <class... A>
  DelayedCall(std::shared_ptr<const F> f, std::string name, std::vector<TaskUse> inputs,
              A&&... arguments)
      : Task(std::move(name), std::move(inputs)),
        f_(std::move(f)),
        arguments_(std::forward<A>(arguments)...) {}

  /// Whether the function would also take its move-only argument at `position` as a const one.
  template <std::size_t position, class Type, std::size_t... i>
  static constexpr bool only_reads(std::index_sequence<i...> /*all*/) {
    if constexpr (std::is_rvalue_reference_v<Type>) {
      return std::is_invocable_v<
          const F&, std::conditional_t<i == position, const std::remove_reference_t<Type>&,
                                       typename Passing<X>::Type>...>;
    } else {
      return false;
    }
  }

  template <std::size_t... i>
  static void list_inputs([[maybe_unused]] std::index_sequence<i...> all,
                          [[maybe_unused]] std::vector<TaskUse>& inputs, const X&... arguments) {
    (Passing<X>::list(arguments, only_reads<i, typename Passing<X>::Type>(all), inputs), ...);
  }

  std::shared_ptr<const F> f_;
  std::tuple<typename Passing<X>::Stored...> arguments_;
};

/// What `delayed` gives.
template <class F>
class DelayedFunction {
 public:
  DelayedFunction(F f, std::string name)
      : f_(std::make_shared<const F>(std::move(f))), name_(std::move(name)) {}

  template <class... A>
  [[nodiscard]] auto operator()(A&&... arguments) const {
    std::vector<TaskUse> after;
    return std::apply(
        [&]<class... B>(B&&... passed) {
          using Call = DelayedCall<F, std::decay_t<B>...>;
          return wrap<typename Call::Result>(
              Call::make(f_, name_, after, std::forward<B>(passed)...));
        },
        std::tuple_cat(unless_void(std::forward<A>(arguments), after)...));
  }

 private:
  template <class T>
  static Delayed<T> wrap(std::shared_ptr<const Task> task) {
    return Delayed<T>(std::move(task));
  }

  /// A `void` task among the arguments is waited for, but is not passed to the function.
  template <class A>
  static auto unless_void(A&& argument, std::vector<TaskUse>& after) {
    if constexpr (VoidWork<std::decay_t<A>>) {
      Passing<std::decay_t<A>>::list(argument, false, after);
      return std::tuple();
    } else {
      return std::forward_as_tuple(std::forward<A>(argument));
    }
  }

  std::shared_ptr<const F> f_;
  std::string name_;
};

}  // namespace detail::inline frontend
}  // namespace onepass
