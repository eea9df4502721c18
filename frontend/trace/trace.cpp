#include "frontend/trace/trace.hpp"

#include <algorithm>
#include <atomic>
#include <utility>

#include "frontend/array/numbers.hpp"
#include "ir/kernel/apply.hpp"

namespace onepass::detail::inline frontend {
namespace {

thread_local Trace* innermost = nullptr;
std::atomic<std::uint32_t> traces_made = 0;

std::vector<TracedOperand> settled_operands(Trace& trace, Op op,
                                            std::vector<TracedOperand> operands) {
  if (!takes_values(op)) return operands;
  std::array<DType, 3> types{};
  std::array<Scalar, 3> numbers{};
  unsigned plain = 0;
  for (std::size_t i = 0; i < operands.size(); ++i) {
    numbers[i] = operands[i].scalar;
    if (operands[i].is_plain()) plain |= 1U << i;
    types[i] =
        operands[i].is_plain() ? numbers[i].type : trace.resolve(operands[i].variable).type();
  }
  settle_numbers(op, std::span(types).first(operands.size()), numbers, plain, false);
  for (std::size_t i = 0; i < operands.size(); ++i) operands[i].scalar = numbers[i];
  return operands;
}

}  // namespace

Trace::Trace(const Options& options, KernelNotes& notes, bool is_kernel)
    : notes(notes),
      is_kernel(is_kernel),
      outer_(std::exchange(innermost, this)),
      number_(++traces_made) {
  builder.set_float_mode(float_mode_of(options));
}

Trace::~Trace() { innermost = outer_; }

Trace& Trace::current(std::string_view what) {
  if (innermost == nullptr)
    raise<TraceError>("{} can be used only while vectorize or jit traces a function", what);
  if (innermost->builder.function().size() > max_instructions) {
    raise<LimitError>(
        "the traced function is over the limit of {} instructions, of which an operator takes "
        "about five; use for_, not a C++ loop",
        max_instructions);
  }
  return *innermost;
}

Trace& Trace::current_kernel(std::string_view what) {
  Trace& trace = current(what);
  if (!trace.is_kernel)
    raise<TraceError>("{} has no meaning in vectorize; it belongs in a kernel made with jit", what);
  return trace;
}

Trace& Trace::current_grid(std::string_view what) {
  Trace& trace = current_kernel(what);
  if (trace.notes.has_private_rows) {
    raise<TraceError>(
        "{} has no meaning in guvectorize; use jit, or pass an arange to number the rows", what);
  }
  return trace;
}

void check_argument_fits(std::string_view function, std::size_t place, DType given,
                         DType parameter) {
  if (given == parameter || widens(given, parameter)) return;
  raise<TypeError>(
      "{}: argument {} is {}, which its parameter of {} cannot hold; use astype to convert it",
      function, place + 1, name_of(given), name_of(parameter));
}

Value Trace::resolve(Traced handle) {
  if (handle.trace != number_) {
    throw TraceError(
        "a traced value is used outside the function that it belongs to; pass it as an argument");
  }
  if (mark(handle.id) == Mark::out_of_scope) {
    throw TraceError(
        "a traced value is used after the if_ or loop that made it; declare it before, and assign "
        "to it inside");
  }
  return {&builder, handle.id};
}

Value Trace::read(const TracedOperand& operand) {
  if (operand.is_plain()) return builder.constant(operand.scalar);
  const Value variable = resolve(operand.variable);
  return builder.add(Op::read, variable.type(), {variable});
}

Value Trace::read_as(const TracedOperand& operand, DType type, std::string_view what) {
  if (operand.is_plain()) check_number(what, operand.scalar, type);
  return read(operand).to(type);
}

Traced Trace::declare(Value initial, bool from_atomic) {
  const Value variable = builder.add(Op::variable, initial.type(), {initial});
  if (from_atomic) set_marks(variable.id, Mark::from_atomic);
  return handle(variable);
}

bool Trace::runs_atomic(const TracedOperand& operand) const {
  return operand.is_temporary && mark(operand.variable.id) == Mark::from_atomic;
}

void Trace::set_marks(Id first, Mark mark) {
  marks_.resize(builder.function().size(), Mark::none);
  std::fill(marks_.begin() + first, marks_.end(), mark);
}

bool Trace::did_something_since(Id first) const {
  return std::ranges::any_of(
      std::span(builder.function().code).subspan(first), [](const Instruction& each) {
        return each.op != Op::read && each.op != Op::cast && each.op != Op::variable;
      });
}

void Trace::scoped(FunctionRef<void()> body) {
  const Id first = builder.function().size();
  try {
    body();
  } catch (...) {
    end_scope(first);
    throw;
  }
  end_scope(first);
}

Traced trace_declare(DType type, const TracedOperand& value) {
  Trace& trace = Trace::current("an Expr");
  return trace.declare(trace.read_as(value, type, "an Expr"), trace.runs_atomic(value));
}

void trace_assign(Traced variable, const TracedOperand& value) {
  Trace& trace = Trace::current("an Expr");
  const Value target = trace.resolve(variable);
  trace.builder.statement(Op::assign, {target, trace.read_as(value, target.type(), "operator=")});
}

Traced trace_bit_cast(DType type, const TracedOperand& value) {
  Trace& trace = Trace::current("an Expr");
  return trace.declare(trace.read(value).as(type), trace.runs_atomic(value));
}

Traced trace_apply(Op op, std::initializer_list<TracedOperand> operands) {
  Trace& trace = Trace::current("an Expr");
  const bool is_conditional = op == Op::where || op == Op::logical_and || op == Op::logical_or;
  std::vector<Value> values;
  bool runs_atomic = false;
  for (const TracedOperand& operand : settled_operands(trace, op, operands)) {
    if (is_conditional && !values.empty() && trace.runs_atomic(operand)) {
      raise<TraceError>(
          "{} evaluates all its operands, so this atomic or update would always run; put it under "
          "if_",
          info(op).spelling);
    }
    runs_atomic |= trace.runs_atomic(operand);
    values.push_back(trace.read(operand));
  }
  // Qualified, or the vector would bring in `std::apply` wherever <tuple> is included.
  return trace.declare(detail::apply(op, values), runs_atomic);
}

}  // namespace onepass::detail::inline frontend
