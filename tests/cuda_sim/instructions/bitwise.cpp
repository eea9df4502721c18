// Moves, logic, shifts and bit fields.
#include <algorithm>

#include "instructions/decoder.hpp"

namespace onepass::cuda_sim {
namespace {

using U32 = std::uint32_t;

template <class T>
constexpr U32 width = 8 * sizeof(T);

Word low_bits(Word count) { return count >= 64 ? ~Word{0} : (Word{1} << count) - 1; }

void decode_move(Decoder& d) {
  const int bits = d.take_type().bits;
  const auto& results = d.operand(0).items;
  const auto& sources = d.operand(1).items;
  if (results.empty() && sources.empty()) return d.compute([](Word a) { return a; });
  const Word part_bits = bits / std::max(results.size(), sources.size());
  const Row mask = d.constant(low_bits(part_bits));
  for (std::size_t i = 0; i < results.size(); ++i) {
    d.compute({d.row(results[i]), d.row(1), d.constant(i * part_bits), mask},
              [](Word whole, Word shift, Word part) { return whole >> shift & part; });
  }
  for (std::size_t i = 0; i < sources.size(); ++i) {
    const Row so_far = i == 0 ? d.constant(0) : d.row(0);
    d.compute(
        {d.row(0), so_far, d.row(sources[i]), d.constant(i * part_bits), mask},
        [](Word whole, Word a, Word shift, Word part) { return whole | (a & part) << shift; });
  }
}

template <class T>
Word shift_right(T a, U32 count) {
  if (count < width<T>) return to_word(a >> count);
  return std::cmp_less(a, 0) ? ~Word{0} : 0;
}

template <class T>
Word extract_field(T a, U32 start, U32 length) {
  const Word field = shift_right(a, start) & low_bits(length);
  const bool negative =
      std::is_signed_v<T> && length > 0 && (field >> std::min(length - 1, 63U)) != 0;
  return negative ? field | ~low_bits(length) : field;
}

Word insert_field(Word field, Word base, U32 start, U32 length) {
  if (start >= 64) return base;
  const Word mask = low_bits(length) << start;
  return (base & ~mask) | (field << start & mask);
}

// The position of the highest bit that differs from the sign, or -1.
template <class T>
int highest_bit(T a) {
  return static_cast<int>(std::bit_width(std::cmp_less(a, 0) ? ~to_word(a) : to_word(a))) - 1;
}

template <class T>
Word reverse_bits(T a) {
  Word reversed = 0;
  for (U32 bit = 0; bit < width<T>; ++bit) reversed = reversed << 1 | (to_word(a) >> bit & 1);
  return reversed;
}

Word concatenate(U32 low, U32 high) { return Word{high} << 32 | low; }

Word permute_bytes(U32 low, U32 high, U32 selectors) {
  Word result = 0;
  for (U32 i = 0; i < 4; ++i, selectors >>= 4) {
    Word byte = concatenate(low, high) >> 8 * (selectors & 7) & 0xFF;
    if ((selectors & 8) != 0) byte = byte >= 0x80 ? 0xFF : 0;
    result |= byte << 8 * i;
  }
  return result;
}

void decode_funnel_shift(Decoder& d) {
  if (d.take("wrap")) {
    d.compute({rows::scratch, d.row(3)}, [](U32 count) { return count % 32; });
  } else if (d.take("clamp")) {
    d.compute({rows::scratch, d.row(3)}, [](U32 count) { return std::min(count, 32U); });
  } else {
    d.refuse();
  }
  const std::initializer_list<Row> operands{d.row(0), d.row(1), d.row(2), rows::scratch};
  if (d.take("l")) {
    d.compute(operands, [](U32 a, U32 b, U32 count) { return concatenate(a, b) << count >> 32; });
  } else if (d.take("r")) {
    d.compute(operands, [](U32 a, U32 b, U32 count) { return concatenate(a, b) >> count; });
  } else {
    d.refuse();
  }
}

template <class T>
void decode_sized(Decoder& d) {
  using Unsigned = std::make_unsigned_t<T>;
  const std::string_view op = d.opcode();
  if (op == "shl") return d.compute([](Word a, U32 count) { return count < 64 ? a << count : 0; });
  if (op == "shr") return d.compute([](T a, U32 count) { return shift_right(a, count); });
  if (op == "popc") return d.compute([](Unsigned a) { return std::popcount(a); });
  if (op == "clz") return d.compute([](Unsigned a) { return std::countl_zero(a); });
  if (op == "brev") return d.compute([](Unsigned a) { return reverse_bits(a); });
  if (op == "bfe") {
    return d.compute([](T a, std::uint8_t start, std::uint8_t length) {
      return extract_field(a, start, length);
    });
  }
  if (op == "bfi") {
    return d.compute([](Word field, Word base, std::uint8_t start, std::uint8_t length) {
      return insert_field(field, base, start, length);
    });
  }
  if (!d.take("shiftamt")) return d.compute([](T a) { return highest_bit(a); });
  d.compute([](T a) { return highest_bit(a) < 0 ? ~U32{0} : width<T> - 1 - highest_bit(a); });
}

// A predicate is the lowest bit of its register, so these serve for every type.
void decode_logic(Decoder& d) {
  const std::string_view op = d.opcode();
  d.take_type();
  if (op == "and") return d.compute([](Word a, Word b) { return a & b; });
  if (op == "or") return d.compute([](Word a, Word b) { return a | b; });
  if (op == "xor") return d.compute([](Word a, Word b) { return a ^ b; });
  if (op == "not") return d.compute([](Word a) { return ~a; });
  d.compute([](Word a, Word b, bool first) { return first ? a : b; });
}

}  // namespace

bool decode_bitwise(Decoder& d) {
  const auto is_any = [&](std::initializer_list<std::string_view> opcodes) {
    return std::ranges::find(opcodes, d.opcode()) != opcodes.end();
  };
  if (d.opcode() == "mov") {
    decode_move(d);
  } else if (is_any({"and", "or", "xor", "not", "selp"})) {
    decode_logic(d);
  } else if (is_any({"shl", "shr", "popc", "clz", "brev", "bfe", "bfi", "bfind"})) {
    d.with_integer(d.take_type(), [&]<class T>(T) { decode_sized<T>(d); });
  } else if (d.opcode() == "shf" && d.take("b32")) {
    decode_funnel_shift(d);
  } else if (d.opcode() == "prmt" && d.take("b32")) {
    d.compute([](U32 low, U32 high, U32 selectors) { return permute_bytes(low, high, selectors); });
  } else {
    return false;
  }
  return true;
}

}  // namespace onepass::cuda_sim
