// What all kinds of array kernel share: turning terms into instructions, and filling the argument
// table.
#pragma once

#include <map>
#include <unordered_map>

#include "ir/planner/draft_plan.hpp"
#include "ir/planner/index_space.hpp"

namespace onepass::detail::inline ir {

/// Computes a node of plain arithmetic from the values of its operands.
Value compute_arithmetic(const GraphNode& node, std::span<const Value> operands);

/// Writes the body of one stage.
class BodyWriter {
 public:
  BodyWriter(const FusionGroup& group, DraftLaunch& launch)
      : group_(group), launch_(launch), first_argument_(launch.arguments.size()) {}

  Builder builder;

  [[nodiscard]] const FusionGroup& group() const { return group_; }
  Value index(int axis) { return builder.add(Op::index, DType::int64, {}, axis); }
  Value argument(Size number);
  /// Equal numbers of one owner, such as an array, share an argument.
  Value argument(Size number, Id owner);
  Argument arguments() {
    return [this](Size number) { return argument(number); };
  }

  Value scratch(DType type, std::uint32_t slot);
  /// For a nest: scratch memory for so many elements, after what the stage has reserved so far.
  Value reserve_scratch(DType type, Size count);
  /// The spare slot staggers the reservations over the cache's sets.
  static Size slots_for(DType type, Size count) {
    return ceil_divide(count * size_of(type), nest_slot_bytes) + 1;
  }
  Value input(Id array, DType type, std::uint16_t flags = flag::read_only, Size offset = 0);
  Value result(Id array, DType type, Size bytes, std::uint16_t flags = 0);
  /// The same, for a temporary that holds zeros before the launch.
  Value zeroed_result(Id array, DType type, Size count, std::uint16_t flags = 0);
  /// The memory of a stored term.
  Value result(Id term, std::uint16_t flags = 0);

  /// Declares a leaf as an argument, and returns its memory, or its value if it is a scalar. Null
  /// for an `index` and for the table of a `take`.
  Value open(Id leaf, std::uint16_t prefetch);
  /// Reads an element of a leaf, given what `open` returned. `position` follows the strides of the
  /// leaf's first layout. For the table of a `take`, returns the position to load from.
  Value read(Id leaf, Value opened, Value position);
  /// Writes one element for a `put` or `add_at`. `position` follows the term's strides.
  void scatter(Id term, Value position, std::span<const Value> operands);
  /// Computes an elementwise term from the values of its operands.
  Value compute(Id term, std::span<const Value> operands);

 private:
  friend class KernelWriter;

  struct Inlined {
    std::vector<Value> results;
    /// The position after the inlined code.
    Id end = 0;
  };

  std::uint64_t new_slot(Size contents);
  std::uint64_t bound_slot(Id array, Size byte_offset = 0);
  Value memory_of(Id leaf, std::uint16_t prefetch = 0);
  Value take(Id term, std::span<const Value> operands);
  const std::vector<Value>& call(Id term, std::span<const Value> operands);

  const FusionGroup& group_;
  DraftLaunch& launch_;
  const std::size_t first_argument_;
  std::map<std::vector<Id>, Inlined> calls_;
  /// The slots of shared arguments by owner and number, and of memories by array and byte offset.
  std::map<std::pair<Id, Size>, std::uint64_t> number_slots_;
  std::map<std::pair<Id, Size>, std::uint64_t> memory_slots_;
  std::uint32_t reserved_slots_ = 0;
};

/// Remembers what bodies were lowered to. Plans for other sizes, and the steps of a loop, write the
/// same bodies again.
class BodyCache {
 public:
  struct Lowered {
    Function function;
    Hash hash;
    std::int64_t cost;
  };

  /// Valid until the next call.
  const Lowered& lower(const Function& body, bool optimizes);

 private:
  std::unordered_map<Hash, Lowered, Hash::Hasher> known_;
  std::size_t instructions_ = 0;
};

/// Gathers stages into a launch. Stages with equal code share a body.
class KernelWriter {
 public:
  KernelWriter(const CostModel& model, const DraftPlan& plan)
      : optimizes_(model.fuses), cache_(*plan.bodies) {}

  DraftLaunch launch;

  /// The stages that follow belong to a new region, and number their chains from 0.
  void begin_region(DraftExtent extent);
  void add_stage(BodyWriter& writer, std::uint32_t chain);
  DraftLaunch finish();

 private:
  bool optimizes_;
  BodyCache& cache_;
  /// By the hash of the lowered code, in which bodies that were written differently meet.
  std::unordered_map<Hash, std::uint32_t, Hash::Hasher> bodies_;
  std::uint32_t first_chain_ = 0;
  Size chain_cost_ = 0;
};

}  // namespace onepass::detail::inline ir
