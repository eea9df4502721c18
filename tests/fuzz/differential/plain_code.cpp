#include "plain_code.hpp"

#include <algorithm>
#include <cmath>

#include "plain_signs.hpp"
#include "plain_warps.hpp"

namespace onepass::fuzz {
namespace {

using T = Term::Kind;
using S = Statement::Kind;

enum class Flow : std::uint8_t { onward, breaks, continues, returns };

struct Thread {
  std::array<std::int64_t, 2> place{};
  /// Its warp's number among those that run together, and its place there.
  std::int64_t warp = 0;
  std::int64_t lane = 0;
  std::vector<Number> variables{};
  std::vector<Number> counters{};
  /// Where each loop around it ends, and the variables that scopes hide.
  std::vector<Number> saved{};
  std::array<Exact, cell_count> locals{};
  Flow flow = Flow::onward;
};

struct OutOfRange : std::exception {};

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

  // Only for kernels:
  const Step* launch = nullptr;
  const test::Twin* line = nullptr;
  const test::Twin* table = nullptr;
  PlainLaunch* result = nullptr;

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
  [[nodiscard]] Exact* column_of(const Thread& thread) const {
    return &result->out[thread.place[1] * Threads(*launch).all[0] + thread.place[0]];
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
      case T::apply: return compute(term.op, std::span(in).first(term.operands.size()));
      case T::cast: return term.op == Op::bit_cast ? in[0].as(term.type) : in[0].to(term.type);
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
    return element(code_.out, column_of(thread), in[0], cell_count, columns());
  }

  /// A value on which the way through `statement` depends.
  Number decisive(const Statement& statement, std::size_t term, const Thread& thread) {
    const Number x = value(statement.terms[term], thread);
    if (!x.is_poisoned) return x;
    const S first = statement.body.empty() ? S::assign : statement.body[0].kind;
    if (first >= S::return_) throw OutOfRange{};
    result->may_fail = true;
    return {x, false};
  }

  static Exact written(const Number& x, DType type) {
    if (x.is_poisoned) throw OutOfRange{};
    return x.to(type).value;
  }

  void write(const Statement& statement, Thread& thread) {
    const Number row = value(statement.terms[0], thread);
    const bool is_local = statement.kind == S::set_local;
    const Exact x = written(value(statement.terms[1], thread), is_local ? code_.cells : code_.out);
    if (!is_inside(row, cell_count)) throw OutOfRange{};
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

  static void assign(Thread& thread, int variable, const Number& x) {
    thread.variables[variable] = x.to(thread.variables[variable].type);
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
      case S::fence: return;
      case S::last_sum: return last_sum();
      default: return write(statement, thread);
    }
  }

  const Code& code_;
  std::vector<Thread> threads_;
  Values shared_;
};

}  // namespace

Exact plain_call(const Code& code, Typed first, Typed second) {
  Block block(code);
  Thread& thread = block.add_thread();
  thread.variables[0] = Number{first}.to(code.variables[0]);
  thread.variables[1] = Number{second}.to(code.variables[1]);
  block.run();
  return thread.variables.back().value;
}

PlainLaunch plain_launch(const Step& step, const test::Twin& line, const test::Twin& table) {
  const Threads threads(step);
  PlainLaunch result{.error{}, .out = Values(cell_count * (threads.count() + 1))};
  bool is_out_of_range = false;
  for (std::int64_t y = 0; y < threads.all[1]; y += threads.block[1]) {
    for (std::int64_t x = 0; x < threads.all[0]; x += threads.block[0]) {
      Block block(step.code);
      block.launch = &step;
      block.line = &line;
      block.table = &table;
      block.result = &result;
      // Under `over`, each row starts a new warp.
      const std::int64_t run = threads.has_blocks ? threads.in_block() : threads.block[0];
      for (std::int64_t i = 0; i < threads.in_block(); ++i) {
        Thread& thread = block.add_thread();
        thread.place = {x + i % threads.block[0], y + i / threads.block[0]};
        thread.warp = i / run * ((run + 31) / 32) + i % run / 32;
        thread.lane = i % run % 32;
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
  return result;
}

}  // namespace onepass::fuzz
