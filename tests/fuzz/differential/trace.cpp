// Records `Code` as `vectorize` and `jit` would record the C++ that is printed for it.
#include <onepass/onepass.hpp>

#include "execute.hpp"
#include "plain_signs.hpp"
#include "records.hpp"
#include "trace_updates.hpp"

namespace onepass::fuzz {
namespace {

using namespace detail;
using T = Term::Kind;
using S = Statement::Kind;

/// An `Expr` whose type is known at run time, or a plain number.
struct Variable {
  Traced traced;
  DType type;
  std::optional<Exact> plain{};

  operator TracedOperand() const {
    return plain ? TracedOperand{.scalar = scalar_of({type, *plain})} : TracedOperand{traced};
  }
  /// Only for its type: it is up to the library to refuse a value.
  [[nodiscard]] Number number() const { return {{type}, false, plain.has_value()}; }
};

Variable declare(DType type, const TracedOperand& value) {
  return {trace_declare(type, value), type};
}

ElementType number(DType type) { return {{{type, 0}}, size_of(type), type}; }

Options options_of(const Code& code) { return {.flush_denormals = code.flushes}; }

class Tracer {
 public:
  explicit Tracer(const Code& code) : code_(code) {}

  Traced function(const Traced* parameters) {
    variables_ = {{parameters[0], code_.variables[0]}, {parameters[1], code_.variables[1]}};
    result_type_ = code_.variables.back();
    if (code_.has(S::draw))
      random_ = trace_random_start(declare(DType::int64, variables_[0]),
                                   declare(DType::int64, variables_[1]));
    finish();
    return variables_.back().traced;
  }

  void kernel(const Traced* parameters, const Threads& threads, Records* records) {
    line_ = parameters[0];
    table_ = parameters[1];
    out_ = parameters[2];
    parameter_ = parameters[3];
    block_size_ = static_cast<int>(threads.in_block());
    me_ = variable_of(grid<2>().y * grid_size<1>() + grid<1>());
    if (records != nullptr) {
      from_ = code_.record.from_is_constant
                  ? trace_table(element_type_of(code_.record), records->from.span())
                  : parameters[4];
      to_ = parameters[5];
    }
    if (code_.has(S::draw)) random_ = trace_random_start({parameter_}, {me_});
    const bool exchanges = code_.has(S::exchange) || code_.has(S::warp_exchange);
    if (exchanges || code_.is_sized_at_launch)
      slot_ = variable_of(thread_idx().y * block_dim().x + thread_idx().x);
    declare_cells();
    if (exchanges) {
      const TracedOperand size = code_.is_sized_at_launch
                                     ? TracedOperand{variable_of(block_dim().x * block_dim().y)}
                                     : TracedOperand{.scalar = block_size_};
      shared_ = trace_memory(Op::shared, {&code_.cells, 1}, {size});
      trace_store(trace_place(shared_, {{slot_}}), declare(code_.cells, {.scalar = 0}));
    }
    finish();
  }

  void rows(const Traced* parameters) {
    line_ = parameters[0];
    table_ = parameters[1];
    parameter_ = trace_load(trace_place(parameters[2], {{.scalar = 0}}));
    out_ = parameters[3];
    is_on_rows_ = true;
    if (code_.has(S::draw)) random_ = trace_random_start({parameter_}, {.scalar = 0});
    declare_cells();
    finish();
  }

  void tally(const Traced* parameters, std::int64_t shared_count) {
    line_ = parameters[0];
    out_ = parameters[1];
    parameter_ = parameters[2];
    if (shared_count > 0)
      shared_ = trace_memory(Op::shared, {&code_.out, 1}, {{.scalar = shared_count}});
    finish();
  }

