#include "ir/planner/reducers.hpp"

#include <limits>

#include "ir/kernel/apply.hpp"
#include "ir/planner/float_reducers.hpp"

namespace onepass::detail::inline ir {
namespace {

Value is_nan(Value x) { return is_floating(x.type()) ? x != x : x.builder->constant(false); }
Value is_less(Value a, Value b) { return a.type() == DType::bool_ ? ~a & b : a < b; }

/// The value that all others beat in a search for the greatest, or for the least.
Value worst(Builder& builder, DType type, bool seeks_greatest) {
  return builder.constant(visit_arithmetic(type, [&]<class T>(T) {
    using Limits = std::numeric_limits<T>;
    if constexpr (std::is_floating_point_v<T>) {
      return Scalar(static_cast<T>(seeks_greatest ? -infinity : infinity));
    } else {
      return Scalar(seeks_greatest ? Limits::min() : Limits::max());
    }
  }));
}

/// A state of one value, and one op.
class Plain final : public Reducer {
 public:
  Plain(Op op, DType type, Scalar identity) : op_(op), type_(type), identity_(identity) {}

  State identity(Builder& builder) const override {
    return {builder.constant(identity_).to(widened(type_))};
  }
  [[nodiscard]] State single(std::span<const Value> operands) const override {
    return {operands[0].to(widened(type_))};
  }
  [[nodiscard]] State merge(const State& earlier, const State& later) const override {
    return {primitive(op_, {earlier[0], later[0]})};
  }
  [[nodiscard]] Value finish(const State& state, Value divisor) const override {
    return (divisor ? apply(Op::divide, {state[0], divisor}) : state[0]).to(type_);
  }

 private:
  Op op_;
  DType type_;
  Scalar identity_;
};

class PlainSum final : public Reducer {
 public:
  PlainSum(DType type, bool is_fused)
      : type_(type),
        state_(type != DType::bool_ && size_of(type) < 4 ? DType::int32 : type),
        is_fused_(is_fused) {}

  State identity(Builder& builder) const override { return {builder.constant(0).to(state_)}; }
  [[nodiscard]] State single(std::span<const Value> operands) const override {
    const Value first = operands[0].to(state_);
    if (operands.size() == 1) return {first};
    return {state_ == DType::bool_ ? first & operands[1] : first * operands[1].to(state_)};
  }
  [[nodiscard]] State merge(const State& earlier, const State& later) const override {
    return {state_ == DType::bool_ ? earlier[0] | later[0] : earlier[0] + later[0]};
  }
  [[nodiscard]] State step(const State& state, std::span<const Value> operands) const override {
    Builder& builder = *state[0].builder;
    builder.set_float_mode({.fast_math = is_fused_});
    const bool has_parts = is_complex(type_) && operands.size() == 2;
    const State next = has_parts ? add_product(state[0], operands[0], operands[1])
                                 : merge(state, single(operands));
    builder.set_float_mode({});
    return next;
  }
  [[nodiscard]] Value finish(const State& state, Value /*divisor*/) const override {
    return state[0].to(type_);
  }

 private:
  /// Written out, so that each of the four products fuses with an addition.
  static State add_product(Value sum, Value a, Value b) {
    const auto re = [](Value z) { return apply(Op::real, {z}); };
    const auto im = [](Value z) { return apply(Op::imag, {z}); };
    return {apply(Op::make_complex, {re(sum) + re(a) * re(b) - im(a) * im(b),
                                     im(sum) + re(a) * im(b) + im(a) * re(b)})};
  }

  DType type_;
  DType state_;
  bool is_fused_;
};

/// The least or greatest element. NaN either wins or is passed over.
class Extreme final : public Reducer {
 public:
  Extreme(DType type, bool seeks_greatest, bool skips_nan)
      : type_(type), seeks_greatest_(seeks_greatest), skips_nan_(skips_nan && is_floating(type)) {}

  State identity(Builder& builder) const override {
    const Value start = worst(builder, type_, seeks_greatest_);
    return {skips_nan_ ? start.like(std::numeric_limits<double>::quiet_NaN()) : start};
  }
  [[nodiscard]] State single(std::span<const Value> operands) const override {
    return {operands[0]};
  }
  [[nodiscard]] State merge(const State& earlier, const State& later) const override {
    const Value a = earlier[0];
    const Value b = later[0];
    // Compare first and handle NaN after, since the comparison and selection are then one
    // instruction on most processors.
    const Value better = select(seeks_greatest_ ? is_less(a, b) : is_less(b, a), b, a);
    return {select(is_nan(skips_nan_ ? a : b), b, better)};
  }
  [[nodiscard]] Value finish(const State& state, Value /*divisor*/) const override {
    return state[0];
  }

 private:
  DType type_;
  bool seeks_greatest_;
  bool skips_nan_;
};

/// The best value and its position. NaN is best, and among equals the first wins.
class ExtremePosition final : public Reducer {
 public:
  ExtremePosition(DType type, bool seeks_greatest) : type_(type), seeks_greatest_(seeks_greatest) {}

