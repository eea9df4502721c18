// A drawing in Graphviz's language.
#include <map>

#include "frontend/array/counted.hpp"
#include "frontend/explain/drawing.hpp"
#include "frontend/explain/report.hpp"
#include "ir/planner/labels.hpp"
#include "runtime/device/device.hpp"
#include "runtime/support/dot_text.hpp"

namespace onepass::detail::inline frontend {
namespace {

std::string text_of(const Box& box) {
  constexpr std::size_t width = 40;
  constexpr std::size_t most_bytes = 8 * width;
  std::string text;
  const auto add_line = [&](const std::string& line) {
    if (!line.empty()) text.append(text.empty() ? "" : "\n").append(shortened(line, most_bytes));
  };
  if (box.is_array()) {
    add_line(shortened(box.first_name, width));
    if (box.last_name != box.first_name) add_line("… " + shortened(box.last_name, width));
    if (box.arrays > 1) add_line(counted(box.arrays, "array"));
  }
  add_line(box.detail.empty() ? wrapped(operations_text(box.operations), width, 0) : box.detail);
  if (box.times > 1) add_line(fmt::format("× {}", box.times));
  return text;
}

std::string_view colour_of(Box::Kind kind) {
  switch (kind) {
    case Box::Kind::input: return "#dbe9f6";
    case Box::Kind::fold: return "#eadcf4";
    case Box::Kind::temporary: return "#fde3c0";
    case Box::Kind::result: return "#d5efd0";
    case Box::Kind::work: break;
  }
  return "white";
}

std::string statement_for(const Box& box, Id id) {
  return fmt::format("b{} [label={}, fillcolor=\"{}\"{}{}];\n", id, dot_string(text_of(box)),
                     colour_of(box.kind), box.is_array() ? "" : ", style=\"filled,rounded\"",
                     box.times > 1 ? ", peripheries=2" : "");
}

std::string heading_of(const KernelFacts& kernel, Id number, const Drawing::Cluster& cluster) {
  if (cluster.times == 0) return fmt::format("kernels {} to {}", number, cluster.last);
  std::string text = fmt::format("kernel {} on {}", number, to_string(kernel.planned.target));
  if (cluster.times > 1)
    text += fmt::format("\n× {}, up to kernel {}", cluster.times, cluster.last);
  if (kernel.launch.kernel.stages.size() > 1)
    text.append("\n").append(stages_text(kernel.launch.kernel));
  return text + fmt::format("\nreads {}, writes {}", bytes_text(kernel.bytes_read),
                            bytes_text({kernel.bytes_written}));
}

/// Inputs line up on the left, and the results that nothing reads on the right.
std::string margins_of(const std::vector<Box>& boxes) {
  std::vector<bool> is_read(boxes.size(), false);
  for (const Box& box : boxes) {
    for (const Id source : box.sources) is_read[source] = true;
  }
  std::string left;
  std::string right;
  for (Id id = 0; id < boxes.size(); ++id) {
    if (boxes[id].kind == Box::Kind::input) left += fmt::format(" b{};", id);
    if (boxes[id].kind == Box::Kind::result && !is_read[id]) right += fmt::format(" b{};", id);
  }
  return fmt::format("  {{ rank=source;{} }}\n  {{ rank=sink;{} }}\n", left, right);
}

}  // namespace

std::string draw_request(const Request& request) {
  const Explanation explanation(request);
  Drawing drawing = draw_in_full(explanation);
  condense(drawing, explanation.repetitions);

  std::string dot =
      "digraph plan {\n"
      "  graph [fontname=Helvetica, fontsize=11, labeljust=l];\n"
      "  graph [rankdir=LR, newrank=true, ranksep=0.3];\n"
      "  node [shape=box, style=filled, fontname=Helvetica, fontsize=11, height=0.3];\n"
      "  edge [color=\"#555555\", arrowsize=0.7];\n";
  std::map<Id, std::string> clusters;
  std::string arrows;
  for (Id id = 0; id < drawing.boxes.size(); ++id) {
    const Box& box = drawing.boxes[id];
    if (box.is_array()) {
      dot += "  " + statement_for(box, id);
    } else {
      clusters[box.kernel] += "    " + statement_for(box, id);
    }
    for (const Id source : box.sources) {
      const bool leads_back = source >= id && drawing.boxes[source].kind != Box::Kind::input;
      arrows += fmt::format("  b{} -> b{}{};\n", source, id,
                            leads_back ? " [style=dashed, constraint=false]" : "");
    }
  }
  for (const auto& [number, boxes] : clusters) {
    const KernelFacts& kernel = explanation.kernels[number];
    dot += fmt::format(
        "  subgraph cluster_{} {{\n"
        "    graph [label={}, tooltip={}, style=filled, fillcolor=\"#f4f4f4\", color=gray];\n"
        "{}  }}\n",
        number, dot_string(heading_of(kernel, number, drawing.clusters[number])),
        dot_string(shortened(kernel.reason, 2000)), boxes);
  }
  return dot + margins_of(drawing.boxes) + arrows + "}\n";
}

}  // namespace onepass::detail::inline frontend
