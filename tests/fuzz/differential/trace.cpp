// Records `Code` as `vectorize` and `jit` would record the C++ that is printed for it.
#include <onepass/onepass.hpp>

#include "execute.hpp"

namespace onepass::fuzz {
namespace {

using namespace detail;
using T = Term::Kind;
using S = Statement::Kind;

/// An `Expr` whose type is known at run time.
struct Variable {
  Traced traced;
  DType type;

  operator TracedOperand() const { return {traced}; }
};

Variable declare(DType type, const TracedOperand& value) {
  return {trace_declare(type, value), type};
}

class Tracer {
 public:
  explicit Tracer(const Code& code) : code_(code) {}

  Traced function(const Traced* parameters) {
    variables_ = {{parameters[0], code_.variables[0]}, {parameters[1], code_.variables[1]}};
    finish();
    return variables_.back().traced;
  }

  void kernel(const Traced* parameters, const Threads& threads) {
    line_ = parameters[0];
    table_ = parameters[1];
    out_ = parameters[2];
    parameter_ = parameters[3];
    block_size_ = static_cast<int>(threads.in_block());
    me_ = variable_of(grid<2>().y * grid_size<1>() + grid<1>());
    if (code_.has_locals()) {
      local_ = trace_memory(Op::local, code_.cells, {cell_count});
      for_(0, cell_count, [&](const Expr<int>& i) {
        trace_store(trace_place(local_, {traced_operand(i)}), declare(code_.cells, {.scalar = 0}));
      });
    }
    if (code_.has(S::exchange)) {
      shared_ = trace_memory(Op::shared, code_.cells, {block_size_});
      slot_ = variable_of(thread_idx().y * block_dim().x + thread_idx().x);
      trace_store(trace_place(shared_, {{slot_}}), declare(code_.cells, {.scalar = 0}));
    }
    finish();
  }

 private:
  void finish() {
    while (variables_.size() < code_.variables.size())
      variables_.push_back(declare(code_.variables[variables_.size()], {.scalar = 0}));
    run(code_.body);
  }

  Variable integer(const Term& term) {
    const Variable x = value(term);
    if (!is_integral(x.type)) throw Invalid("an index or a bound is no integer");
    return x;
  }

  TracedPlace own(const Term& row) { return trace_place(out_, {integer(row), {me_}}); }

  Variable apply(const Term& term) {
    std::vector<Variable> in(term.operands.size());
    std::vector<DType> types(in.size());
    for (std::size_t i = 0; i < in.size(); ++i) {
      in[i] = value(term.operands[i]);
      types[i] = in[i].type;
    }
    const Signature typing = signature(term.op, types, false);
    if (typing.refusal != Refusal::none) throw Invalid("an op does not take its operands");
    return {in.size() == 1   ? trace_apply(term.op, {in[0]})
            : in.size() == 2 ? trace_apply(term.op, {in[0], in[1]})
                             : trace_apply(term.op, {in[0], in[1], in[2]}),
            typing.result};
  }

  Variable value(const Term& term) {
    const std::vector<Term>& in = term.operands;
    switch (term.kind) {
      case T::constant: return declare(term.type, {.scalar = scalar_of({term.type, term.value})});
      case T::variable: return variables_[term.number];
      case T::counter:
        if (term.number >= std::ssize(counters_)) throw Invalid("a counter is outside its loop");
        return counters_.rbegin()[term.number];
      case T::apply: return apply(term);
      case T::cast: return declare(term.type, value(in[0]));
      case T::geometry: return {trace_geometry(term.geometry, term.number), DType::int64};
      case T::parameter: return {parameter_, DType::int32};
      case T::length: return {trace_extent(line_, 0), DType::int64};
      case T::line: return {trace_load(trace_place(line_, {integer(in[0])})), code_.line};
      case T::table:
        return {trace_load(trace_place(table_, {integer(in[0]), integer(in[1])})), code_.table};
      case T::local: return {trace_load(trace_place(local_, {integer(in[0])})), code_.cells};
      case T::own: break;
    }
    return {trace_load(own(in[0])), code_.out};
  }

  void run(const std::vector<Statement>& body) {
    for (const Statement& statement : body) run(statement);
  }

  void pass(const Statement& loop, Variable counter) {
    counters_.push_back(counter);
    run(loop.body);
    counters_.pop_back();
  }

  void for_loop(const Statement& loop) {
    const Variable begin = integer(loop.terms[0]);
    const Variable end = integer(loop.terms[1]);
    const TracedOperand step{.scalar = loop.number};
    trace_for(begin, end, loop.number == 1 ? nullptr : &step, [&](Traced counter) {
      pass(loop, {counter, converted(begin.type, end.type, false)});
    });
  }

