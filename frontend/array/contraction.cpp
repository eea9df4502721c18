#include "frontend/array/contraction.hpp"

#include <algorithm>
#include <bit>
#include <bitset>
#include <onepass/operators.hpp>

#include "frontend/array/reduce.hpp"
#include "frontend/array/tags.hpp"

namespace onepass::detail::inline frontend {
namespace {

using LabelSet = std::bitset<label_count>;

/// An operand, or the product of several.
struct Factor {
  NodePtr node;
  /// By axis of the node.
  Labels labels;
  /// Those of its axes that are longer than 1.
  LabelSet long_labels;
};

class Contraction {
 public:
  Contraction(std::string_view operation, std::span<const LabelledArray> operands,
              const Labels& result)
      : operation_(operation), result_(result) {
    extents_.fill(1);
    std::vector<DType> types;
    for (const auto& [array, labels] : operands) {
      // Missing values must become NaN, as they would in any other product.
      const bool is_tagged = tag_of(*array) != Tag::none;
      Factor& factor = factors_.emplace_back(Factor{
          is_tagged ? convert_tagged(*array, DType::float64) : handle_of(*array), labels, {}});
      const Node& node = node_of(factor.node);
      types.push_back(node.type);
      target_ = factors_.size() == 1 ? node.target : preferred(target_, node.target);
      for (std::size_t axis = 0; axis < labels.size(); ++axis) {
        if (node.shape[axis] == 1) continue;
        extents_[labels[axis]] = node.shape[axis];
        factor.long_labels.set(labels[axis]);
      }
    }
    type_ = computed_type(common_type(types));
    for (const Label label : result) wanted_.set(label);
  }

  NodePtr run() {
    const Shape shape = shape_of(result_);
    check_shape(operation_, shape, type_);
    if (std::ranges::count(extents_, 0) > 0) return constant_node(type_, shape, target_, 0);
    for (Factor& factor : factors_) {
      factor.node = operand_node({&factor.node}, target_);
      if (factor.node->type != type_ || factor.node->target != target_)
        factor.node = cast_node(factor.node, type_, target_);
    }
    // A label that one factor has to itself is summed over before any product.
    for (std::size_t i = 0; i < factors_.size(); ++i) {
      const LabelSet kept = factors_[i].long_labels & needed_without(std::array{i});
      if (kept != factors_[i].long_labels) factors_[i] = summed(factors_[i], kept);
    }
    constexpr std::size_t most_searched = 10;
    while (factors_.size() > most_searched) multiply_cheapest_pair();
    return arranged(factors_.size() > 1 ? multiply_in_best_order() : factors_[0], result_, true);
  }

 private:
  [[nodiscard]] Shape shape_of(const Labels& labels) const {
    Shape shape;
    for (const Label label : labels) shape.push_back(extents_[label]);
    return shape;
  }

  [[nodiscard]] double size_of(const LabelSet& labels) const {
    double size = 1;
    for (Label label = 0; label < label_count; ++label)
      size *= labels[label] ? static_cast<double>(extents_[label]) : 1;
    return size;
  }

  /// The labels that the result has, or a factor other than these.
  [[nodiscard]] LabelSet needed_without(std::span<const std::size_t> numbers) const {
    LabelSet needed = wanted_;
    for (std::size_t i = 0; i < factors_.size(); ++i) {
      if (std::ranges::count(numbers, i) == 0) needed |= factors_[i].long_labels;
    }
    return needed;
  }

  /// A view with an axis for each label. One that the factor lacks has extent 1, unless `is_full`.
  [[nodiscard]] NodePtr arranged(const Factor& factor, const Labels& labels, bool is_full) const {
    const Shape strides = row_major_strides(factor.node->shape);
    Layout layout;
    for (const Label label : labels) {
      std::int64_t stride = 0;
      for (std::size_t axis = 0; axis < strides.size(); ++axis)
        stride += factor.labels[axis] == label && factor.node->shape[axis] > 1 ? strides[axis] : 0;
      layout.shape.push_back(is_full || stride != 0 ? extents_[label] : 1);
      layout.strides.push_back(stride);
    }
    return view_node(factor.node, layout);
  }

  /// The labels of `set`, in the order of the result and then of these factors.
  [[nodiscard]] Labels in_order(LabelSet set, const Factor& a, const Factor& b) const {
    Labels labels;
    for (const Labels* order : {&result_, &a.labels, &b.labels}) {
      for (const Label label : *order) {
        if (set[label]) labels.push_back(label);
        set.reset(label);
      }
    }
    return labels;
  }

