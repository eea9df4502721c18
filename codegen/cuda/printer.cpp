#include "codegen/cuda/printer.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <utility>

#include "codegen/cuda/prelude.hpp"

namespace onepass::detail::inline codegen {
namespace {

template <std::floating_point T>
std::string literal(T value) {
  const bool is_float = sizeof(T) == 4;
  // Decimal digits are used only where they are exact, and so cannot be rounded another way.
  const double scaled = static_cast<double>(value) * 1024;
  if (std::abs(scaled) < 0x1p30 && scaled == std::trunc(scaled)) {
    const std::string digits = fmt::format("{}", static_cast<double>(value));
    return fmt::format(fmt::runtime(std::signbit(value) ? "({}{}{})" : "{}{}{}"), digits,
                       value == std::trunc(value) ? ".0" : "", is_float ? "f" : "");
  }
  return fmt::format("bit_cast<{}>({:#x}{} /* {} */)", cuda_type(dtype_of<T>), to_bits(value),
                     is_float ? "u" : "ull", value);
}

template <std::integral T>
std::string literal(T value) {
  if constexpr (std::is_same_v<T, bool>) {
    return value ? "true" : "false";
  } else {
    if (sizeof(T) < 4) return fmt::format("({}){}", cuda_type(dtype_of<T>), +value);
    const std::string suffix =
        fmt::format("{}{}", std::is_signed_v<T> ? "" : "u", sizeof(T) == 8 ? "ll" : "");
    if (std::cmp_greater_equal(value, 0)) return fmt::format("{}{}", +value, suffix);
    // The least value has no literal of its own.
    if (value == std::numeric_limits<T>::min()) return fmt::format("({}{} - 1)", value + 1, suffix);
    return fmt::format("({}{})", +value, suffix);
  }
}

template <AnyHalf T>
std::string literal(T value) {
  return fmt::format("(u16){:#x} /* {} */", to_bits(value), +value);
}

std::string cast(DType from, DType to, const std::string& x) {
  if (from == DType::float16) return fmt::format("from_float16({})", x);
  if (to == DType::float16) return fmt::format("to_float16({})", x);
  if (to == DType::bool_) return fmt::format("{} != 0", x);
  if (!is_floating(from) || is_floating(to)) return fmt::format("({}){}", cuda_type(to), x);
  return visit_arithmetic(to, [&]<class T>(T) {
    return fmt::format("saturate<{}>({}, {}, {})", cuda_type(to), x,
                       literal(std::numeric_limits<T>::min()),
                       literal(std::numeric_limits<T>::max()));
  });
}

/// The CUDA function for an op, or empty if the op is printed as an operator.
std::string function_name(const Instruction& instruction, DType operand) {
  const Op op = instruction.op;
  const OpInfo& about = info(op);
  const bool is_operator = about.spelling != about.name;
  if (about.typing == Typing::comparison || about.typing == Typing::bitwise) return "";
  if (about.typing == Typing::bit_count) return std::string(about.name);
  if (is_integral(operand)) {
    const bool may_overflow = about.typing == Typing::arithmetic || op == Op::abs;
    if (may_overflow && is_operator && is_unsigned(operand)) return "";
    return fmt::format("{}_{}", may_overflow ? "wrapping" : "total", about.name);
  }
  const bool is_float = operand == DType::float32;
  if (is_float && instruction.has_flag(flag::fast_math)) {
    constexpr std::array in_hardware{Op::exp, Op::log, Op::log2, Op::log10,
                                     Op::sin, Op::cos, Op::tan};
    if (op == Op::divide) return "__fdividef";
    if (std::ranges::count(in_hardware, op) != 0) return fmt::format("__{}f", about.name);
  }
  if (is_operator) return "";
  if (!is_float && (op == Op::hypot || op == Op::lgamma || op == Op::tgamma)) {
    return fmt::format("accurate_{}", about.name);
  }
  return fmt::format("{}{}", op == Op::abs ? "fabs" : about.name, is_float ? "f" : "");
}

}  // namespace

std::string_view cuda_type(DType type) {
  constexpr std::array<std::string_view, 13> names{"bool",
                                                   "i8",
                                                   "i16",
                                                   "i32",
                                                   "i64",
                                                   "u8",
                                                   "u16",
                                                   "u32",
                                                   "u64",
                                                   "float",
                                                   "double",
                                                   "Complex<float>",
                                                   "Complex<double>"};
  // A half is held as its bits.
  return names[static_cast<std::size_t>(is_half(type) ? DType::uint16 : type)];
}

std::string_view cuda_element_type(DType type) {
  return cuda_type(type == DType::bool_ ? DType::uint8 : type);
}

std::string cuda_literal(DType type, Bits bits) {
  return visit_real(type, [&]<class T>(T) { return literal(from_bits<T>(bits)); });
}

bool may_contract(std::span<const Function> functions) {
  bool is_asked = false;
  for (const Function& function : functions) {
    for (const Instruction& instruction : function.code) {
      const Op op = instruction.op;
      if (!is_floating(instruction.type)) continue;
      if (op != Op::add && op != Op::subtract && op != Op::multiply) continue;
      if (!instruction.has_flag(flag::fast_math)) return false;
      is_asked = true;
    }
  }
  return is_asked;
}

void Code::append(std::string_view line) {
  if (line.starts_with('}')) --depth_;
  if (!line.empty()) text_.append(2 * depth_, ' ');
  text_.append(line).push_back('\n');
  if (line.ends_with('{')) ++depth_;
}

std::string Code::declare_table(CudaSource& source, std::size_t words,
                                std::size_t parameter_limit) {
  source.table_is_by_value = sizeof(CudaHead) + words * sizeof(std::uint64_t) <= parameter_limit;
  line("");
  if (source.table_is_by_value) {
    line("struct Table {{ u64 words[{}]; }};", words);
  } else {
    line("struct Table {{ const u64* words; }};");
  }
  line("");
  return "const __grid_constant__ Head head, const __grid_constant__ Table table";
}

std::string Code::finish() const { return cuda_prelude(text_) + text_; }

void Printer::print() {
  for (Id id = 0; id < function_.size(); ++id) {
    if (function_[id].op != Op::constant && !print_special(id)) print_statement(id);
  }
}

std::string Printer::name(Id id) const {
  const Instruction& instruction = function_[id];
  if (instruction.op != Op::constant)
    return fmt::format("{}{}", is_memory(instruction.op) ? 'p' : 'v', id);
  return cuda_literal(instruction.type, instruction.immediate);
}

std::string Printer::operands(Id id, std::size_t first) const {
  std::vector<std::string> names;
  for (const Id operand : function_[id].inputs().subspan(first)) names.push_back(name(operand));
  return fmt::format("{}", fmt::join(names, ", "));
}

void Printer::define(Id id, std::string_view expression) {
  code_.line("const {} {} = {};", cuda_type(function_[id].type), name(id), expression);
}

std::string Printer::element(Id access) const {
  const auto& in = function_[access].operands;
  return fmt::format("{}[{}]", name(in[0]), name(in[1]));
}

void Printer::print_load(Id id, const std::string& element, std::string_view read) {
  const Instruction& load = function_[id];
  std::string value = element;
  if (is_complex(function_[load.operands[0]].type))
    value += fmt::format(".part[{}]", load.immediate);
  value = fmt::format(fmt::runtime(read), value);
  const Id guard = load.operands[2];
  define(id, guard == no_id ? value : fmt::format("{} ? {} : 0", name(guard), value));
}

void Printer::print_store(Id id, const std::string& element) {
  if (is_complex(function_[function_[id].operands[0]].type)) {
    code_.line("{} = {{{{{}}}}};", element, operands(id, 2));
  } else {
    code_.line("{} = {};", element, operands(id, 2));
  }
}

void Printer::print_leave(Id id) {
  const Id target = function_[id].operands[0];
  Id loop = regions_.parent[id];
  while (loop != no_id && function_[loop].op != Op::loop) loop = regions_.parent[loop];
  if (loop == target) return code_.line("break;");
  labelled_.push_back(target);
  code_.line("goto after_{};", target);
}

void Printer::print_statement(Id id) {
  const Instruction& instruction = function_[id];
  const auto [first, second, c, d, e] = instruction.operands;
  const bool is_read_only = instruction.has_flag(flag::read_only);
  switch (instruction.op) {
    case Op::buffer:
      return code_.line("{0}{1}* {2} = ({0}{1}*)args[{3}];", is_read_only ? "const " : "",
                        cuda_element_type(instruction.type), name(id), instruction.immediate);
    case Op::word: return;
    case Op::table:
      code_.line("static __device__ const __align__(16) u64 words_{}[] = {{{:#x}}};", id,
                 fmt::join(words_of_table(function_, instruction), ", "));
      return code_.line("const {0}* {1} = (const {0}*)words_{2};",
                        cuda_element_type(instruction.type), name(id), id);
    case Op::load:
      return print_load(id, element(id),
                        function_[first].has_flag(flag::read_only)      ? "load_read_only(&{})"
                        : function_[first].has_flag(flag::synchronises) ? "load_acquire(&{})"
                                                                        : "{}");
    case Op::store:
      if (!function_[first].has_flag(flag::synchronises)) return print_store(id, element(id));
      return code_.line("store_release(&{}, {});", element(id), operands(id, 2));
    case Op::variable:
      return code_.line("{} {} = {};", cuda_type(instruction.type), name(id), name(first));
    case Op::assign: return code_.line("{} = {};", name(first), name(second));
    case Op::if_: return code_.line("if ({}) {{", name(first));
    case Op::else_: return code_.line("}} else {{");
    case Op::loop: return code_.line("for (;;) {{");
    case Op::block: return code_.line("{{");
    case Op::end:
      code_.line("}}");
      if (std::ranges::count(labelled_, regions_.parent[id]) != 0)
        code_.line("after_{}:;", regions_.parent[id]);
      return;
    case Op::leave: return print_leave(id);
    case Op::return_: return code_.line("return;");
    default: return define(id, expression(id));
  }
}

std::string Printer::expression(Id id) const {
  const Instruction& instruction = function_[id];
  const auto [a, b, c, d, e] = instruction.operands;
  const OpInfo& about = info(instruction.op);
  switch (instruction.op) {
    case Op::parameter:
      if (is_integral(instruction.type)) return fmt::format("args[{}]", instruction.immediate);
      return fmt::format("bit_cast<{}>(args[{}])", cuda_type(instruction.type),
                         instruction.immediate);
    case Op::read: return name(a);
    case Op::cast: return cast(function_[a].type, instruction.type, name(a));
    case Op::bit_cast: return fmt::format("bit_cast<{}>({})", cuda_type(instruction.type), name(a));
    case Op::where: return fmt::format("{} ? {} : {}", name(a), name(b), name(c));
    default: break;
  }
  if (has(instruction.op, trait::atomic)) {
    const std::string part =
        is_complex(function_[a].type) ? fmt::format(".part[{}]", instruction.immediate) : "";
    return fmt::format("{}(&{}{}, {})", about.name, element(id), part, operands(id, 2));
  }
  const std::string function = function_name(instruction, function_[a].type);
  if (has(instruction.op, trait::approximate) && !instruction.has_flag(flag::fast_math)) {
    const std::string second = b != no_id ? fmt::format(", unknown({})", name(b)) : "";
    return fmt::format("{}(unknown({}){})", function, name(a), second);
  }
  if (!function.empty()) return fmt::format("{}({})", function, operands(id));
  if (b == no_id) return fmt::format("{}{}", about.spelling, name(a));
  return fmt::format("{} {} {}", name(a), about.spelling, name(b));
}

}  // namespace onepass::detail::inline codegen