 private:
  void declare_cells() {
    if (!code_.has_locals()) return;
    if (code_.is_sized_at_launch) {
      const Expr width = block_dim().x * block_dim().y + (Expr<int>(parameter_) & 3);
      local_ = trace_memory(Op::shared, {&code_.cells, 1},
                            {{.scalar = cell_count}, traced_operand(width)});
    } else {
      local_ = trace_memory(Op::local, {&code_.cells, 1}, {{.scalar = cell_count}});
    }
    for_(0, cell_count, [&](const Expr<int>& i) {
      trace_store(cell(traced_operand(i)), declare(code_.cells, {.scalar = 0}));
    });
  }

  void declare_constants() {
    std::vector<std::uint64_t> memory(code_.constants.size());
    test::with_type(code_.constant_type, [&]<class U>(U) {
      U* const first = reinterpret_cast<U*>(memory.data());
      std::ranges::transform(code_.constants, first, [](Exact x) { return static_cast<U>(x); });
      constants_ = trace_table(number(code_.constant_type), raw_span(Span(first, {memory.size()})));
    });
  }

  void finish() {
    if (!code_.constants.empty()) declare_constants();
    while (variables_.size() < code_.variables.size())
      variables_.push_back(declare(code_.variables[variables_.size()], {.scalar = 0}));
    run(code_.body);
  }

  Variable integer(const Term& term) {
    const Variable x = value(term);
    if (!is_integral(x.type)) throw Invalid("an index or a bound is no integer");
    return x;
  }

  TracedPlace own(const Term& row) {
    return is_on_rows_ ? trace_place(out_, {integer(row)})
                       : trace_place(out_, {integer(row), {me_}});
  }

  TracedPlace cell(const TracedOperand& index) {
    return code_.is_sized_at_launch ? trace_place(local_, {index, {slot_}})
                                    : trace_place(local_, {index});
  }

  /// `from[index]`, or without an index the thread's own record.
  TracedPlace record(std::span<const Term> index) {
    return index.empty() ? trace_place(to_, {{me_}}) : trace_place(from_, {integer(index[0])});
  }

  static TracedPlace field(TracedPlace record, std::size_t number) {
    record.field = number;
    return record;
  }

  TracedPlace place_of(const Term& element) {
    if (element.kind != T::element) throw Invalid("that is no element");
    const std::vector<Term>& in = element.operands;
    const Traced memory = element.number == 1 ? shared_ : out_;
    return in.size() == 1 ? trace_place(memory, {integer(in[0])})
                          : trace_place(memory, {integer(in[0]), integer(in[1])});
  }

  Variable apply(const Term& term) {
    std::vector<Variable> in(term.operands.size());
    std::vector<DType> types(in.size());
    std::vector<Number> numbers(in.size());
    for (std::size_t i = 0; i < in.size(); ++i) {
      in[i] = value(term.operands[i]);
      types[i] = in[i].type;
      numbers[i] = in[i].number();
    }
    if (std::ranges::all_of(numbers, &Number::is_plain)) throw Invalid("C++ would compute it");
    if (signature(term.op, types, false).refusal != Refusal::none)
      throw Invalid("an op does not take its operands");
    const Traced result = in.size() == 1   ? trace_apply(term.op, {in[0]})
                          : in.size() == 2 ? trace_apply(term.op, {in[0], in[1]})
                                           : trace_apply(term.op, {in[0], in[1], in[2]});
    return {result, result_type(term.op, numbers)};
  }

  Variable with_same_bits(const Term& term) {
    const Variable x = value(term.operands[0]);
    if (size_of(x.type) != size_of(term.type)) throw Invalid("the sizes differ");
    return {trace_bit_cast(term.type, x), term.type};
  }

