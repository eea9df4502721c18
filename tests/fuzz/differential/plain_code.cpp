#include "plain_code.hpp"

#include <algorithm>
#include <cmath>

#include "draft.hpp"
#include "plain_random.hpp"
#include "plain_signs.hpp"
#include "plain_warps.hpp"
#include "records.hpp"

namespace onepass::fuzz {
namespace {

using T = Term::Kind;
using S = Statement::Kind;

enum class Flow : std::uint8_t { onward, breaks, continues, returns, returns_value };

struct Thread {
  std::array<std::int64_t, 2> place{};
  /// Its warp's number among those that run together, and its place there.
  std::int64_t warp = 0;
  std::int64_t lane = 0;
  std::vector<Number> variables{};
  std::vector<Number> counters{};
  /// Where each loop around it ends, the variables that scopes hide, and the records it holds.
  std::vector<Number> saved{};
  std::array<Exact, cell_count> locals{};
  Flow flow = Flow::onward;
  Number returned{};
  PlainRandom random{0, 0};
};

/// Takes the threads of a block through each statement together, which is one of the orders
/// allowed.
class Block {
 public:
  using Group = std::vector<Thread*>;

  explicit Block(const Code& code) : code_(code) {}

  Thread& add_thread() {
    Thread& thread = threads_.emplace_back();
    for (const DType type : code_.variables) thread.variables.push_back(integer(0, type));
    return thread;
  }

  void run() {
    shared_.assign(threads_.size(), 0);
    Group all(threads_.size());
    std::ranges::transform(threads_, all.begin(), [](Thread& thread) { return &thread; });
    run(code_.body, all);
  }

  [[nodiscard]] Number converted(const Number& x, DType type) const {
    return code_.flushes ? converted_flushing(x, type) : x.to(type);
  }

  // Only for kernels:
  const Step* launch = nullptr;
  const test::Twin* line = nullptr;
  const test::Twin* table = nullptr;
  PlainLaunch* result = nullptr;
  Records* records = nullptr;

 private:
  static bool is_inside(const Number& index, std::int64_t extent) {
    return !index.is_poisoned && index.value >= 0 && index.value < Exact(extent);
  }

  static Number element(DType type, const Exact* first, const Number& index, std::int64_t extent,
                        std::int64_t stride = 1) {
    if (!is_inside(index, extent)) return {{type, 0}, true};
    return {{type, first[static_cast<std::int64_t>(index.value) * stride]}};
  }

  [[nodiscard]] std::int64_t columns() const { return Threads(*launch).count() + 1; }
  [[nodiscard]] std::int64_t height() const { return result->shape[0]; }
  [[nodiscard]] std::int64_t number_of(const Thread& thread) const {
    return thread.place[1] * Threads(*launch).all[0] + thread.place[0];
  }
  [[nodiscard]] Exact* column_of(const Thread& thread) const {
    return &result->out[number_of(thread)];
  }

  /// Of `from[index]`, or without an index of the thread's own record.
  [[nodiscard]] Number field(int number, const Number* index, const Thread& thread) const {
    const DType type = code_.record.fields[number];
    if (index == nullptr) return {{type, records->to.get(number_of(thread), number)}};
    if (!is_inside(*index, line->shape[0])) return {{type, 0}, true};
    return {{type, records->from.get(static_cast<std::int64_t>(index->value), number)}};
  }

  Number value(const Term& term, const Thread& thread) {
    std::array<Number, 3> in;
    for (std::size_t i = 0; i < term.operands.size(); ++i) in[i] = value(term.operands[i], thread);
    switch (term.kind) {
      case T::constant: return {{term.type, term.value}};
      case T::plain: return {{term.type, term.value}, false, true};
      case T::variable: return thread.variables[term.number];
      case T::counter:
        if (term.number >= std::ssize(thread.counters))
          throw Invalid("a counter is outside its loop");
        return thread.counters.rbegin()[term.number];
      case T::apply:
        return (code_.flushes ? compute_flushing : compute)(
            term.op, std::span(in).first(term.operands.size()));
      case T::cast:
        return term.op == Op::bit_cast ? in[0].as(term.type) : converted(in[0], term.type);
      case T::lookup:
        return element(code_.constant_type, code_.constants.data(), in[0],
                       std::ssize(code_.constants));
      case T::field: return field(term.number, term.operands.empty() ? nullptr : in.data(), thread);
      case T::geometry:
        return integer(
            Threads(*launch).geometry(term.geometry, term.number, thread.place[term.number]));
      case T::lane: return integer(thread.lane);
      case T::parameter: return {launch->operands[2].number};
      case T::length: return integer(line->shape[0]);
      case T::line: return element(code_.line, line->values.data(), in[0], line->shape[0]);
      case T::table:
        if (!is_inside(in[0], table->shape[0])) return {{code_.table, 0}, true};
        return element(
            code_.table,
            table->values.data() + static_cast<std::int64_t>(in[0].value) * table->shape[1], in[1],
            table->shape[1]);
      case T::local: return element(code_.cells, thread.locals.data(), in[0], cell_count);
      case T::element:
      case T::extent: throw Invalid("only a tally has bins");
      case T::own: break;
    }
    return element(code_.out, column_of(thread), in[0], height(), columns());
  }

