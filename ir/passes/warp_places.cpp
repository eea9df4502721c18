#include <tuple>
#include <utility>

#include "ir/kernel/builder.hpp"
#include "ir/passes/loop_counts.hpp"
#include "ir/passes/warps.hpp"

namespace onepass::detail::inline ir {
namespace {

constexpr int lane_number_bits = 5;
static_assert(1 << lane_number_bits == warp_size);

/// A value that is `base + lane`, where the lanes share `base` and it is a multiple of 32.
struct WarpAligned {
  static constexpr int may_be_negative = 64;

  Value base;
  /// The value is a natural number of at most this many bits.
  int bits;
};

class WarpPlacer {
 public:
  WarpPlacer(const Function& source, WarpLayout layout)
      : source_(source), layout_(layout), copies_(source.size()), aligned_(source.size()) {}

  Function run() {
    find_position();
    skip_absent_lanes();
    for (Id id = 0; id < source_.size(); ++id) copies_[id] = copy(id);
    return builder_.finish();
  }

 private:
  Value parameter(std::uint64_t slot) {
    return builder_.add(Op::parameter, DType::int64, {}, slot);
  }
  Value block_size(std::uint64_t axis) { return parameter(grid_slot::block + axis); }
  Value block_start(std::uint64_t axis) {
    return builder_.add(Op::block_index, DType::int64, {}, axis) * block_size(axis);
  }

  /// The quotient and the remainder. A block is small, and 32 bits divide faster than 64.
  static std::pair<Value, Value> divided(Value whole, Value by) {
    const Value quotient = (whole.to(DType::uint32) / by.to(DType::uint32)).to(DType::int64);
    return {quotient, whole - quotient * by};
  }

  void find_position() {
    lane_ = builder_.add(Op::lane, DType::int64, {});
    const Value warp = builder_.add(Op::warp, DType::int64, {});
    const Value lanes = warp.like(warp_size);
    Value row = warp.like(0);
    if (layout_.has_one_row) {
      first_x_ = warp * lanes;
    } else if (layout_.has_whole_rows) {
      std::tie(row, first_x_) = divided(warp * lanes, block_size(0));
    } else {
      std::tie(row, in_block_[0]) = divided(warp * lanes + lane_, block_size(0));
    }
    if (first_x_) in_block_[0] = first_x_ + lane_;
    std::tie(in_block_[2], in_block_[1]) =
        layout_.has_one_row ? std::pair(row, row) : divided(row, block_size(1));
    for (std::size_t axis = 0; axis < 3; ++axis)
      in_grid_[axis] = block_start(axis) + in_block_[axis];
  }

  void skip_absent_lanes() {
    if (layout_.has_whole_rows && layout_.has_whole_blocks) return;
    const std::size_t last = layout_.has_one_row ? 0 : 2;
    Value exists = in_block_[last] < block_size(last);
    for (std::size_t axis = 0; axis < 3 && !layout_.has_whole_blocks; ++axis)
      exists = exists & (in_grid_[axis] < parameter(grid_slot::threads + axis));
    builder_.when(~exists, [&] { builder_.statement(Op::return_); });
  }

  Value align(Id id, Value base, int bits) {
    aligned_[id] = {base, bits};
    return base + lane_.to(base.type());
  }

  /// The result of an op on an aligned value and a constant, if it has a simpler form.
  Value with_constant(Id id, std::size_t side) {
    const Instruction& instruction = source_[id];
    const Op op = instruction.op;
    const auto [base, bits] = aligned_[instruction.operands[side]];
    if (!base) return {};
    const std::int64_t number = natural_constant(source_, instruction.operands[1 - side]);
    if (number < 0) return {};
    const bool divides = side == 0 && (bits < bit_width(base.type()) || is_unsigned(base.type()));
    if ((op == Op::modulo && divides && number == warp_size) ||
        (op == Op::bit_and && number == warp_size - 1))
      return align(id, base.like(0), lane_number_bits);

    // `x < c` and `c <= x` change their answer at `c`, and the other two just after it.
    const std::int64_t edge = (op == Op::less) == (side == 0) ? 0 : warp_size - 1;
    const bool is_shared =
        ((op == Op::less || op == Op::less_equal) && number % warp_size == edge) ||
        (op == Op::divide && divides && number % warp_size == 0) ||
        (op == Op::shift_right && side == 0 && number >= lane_number_bits);
    if (!is_shared) return {};
    Instruction shared = instruction;
    shared.operands[side] = base.id;
    shared.operands[1 - side] = copies_[instruction.operands[1 - side]].id;
    return builder_.add(shared);
  }

  Value copy(Id id) {
    constexpr int block_bits = 10;
    constexpr int grid_bits = 53;
    Instruction instruction = source_[id];
    const Op op = instruction.op;
    const DType type = instruction.type;
    const std::uint64_t axis = instruction.immediate;
    if (op == Op::lane) return align(id, lane_.like(0), lane_number_bits);
    if (op == Op::thread_index)
      return axis == 0 && first_x_ ? align(id, first_x_, block_bits) : in_block_[axis];
    if (op == Op::index) {
      return axis == 0 && layout_.has_whole_rows ? align(id, block_start(0) + first_x_, grid_bits)
                                                 : in_grid_[axis];
    }
    // No aligned value wraps around within a warp, so it stays consecutive in another type.
    if (op == Op::cast && is_integral(type) && size_of(type) >= 4) {
      const auto [base, bits] = aligned_[instruction.operands[0]];
      if (base) {
        return align(id, base.to(type),
                     bits < bit_width(type) ? bits : WarpAligned::may_be_negative);
      }
    }
    if (instruction.inputs().size() == 2 && !has(op, trait::stateful)) {
      for (const std::size_t side : {0, 1}) {
        if (const Value simpler = with_constant(id, side)) return simpler;
      }
    }
    for (Id& operand : instruction.inputs()) operand = copies_[operand].id;
    return builder_.add(instruction);
  }

  const Function& source_;
  const WarpLayout layout_;
  Builder builder_;
  std::vector<Value> copies_;
  /// By instruction of the source. Without a `base` if the value is not aligned.
  std::vector<WarpAligned> aligned_;
  Value lane_;
  /// The x of lane 0 in its block. Null if a warp may span several rows.
  Value first_x_;
  std::array<Value, 3> in_block_;
  std::array<Value, 3> in_grid_;
};

}  // namespace

Function place_in_warps(const Function& function, WarpLayout layout) {
  return WarpPlacer(function, layout).run();
}

}  // namespace onepass::detail::inline ir
