#include "frontend/trace/print_log.hpp"

#include <fmt/args.h>

#include <cstdio>
#include <onepass/format.hpp>
#include <onepass/thread.hpp>

#include "frontend/array/scalar_text.hpp"
#include "frontend/trace/trace.hpp"
#include "ir/core/arithmetic.hpp"
#include "ir/kernel/grid.hpp"
#include "runtime/device/buffer.hpp"

template <>
struct fmt::formatter<onepass::detail::Scalar>
    : onepass::detail::Formatter<onepass::detail::Scalar, onepass::detail::to_text> {};

namespace onepass::detail::inline frontend {
namespace {

/// Word 0 counts the words that threads have asked for. A record is its format's number plus 1,
/// then a word for each real value.
constexpr std::int64_t log_words = 1 << 18;

DType word_type(DType type) { return is_integral(type) ? DType::int64 : DType::float64; }

std::string line_of(const std::string& format, std::span<const Scalar> values) {
  fmt::dynamic_format_arg_store<fmt::format_context> arguments;
  for (const Scalar& value : values) arguments.push_back(value);
  std::string line = fmt::vformat(format, arguments);
  if (!line.ends_with('\n')) line += '\n';
  return line;
}

void check_format(const PrintFormat& format) {
  if (!format.types.empty() && format.text.find('{') == std::string::npos) {
    raise<TraceError>(R"(print_: the format "{}" has no place for its values; write {{}} for each)",
                      format.text);
  }
  std::vector<Scalar> zeros(format.types.size());
  for (std::size_t i = 0; i < zeros.size(); ++i) zeros[i].type = format.types[i];
  try {
    line_of(format.text, zeros);
  } catch (const std::runtime_error& error) {
    raise<TraceError>(R"(print_: the format "{}" does not fit its {} values: {})", format.text,
                      zeros.size(), error.what());
  }
}

}  // namespace

void trace_print(std::string_view format, std::initializer_list<TracedOperand> values) {
  Trace& trace = Trace::current_kernel("print_");
  Builder& builder = trace.builder;
  PrintFormat print{std::string(format), {}};
  std::vector<Value> words{builder.constant(std::ssize(trace.notes.prints) + std::int64_t{1})};
  for (const TracedOperand& operand : values) {
    const Value value = trace.read(operand);
    print.types.push_back(value.type());
    if (!is_complex(value.type())) {
      words.push_back(value.to(word_type(value.type())));
      continue;
    }
    for (const Op part : {Op::real, Op::imag})
      words.push_back(builder.add(part, part_of(value.type()), {value}).to(DType::float64));
  }
  check_format(print);
  trace.notes.prints.push_back(std::move(print));

  const auto log = [&](DType type) { return builder.add(Op::buffer, type, {}, grid_slot::log); };
  const auto number = [&](std::int64_t n) { return builder.constant(n); };
  // The length depends on each word times 0, so that a poisoned value fails here and not halfway
  // through the record.
  Value length = number(std::ssize(words));
  for (const Value word : words) length = length + word.to(DType::int64) * number(0);
  const Value start =
      builder.add(Op::atomic_add, DType::int64, {log(DType::int64), number(0), length});
  builder.statement(Op::if_, {start < number(log_words - std::ssize(words))});
  for (std::int64_t i = 0; i < std::ssize(words); ++i)
    builder.statement(Op::store, {log(words[i].type()), start + number(i + 1), words[i]});
  builder.statement(Op::end);
}

std::shared_ptr<Memory> new_print_log(DeviceMemorySpace* space, Stream stream) {
  std::vector<Bits> zeros(log_words);
  Memory source(zeros.data(), zeros.size() * sizeof(Bits), nullptr);
  std::shared_ptr<Memory> log = allocate(space, source.bytes, stream);
  copy_memory(*log, stream, source, nullptr);
  return log;
}

void write_print_log(Memory& log, Stream stream, std::span<const PrintFormat> formats) {
  std::vector<Bits> words(log_words);
  Memory on_host(words.data(), log.bytes, nullptr);
  copy_memory(on_host, nullptr, log, stream);

  std::string text;
  const std::size_t end = std::min<std::size_t>(words[0] + 1, log_words);
  for (std::size_t at = 1; at < end;) {
    // The record that did not fit has left zeros.
    if (words[at++] == 0) break;
    const PrintFormat& format = formats[words[at - 1] - 1];
    std::vector<Scalar> values(format.types.size());
    for (std::size_t i = 0; i < values.size(); ++i) {
      const DType type = values[i].type = format.types[i];
      values[i].bits = convert_bits(words[at++], word_type(type), part_of(type));
      if (is_complex(type))
        values[i].imaginary_bits = convert_bits(words[at++], word_type(type), part_of(type));
    }
    text += line_of(format.text, values);
  }
  if (words[0] >= log_words)
    text += fmt::format("(print_: a launch keeps {} values; the rest were dropped)\n", log_words);
  std::fwrite(text.data(), 1, text.size(), stdout);
  std::fflush(stdout);
}

}  // namespace onepass::detail::inline frontend
