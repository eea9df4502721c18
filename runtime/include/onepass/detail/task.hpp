// The untyped graph under `Delayed<T>`. It never changes, so any number of threads may compute it.
#pragma once

#include <cstdint>
#include <memory>
#include <onepass/detail/export.hpp>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace onepass::detail::inline runtime {

class Task;

/// An edge of the graph.
struct TaskUse {
  std::shared_ptr<const Task> task;
  /// The result cannot be copied, and this use takes it away.
  bool consumes = false;
};

/// A task's result, as one of its uses sees it.
struct TaskResult {
  std::shared_ptr<void> value;
  /// Nothing else will look at the value, so it may be moved from.
  bool is_last_use = false;
};

class ONEPASS_API Task {
 public:
  Task(std::string name, std::vector<TaskUse> inputs);
  Task(const Task&) = delete;
  Task& operator=(const Task&) = delete;
  virtual ~Task();

  /// Takes a result for each input. Gives null for `void`.
  virtual std::shared_ptr<void> run(const TaskResult* inputs) const = 0;
  /// Lists the numbers and strings among the arguments, which tell calls of one function apart.
  virtual void show_arguments(std::string& list) const = 0;

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const std::vector<TaskUse>& inputs() const { return inputs_; }

  /// Takes a task from `new`. Destroying it will not recurse, however long a chain it holds.
  static std::shared_ptr<const Task> adopt(Task* task);

 private:
  static void destroy(Task* task) noexcept;

  std::string name_;
  std::vector<TaskUse> inputs_;
  Task* next_to_destroy_ = nullptr;
};

ONEPASS_API void show_argument(std::string& list, std::string_view text);
ONEPASS_API void show_argument(std::string& list, std::int64_t number);
ONEPASS_API void show_argument(std::string& list, std::uint64_t number);
ONEPASS_API void show_argument(std::string& list, double number);

/// The name if there is one, else the file and line.
ONEPASS_API std::string task_name(std::string name, std::string_view file, unsigned line);

/// Gives a result for each use.
ONEPASS_API std::vector<TaskResult> run_tasks(std::span<const TaskUse> wanted);
ONEPASS_API std::string draw_tasks(std::span<const TaskUse> wanted);
ONEPASS_API std::string name_of_failed_task();

}  // namespace onepass::detail::inline runtime
