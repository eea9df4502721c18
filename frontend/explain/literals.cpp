// Hints about literals that widen float arithmetic. As in C++, `floats * 0.5` computes in double.
// That halves the lanes of a vector, and most GPUs are many times slower at it.
#include <algorithm>
#include <cmath>
#include <map>
#include <onepass/detail/signature.hpp>

#include "frontend/array/scalar_text.hpp"
#include "frontend/explain/explanation.hpp"
#include "ir/core/arithmetic.hpp"
#include "ir/planner/labels.hpp"

namespace onepass::detail::inline frontend {
namespace {

bool is_double(DType type) { return part_of(type) == DType::float64; }
bool is_single(DType type) { return computed_type(part_of(type)) == DType::float32; }

/// Whether a scalar of this type takes the op from float32 to float64. An integer does so only in
/// the functions of <cmath>, and beside an `Array<>`.
bool widens_floats(Op op, DType type, bool is_inferred) {
  const Typing typing = info(op).typing;
  const bool is_of_cmath = typing == Typing::real || typing == Typing::real_to_bool;
  const std::array types{DType::float32, type};
  return typing != Typing::scale &&
         is_double(is_of_cmath ? floating(types, is_inferred) : common(types, is_inferred));
}

/// The number as a C++ floating-point literal, such as "2.0".
std::string floating_text(Scalar scalar) {
  const std::string text = to_text(scalar, "");
  return text.find_first_not_of("-0123456789") == std::string::npos ? text + ".0" : text;
}

/// The hint for one literal. Empty if the number is out of float's range.
std::string hint_for(Scalar literal, std::string_view place) {
  std::string written = to_text(literal, "");
  std::string remedy = "make it a std::complex<float>";
  if (!is_complex(literal.type)) {
    const auto value = from_bits<double>(convert_bits(literal.bits, literal.type, DType::float64));
    const auto narrow = static_cast<float>(value);
    if (std::isnormal(value) && !std::isnormal(narrow)) return {};
    if (is_floating(literal.type)) written = floating_text(literal);
    remedy =
        std::isfinite(value) ? fmt::format("write {}f", floating_text(narrow)) : "make it a float";
  }
  return fmt::format("The {} {} in {} turns float32 arithmetic into float64; {}.",
                     is_integral(literal.type) ? "integer" : "double", written, place, remedy);
}

Id before_cast(const Function& code, Id value) {
  return code[value].op == Op::cast ? code[value].operands[0] : value;
}

/// By instruction: whether it is a double that `where` chooses among literals.
std::vector<bool> find_choices(const Function& code) {
  std::vector<bool> is_choice(code.size(), false);
  const auto is_literal = [&](Id arm) {
    return is_choice[arm] || code[before_cast(code, arm)].op == Op::constant;
  };
  for (Id id = 0; id < code.size(); ++id) {
    const Instruction& each = code[id];
    if (each.op == Op::variable || each.op == Op::read) is_choice[id] = is_choice[each.operands[0]];
    if (each.op == Op::where && is_double(each.type))
      is_choice[id] = is_literal(each.operands[1]) && is_literal(each.operands[2]);
  }
  return is_choice;
}

/// The constants that a choice is among, or the constant itself. Skips the choices marked in
/// `seen`.
std::vector<Id> constants_behind(const Function& code, Id literal, std::vector<bool>& seen) {
  std::vector<Id> constants;
  for (std::vector<Id> left{literal}; !left.empty();) {
    const Id id = left.back();
    left.pop_back();
    if (code[id].op == Op::constant) {
      constants.push_back(id);
    } else if (!seen[id] && code[id].op == Op::where) {
      left.insert(left.end(), {code[id].operands[2], code[id].operands[1]});
    } else if (!seen[id]) {
      left.push_back(code[id].operands[0]);
    }
    seen[id] = true;
  }
  return constants;
}

/// The hints for a traced function. One that takes doubles means to use them, and gets none. In the
/// others, a literal that the user wrote is a direct operand, while what is declared double or cast
/// to it comes through a variable.
std::vector<std::string> hints_in(const Callee& callee) {
  const Function& code = callee.function;
  std::vector<std::string> hints;
  // By instruction: whether it is double only because of a literal.
  std::vector<bool> is_widened(code.size(), false);
  const std::vector<bool> is_choice = find_choices(code);
  std::vector<bool> seen(code.size(), false);
  for (Id id = 0; id < code.size(); ++id) {
    const Instruction& instruction = code[id];
    if (instruction.op == Op::parameter && is_double(instruction.type)) return {};
    if (instruction.op == Op::variable || instruction.op == Op::read)
      is_widened[id] = is_widened[instruction.operands[0]];
    if (info(instruction.op).typing >= Typing::given) continue;

    // The constants that an op is written with come after the casts of its operands, or else
    // within a longer sequence, whose steps are not declared as variables.
    const bool is_declared = id + 1 < code.size() && code[id + 1].op == Op::variable;
    Id widened_at = no_id;
    Id literal = no_id;
    for (const Id operand : instruction.inputs()) {
      if (!is_double(code[operand].type)) continue;
      const Id source = before_cast(code, operand);
      if (code[source].op == Op::constant || (code[source].op == Op::read && is_choice[source])) {
        literal = source;
      } else if (is_single(code[source].type)) {
        widened_at = operand;
      } else if (is_declared && code[source].op == Op::read && is_widened[source]) {
        widened_at = id;
        is_widened[id] = is_double(instruction.type);
      }
    }
    if (widened_at == no_id || literal > widened_at) continue;
    for (const Id constant : constants_behind(code, literal, seen)) {
      if (!widens_floats(instruction.op, code[constant].type, false)) continue;
      Scalar scalar;
      scalar.type = code[constant].type;
      scalar.bits = code[constant].immediate;
      hints.push_back(hint_for(scalar, callee.name));
      is_widened[id] = is_double(instruction.type) && !hints.back().empty();
    }
  }
  return hints;
}

/// The hints for a graph, by the node of the scalar.
std::map<Id, std::string> hints_in(const PlannedGraph& planned) {
  const Graph& graph = planned.graph;
  // By node: whether it would work in float32 if all scalars were floats, but does not.
  std::vector<bool> is_widened(graph.size(), false);
  // By node: whether it is a scalar, or a choice between doubles that are.
  std::vector<bool> is_literal(graph.size(), false);
  const auto has_real_doubles = [&](Id node) {
    return is_double(graph[node].type) && !is_literal[node] && !is_widened[node];
  };
  const auto is_arithmetic = [&](Id node) { return info(graph[node].op).typing < Typing::given; };
  for (Id node = 0; node < graph.size(); ++node) {
    const Op op = graph[node].op;
    is_literal[node] = op == Op::parameter ||
                       (op == Op::where && is_double(graph[node].type) &&
                        is_literal[graph.operands(node)[1]] && is_literal[graph.operands(node)[2]]);
    if (op == Op::view || op == Op::take || is_fold(op))
      is_widened[node] = is_widened[graph.operands(node)[0]];
    if (!is_arithmetic(node)) continue;
    std::vector<DType> types;
    std::vector<DType> as_floats;
    bool has_floats = false;
    for (const Id operand : graph.operands(node)) {
      const DType type = graph[operand].type;
      const bool is_scalar = is_literal[operand];
      const bool narrows = is_scalar || (is_widened[operand] && is_double(type));
      types.push_back(type);
      as_floats.push_back(!narrows ? type : is_complex(type) ? DType::complex64 : DType::float32);
      has_floats |= !is_scalar && is_single(as_floats.back());
    }
    const bool is_inferred = graph[node].is(role::inferred);
    is_widened[node] = has_floats && is_double(signature(op, types, is_inferred).operand) &&
                       is_single(signature(op, as_floats, is_inferred).operand);
  }

  // A value that later meets real doubles would be widened there anyway, so it gets no hint.
  std::vector<bool> meets_doubles(graph.size(), false);
  std::map<Id, std::string> hints;
  for (Id node = graph.size(); node-- > 0;) {
    const std::span<const Id> operands = graph.operands(node);
    const bool meets = meets_doubles[node] || std::ranges::any_of(operands, has_real_doubles);
    for (const Id operand : operands) {
      if (meets && is_double(graph[operand].type)) meets_doubles[operand] = true;
      if (meets || !is_widened[node] || !is_arithmetic(node) || !is_literal[operand]) continue;
      if (graph[operand].op == Op::where) {
        is_widened[operand] = true;
      } else if (widens_floats(graph[node].op, graph[operand].type,
                               graph[node].is(role::inferred))) {
        hints[operand] = hint_for(planned.facts[operand].scalar, operation_name(graph, node));
      }
    }
  }
  return hints;
}

}  // namespace

void point_out_double_literals(Explanation& explanation) {
  std::map<const PlannedGraph*, std::map<Id, std::string>> of_scalars;
  for (const KernelFacts& kernel : explanation.kernels) {
    if (!of_scalars.contains(&kernel.planned))
      of_scalars[&kernel.planned] = hints_in(kernel.planned);
  }
  std::map<const Callee*, std::vector<std::string>> of_functions;

  for (KernelFacts& kernel : explanation.kernels) {
    const auto add = [&](const std::string& hint) {
      if (!hint.empty() && std::ranges::find(kernel.hints, hint) == kernel.hints.end())
        kernel.hints.push_back(hint);
    };
    const Graph& graph = kernel.group.graph;
    for (Id term = 0; term < graph.size(); ++term) {
      if (!kernel.is_used[term]) continue;
      if (graph[term].op == Op::parameter)
        add(of_scalars[&kernel.planned][kernel.group.terms[term].array]);
      const Callee* callee = graph.callee_of(term);
      if (callee == nullptr || graph[term].operand_count == 0) continue;
      if (!of_functions.contains(callee)) of_functions[callee] = hints_in(*callee);
      std::ranges::for_each(of_functions[callee], add);
    }
  }
}

}  // namespace onepass::detail::inline frontend
