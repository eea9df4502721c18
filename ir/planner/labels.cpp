#include "ir/planner/labels.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace onepass::detail::inline ir {

std::string operation_name(const Graph& graph, Id node) {
  const GraphNode& about = graph[node];
  if (about.operand_count == 0 || about.is(role::checking)) return {};
  if (const Callee* callee = graph.callee_of(node))
    return callee->name + (about.op == Op::reduce ? ".reduce"
                           : is_fold(about.op)    ? ".accumulate"
                                                  : "");
  switch (about.op) {
    case Op::subtract: return "sub";
    case Op::multiply: return "mul";
    case Op::divide: return "div";
    case Op::take: {
      const payload::Caller caller = about.payload.take().caller;
      if (caller >= payload::Caller::first_requirement) return "check";
      return caller == payload::Caller::take ? "take" : "index";
    }
    case Op::reduce: return std::string(name_of(about.fold()));
    case Op::scan: return fmt::format("cum{}", name_of(about.fold()));
    case Op::rolling: return fmt::format("rolling_{}", name_of(about.fold()));
    case Op::patch: return "assign";
    case Op::view:
    case Op::store:
    case Op::cast: {
      const GraphNode& operand = graph[graph.operands(node)[0]];
      return operand.op == Op::parameter ? "fill" : operand.type != about.type ? "cast" : "";
    }
    default: return std::string(info(about.op).name);
  }
}

std::string shortened(std::string text, std::size_t most) {
  if (text.size() <= most) return text;
  constexpr std::string_view dots = "...";
  std::size_t end = most - dots.size();
  while (end > 0 && (static_cast<unsigned char>(text[end]) & 0xC0U) == 0x80U) --end;
  return text.replace(end, std::string::npos, dots);
}

std::string label_of(const FusionGroup& group, std::string_view suffix) {
  constexpr std::size_t most_bytes = 50;
  constexpr std::size_t more_than_fit = 16;
  const Graph& graph = group.graph;
  std::vector<std::string> all;
  std::vector<std::string> folds;
  std::vector<std::string> others;
  bool goes_on_after_fold = false;
  bool checks = false;
  for (Id term = 0; term < graph.size() && all.size() < more_than_fit; ++term) {
    for (const Id operand : graph.operands(term)) goes_on_after_fold |= is_fold(graph[operand].op);
    checks |= graph[term].is(role::checking) && graph[term].operand_count > 0;
    const std::string name = operation_name(graph, term);
    if (name.empty() || std::ranges::find(all, name) != all.end()) continue;
    all.push_back(name);
    (is_fold(graph[term].op) ? folds : others).push_back(name);
  }
  std::string label =
      all.empty() ? checks ? "bounds check" : "copy"
      : folds.empty() || others.empty() || goes_on_after_fold
          ? fmt::format("{}", fmt::join(all, ", "))
          : fmt::format("{} of {}", fmt::join(folds, ", "), fmt::join(others, ", "));
  return shortened(std::move(label), most_bytes - suffix.size()).append(suffix);
}

}  // namespace onepass::detail::inline ir
