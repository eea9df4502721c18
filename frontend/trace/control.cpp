#include <algorithm>
#include <onepass/control.hpp>
#include <onepass/traced.hpp>
#include <utility>

#include "frontend/trace/trace.hpp"
#include "ir/kernel/apply.hpp"

namespace onepass {
namespace detail::inline frontend {
namespace {

/// Runs `action` on the way out, so that the IR stays well formed if the user catches an exception.
template <class F>
void finally(Body body, F action) {
  try {
    body();
  } catch (...) {
    action();
    throw;
  }
  action();
}

void region(Trace& trace, Op op, std::initializer_list<Value> operands,
            FunctionRef<void(Value)> contents) {
  const Value opener = trace.builder.statement(op, operands);
  finally([&] { contents(opener); }, [&] { trace.builder.statement(Op::end); });
}

void nested(Trace& trace, std::string_view what, Body body) {
  if (trace.depth == Trace::max_depth) {
    raise<LimitError>(
        "{} is nested over the limit of {} levels; a C++ recursion must end while it is traced, "
        "and a loop that ends at run time is while_",
        what, Trace::max_depth);
  }
  ++trace.depth;
  finally([&] { trace.scoped(body); }, [&] { --trace.depth; });
}

void user_body(Trace& trace, std::string_view what, Body body) {
  const Id before = trace.builder.function().size();
  nested(trace, what, body);
  if (!trace.did_something_since(before)) {
    raise<TraceError>(
        "the body of {} does nothing; a C++ return leaves only the lambda, so use return_(), "
        "break_() or continue_()",
        what);
  }
}

void leave_unless(Trace& trace, Value condition, Value loop) {
  region(trace, Op::if_, {~condition}, [&](Value) { trace.builder.statement(Op::leave, {loop}); });
}

/// Traces one iteration of the user's body, in a block that `continue_` leaves.
void iteration(Trace& trace, Value loop, Body body) {
  region(trace, Op::block, {}, [&](Value block) {
    trace.loops.push_back({loop, block});
    finally(body, [&] { trace.loops.pop_back(); });
  });
}

void counted_iteration(Trace& trace, Value loop, Value count, FunctionRef<void(Traced)> body) {
  iteration(trace, loop, [&] {
    trace.scoped([&] {
      const Traced copy = trace.declare(count);
      user_body(trace, "for_", [&] { body(copy); });
    });
  });
}

Value read(Value variable) { return variable.builder->add(Op::read, variable.type(), {variable}); }

/// A bound in the counter's type. One beyond a signed counter's range becomes its last value.
Value read_bound(Trace& trace, const TracedOperand& bound, DType type) {
  const Value value = trace.read(bound);
  if (value.type() != DType::uint64 || type != DType::int64) return value.to(type);
  constexpr std::uint64_t last = INT64_MAX;
  return (bound.is_plain()
              ? trace.builder.constant(static_cast<std::int64_t>(std::min(bound.scalar.bits, last)))
              : least(value, trace.builder.constant(last)))
      .to(type);
}

void count_up(Trace& trace, Value begin, Value end, FunctionRef<void(Traced)> body) {
  const Value counter = trace.builder.variable(begin);
  region(trace, Op::loop, {}, [&](Value loop) {
    const Value count = read(counter);
    leave_unless(trace, count < end, loop);
    counted_iteration(trace, loop, count, body);
    trace.builder.statement(Op::assign, {counter, count + count.like(1)});
  });
}

/// A counted loop with a step. It stops by the distance that is left, since the next count might
/// wrap around past the end.
void count_by(Trace& trace, Value begin, Value end, Value step, FunctionRef<void(Traced)> body) {
  const DType type = begin.type();
  const DType distance = dtype_with(Kind::unsigned_integer, size_of(type));
  const Value zero = trace.builder.constant(0);
  const Value rises = apply(Op::greater, {step, zero});
  const Value starts = select(rises, begin < end, apply(Op::less, {step, zero}) & (end < begin));
  const Value by = step.to(type);
  region(trace, Op::if_, {starts}, [&](Value) {
    const Value counter = trace.builder.variable(begin);
    region(trace, Op::loop, {}, [&](Value loop) {
      const Value count = read(counter);
      if (trace.is_kernel)
        trace.builder.statement(Op::assume, {select(rises, count < end, end < count)});
      counted_iteration(trace, loop, count, body);
      const Value left = select(rises, end - count, count - end);
      leave_unless(trace, select(rises, by, -by).to(distance) < left.to(distance), loop);
      trace.builder.statement(Op::assign, {counter, count + by});
    });
  });
}

void leave_loop(std::string_view what, Value Trace::Loop::* target) {
  Trace& trace = Trace::current(what);
  if (trace.loops.empty())
    raise<TraceError>("{} is not inside for_ or while_; a C++ loop takes C++'s own", what);
  trace.builder.statement(Op::leave, {trace.loops.back().*target});
}

/// Throws unless the code after the chain is still in the chain's own region.
void check_follows(const Function& function, Id after_chain) {
  int depth = 0;
  for (Id id = after_chain; id < function.size() && depth >= 0; ++id) {
    const Op op = function[id].op;
    if (has(op, trait::opens)) ++depth;
    if (op == Op::end || (op == Op::else_ && depth == 0)) --depth;
  }
  if (depth != 0 || function[after_chain - 1].op != Op::end)
    throw TraceError("else_if and else_ must follow their if_ in the same statement");
}

Value returned_value(Trace& trace, const TracedOperand& operand, DType type) {
  const DType given = trace.read(operand).type();
  const bool drops_fraction = !is_integral(given) && is_integral(type) && !operand.is_plain();
  if ((is_complex(given) && !is_complex(type)) || (drops_fraction && !trace.call->is_declared)) {
    raise<TypeError>(
        "return_ has a {}, but the function returns {}; give both the same type, as with cast",
        name_of(given), name_of(type));
  }
  return trace.read_as(operand, type, "return_");
}

}  // namespace

ChainEnd trace_if(const TracedOperand& condition, Body then, const Body* otherwise) {
  Trace& trace = Trace::current("if_");
  region(trace, Op::if_, {trace.read(condition).to(DType::bool_)}, [&](Value) {
    user_body(trace, "if_", then);
    if (otherwise == nullptr) return;
    trace.builder.statement(Op::else_);
    user_body(trace, "if_", *otherwise);
  });
  return {trace.handle({&trace.builder, trace.builder.function().size() - 1}), 1};
}

ChainEnd trace_else(ChainEnd chain, const TracedOperand* condition, Body body) {
  Trace& trace = Trace::current("else_");
  Builder& builder = trace.builder;
  const Id first = trace.resolve(chain.last).id + 1 - chain.count;
  check_follows(builder.function(), first + chain.count);
  for (Id id = first; id < first + chain.count; ++id)
    builder.replace(id, id == first ? Instruction{.op = Op::else_} : no_operation);

  Value last;
  finally(
      [&] {
        if (condition == nullptr) return user_body(trace, "else_", body);
        region(trace, Op::if_, {trace.read(*condition).to(DType::bool_)},
               [&](Value) { user_body(trace, "else_if", body); });
      },
      [&] {
        trace.end_scope(first);
        for (Id i = 0; i < chain.count; ++i) last = builder.statement(Op::end);
      });
  return {trace.handle(last), chain.count + 1};
}

void trace_function(std::span<const DType> results, bool is_declared, Body body,
                    Traced* variables) {
  Trace& trace = Trace::current("a function made with traced");
  Builder& builder = trace.builder;
  Trace::Call call{.block = {}, .is_declared = is_declared};
  for (const DType type : results)
    call.results.push_back(builder.variable(builder.constant(0).to(type)));
  call.block = builder.statement(Op::block);

  Trace::Call* const caller = std::exchange(trace.call, &call);
  std::vector<Trace::Loop> loops = std::exchange(trace.loops, {});
  // A vectorized function's own body is no level of nesting.
  const bool is_outermost = caller == nullptr && !trace.is_kernel;
  finally([&] { is_outermost ? trace.scoped(body) : nested(trace, "traced", body); },
          [&] {
            trace.call = caller;
            trace.loops = std::move(loops);
            // Without an early return there is no need of a region, which would hide the results.
            if (call.returns_early) {
              builder.statement(Op::end);
            } else {
              builder.replace(call.block.id, no_operation);
            }
          });
  for (std::size_t i = 0; i < results.size(); ++i)
    variables[i] = trace.declare(call.returns_early ? read(call.results[i]) : call.last_values[i]);
}

void trace_return(std::span<const TracedOperand> values, bool is_last) {
  Trace& trace = Trace::current("return_");
  Trace::Call* const call = trace.call;
  if (call == nullptr && values.empty()) {
    trace.builder.statement(Op::return_);
    return;
  }
  if (call == nullptr) {
    throw TraceError(
        "return_ has a value, but a kernel returns nothing; to leave a helper function, make it "
        "with traced");
  }
  if (values.size() != call->results.size()) {
    raise<TraceError>(
        "return_ and the function differ in their count of numbers, {} and {}; write "
        "return_(result)",
        values.size(), call->results.size());
  }
  call->returns_early |= !is_last;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const Value value = returned_value(trace, values[i], call->results[i].type());
    if (call->returns_early) trace.builder.assign(call->results[i], value);
    if (is_last) call->last_values.push_back(value);
  }
  if (!is_last) trace.builder.statement(Op::leave, {call->block});
}

void trace_while(FunctionRef<Traced()> condition, Body body) {
  Trace& trace = Trace::current("while_");
  region(trace, Op::loop, {}, [&](Value loop) {
    trace.scoped([&] {
      leave_unless(trace, trace.read({condition()}), loop);
      iteration(trace, loop, [&] { user_body(trace, "while_", body); });
    });
  });
}

void trace_for(const TracedOperand& begin, const TracedOperand& end, const TracedOperand* step,
               DType type, FunctionRef<void(Traced)> body) {
  Trace& trace = Trace::current("for_");
  const Value first = read_bound(trace, begin, type);
  const Value last = read_bound(trace, end, type);
  if (step == nullptr) return count_up(trace, first, last, body);
  if (step->is_plain() && step->scalar.bits == 0)
    throw TraceError("for_: the step is 0, so the loop would never end");
  count_by(trace, first, last, trace.read(*step), body);
}

}  // namespace detail::inline frontend

void break_() { detail::leave_loop("break_", &detail::Trace::Loop::whole); }
void continue_() { detail::leave_loop("continue_", &detail::Trace::Loop::iteration); }

}  // namespace onepass
