#include "runtime/tasks/failure.hpp"

#include <fmt/format.h>

#include <any>
#include <filesystem>
#include <functional>
#include <onepass/error.hpp>
#include <optional>
#include <typeinfo>
#include <variant>

#include "runtime/support/fork.hpp"
#include "runtime/support/per_thread.hpp"

namespace onepass::detail::inline runtime {
namespace {

/// For the standard exceptions whose message is fixed.
template <class Base>
class WithMessage : public Base {
 public:
  explicit WithMessage(const std::string& message) : message_(message) {}
  [[nodiscard]] const char* what() const noexcept override { return message_.what(); }

 private:
  /// Unlike a string, it can be copied without throwing.
  std::runtime_error message_;
};

/// A new exception if `error` has exactly one of these types, else null.
template <class... Types>
std::exception_ptr remade(const std::exception& error, const std::string& message) {
  std::exception_ptr result;
  const auto try_type = [&]<class Type>(Type* /*tag*/) {
    using New =
        std::conditional_t<std::is_constructible_v<Type, std::string>, Type, WithMessage<Type>>;
    if (typeid(error) == typeid(Type) || typeid(error) == typeid(New)) {
      result = std::make_exception_ptr(New(message));
    }
  };
  (try_type(static_cast<Types*>(nullptr)), ...);
  return result;
}

std::exception_ptr remade(const std::filesystem::filesystem_error& error,
                          const std::string& prefix) {
  using std::filesystem::filesystem_error;
  // The constructor will add the code's meaning and the paths again.
  std::string text = prefix + error.std::system_error::what();
  const std::string meaning = ": " + error.code().message();
  if (text.ends_with(meaning)) text.resize(text.size() - meaning.size());
  if (!error.path2().empty()) {
    return std::make_exception_ptr(
        filesystem_error(text, error.path1(), error.path2(), error.code()));
  }
  return std::make_exception_ptr(error.path1().empty()
                                     ? filesystem_error(text, error.code())
                                     : filesystem_error(text, error.path1(), error.code()));
}

/// An exception of an unknown class cannot be copied. But if it derives from `Base`, assigning to
/// the base changes the message and leaves the type and the other members as they are.
template <class Base>
void prefix_in_place(std::exception& error, const std::string& prefix) {
  auto* base = dynamic_cast<Base*>(&error);
  if (base == nullptr) return;
  // One object may be thrown again and again, as by a `std::shared_future`.
  static Mutex mutex;
  const std::lock_guard lock(mutex);
  const std::string message = base->Base::what();
  if (!message.starts_with(prefix)) *base = Base(prefix + message);
}

std::exception_ptr with_prefix(const std::exception_ptr& original, const std::string& prefix) {
  try {
    std::rethrow_exception(original);
  } catch (std::exception& error) {
    if (typeid(error) == typeid(std::filesystem::filesystem_error)) {
      return remade(static_cast<std::filesystem::filesystem_error&>(error), prefix);
    }
    if (std::exception_ptr copy =
            remade<Error, ShapeError, TypeError, ValueError, IndexError, KeyError, SyntaxError,
                   TraceError, LaunchError, IoError, LimitError, MemoryError, DeviceError,
                   std::runtime_error, std::range_error, std::overflow_error, std::underflow_error,
                   std::logic_error, std::invalid_argument, std::domain_error, std::length_error,
                   std::out_of_range, std::exception, std::bad_alloc, std::bad_array_new_length,
                   std::bad_cast, std::bad_any_cast, std::bad_optional_access,
                   std::bad_variant_access, std::bad_function_call, std::bad_weak_ptr>(
                error, prefix + error.what())) {
      return copy;
    }
    prefix_in_place<std::runtime_error>(error, prefix);
    prefix_in_place<std::logic_error>(error, prefix);
    return original;
  } catch (...) {
    return original;
  }
}

/// What `compute` last threw on a thread.
struct Failure {
  std::exception_ptr error;
  std::string task;
};

}  // namespace

std::string describe(const Task& task) {
  std::string arguments;
  task.show_arguments(arguments);
  if (arguments.empty()) return fmt::format("task '{}'", task.name());
  return fmt::format("task '{}' ({})", task.name(), arguments);
}

void rethrow_from(const Task& task, const std::exception_ptr& error) {
  Failure& latest = per_thread<Failure>();
  latest = {with_prefix(error, describe(task) + ": "), task.name()};
  std::rethrow_exception(latest.error);
}

std::string name_of_failed_task() {
  const Failure& latest = per_thread<Failure>();
  return latest.error == std::current_exception() ? latest.task : std::string();
}

}  // namespace onepass::detail::inline runtime
