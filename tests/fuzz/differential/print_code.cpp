#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "print.hpp"

namespace onepass::fuzz {
namespace {

using fmt::format;
using T = Term::Kind;
using S = Statement::Kind;

bool is_vec(const Record& record) {
  return !record.has_unlisted_member &&
         std::ranges::count(record.fields, record.fields[0]) == std::ssize(record.fields);
}

class CodePrinter {
 public:
  explicit CodePrinter(const Step& step) : step_(step), code_(step.code) {}

  std::string function() {
    const std::vector<DType>& types = code_.variables;
    result_type_ = types[2];
    return format(
        "vectorize<{0}({1}, {2})>([](Expr<{1}> v0, Expr<{2}> v1) {{\n    Expr<{0}> v2;\n{3}{4}    "
        "return v2;\n  }}{5})",
        print_type(types[2]), print_type(types[0]), print_type(types[1]),
        tools("cast<int64_t>(v0), cast<int64_t>(v1)"), lines(code_.body, 2), options());
  }

  std::string kernel() {
    const bool has_records = code_.has_records();
    std::string text = format(
        "jit([{}](View<const {}> line, View<const {}, 2> table, {}View<{}, 2> out, Expr<int> n) "
        "{{\n"
        "    const auto me = grid<2>().y * grid_size<1>() + grid<1>();\n",
        has_records ? "&" : "", print_type(code_.line), print_type(code_.table),
        has_records ? "View<const Record> given, View<Record> to, " : "", print_type(code_.out));
    if (has_records)
      text += format("    const auto from = {};\n",
                     code_.record.from_is_constant ? "constant(source)" : "given");
    const bool exchanges = code_.has(S::exchange) || code_.has(S::warp_exchange);
    if (exchanges || code_.is_sized_at_launch)
      text += "    const auto slot = thread_idx().y * block_dim().x + thread_idx().x;\n";
    text += cells();
    if (exchanges) {
      text +=
          format("    auto ring = shared<{}>({});\n    ring[slot] = 0;\n", print_type(code_.cells),
                 code_.is_sized_at_launch ? "block_dim().x * block_dim().y"
                                          : std::to_string(Threads(step_).in_block()));
    }
    return format("{}{}{}{}  }}{}{})", text, tools("n, me"), variables(), lines(code_.body, 2),
                  has_records ? ", target" : "", options());
  }

