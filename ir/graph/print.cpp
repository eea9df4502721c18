// A graph as text, with a line for each node:
//
//   %0: float32(4, 3) = buffer strides(3, 1) expiring
//   %1: float32(4, 3) = multiply %0 %0
//   %2: float32(4) = reduce %1 sum axes(1) output
#include <fmt/format.h>

#include "ir/graph/graph.hpp"

namespace onepass::detail::inline ir {
namespace {

Shape axis_numbers(AxisSet axes) {
  Shape numbers;
  for (; axes != 0; axes &= axes - 1) numbers.push_back(std::countr_zero(axes));
  return numbers;
}

std::string payload_text(const Payload& payload) {
  switch (payload.kind()) {
    case Payload::Kind::constant: return fmt::format(" {}", payload.constant().value);
    case Payload::Kind::view: return fmt::format(" offset({})", payload.view().offset);
    case Payload::Kind::take: return fmt::format(" axis({})", payload.take().axis);
    case Payload::Kind::patch: return fmt::format(" offset({})", payload.patch().offset);
    case Payload::Kind::join: return fmt::format(" axis({})", payload.join().axis);
    case Payload::Kind::scatter: return fmt::format(" offset({})", payload.scatter().offset);
    case Payload::Kind::power: return fmt::format(" exponent({})", payload.power().exponent);
    case Payload::Kind::call: return fmt::format(" result({})", payload.call().result);
    case Payload::Kind::reduction: {
      const auto [fold, axes] = payload.reduction();
      return fmt::format(" {} axes{}", name_of(fold), to_string(axis_numbers(axes)));
    }
    case Payload::Kind::none: break;
  }
  return "";
}

std::string roles_text(const GraphNode& node) {
  constexpr std::array<std::pair<std::uint8_t, std::string_view>, 8> names{
      {{role::output, "output"},
       {role::expiring, "expiring"},
       {role::inferred, "inferred"},
       {role::fast_math, "fast_math"},
       {role::flush_denormals, "flush_denormals"},
       {role::gathered, "gathered"},
       {role::checking, "checking"},
       {role::disposable, "disposable"}}};
  std::string text;
  for (const auto& [role, name] : names) {
    if (node.is(role)) text.append(" ").append(name);
  }
  return text;
}

}  // namespace

std::string_view name_of(Fold fold) {
  constexpr std::array<std::string_view, 19> names{
      "sum",    "prod",    "min",    "max",       "nanmin", "nanmax", "any",
      "all",    "argmin",  "argmax", "mean",      "var",    "stddev", "count_nonzero",
      "nansum", "nanmean", "left",   "unordered", "dot"};
  return names.at(static_cast<std::size_t>(fold));
}

std::string to_string(const Graph& graph) {
  std::string text;
  for (Id id = 0; id < graph.size(); ++id) {
    const GraphNode& node = graph[id];
    text += fmt::format("%{}: {}{} = {}", id, name_of(node.type), to_string(graph.shape(id)),
                        info(node.op).name);
    for (const Id operand : graph.operands(id)) text += fmt::format(" %{}", operand);
    if (const Callee* callee = graph.callee_of(id)) text += fmt::format(" {:?}", callee->name);
    if (const Shape strides = graph.strides(id); !strides.empty())
      text += (node.op == Op::patch ? " box" : " strides") + to_string(strides);
    text += payload_text(node.payload) + roles_text(node) + '\n';
  }
  return text;
}

}  // namespace onepass::detail::inline ir
