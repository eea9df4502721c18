// The tasks that some results need, as a flat list.
#pragma once

#include <onepass/detail/task.hpp>

namespace onepass::detail::inline runtime {

struct TaskGraph {
  struct Step {
    const Task* task;
    /// Positions in `steps`, once for each use.
    std::vector<std::size_t> inputs, users;
  };

  /// Each comes after its inputs.
  std::vector<Step> steps;
  std::vector<std::size_t> wanted;
};

/// Lists the tasks in the order of their arguments. `operation` is for messages.
TaskGraph list_tasks(std::span<const TaskUse> wanted, std::string_view operation);

/// The same graph in an order that keeps few results alive.
TaskGraph in_low_memory_order(const TaskGraph& graph);

}  // namespace onepass::detail::inline runtime
