#include "ir/planner/float_reducers.hpp"

#include "ir/kernel/apply.hpp"

namespace onepass::detail::inline ir {
namespace {

/// Applies `f` to a real number, or to each part of a complex one.
template <class F>
Value by_parts(Value x, const F& f) {
  if (!is_complex(x.type())) return f(x);
  return apply(Op::make_complex, {f(apply(Op::real, {x})), f(apply(Op::imag, {x}))});
}

Value scaled(Value x, Value factor) {
  return by_parts(x, [&](Value part) { return part * factor; });
}

/// Exactly a + b - sum, or NaN if the sum is not finite.
Value addition_error(Value a, Value b, Value sum) {
  const Value of_b = sum - a;
  return (a - (sum - of_b)) + (b - of_b);
}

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
    const Value error = addition_error(a, b, sum);
    return select(error == error, error, error.like(0));
  }

  DType type_;
};

Value fused(Value a, Value b, Value c) { return primitive(Op::fma, {a, b, c}); }

/// The state is a total, in units so large that it cannot overflow, and the sum of all that was
/// rounded away from it. That is NaN once the total is not finite.
class PairedFloatSum final : public Reducer {
 public:
  explicit PairedFloatSum(DType type) : type_(type) {}

  State identity(Builder& builder) const override { return State(2, builder.constant(0.0F)); }
  [[nodiscard]] State single(std::span<const Value> operands) const override {
    const Value x = operands[0];
    const Value in_units = x * x.like(1 / unit);
    return {in_units, fused(in_units, x.like(-unit), x)};
  }
  [[nodiscard]] State merge(const State& earlier, const State& later) const override {
    const Value total = earlier[0] + later[0];
    const Value error = addition_error(earlier[0], later[0], total);
    return {total, earlier[1] + fused(error, error.like(unit), later[1])};
  }
  [[nodiscard]] Value finish(const State& state, Value divisor) const override {
    const State pair = divisor ? divided(state, divisor.to(DType::float32)) : state;
    const Value total = pair[0].to(type_);
    return fused(total, total.like(unit), rest(pair).to(type_));
  }

  /// The state for a sum in double.
  static State split(Value sum) {
    const Value total = (sum * sum.like(1 / unit)).to(DType::float32);
    const Value left = fused(total.to(sum.type()), sum.like(-unit), sum).to(DType::float32);
    // A finite sum stays finite, so that an infinite element still decides the sign.
    const Value limit = total.like(0x1p126);
    const State huge{select(total < total.like(0), -limit, limit), total.like(0)};
    return select((limit < primitive(Op::abs, {total})) & (left == left), huge, {total, left});
  }

 private:
  static constexpr double unit = most_paired_floats;

  /// -0 in place of 0 and NaN, since adding that keeps the sign of every total.
  static Value rest(const State& state) {
    return select(state[1].like(0) < primitive(Op::abs, {state[1]}), state[1], state[1].like(-0.0));
  }

  /// Each quotient is corrected by its remainder, which is exact once the total holds all it can.
  [[nodiscard]] State divided(const State& state, Value count) const {
    const State pair = merge({state[0], count.like(0)}, single(std::array{rest(state)}));
    const Value inverse = count.like(1) / count;
    const Value total = pair[0] * inverse;
    const Value left = fused(fused(-total, count, pair[0]), count.like(unit), pair[1]);
    const Value share = left * inverse;
    return {total, fused(fused(-share, count, left), inverse, share)};
  }

  DType type_;
};

/// `a * b + c`, in one instruction where the processor has one. The product must be exact.
Value multiply_add(Value a, Value b, Value c) {
  Builder& builder = *a.builder;
  builder.set_float_mode({.fast_math = true});
  const Value result = a * b + c;
  builder.set_float_mode({});
  return result;
}

/// Within a factor of 2 of the absolute value.
Value size(Value x) {
  if (!is_complex(x.type())) return primitive(Op::abs, {x});
  return size(apply(Op::real, {x})) + size(apply(Op::imag, {x}));
}

/// The state is that of the sum itself, and then a shadow: the same sum in units of `huge_unit`,
/// which cannot overflow. The shadow loses the tiniest addends, so it is used only if the sum
/// itself is not finite.
class ShadowedSum final : public Reducer {
 public:
  ShadowedSum(std::unique_ptr<Reducer> sum, DType type) : sum_(std::move(sum)), type_(type) {}

