// SplitMix64, from Steele, Lea and Flood, "Fast Splittable Pseudorandom Number Generators" (2014).
// Each draw scrambles a counter, at a fifth of the cost of Philox. Lanes that draw at different
// times lose nothing, since no bits are kept for later.
#include <onepass/thread_random.hpp>

#include "frontend/array/distributions.hpp"
#include "frontend/array/numbers.hpp"
#include "frontend/trace/trace.hpp"
#include "ir/kernel/apply.hpp"
#include "ir/kernel/philox.hpp"

namespace onepass::detail::inline frontend {
namespace {

Value word(Value any, std::uint64_t bits) { return any.builder->constant(bits); }

/// 2^64 over the golden ratio.
Value increment(Value any) { return word(any, 0x9E37'79B9'7F4A'7C15); }

Value scrambled(Value x) {
  const auto folded = [](Value z, int bits) { return z ^ shifted_right(z, bits); };
  x = folded(x, 30) * word(x, 0xBF58'476D'1CE4'E5B9);
  x = folded(x, 27) * word(x, 0x94D0'49BB'1331'11EB);
  return folded(x, 31);
}

/// Two words from each draw, and zeros after them.
std::array<Value, 4> draw_words(Trace& trace, Traced counter, std::size_t draws) {
  const Value variable = trace.resolve(counter);
  Value count = trace.builder.read(variable);
  std::array<Value, 4> words;
  words.fill(count.like(0));
  for (std::size_t draw = 0; draw < draws; ++draw) {
    count = count + increment(count);
    const Value bits = scrambled(count);
    words[2 * draw] = high_half(bits);
    words[2 * draw + 1] = bits;
  }
  trace.builder.assign(variable, count);
  return words;
}

}  // namespace

Traced trace_random_start(const TracedOperand& seed, const TracedOperand& stream) {
  Trace& trace = Trace::current("Random");
  const Value key = trace.read(seed).to(DType::uint64);
  const Value number = trace.read(stream).to(DType::uint64);
  const Value step = increment(key);
  return trace.declare(scrambled(scrambled(key + step) + number * step + step));
}

Traced trace_random(Traced counter, Distribution distribution, DType type) {
  Trace& trace = Trace::current("Random");
  const bool is_normal = distribution == Distribution::normal;
  const std::array words = draw_words(trace, counter, is_normal && type == DType::float64 ? 2 : 1);
  return trace.declare(is_normal ? normal_from(words, type) : uniform_from(words, type));
}

Traced trace_random_integer(Traced counter, DType type, const TracedOperand& low,
                            const TracedOperand& high) {
  Trace& trace = Trace::current("Random");
  if (low.is_plain()) check_number("Random::integers", low.scalar, type);
  if (low.is_plain() && high.is_plain() && value_of(low.scalar) >= value_of(high.scalar)) {
    raise<ValueError>("Random::integers: no integer lies from low = {} to high = {}",
                      value_of(low.scalar), value_of(high.scalar));
  }
  if (high.is_plain()) check_number("Random::integers", scalar_of(value_of(high.scalar) - 1), type);
  const Value first = trace.read(low);
  const Value end = trace.read(high);
  const Value start = first.to(DType::uint64);
  const Value range =
      select(apply(Op::less, {first, end}), end.to(DType::uint64) - start, start.like(1));
  const std::array words = draw_words(trace, counter, size_of(type) == 8 ? 2 : 1);
  return trace.declare((start + integer_from(words, range)).to(type));
}

}  // namespace onepass::detail::inline frontend
