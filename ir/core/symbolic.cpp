#include "ir/core/symbolic.hpp"

#include <numeric>

namespace onepass::detail::inline ir {

Size common_divisor(Size a, Size b) {
  return Size::apply([](std::int64_t x, std::int64_t y) { return std::gcd(x, y); }, a, b);
}

Size count_ones(Size a) {
  const auto count = [](std::int64_t x, std::int64_t) -> std::int64_t {
    return std::popcount<std::uint64_t>(x);
  };
  return Size::apply(count, a, {});
}

Size bit_floor(Size a) {
  const auto floor = [](std::int64_t x, std::int64_t) {
    return static_cast<std::int64_t>(std::bit_floor<std::uint64_t>(x));
  };
  return Size::apply(floor, a, {});
}

Size bit_ceil(Size a) { return bit_floor(2 * a - 1); }

Sizes Sizes::zeros(std::size_t count) {
  Sizes all;
  while (all.size() < count) all.push_back(0);
  return all;
}

}  // namespace onepass::detail::inline ir
