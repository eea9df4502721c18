#include "random_program.hpp"

#include <random>

namespace onepass::test {
namespace {

class Generator {
 public:
  explicit Generator(unsigned seed) : random_(seed) {}

  struct Context {
    int depth = 0;
    bool in_loop = false;
    bool is_together = false;
  };

  Program statements(Context context) {
    Program program(context.depth == 0 ? 7 : 1 + below(3));
    for (Statement& each : program) each = statement(context);
    if (context.depth > 0 && !context.is_together && below(3) == 0) {
      using enum Statement::Kind;
      const int exit = below(8);
      if (exit == 0) program.push_back({return_});
      if (exit > 0 && context.in_loop) program.push_back({exit % 2 == 0 ? break_ : continue_});
    }
    return program;
  }

 private:
  int below(int limit) { return static_cast<int>(random_() % limit); }

  Term term(int depth, bool is_uniform = false) {
    using enum Term::Kind;
    const auto pick = [&](Term::Kind first, Term::Kind last) {
      return static_cast<Term::Kind>(static_cast<int>(first) +
                                     below(static_cast<int>(last) - static_cast<int>(first) + 1));
    };
    if (depth == 0 || below(4) == 0) {
      const Term::Kind leaf = is_uniform      ? pick(constant, block)
                              : below(2) == 0 ? variable
                                              : pick(constant, counter);
      return {leaf, static_cast<std::uint32_t>(below(leaf == variable ? variable_count : 40))};
    }
    Term result{pick(is_uniform ? add : local, choose)};
    const int operands = result.kind == choose ? 3 : result.kind >= add ? 2 : 1;
    for (int i = 0; i < operands; ++i) result.operands.push_back(term(depth - 1, is_uniform));
    return result;
  }

  Statement statement(Context context) {
    using enum Statement::Kind;
    std::vector<Statement::Kind> kinds{assign, assign, swap, set_local, add_to_output};
    if (context.depth < 3)
      kinds.insert(kinds.end(), {branch, branch, branch, counted_loop, while_loop});
    if (context.is_together) kinds.insert(kinds.end(), {rotate, rotate, rotate});
    if (context.is_together && context.depth < 2)
      kinds.insert(kinds.end(), {block_branch, block_loop, block_loop});

    Statement result{kinds[below(static_cast<int>(kinds.size()))], below(variable_count),
                     below(variable_count)};
    const Statement::Kind kind = result.kind;
    const bool stays_together = kind == block_branch || kind == block_loop;
    result.term = term(2, stays_together || below(5) == 0);
    const bool loops = kind == counted_loop || kind == while_loop;
    const Context inner{context.depth + 1, context.in_loop || loops, stays_together};
    if (loops || kind == branch || stays_together) result.body = statements(inner);
    if ((kind == branch || kind == block_branch) && below(2) == 0)
      result.otherwise = statements(inner);
    return result;
  }

  std::mt19937 random_;
};

}  // namespace

Program random_program(unsigned seed, bool cooperates) {
  return Generator(seed).statements({.is_together = cooperates});
}

}  // namespace onepass::test
