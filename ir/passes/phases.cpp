#include "ir/passes/phases.hpp"

#include <algorithm>
#include <map>
#include <ranges>

#include "ir/kernel/builder.hpp"
#include "ir/passes/carried.hpp"
#include "ir/passes/passes.hpp"
#include "ir/passes/phase_joins.hpp"

namespace onepass::detail::inline ir {
namespace {

/// What all phases of a kernel agree on.
struct PhaseLayout {
  PhaseLayout(const Function& thread, std::int64_t max_lanes)
      : thread(thread), carried(thread), max_lanes(max_lanes) {
    for (Id id = 0; id < thread.size(); ++id) {
      if (ends_phase(thread[id].op)) barriers.push_back(id);
    }
    if (barriers.size() >= Phases::returned) {
      raise<LimitError>("{} barriers are over the limit of {}; use for_, not a C++ loop",
                        barriers.size(), Phases::returned - 1);
    }
    if (thread.contains(Op::reconverge)) {
      phases.is_for_one_warp.push_back(false);
      for (const Id id : barriers)
        phases.is_for_one_warp.push_back(thread[id].op == Op::reconverge);
    }
    phases.goes_by_warp = uses_warps(thread);
    phases.goes_by_block = phases.goes_by_warp || cooperates(thread) ||
                           thread.contains(Op::thread_index) || thread.contains(Op::block_index);
    phases.z_slot = std::max<std::uint32_t>(thread.slot_count(), grid_slot::first_argument);
    phases.block_slot = phases.z_slot + 1;
    phases.slot_count = phases.block_slot + 3;
    if (!barriers.empty()) phases.exits_slot = new_workspace(0, sizeof(Phases::Exit));
  }

  std::uint32_t new_workspace(std::int64_t fixed_bytes, std::int64_t bytes_per_thread) {
    phases.workspaces.push_back({phases.slot_count, fixed_bytes, bytes_per_thread});
    return phases.slot_count++;
  }

  /// Allocates storage for each shared or local array, and each value that is kept across a
  /// barrier.
  void allocate_storage() {
    for (Id id = 0; id < thread.size(); ++id) {
      const auto bytes = static_cast<std::int64_t>(thread[id].immediate * size_of(thread[id].type));
      if (thread[id].op == Op::shared) storage[id] = new_workspace(bytes, 0);
      if (thread[id].op == Op::local)
        storage[id] =
            barriers.empty() ? new_workspace(bytes * max_lanes, 0) : new_workspace(0, bytes);
    }
    std::uint32_t words = 0;
    for (const Id barrier : barriers) {
      for (const Id id : carried.across(barrier)) {
        if (carried.is_recomputed(id) || storage.contains(id)) continue;
        storage[id] = carried.is_uniform(id) ? words++ : new_workspace(0, size_of(thread[id].type));
      }
    }
    if (barriers.empty()) return;
    phases.carried_slot = new_workspace(std::int64_t{8} * words, 0);
    new_workspace(std::int64_t{8} * words, 0);
  }

  const Function& thread;
  const Carried carried;
  const std::int64_t max_lanes;
  std::vector<Id> barriers;
  /// By instruction: the slot of its workspace, or for a uniform value its word in the workspace at
  /// `carried_slot`.
  std::map<Id, std::uint32_t> storage;
  Phases phases;
};

class PhaseWriter {
 public:
  explicit PhaseWriter(const PhaseLayout& layout)
      : layout_(layout),
        thread_(layout.thread),
        carried_(layout.carried),
        regions_(carried_.regions()),
        phases_(layout.phases),
        has_barriers_(!layout.barriers.empty()),
        copies_(thread_.size()),
        restored_(thread_.size(), no_id) {}

  Function from_start() {
    if (copy_range(0, thread_.size())) record_exit(Phases::finished);
    return builder_.finish();
  }

  /// Writes the phase that starts after the barrier: the rest of each region around the barrier,
  /// from the inside out. For a loop, that is the rest of this iteration and then the whole loop
  /// again.
  Function from(Id barrier) {
    if (thread_.contains(Op::return_)) skip_if_returned();
    for (const Id id : carried_.across(barrier)) restore(id);

    std::vector<Id> around;
    for (Id region = regions_.parent[barrier]; region != no_id; region = regions_.parent[region])
      around.push_back(region);
    for (const Id region : around | std::views::reverse)
      copies_[region] = builder_.statement(Op::block);

    Id next = barrier + 1;
    for (const Id region : around) {
      const Id end = regions_.end[region];
      const Id otherwise = regions_.otherwise[region];
      const bool goes_on =
          copy_range(next, otherwise != no_id && otherwise >= next ? otherwise : end);
      if (goes_on && thread_[region].op == Op::loop) copy_range(region, end + 1);
      builder_.statement(Op::end);
      next = end + 1;
    }
    if (copy_range(next, thread_.size())) record_exit(Phases::finished);
    return builder_.finish();
  }

 private:
  Value parameter(std::uint64_t slot) {
    return builder_.add(Op::parameter, DType::int64, {}, slot);
  }
  Value block_size(std::uint64_t axis) { return parameter(grid_slot::block + axis); }

  Value position(std::uint64_t axis) {
    return axis < 2 ? builder_.add(Op::index, DType::int64, {}, axis) : parameter(phases_.z_slot);
  }

  Value lane() { return builder_.add(Op::lane, DType::int64, {}); }