  std::string rows() {
    return format(
        "guvectorize(\"{}\", [](View<const {}> line, View<const {}, 2> table, Expr<int> n, "
        "View<{}> out) {{\n{}{}{}{}  }}{})",
        signature_of(step_), print_type(code_.line), print_type(code_.table), print_type(code_.out),
        cells(), tools("n, 0"), variables(), lines(code_.body, 2), options());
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
  [[nodiscard]] std::string options() const {
    return code_.flushes ? ", {.flush_denormals = true}" : "";
  }

  [[nodiscard]] std::string variables() const {
    std::string text;
    for (std::size_t i = 0; i < code_.variables.size(); ++i)
      text += format("    Expr<{}> v{};\n", print_type(code_.variables[i]), i);
    return text;
  }

  /// The table, and a generator with these arguments.
  [[nodiscard]] std::string tools(std::string_view seed_and_stream) const {
    if (code_.constants.empty()) return "";
    std::vector<std::string> numbers(code_.constants.size());
    std::ranges::transform(code_.constants, numbers.begin(),
                           [&](Exact x) { return print_number({code_.constant_type, x}); });
    return format("    [[maybe_unused]] const auto constants = constant<{}>({{{}}});\n{}",
                  print_type(code_.constant_type), fmt::join(numbers, ", "),
                  code_.has(S::draw) ? format("    Random random({});\n", seed_and_stream) : "");
  }

  [[nodiscard]] std::string cells() const {
    if (!code_.has_locals()) return "";
    return format(
        "    auto cells = {0}<{1}>({2}{3});\n    for_(0, {2}, [&](Expr<int> i) {{ {4} = 0; }});\n",
        code_.is_sized_at_launch ? "shared" : "local", print_type(code_.cells), cell_count,
        code_.is_sized_at_launch ? ", block_dim().x * block_dim().y + (n & 3)" : "", cell("i"));
  }

  [[nodiscard]] std::string cell(std::string_view index) const {
    return code_.is_sized_at_launch ? format("cells({}, slot)", index) : format("cells[{}]", index);
  }

  [[nodiscard]] std::string own(std::string_view index) const {
    return format("out({}{})", index, step_.kind == Step::Kind::rows ? "" : ", me");
  }

  [[nodiscard]] std::string member(int field) const {
    return is_vec(code_.record) ? format("[{}]", field) : format(".f{}", field);
  }

  static std::string record(std::span<const std::string> index) {
    return index.empty() ? "to[me]" : format("from[{}]", index[0]);
  }

  static std::string draw(const Statement& statement, const std::vector<std::string>& in) {
    const std::string type = print_type(static_cast<DType>(statement.number));
    return in.empty()
               ? format("random.uniform<{}>()", type)
               : format("random.integers<{0}>(cast<{0}>({1}), cast<{0}>({2}))", type, in[0], in[1]);
  }

  std::string call(const Statement& statement, const std::string& result, int depth) {
    const DType outer = std::exchange(result_type_, code_.variables[statement.variable]);
    std::string text = format("v{} = traced([&] {{\n{}{:{}}return cast<{}>({}); }})()",
                              statement.variable, lines(statement.body, depth + 1), "",
                              2 * depth + 2, print_type(result_type_), result);
    result_type_ = outer;
    return text;
  }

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
      case T::lookup: return format("constants[{}]", in[0]);
      case T::field: return record(in) + member(term.number);
      case T::geometry:
        return format("{}().{}", geometries[static_cast<int>(term.geometry)], "xy"[term.number]);
      case T::lane: return "lane_id()";
      case T::parameter: return "n";
      case T::length: return "line.shape(0)";
      case T::line: return format("line[{}]", in[0]);
      case T::table: return format("table({}, {})", in[0], in[1]);
      case T::local: return cell(in[0]);
      case T::element:
        return format("{}({})", term.number == 1 ? "own" : "bins", fmt::join(in, ", "));
      case T::extent: return "bins.shape(0)";
      case T::own: break;
    }
    return own(in[0]);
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
      case S::draw: return format("v{} = {}", variable, draw(statement, in));
      case S::call: return call(statement, in[0], depth);
      case S::return_value: return format("return_(cast<{}>({}))", print_type(result_type_), in[0]);
      case S::set_field: return format("to[me]{} = {}", member(statement.number), in[0]);
      case S::set_record:
        return format("[&](Expr<Record> r) {{ {} r{} = {}; to[me] = r; }}({})",
                      block(statement.body), member(statement.number), in[0],
                      record(std::span(in).subspan(1)));
      case S::branch:
        if (statement.has_else_if()) {
          std::string text = format("if_({}, [&] {})", in[0], block(statement.body));
          const Statement* link = &statement;
          while (link->has_else_if()) {
            link = link->otherwise.data();
            text += format(".else_if({}, [&] {})", value(link->terms[0]), block(link->body));
          }
          return link->otherwise.empty() ? text
                                         : format("{}.else_([&] {})", text, block(link->otherwise));
        }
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
      case S::set_local: return format("{} = {}", cell(in[0]), in[1]);
      case S::store: return format("{} = {}", own(in[0]), in[1]);
      case S::atomic:
        return format("{}(out({}, grid_size<2>().x * grid_size<2>().y), {})",
                      info(code_.atomic).name, in[0], in[1]);
      case S::exchange:
        return format(
            "ring[slot] = {}; sync_threads(); v{} = ring[Expr<uint16_t>({}) % {}]; sync_threads()",
            in[0], variable, in[1],
            code_.is_sized_at_launch ? "ring.size()" : std::to_string(Threads(step_).in_block()));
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
  /// Of the innermost `call`, or else of the function.
  DType result_type_ = DType::int32;
};

}  // namespace

std::string print_record(std::string_view name, const Record& record) {
  const std::string first = print_type(record.fields[0]);
  if (is_vec(record))
    return format("using {} = Vec<{}, {}>;\n\n", name, first, record.fields.size());
  std::string members;
  std::string names;
  for (std::size_t i = 0; i < record.fields.size(); ++i) {
    members += format("  {} f{};\n", print_type(record.fields[i]), i);
    names += format(", f{}", i);
  }
  if (record.has_unlisted_member) members += format("  {} unlisted;\n", first);
  return format("struct {0} {{\n{1}}};\nONEPASS_STRUCT({0}{2});\n\n", name, members, names);
}

std::string print_code(const Step& step) {
  CodePrinter printer(step);
  if (step.kind == Step::Kind::tally) return printer.tally();
  if (step.kind == Step::Kind::rows) return printer.rows();
  return step.kind == Step::Kind::launch ? printer.kernel() : printer.function();
}

}  // namespace onepass::fuzz
