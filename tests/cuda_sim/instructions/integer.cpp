// Integer arithmetic, comparison and conversion. Sums and products are formed in unsigned words,
// where the host too wraps round.
#include <algorithm>

#include "instructions/decoder.hpp"

namespace onepass::cuda_sim {
namespace {

template <class T>
using Doubled = std::conditional_t<std::is_signed_v<T>, __int128_t, __uint128_t>;

template <class T>
Word low_product(T a, T b) {
  return to_word(a) * to_word(b);
}

template <class T>
Word high_product(T a, T b) {
  return static_cast<Word>(Doubled<T>{a} * b >> 8 * sizeof(T));
}

// Operands: result, a, b, the carry in, and the row for the carry out.
template <class T, bool subtract>
void add_with_carry(Warp& warp, const Instruction& instruction, Lanes lanes) {
  for_each_lane(lanes, [&](int lane) {
    const auto at = [&](int index) -> Word& { return warp.row(instruction.operands[index])[lane]; };
    const __uint128_t a = from_word<T>(at(1));
    const __uint128_t b = __uint128_t{from_word<T>(at(2))} + (at(3) & 1);
    const __uint128_t total = subtract ? a - b : a + b;
    at(0) = static_cast<T>(total);
    at(4) = static_cast<Word>(total >> 8 * sizeof(T)) & 1;
  });
}

template <class T>
void decode_carrying(Decoder& d, bool carries_out) {
  using Unsigned = std::make_unsigned_t<T>;
  const Row carry_in = d.opcode().ends_with('c') ? rows::carry : d.constant(0);
  const Row carry_out = carries_out ? rows::carry : rows::discard;
  Row a = d.row(1);
  Row b = d.row(2);
  if (d.opcode().starts_with("mad")) {
    if (d.take("hi")) {
      d.compute({rows::scratch, a, b}, [](T x, T y) { return high_product(x, y); });
    } else if (d.take("lo")) {
      d.compute({rows::scratch, a, b}, [](T x, T y) { return low_product(x, y); });
    } else {
      d.refuse();
    }
    a = rows::scratch;
    b = d.row(3);
  }
  d.emit(d.opcode().starts_with("sub") ? add_with_carry<Unsigned, true>
                                       : add_with_carry<Unsigned, false>,
         {d.row(0), a, b, carry_in, carry_out});
}

template <class T>
void decode_comparison(Decoder& d) {
  constexpr bool is_unsigned = std::is_unsigned_v<T>;
  if (d.take("eq")) return d.compute([](T a, T b) { return a == b; });
  if (d.take("ne")) return d.compute([](T a, T b) { return a != b; });
  if (d.take("lt") || (is_unsigned && d.take("lo")))
    return d.compute([](T a, T b) { return a < b; });
  if (d.take("le") || (is_unsigned && d.take("ls")))
    return d.compute([](T a, T b) { return a <= b; });
  if (d.take("gt") || (is_unsigned && d.take("hi")))
    return d.compute([](T a, T b) { return a > b; });
  if (d.take("ge") || (is_unsigned && d.take("hs")))
    return d.compute([](T a, T b) { return a >= b; });
  d.refuse();
}

// A card does not trap on division by zero; its result is unspecified.
template <class T>
Word quotient(T a, T b) {
  if (b == 0) return ~Word{0};
  return std::is_signed_v<T> && b == static_cast<T>(-1) ? -to_word(a) : to_word(a / b);
}

template <class T>
void decode_arithmetic(Decoder& d) {
  const std::string_view op = d.opcode();
  if (op == "addc" || op == "subc" || op == "madc") return decode_carrying<T>(d, d.take("cc"));
  if ((op == "add" || op == "sub" || op == "mad") && d.take("cc")) {
    return decode_carrying<T>(d, true);
  }
  if (op == "add") return d.compute([](Word a, Word b) { return a + b; });
  if (op == "sub") return d.compute([](Word a, Word b) { return a - b; });
  if (op == "neg") return d.compute([](Word a) { return -a; });
  if (op == "abs") return d.compute([](T a) { return a > 0 ? to_word(a) : -to_word(a); });
  if (op == "min") return d.compute([](T a, T b) { return std::min(a, b); });
  if (op == "max") return d.compute([](T a, T b) { return std::max(a, b); });
  if (op == "div") return d.compute([](T a, T b) { return quotient(a, b); });
  if (op == "rem")
    return d.compute([](T a, T b) { return to_word(a) - quotient(a, b) * to_word(b); });
  if (op == "setp") return decode_comparison<T>(d);
  // Sources are extended as they are read, so one product serves for .lo and .wide.
  const std::string_view part = d.take_any({"lo", "wide", "hi"});
  if (part.empty()) d.refuse();
  if (op == "mul" && part == "hi") return d.compute([](T a, T b) { return high_product(a, b); });
  if (op == "mul") return d.compute([](T a, T b) { return low_product(a, b); });
  if (op != "mad") d.refuse();
  if (part == "hi") return d.compute([](T a, T b, Word c) { return high_product(a, b) + c; });
  d.compute([](T a, T b, Word c) { return low_product(a, b) + c; });
}

void decode_conversion(Decoder& d) {
  const Type to = d.take_type();
  const Type from = d.take_type();
  const auto extend = [&](Type type, Row source) {
    d.with_integer_or_byte(
        type, [&]<class T>(T) { d.compute({d.row(0), source}, [](T a) { return a; }); });
  };
  if (to.bits <= from.bits) return extend(to, d.row(1));
  extend(from, d.row(1));
  if (from.kind == 's' && to.kind == 'u' && to.bits < 64) extend(to, d.row(0));
}

Word field_of(Word word, int bits, int index, bool is_signed) {
  const Word top_aligned = word << (64 - bits * (index + 1));
  return is_signed ? static_cast<std::int64_t>(top_aligned) >> (64 - bits)
                   : top_aligned >> (64 - bits);
}

// Adds to c the products of the bytes or halves of a with bytes of b. A handler has no state, so
// the modifiers travel as the bits of one more operand.
void decode_dot_product(Decoder& d) {
  const Word terms = d.opcode() == "dp4a" ? 4 : 2;
  const std::string_view half = terms == 2 ? d.take_any({"lo", "hi"}) : "lo";
  if (half.empty()) d.refuse();
  const bool a_is_signed = d.take_type().kind == 's';
  const bool b_is_signed = d.take_type().kind == 's';
  const Word form =
      terms << 3 | (half == "hi" ? 4 : 0) | (a_is_signed ? 2 : 0) | (b_is_signed ? 1 : 0);
  d.compute({d.row(0), d.row(1), d.row(2), d.row(3), d.constant(form)},
            [](Word a, Word b, Word c, int packed) {
              const int count = packed >> 3;
              const int first_byte = (packed & 4) != 0 ? 2 : 0;
              for (int i = 0; i < count; ++i) {
                c += field_of(a, 32 / count, i, (packed & 2) != 0) *
                     field_of(b, 8, first_byte + i, (packed & 1) != 0);
              }
              return c;
            });
}

}  // namespace

void decode_integer(Decoder& d) {
  if (d.opcode() == "cvt") {
    decode_conversion(d);
  } else if (d.opcode() == "dp2a" || d.opcode() == "dp4a") {
    decode_dot_product(d);
  } else {
    d.with_integer(d.take_type(), [&]<class T>(T) { decode_arithmetic<T>(d); });
  }
}

}  // namespace onepass::cuda_sim
