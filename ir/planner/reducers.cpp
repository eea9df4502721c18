#include "ir/planner/reducers.hpp"

#include <limits>

#include "ir/kernel/apply.hpp"

namespace onepass::detail::inline ir {
namespace {

Value is_nan(Value x) { return is_floating(x.type()) ? x != x : x.builder->constant(false); }
Value is_less(Value a, Value b) { return a.type() == DType::bool_ ? ~a & b : a < b; }

/// The type to accumulate in. Single precision is summed and multiplied in double, so that long
/// rows lose no accuracy.
DType widened(DType type) {
  return is_complex(type) ? DType::complex128 : is_floating(type) ? DType::float64 : type;
}

/// The value that all others beat in a search for the greatest, or for the least.
Value worst(Builder& builder, DType type, bool seeks_greatest) {
  return builder.constant(visit_real(type, [&]<class T>(T) {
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

/// A compensated sum of doubles. Each real or imaginary part has a total and a remainder. Steps add
/// to the remainder, and `renormalise` moves it into the total and keeps the rounding error.
class CompensatedSum final : public Reducer {
 public:
  explicit CompensatedSum(DType type) : type_(type) {}

  State identity(Builder& builder) const override {
    return State(is_complex(type_) ? 4 : 2, builder.constant(0.0));
  }
  [[nodiscard]] State single(std::span<const Value> operands) const override {
    const Value x = operands[0].to(widened(type_));
    const Value zero = x.builder->constant(0.0);
    if (!is_complex(type_)) return {zero, x};
    return {zero, apply(Op::real, {x}), zero, apply(Op::imag, {x})};
  }
  [[nodiscard]] State step(const State& state, std::span<const Value> operands) const override {
    State next = single(operands);
    for (std::size_t i = 0; i < next.size(); i += 2) {
      next[i] = state[i];
      next[i + 1] = state[i + 1] + next[i + 1];
    }
    return next;
  }
  [[nodiscard]] State merge(const State& earlier, const State& later) const override {
    State next = earlier;
    for (std::size_t i = 0; i < next.size(); i += 2) {
      next[i] = earlier[i] + later[i];
      next[i + 1] = rounded_away(earlier[i], later[i], next[i]) + (earlier[i + 1] + later[i + 1]);
    }
    return next;
  }
  [[nodiscard]] bool drifts() const override { return true; }
  [[nodiscard]] State renormalise(const State& state) const override {
    State next = state;
    for (std::size_t i = 0; i < next.size(); i += 2) {
      next[i] = state[i] + state[i + 1];
      next[i + 1] = rounded_away(state[i], state[i + 1], next[i]);
    }
    return next;
  }
  [[nodiscard]] Value finish(const State& state, Value divisor) const override {
    Value total = state[0] + state[1];
    if (is_complex(type_)) total = apply(Op::make_complex, {total, state[2] + state[3]});
    return (divisor ? apply(Op::divide, {total, divisor}) : total).to(type_);
  }

 private:
  /// Exactly a + b - sum, or 0 if the sum is not finite.
  static Value rounded_away(Value a, Value b, Value sum) {
    const Value of_b = sum - a;
    const Value error = (a - (sum - of_b)) + (b - of_b);
    return select(error == error, error, error.like(0));
  }

  DType type_;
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

/// Variance. The state is a count, a centre, and the sums of the distances from the centre and of
/// their squares. The centre starts as the first element and then follows the mean, so a large
/// offset in the data costs no digits.
class Moments final : public Reducer {
 public:
  /// With `is_window`, merging keeps the earlier centre: a window is short enough for any of its
  /// elements to serve.
  Moments(DType type, bool takes_root, bool is_window)
      : type_(type), takes_root_(takes_root), is_window_(is_window) {}

  State identity(Builder& builder) const override { return State(4, builder.constant(0.0)); }
  [[nodiscard]] State single(std::span<const Value> operands) const override {
    const Value x = operands[0].to(DType::float64);
    return {x.like(1), x, x - x, x.like(0)};
  }
  [[nodiscard]] State step(const State& state, std::span<const Value> operands) const override {
    const Value x = operands[0].to(DType::float64);
    const Value from = select(is_empty(state), x, state[centre]);
    const Value distance = x - from;
    return {state[count] + x.like(1), from, state[sum] + distance,
            state[squares] + distance * distance};
  }
  [[nodiscard]] State merge(const State& earlier, const State& later) const override {
    const Value a = select(is_empty(earlier), later[centre], earlier[centre]);
    const Value b = select(is_empty(later), a, later[centre]);
    const Value both = earlier[count] + later[count];
    const Value mean = a + share(earlier[sum] + later[sum] + later[count] * (b - a), both);
    const State first = is_window_ ? earlier : moved(earlier, a, mean);
    const State second = moved(later, b, is_window_ ? a : mean);
    return {both, is_window_ ? a : mean, first[sum] + second[sum],
            first[squares] + second[squares]};
  }
  [[nodiscard]] bool drifts() const override { return true; }
  [[nodiscard]] State renormalise(const State& state) const override {
    return moved(state, state[centre], state[centre] + share(state[sum], state[count]));
  }
  [[nodiscard]] Value finish(const State& state, Value divisor) const override {
    const Value spread = state[squares] - state[sum] * state[sum] / state[count];
    const Value variance = select(spread < spread.like(0), spread.like(0), spread) / divisor;
    return (takes_root_ ? primitive(Op::sqrt, {variance}) : variance).to(type_);
  }

 private:
  enum : std::uint8_t { count, centre, sum, squares };

  static Value is_empty(const State& state) { return state[count] == state[count].like(0); }
  static Value share(Value total, Value n) { return total / select(n < n.like(1), n.like(1), n); }

  static State moved(const State& state, Value from, Value to) {
    const Value shift = from - to;
    const Value new_sum = state[sum] + state[count] * shift;
    return {state[count], to, new_sum, state[squares] + shift * (state[sum] + new_sum)};
  }

  DType type_;
  bool takes_root_;
  bool is_window_;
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

std::unique_ptr<Reducer> reducer_for(const Graph& graph, Id fold) {
  const GraphNode& node = graph[fold];
  const DType type = node.type;
  const DType element = graph[graph.operands(fold)[0]].type;
  switch (const Fold kind = node.fold()) {
    case Fold::sum:
    case Fold::mean:
      if (node.op == Op::reduce && !is_integral(type) && size_of(part_of(element)) == 8)
        return std::make_unique<CompensatedSum>(type);
      // A scan starts from -0, so that a first element of -0 keeps its sign.
      return std::make_unique<Plain>(Op::add, type, node.op == Op::scan ? -0.0 : 0.0);
    case Fold::prod: return std::make_unique<Plain>(Op::multiply, type, 1);
    case Fold::any: return std::make_unique<Plain>(Op::bit_or, type, false);
    case Fold::all: return std::make_unique<Plain>(Op::bit_and, type, true);
    case Fold::min:
    case Fold::max: return std::make_unique<Extreme>(type, kind == Fold::max, false);
    case Fold::nanmin:
    case Fold::nanmax: return std::make_unique<Extreme>(type, kind == Fold::nanmax, true);
    case Fold::argmin:
    case Fold::argmax: return std::make_unique<ExtremePosition>(element, kind == Fold::argmax);
    case Fold::var:
    case Fold::stddev:
      return std::make_unique<Moments>(type, kind == Fold::stddev, node.op == Op::rolling);
    case Fold::left:
    case Fold::unordered: return std::make_unique<Applied>(type, graph.callee(fold));
    default: internal_error("a composite reduction was not expanded");
  }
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
