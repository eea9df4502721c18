#include <fmt/format.h>

#include "runtime/support/dot_text.hpp"
#include "runtime/tasks/graph.hpp"

namespace onepass::detail::inline runtime {

std::string draw_tasks(std::span<const TaskUse> wanted) {
  const TaskGraph graph = list_tasks(wanted, "to_dot");
  std::vector<bool> is_wanted(graph.steps.size());
  for (const std::size_t step : graph.wanted) is_wanted[step] = true;

  std::string dot =
      "digraph tasks {\n"
      "  rankdir=LR;\n"
      "  node [shape=box, style=rounded, fontname=Helvetica];\n";
  for (std::size_t step = 0; step < graph.steps.size(); ++step) {
    const Task& task = *graph.steps[step].task;
    std::string arguments;
    task.show_arguments(arguments);
    const std::string label = arguments.empty() ? task.name() : task.name() + '\n' + arguments;
    dot += fmt::format("  t{} [label={}{}];\n", step, dot_string(label),
                       is_wanted[step] ? ", peripheries=2" : "");
    for (const std::size_t input : graph.steps[step].inputs) {
      dot += fmt::format("  t{} -> t{};\n", input, step);
    }
  }
  return dot + "}\n";
}

}  // namespace onepass::detail::inline runtime
