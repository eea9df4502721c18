#include "ir/planner/take_sinking.hpp"

#include <algorithm>

#include "ir/planner/operand_layouts.hpp"

namespace onepass::detail::inline ir {
namespace {

class TakeSinker {
 public:
  TakeSinker(Graph& graph, const GraphNode& take, std::span<const Id> operands, const Sizes& shape)
      : graph_(graph), take_(take), operands_(operands.begin(), operands.end()), shape_(shape) {}

  /// Returns a node for the taken elements of `node`, which the table reads through `layout`.
  Id pick(Id node, const Layout& layout) {
    const auto known = std::ranges::find_if(
        picks_, [&](const Pick& each) { return each.node == node && each.layout == layout; });
    if (known != picks_.end()) return known->picked;
    ++visits_;
    const Id picked = graph_[node].op == Op::parameter ? node
                      : can_look_inside(node, layout)  ? compute(node, layout)
                                                       : gather(node, layout);
    picks_.push_back({node, layout, picked});
    return picked;
  }

 private:
  struct Pick {
    Id node;
    Layout layout;
    Id picked;
  };

  /// The most nodes to look inside, which also bounds the depth of the recursion.
  static constexpr int max_visits = 200;

  [[nodiscard]] bool can_look_inside(Id node, const Layout& layout) const {
    const Op op = graph_[node].op;
    const auto stays_even = [&](Id operand) {
      return compose(layout, operand_layout(graph_, node, operand)).has_value();
    };
    return visits_ <= max_visits && graph_[node].operand_count > 0 && is_pointwise(op) &&
           !graph_[node].is(role::output) &&
           element_count(graph_.shape(node)) / 4 > element_count(shape_) &&
           std::ranges::all_of(graph_.operands(node), stays_even);
  }

  Id compute(Id node, const Layout& layout) {
    std::vector<Id> operands(graph_.operands(node).begin(), graph_.operands(node).end());
    for (Id& operand : operands)
      operand = pick(operand, Access{layout}.through(operand_layout(graph_, node, operand)).first);
    GraphNode description = graph_[node];
    if (description.op == Op::view) description = {Op::cast, description.type};
    return graph_.add(description, operands, shape_, {}, graph_.callee_of(node));
  }

  Id gather(Id node, const Layout& layout) {
    if (graph_[node].op == Op::constant) return node;
    take_.type = graph_[node].type;
    operands_[0] = node;
    if (layout != row_major(graph_.shape(node))) {
      const GraphNode view{
          .op = Op::view, .type = take_.type, .payload = payload::View{layout.offset}};
      operands_[0] = graph_.add(view, std::array{node}, layout.shape, layout.strides);
    }
    return graph_.add(take_, operands_, shape_);
  }

  Graph& graph_;
  GraphNode take_;
  std::vector<Id> operands_;
  const Sizes& shape_;
  std::vector<Pick> picks_;
  int visits_ = 0;
};

}  // namespace

Id add_take(Graph& graph, const GraphNode& take, std::span<const Id> operands, const Sizes& shape) {
  return TakeSinker(graph, take, operands, shape)
      .pick(operands[0], row_major(graph.shape(operands[0])));
}

}  // namespace onepass::detail::inline ir