  void while_loop(const Statement& loop) {
    Expr<int> passes = 0;
    while_(
        [&] {
          const Expr<bool> goes_on(declare(DType::bool_, value(loop.terms[0])).traced);
          return passes++ < most_passes && goes_on;
        },
        [&] { pass(loop, {variable_of(passes), DType::int32}); });
  }

  void exchange(const Statement& statement) {
    trace_store(trace_place(shared_, {{slot_}}), declare(code_.cells, value(statement.terms[0])));
    sync_threads();
    const Expr<std::uint16_t> source(declare(DType::uint16, value(statement.terms[1])).traced);
    trace_assign(variables_[statement.variable].traced,
                 {trace_load(trace_place(shared_, {traced_operand(source % block_size_)}))});
    sync_threads();
  }

  void run(const Statement& statement) {
    const std::vector<Term>& in = statement.terms;
    const Variable variable = variables_[statement.variable];
    switch (statement.kind) {
      case S::assign: return trace_assign(variable.traced, value(in[0]));
      case S::swap: {
        const Variable first = declare(variable.type, variable);
        trace_assign(variable.traced, variables_[statement.number]);
        return trace_assign(variables_[statement.number].traced, first);
      }
      case S::scope:
        variables_[statement.variable] = declare(variable.type, value(in[0]));
        run(statement.body);
        variables_[statement.variable] = variable;
        return;
      case S::branch: {
        const Expr<bool> holds(declare(DType::bool_, value(in[0])).traced);
        const auto body = [&] { run(statement.body); };
        if (statement.otherwise.empty()) return if_(holds, body);
        return if_(holds, body, [&] { run(statement.otherwise); });
      }
      case S::for_loop: return for_loop(statement);
      case S::while_loop: return while_loop(statement);
      case S::break_: return break_();
      case S::continue_: return continue_();
      case S::return_: return return_();
      case S::set_local: {
        const Variable x = declare(code_.cells, value(in[1]));
        return trace_store(trace_place(local_, {integer(in[0])}), x);
      }
      case S::store: {
        const Variable x = declare(code_.out, value(in[1]));
        return trace_store(own(in[0]), x);
      }
      case S::atomic: {
        const Expr column = grid_size<2>().x * grid_size<2>().y;
        const TracedPlace place = trace_place(out_, {integer(in[0]), traced_operand(column)});
        trace_atomic(code_.atomic, place, {value(in[1])});
        return;
      }
      case S::exchange: return exchange(statement);
      case S::barrier: return sync_threads();
    }
  }

  const Code& code_;
  std::vector<Variable> variables_;
  std::vector<Variable> counters_;
  Traced line_, table_, out_, parameter_, local_, shared_;
  /// The thread's number among all, and in its block.
  Traced me_, slot_;
  int block_size_ = 0;
};

}  // namespace

Array<> call_function(const Step& step, const std::vector<Array<>>& arrays) {
  const ScalarFunction function(std::span(step.code.variables).first(2), 1,
                                [&](const Traced* parameters, Traced* result) {
                                  *result = Tracer(step.code).function(parameters);
                                },
                                std::nullopt, {});
  if (step.kind == Step::Kind::fold)
    return Array<>(function.reduce(arrays[0], step.axis, keepdims));
  NodePtr result;
  function.call(std::array{array_operand(arrays[0]), array_operand(arrays[1])},
                std::span(&result, 1));
  return Array<>(result);
}

Array<> launch_kernel(const Step& step, std::vector<Array<>>& arrays, Target target) {
  const Code& code = step.code;
  const Threads threads(step);
  const std::array<KernelParameter, 4> parameters{{{code.line, 1, false},
                                                   {code.table, 2, false},
                                                   {code.out, 2, true},
                                                   {DType::int32, 0, false}}};
  const GridFunction kernel(parameters,
                            [&](const Traced* handles) { Tracer(code).kernel(handles, threads); },
                            std::nullopt, {});

  const std::int64_t columns = threads.count() + 1;
  const Shape shape =
      step.is_column_major ? Shape{columns, cell_count} : Shape{cell_count, columns};
  // A stored array spares the compiling of a kernel that fills it.
  Array<> out = test::array_of(code.out, Values(cell_count * columns), shape).to(target);
  if (step.is_column_major) out = out.transpose();
  std::optional<Dimensions> blocks;
  if (threads.has_blocks) blocks = {step.list[2], step.list[3]};
  kernel.launch(blocks, {step.list[0], step.list[1]},
                std::array<KernelArgument, 4>{{{&handle_of(arrays[0])},
                                               {&handle_of(arrays[1])},
                                               {&handle_of(out)},
                                               {.scalar = scalar_of(step.operands[2].number)}}});
  synchronize(target);
  return out;
}

}  // namespace onepass::fuzz