  State identity(Builder& builder) const override {
    return joined(sum_->identity(builder), builder.constant(0).to(type_));
  }
  [[nodiscard]] State single(std::span<const Value> operands) const override {
    const Value x = operands[0];
    return joined(sum_->single(operands), scaled(x, x.builder->constant(1 / huge_unit)));
  }
  [[nodiscard]] State step(const State& state, std::span<const Value> operands) const override {
    if (is_complex(type_))
      return joined(sum_->step(rest(state), operands), state.back() + single(operands).back());
    const Value x = operands[0];
    return joined(sum_->step(rest(state), operands),
                  multiply_add(x, x.like(1 / huge_unit), state.back()));
  }
  [[nodiscard]] State merge(const State& earlier, const State& later) const override {
    return joined(sum_->merge(rest(earlier), rest(later)), earlier.back() + later.back());
  }
  [[nodiscard]] bool drifts() const override { return sum_->drifts(); }
  [[nodiscard]] State renormalise(const State& state) const override {
    return joined(sum_->renormalise(rest(state)), state.back());
  }
  [[nodiscard]] Value finish(const State& state, Value divisor) const override {
    const Value unit = state[0].builder->constant(huge_unit);
    const Value direct = sum_->finish(rest(state), divisor);
    const Value shadow = scaled(state.back(), divisor ? unit / divisor : unit);
    const auto choose = [&](Value a, Value b) { return select(size(a) < a.like(infinity), a, b); };
    if (!is_complex(type_)) return choose(direct, shadow);
    const auto part = [&](Op op) { return choose(apply(op, {direct}), apply(op, {shadow})); };
    return apply(Op::make_complex, {part(Op::real), part(Op::imag)});
  }

  [[nodiscard]] const Reducer* shortcut() const override {
    return is_complex(type_) ? nullptr : sum_.get();
  }
  [[nodiscard]] State for_shortcut(const State& state) const override {
    return {finish(state, {})};
  }
  [[nodiscard]] Value is_doubtful(const State& running) const override {
    return running[0].like(huge_addend) < size(running[0]);
  }

 private:
  static State rest(const State& state) { return {state.begin(), state.end() - 1}; }
  static State joined(State state, Value shadow) {
    state.push_back(shadow);
    return state;
  }

  std::unique_ptr<Reducer> sum_;
  DType type_;
};

/// The state is a significand and a count of factors of 2^1000. The significand stays between
/// 2^-500 and 2^500, unless it is 0, infinite or NaN, so the product of two is always normal.
class ScaledProduct final : public Reducer {
 public:
  ScaledProduct(std::unique_ptr<Reducer> plain, DType type)
      : plain_(std::move(plain)), type_(type) {}

  State identity(Builder& builder) const override {
    return {builder.constant(1).to(widened(type_)), builder.constant(0.0)};
  }
  [[nodiscard]] State single(std::span<const Value> operands) const override {
    return rescaled(as_it_is(operands[0]));
  }
  [[nodiscard]] State step(const State& state, std::span<const Value> operands) const override {
    const State later = as_it_is(operands[0]);
    return checked({state[0] * later[0], state[1]}, state, later);
  }
  [[nodiscard]] State merge(const State& earlier, const State& later) const override {
    return checked(product(earlier, later), earlier, later);
  }
  [[nodiscard]] Value finish(const State& state, Value /*divisor*/) const override {
    const Value count = state[1];
    // The root of the factor, which is finite. Two factors take any significand out of range.
    const Value rises = count.like(0) < count;
    const Value root = select(rises, count.like(limit), count.like(1 / limit));
    const Value size = primitive(Op::abs, {count});
    const Value half =
        select(size == size.like(0), size.like(1), select(size == size.like(1), root, root * root));
    return scaled(scaled(state[0], half), half).to(type_);
  }

  [[nodiscard]] const Reducer* shortcut() const override { return plain_.get(); }
  [[nodiscard]] State for_shortcut(const State& state) const override {
    return {select(state[1] == state[1].like(0), state[0], state[1].like(0).to(state[0].type()))};
  }
  [[nodiscard]] Value is_doubtful(const State& running) const override {
    return ~is_in_range(running[0]);
  }

 private:
  static constexpr double limit = 0x1p500;

  [[nodiscard]] State as_it_is(Value x) const {
    return {x.to(widened(type_)), x.builder->constant(0.0)};
  }

