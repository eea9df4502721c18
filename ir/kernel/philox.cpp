#include "ir/kernel/philox.hpp"

namespace onepass::detail::inline ir {

Value low_half(Value x) { return x & x.like(0xFFFF'FFFF); }

Value high_half(Value x) { return primitive(Op::shift_right, {x, x.like(32)}); }

std::array<Value, 4> philox(std::array<Value, 4> counter, std::array<Value, 2> key) {
  constexpr int rounds = 10;
  const Value any = counter[0];
  for (int round = 0; round < rounds; ++round) {
    const Value first = low_half(counter[0]) * any.like(0xD251'1F53);
    const Value second = low_half(counter[2]) * any.like(0xCD9E'8D57);
    counter = {high_half(second) ^ counter[1] ^ key[0], second,
               high_half(first) ^ counter[3] ^ key[1], first};
    key = {key[0] + any.like(0x9E37'79B9), key[1] + any.like(0xBB67'AE85)};
  }
  return counter;
}

}  // namespace onepass::detail::inline ir