  Value thread_number() {
    if (phases_.goes_by_warp)
      return position(1) * builder_.constant(std::int64_t{warp_size}) + lane();
    return (position(2) * block_size(1) + position(1)) * block_size(0) + position(0);
  }

  Value workspace(std::uint32_t slot, DType type, std::uint16_t flags = flag::unshared) {
    return builder_.add({.op = Op::buffer, .type = type, .flags = flags, .immediate = slot});
  }

  Value exits() { return workspace(phases_.exits_slot, dtype_of<Phases::Exit>); }

  void record_exit(Phases::Exit exit) {
    if (has_barriers_)
      builder_.statement(Op::store, {exits(), thread_number(), builder_.constant(exit)});
  }

  void skip_if_returned() {
    const Value exit = builder_.add(Op::load, dtype_of<Phases::Exit>, {exits(), thread_number()});
    builder_.statement(Op::if_, {exit == builder_.constant(Phases::returned)});
    builder_.statement(Op::return_);
    builder_.statement(Op::end);
  }

  /// The memory and index at which a value is carried.
  std::pair<Value, Value> storage_of(Id id, bool is_written) {
    const DType type = thread_[id].type;
    const std::uint32_t place = layout_.storage.at(id);
    if (!carried_.is_uniform(id)) return {workspace(place, type), thread_number()};
    return {is_written ? workspace(phases_.carried_slot + 1, type)
                       : workspace(phases_.carried_slot, type, flag::read_only),
            builder_.constant(std::int64_t{place} * 8 / size_of(type))};
  }

  void restore(Id id) {
    if (carried_.is_recomputed(id)) return copy(id);
    const DType type = thread_[id].type;
    const auto [memory, index] = storage_of(id, false);
    copies_[id] = builder_.add(Op::load, type, {memory, index});
    restored_[id] = copies_[id].id;
    if (thread_[id].op == Op::variable)
      copies_[id] = builder_.add(Op::variable, type, {copies_[id]});
  }

  void stop_at(Id barrier) {
    for (const Id id : carried_.across(barrier)) {
      const bool is_still_there = copies_[id].id == restored_[id] && !carried_.is_uniform(id);
      if (carried_.is_recomputed(id) || is_still_there) continue;
      Value value = copies_[id];
      if (thread_[id].op == Op::variable) value = builder_.add(Op::read, value.type(), {value});
      const auto [memory, index] = storage_of(id, true);
      builder_.statement(Op::store, {memory, index, value});
    }
    const auto number = std::ranges::find(layout_.barriers, barrier) - layout_.barriers.begin() + 1;
    record_exit(static_cast<Phases::Exit>(number));
    builder_.statement(Op::return_);
  }

  /// Copies the instructions in the range. Returns false if every thread stops at a barrier before
  /// the end.
  bool copy_range(Id begin, Id end) {
    for (Id id = begin; id < end; ++id) {
      copy(id);
      if (ends_phase(thread_[id].op) && regions_.parent[id] == regions_.parent[begin]) return false;
    }
    return true;
  }

  /// The index into the workspace of a local array. The threads' arrays are interleaved, so that a
  /// uniform index gives a plain vector access.
  Value local_index(Value index) {
    if (has_barriers_)
      return index * (block_size(0) * block_size(1) * block_size(2)) + thread_number();
    return index * builder_.constant(layout_.max_lanes) + lane();
  }

  void copy(Id id) {
    Instruction instruction = thread_[id];
    const std::uint64_t axis = instruction.immediate;
    Value& result = copies_[id];
    switch (instruction.op) {
      case Op::barrier:
      case Op::reconverge: return stop_at(id);
      case Op::warp: result = position(1); return;
      case Op::thread_index: result = position(axis); return;
      case Op::block_index: result = parameter(phases_.block_slot + axis); return;
      case Op::index:
        result = position(axis);
        if (phases_.goes_by_block)
          result = parameter(phases_.block_slot + axis) * block_size(axis) + result;
        return;
      case Op::shared:
      case Op::local: result = workspace(layout_.storage.at(id), instruction.type); return;
      // The caller puts each host thread's copy into the buffer's slot.
      case Op::replica:
        result = workspace(thread_[instruction.operands[0]].immediate, instruction.type);
        return;
      case Op::return_: record_exit(Phases::returned); break;
      default: break;
    }
    const bool is_local =
        is_access(instruction.op) && thread_[instruction.operands[0]].op == Op::local;
    for (Id& operand : instruction.inputs()) operand = copies_[operand].id;
    if (is_local) instruction.operands[1] = local_index({&builder_, instruction.operands[1]}).id;
    result = builder_.add(instruction);
  }

  const PhaseLayout& layout_;
  const Function& thread_;
  const Carried& carried_;
  const Regions& regions_;
  const Phases& phases_;
  const bool has_barriers_;
  Builder builder_;
  std::vector<Value> copies_;
  /// By instruction: the load that restored it at the start of the phase. A per-thread value whose
  /// copy is still that load need not be stored again.
  std::vector<Id> restored_;
};

}  // namespace

Phases split_into_phases(const Function& thread, std::int64_t max_lanes) {
  const Function joined = join_conditional_barriers(thread);
  PhaseLayout layout(joined, max_lanes);
  layout.allocate_storage();
  std::vector<Function> bodies{lower(PhaseWriter(layout).from_start(), true)};
  for (const Id barrier : layout.barriers)
    bodies.push_back(lower(PhaseWriter(layout).from(barrier), true));
  layout.phases.bodies = std::move(bodies);
  return std::move(layout.phases);
}

}  // namespace onepass::detail::inline ir