  State identity(Builder& builder) const override {
    return {worst(builder, type_, seeks_greatest_), builder.constant(INT64_MAX)};
  }
  [[nodiscard]] State single(std::span<const Value> operands) const override {
    return {operands[0], operands[1]};
  }
  [[nodiscard]] State merge(const State& earlier, const State& later) const override {
    const Value takes_later =
        beats(later[0], earlier[0]) | (~beats(earlier[0], later[0]) & (later[1] < earlier[1]));
    return select(takes_later, later, earlier);
  }
  [[nodiscard]] Value finish(const State& state, Value /*divisor*/) const override {
    return state[1];
  }

 private:
  [[nodiscard]] Value beats(Value a, Value b) const {
    return (seeks_greatest_ ? is_less(b, a) : is_less(a, b)) | (is_nan(a) & ~is_nan(b));
  }

  DType type_;
  bool seeks_greatest_;
};

/// Folds with a user's function. The function has no known identity, so the state has a flag that
/// says whether it holds a value.
class Applied final : public Reducer {
 public:
  Applied(DType type, const Function& function) : type_(type), function_(function) {}

  State identity(Builder& builder) const override {
    return {builder.constant(0).to(type_), builder.constant(false)};
  }
  [[nodiscard]] State single(std::span<const Value> operands) const override {
    return {operands[0].to(type_), operands[0].builder->constant(true)};
  }
  [[nodiscard]] State merge(const State& earlier, const State& later) const override {
    Builder& builder = *earlier[0].builder;
    const Value result = builder.variable(select(earlier[1], earlier[0], later[0]));
    // Call the function only on real values. On a placeholder it might never return.
    builder.when(earlier[1] & later[1], [&] {
      builder.assign(result, builder.inline_call(function_, std::array{earlier[0], later[0]})[0]);
    });
    return {builder.read(result), earlier[1] | later[1]};
  }
  [[nodiscard]] Value finish(const State& state, Value /*divisor*/) const override {
    return state[0];
  }

 private:
  DType type_;
  const Function& function_;
};

}  // namespace

std::unique_ptr<Reducer> reducer_for(const Graph& graph, Id fold, ShortRows rows) {
  const GraphNode& node = graph[fold];
  const DType type = node.type;
  const DType element = graph[graph.operands(fold)[0]].type;
  switch (const Fold kind = node.fold()) {
    case Fold::sum:
    case Fold::mean: {
      const bool is_compensated = node.op == Op::reduce && !rows.never_drift &&
                                  !is_integral(type) && size_of(part_of(element)) == 8;
      // A scan starts from -0, so that a first element of -0 keeps its sign.
      std::unique_ptr<Reducer> sum =
          is_compensated ? compensated_sum(type)
                         : std::make_unique<Plain>(Op::add, type, node.op == Op::scan ? -0.0 : 0.0);
      if (rows.are_plain_loops || part_of(element) != DType::float64) return sum;
      return shadowed_sum(std::move(sum), type);
    }
    case Fold::prod: {
      std::unique_ptr<Reducer> product = std::make_unique<Plain>(Op::multiply, type, 1);
      if (is_integral(type)) return product;
      return scaled_product(std::move(product), type);
    }
    case Fold::any: return std::make_unique<Plain>(Op::bit_or, type, false);
    case Fold::all: return std::make_unique<Plain>(Op::bit_and, type, true);
    case Fold::min:
    case Fold::max: return std::make_unique<Extreme>(type, kind == Fold::max, false);
    case Fold::nanmin:
    case Fold::nanmax: return std::make_unique<Extreme>(type, kind == Fold::nanmax, true);
    case Fold::argmin:
    case Fold::argmax: return std::make_unique<ExtremePosition>(element, kind == Fold::argmax);
    case Fold::var:
    case Fold::stddev: return moments(element, type, kind == Fold::stddev, node.op == Op::rolling);
    case Fold::left:
    case Fold::unordered: return std::make_unique<Applied>(type, graph.callee(fold));
    default: internal_error("a composite reduction was not expanded");
  }
}

std::unique_ptr<Reducer> plain_sum(DType type, bool is_fused) {
  return std::make_unique<PlainSum>(type, is_fused);
}

State select(Value condition, const State& a, const State& b) {
  State chosen;
  for (std::size_t i = 0; i < a.size(); ++i) chosen.push_back(select(condition, a[i], b[i]));
  return chosen;
}

Accumulator::Accumulator(const State& first) {
  for (const Value value : first) variables_.push_back(value.builder->variable(value));
}

State Accumulator::read() const {
  State state;
  for (const Value variable : variables_) state.push_back(variable.builder->read(variable));
  return state;
}

void Accumulator::assign(const State& state) const {
  for (std::size_t i = 0; i < state.size(); ++i) state[i].builder->assign(variables_[i], state[i]);
}

}  // namespace onepass::detail::inline ir