  /// A value on which the way through `statement` depends.
  Number decisive(const Statement& statement, std::size_t term, const Thread& thread) {
    Number x = value(statement.terms[term], thread);
    if (statement.kind != S::for_loop) x = converted(x, DType::bool_);
    if (!x.is_poisoned) return x;
    if (result == nullptr) throw Invalid("a branch on poison may have been removed");
    const S first = statement.body.empty() ? S::assign : statement.body[0].kind;
    // Only a plain kernel is sure to store something after a `return_`.
    if (first > S::return_ || (first == S::return_ && code_.constants.empty())) throw OutOfRange{};
    result->may_fail = true;
    return {x, false};
  }

  [[nodiscard]] Exact written(const Number& x, DType type) const {
    if (x.is_poisoned) throw OutOfRange{};
    return converted(x, type).value;
  }

  void write(const Statement& statement, Thread& thread) {
    const Number row = value(statement.terms[0], thread);
    const bool is_local = statement.kind == S::set_local;
    const Exact x = written(value(statement.terms[1], thread), is_local ? code_.cells : code_.out);
    if (!is_inside(row, is_local ? cell_count : height())) throw OutOfRange{};
    const auto i = static_cast<std::int64_t>(row.value);
    if (statement.kind != S::atomic) {
      (is_local ? thread.locals[i] : column_of(thread)[i * columns()]) = x;
      return;
    }
    Exact& total = result->out[(i + 1) * columns() - 1];
    const Op op = code_.atomic == Op::atomic_add   ? Op::add
                  : code_.atomic == Op::atomic_min ? Op::minimum
                  : code_.atomic == Op::atomic_max ? Op::maximum
                  : code_.atomic == Op::atomic_and ? Op::bit_and
                  : code_.atomic == Op::atomic_or  ? Op::bit_or
                                                   : Op::bit_xor;
    combine(op, total, x);
  }

  void combine(Op op, Exact& total, Exact x) const {
    total = compute(op, std::array<Number, 2>{{{{code_.out, total}}, {{code_.out, x}}}}).value;
  }

  void last_sum() {
    const std::int64_t count = columns() - 1;
    if (++result->out[count] < Exact(count)) return;
    for (std::int64_t i = 0; i < count; ++i)
      combine(Op::add, result->out[columns() + count], result->out[i]);
  }

  void meet_in_warps(const Group& group) {
    std::vector<int> present(threads_.back().warp + 1), live(present);
    for (const Thread* thread : group) ++present[thread->warp];
    for (const Thread& thread : threads_) live[thread.warp] += thread.flow != Flow::returns ? 1 : 0;
    if (std::ranges::equal(present, live,
                           [](int here, int all) { return here == 0 || here == all; }))
      return;
    if (!group[0]->counters.empty() || code_.has(S::return_))
      throw Invalid("a warp is not clearly divergent");
    result->error = "LaunchError";
  }

  void collective(const Statement& statement, const Group& group) {
    const auto what = static_cast<Collective>(statement.number);
    what >= Collective::block_sum ? meet(statement, group) : meet_in_warps(group);
    std::vector<WarpValues> values(threads_.back().warp + 1), lanes(values);
    for (const Thread* thread : group) {
      const Number x = value(statement.terms[0], *thread);
      const DType type =
          operator_of(what) == Op::add ? result_type(Op::add, std::array{x, x}) : x.type;
      values[thread->warp][thread->lane] = Number{{type, written(x, type)}};
      if (what > Collective::shuffle_xor) continue;
      const Number lane = value(statement.terms[1], *thread);
      if (!detail::is_integral(lane.type)) throw Invalid("a lane is no integer");
      lanes[thread->warp][thread->lane] = Number{{lane.type, written(lane, lane.type)}};
    }
    const std::vector<WarpValues> results = plain_collective(what, values, lanes);
    for (Thread* thread : group) {
      if (const auto& x = results[thread->warp][thread->lane])
        assign(*thread, statement.variable, *x);
    }
  }