  Variable value(const Term& term) {
    const std::vector<Term>& in = term.operands;
    switch (term.kind) {
      case T::constant: return declare(term.type, {.scalar = scalar_of({term.type, term.value})});
      case T::plain: return {{}, term.type, term.value};
      case T::variable: return variables_[term.number];
      case T::counter:
        if (term.number >= std::ssize(counters_)) throw Invalid("a counter is outside its loop");
        return counters_.rbegin()[term.number];
      case T::apply: return apply(term);
      case T::cast:
        return term.op == Op::bit_cast ? with_same_bits(term) : declare(term.type, value(in[0]));
      case T::lookup:
        return {trace_load(trace_place(constants_, {integer(in[0])})), code_.constant_type};
      case T::field: return {trace_load(field(record(in), term.number)), term.type};
      case T::geometry: return {trace_geometry(term.geometry, term.number), DType::int64};
      case T::lane: return {variable_of(lane_id()), DType::int64};
      case T::parameter: return {parameter_, DType::int32};
      case T::length: return {trace_extent(line_, 0), DType::int64};
      case T::line: return {trace_load(trace_place(line_, {integer(in[0])})), code_.line};
      case T::table:
        return {trace_load(trace_place(table_, {integer(in[0]), integer(in[1])})), code_.table};
      case T::local: return {trace_load(cell(integer(in[0]))), code_.cells};
      case T::element: return {trace_load(place_of(term)), code_.out};
      case T::extent: return {trace_extent(out_, 0), DType::int64};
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

  void branch(const Statement& first) {
    const Statement* link = &first;
    const auto holds = [&] { return declare(DType::bool_, value(link->terms[0])); };
    const auto body = [&] { run(link->body); };
    const auto otherwise = [&] { run(link->otherwise); };
    if (!first.has_else_if() && !first.otherwise.empty())
      return if_(Expr<bool>(holds().traced), body, otherwise);
    ChainEnd end = trace_if(holds(), body, nullptr);
    while (link->has_else_if()) {
      link = link->otherwise.data();
      const TracedOperand condition = holds();
      end = trace_else(end, &condition, body);
    }
    if (!link->otherwise.empty()) trace_else(end, nullptr, otherwise);
  }

  Traced draw(const Statement& statement) {
    const auto type = static_cast<DType>(statement.number);
    if (statement.terms.empty()) return trace_random(random_, Distribution::uniform, type);
    const Variable low = declare(type, value(statement.terms[0]));
    return trace_random_integer(random_, type, low, declare(type, value(statement.terms[1])));
  }

  void give(const Term& result, bool is_last) {
    trace_return(std::array<TracedOperand, 1>{declare(result_type_, value(result))}, is_last);
  }

  Traced call(const Statement& statement, DType type) {
    const DType outer = std::exchange(result_type_, type);
    const auto body = [&] {
      run(statement.body);
      give(statement.terms[0], true);
    };
    Traced result;
    trace_function({&type, 1}, false, body, &result);
    result_type_ = outer;
    return result;
  }

  void set_record(const Statement& statement) {
    const TracedPlace source = record(std::span(statement.terms).subspan(1));
    std::vector<Traced> fields(code_.record.fields.size());
    for (std::size_t i = 0; i < fields.size(); ++i) fields[i] = trace_load(field(source, i));
    run(statement.body);
    trace_assign(fields[statement.number], value(statement.terms[0]));
    const TracedPlace destination = record({});
    for (std::size_t i = 0; i < fields.size(); ++i) trace_store(field(destination, i), {fields[i]});
  }

  void for_loop(const Statement& loop) {
    const Variable begin = integer(loop.terms[0]);
    const Variable end = integer(loop.terms[1]);
    const Variable stride =
        loop.terms.size() > 2 ? integer(loop.terms[2]) : Variable{{}, DType::int32, loop.number};
    const TracedOperand step = stride;
    const DType type = counter_type(std::array{begin.type, end.type, stride.type});
    trace_for(begin, end, loop.number == 1 ? nullptr : &step, type,
              [&](Traced counter) { pass(loop, {counter, type}); });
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
    const bool is_in_warp = statement.kind == S::warp_exchange;
    const auto wait = is_in_warp ? sync_warp : sync_threads;
    trace_store(trace_place(shared_, {{slot_}}), declare(code_.cells, value(statement.terms[0])));
    wait();
    const Expr<std::uint16_t> number(declare(DType::uint16, value(statement.terms[1])).traced);
    const Expr<int> source =
        is_in_warp
            ? Expr<int>(minimum(Expr<std::int64_t>(slot_) / 32 * 32 + number % 32, block_size_ - 1))
        : code_.is_sized_at_launch ? Expr<int>(number % Expr<std::int64_t>(trace_size(shared_)))
                                   : number % block_size_;
    trace_assign(variables_[statement.variable].traced,
                 {trace_load(trace_place(shared_, {traced_operand(source)}))});
    wait();
  }

  Traced collective(const Statement& statement) {
    using enum Collective;
    const auto what = static_cast<Collective>(statement.number);
    const Variable x = value(statement.terms[0]);
    if (what <= shuffle_xor)
      return trace_shuffle(static_cast<Shuffle>(what), x, integer(statement.terms[1]));
    if (what <= warp_all)
      return trace_vote(static_cast<Vote>(statement.number - static_cast<int>(ballot)), x);
    if (what >= block_scan) return trace_scan(x, {.exclusive = what == exclusive_scan});
    return trace_reduce(what <= warp_max ? Op::warp_reduce : Op::block_reduce, operator_of(what),
                        x);
  }

  void last_sum() {
    const View<std::int64_t, 2> out(out_);
    const Expr count = grid_size<2>().x * grid_size<2>().y;
    thread_fence();
    if_(atomic_add(out(0, count), 1) == count - 1,
        [&] { for_(0, count, [&](auto i) { out(1, count) = out(1, count) + out(0, i); }); });
  }

  void update(const Statement& statement) {
    const std::vector<Term>& in = statement.terms;
    const Variable x = in.size() > 1 ? value(in[1]) : Variable{};
    if (statement.op == Op::store) return trace_store(place_of(in[0]), declare(code_.out, x));
    const Traced result = trace_element_update(statement, code_.out, place_of(in[0]), x.type, x);
    if (statement.is_ticket) trace_assign(variables_[0].traced, {result});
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
      case S::branch: return branch(statement);
      case S::draw: return trace_assign(variable.traced, {draw(statement)});
      case S::call: return trace_assign(variable.traced, {call(statement, variable.type)});
      case S::return_value: return give(in[0], false);
      case S::set_field: {
        const Variable x = declare(code_.record.fields[statement.number], value(in[0]));
        return trace_store(field(record({}), statement.number), x);
      }
      case S::set_record: return set_record(statement);
      case S::for_loop: return for_loop(statement);
      case S::while_loop: return while_loop(statement);
      case S::break_: return break_();
      case S::continue_: return continue_();
      case S::return_: return return_();
      case S::set_local: {
        const Variable x = declare(code_.cells, value(in[1]));
        return trace_store(cell(integer(in[0])), x);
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
      case S::exchange:
      case S::warp_exchange: return exchange(statement);
      case S::collective: return trace_assign(variable.traced, {collective(statement)});
      case S::fence: return statement.number == 1 ? block_fence() : thread_fence();
      case S::last_sum: return last_sum();
      case S::barrier: return sync_threads();
      case S::update: return update(statement);
    }
  }

  const Code& code_;
  std::vector<Variable> variables_;
  std::vector<Variable> counters_;
  Traced line_, table_, out_, parameter_, local_, shared_, constants_, from_, to_, random_;
  /// The thread's number among all, and in its block.
  Traced me_, slot_;
  int block_size_ = 0;
  bool is_on_rows_ = false;
  /// Of the innermost `call`, or else of the function.
  DType result_type_ = DType::int32;
};

void launch_on_grid(const GridFunction& kernel, const Step& step,
                    std::span<const KernelArgument> arguments, Target target) {
  std::optional<Dimensions> blocks;
  if (Threads(step).has_blocks) blocks = {step.list[2], step.list[3]};
  kernel.launch(blocks, {step.list[0], step.list[1]}, arguments);
  synchronize(target);
}

}  // namespace

Array<> call_function(const Step& step, const std::vector<Array<>>& arrays) {
  const ScalarFunction function(
      std::span(step.code.variables).first(2), std::span(step.code.variables).last(1),
      [&](const Traced* parameters) {
        trace_return(std::array{TracedOperand{Tracer(step.code).function(parameters)}}, true);
      },
      std::nullopt, options_of(step.code));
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
  std::vector<KernelParameter> parameters{{number(code.line), 1, false},
                                          {number(code.table), 2, false},
                                          {number(code.out), 2, true},
                                          {number(DType::int32), 0, false}};
  std::optional<Records> records;
  if (code.has_records()) {
    records.emplace(step, arrays[0].size());
    for (const bool writes : {false, true})
      parameters.push_back({element_type_of(code.record), 1, writes});
  }
  const auto trace = [&](const Traced* handles) {
    Tracer(code).kernel(handles, threads, records ? &*records : nullptr);
  };
  // The records are on the host, and so do not tell the target.
  const GridFunction kernel(parameters, trace, records ? std::optional(target) : std::nullopt,
                            options_of(code));

  const std::int64_t columns = threads.count() + 1;
  const Shape shape =
      step.is_column_major ? Shape{columns, cell_count} : Shape{cell_count, columns};
  // A stored array spares the compiling of a kernel that fills it.
  Array<> out = test::array_of(code.out, Values(cell_count * columns), shape).to(target);
  if (step.is_column_major) out = out.transpose();
  std::vector<KernelArgument> arguments{{&handle_of(arrays[0])},
                                        {&handle_of(arrays[1])},
                                        {&handle_of(out)},
                                        {.scalar = scalar_of(step.operands[2].number)}};
  if (records)
    arguments.insert(arguments.end(),
                     {{.span = records->from.span()}, {.span = records->to.span()}});
  launch_on_grid(kernel, step, arguments, target);
  return records ? test::array_of(DType::uint8, records->to.bytes()).to(target) : out;
}

Array<> call_on_rows(const Step& step, const std::vector<Array<>>& arrays, Target target) {
  const Code& code = step.code;
  const std::array<KernelParameter, 4> parameters{{{number(code.line), 1, false},
                                                   {number(code.table), 2, false},
                                                   {number(DType::int32), 0, false},
                                                   {number(code.out), 1, true}}};
  const RowFunction function(
      signature_of(step), parameters, [&](const Traced* views) { Tracer(code).rows(views); },
      std::nullopt, options_of(code));
  NodePtr out = arrays.size() > 3 ? handle_of(arrays[3]) : NodePtr{};
  function.call(
      std::array{array_operand(arrays[0]), array_operand(arrays[1]), array_operand(arrays[2])},
      std::span(&out, 1));
  synchronize(target);
  return Array<>(out);
}

Array<> Executor::launch_tally(const Step& step, std::vector<Array<>>& arrays) {
  const Code& code = step.code;
  const std::array<KernelParameter, 3> parameters{
      {{number(code.line), 1, false},
       {number(code.out), static_cast<int>(step.shape.size()), true},
       {number(DType::int32), 0, false}}};
  const auto trace = [&](const Traced* handles) { Tracer(code).tally(handles, step.amount); };
  if (!last_tally_ || !step.has_kernel_of(last_tally_->first))
    last_tally_.emplace(step, GridFunction(parameters, trace, std::nullopt, {}));
  const GridFunction& kernel = last_tally_->second;
  launch_on_grid(kernel, step,
                 std::array<KernelArgument, 3>{{{&handle_of(arrays[0])},
                                                {&handle_of(arrays[1])},
                                                {.scalar = scalar_of(step.operands[2].number)}}},
                 target_);
  return arrays[1];
}

}  // namespace onepass::fuzz
