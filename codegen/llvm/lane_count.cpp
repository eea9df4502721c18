#include "codegen/llvm/lane_count.hpp"

#include <algorithm>
#include <set>

#include "codegen/llvm/entry.hpp"

namespace onepass::detail::inline codegen {
namespace {

/// A `BodyStats::length` beyond which compile time counts for more than the loop's overhead.
constexpr int long_body = 300;

/// Whether the index is of the form `x * 3 + uniform`, whose lanes share vector loads.
bool has_tiny_step(const Function& body, const Divergence& divergence, Id index) {
  while (body[index].op == Op::add) {
    const auto [a, b, c, d, e] = body[index].operands;
    if (!divergence.is_uniform(a) && !divergence.is_uniform(b)) return false;
    index = divergence.is_uniform(a) ? b : a;
  }
  const auto [x, step, c, d, e] = body[index].operands;
  return body[index].op == Op::multiply && divergence.variation(x) == Variation::consecutive &&
         body[step].op == Op::constant &&
         is_tiny_step(static_cast<std::int64_t>(body[step].immediate));
}

/// Counts the vector work of a body, leaving out code that runs only on the way to an error.
struct BodyStats {
  BodyStats(const Function& body, const Divergence& divergence) {
    const Regions& regions = divergence.regions();
    std::vector<int> depths(body.size(), 0);
    for (Id id = 0; id < body.size(); ++id) {
      const Instruction& instruction = body[id];
      const auto [first, second, third, d, e] = instruction.operands;
      const Op op = instruction.op;
      if (const Id parent = regions.parent[id]; parent != no_id) {
        depths[id] = depths[parent] + (body[parent].op == Op::loop ? 1 : 0);
      }
      if (op == Op::if_ && instruction.has_flag(flag::unlikely)) id = regions.end[id];
      has_rows |= op == Op::index && instruction.immediate == 1;
      goes_by_lane |= has(op, trait::atomic) ||
                      (is_access(op) && divergence.variation(second) > Variation::consecutive &&
                       !(op == Op::load && has_tiny_step(body, divergence, second)));
      if (op == Op::read && depths[id] > depths[first] &&
          divergence.variation(first) == Variation::varying) {
        loop_state.insert(first);
      }
      if (op == Op::store) count(body[third].type, depths[id]);
      if (divergence.variation(id) == Variation::varying && op != Op::variable && op != Op::read)
        count(instruction.type, depths[id]);
    }
  }

  void count(DType type, int depth) {
    ++length;
    widest = std::max(widest, bit_width(type));
    if (type == DType::bool_ || depth < deepest) return;
    if (depth > deepest) narrow = wide = 0;
    deepest = depth;
    ++(size_of(type) == 8 ? wide : narrow);
    if (size_of(type) == 1) ++bytes;
  }

