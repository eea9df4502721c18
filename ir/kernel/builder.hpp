// Writing IR with C++ operators. A builder records what it is given, and `lower` optimises it
// later.
#pragma once

#include <initializer_list>
#include <span>
#include <vector>

#include "ir/kernel/function.hpp"

namespace onepass::detail::inline ir {

class Builder;

struct Value {
  Builder* builder = nullptr;
  Id id = no_id;

  [[nodiscard]] DType type() const;
  /// A constant of this value's type.
  [[nodiscard]] Value like(double number) const;
  [[nodiscard]] Value to(DType type) const;
  /// The same bits as a type of the same size. As in memory, any byte but 0 is a true bool.
  [[nodiscard]] Value as(DType type) const;
  explicit operator bool() const { return id != no_id; }
};

class Builder {
 public:
  Builder() = default;
  Builder(const Builder&) = delete;
  Builder& operator=(const Builder&) = delete;

  Value add(Instruction instruction);
  Value add(Op op, DType type, std::initializer_list<Value> operands, std::uint64_t immediate = 0);
  /// An instruction that gives no value.
  Value statement(Op op, std::initializer_list<Value> operands = {}, std::uint64_t immediate = 0) {
    return add(op, DType::bool_, operands, immediate);
  }
  Value constant(Scalar scalar);

  Value variable(Value first) { return add(Op::variable, first.type(), {first}); }
  Value read(Value variable) { return add(Op::read, variable.type(), {variable}); }
  void assign(Value variable, Value value) { statement(Op::assign, {variable, value}); }

  template <class F>
  void when(Value condition, const F& body, std::uint16_t flags = 0) {
    add({.op = Op::if_, .flags = flags, .operands = {condition.id, no_id, no_id, no_id, no_id}});
    body();
    statement(Op::end);
  }

  /// Copies in the body of `callee` and gives its results.
  std::vector<Value> inline_call(const Function& callee, std::span<const Value> arguments);

  /// A read-only memory that holds these elements.
  Value table(DType type, std::span<const std::byte> elements);

  /// The mode of the arithmetic that is added from now on.
  void set_float_mode(FloatMode mode) { mode_ = mode; }
  [[nodiscard]] FloatMode float_mode() const { return mode_; }

  /// For closing a region at a later place than was first written.
  void replace(Id id, const Instruction& instruction) { function_.code[id] = instruction; }

  [[nodiscard]] const Function& function() const { return function_; }
  Function finish() { return std::move(function_); }

 private:
  Function function_;
  FloatMode mode_;
};

/// A primitive op whose result has the type of its first operand.
Value primitive(Op op, std::initializer_list<Value> operands);

// These operators do not convert: both sides must have the same type.
Value operator+(Value a, Value b);
Value operator-(Value a, Value b);
Value operator*(Value a, Value b);
Value operator/(Value a, Value b);
Value operator%(Value a, Value b);
Value operator&(Value a, Value b);
Value operator|(Value a, Value b);
Value operator^(Value a, Value b);
Value operator-(Value a);
Value shifted_left(Value x, int count);
Value shifted_right(Value x, int count);
Value operator~(Value boolean);
Value operator==(Value a, Value b);
Value operator!=(Value a, Value b);
Value operator<(Value a, Value b);
Value operator<=(Value a, Value b);
Value select(Value condition, Value a, Value b);

inline Value least(Value a, Value b) { return select(a < b, a, b); }

/// for (i = begin; i < end; i += step) body(i);
template <class F>
void count_up(Value begin, Value end, Value step, const F& body) {
  Builder& builder = *begin.builder;
  const Value counter = builder.variable(begin);
  const Value loop = builder.statement(Op::loop);
  const Value i = builder.read(counter);
  builder.when(end <= i, [&] { builder.statement(Op::leave, {loop}); });
  body(i);
  builder.assign(counter, i + step);
  builder.statement(Op::end);
}

template <class F>
void count_up(Value begin, Value end, std::int64_t step, const F& body) {
  count_up(begin, end, begin.builder->constant(step), body);
}

}  // namespace onepass::detail::inline ir
