#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "print.hpp"

namespace onepass::fuzz {
namespace {

using fmt::format;
using T = Term::Kind;
using S = Statement::Kind;

class CodePrinter {
 public:
  explicit CodePrinter(const Step& step) : step_(step), code_(step.code) {}

  std::string function() {
    const std::vector<DType>& types = code_.variables;
    return format(
        "vectorize<{0}({1}, {2})>([](Expr<{1}> v0, Expr<{2}> v1) {{\n    Expr<{0}> v2;\n{3}    "
        "return v2;\n  }})",
        print_type(types[2]), print_type(types[0]), print_type(types[1]), lines(code_.body, 2));
  }

  std::string kernel() {
    std::string text = format(
        "jit([](View<const {}> line, View<const {}, 2> table, View<{}, 2> out, Expr<int> n) {{\n"
        "    const auto me = grid<2>().y * grid_size<1>() + grid<1>();\n",
        print_type(code_.line), print_type(code_.table), print_type(code_.out));
    if (code_.has_locals()) {
      text += format(
          "    auto cells = local<{0}>({1});\n    for_(0, {1}, [&](Expr<int> i) {{ cells[i] = 0; "
          "}});\n",
          print_type(code_.cells), cell_count);
    }
    if (code_.has(S::exchange) || code_.has(S::warp_exchange)) {
      text += format(
          "    auto ring = shared<{}>({});\n"
          "    const auto slot = thread_idx().y * block_dim().x + thread_idx().x;\n"
          "    ring[slot] = 0;\n",
          print_type(code_.cells), Threads(step_).in_block());
    }
    for (std::size_t i = 0; i < code_.variables.size(); ++i)
      text += format("    Expr<{}> v{};\n", print_type(code_.variables[i]), i);
    return text + lines(code_.body, 2) + "  })";
  }

  std::string tally() {
    const std::string type = print_type(code_.out);
    return format(
        "jit([](View<const {}> line, View<{}, {}> bins, Expr<int> n) {{\n{}    Expr<int64_t> "
        "v0;\n{}  }})",
        print_type(code_.line), type, step_.shape.size(),
        step_.amount > 0 ? format("    auto own = shared<{}>({});\n", type, step_.amount) : "",
        lines(code_.body, 2));
  }

 private:
  std::vector<std::string> values(const std::vector<Term>& terms) {
    std::vector<std::string> texts(terms.size());
    std::ranges::transform(terms, texts.begin(), [&](const Term& term) { return value(term); });
    return texts;
  }

  std::string value(const Term& term) {
    constexpr std::array geometries{"grid<2>", "grid_size<2>", "thread_idx", "block_idx",
                                    "block_dim"};
    std::vector<std::string> in = values(term.operands);
    switch (term.kind) {
      case T::constant: return format("Expr({})", print_number({term.type, term.value}));
      case T::plain: return print_number({term.type, term.value});
      case T::variable: return format("v{}", term.number);
      case T::counter: return format("i{}", loops_ - 1 - term.number);
      case T::apply:
        // It reads better, and an operator treats a plain number as it does an `Expr`.
        if (const Term& last = term.operands.back();
            term.op <= Op::logical_or && in.size() == 2 && last.kind == T::constant)
          in[1] = print_number({last.type, last.value});
        return print_op(term.op, in);
      case T::cast:
        return format("{}<{}>({})", term.op == Op::bit_cast ? "bit_cast" : "cast",
                      print_type(term.type), in[0]);
      case T::geometry:
        return format("{}().{}", geometries[static_cast<int>(term.geometry)], "xy"[term.number]);
      case T::lane: return "lane_id()";
      case T::parameter: return "n";
      case T::length: return "line.shape(0)";
      case T::line: return format("line[{}]", in[0]);
      case T::table: return format("table({}, {})", in[0], in[1]);
      case T::local: return format("cells[{}]", in[0]);
      case T::element:
        return format("{}({})", term.number == 1 ? "own" : "bins", fmt::join(in, ", "));
      case T::extent: return "bins.shape(0)";
      case T::own: break;
    }
    return format("out({}, me)", in[0]);
  }

  std::string lines(const std::vector<Statement>& body, int depth) {
    std::string text;
    for (const Statement& each : body)
      text += format("{:{}}{};\n", "", 2 * depth, line(each, depth));
    return text;
  }

