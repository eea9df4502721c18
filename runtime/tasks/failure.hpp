// An exception that leaves a task must say which task that was, and still match the same `catch`.
#pragma once

#include <exception>
#include <onepass/detail/task.hpp>

namespace onepass::detail::inline runtime {

/// As in `task 'read' ("2005.csv")`.
std::string describe(const Task& task);

[[noreturn]] void rethrow_from(const Task& task, const std::exception_ptr& error);

}  // namespace onepass::detail::inline runtime
