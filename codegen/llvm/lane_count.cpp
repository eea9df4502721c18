#include "codegen/llvm/lane_count.hpp"

#include <algorithm>
#include <set>

#include "codegen/llvm/entry.hpp"

namespace onepass::detail::inline codegen {
namespace {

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

/// The vector work of a body, leaving out what happens only on the way to an error.
struct Census {
  Census(const Function& body, const Divergence& divergence) {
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
  }

  int length = 0;
  int widest = 0;
  bool has_rows = false;
  bool goes_by_lane = false;
  /// The varying variables that loops carry from pass to pass.
  std::set<Id> loop_state;
  /// Values of 64 bits and of fewer, in the most deeply nested loops.
  int wide = 0;
  int narrow = 0;
  int deepest = 0;
};

/// How many registers each value takes. Two fill a cache line. A loop waits on its own results and
/// gains from four, unless that would spill its state and so lengthen the wait. Code that is long,
/// or goes lane by lane, has enough to do as it is and would only take longer to compile.
unsigned interleave(const Census& census, const Isa& isa) {
  constexpr int long_body = 300;
  constexpr std::size_t temporaries = 8;
  if (census.goes_by_lane || census.length > long_body) return 1;
  const bool four_fit = 4 * census.loop_state.size() + temporaries <= isa.vector_registers;
  return census.deepest > 0 && four_fit ? 4 : 2;
}

unsigned lane_bits_for(const Census& census, Lineup lineup) {
  const bool is_plain = lineup.subgroup == 0 && census.deepest == 0 && !census.goes_by_lane;
  if (is_plain && census.widest <= 16 && census.narrow > 0) return 16;
  return 3 * census.wide > census.narrow ? 64 : 32;
}

/// Single elements take too long if each one loops, or if there are some in every row.
unsigned tail_lanes_for(const Census& census, unsigned lanes, unsigned per_register) {
  constexpr int short_body = 40;
  if (census.deepest > 0) return lanes >= 4 * per_register ? per_register : 0;
  return census.has_rows && census.length <= short_body && lanes >= 16 ? lanes / 4 : 0;
}

}  // namespace

LaneCount choose_lane_count(const Function& body, const Divergence& divergence, const Isa& isa,
                            Lineup lineup) {
  const Census census(body, divergence);
  const unsigned lane_bits = lane_bits_for(census, lineup);
  if (lineup.subgroup > 0) return {lineup.subgroup, 0, lane_bits};
  const unsigned registers = lineup.has_short_rows ? 1 : interleave(census, isa);
  const unsigned per_register = isa.vector_bits / lane_bits;
  const unsigned lanes = std::min<unsigned>(max_lanes, registers * per_register);
  return {lanes, tail_lanes_for(census, lanes, per_register), lane_bits};
}

}  // namespace onepass::detail::inline codegen
