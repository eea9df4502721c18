#include "data/formats/row_filter.hpp"

#include <algorithm>
#include <onepass/create.hpp>
#include <onepass/formula.hpp>
#include <onepass/math.hpp>

#include "data/formula/evaluate.hpp"
#include "data/formula/functions.hpp"
#include "data/table/columns.hpp"

namespace onepass::detail::inline data {
namespace {

using StepKind = formula::Step::Kind;

/// What is known of a part of a formula.
struct Subformula {
  /// Set if it is a column alone.
  std::optional<std::string> column{};
  /// If it uses no column, a formula with the same value. Otherwise empty.
  std::string constant{};
  /// A literal, perhaps with a sign. It cannot be NaN, which `in` finds and `==` does not.
  bool is_literal = false;
  bool is_list = false;
  /// Set for a list of literals.
  std::optional<std::vector<std::string>> literals{};
  /// These hold wherever it is true.
  std::vector<Conjunct> conjuncts{};
  bool uses_column = false;
};

Op mirrored(Op op) {
  switch (op) {
    case Op::less: return Op::greater;
    case Op::less_equal: return Op::greater_equal;
    case Op::greater: return Op::less;
    case Op::greater_equal: return Op::less_equal;
    default: return op;
  }
}

std::vector<Conjunct> conjuncts_of(Op op, const Subformula& a, const Subformula& b) {
  if (a.column && !b.constant.empty()) return {Conjunct{{*a.column}, op, {b.constant}}};
  if (b.column && !a.constant.empty()) return {Conjunct{{*b.column}, mirrored(op), {a.constant}}};
  if (a.column && b.literals && op == Op::equal) return {Conjunct{{*a.column}, op, *b.literals}};
  return {};
}

Subformula list_of(std::span<const Subformula> items) {
  if (!std::ranges::all_of(items, &Subformula::is_literal)) return {.is_list = true};
  std::vector<std::string> literals;
  for (const Subformula& item : items) literals.push_back(item.constant);
  return {.is_list = true, .literals = std::move(literals)};
}

Subformula operation_on(const formula::Step& step, std::span<const Subformula> operands) {
  const Subformula& a = operands.front();
  const Subformula& b = operands.back();
  Subformula result;
  if (step.op == Op::logical_and || step.op == Op::bit_and) {
    result.conjuncts = a.conjuncts;
    result.conjuncts.insert(result.conjuncts.end(), b.conjuncts.begin(), b.conjuncts.end());
  } else if (!a.constant.empty() && !b.constant.empty()) {
    result.constant = fmt::format("({} {} {})", operands.size() == 2 ? a.constant : "",
                                  step.token.spelling, b.constant);
    result.is_literal = step.op == Op::negate && a.is_literal;
  }
  return result;
}

bool is_elementwise_call(const formula::Step& call, std::span<const Subformula> operands) {
  const formula::Reach reach = formula::reach_of(call);
  if (reach == formula::Reach::element_of_first) {
    return operands.size() > call.keywords.size() && !operands[0].is_list &&
           std::ranges::none_of(operands.subspan(1), &Subformula::uses_column);
  }
  // Outside `select` a list is an array, whose elements go with certain rows.
  return reach == formula::Reach::element && (formula::callee(call) == "select" ||
                                              std::ranges::none_of(operands, &Subformula::is_list));
}

/// The formula for whether the comparison may hold between the bounds.
std::string test_of_bounds(Op op, const std::string& constant) {
  switch (op) {
    case Op::less: return "min < " + constant;
    case Op::less_equal: return "min <= " + constant;
    case Op::greater: return "max > " + constant;
    case Op::greater_equal: return "max >= " + constant;
    case Op::equal: return fmt::format("min <= {0} and max >= {0}", constant);
    default: return fmt::format("min != {0} or max != {0}", constant);
  }
}

}  // namespace

RowFilter::RowFilter(std::string text, std::span<const std::string> names)
    : formula(std::move(text)) {
  const auto named = [&](const formula::Token& token) -> Subformula {
    const auto& name = std::get<std::string>(token.value);
    if (std::ranges::count(names, name) == 0) return {.constant = std::string(token.spelling)};
    if (std::ranges::count(columns, name, &WantedColumn::name) == 0) columns.push_back({name});
    return {.column = name};
  };
  std::vector<Subformula> stack;
  for (const formula::Step& step : formula::parse(formula)) {
    const auto first = stack.end() - static_cast<std::ptrdiff_t>(step.operands);
    std::vector<Subformula> operands(std::move_iterator{first}, std::move_iterator{stack.end()});
    stack.erase(first, stack.end());
    Subformula& result = stack.emplace_back();
    switch (step.kind) {
      case StepKind::literal:
        result = {.constant = std::string(step.token.spelling), .is_literal = true};
        break;
      case StepKind::name: result = named(step.token); break;
      case StepKind::list: result = list_of(operands); break;
      case StepKind::call: is_elementwise &= is_elementwise_call(step, operands); break;
      case StepKind::operation: result = operation_on(step, operands); break;
      case StepKind::comparison:
      case StepKind::membership:
        result.conjuncts = conjuncts_of(step.op, operands[0], operands[1]);
        break;
    }
    result.uses_column = result.column || std::ranges::any_of(operands, &Subformula::uses_column);
    if (step.is_chained) stack.push_back(std::move(operands.back()));
  }
  if (is_elementwise) conjuncts = std::move(stack.back().conjuncts);
}

void RowFilter::bind(const Table& no_rows, std::span<const std::string> names) {
  const auto type_of = [&](const std::string& name) {
    return TableAccess::columns(no_rows.select({name}))[0].type();
  };
  for (WantedColumn& column : columns) column.type = type_of(column.name);
  for (Conjunct& conjunct : conjuncts) conjunct.column.type = type_of(conjunct.column.name);

  Table all = no_rows;
  for (const std::string& name : names) {
    if (!all.contains(name)) all.set(name, zeros<bool>({0}));
  }
  try {
    static_cast<void>(no_rows.filter(evaluate(formula, all)));
  } catch (const ShapeError&) {
    // The likes of `max(x)` need rows.
    if (is_elementwise) throw;
  } catch (const ValueError&) {
    if (is_elementwise) throw;
  }
}

std::vector<bool> may_hold(const Conjunct& conjunct, const Table& bounds) {
  std::vector<bool> any(bounds.rows(), false);
  for (const std::string& constant : conjunct.constants) {
    const std::vector<bool> each =
        evaluate(test_of_bounds(conjunct.op, constant), bounds).as<bool>().to_vector();
    for (std::size_t i = 0; i < any.size(); ++i) any[i] = any[i] || each[i];
  }
  return any;
}

}  // namespace onepass::detail::inline data
