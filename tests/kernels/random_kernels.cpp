#include <cstdlib>
#include <deque>

#include "random_program.hpp"
#include "support/test.hpp"

namespace onepass::test {
namespace {

using Word = std::uint32_t;
using Kind = Statement::Kind;

constexpr int blocks = 3;
constexpr int block_threads = 43;
constexpr std::array<Word, cell_count> input{3, 1, 4, 1, 5, 9, 2, 6};

/// `State` is a traced thread or a plain one.
template <class State>
auto value_of(const Term& term, State& state) -> typename State::Value {
  using enum Term::Kind;
  const auto operand = [&](int i) { return value_of(term.operands[i], state); };
  switch (term.kind) {
    case constant: return term.number;
    case block: return state.block;
    case variable: return state.variables[term.number];
    case thread: return state.thread;
    case counter: return state.counters.back();
    case local: return state.locals[operand(0) % cell_count];
    case guarded_input: return state.guarded_input(operand(0) % (2 * cell_count));
    case add: return operand(0) + operand(1);
    case subtract: return operand(0) - operand(1);
    case multiply: return operand(0) * operand(1);
    case bit_xor: return operand(0) ^ operand(1);
    case divide: return floor_divide(operand(0), operand(1));
    case less: return operand(0) < operand(1);
    case both: return operand(0) && operand(1);
    case choose: break;
  }
  return where(operand(0) % 2, operand(1), operand(2));
}

struct TracedThread {
  using Value = Expr<Word>;

  [[nodiscard]] Value guarded_input(const Value& i) const {
    return where(i < cell_count, in[i], 7U);
  }

  void run(const Program& program) {
    for (const Statement& statement : program) run(statement);
  }

  void run(const Statement& statement) {
    const Value value = value_of(statement.term, *this);
    Value& variable = variables[statement.variable];
    Value& other = variables[statement.other];
    const auto body = [&] { run(statement.body); };
    const auto counted_body = [&](const Value& count) {
      counters.push_back(count);
      body();
      counters.pop_back();
    };
    switch (statement.kind) {
      case Kind::assign: variable = value; return;
      case Kind::swap: return std::swap(variable, other);
      case Kind::set_local: locals[other % cell_count] = value; return;
      case Kind::add_to_output: out(value % cell_count, thread) += variable; return;
      case Kind::branch:
      case Kind::block_branch:
        if (statement.otherwise.empty()) return if_(value % 2, body);
        return if_(value % 2, body, [&] { run(statement.otherwise); });
      case Kind::counted_loop: return for_(value % 7, 0, -2, counted_body);
      case Kind::block_loop: return for_(0, value % 3 + 1, counted_body);
      case Kind::while_loop: {
        Value passes = 0;
        return while_([&] { return passes++ < 4 && (variable + value) % 5 != 0; },
                      [&] { counted_body(passes); });
      }
      case Kind::break_: return break_();
      case Kind::continue_: return continue_();
      case Kind::return_: return return_();
      case Kind::rotate:
        ring[thread % block_threads] = value;
        sync_threads();
        variable = ring[(thread + other % 5) % block_threads];
        return sync_threads();
    }
  }

  View<const Word> in;
  View<Word, 2> out;
  View<Word> ring;
  View<Word> locals = local<Word>(cell_count);
  Value thread = grid<1>();
  Value block;
  std::array<Value, variable_count> variables{thread, 1, thread* thread, 5};
  /// Not a vector, which would move the outer counters into an inner scope as it grows.
  std::deque<Value> counters{Value(0)};
};

struct PlainThread {
  using Value = Word;
  enum class Flow : std::uint8_t { onward, breaks, continues, returns };

  static Value guarded_input(Value i) { return i < cell_count ? input[i] : 7; }

  Flow run(const Program& program) {
    for (const Statement& statement : program) {
      if (const Flow flow = run(statement); flow != Flow::onward) return flow;
    }
    return Flow::onward;
  }

  Flow loop(const Program& body, const std::function<bool(Value&)>& next_count) {
    Flow flow = Flow::onward;
    for (Value count = 0; flow != Flow::breaks && flow != Flow::returns && next_count(count);) {
      counters.push_back(count);
      flow = run(body);
      counters.pop_back();
    }
    return flow == Flow::returns ? flow : Flow::onward;
  }

