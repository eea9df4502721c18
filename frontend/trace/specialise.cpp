#include "frontend/trace/specialise.hpp"

#include <algorithm>

#include "ir/passes/loop_counts.hpp"
#include "ir/passes/passes.hpp"
#include "runtime/device/device.hpp"

namespace onepass::detail::inline frontend {
namespace {

Function tidied(const Function& traced, const KernelNotes& notes) {
  const Function numbered = remove_dead_code(number_values(traced));
  std::set<Id> fields;
  for (Id id = 0; id < numbered.size(); ++id) {
    const Instruction& memory = numbered[id];
    if (memory.op == Op::buffer && memory.immediate >= grid_slot::first_argument &&
        notes.argument_of(memory.immediate).is_compound())
      fields.insert(id);
  }
  return fields.empty() ? numbered : remove_idle_stores(numbered, fields);
}

bool holds(const LikelyValue& likely, std::span<const std::uint64_t> slots) {
  return slots[likely.slot] == static_cast<std::uint64_t>(likely.value);
}

/// Whether the store is reached once for each element of its view: it lies in nothing but a loop
/// over each axis.
bool reaches_all(const Function& function, const Regions& regions,
                 const std::vector<CountedLoop>& loops, Id store) {
  std::set<Id> around;
  for (Id region = regions.parent[store]; region != no_id; region = regions.parent[region])
    around.insert(region);
  for (const Id subscript : subscripts_of(function, function[store].operands[1])) {
    const auto [index, extent, c, d, e] = function[subscript].operands;
    if (natural_constant(function, index) == 0 && natural_constant(function, extent) == 1) continue;
    const auto loop = std::ranges::find(loops, unwidened(function, index), &CountedLoop::count);
    if (loop == loops.end() || natural_constant(function, loop->first) != 0 ||
        !is_at_most(function, extent, unwidened(function, loop->end)) ||
        around.erase(loop->loop) == 0)
      return false;
    // A counter that is declared further out starts at 0 only the first time.
    if (regions.parent[function[loop->count].operands[0]] != regions.parent[loop->loop])
      return false;
    for (Id id = loop->test + 2; id < regions.end[loop->loop]; ++id) {
      if (function[id].op == Op::leave && function[id].operands[0] <= loop->loop) return false;
    }
  }
  return around.empty();
}

}  // namespace

Specialiser::Specialiser(const Function& traced, const KernelNotes& notes, bool checks_bounds)
    : notes_(notes),
      checks_bounds_(checks_bounds),
      needs_blocks_(cooperates(traced)),
      has_warps_(uses_warps(traced)),
      function_(tidied(traced, notes)),
      shared_sizes_(function_, notes),
      updates_(function_, notes) {}

bool Specialiser::depends_on(std::uint64_t slot) const {
  return std::ranges::count(updates_.deciding_slots(), slot) > 0 || shared_sizes_.depends_on(slot);
}

Words Specialiser::key_for(std::initializer_list<std::uint64_t> start, const Grid& grid,
                           std::span<const std::uint64_t> slots) const {
  Words key;
  key.reserve(start.size() + 3 + notes_.likely_values.size() + notes_.sized_at_launch.size() +
              updates_.deciding_slots().size());
  key.assign(start);
  for (const LikelyValue& likely : notes_.likely_values)
    key.push_back(holds(likely, slots) ? 1 : 0);
  for (const SizedAtLaunch& array : notes_.sized_at_launch) key.push_back(slots[array.length_slot]);
  for (const std::uint64_t slot : updates_.deciding_slots()) key.push_back(slots[slot]);
  if (has_warps_) {
    const WarpLayout warps(grid);
    for (const bool is_so : {warps.has_one_row, warps.has_whole_rows, warps.has_whole_blocks})
      key.push_back(is_so ? 1 : 0);
  }
  return key;
}

Variant Specialiser::variant_for(const Grid& grid, std::span<const std::uint64_t> slots,
                                 Target target) const {
  const std::int64_t room = backend_for(target).replica_bytes(needs_blocks_ || has_warps_);
  Variant variant{
      {}, updates_.choose(grid, slots, room), has_warps_ ? WarpLayout(grid) : WarpLayout()};
  for (const LikelyValue& likely : notes_.likely_values) {
    if (holds(likely, slots)) variant.constants[likely.slot] = likely.value;
  }
  for (const SizedAtLaunch& array : notes_.sized_at_launch)
    variant.constants[array.length_slot] = slots[array.length_slot];
  return variant;
}

/// Reaches the fields of dense elements from their view's own address, so that a back end sees
/// which lie side by side. A field that has replicas keeps the slot in which they are put.
Function Specialiser::with_fields_together(const Function& thread, const Variant& variant) const {
  std::map<std::uint64_t, std::pair<std::uint32_t, std::int64_t>> places;
  for (const ViewSlots& view : notes_.arguments) {
    bool is_dense = view.is_compound();
    for (std::size_t axis = view.rank; axis < view.axes(); ++axis)
      is_dense &= variant.constants.contains(view.stride(axis));
    for (std::size_t i = 0; is_dense && i < view.element.fields.size(); ++i) {
      const auto [type, offset] = view.element.fields[i];
      places[view.field(i)] = {view.address, offset / size_of(type)};
    }
  }
  for (const auto& [memory, length] : variant.updates.replicas)
    places.erase(function_[memory].immediate);
  if (places.empty()) return thread;

  const auto place_of = [&](const Instruction& memory) {
    return memory.op == Op::buffer ? places.find(memory.immediate) : places.end();
  };
  Builder builder;
  std::vector<Value> copies;
  for (Instruction instruction : thread.code) {
    const auto place =
        place_of(is_access(instruction.op) ? thread[instruction.operands[0]] : instruction);
    for (Id& operand : instruction.inputs()) operand = copies[operand].id;
    if (place != places.end() && instruction.op == Op::buffer) {
      instruction.immediate = place->second.first;
    } else if (place != places.end()) {
      Id& index = instruction.operands[1];
      index = (Value{&builder, index} + builder.constant(place->second.second)).id;
    }
    copies.push_back(builder.add(instruction));
  }
  return builder.finish();
}

Function Specialiser::specialised(const Variant& variant, Target target) const {
  const Backend& backend = backend_for(target);
  Function thread = check_bounds(split_complex(lower_updates(function_, variant.updates)),
                                 checks_bounds_, backend.finds_races);
  for (Instruction& instruction : thread.code) {
    const auto constant = variant.constants.find(instruction.immediate);
    if (instruction.op == Op::parameter && constant != variant.constants.end())
      instruction = {.op = Op::constant, .type = DType::int64, .immediate = constant->second};
    if (instruction.op == Op::shared && !instruction.inputs().empty())
      instruction.immediate = thread[std::exchange(instruction.operands[0], no_id)].immediate;
  }
  thread = fence_atomics(lower_warps(thread, variant.warps));
  const CostModel& model = backend.model();
  if (!model.fuses) return lower(thread, false);
  thread = with_fields_together(thread, variant);
  if (model.parallelism == Parallelism::simd && thread.contains(Op::loop))
    thread = unroll_row_loops(remove_dead_code(simplify(thread)));
  return lower(thread, true);
}

bool Specialiser::fills_row(const ViewSlots& view) const {
  if (function_.contains(Op::return_)) return false;
  const Regions regions(function_);
  const std::vector<CountedLoop> loops = find_counted_loops(function_);
  std::set<std::uint64_t> filled;
  for (Id id = 0; id < function_.size(); ++id) {
    const Op op = function_[id].op;
    if (!is_access(op) && op != Op::update) continue;
    const Instruction& memory = function_[function_[id].operands[0]];
    if (memory.op != Op::buffer || memory.immediate < view.address ||
        memory.immediate >= view.end())
      continue;
    if (op != Op::store) return false;
    if (reaches_all(function_, regions, loops, id)) filled.insert(memory.immediate);
  }
  return filled.size() == view.element.fields.size();
}

}  // namespace onepass::detail::inline frontend