  void meet(const Statement& barrier, const Group& group) {
    const auto is_live = [](const Thread& thread) { return thread.flow != Flow::returns; };
    if (std::ranges::count_if(threads_, is_live) == std::ssize(group)) return;
    // The others might yet return, or come here on a later pass.
    if (barrier.kind != S::barrier || !group[0]->counters.empty() || code_.has(S::return_))
      throw Invalid("a barrier is not clearly divergent");
    result->error = "LaunchError";
  }

  void exchange(const Statement& statement, const Group& group) {
    const bool is_in_warp = statement.kind == S::warp_exchange;
    is_in_warp ? meet_in_warps(group) : meet(statement, group);
    for (const Thread* thread : group)
      shared_[thread - threads_.data()] = written(value(statement.terms[0], *thread), code_.cells);
    for (Thread* thread : group) {
      Number source = value(statement.terms[1], *thread).to(DType::uint16);
      source.value = is_in_warp
                         ? std::min(Exact(32 * thread->warp) + std::fmod(source.value, Exact{32}),
                                    Exact(shared_.size() - 1))
                         : std::fmod(source.value, Exact(shared_.size()));
      assign(*thread, statement.variable,
             element(code_.cells, shared_.data(), source, std::ssize(shared_)));
    }
  }

  void assign(Thread& thread, int variable, const Number& x) const {
    thread.variables[variable] = converted(x, thread.variables[variable].type);
  }

  void draw(const Statement& statement, Thread& thread) {
    const auto type = static_cast<DType>(statement.number);
    if (statement.terms.empty())
      return assign(thread, statement.variable, {{type, thread.random.uniform(type)}});
    const Number low = value(statement.terms[0], thread).to(type);
    const Number high = value(statement.terms[1], thread).to(type);
    assign(thread, statement.variable,
           {{type, thread.random.integers(type, low.value, high.value)},
            low.is_poisoned || high.is_poisoned});
  }

  void call(const Statement& statement, const Group& group) {
    run(statement.body, group);
    for (Thread* thread : group) {
      const bool is_early = std::exchange(thread->flow, Flow::onward) == Flow::returns_value;
      assign(*thread, statement.variable,
             is_early ? thread->returned : value(statement.terms[0], *thread));
    }
  }

  void set_field(int number, const Number& x, const Thread& thread) {
    records->to.set(number_of(thread), number, written(x, code_.record.fields[number]));
  }

  void set_record(const Statement& statement, const Group& group) {
    const int count = static_cast<int>(code_.record.fields.size());
    for (Thread* thread : group) {
      const bool is_own = statement.terms.size() == 1;
      const Number index = is_own ? Number{} : value(statement.terms[1], *thread);
      for (int i = 0; i < count; ++i)
        thread->saved.push_back(field(i, is_own ? nullptr : &index, *thread));
    }
    run(statement.body, group);
    for (Thread* thread : group) {
      if (thread->flow == Flow::onward) {
        const std::span fields = std::span(thread->saved).last(count);
        fields[statement.number] = value(statement.terms[0], *thread);
        for (int i = 0; i < count; ++i) set_field(i, fields[i], *thread);
      }
      thread->saved.resize(thread->saved.size() - count);
    }
  }

  void start_loop(const Statement& loop, Thread& thread) {
    const bool counts = loop.kind == S::for_loop;
    const Number begin = counts ? decisive(loop, 0, thread) : integer(0, DType::int32);
    const Number end = counts ? decisive(loop, 1, thread) : integer(most_passes, DType::int32);
    const DType type = loop_type(begin.type, end.type);
    if (begin.to(type).value != begin.value || end.to(type).value != end.value ||
        std::abs(end.value - begin.value) > 1000)
      throw Invalid("a loop is too long");
    thread.counters.push_back(begin.to(type));
    thread.saved.push_back(end);
  }

