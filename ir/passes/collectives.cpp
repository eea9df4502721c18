// Reductions and scans. A warp takes five butterfly steps, in each of which two groups of lanes
// merge. One thread then goes through the results of the block's warps in order. All targets run
// this same code, so they round alike.
#include <map>

#include "ir/kernel/apply.hpp"
#include "ir/kernel/atomics.hpp"
#include "ir/passes/warps.hpp"

namespace onepass::detail::inline ir {
namespace {

constexpr std::int64_t most_warps = 32;

Value lowest_lane(Value lanes) { return apply(Op::countr_zero, {lanes}).to(lanes.type()); }

class CollectiveExpander {
 public:
  CollectiveExpander(const Function& source, bool has_returns)
      : source_(source), has_returns_(has_returns), copies_(source.size()) {}

  Function run() {
    warp_ = builder_.add(Op::warp, DType::int64, {});
    lane_ = builder_.add(Op::lane, DType::int64, {}).to(DType::uint32);
    declare_shared_arrays();
    for (Id id = 0; id < source_.size(); ++id) copies_[id] = copy(id);
    return builder_.finish();
  }

 private:
  /// What a lane knows of its group: the whole, and the part up to and before itself.
  struct Sums {
    Value total;
    Value inclusive;
    Value exclusive;
  };

  Value integer(std::int64_t number) { return builder_.constant(number); }
  Value load(Value memory, Value index) {
    return builder_.add(Op::load, memory.type(), {memory, index});
  }
  void store(Value memory, Value index, Value value) {
    builder_.statement(Op::store, {memory, index, value});
  }

  Value shared_array(DType type, std::int64_t length) {
    return builder_.add({.op = Op::shared,
                         .type = type,
                         .flags = flag::implicit,
                         .immediate = static_cast<std::uint64_t>(length)});
  }

  void declare_shared_arrays() {
    for (const Instruction& each : source_.code) {
      if ((each.op == Op::block_reduce || each.op == Op::block_scan) && !cells_.contains(each.type))
        cells_[each.type] = shared_array(each.type, 2 * most_warps);
    }
    if (cells_.empty() || !has_returns_) return;
    takes_part_ = shared_array(DType::bool_, most_warps);
    withdraw_warp();
  }

  /// The lanes that have not returned.
  Value members() {
    if (!members_) members_ = builder_.add(Op::ballot, DType::uint32, {builder_.constant(true)});
    return members_;
  }

  template <class F>
  void in_first_lane(const F& body) {
    const Value below = primitive(Op::shift_left, {lane_.like(1), lane_}) - lane_.like(1);
    builder_.when((members() & below) == lane_.like(0), body);
  }

  /// Without `among`, the source must be a member. A bool travels as an integer.
  Value shuffle(Value x, Value source, Value among = {}) {
    const DType type = x.type() == DType::bool_ ? DType::int32 : x.type();
    return builder_.add(Op::shuffle, type, {x.to(type), source, among}).to(x.type());
  }

  /// Takes in the group that lies `distance` away, which has `other` if it `exists`.
  Sums merged(Op op, const Sums& own, Value other, Value distance, Value exists) {
    const Value total = select(exists, apply(op, {own.total, other}), own.total);
    if (!own.inclusive) return {total, {}, {}};
    const Value is_earlier = exists & ((lane_ & distance) != lane_.like(0));
    return {total, select(is_earlier, other + own.inclusive, own.inclusive),
            select(is_earlier, other + own.exclusive, own.exclusive)};
  }

  /// A scan needs groups of neighbours, so it starts with the shortest distance. A reduction starts
  /// with the longest, which halves the registers of a vector at once.
  static int first_distance(const Sums& sums) { return sums.inclusive ? 1 : warp_size / 2; }

  Sums over_all_lanes(Op op, Sums sums) {
    for (int step = first_distance(sums); 0 < step && step < warp_size;
         step = sums.inclusive ? 2 * step : step / 2) {
      const Value distance = lane_.like(step);
      sums = merged(op, sums, shuffle(sums.total, lane_ ^ distance), distance,
                    builder_.constant(true));
    }
    return sums;
  }

  Sums variables_for(const Sums& first) {
    const auto declare = [&](Value x) { return x ? builder_.variable(x) : x; };
    return {declare(first.total), declare(first.inclusive), declare(first.exclusive)};
  }
  Sums read(const Sums& variables) {
    const auto get = [&](Value x) { return x ? builder_.read(x) : x; };
    return {get(variables.total), get(variables.inclusive), get(variables.exclusive)};
  }
  void assign(const Sums& variables, const Sums& sums) {
    for (const auto part : {&Sums::total, &Sums::inclusive, &Sums::exclusive}) {
      if (variables.*part) builder_.assign(variables.*part, sums.*part);
    }
  }

  /// The same steps where lanes are missing. All members of a group have its total, so any of them
  /// can stand in for a missing partner.
  Sums over_members(Op op, const Sums& first) {
    const Value zero = lane_.like(0);
    const Value one = lane_.like(1);
    const Sums state = variables_for(first);
    const Value next_distance = builder_.variable(lane_.like(first_distance(first)));
    // The group of lane 0, and the bits by which the numbers of its lanes differ.
    const Value first_group = builder_.variable(one);
    const Value merged_bits = builder_.variable(zero);

    const Value loop = builder_.statement(Op::loop);
    const Value distance = builder_.read(next_distance);
    const Value group = builder_.read(first_group);
    const Value bits = builder_.read(merged_bits);
    builder_.when(bits == lane_.like(warp_size - 1),
                  [&] { builder_.statement(Op::leave, {loop}); });
    const Value partners =
        members() & primitive(Op::shift_left, {group, ((lane_ ^ distance) | bits) ^ bits});
    const Value exists = partners != zero;
    const Sums own = read(state);
    const Value other = shuffle(own.total, select(exists, lowest_lane(partners), lane_));
    assign(state, merged(op, own, other, distance, exists));
    builder_.assign(first_group, group | primitive(Op::shift_left, {group, distance}));
    builder_.assign(merged_bits, bits | distance);
    builder_.assign(next_distance,
                    primitive(first.inclusive ? Op::shift_left : Op::shift_right, {distance, one}));
    builder_.statement(Op::end);
    return read(state);
  }

