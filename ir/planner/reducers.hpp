// The state of each kind of fold, and how an element or another state is combined into it.
#pragma once

#include <memory>
#include <vector>

#include "ir/graph/graph.hpp"
#include "ir/kernel/builder.hpp"

namespace onepass::detail::inline ir {

using State = std::vector<Value>;

class Reducer;

/// Takes in a short run of a row's elements, one after another.
class RunReducer {
 public:
  virtual ~RunReducer() = default;

  /// The state of no elements.
  [[nodiscard]] virtual State identity(Builder& builder) const = 0;
  [[nodiscard]] virtual State step(const State& state, std::span<const Value> operands) const = 0;
  /// The renormalised state of `of_row` after the run, given the one before.
  [[nodiscard]] virtual State append(const Reducer& of_row, const State& row,
                                     const State& run) const = 0;
};

/// `merge` is commutative and associative up to rounding, except for `Fold::left`.
class Reducer : public RunReducer {
 public:
  /// The state of one element, given the operands of the fold's node.
  [[nodiscard]] virtual State single(std::span<const Value> operands) const = 0;
  [[nodiscard]] virtual State merge(const State& earlier, const State& later) const = 0;
  [[nodiscard]] State step(const State& state, std::span<const Value> operands) const override {
    return merge(state, single(operands));
  }
  /// The run's result is one element of the row.
  [[nodiscard]] State append(const Reducer& of_row, const State& row,
                             const State& run) const override {
    return of_row.renormalise(of_row.step(row, State{finish(run, {})}));
  }

  /// Whether rounding errors pile up unless `renormalise` is called after each short run.
  [[nodiscard]] virtual bool drifts() const { return false; }
  [[nodiscard]] virtual State renormalise(const State& state) const { return state; }

  /// The fold's result. `divisor` is the node's second operand, for the folds that divide.
  [[nodiscard]] virtual Value finish(const State& state, Value divisor) const = 0;

  /// For scans: a cheaper reducer that gives the same results, as long as none of its running
  /// states `is_doubtful`. Null if there is none.
  [[nodiscard]] virtual const Reducer* shortcut() const { return nullptr; }
  /// The shortcut's state for one of this reducer's. It is doubtful if there is no such state.
  [[nodiscard]] virtual State for_shortcut(const State& state) const { return state; }
  [[nodiscard]] virtual Value is_doubtful(const State& running) const {
    return running[0].builder->constant(false);
  }
};

/// What lets a reduction's sums do with less.
struct ShortRows {
  /// They are too short for `renormalise` to be called.
  bool never_drift = false;
  /// One thread takes all the elements of a row, in order.
  bool are_plain_loops = false;
};

std::unique_ptr<Reducer> reducer_for(const Graph& graph, Id fold, ShortRows rows);

/// Adds up one operand, or the products of two, in their own type. `is_fused` allows fused
/// multiply-adds.
std::unique_ptr<Reducer> plain_sum(DType type, bool is_fused);

/// The type to accumulate in. Single precision is summed and multiplied in double, so that long
/// rows lose no accuracy.
constexpr DType widened(DType type) {
  return is_complex(type) ? DType::complex128 : is_floating(type) ? DType::float64 : type;
}

State select(Value condition, const State& a, const State& b);

/// A state held in variables, so that a loop can update it.
class Accumulator {
 public:
  explicit Accumulator(const State& first);

  [[nodiscard]] State read() const;
  void assign(const State& state) const;

 private:
  std::vector<Value> variables_;
};

}  // namespace onepass::detail::inline ir