  bool goes_on(const Statement& loop, Thread& thread) {
    Exact& count = thread.counters.back().value;
    const Exact end = thread.saved.back().value;
    if (thread.flow != Flow::onward || (loop.number < 0 ? count <= end : count >= end))
      return false;
    if (loop.kind == S::for_loop) return true;
    // The condition belongs to the loops further out.
    const Number own = thread.counters.back();
    thread.counters.pop_back();
    const bool holds = decisive(loop, 0, thread).value != 0;
    thread.counters.push_back(integer(static_cast<std::int64_t>(own.value) + 1, own.type));
    return holds;
  }

  void loop(const Statement& loop, const Group& group) {
    for (Thread* thread : group) start_loop(loop, *thread);
    for (Group inside = group; !inside.empty();) {
      std::erase_if(inside, [&](Thread* thread) { return !goes_on(loop, *thread); });
      run(loop.body, inside);
      for (Thread* thread : inside) {
        if (thread->flow == Flow::continues) thread->flow = Flow::onward;
        thread->counters.back().value += loop.number;
      }
    }
    for (Thread* thread : group) {
      if (thread->flow == Flow::breaks) thread->flow = Flow::onward;
      thread->counters.pop_back();
      thread->saved.pop_back();
    }
  }

  void scope(const Statement& statement, const Group& group) {
    for (Thread* thread : group) {
      thread->saved.push_back(thread->variables[statement.variable]);
      assign(*thread, statement.variable, value(statement.terms[0], *thread));
    }
    run(statement.body, group);
    for (Thread* thread : group) {
      thread->variables[statement.variable] = thread->saved.back();
      thread->saved.pop_back();
    }
  }

  void run(const std::vector<Statement>& body, Group group) {
    for (const Statement& statement : body) {
      std::erase_if(group, [](const Thread* thread) { return thread->flow != Flow::onward; });
      if (!group.empty()) run(statement, group);
    }
  }

  void run(const Statement& statement, const Group& group) {
    switch (statement.kind) {
      case S::scope: return scope(statement, group);
      case S::call: return call(statement, group);
      case S::set_record: return set_record(statement, group);
      case S::branch: {
        std::array<Group, 2> sides;
        for (Thread* thread : group)
          sides[decisive(statement, 0, *thread).value != 0].push_back(thread);
        run(statement.body, sides[1]);
        return run(statement.otherwise, sides[0]);
      }
      case S::for_loop:
      case S::while_loop: return loop(statement, group);
      case S::exchange:
      case S::warp_exchange: return exchange(statement, group);
      case S::collective: return collective(statement, group);
      case S::barrier: return meet(statement, group);
      default:
        for (Thread* thread : group) run_alone(statement, *thread);
    }
  }

  void run_alone(const Statement& statement, Thread& thread) {
    switch (statement.kind) {
      case S::assign: return assign(thread, statement.variable, value(statement.terms[0], thread));
      case S::swap: {
        const Number first = thread.variables[statement.variable];
        assign(thread, statement.variable, thread.variables[statement.number]);
        return assign(thread, statement.number, first);
      }
      case S::break_: thread.flow = Flow::breaks; return;
      case S::continue_: thread.flow = Flow::continues; return;
      case S::return_: thread.flow = Flow::returns; return;
      case S::return_value:
        thread.returned = value(statement.terms[0], thread);
        thread.flow = Flow::returns_value;
        return;
      case S::draw: return draw(statement, thread);
      case S::set_field:
        return set_field(statement.number, value(statement.terms[0], thread), thread);
      case S::fence: return;
      case S::last_sum: return last_sum();
      default: return write(statement, thread);
    }
  }

