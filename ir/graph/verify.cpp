// Checks what the planner takes for granted about a graph. A malformed one would otherwise give a
// kernel that reads or writes out of bounds.
#include <fmt/format.h>

#include <algorithm>
#include <onepass/detail/signature.hpp>

#include "ir/graph/graph.hpp"

namespace onepass::detail::inline ir {
namespace {

/// Checks one node, given that those before it are well formed.
class NodeVerifier {
 public:
  NodeVerifier(const Graph& graph, Id id)
      : graph_(graph),
        id_(id),
        node_(graph[id]),
        in_(graph.operands(id)),
        shape_(graph.shape(id)) {}

  void verify() const {
    for (const Id operand : in_) {
      require(operand < id_, "an operand does not come before its user");
      require(graph_[operand].op != Op::store, "a store is used as a value");
    }
    require(node_.payload.kind() == payload_of(node_.op), "the payload does not suit the op");
    require(graph_.strides(id_).size() == list_length(), "the strides do not suit the op");
    const bool calls = node_.op == Op::call || node_.op == Op::invoke ||
                       (is_fold(node_.op) && has_callee(node_.fold()));
    require(calls == (graph_.callee_of(id_) != nullptr), "the callee does not suit the op");

    switch (node_.op) {
      case Op::buffer: return expect_operands(0, 0);
      case Op::parameter:
      case Op::constant: return verify_leaf(0);
      case Op::index: return verify_leaf(1);
      case Op::view: return verify_view();
      case Op::take: return verify_take();
      case Op::patch: return verify_patch();
      case Op::join: return verify_join();
      case Op::put:
      case Op::add_at: return verify_scatter();
      case Op::invoke: return verify_invoke();
      case Op::sort:
      case Op::argsort:
      case Op::sort_by:
      case Op::order_statistic: return verify_sort();
      case Op::reduce:
      case Op::scan:
      case Op::rolling: return verify_fold();
      default: return verify_elementwise();
    }
  }

 private:
  void require(bool holds, std::string_view otherwise) const {
    if (!holds) internal_error(fmt::format("{} at %{} of\n{}", otherwise, id_, to_string(graph_)));
  }

  void expect_operands(std::size_t least, std::size_t most) const {
    require(in_.size() >= least && in_.size() <= most, "the number of operands is wrong");
  }

  void expect_type(DType type) const { require(node_.type == type, "the type is wrong"); }

  void expect_broadcast(std::span<const Id> operands, const Sizes& shape) const {
    for (const Id operand : operands)
      require(broadcast(graph_.shape(operand), shape) == shape, "an operand does not broadcast");
  }

  void verify_leaf(std::size_t rank) const {
    expect_operands(0, 0);
    require(shape_.size() == rank, "the number of axes is wrong");
    if (node_.op != Op::parameter) expect_type(DType::int64);
  }

  [[nodiscard]] std::size_t list_length() const {
    if (is_scatter(node_.op) && in_.size() > 1) return graph_[in_[1]].rank;
    return has_list(node_.op) ? shape_.size() : 0;
  }

  void expect_inside(const Layout& layout, Size count, std::string_view otherwise) const {
    const auto [first, last] = bounds_of(layout);
    require(element_count(layout.shape) == 0 || (first >= 0 && last < count), otherwise);
  }

  void verify_view() const {
    expect_operands(1, 1);
    expect_type(graph_[in_[0]].type);
    expect_inside(graph_.layout(id_), graph_.count(in_[0]), "a view reaches outside its operand");
  }

  void verify_base() const {
    expect_type(graph_[in_[0]].type);
    require(graph_.shape(in_[0]) == shape_, "the shape is not that of the base");
  }

  void verify_patch() const {
    expect_operands(2, 2);
    verify_base();
    const Sizes box = graph_.strides(id_);
    const Size offset = node_.payload.patch().offset;
    require(offset >= 0 && offset < element_count(shape_), "the box starts outside the array");
    const Sizes corner = coordinates_of(offset, shape_);
    for (std::size_t axis = 0; axis < box.size(); ++axis)
      require(box[axis] > 0 && corner[axis] + box[axis] <= shape_[axis], "the box does not fit");
    require(graph_.count(in_[1]) == 1 || graph_.count(in_[1]) == element_count(box),
            "the values do not fill the box");
  }

  void verify_join() const {
    expect_operands(1, SIZE_MAX);
    const std::size_t axis = node_.payload.join().axis;
    require(axis < shape_.size() && element_count(shape_) > 0, "there is no such axis");
    const Size slice = element_count(shape_) / shape_[axis];
    Size total = 0;
    for (const Id operand : in_) {
      require(graph_.count(operand) > 0 && graph_.count(operand) % slice == 0,
              "an operand does not fit the other axes");
      total += graph_.count(operand);
    }
    require(total == element_count(shape_), "the operands do not fill the shape");
  }

  void verify_scatter() const {
    expect_operands(node_.op == Op::put ? 2 : 3, 3);
    verify_base();
    const Layout places{graph_.shape(in_[1]), graph_.strides(id_), node_.payload.scatter().offset};
    expect_inside(places, element_count(shape_), "a write reaches outside its base");
    if (in_.size() == 2) return;
    expect_broadcast(in_.subspan(2), places.shape);
    require(graph_[in_[2]].type == DType::int64, "the offsets are not int64");
  }