  /// The total is that of the first member, so it is uniform even where zeros differ in sign.
  Sums over_warp(Op op, const Sums& first) {
    const Sums result = variables_for({first.total.like(0), first.inclusive, first.exclusive});
    const auto finish = [&](Sums sums, Value first_member) {
      sums.total = shuffle(sums.total, first_member);
      assign(result, sums);
    };
    builder_.statement(Op::if_, {members() == lane_.like(UINT32_MAX)});
    finish(over_all_lanes(op, first), lane_.like(0));
    builder_.statement(Op::else_);
    const Sums sums = over_members(op, first);
    finish(sums, lowest_lane(members()));
    builder_.statement(Op::end);
    return read(result);
  }

  /// A warp that has returned writes nothing, so its flag must be clear beforehand.
  void withdraw_warp() {
    in_first_lane([&] { store(takes_part_, warp_, builder_.constant(false)); });
    builder_.statement(Op::warp_barrier);
  }

  void barrier() {
    builder_.statement(Op::barrier);
    members_ = {};
  }

  Value first_warp() {
    if (!has_returns_) return integer(0);
    const Value next = builder_.variable(integer(0));
    const Value loop = builder_.statement(Op::loop);
    const Value warp = builder_.read(next);
    builder_.when(load(takes_part_, warp), [&] { builder_.statement(Op::leave, {loop}); });
    builder_.assign(next, warp + integer(1));
    builder_.statement(Op::end);
    return builder_.read(next);
  }

  Value warp_count() {
    Value threads = integer(1);
    for (std::uint32_t axis = 0; axis < 3; ++axis)
      threads = threads * builder_.add(Op::parameter, DType::int64, {}, grid_slot::block + axis);
    return (threads + integer(warp_size - 1)) / integer(warp_size);
  }

  void combine_warps(Op op, Value cells, bool scans) {
    const Op atomic = op == Op::add       ? Op::atomic_add
                      : op == Op::minimum ? Op::atomic_min
                                          : Op::atomic_max;
    const Value total = builder_.variable(
        builder_.add(Op::constant, cells.type(), {}, neutral_operand(atomic, cells.type())));
    const Value results = integer(most_warps);
    count_up(warp_, warp_count(), 1, [&](Value warp) {
      const auto take_in = [&] {
        const Value before = builder_.read(total);
        if (scans) store(cells, results + warp, before);
        builder_.assign(total, apply(op, {before, load(cells, warp)}));
      };
      has_returns_ ? builder_.when(load(takes_part_, warp), take_in) : take_in();
    });
    if (!scans) store(cells, results, builder_.read(total));
  }

  /// From each warp's total to that of the block, or with `scans` to that of the earlier warps.
  Value over_block(Op op, Value total, bool scans) {
    const Value cells = cells_.at(total.type());
    in_first_lane([&] {
      store(cells, warp_, total);
      if (has_returns_) store(takes_part_, warp_, builder_.constant(true));
    });
    barrier();
    builder_.when(warp_ == first_warp(),
                  [&] { in_first_lane([&] { combine_warps(op, cells, scans); }); });
    barrier();
    if (has_returns_) withdraw_warp();
    return load(cells, scans ? integer(most_warps) + warp_ : integer(most_warps));
  }

  Value copy(Id id) {
    Instruction instruction = source_[id];
    const auto [first, second, c, d, e] = instruction.operands;
    const auto op = static_cast<Op>(instruction.immediate);
    switch (instruction.op) {
      case Op::warp_reduce: return over_warp(op, {copies_[first], {}, {}}).total;
      case Op::block_reduce:
        return over_block(op, over_warp(op, {copies_[first], {}, {}}).total, false);
      case Op::block_scan: {
        const Value x = copies_[first];
        const Sums sums = over_warp(Op::add, {x, x, x.like(0)});
        const bool is_exclusive = instruction.immediate != 0;
        return over_block(Op::add, sums.total, true) +
               (is_exclusive ? sums.exclusive : sums.inclusive);
      }
      case Op::shuffle: return shuffle(copies_[first], copies_[second], members());
      // Lanes may have returned or failed by the end of these, or the ballot goes out of scope.
      case Op::else_:
      case Op::end:
      case Op::loop:
      case Op::barrier:
      case Op::reconverge: members_ = {}; break;
      default: break;
    }
    for (Id& operand : instruction.inputs()) operand = copies_[operand].id;
    return builder_.add(instruction);
  }

  const Function& source_;
  const bool has_returns_;
  Builder builder_;
  std::vector<Value> copies_;
  Value warp_;
  Value lane_;
  /// Null once it may be out of date.
  Value members_;
  /// By type: the total of each warp, and then what each warp is to read.
  std::map<DType, Value> cells_;
  /// By warp: whether it has a total in the cells.
  Value takes_part_;
};

}  // namespace

Function expand_collectives(const Function& function, bool has_returns) {
  return CollectiveExpander(function, has_returns).run();
}

}  // namespace onepass::detail::inline ir
