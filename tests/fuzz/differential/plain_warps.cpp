#include "plain_warps.hpp"

#include <cmath>

namespace onepass::fuzz {
namespace {

using C = Collective;
using Partial = std::optional<Number>;

Partial joined(Op op, const Partial& a, const Partial& b) {
  if (!a || !b) return a ? a : b;
  return compute(op, std::array{*a, *b}).to(a->type);
}

/// Over the lanes that are `stride` apart from `lane`. The half with the first lane comes first,
/// which decides between zeros of two signs.
Partial warp_total(Op op, const WarpValues& x, int lane = 0, int stride = 1) {
  if (stride == 32) return x[lane];
  int first = lane;
  while (first + stride < 32 && !x[first]) first += stride;
  const int own = first % (2 * stride);
  return joined(op, warp_total(op, x, own, 2 * stride),
                warp_total(op, x, own ^ stride, 2 * stride));
}

Partial sum_of_neighbours(const WarpValues& x, int first, int count) {
  if (count == 1) return x[first];
  return joined(Op::add, sum_of_neighbours(x, first, count / 2),
                sum_of_neighbours(x, first + count / 2, count / 2));
}

Partial shuffled(C what, const WarpValues& x, int lane, const Number& by) {
  const auto number = static_cast<std::uint64_t>(by.to(DType::uint64).value);
  const std::uint64_t source = what == C::shuffle        ? number % 32
                               : what == C::shuffle_up   ? lane - number
                               : what == C::shuffle_down ? lane + number
                                                         : lane ^ number;
  return source < 32 && x[source] ? x[source] : x[lane];
}

Number voted(C what, const WarpValues& x) {
  std::int64_t ayes = 0;
  bool has_noes = false;
  for (int lane = 0; lane < 32; ++lane) {
    const Partial& vote = x[lane];
    if (!vote) continue;
    if (vote->value != 0) ayes |= std::int64_t{1} << lane;
    has_noes |= vote->value == 0;
  }
  if (what == C::ballot) return integer(ayes, DType::uint32);
  return integer(what == C::warp_any ? ayes != 0 : !has_noes, DType::bool_);
}

Partial scanned(C what, const WarpValues& x, int lane, const Number& own) {
  Partial sum = what == C::block_scan ? own : integer(0, own.type);
  for (int count = 1; count < 32; count *= 2) {
    if ((lane & count) != 0)
      sum = joined(Op::add, sum_of_neighbours(x, (lane / count - 1) * count, count), sum);
  }
  return sum;
}

}  // namespace

std::vector<WarpValues> plain_collective(Collective what, const std::vector<WarpValues>& values,
                                         const std::vector<WarpValues>& lanes) {
  const Op op = operator_of(what);
  Partial whole;
  if (what >= C::block_sum && what <= C::block_max) {
    for (const WarpValues& x : values) whole = joined(op, whole, warp_total(op, x));
  }
  std::vector<WarpValues> results(values.size());
  Partial before;
  for (std::size_t warp = 0; warp < values.size(); ++warp) {
    const WarpValues& x = values[warp];
    for (int lane = 0; lane < 32; ++lane) {
      const Partial& own = x[lane];
      if (!own) continue;
      results[warp][lane] =
          what <= C::shuffle_xor ? shuffled(what, x, lane, lanes[warp][lane].value_or(integer(0)))
          : what <= C::warp_all  ? voted(what, x)
          : what <= C::warp_max  ? warp_total(op, x)
          : what <= C::block_max ? whole
                                 : joined(Op::add, before, scanned(what, x, lane, *own));
    }
    if (what >= C::block_scan) before = joined(Op::add, before, sum_of_neighbours(x, 0, 32));
  }
  return results;
}

}  // namespace onepass::fuzz
