#include "ir/planner/body_writer.hpp"

#include <algorithm>

#include "ir/kernel/apply.hpp"
#include "ir/passes/passes.hpp"

namespace onepass::detail::inline ir {
namespace {

/// Whether the region that was open at this position has ended since.
bool has_left_region(const Function& function, Id position) {
  int depth = 0;
  for (const Instruction& instruction : std::span(function.code).subspan(position)) {
    if (has(instruction.op, trait::opens)) ++depth;
    if (depth == 0 && (instruction.op == Op::end || instruction.op == Op::else_)) return true;
    if (instruction.op == Op::end) --depth;
  }
  return false;
}

}  // namespace

Value compute_arithmetic(const GraphNode& node, std::span<const Value> operands) {
  if (node.op == Op::cast || node.op == Op::store) return operands[0].to(node.type);
  if (node.op == Op::bit_cast) return operands[0].as(node.type);
  std::array<Value, 2> with_constant;
  if (node.op == Op::pow && node.payload.power().exponent != 0) {
    with_constant = {operands[0],
                     operands[0].builder->constant(node.payload.power().exponent).to(node.type)};
    operands = with_constant;
  }
  const bool is_inferred = node.is(role::inferred);
  const std::size_t arity = info(node.op).arity;
  Value value = apply(node.op, operands.first(arity), is_inferred);
  for (const Value next : operands.subspan(arity))
    value = apply(node.op, std::array{value, next}, is_inferred);
  return value;
}

std::uint64_t BodyWriter::new_slot(Size contents) {
  launch_.arguments.push_back(contents);
  return launch_.arguments.size() - 1 - first_argument_;
}

std::uint64_t BodyWriter::bound_slot(Id array, Size byte_offset) {
  launch_.bindings.push_back(
      {static_cast<std::uint32_t>(launch_.arguments.size()), array, byte_offset});
  return new_slot(0);
}

Value BodyWriter::argument(Size number) {
  return builder.add(Op::parameter, DType::int64, {}, new_slot(number));
}

Value BodyWriter::argument(Size number, Id owner) {
  const auto [slot, is_new] = number_slots_.try_emplace({owner, number});
  if (is_new) slot->second = new_slot(number);
  return builder.add(Op::parameter, DType::int64, {}, slot->second);
}

Value BodyWriter::reserve_scratch(DType type, Size count) {
  const Size slots = slots_for(type, count);
  if (reserved_slots_ + slots > UINT32_MAX)
    raise<MemoryError>("a row of {} elements is too long to work on", count);
  const Value memory = scratch(type, reserved_slots_);
  reserved_slots_ += static_cast<std::uint32_t>(slots);
  launch_.kernel.scratch_slots = std::max(launch_.kernel.scratch_slots, reserved_slots_);
  return memory;
}

Value BodyWriter::scratch(DType type, std::uint32_t slot) {
  launch_.kernel.scratch_slots = std::max(launch_.kernel.scratch_slots, slot + 1);
  return builder.add(Op::scratch, type, {}, new_slot(slot));
}

Value BodyWriter::input(Id array, DType type, std::uint16_t flags, Size offset) {
  if ((flags & flag::read_only) != 0) launch_.inputs.push_back(array);
  const auto [slot, is_new] = memory_slots_.try_emplace({array, offset * size_of(type)});
  // In an elementwise stage, each buffer must be read in one way only.
  if (is_new || !launch_.kernel.subgroup) slot->second = bound_slot(array, offset * size_of(type));
  return builder.add({.op = Op::buffer, .type = type, .flags = flags, .immediate = slot->second});
}

Value BodyWriter::result(Id array, DType type, Size bytes, std::uint16_t flags) {
  launch_.results.push_back({array, bytes});
  launch_.bytes += bytes;
  return input(array, type, flags);
}

Value BodyWriter::zeroed_result(Id array, DType type, Size count, std::uint16_t flags) {
  const Value memory = result(array, type, count * size_of(type), flags);
  launch_.results.back().starts_as_zeros = true;
  return memory;
}

Value BodyWriter::result(Id term, std::uint16_t flags) {
  const Term& written = group_.terms[term];
  const DType type = group_.graph[term].type;
  const bool is_partial = !group_.origin.empty() || is_scatter(group_.graph[term].op);
  const Size bytes = is_partial ? element_count(group_.shape) * size_of(type) : written.bytes;
  launch_.results.push_back(
      {.array = written.array, .bytes = written.bytes, .bytes_written = bytes});
  launch_.bytes += bytes;
  return input(written.array, type, flags, written.access.first.offset);
}

void BodyWriter::scatter(Id term, Value position, std::span<const Value> operands) {
  const DType type = group_.graph[term].type;
  const Value memory = result(term);
  if (operands.size() > 2) position = position + operands[2];
  Value value = operands[1].to(type);
  if (group_.graph[term].op == Op::add_at)
    value =
        apply(Op::add, std::array{builder.add(Op::load, type, {memory, position}), value}, false)
            .to(type);
  builder.statement(Op::store, {memory, position, value});
}

Value BodyWriter::memory_of(Id leaf, std::uint16_t prefetch) {
  const Access& access = group_.terms[leaf].access;
  const DType type = group_.graph[leaf].type;
  launch_.bytes += distinct_elements(access.first) * size_of(type);
  return input(group_.terms[leaf].array, type, flag::read_only | prefetch,
               (access.then.empty() ? access.first : access.then.back()).offset);
}

Value BodyWriter::open(Id leaf, std::uint16_t prefetch) {
  const GraphNode& node = group_.graph[leaf];
  if (node.op == Op::constant) return argument(node.payload.constant().value);
  if (node.op == Op::buffer) return node.is(role::gathered) ? Value{} : memory_of(leaf, prefetch);
  if (node.op == Op::index) return {};
  const Value scalar =
      builder.add(Op::parameter, node.type, {}, bound_slot(group_.terms[leaf].array));
  if (is_complex(node.type)) new_slot(0);
  return scalar;
}

Value BodyWriter::read(Id leaf, Value opened, Value position) {
  const GraphNode& node = group_.graph[leaf];
  if (node.op != Op::buffer && node.op != Op::index) return opened;
  const Access& access = group_.terms[leaf].access;
  Size offset = access.first.offset;
  for (const Layout& layout : access.then) {
    const std::vector<Value> coordinates =
        unravel(position + argument(offset), layout.shape, arguments());
    position = position.like(0);
    for (std::size_t axis = 0; axis < coordinates.size(); ++axis)
      position = position + coordinates[axis] * argument(layout.strides[axis]);
    offset = layout.offset;
  }
  // For memory, the last offset is part of the address.
  if (node.op == Op::index) return offset != 0 ? position + argument(offset) : position;
  return opened ? builder.add(Op::load, node.type, {opened, position}) : position;
}

/// An out-of-range position reads element 0. A separate `check` node reports the error.
Value BodyWriter::take(Id term, std::span<const Value> operands) {
  Value offset = operands[1].to(DType::int64);
  if (operands.size() > 2) {
    const Value is_inside = offset.to(DType::uint64) < operands[2].to(DType::uint64);
    offset = select(is_inside, offset, offset.like(0));
  }
  if (group_.terms[term].step != 1) offset = offset * argument(group_.terms[term].step);
  const Id table = group_.graph.operands(term)[0];
  if (group_.graph[table].op == Op::index) return operands[0] + offset;
  return builder.add(Op::load, group_.graph[term].type, {memory_of(table), operands[0] + offset});
}

/// The results of one call are separate terms, but its body is copied in once.
const std::vector<Value>& BodyWriter::call(Id term, std::span<const Value> operands) {
  std::vector<Id> key{group_.graph[term].callee};
  for (const Value operand : operands) key.push_back(operand.id);
  Inlined& call = calls_[key];
  // Inline again if the earlier copy is out of scope. A call on scalars has the same key in each
  // loop along a row.
  if (call.results.empty() || has_left_region(builder.function(), call.end))
    call = {builder.inline_call(group_.graph.callee(term), operands), builder.function().size()};
  return call.results;
}

Value BodyWriter::compute(Id term, std::span<const Value> operands) {
  const GraphNode& node = group_.graph[term];
  if (node.op == Op::take) return take(term, operands);
  if (node.op == Op::check) {
    const Value zero = operands[1].like(0);
    const auto fail = [&] {
      builder.statement(Op::fail, {operands[1], operands[2], zero, zero, zero});
    };
    builder.when(operands[1] != zero, fail, flag::unlikely);
    return operands[0];
  }
  builder.set_float_mode(float_mode_of(node.roles));
  const Value value = node.op == Op::call ? call(term, operands)[node.payload.call().result]
                                          : compute_arithmetic(node, operands);
  builder.set_float_mode({});
  return value;
}

const BodyCache::Lowered& BodyCache::lower(const Function& body, bool optimizes) {
  constexpr std::size_t most_instructions = 1 << 15;
  Hash key = body.hash();
  key.add(std::array{optimizes});
  if (const auto known = known_.find(key); known != known_.end()) return known->second;
  if (instructions_ > most_instructions) {
    known_.clear();
    instructions_ = 0;
  }
  Function lowered = ir::lower(body, optimizes);
  const Hash hash = lowered.hash();
  const std::int64_t cost = lowered.cost();
  instructions_ += lowered.size();
  return known_.emplace(key, Lowered{std::move(lowered), hash, cost}).first->second;
}

void KernelWriter::begin_region(DraftExtent extent) {
  const std::vector<Stage>& stages = launch.kernel.stages;
  first_chain_ = stages.empty() ? 0 : stages.back().chain + 1;
  launch.regions.push_back({extent, static_cast<std::uint32_t>(stages.size())});
}

void KernelWriter::add_stage(BodyWriter& writer, std::uint32_t chain) {
  Kernel& kernel = launch.kernel;
  const BodyCache::Lowered& lowered = cache_.lower(writer.builder.finish(), optimizes_);
  const auto [entry, is_new] = bodies_.try_emplace(lowered.hash, kernel.bodies.size());
  if (is_new) kernel.bodies.push_back(lowered.function);

  chain += first_chain_;
  if (kernel.stages.empty() || kernel.stages.back().chain != chain) chain_cost_ = 0;
  kernel.stages.push_back(
      {entry->second, static_cast<std::uint32_t>(writer.first_argument_), chain});
  DraftRegion& region = launch.regions.back();
  ++region.stage_count;
  region.cost += lowered.cost;
  region.largest_chain = larger(region.largest_chain, chain_cost_ += lowered.cost);
  launch.work += Cost(region.extent.count()) * Cost(lowered.cost);
}

DraftLaunch KernelWriter::finish() {
  launch.kernel.argument_count = static_cast<std::uint32_t>(launch.arguments.size());
  std::ranges::sort(launch.inputs);
  launch.inputs.erase(std::unique(launch.inputs.begin(), launch.inputs.end()), launch.inputs.end());
  if (launch.regions.size() > 1) {
    std::map<Id, DraftResult> by_array;
    for (const DraftResult& result : launch.results) {
      const auto [entry, is_new] = by_array.try_emplace(result.array, result);
      if (!is_new) entry->second.bytes_written += result.bytes_written;
    }
    launch.results.clear();
    for (const auto& [array, result] : by_array) launch.results.push_back(result);
  }
  return std::move(launch);
}

}  // namespace onepass::detail::inline ir