  static std::string update(const Statement& statement, const std::vector<std::string>& in) {
    const std::string_view symbol = statement.op == Op::store ? "" : info(statement.op).spelling;
    if (in.size() > 1) return format("{} {}= {}", in[0], symbol, in[1]);
    return statement.number == 1 ? format("{0}{1}{1}", in[0], symbol)
                                 : format("{1}{1}{0}", in[0], symbol);
  }

  static std::string collective(const Statement& statement, const std::vector<std::string>& in) {
    constexpr std::array names{"shuffle",   "shuffle_up", "shuffle_down", "shuffle_xor",
                               "ballot",    "warp_any",   "warp_all",     "warp_sum",
                               "warp_min",  "warp_max",   "block_sum",    "block_min",
                               "block_max", "block_scan", "block_scan"};
    const auto what = static_cast<Collective>(statement.number);
    return format("v{} = {}({}{})", statement.variable, names[statement.number], in[0],
                  what <= Collective::shuffle_xor      ? ", " + in[1]
                  : what == Collective::exclusive_scan ? ", {.exclusive = true}"
                                                       : "");
  }

  std::string line(const Statement& statement, int depth) {
    const std::vector<std::string> in = values(statement.terms);
    const int variable = statement.variable;
    const auto block = [&](const std::vector<Statement>& body) {
      return format("{{\n{}{:{}}}}", lines(body, depth + 1), "", 2 * depth);
    };
    const auto loop_body = [&] {
      ++loops_;
      std::string text = block(statement.body);
      --loops_;
      return text;
    };
    const int counter = loops_;
    switch (statement.kind) {
      case S::assign: return format("v{} = {}", variable, in[0]);
      case S::swap: return format("onepass::swap(v{}, v{})", variable, statement.number);
      case S::scope:
        return format("[&](Expr<{}> v{}) {}({})", print_type(code_.variables[variable]), variable,
                      block(statement.body), in[0]);
      case S::branch:
        return format("if_({}, [&] {}{})", in[0], block(statement.body),
                      statement.otherwise.empty() ? "" : ", [&] " + block(statement.otherwise));
      case S::for_loop:
        return format("for_({}, {}, {}[&](auto i{}) {})", in[0], in[1],
                      in.size() > 2           ? in[2] + ", "
                      : statement.number == 1 ? ""
                                              : format("{}, ", statement.number),
                      counter, loop_body());
      case S::while_loop:
        return format(
            "[&](Expr<int> i{0}) {{ while_([&] {{ return i{0}++ < {1} && {2}; }}, [&] {3}); }}(0)",
            counter, most_passes, in[0], loop_body());
      case S::break_: return "break_()";
      case S::continue_: return "continue_()";
      case S::return_: return "return_()";
      case S::set_local: return format("cells[{}] = {}", in[0], in[1]);
      case S::store: return format("out({}, me) = {}", in[0], in[1]);
      case S::atomic:
        return format("{}(out({}, grid_size<2>().x * grid_size<2>().y), {})",
                      info(code_.atomic).name, in[0], in[1]);
      case S::exchange:
        return format(
            "ring[slot] = {}; sync_threads(); v{} = ring[Expr<uint16_t>({}) % {}]; sync_threads()",
            in[0], variable, in[1], Threads(step_).in_block());
      case S::warp_exchange:
        return format(
            "ring[slot] = {}; sync_warp(); v{} = ring[minimum(slot / 32 * 32 + Expr<uint16_t>({}) "
            "% 32, {})]; sync_warp()",
            in[0], variable, in[1], Threads(step_).in_block() - 1);
      case S::collective: return collective(statement, in);
      case S::fence: return statement.number == 1 ? "block_fence()" : "thread_fence()";
      case S::last_sum:
        return format(
            "thread_fence(); if_(atomic_add(out(0, {0}), 1) == {0} - 1, [&] {{ for_(0, {0}, "
            "[&](auto i) {{ out(1, {0}) = out(1, {0}) + out(0, i); }}); }})",
            Threads(step_).count());
      case S::update: return (statement.is_ticket ? "v0 = " : "") + update(statement, in);
      case S::barrier: break;
    }
    return "sync_threads()";
  }

  const Step& step_;
  const Code& code_;
  int loops_ = 0;
};

}  // namespace

std::string print_code(const Step& step) {
  CodePrinter printer(step);
  if (step.kind == Step::Kind::tally) return printer.tally();
  return step.kind == Step::Kind::launch ? printer.kernel() : printer.function();
}

}  // namespace onepass::fuzz
