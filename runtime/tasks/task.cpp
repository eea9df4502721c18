#include <fmt/format.h>

#include <onepass/detail/task.hpp>
#include <onepass/error.hpp>
#include <utility>

#include "runtime/support/utf8.hpp"

namespace onepass::detail::inline runtime {
namespace {

void append(std::string& list, std::string_view item) {
  if (!list.empty()) list += ", ";
  list += item;
}

}  // namespace

Task::Task(std::string name, std::vector<TaskUse> inputs)
    : name_(std::move(name)), inputs_(std::move(inputs)) {
  for (const TaskUse& input : inputs_) {
    if (input.task) continue;
    throw ValueError(fmt::format(
        "delayed: an argument of '{}' is an empty Delayed; assign a delayed call to it first",
        name_));
  }
}

Task::~Task() = default;

std::shared_ptr<const Task> Task::adopt(Task* task) { return {task, destroy}; }

// A task holds others through its inputs, and also through what its function has captured. Those
// that it lets go of are queued, and the outermost call destroys them one by one.
void Task::destroy(Task* task) noexcept {
  thread_local Task* queue = nullptr;
  thread_local bool is_destroying = false;
  task->next_to_destroy_ = std::exchange(queue, task);
  if (std::exchange(is_destroying, true)) return;
  while (queue != nullptr) delete std::exchange(queue, queue->next_to_destroy_);
  is_destroying = false;
}

void show_argument(std::string& list, std::string_view text) {
  // Paths differ at their ends.
  constexpr std::size_t longest = 48;
  if (text.size() <= longest) return append(list, fmt::format("\"{}\"", text));
  text.remove_prefix(text.size() - longest);
  while (!text.empty() && continues_character(text.front())) text.remove_prefix(1);
  append(list, fmt::format("\"...{}\"", text));
}

void show_argument(std::string& list, std::int64_t number) { append(list, std::to_string(number)); }

void show_argument(std::string& list, std::uint64_t number) {
  append(list, std::to_string(number));
}

void show_argument(std::string& list, double number) { append(list, fmt::format("{:g}", number)); }

std::string task_name(std::string name, std::string_view file, unsigned line) {
  if (!name.empty()) return name;
  return fmt::format("{}:{}", file.substr(file.rfind('/') + 1), line);
}

}  // namespace onepass::detail::inline runtime
