#include "print.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>
#include <set>

#include "draft.hpp"

namespace onepass::fuzz {
namespace {

using K = Step::Kind;

/// Each is printed only if its name occurs in what follows it.
constexpr std::array<std::pair<std::string_view, std::string_view>, 18> helpers{{
    {"column_major(", R"(template <class T>
Span<T> column_major(T* data, const Shape& shape) {
  Shape strides = shape;
  std::exclusive_scan(shape.begin(), shape.end(), strides.begin(), 1L, std::multiplies{});
  return {data, shape, strides};
}
)"},
    {"filled(",
     R"(// Picks from the palette, by chance or `amount` times each. Or else from -amount to amount.
template <class T>
T* filled(T* data, long count, uint64_t seed, long amount, std::vector<T> palette = {}) {
  for (long i = 0; i < count; ++i) {
    uint64_t x = (i + 1 + (seed << 32)) * 0x9E3779B97F4A7C15;
    const long chance = (x ^ x >> 31) * 0xBF58476D1CE4E5B9 >> 24;
    data[i] = palette.empty() ? T(chance % (2 * amount + 1) - amount)
                              : T(palette[(amount > 0 ? i / amount : chance) % palette.size()]);
  }
  return data;
}
)"},
    {"input<", R"(// The memory is never freed.
template <class T>
Array<T> input(const Shape& shape, uint64_t seed, long amount, std::vector<T> palette = {},
               bool is_borrowed = false) {
  const long count = std::reduce(shape.begin(), shape.end(), 1L, std::multiplies{});
  T* data = filled(new T[count + 1], count, seed, amount, palette);
  return is_borrowed ? borrow(column_major(data, shape)) : borrow(Span(data, shape)).copy();
}
)"},
    {"copied_out(", R"(template <class T>
Array<T> copied_out(Array<T> array) {
  const auto memory = std::make_unique<T[]>(array.size() + 1);
  const Span<T> span = column_major(memory.get(), array.shape());
  std::move(array).copy_to(span);
  return borrow(span).copy();
}
)"},
    {"drop(", R"(// Lets go of an array, whose memory may then be reused.
void drop(Array<>) {}
)"},
    {"plain_loop(", R"(template <class F, class State>
State plain_loop(long count, F body, State state, Target target) {
  for (long i = 0; i < count; ++i) state = body(full({}, i).to(target), std::move(state));
  return state;
}
)"},
    {"compiled_loop(", R"(template <class F, class State>
auto compiled_loop(long count, F body, State first) {
  const auto compiled = compile(body);
  auto state = compiled(0L, std::move(first));
  for (long i = 1; i < count; ++i) state = compiled(i, std::move(state));
  return state;
}
)"},
    {"while_loop(", R"(template <class Count, class F, class State>
auto while_loop(Count count, F body, State first) {
  return std::get<1>(iterate_while([&](auto i, auto) { return i < count; },
                                   [&](auto i, auto state) { return std::tuple(i + 1, body(i, std::move(state))); },
                                   0L, std::move(first)));
}
)"},
    {"attempt(", R"(template <class F>
void attempt(F f) {
  try {
    f();
  } catch (const IndexError&) {
  }
}
)"},
    {"expect_error<", R"(template <class E, class F>
void expect_error(int step, F f) {
  try {
    f();
  } catch (const E&) {
    return;
  }
  throw std::logic_error(fmt::format("step {} raises no error", step));
}
)"},
    {"expect(",
     R"(// A complex element takes two positions. Without a tolerance, the sign of a zero counts too.
template <class T>
void expect(const Array<T>& array, long position, long double value, long double tolerance = -1) {
  long double actual = 0;
  if constexpr (std::is_arithmetic_v<T>) {
    actual = array.item(position);
  } else {
    actual = position % 2 == 0 ? array.item(position / 2).real() : array.item(position / 2).imag();
  }
  if (std::isnan(value) ? std::isnan(actual) : actual == value && std::signbit(actual) == std::signbit(value)) return;
  if (std::abs(actual - value) <= tolerance) return;
  throw std::logic_error(fmt::format("value {} is {:.20g}, not {:.20g}", position, actual, value));
}
)"},
    {"expect_within(", R"(template <class T>
void expect_within(const Array<T>& array, long position, long double least, long double most, bool may_be_infinite = false) {
  const long double actual = array.item(position);
  if ((least <= actual && actual <= most) || (may_be_infinite && actual == INFINITY)) return;
  throw std::logic_error(fmt::format("value {} is {:.20g}, not from {:.20g} to {:.20g}", position, actual, least, most));
}
)"},
    {"kernel_write(", R"(template <class T>
void kernel_write(const Array<T>& values, Span<T> span, Target target) {
  jit([](View<const T> in, View<T> out) { out[grid<1>()] = in[grid<1>()]; }, target).over(values.size())(values, span);
}
)"},
    {"tallied(", R"(template <class Launch, class K, class T>
Array<T> tallied(Launch launch, const Array<K>& line, Array<T> bins, int n, Target target) {
  launch(line, bins, n);
  synchronize(target);
  return bins;
}
)"},
    {"on_rows(", R"(template <class F, class A, class B, class... Out>
auto on_rows(F f, Target target, A line, B table, Array<int> n, Out... out) {
  const auto result = [&] {
    if constexpr (sizeof...(out) == 0) return f(line, table, n);
    else return f(line, table, n, out...), (out, ...);
  }();
  synchronize(target);
  return result;
}
)"},
    {"records<", R"(// The memory is never freed.
template <class R>
Span<R> records(long count, long stride, int salt) {
  const size_t size = (count * std::abs(stride) + 1) * sizeof(R);
  auto* bytes = new uint8_t[size];
  for (size_t i = 0; i < size; ++i) {
    const uint64_t chance = (i + salt) * (i + 7) * 0x9E3779B97F4A7C15 >> 40;
    bytes[i] = chance % 67 | (chance & 128);
  }
  return {reinterpret_cast<R*>(bytes) + (stride < 0 ? (1 - count) * stride : 0), {count}, {stride}};
}
)"},
    {"bytes_of(", R"(// With those between and after the records.
template <class R>
Array<uint8_t> bytes_of(Span<R> span) {
  const long count = span.shape()[0], stride = span.strides()[0];
  auto* bytes = reinterpret_cast<uint8_t*>(span.data() - (stride < 0 ? (1 - count) * stride : 0));
  return borrow(Span(bytes, {(count * std::abs(stride) + 1) * sizeof(R)})).copy();
}
)"},
    {"launched<", R"(// Each thread has a column of the result. The last column is for atomics.
template <class T, class Launch, class... Arguments>
Array<T> launched(Launch launch, long columns, bool is_transposed, Target target, int n, Arguments... arguments) {
  const std::vector<T> zeros(6 * columns);
  Array<T> out = Array(zeros, is_transposed ? Shape{columns, 6} : Shape{6, columns}).to(target);
  if (is_transposed) out = out.transpose();
  launch(arguments..., out, n);
  synchronize(target);
  return out;
}
)"},
}};
static_assert(cell_count == 6, "`launched` spells it out");

/// As a literal that loses nothing.
std::string print_value(Exact x) {
  if (std::isnan(x)) return "NAN";
  if (std::isinf(x)) return x < 0 ? "-INFINITY" : "INFINITY";
  if (x == 0 && std::signbit(x)) return "-0.0";
  if (x == std::rint(x) && std::abs(x) <= 0x1p64)
    return fmt::format("{:.0f}{}", x, std::abs(x) < 0x1p31 ? "" : ".0L");
  return fmt::format("{}", static_cast<double>(x));
}

std::string print_list(const Shape& list) { return fmt::format("{{{}}}", fmt::join(list, ", ")); }

std::string print_picks(const Step& step, const std::vector<std::string>& in) {
  const test::Picks& picks = step.picks;
  std::size_t next = step.first_position();
  const auto bound = [](std::optional<std::int64_t> x) { return x ? std::to_string(*x) : "{}"; };
  std::vector<std::string> parts(picks.size(), "newaxis");
  for (std::size_t i = 0; i < picks.size(); ++i) {
    if (const auto* position = std::get_if<std::int64_t>(&picks[i]))
      parts[i] = next < in.size() ? in[next++] : std::to_string(*position);
    if (const auto* range = std::get_if<slice>(&picks[i]))
      parts[i] =
          fmt::format("slice({}, {}, {})", bound(range->start), bound(range->stop), range->step);
  }
  return fmt::to_string(fmt::join(parts, ", "));
}

std::string print_input(const Step& step) {
  std::vector<std::string> palette(step.palette.size());
  std::ranges::transform(step.palette, palette.begin(),
                         [&](Exact x) { return print_number({step.type, x}); });
  return fmt::format("input<{}>({}, {}, {}, {{{}}}{}).to(target)", print_type(step.type),
                     print_list(step.shape), step.name, step.amount, fmt::join(palette, ", "),
                     step.is_column_major ? ", true" : "");
}

std::string print_launch(const Step& step, const std::vector<std::string>& in,
                         std::string_view kernel) {
  const Shape& n = step.list;
  const std::string grid =
      n.size() == 2 ? fmt::format(".over({}, {})", n[0], n[1])
                    : fmt::format("[{{{{{}, {}}}, {{{}, {}}}}}]", n[2], n[3], n[0], n[1]);
  if (step.kind == K::tally)
    return fmt::format("tallied({}{}, {}, target)", kernel, grid, fmt::join(in, ", "));
  const std::int64_t threads = Threads(step).count();
  const std::string call =
      fmt::format("launched<{}>({}{}, {}, {}, target, {}, {}, {}", print_type(step.code.out),
                  print_code(step), grid, threads + 1, step.is_column_major, in[2], in[0], in[1]);
  if (!step.code.has_records()) return call + ")";
  return fmt::format(
      "[&] {{\n  const auto source = records<Record>({}.size(), {}, 1), own = records<Record>({}, "
      "{}, 2);\n"
      "  {}, source, own);\n  return bytes_of(own).to(target);\n  }}()",
      in[0], step.code.record.from_stride, threads, step.code.record.to_stride, call);
}

std::string print_apply(const Step& step, std::vector<std::string> in) {
  if (!step.is_untyped) return print_op(step.op, in);
  for (std::size_t i = 0; i < in.size(); ++i) {
    if (step.operands[i].is_array()) in[i] = fmt::format("Array<>({})", in[i]);
  }
  return fmt::format("{}.as<{}>()", print_op(step.op, in), print_type(step.type));
}

std::string print_roll(const Step& step, const std::string& array) {
  if (step.axis < 0) return fmt::format("roll({}, {})", array, step.list[0]);
  Shape axes = step.list;
  std::iota(axes.begin(), axes.end(), step.axis);
  return fmt::format("roll({}, {}, {})", array, print_list(step.list), print_list(axes));
}

std::string print_pad(const Step& step, const std::vector<std::string>& in) {
  constexpr std::array modes{"", "edge", "reflect", "symmetric", "wrap"};
  std::vector<std::string> pairs;
  for (std::size_t i = 0; i < step.list.size(); i += 2)
    pairs.push_back(print_list({step.list[i], step.list[i + 1]}));
  return fmt::format("pad({}, {{{}}}, {{{}{}}})", in[0], fmt::join(pairs, ", "),
                     step.amount == 0 ? ".value = " : "PadMode::",
                     step.amount == 0 ? in[1] : modes.at(step.amount));
}

std::string print_write(const Step& step, const std::vector<std::string>& in) {
  const std::string call =
      step.kind == K::assign
          ? fmt::format("a{}.assign({{{}}}, {})", step.name, print_picks(step, in), in[1])
          : fmt::format("a{}.{}({}, {}{})", step.name, step.kind == K::put ? "put" : "add_at",
                        in[2], in[1], step.axis < 0 ? "" : fmt::format(", {}", step.axis));
  return in[0] + ";\n  " + (step.amount > 0 ? "attempt([&] { " + call + "; })" : call);
}

/// The lines up to a loop's body, which becomes a lambda.
std::string print_begin(const Step& step, const std::vector<std::string>& in) {
  return fmt::format(
      "  auto first{0} = std::tuple{{{1}}};\n"
      "  const auto body{0} = [&]([[maybe_unused]] Array<int64_t> a{0}, auto s{0}) {{\n",
      step.name, fmt::join(std::span(in).subspan(1), ", "));
}

std::string print_end(const Step& begin, const Step& end, const std::vector<std::string>& in) {
  constexpr std::array loops{"plain_loop", "compiled_loop", "iterate", "while_loop"};
  const Operand& count = begin.operands[0];
  return fmt::format(
      "  return std::tuple{{{0}}};\n  }};\n  auto s{1} = {2}({3}, body{4}, "
      "std::move(first{4}){5});\n",
      fmt::join(std::span(in).subspan(1), ", "), end.name, loops.at(static_cast<int>(begin.loop)),
      count.is_array() ? fmt::format("a{}", count.name) : print_number(count.number), begin.name,
      begin.loop == Step::Loop::plain ? ", target" : "");
}

/// `kernel` is the name of a tally's.
std::string print_expression(const Step& step, const std::vector<std::string>& in,
                             std::string_view kernel) {
  using fmt::format;
  const std::string type = print_type(step.type);
  const std::string shape = print_list(step.shape);
  const std::string list = print_list(step.list);
  const std::string ddof = step.ddof != 0 ? format(", {{.ddof = {}}}", step.ddof) : "";
  const std::string_view fold = name_of(step.fold);
  const std::string_view symbol = detail::info(step.op).spelling;
  const auto span = [&] {
    return format("Span({} + {}, {}, {{{}}})", in[0], step.list[0], shape, step.list[1]);
  };
  const auto filled = [&](const std::string& memory) {
    return format("filled({}, {}, {}, {})", memory, step.shape[0], step.name, step.amount);
  };
  switch (step.kind) {
    case K::input: return print_input(step);
    case K::arange:
      return format("arange<{}>({}).to(target).reshape({})", type, count_of(step.shape), shape);
    case K::full: return format("full({}, {}).to(target)", shape, in[0]);
    case K::apply: return print_apply(step, in);
    case K::cast:
      if (step.op == Op::bit_cast) return format("bit_cast<{}>({})", type, in[0]);
      return format("{}.astype<{}>()", in[0], type);
    case K::index: return format("{}({})", in[0], print_picks(step, in));
    case K::reshape: return format("{}.reshape({})", in[0], list);
    case K::transpose: return format("{}.transpose({})", in[0], list);
    case K::broadcast: return format("broadcast_to({}, {})", in[0], shape);
    case K::windows: return format("sliding_window({}, {}, {})", in[0], step.amount, step.axis);
    case K::take: return format("take({}, {}, {})", in[0], in[1], step.axis);
    case K::concatenate: return format("concatenate({{{}}}, {})", fmt::join(in, ", "), step.axis);
    case K::stack: return format("stack({{{}}}, {})", fmt::join(in, ", "), step.axis);
    case K::roll: return print_roll(step, in[0]);
    case K::pad: return print_pad(step, in);
    case K::assign:
    case K::put:
    case K::add_at: return print_write(step, in);
    case K::reduce:
      return format("{}({}, {}{}{})", fold, in[0], list, step.keeps_axes ? ", keepdims" : "", ddof);
    case K::scan: return format("cum{}({}, {})", fold, in[0], step.axis);
    case K::rolling:
      return format("rolling_{}({}, {}, {}{})", fold, in[0], step.amount, step.axis, ddof);
    case K::matmul: return format("matmul({}, {})", in[0], in[1]);
    case K::call: return format("{}({}, {})", print_code(step), in[0], in[1]);
    case K::fold: return format("{}.reduce({}, {}, keepdims)", print_code(step), in[0], step.axis);
    case K::launch:
    case K::tally: return print_launch(step, in, kernel);
    case K::rows: return format("on_rows({}, target, {})", print_code(step), fmt::join(in, ", "));
    case K::update: return format("{};\n  a{} {}= {}", in[0], step.name, symbol, in[1]);
    case K::replace: return format("{0};\n  a{1} = a{1} {2} {3}", in[0], step.name, symbol, in[1]);
    case K::memory: return filled(format("new {}[{}]", type, step.shape[0]));
    case K::refill: return filled(in[0]);
    case K::borrow: return format("borrow({}).to(target)", span());
    case K::copy_to: return format("{}.copy_to({})", in[1], span());
    case K::kernel_write: return format("kernel_write({}, {}, target)", in[1], span());
    case K::copy: return format("{}.copy()", in[0]);
    case K::copy_out: return format("copied_out({}).to(target)", in[0]);
    case K::begin:
    case K::end: return "";
    case K::state:
    case K::result:
      return format("Array<{}>(std::move(std::get<{}>(s{})))", type, step.axis,
                    step.operands[0].name);
    case K::item: return format("full({{}}, {}.item({})).to(target)", in[0], step.amount);
    case K::attempt: return format("attempt([&] {{ eval({}); }})", fmt::join(in, ", "));
    case K::eval: return format("eval({})", fmt::join(in, ", "));
    case K::read: break;
  }
  return format("static_cast<void>({}.to_vector())", in[0]);
}

std::string print_range(const std::string& array, std::size_t position, const Range& range) {
  if (range.least > range.most) return fmt::format("  expect({}, {}, NAN);\n", array, position);
  if (range.may_be_nan) return "";
  return fmt::format("  expect_within({}, {}, {}, {}{});\n", array, position,
                     print_value(range.least), print_value(range.most),
                     range.may_be_infinite ? ", true" : "");
}

std::string print_checks(const std::string& array, const Check& check) {
  std::string text;
  const Tolerance& tolerance = check.expected.tolerance;
  for (const std::size_t position : check.positions) {
    if (tolerance.rising.continues(position)) {
      text += fmt::format("  expect_within({0}, {1}, {0}.item({2}), INFINITY);\n", array, position,
                          position - tolerance.rising.stride);
    }
    if (!tolerance.ranges.empty()) {
      text += print_range(array, position, tolerance.ranges[position]);
      continue;
    }
    if (tolerance.kind == Tolerance::Kind::unknown) continue;
    const Exact value = check.expected.values[position];
    const bool is_exact = tolerance.kind == Tolerance::Kind::exact;
    text += fmt::format("  expect({}, {}, {}{});\n", array, position, print_value(value),
                        is_exact ? "" : ", " + print_value(tolerance.around(value)));
  }
  return text;
}

}  // namespace

std::string print_type(DType type) {
  if (detail::is_complex(type))
    return fmt::format("std::complex<{}>", print_type(detail::part_of(type)));
  if (detail::is_half(type)) return std::string(detail::name_of(type));
  if (detail::is_floating(type)) return type == DType::float32 ? "float" : "double";
  return fmt::format("{}{}", detail::name_of(type), type == DType::bool_ ? "" : "_t");
}

std::string print_number(Typed number) {
  std::string value = print_value(number.value);
  if (number.type == DType::int32 && number.value >= 0) return value;
  return fmt::format("{}({})", print_type(number.type), value);
}

std::string print_op(Op op, const std::vector<std::string>& operands) {
  const std::string_view spelling = detail::info(op).spelling;
  if (op > Op::logical_not) return fmt::format("{}({})", spelling, fmt::join(operands, ", "));
  if (operands.size() == 1) return fmt::format("({}{})", spelling, operands[0]);
  return fmt::format("({} {} {})", operands[0], spelling, operands[1]);
}

std::string print_function(std::string_view name, const Program& program,
                           const std::vector<Check>& checks) {
  std::string text = fmt::format("void {}(Target target) {{\n", name);
  for (const Step& step : program) {
    if (!step.code.has_records()) continue;
    text = fmt::format("{0}{1}  using Record = {2}_record;\n",
                       print_record(fmt::format("{}_record", name), step.code.record), text, name);
  }
  const Step* tally = nullptr;
  std::string kernel;
  std::vector<const Step*> open;
  for (std::size_t i = 0; i < program.size(); ++i) {
    const Step& step = program[i];
    const bool has_result = step.has_result();
    const bool takes_over = step.kind == K::apply || step.kind == K::copy_out || step.is_write() ||
                            step.kind == K::begin ||
                            (step.kind >= K::tally && step.kind <= K::kernel_write);
    std::vector<std::string> in;
    std::set<std::string> expired;
    for (const Operand& operand : step.operands) {
      in.push_back(operand.is_array() ? fmt::format("a{}", operand.name)
                                      : print_number(operand.number));
      // A later trip needs what a body captures.
      const bool stays = (in.size() == 1 && (step.takes_memory() || step.kind == K::begin ||
                                             step.kind == K::result)) ||
                         (!open.empty() && operand.name <= open.back()->name);
      if (!operand.is_array() || stays || !is_last_use(program, i, operand.name)) continue;
      if (takes_over && std::ranges::count(step.operands, operand.name, &Operand::name) == 1) {
        in.back() = fmt::format("std::move({})", in.back());
      } else if (i + 1 < program.size()) {
        expired.insert(in.back());
      }
    }

    if (step.kind == K::begin) {
      text += print_begin(step, in);
      open.push_back(&step);
      continue;
    }
    if (step.kind == K::end) {
      text += print_end(*open.back(), step, in);
      open.pop_back();
      continue;
    }
    if (step.kind == K::tally && (tally == nullptr || !step.has_kernel_of(*tally))) {
      tally = &step;
      kernel = fmt::format("k{}", step.name);
      text += fmt::format("  const auto {} = {};\n", kernel, print_code(step));
    }
    const std::string expression = print_expression(step, in, kernel);
    const auto check =
        std::ranges::find(checks, step.name, [](const Check& each) { return each.expected.step; });
    if (check != checks.end() && !check->expected.error.empty()) {
      text +=
          fmt::format("  expect_error<{}>({}, [&] {{ {}; }});\n", check->expected.error, step.name,
                      step.is_write() ? fmt::format("auto a{} = {}", step.name, expression)
                                      : fmt::format("static_cast<void>({})", expression));
      if (step.kind != K::read) break;
    } else {
      const std::string result = has_result ? fmt::format("a{}", step.name) : in[0];
      text += has_result ? fmt::format("  auto {} = {};\n", result, expression)
                         : fmt::format("  {};\n", expression);
      if (check != checks.end()) text += print_checks(result, *check);
    }
    for (const std::string& array : expired) text += fmt::format("  drop(std::move({}));\n", array);
  }
  return text + "}\n\n";
}

std::string print_file(std::string_view functions, std::string_view calls) {
  std::string text = fmt::format("{}int main() {{\n{}}}\n", functions, calls);
  for (const auto& [use, definition] : helpers | std::views::reverse) {
    if (text.find(use) != std::string::npos) text = fmt::format("{}\n{}", definition, text);
  }
  return "#include <memory>\n#include <numeric>\n#include <onepass/onepass.hpp>\n\nusing namespace "
         "onepass;\n\n" +
         text;
}

}  // namespace onepass::fuzz