  static State product(const State& a, const State& b) { return {a[0] * b[0], a[1] + b[1]}; }

  /// `direct`, or if that has left the range, the product done again with care. The significand of
  /// `later` may be out of range.
  static State checked(const State& direct, const State& earlier, const State& later) {
    Builder& builder = *direct[0].builder;
    const Accumulator result(direct);
    const auto redo = [&] { result.assign(rescaled(product(earlier, rescaled(later)))); };
    builder.when(
        ~is_in_range(direct[0]),
        [&] { builder.when(is_in_range(earlier[0]), redo, flag::unlikely); }, flag::unlikely);
    return result.read();
  }

  static Value is_in_range(Value x) {
    const Value of_x = size(x);
    return (of_x.like(1 / limit) <= of_x) & (of_x <= of_x.like(limit));
  }

  static State rescaled(const State& state) {
    const Value of_it = size(state[0]);
    const auto choose = [&](double if_large, double if_small, double otherwise) {
      return select(
          of_it.like(limit) < of_it, of_it.like(if_large),
          select(of_it < of_it.like(1 / limit), of_it.like(if_small), of_it.like(otherwise)));
    };
    return {scaled(state[0], choose(1 / (limit * limit), limit * limit, 1)),
            state[1] + choose(1, -1, 0)};
  }

  std::unique_ptr<Reducer> plain_;
  DType type_;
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
    const Value spread = state[squares] - state[sum] * (state[sum] / state[count]);
    const Value variance = select(spread < spread.like(0), spread.like(0), spread) / divisor;
    return (takes_root_ ? primitive(Op::sqrt, {variance}) : variance).to(type_);
  }

  enum : std::uint8_t { count, centre, sum, squares };

 private:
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

/// The state of `Moments`, with pairs for its sums. Squares need more exponents than a float has,
/// so the sums count in one of three units, which the largest element so far decides.
class PairedFloatMoments final : public RunReducer {
 public:
  State identity(Builder& builder) const override {
    State state(are_all_tiny, builder.constant(0.0F));
    state.insert(state.end(), {builder.constant(true), builder.constant(false)});
    return state;
  }
  [[nodiscard]] State step(const State& state, std::span<const Value> operands) const override {
    const Value x = operands[0];
    State next = state;
    next[count] = state[count] + x.like(1);
    next[centre] = select(state[count] == x.like(0), x, state[centre]);
    next[are_all_tiny] = state[are_all_tiny] & (size(x) < x.like(0x1p-45));
    next[is_any_huge] = state[is_any_huge] | (x.like(0x1p55) < size(x));
    const Value scale = unit(next, 1 / ratio);
    const Value change = scale * unit(state, ratio);
    const auto add = [&](std::size_t pair, Value factor, Value high, Value low) {
      const Value before = state[pair] * factor * change;
      next[pair] = before + high;
      next[pair + 1] =
          fused(state[pair + 1] * factor, change, low + addition_error(before, high, next[pair]));
    };

    const Value to = x * scale;
    const Value from = -next[centre] * scale;
    const Value distance = to + from;
    const Value rest = addition_error(to, from, distance);
    const Value square = distance * distance;
    add(sum, x.like(1), distance, rest);
    add(squares, change, square,
        fused(distance + distance, rest, fused(distance, distance, -square)));
    return next;
  }
  [[nodiscard]] State append(const Reducer& of_row, const State& row,
                             const State& run) const override {
    const auto wide = [&](std::size_t part) { return run[part].to(DType::float64); };
    const Value factor = unit(run, ratio).to(DType::float64);
    return of_row.merge(row, {wide(count), wide(centre), (wide(sum) + wide(sum + 1)) * factor,
                              (wide(squares) + wide(squares + 1)) * factor * factor});
  }

 private:
  enum : std::uint8_t { count, centre, sum, squares = 4, are_all_tiny = 6, is_any_huge };
  static constexpr double ratio = 0x1p100;

  static Value unit(const State& state, double if_huge) {
    const Value one = state[count].like(1);
    return select(state[is_any_huge], one.like(if_huge),
                  select(state[are_all_tiny], one.like(1 / if_huge), one));
  }
};

/// The variance of doubles, whose squares may overflow. It is then infinite, and NaN only if an
/// element is not finite. The sum of the distances tells the two apart: elements count in units so
/// large that it cannot overflow between two calls of `renormalise`.
class UnboundedMoments final : public Reducer {
 public:
  UnboundedMoments(DType type, bool takes_root, bool is_window)
      : moments_(type, takes_root, is_window), takes_root_(takes_root), is_window_(is_window) {}