  Flow run(const Statement& statement) {
    const Value value = value_of(statement.term, *this);
    Value& variable = variables[statement.variable];
    Value& other = variables[statement.other];
    switch (statement.kind) {
      case Kind::assign: variable = value; break;
      case Kind::swap: std::swap(variable, other); break;
      case Kind::set_local: locals[other % cell_count] = value; break;
      case Kind::add_to_output: out[value % cell_count] += variable; break;
      case Kind::branch: return run(value % 2 != 0 ? statement.body : statement.otherwise);
      case Kind::counted_loop:
        return loop(statement.body, [i = static_cast<int>(value % 7) + 2](Value& count) mutable {
          count = i -= 2;
          return i > 0;
        });
      case Kind::while_loop:
        return loop(statement.body,
                    [&](Value& passes) { return passes++ < 4 && (variable + value) % 5 != 0; });
      case Kind::break_: return Flow::breaks;
      case Kind::continue_: return Flow::continues;
      default: return Flow::returns;
    }
    return Flow::onward;
  }

  Value thread;
  Value block;
  std::array<Value, variable_count> variables{thread, 1, thread* thread, 5};
  std::array<Value, cell_count> locals{};
  std::array<Value, cell_count> out{};
  std::vector<Value> counters{0};
  bool has_returned = false;
};

/// Takes all threads of a block through each statement that they reach together.
struct PlainBlock {
  void each(const std::function<void(PlainThread&)>& step) {
    for (PlainThread& thread : threads) {
      if (!thread.has_returned) step(thread);
    }
  }

  void run(const Program& program) {
    for (const Statement& statement : program) run(statement);
  }

  void run(const Statement& statement) {
    const Word uniform = value_of(statement.term, threads[0]);
    if (statement.kind == Kind::rotate) {
      each([&](PlainThread& t) { ring[t.thread % block_threads] = value_of(statement.term, t); });
      each([&](PlainThread& t) {
        t.variables[statement.variable] =
            ring[(t.thread + t.variables[statement.other] % 5) % block_threads];
      });
    } else if (statement.kind == Kind::block_branch) {
      run(uniform % 2 != 0 ? statement.body : statement.otherwise);
    } else if (statement.kind == Kind::block_loop) {
      for (Word count = 0; count <= uniform % 3; ++count) {
        each([&](PlainThread& t) { t.counters.push_back(count); });
        run(statement.body);
        each([](PlainThread& t) { t.counters.pop_back(); });
      }
    } else {
      each(
          [&](PlainThread& t) { t.has_returned = t.run(statement) == PlainThread::Flow::returns; });
    }
  }

  std::vector<PlainThread> threads;
  std::array<Word, block_threads> ring{};
};

Values in_plain_cpp(const Program& program, bool cooperates) {
  constexpr int all = blocks * block_threads;
  Values out(std::size_t{cell_count} * all);
  for (Word number = 0; number < blocks; ++number) {
    PlainBlock block;
    for (Word t = 0; t < block_threads; ++t)
      block.threads.push_back({number * block_threads + t, cooperates ? number : blocks});
    block.run(program);
    block.each([](PlainThread& t) {
      for (int i = 0; i < variable_count; ++i) t.out[i] ^= t.variables[i];
    });
    for (const PlainThread& t : block.threads) {
      for (int i = 0; i < cell_count; ++i) out[i * all + t.thread] = t.out[i];
    }
  }
  return out;
}

Array<Word> as_kernel(const Program& program, bool cooperates) {
  const auto kernel = jit([&](View<const Word> in, View<Word, 2> out, Expr<Word> count) {
    TracedThread t{.in = in,
                   .out = out,
                   .ring = cooperates ? shared<Word>(block_threads) : local<Word>(1),
                   .block = cooperates ? Expr<Word>(block_idx().x) : count};
    for_(0, cell_count, [&](auto i) { t.locals[i] = 0; });
    if (cooperates) t.ring[thread_idx().x] = 0;
    t.run(program);
    for (int i = 0; i < variable_count; ++i) out(i, grid<1>()) ^= t.variables[i];
  });
  auto out = zeros<Word>({cell_count, blocks * block_threads});
  kernel[{blocks, block_threads}](input, out, blocks);
  return out;
}

TEST_CASE("random kernels agree with the same program in plain C++") {
  // For a longer search by hand.
  const char* wanted = std::getenv("RANDOM_KERNELS");
  const unsigned count = wanted != nullptr ? std::stoul(wanted) : 120;
  for (unsigned seed = 0; seed < count; ++seed) {
    CAPTURE(seed);
    const bool cooperates = seed % 3 == 0;
    const Program program = random_program(seed, cooperates);
    CHECK(holds(as_kernel(program, cooperates), in_plain_cpp(program, cooperates)));
  }
}

}  // namespace
}  // namespace onepass::test
