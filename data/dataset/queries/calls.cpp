#include "data/dataset/queries/calls.hpp"

#include <algorithm>
#include <onepass/formula.hpp>

namespace onepass::detail::inline data::datasets {
namespace {

using formula::Reach;
using formula::Token;

/// A call as it is written.
struct Spelling {
  std::string_view whole;
  /// By the name of the parameter.
  std::map<std::string_view, std::string_view> arguments;
};

std::string_view between(const Token& first, const Token& last) {
  return {first.spelling.begin(), last.spelling.end()};
}

/// Nothing if the arguments do not suit the function's parameters.
std::optional<Spelling> spelling_of(const formula::Step& call, std::span<const Token> tokens) {
  const std::vector<std::string_view>& parameters =
      formula::functions().at(formula::callee(call)).parameters;
  const auto name = std::ranges::find_if(tokens, [&](const Token& token) {
    return token.spelling.data() == call.token.spelling.data();
  });
  Spelling spelling;
  auto start = name + 2;
  int depth = 1;
  for (auto token = start; depth > 0; ++token) {
    if (token->is("(") || token->is("[")) ++depth;
    if (token->is(")") || token->is("]")) --depth;
    spelling.whole = between(*name, *token);
    if (depth > 0 && (depth > 1 || !token->is(","))) continue;
    if (start == token) continue;
    const bool is_named = start[1].is("=");
    if (!is_named && spelling.arguments.size() >= parameters.size()) return std::nullopt;
    const std::string_view parameter =
        is_named ? start->spelling : parameters[spelling.arguments.size()];
    if (std::ranges::count(parameters, parameter) == 0 ||
        !spelling.arguments.emplace(parameter, between(start[is_named ? 2 : 0], token[-1])).second)
      return std::nullopt;
    start = token + 1;
  }
  return spelling;
}

/// Nothing unless the argument is a constant integer.
std::optional<std::int64_t> integer_argument(const Spelling& spelling, std::string_view parameter) {
  const auto found = spelling.arguments.find(parameter);
  if (found == spelling.arguments.end()) return 1;
  const formula::Formula argument(found->second);
  if (!argument.names().empty()) return std::nullopt;
  const Array<> value = evaluate(found->second, std::map<std::string, Array<>>());
  if (!is_signed(value.dtype()) || !is_integral(value.dtype()) || value.size() != 1)
    return std::nullopt;
  return value.item<std::int64_t>();
}

/// Nothing if the call cannot take its rows a part at a time.
std::optional<Call> call_of(const formula::Step& step, std::string_view text,
                            std::span<const Token> tokens) {
  const Reach reach = reach_of(step);
  if (reach != Reach::mergeable && reach != Reach::scan && reach != Reach::window)
    return std::nullopt;
  const std::optional<Spelling> spelling = spelling_of(step, tokens);
  if (!spelling) return std::nullopt;
  for (const std::string_view parameter : {"axis", "keepdims", "prepend", "append"}) {
    if (spelling->arguments.contains(parameter)) return std::nullopt;
  }
  Call call{reach, formula::callee(step), std::string(spelling->whole),
            static_cast<std::size_t>(spelling->whole.data() - text.data())};
  if (reach == Reach::scan) {
    if (spelling->arguments.size() != 1) return std::nullopt;
    call.argument = spelling->arguments.begin()->second;
  } else if (reach == Reach::window) {
    const bool rolls = call.function.starts_with("rolling");
    const std::optional<std::int64_t> length =
        integer_argument(*spelling, rolls                      ? "window"
                                    : call.function == "shift" ? "periods"
                                                               : "n");
    if (!length || *length == INT64_MIN) return std::nullopt;
    call.before = std::max<std::int64_t>(rolls ? *length - 1 : *length, 0);
    call.after = call.function == "shift" ? std::max<std::int64_t>(-*length, 0) : 0;
  }
  return call;
}

/// What is known of a part of a formula.
struct Subterm {
  bool uses_rows = false;
  bool has_call = false;
  bool is_list = false;
};

bool is_elementwise(const formula::Step& step, std::span<const Subterm> operands) {
  if (step.kind == formula::Step::Kind::list || step.kind == formula::Step::Kind::membership)
    return true;
  if (reach_of(step) == Reach::element_of_first) {
    return operands.size() > step.keywords.size() && !operands[0].is_list &&
           std::ranges::none_of(operands.subspan(1), &Subterm::uses_rows);
  }
  return reach_of(step) == Reach::element;
}

}  // namespace

Calls calls_in(const formula::Formula& formula, const Pipeline& input) {
  const std::vector<Token> tokens = formula::tokenize(formula.text());
  Calls calls;
  std::vector<Subterm> stack;
  for (const formula::Step& step : formula.steps()) {
    const auto first = stack.end() - static_cast<std::ptrdiff_t>(step.operands);
    const std::vector<Subterm> operands(first, stack.end());
    stack.erase(first, stack.end());
    Subterm result{std::ranges::any_of(operands, &Subterm::uses_rows),
                   std::ranges::any_of(operands, &Subterm::has_call),
                   step.kind == formula::Step::Kind::list};
    if (step.kind == formula::Step::Kind::name) {
      result.uses_rows =
          input.names == nullptr || input.has(std::get<std::string>(step.token.value));
    } else if (!is_elementwise(step, operands) && (result.uses_rows || takes_rows(step))) {
      const std::optional<Call> call = call_of(step, formula.text(), tokens);
      if (!call || std::ranges::any_of(operands, &Subterm::is_list)) return {{}, true};
      if (!result.has_call) calls.innermost.push_back(*call);
      result.uses_rows = result.has_call = true;
    }
    stack.push_back(result);
    if (step.is_chained) stack.push_back(operands.back());
  }
  return calls;
}

}  // namespace onepass::detail::inline data::datasets
