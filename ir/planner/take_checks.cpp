#include "ir/planner/take_checks.hpp"

#include <numeric>

#include "ir/planner/take_sinking.hpp"

namespace onepass::detail::inline ir {
namespace {

class TakeChecker {
 public:
  explicit TakeChecker(const Graph& source)
      : source_(source), may_be_dropped_(source.size(), false), copies_(source.size()) {
    for (Id node = source.size(); node-- > 0;) {
      const std::span<const Id> operands = source.operands(node);
      for (std::size_t i = 0; i < operands.size(); ++i) {
        if (takes_poison(node, i)) may_be_dropped_[operands[i]] = true;
      }
    }
    zero_ = constant(0);
  }

  CheckedGraph run() {
    for (Id node = 0; node < source_.size(); ++node) copy(node);
    result_.names.resize(graph_.size());
    std::iota(result_.names.begin(), result_.names.end(), source_.size());
    for (Id node = 0; node < source_.size(); ++node) result_.names[copies_[node].checked] = node;
    return std::move(result_);
  }

 private:
  /// Two nodes that give, for each element, the site of the `take` that poisoned it (or 0) and the
  /// bad index.
  struct Poison {
    Id site = no_id;
    Id index = no_id;

    explicit operator bool() const { return site != no_id; }
  };

  struct Copy {
    Id unchecked = no_id;
    Id checked = no_id;
    Poison poison;
  };

  /// Whether the node takes the operand unchecked, with its poison, because the poison may yet be
  /// dropped.
  [[nodiscard]] bool takes_poison(Id node, std::size_t operand) const {
    const Op op = source_[node].op;
    const bool is_table = op == Op::take && operand == 0;
    // A view that skips elements drops their errors. Otherwise the error would depend on whether
    // the view is fused.
    const bool leaves_some_out =
        op == Op::view && distinct_elements(source_.layout(node)) <
                              element_count(source_.shape(source_.operands(node)[0]));
    return (selects(op) && operand > 0) || leaves_some_out ||
           (may_be_dropped_[node] && (is_pointwise(op) || op == Op::take) && !is_table);
  }

  Id add(Op op, DType type, const Sizes& shape, std::initializer_list<Id> operands) {
    return graph_.add({op, type, role::checking}, operands, shape);
  }

  Id constant(std::int64_t number) {
    return graph_.add(
        {.op = Op::constant, .type = DType::int64, .payload = payload::Constant{number}}, {}, {});
  }

  Poison choose(const Sizes& shape, Id condition, Poison a, Poison b) {
    if (!a && !b) return {};
    const Id site =
        add(Op::where, DType::int64, shape, {condition, a ? a.site : zero_, b ? b.site : zero_});
    if (!a || !b) return {site, (a ? a : b).index};
    return {site, add(Op::where, DType::int64, shape, {condition, a.index, b.index})};
  }

  Poison either(const Sizes& shape, Poison a, Poison b) {
    if (!a || !b || a.site == b.site) return a ? a : b;
    return choose(shape, a.site, a, b);
  }

  Poison of_take(Id node, std::span<const Id> operands) {
    const Sizes shape = source_.shape(node);
    if (operands.size() == 2) return {};
    const Id position = add(Op::cast, DType::uint64, shape, {operands[1]});
    const Id is_inside = add(Op::less, DType::bool_, shape, {position, operands[2]});
    const std::int64_t site = std::int64_t{node} + 1;
    result_.sites[site] = {source_.shape(source_.operands(node)[0]), source_[node].payload.take()};
    return choose(shape, is_inside, {}, {constant(site), operands[1]});
  }

  Poison of_view(Id node, Poison poison) {
    const Layout layout = source_.layout(node);
    const auto viewed = [&](Id part) {
      const Id whole =
          add(Op::cast, DType::int64, source_.shape(source_.operands(node)[0]), {part});
      return graph_.add({.op = Op::view, .type = DType::int64, .payload = source_[node].payload},
                        std::array{whole}, layout.shape, layout.strides);
    };
    return poison ? Poison{viewed(poison.site), viewed(poison.index)} : poison;
  }

  Poison poison_of(Id node, std::span<const Id> operands, std::span<const Poison> poisons) {
    const Sizes shape = source_.shape(node);
    const auto selection = [&](Poison if_true, Poison if_false) {
      return either(shape, poisons[0], choose(shape, operands[0], if_true, if_false));
    };
    switch (source_[node].op) {
      case Op::take: return either(shape, poisons[1], of_take(node, operands));
      case Op::view: return of_view(node, poisons[0]);
      case Op::where: return selection(poisons[1], poisons[2]);
      case Op::logical_and: return selection(poisons[1], {});
      case Op::logical_or: return selection({}, poisons[1]);
      default: break;
    }
    Poison all;
    for (const Poison poison : poisons) all = either(shape, all, poison);
    return all;
  }

  void copy(Id node) {
    std::vector<Id> operands;
    std::vector<Poison> poisons;
    for (const Id operand : source_.operands(node)) {
      const bool is_unchecked = takes_poison(node, operands.size());
      operands.push_back(is_unchecked ? copies_[operand].unchecked : copies_[operand].checked);
      poisons.push_back(is_unchecked ? copies_[operand].poison : Poison{});
    }
    Copy& copy = copies_[node];
    copy.poison = poison_of(node, operands, poisons);

    GraphNode description = source_[node];
    description.roles &= ~role::output;
    const Sizes shape = source_.shape(node);
    const Sizes list = source_.strides(node);
    copy.checked = copy.unchecked =
        description.op == Op::take
            ? add_take(graph_, description, operands, shape)
            : graph_.add(description, operands, shape, list, source_.callee_of(node));
    if (copy.poison) {
      copy.checked = add(Op::check, description.type, shape,
                         {copy.unchecked, copy.poison.site, copy.poison.index});
    }
    graph_.add_role(copy.checked, source_[node].roles & role::output);
  }

  const Graph& source_;
  CheckedGraph result_{Graph(), {}, {}};
  Graph& graph_ = result_.graph;
  // By node of the source:
  std::vector<bool> may_be_dropped_;
  std::vector<Copy> copies_;
  Id zero_ = no_id;
};

}  // namespace

CheckedGraph check_takes(const Graph& graph) { return TakeChecker(graph).run(); }

}  // namespace onepass::detail::inline ir