  /// The axes of a product or sum: the `kept` labels, and then those that it sums over.
  [[nodiscard]] std::pair<Folding, Labels> lay_out(Fold fold, const Factor& a, const Factor& b,
                                                   const LabelSet& kept) const {
    Labels labels = in_order(kept, a, b);
    const Shape shape = shape_of(labels);
    const Labels gone = in_order((a.long_labels | b.long_labels) & ~kept, a, b);
    labels.insert(labels.end(), gone.begin(), gone.end());
    const Shape whole = shape_of(labels);
    check_shape(operation_, whole, type_);
    return {{Op::reduce, fold, type_, shape, all_axes(whole) & ~all_axes(shape),
             element_count(shape_of(gone))},
            labels};
  }

  [[nodiscard]] Factor summed(const Factor& factor, const LabelSet& kept) const {
    const Fold fold = type_ == DType::bool_ ? Fold::any : Fold::sum;
    auto [folding, labels] = lay_out(fold, factor, factor, kept);
    folding.type = result_of(fold, type_);
    NodePtr node = fold_node(folding, arranged(factor, labels, false));
    labels.resize(folding.shape.size());
    return {folding.type == type_ ? node : cast_node(node, type_, target_), labels, kept};
  }

  [[nodiscard]] Factor multiplied(const Factor& a, const Factor& b, const LabelSet& needed) const {
    const LabelSet kept = (a.long_labels | b.long_labels) & needed;
    auto [folding, labels] = lay_out(Fold::dot, a, b, kept);
    const NodePtr left = arranged(a, labels, false);
    const NodePtr right = arranged(b, labels, false);
    labels.resize(folding.shape.size());
    if (folding.axes != 0) return {fold_node(folding, left, right), labels, kept};
    const NodePtr product = array_apply(Op::multiply, {{&left}, {&right}}, false);
    return {product->type == type_ ? product : cast_node(product, type_, target_), labels, kept};
  }

  void multiply_cheapest_pair() {
    std::array<std::size_t, 2> best{};
    std::pair least(true, infinity);
    for (std::size_t i = 0; i < factors_.size(); ++i) {
      for (std::size_t j = i + 1; j < factors_.size(); ++j) {
        const LabelSet& a = factors_[i].long_labels;
        const LabelSet& b = factors_[j].long_labels;
        // An outer product is the last resort, however cheap.
        if (const std::pair cost((a & b).none(), size_of(a | b)); cost < least) {
          least = cost;
          best = {i, j};
        }
      }
    }
    factors_[best[0]] = multiplied(factors_[best[0]], factors_[best[1]], needed_without(best));
    factors_.erase(factors_.begin() + static_cast<std::ptrdiff_t>(best[1]));
  }

  /// Finds the cheapest way to multiply each subset of the factors, from the small ones up.
  [[nodiscard]] Factor multiply_in_best_order() const {
    struct Subset {
      LabelSet labels;
      double cost = infinity;
      /// One of the two subsets whose product it is.
      unsigned part = 0;
    };
    const unsigned all = (1U << factors_.size()) - 1;
    std::vector<Subset> subsets(all + 1);
    for (unsigned set = 1; set <= all; ++set)
      subsets[set].labels =
          subsets[set & (set - 1)].labels | factors_[std::countr_zero(set)].long_labels;
    const auto kept = [&](unsigned set) {
      return subsets[set].labels & (wanted_ | subsets[all & ~set].labels);
    };
    for (unsigned set = 1; set <= all; ++set) {
      if (std::has_single_bit(set)) subsets[set].cost = 0;
      for (unsigned part = (set - 1) & set; part != 0; part = (part - 1) & set) {
        const unsigned rest = set & ~part;
        if (part > rest) continue;
        // Among orders with about as much arithmetic, that with the smaller intermediates wins.
        const double cost = subsets[part].cost + subsets[rest].cost +
                            size_of(kept(part) | kept(rest)) + size_of(kept(set));
        if (subsets[set].part == 0 || cost < subsets[set].cost)
          subsets[set] = {subsets[set].labels, cost, part};
      }
    }
    const std::function<Factor(unsigned)> product = [&](unsigned set) {
      const unsigned part = subsets[set].part;
      if (part == 0) return factors_[std::countr_zero(set)];
      return multiplied(product(part), product(set & ~part), kept(set));
    };
    return product(all);
  }

  std::string_view operation_;
  const Labels& result_;
  LabelSet wanted_;
  std::array<std::int64_t, label_count> extents_{};
  std::vector<Factor> factors_;
  DType type_{};
  Target target_;
};

}  // namespace

NodePtr contract(std::string_view operation, std::span<const LabelledArray> factors,
                 const Labels& result) {
  return Contraction(operation, factors, result).run();
}

}  // namespace onepass::detail::inline frontend
