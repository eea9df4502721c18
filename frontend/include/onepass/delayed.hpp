// Calls of ordinary functions, recorded now and run later, in parallel.
#pragma once

#include <onepass/detail/delayed_call.hpp>
#include <source_location>

namespace onepass {

/// Runs the tasks that a `Delayed` or a vector of them needs, each once, and gives the value or
/// the vector of values. Nothing is remembered: another call runs them again.
template <detail::DelayedWork X>
[[nodiscard]] auto compute(const X& work) {
  const std::vector<detail::TaskResult> results = detail::run_tasks(detail::uses_of(work));
  [[maybe_unused]] const detail::TaskResult* next = results.data();
  if constexpr (!detail::VoidWork<X>) return detail::Passing<X>::take(work, next);
}

/// Computes several at once, and runs the tasks that they share only once. Gives a tuple, with an
/// empty struct in the place of `void`, or nothing if all are `void`.
template <detail::DelayedWork... X>
  requires(sizeof...(X) > 1)
[[nodiscard]] auto compute(const X&... work) {
  const std::vector<detail::TaskResult> results = detail::run_tasks(detail::uses_of(work...));
  [[maybe_unused]] const detail::TaskResult* next = results.data();
  if constexpr (!(detail::VoidWork<X> && ...)) {
    return std::tuple<typename detail::Passing<X>::Value...>{
        detail::Passing<X>::take(work, next)...};
  }
}

/// The result of a call that has not been made. Copies stand for the same call.
template <class T>
class [[nodiscard]] Delayed {
 public:
  /// Empty, to be assigned to.
  Delayed() = default;

  T compute() const {
    const std::vector<detail::TaskResult> results = detail::run_tasks(detail::uses_of(*this));
    if constexpr (!std::is_void_v<T>) return std::move(*static_cast<T*>(results[0].value.get()));
  }

 private:
  friend struct detail::Passing<Delayed>;
  template <class F>
  friend class detail::DelayedFunction;

  explicit Delayed(std::shared_ptr<const detail::Task> task) : task_(std::move(task)) {}

  std::shared_ptr<const detail::Task> task_;
};

/// Gives a function that records a call of `f` and returns its `Delayed` result. For a `Delayed<T>`
/// argument `f` gets the `T`, and for a vector of them a `std::vector<T>`. `name` appears in errors
/// and drawings, and defaults to the file and line.
template <class F>
[[nodiscard]] detail::DelayedFunction<F> delayed(
    F f, std::string name = {}, std::source_location place = std::source_location::current()) {
  return {std::move(f), detail::task_name(std::move(name), place.file_name(), place.line())};
}

/// The graph of the tasks that `compute` would run, in Graphviz's language.
template <detail::DelayedWork... X>
  requires(sizeof...(X) > 0)
[[nodiscard]] std::string to_dot(const X&... work) {
  return detail::draw_tasks(detail::uses_of(work...));
}

/// Within a `catch`, the name of the task whose exception `compute` threw, else "". It also works
/// for exceptions that have no message to carry the name.
[[nodiscard]] inline std::string failed_task() { return detail::name_of_failed_task(); }

}  // namespace onepass