  const Code& code_;
  std::vector<Thread> threads_;
  Values shared_;
};

std::int64_t as_int64(const Number& x) {
  return static_cast<std::int64_t>(x.to(DType::int64).value);
}

}  // namespace

Exact plain_call(const Code& code, Typed first, Typed second) {
  Block block(code);
  Thread& thread = block.add_thread();
  thread.variables[0] = Number{first}.to(code.variables[0]);
  thread.variables[1] = Number{second}.to(code.variables[1]);
  thread.random = {as_int64(thread.variables[0]), as_int64(thread.variables[1])};
  block.run();
  const Number result = thread.flow == Flow::returns_value
                            ? block.converted(thread.returned, code.variables.back())
                            : thread.variables.back();
  if (result.is_poisoned) throw OutOfRange{};
  return result.value;
}

PlainLaunch plain_launch(const Step& step, const test::Twin& line, const test::Twin& table) {
  const Threads threads(step);
  PlainLaunch result{.error{},
                     .out = Values(cell_count * (threads.count() + 1)),
                     .type = step.code.out,
                     .shape{cell_count, threads.count() + 1}};
  std::optional<Records> records;
  if (step.code.has_records()) records.emplace(step, line.shape[0]);
  bool is_out_of_range = false;
  for (std::int64_t y = 0; y < threads.all[1]; y += threads.block[1]) {
    for (std::int64_t x = 0; x < threads.all[0]; x += threads.block[0]) {
      Block block(step.code);
      block.launch = &step;
      block.line = &line;
      block.table = &table;
      block.result = &result;
      block.records = records ? &*records : nullptr;
      // Under `over`, each row starts a new warp.
      const std::int64_t run = threads.has_blocks ? threads.in_block() : threads.block[0];
      for (std::int64_t i = 0; i < threads.in_block(); ++i) {
        Thread& thread = block.add_thread();
        thread.place = {x + i % threads.block[0], y + i / threads.block[0]};
        thread.warp = i / run * ((run + 31) / 32) + i % run / 32;
        thread.lane = i % run % 32;
        thread.random = {as_int64({step.operands[2].number}),
                         thread.place[1] * threads.all[0] + thread.place[0]};
      }
      try {
        block.run();
      } catch (const OutOfRange&) {
        is_out_of_range = true;
      }
    }
  }
  if (!result.error.empty() && (is_out_of_range || result.may_fail))
    throw Invalid("either of two errors may come first");
  if (is_out_of_range) result.error = "IndexError";
  if (records) {
    result.out = records->to.bytes();
    result.type = DType::uint8;
    result.shape = {std::ssize(result.out)};
  }
  return result;
}

PlainLaunch plain_rows(const Step& step, std::vector<test::Twin> in) {
  const std::int64_t length = in[0].shape[in[0].rank() - 1];
  const std::array<Shape, 4> cores{{{length}, {2, length}, {}, {length}}};
  Shape batch;
  for (std::size_t i = 0; i < in.size(); ++i) {
    const Shape& shape = in[i].shape;
    const auto rank = std::ssize(shape) - std::ssize(cores[i]);
    if (rank < 0 || !std::equal(shape.begin() + rank, shape.end(), cores[i].begin()))
      throw Invalid("an argument does not fit");
    Shape own;
    for (std::int64_t axis = 0; axis < rank; ++axis) own.push_back(shape[axis]);
    batch = test::common_shape(batch, own);
  }
  const auto whole = [&](const Shape& core) {
    Shape shape = batch;
    for (const std::int64_t extent : core) shape.push_back(extent);
    return shape;
  };
  for (std::size_t i = 0; i < in.size(); ++i) in[i] = in[i].broadcast_to(whole(cores[i]));

  PlainLaunch result{.error{}, .out{}, .type = step.code.out, .shape = whole({length})};
  for (std::int64_t row = 0; row < count_of(batch); ++row) {
    const auto part = [&](std::size_t i) {
      const auto first = in[i].values.begin() + row * count_of(cores[i]);
      return test::Twin{in[i].array, "", in[i].type, cores[i], {first, first + count_of(cores[i])}};
    };
    // Each row is a launch of one thread, whose column of the output is as long as the row.
    const Typed number{DType::int32, in[2].values[row]};
    const Step launch{
        .kind = Step::Kind::launch, .operands{{}, {}, {.number = number}}, .list{1, 1}};
    const test::Twin line = part(0);
    const test::Twin table = part(1);
    PlainLaunch own{.error{}, .out = Values(2 * length), .type = result.type, .shape{length, 2}};
    for (std::int64_t i = 0; i < length && in.size() > 3; ++i)
      own.out[2 * i] = in[3].values[row * length + i];
    Block block(step.code);
    block.launch = &launch;
    block.line = &line;
    block.table = &table;
    block.result = &own;
    block.add_thread().random = {as_int64({number}), 0};
    try {
      block.run();
    } catch (const OutOfRange&) {
      result.error = "IndexError";
    }
    result.may_fail |= own.may_fail;
    for (std::int64_t i = 0; i < length; ++i) result.out.push_back(own.out[2 * i]);
  }
  return result;
}

}  // namespace onepass::fuzz
