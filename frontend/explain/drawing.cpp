#include "frontend/explain/drawing.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>
#include <unordered_map>

#include "frontend/array/scalar_text.hpp"
#include "ir/planner/estimates.hpp"
#include "ir/planner/labels.hpp"

namespace onepass::detail::inline frontend {
namespace {

using Kind = Box::Kind;

class DrawingBuilder {
 public:
  Drawing draw(const Explanation& explanation) {
    for (const KernelFacts& kernel : explanation.kernels) {
      draw(kernel, static_cast<Id>(drawing_.clusters.size()));
      drawing_.clusters.push_back({drawing_.clusters.size()});
    }
    for (const auto& [box, notes] : notes_) {
      std::string& detail = drawing_.boxes[box].detail;
      if (notes.views.size() > 1) detail += fmt::format("\nread as {} views", notes.views.size());
      if (notes.has_windows) detail += "\nread as windows";
    }
    return std::move(drawing_);
  }

 private:
  /// How an array is read.
  struct Notes {
    std::set<std::pair<std::int64_t, std::string>> views;
    bool has_windows = false;
  };

  Id add(Box box) {
    drawing_.boxes.push_back(std::move(box));
    return static_cast<Id>(drawing_.boxes.size() - 1);
  }

  static Box array_box(Kind kind, const KernelFacts& kernel, Id term) {
    const PlannedGraph& planned = kernel.planned;
    const Id array = kernel.group.terms[term].array;
    Box box{kind};
    box.first_name = box.last_name = planned.name_of(array);
    box.detail = name_of(kernel.group.graph[term].type);
    if (array < planned.graph.size() && planned.graph[array].rank > 0)
      box.detail.append(" ").append(to_string(planned.graph.shape(array)));
    return box;
  }

  Id read(const KernelFacts& kernel, Id term) {
    const PlannedGraph& planned = kernel.planned;
    const Id array = kernel.group.terms[term].array;
    const auto [entry, is_new] = arrays_.try_emplace(planned.memory_of(array));
    if (is_new) entry->second = add(array_box(Kind::input, kernel, term));
    Notes& notes = notes_[entry->second];
    if (planned.is_input(array))
      notes.views.emplace(planned.facts[array].offset,
                          to_string(planned.graph.layout(array).strides));
    notes.has_windows |= overlaps_itself(kernel.group.terms[term].access.first);
    return entry->second;
  }

  /// The operation with its scalar operands, such as "mul(·, 0.5)". Empty if it has none.
  static std::string with_scalars(const KernelFacts& kernel, Id term, const std::string& name) {
    constexpr std::size_t most_operands = 4;
    const Graph& graph = kernel.group.graph;
    const std::span<const Id> operands = graph.operands(term);
    const auto is_scalar = [&](Id operand) { return graph[operand].op == Op::parameter; };
    if (is_fold(graph[term].op) || graph[term].op == Op::take || operands.size() > most_operands ||
        std::ranges::none_of(operands, is_scalar)) {
      return {};
    }
    std::vector<std::string> texts(operands.size());
    std::ranges::transform(operands, texts.begin(), [&](Id operand) -> std::string {
      if (!is_scalar(operand)) return "·";
      const Scalar scalar = kernel.planned.facts[kernel.group.terms[operand].array].scalar;
      return to_text(scalar, is_integral(scalar.type) ? "" : "g");
    });
    return fmt::format("{}({})", name, fmt::join(texts, ", "));
  }

  /// Gives the box for a term's operation. `boxes` holds the boxes of earlier terms. Views and
  /// copies share their operand's box.
  Id compute(const KernelFacts& kernel, Id number, Id term, std::span<const Id> boxes) {
    const Graph& graph = kernel.group.graph;
    if (kernel.leaders[term] != term) return boxes[kernel.leaders[term]];
    std::string name = graph[term].op == Op::index ? "index" : operation_name(graph, term);
    if (name.empty()) {
      const Id source = graph[term].operand_count > 0 ? boxes[graph.operands(term)[0]] : no_id;
      const bool is_work = source != no_id && !drawing_.boxes[source].is_array();
      if (is_work || !kernel.is_written[term]) return source;
      name = graph[term].is(role::checking) ? "bounds check" : "copy";
    }
    Box box{is_fold(graph[term].op) ? Kind::fold : Kind::work, number};
    box.operations = {{name, times_applied(graph[term])}};
    box.detail = with_scalars(kernel, term, name);
    if (box.kind == Kind::fold && kernel.launch.share == Share::merge) box.sources = {pieces_};
    if (kernel.only_merges(term)) return add(std::move(box));
    for (const Id operand : graph.operands(term)) {
      if (boxes[operand] != no_id && std::ranges::count(box.sources, boxes[operand]) == 0)
        box.sources.push_back(boxes[operand]);
    }
    return add(std::move(box));
  }

  void draw(const KernelFacts& kernel, Id number) {
    const Graph& graph = kernel.group.graph;
    const PlannedGraph& planned = kernel.planned;
    std::set<Id> viewed;
    for (const Alias& alias : planned.plan.aliases) viewed.insert(alias.base);
    std::vector<Id> boxes(graph.size(), no_id);
    std::vector<Id> folds;
    for (Id term = 0; term < graph.size(); ++term) {
      if (!kernel.is_used[term]) continue;
      boxes[term] =
          graph[term].op == Op::buffer ? read(kernel, term) : compute(kernel, number, term, boxes);
      if (is_fold(graph[term].op)) folds.push_back(boxes[term]);
      if (!kernel.is_written[term]) continue;
      const Id array = kernel.group.terms[term].array;
      const bool is_result = viewed.contains(array) ||
                             (array < planned.graph.size() && planned.facts[array].is_asked_for);
      Box box = array_box(is_result ? Kind::result : Kind::temporary, kernel, term);
      box.kernel = number;
      box.sources = {boxes[term]};
      arrays_[planned.memory_of(array)] = add(std::move(box));
    }
    if (kernel.launch.share == Share::pieces)
      pieces_ =
          add({.kind = Kind::temporary, .kernel = number, .sources = folds, .detail = "pieces"});
  }

  Drawing drawing_;
  /// The box of each memory.
  std::unordered_map<Id, Id> arrays_;
  /// By box.
  std::unordered_map<Id, Notes> notes_;
  /// The box of the partial results that the previous launch left for this launch to merge.
  Id pieces_ = no_id;
};

}  // namespace

Drawing draw_in_full(const Explanation& explanation) { return DrawingBuilder().draw(explanation); }

}  // namespace onepass::detail::inline frontend