  /// The number of varying values and stores.
  int length = 0;
  /// The most bits that any of them has.
  int widest = 0;
  /// How many of them are integers of 8 bits.
  int bytes = 0;
  bool has_rows = false;
  /// Whether the body has atomics, gathers or scatters.
  bool goes_by_lane = false;
  /// The varying variables that loops carry from one iteration to the next.
  std::set<Id> loop_state;
  /// How many values have 64 bits, and how many have fewer, in the most deeply nested loops.
  int wide = 0;
  int narrow = 0;
  /// The nesting depth of those loops, or 0 if there are none.
  int deepest = 0;
};

/// The interleave factor: how many registers each value takes. Two fill a cache line. A loop is
/// bound by latency and gains from four, unless its state would then spill, which adds latency.
/// Code that is long, or goes lane by lane, keeps the processor busy with one, and more would only
/// take longer to compile.
unsigned interleave(const BodyStats& stats, const Isa& isa) {
  constexpr std::size_t temporaries = 8;
  if (stats.goes_by_lane || stats.length > long_body) return 1;
  const bool four_fit = 4 * stats.loop_state.size() + temporaries <= isa.vector_registers;
  return stats.deepest > 0 && four_fit ? 4 : 2;
}

unsigned lane_bits_for(const BodyStats& stats, LaneMapping mapping) {
  const bool is_plain = mapping.subgroup == 0 && stats.deepest == 0 && !stats.goes_by_lane;
  if (is_plain && stats.widest <= 16 && stats.narrow > 0)
    return 2 * stats.bytes > stats.narrow ? 8 : 16;
  return 3 * stats.wide > stats.narrow ? 64 : 32;
}

/// Whether a vector of the instruction under a mask costs about as much as one element does.
bool suits_masks(const Function& body, const Divergence& divergence, const Isa& isa, Id id) {
  const Instruction& instruction = body[id];
  const auto [first, second, c, d, e] = instruction.operands;
  const Op op = instruction.op;
  if (has(op, trait::atomic)) return false;
  if (is_access(op)) {
    return divergence.is_uniform(second) ||
           (divergence.variation(second) == Variation::consecutive &&
            has_masked_access(isa, body[first].type));
  }
  if (divergence.is_uniform(id)) return true;
  if (has(op, trait::library))
    return isa.vector_abi != 0 && has(op, trait::approximate) && op != Op::tgamma &&
           op != Op::lgamma;
  const bool divides = (op == Op::divide || op == Op::modulo) && is_integral(instruction.type);
  return !divides || size_of(instruction.type) == 4;
}

Tail tail_for(const Function& body, const Divergence& divergence, const BodyStats& stats,
              const Isa& isa) {
  if (isa.vector_bits < 256) return Tail::elements;
  // Only the loop over whole vectors leaves out checks, and a mask slows down a call.
  bool needs_whole_vectors = !isa.is_avx512;
  for (Id id = 0; id < body.size(); ++id) {
    if (!suits_masks(body, divergence, isa, id)) return Tail::elements;
    needs_whole_vectors |=
        divergence.is_checked_per_segment(id) || has(body[id].op, trait::library);
  }
  // In a long body the masks cost next to nothing, and one copy compiles twice as fast as two.
  if (stats.length > long_body && !needs_whole_vectors) return Tail::everything;
  constexpr Id few_instructions = 160;
  const bool is_quick = stats.has_rows && stats.deepest == 0 && body.size() <= few_instructions;
  return is_quick ? Tail::masked_or_single : Tail::masked;
}

/// The lanes of a tail without masks. Single elements take too long if each runs a loop, or if
/// every row has a tail.
unsigned tail_lanes_for(const BodyStats& stats, unsigned lanes, unsigned per_register) {
  const int short_body = stats.widest <= 16 ? 100 : 40;
  if (stats.deepest > 0) return lanes >= 4 * per_register ? per_register : 0;
  if (lanes > max_lanes) return lanes / 4;
  return stats.has_rows && stats.length <= short_body && lanes >= 16 ? lanes / 4 : 0;
}

}  // namespace

LaneCount choose_lane_count(const Function& body, const Divergence& divergence, const Isa& isa,
                            LaneMapping mapping) {
  const BodyStats stats(body, divergence);
  const unsigned lane_bits = lane_bits_for(stats, mapping);
  if (mapping.subgroup > 0) return {mapping.subgroup, Tail::elements, 0, lane_bits};
  const unsigned registers = mapping.has_short_rows ? 1 : interleave(stats, isa);
  const unsigned per_register = isa.vector_bits / lane_bits;
  const Tail tail = tail_for(body, divergence, stats, isa);
  const bool takes_more =
      (lane_bits == 8 || (lane_bits == 16 && tail != Tail::elements)) && !body.contains(Op::lane);
  const unsigned most = takes_more ? max_narrow_lanes : max_lanes;
  const unsigned lanes = std::min(most, registers * per_register);
  return {lanes, tail,
          tail == Tail::elements ? tail_lanes_for(stats, lanes, per_register)
                                 : std::min(lanes, per_register),
          lane_bits};
}

}  // namespace onepass::detail::inline codegen