  void verify_invoke() const {
    const Subgraph* callee = graph_.callee_of(id_)->subgraph.get();
    require(callee != nullptr, "the callee is no subgraph");
    expect_operands(callee->arguments.size(), callee->arguments.size());
    const auto is_like = [&](Id own, Id inner) {
      return inner != no_id && graph_[own].type == callee->graph[inner].type &&
             graph_.shape(own) == callee->graph.shape(inner);
    };
    for (std::size_t i = 0; i < in_.size(); ++i)
      require(is_like(in_[i], callee->arguments[i]), "an operand does not suit its argument");
    const std::uint32_t result = node_.payload.call().result;
    require(result < callee->results.size() && is_like(id_, callee->results[result]),
            "the subgraph has no such result");
  }

  void verify_sort() const {
    const auto arity = static_cast<std::size_t>(info(node_.op).arity);
    expect_operands(arity, arity);
    const DType type = graph_[in_[0]].type;
    require(!is_complex(type), "the elements have no order");
    require(!is_half(type), "halves were not widened");
    expect_type(node_.op == Op::argsort ? DType::int64 : type);
    Sizes shape = graph_.shape(in_[0]);
    require(!shape.empty(), "the operand has no rows");
    require(node_.op != Op::sort_by ||
                (graph_[in_[1]].type == DType::uint8 && graph_.shape(in_[1]) == shape),
            "the keys are not a byte for each element");
    if (node_.op == Op::order_statistic) {
      const Sizes ranks = graph_.shape(in_[1]);
      require(graph_[in_[1]].type == DType::int64 && (ranks.size() == 1 || ranks == shape_),
              "the ranks are not int64 for one row or for each");
      shape[shape.size() - 1] = ranks[ranks.size() - 1];
    }
    require(shape == shape_, "the shape does not follow from the operands'");
  }

  void verify_take() const {
    expect_operands(2, 3);
    expect_type(graph_[in_[0]].type);
    const Sizes table = graph_.shape(in_[0]);
    const std::size_t axis = node_.payload.take().axis;
    require(axis < table.size(), "the table has no such axis");
    require(is_integral(graph_[in_[1]].type), "the positions are not integers");
    // The axes of the positions take the place of the indexed one.
    require(shape_.size() + 1 >= table.size() &&
                std::equal(table.begin(), table.begin() + axis, shape_.begin()) &&
                std::equal(table.begin() + axis + 1, table.end(),
                           shape_.end() - (table.size() - axis - 1)),
            "the shape does not follow from the table's");
    expect_broadcast(in_.subspan(1), shape_);
  }

  void verify_fold() const {
    const auto [fold, axes] = node_.payload.reduction();
    const std::size_t count = divides(fold) || finds_position(fold) || fold == Fold::dot ? 2 : 1;
    expect_operands(count, count);
    const Sizes values = fold == Fold::dot ? graph_.folded_shape(id_) : graph_.shape(in_[0]);
    expect_broadcast(in_, values);
    require(has_callee(fold) || !is_half(graph_[in_[0]].type), "halves were not widened");
    if (fold == Fold::dot) {
      for (const Id factor : in_) expect_type(graph_[factor].type);
    }
    require(std::bit_width(axes) <= values.size(), "the operand has no such axis");
    const Sizes kept = select_axes(values, ~axes);
    if (node_.op == Op::reduce) {
      return require(element_count(kept) == element_count(shape_),
                     "the shape does not follow from the operand's");
    }
    require(std::has_single_bit(axes), "a scan or window has one axis");
    const int axis = std::countr_zero(axes);
    require(
        shape_.size() == values.size() && select_axes(shape_, ~axes) == kept &&
            (node_.op == Op::scan ? shape_[axis] == values[axis] : shape_[axis] <= values[axis]),
        "the shape does not follow from the operand's");
  }

  void verify_call() const {
    const Function& function = graph_.callee(id_);
    expect_operands(function.slot_count(), SIZE_MAX);
    const auto result = std::ranges::find_if(function.code, [&](const Instruction& each) {
      return each.op == Op::result && each.immediate == node_.payload.call().result;
    });
    require(result != function.code.end(), "the function has no such result");
    expect_type(function[result->operands[0]].type);
  }

  void verify_arithmetic() const {
    const OpInfo& about = info(node_.op);
    require(about.typing < Typing::given, "the op belongs in a kernel");
    const auto arity = static_cast<std::size_t>(about.arity);
    expect_operands(arity, arity == 2 ? SIZE_MAX : arity);
    std::array<DType, 3> types{};
    for (std::size_t i = 0; i < arity; ++i) types.at(i) = graph_[in_[i]].type;
    const Signature typing =
        signature(node_.op, std::span(types).first(arity), node_.is(role::inferred));
    require(typing.refusal == Refusal::none, "the op does not take these types");
    expect_type(typing.result);
  }

  void verify_elementwise() const {
    expect_broadcast(in_, shape_);
    switch (node_.op) {
      case Op::cast:
      case Op::store: return expect_operands(1, 1);
      case Op::bit_cast:
        expect_operands(1, 1);
        return require(size_of(graph_[in_[0]].type) == size_of(node_.type), "the sizes differ");
      case Op::check: expect_operands(3, 3); return expect_type(graph_[in_[0]].type);
      case Op::call: return verify_call();
      default: return verify_arithmetic();
    }
  }

  const Graph& graph_;
  const Id id_;
  const GraphNode& node_;
  const std::span<const Id> in_;
  const Sizes shape_;
};

}  // namespace

void verify(const Graph& graph) {
  for (Id id = 0; id < graph.size(); ++id) NodeVerifier(graph, id).verify();
}

}  // namespace onepass::detail::inline ir