  State identity(Builder& builder) const override { return moments_.identity(builder); }
  [[nodiscard]] State single(std::span<const Value> operands) const override {
    return moments_.single(in_units(operands));
  }
  [[nodiscard]] State step(const State& state, std::span<const Value> operands) const override {
    const State next = moments_.step(state, in_units(operands));
    // Nothing renormalises a window.
    return is_window_ ? settled(next, taint(next)) : next;
  }
  [[nodiscard]] State merge(const State& earlier, const State& later) const override {
    return settled(moments_.merge(earlier, later), taint(earlier) + taint(later));
  }
  [[nodiscard]] bool drifts() const override { return true; }
  [[nodiscard]] State renormalise(const State& state) const override {
    return settled(moments_.renormalise(state), taint(state));
  }
  [[nodiscard]] Value finish(const State& state, Value divisor) const override {
    const Value result = moments_.finish(settled(state, taint(state)), divisor);
    return result * result.like(takes_root_ ? unit : unit * unit);
  }

  [[nodiscard]] const Reducer* shortcut() const override { return &moments_; }
  [[nodiscard]] Value is_doubtful(const State& running) const override {
    const Value centre = running[Moments::centre];
    return centre.like(0x1p900) < running[Moments::squares] + centre * centre;
  }

 private:
  static constexpr double unit = 128;

  static std::array<Value, 1> in_units(std::span<const Value> operands) {
    return {operands[0] * operands[0].like(1 / unit)};
  }

  /// 0, or NaN if an element was not finite.
  static Value taint(const State& state) { return state[Moments::sum] - state[Moments::sum]; }

  /// Gives a state that has overflowed infinite squares, and no other value that could overflow.
  static State settled(const State& state, Value taint) {
    const Value endless = taint.like(infinity);
    return select(size(state[Moments::squares]) < endless, state,
                  {state[Moments::count], taint.like(0), taint, endless});
  }

  Moments moments_;
  bool takes_root_;
  bool is_window_;
};

}  // namespace

// Many GPUs compute with doubles at a 64th of the rate of floats, which is less than their memory
// delivers.
bool avoids_doubles(const Graph& graph, Id fold, const CostModel& model) {
  return model.parallelism == Parallelism::simt &&
         graph[graph.operands(fold)[0]].type == DType::float32;
}

std::unique_ptr<Reducer> paired_float_sum(DType type) {
  return std::make_unique<PairedFloatSum>(type);
}

std::vector<Value> paired_running_sums(Value before, std::span<const Value> floats, Value after) {
  Value rises = before.builder->constant(true);
  for (const Value x : floats) rises = rises & (x.like(0) <= x);
  // The pairs round otherwise than the doubles did, and could pass them.
  const Value endless = floats[0].like(infinity);
  const Value floor = select(rises, before.to(DType::float32), -endless);
  const Value ceiling = select(rises, after.to(DType::float32), endless);

  const PairedFloatSum pairs(DType::float32);
  State running = PairedFloatSum::split(before);
  std::vector<Value> sums;
  sums.reserve(floats.size());
  for (const Value& x : floats) {
    running = pairs.step(running, {&x, 1});
    const Value sum = pairs.finish(running, {});
    sums.push_back(select(sum < floor, floor, select(ceiling < sum, ceiling, sum)));
  }
  return sums;
}

std::unique_ptr<RunReducer> paired_float_moments() {
  return std::make_unique<PairedFloatMoments>();
}

std::unique_ptr<Reducer> compensated_sum(DType type) {
  return std::make_unique<CompensatedSum>(type);
}

std::unique_ptr<Reducer> shadowed_sum(std::unique_ptr<Reducer> sum, DType type) {
  return std::make_unique<ShadowedSum>(std::move(sum), type);
}

std::unique_ptr<Reducer> scaled_product(std::unique_ptr<Reducer> plain, DType type) {
  return std::make_unique<ScaledProduct>(std::move(plain), type);
}

std::unique_ptr<Reducer> moments(DType element, DType type, bool takes_root, bool is_window) {
  if (element == DType::float64)
    return std::make_unique<UnboundedMoments>(type, takes_root, is_window);
  return std::make_unique<Moments>(type, takes_root, is_window);
}

}  // namespace onepass::detail::inline ir
