// Rows that are computed one table at a time, when they are asked for.
#pragma once

#include <coroutine>
#include <exception>
#include <onepass/table.hpp>
#include <optional>
#include <utility>

namespace onepass::detail::inline data::datasets {

/// A coroutine that yields at least one table, so that even no rows have columns and types. Its
/// parameters must be values, or outlive it.
class Stream {
 public:
  struct promise_type {
    Stream get_return_object() { return Stream(Handle::from_promise(*this)); }
    static std::suspend_always initial_suspend() { return {}; }
    static std::suspend_always final_suspend() noexcept { return {}; }
    /// Takes the table away, so that the coroutine does not keep its memory alive.
    std::suspend_always yield_value(Table& table) {
      yielded.emplace(std::move(table));
      return {};
    }
    void return_void() {}
    void unhandled_exception() { failure = std::current_exception(); }

    std::optional<Table> yielded;
    std::exception_ptr failure;
  };

  Stream(Stream&& other) noexcept : handle_(std::exchange(other.handle_, {})) {}
  Stream& operator=(Stream&&) = delete;
  ~Stream() {
    if (handle_) handle_.destroy();
  }

  /// Nothing at the end.
  std::optional<Table> next() {
    if (!handle_.done()) handle_.resume();
    promise_type& promise = handle_.promise();
    if (promise.failure) std::rethrow_exception(std::exchange(promise.failure, nullptr));
    return std::exchange(promise.yielded, std::nullopt);
  }

  /// For a call that is sure to get a table, as the first is.
  Table first() { return next().value_or(Table()); }

 private:
  using Handle = std::coroutine_handle<promise_type>;
  explicit Stream(Handle handle) : handle_(handle) {}

  Handle handle_;
};

}  // namespace onepass::detail::inline data::datasets
