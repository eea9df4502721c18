#include <algorithm>
#include <onepass/detail/numbers.hpp>
#include <onepass/view.hpp>

#include "frontend/trace/kernel_notes.hpp"
#include "frontend/trace/trace.hpp"
#include "ir/kernel/apply.hpp"

namespace onepass::detail::inline frontend {
namespace {

const KernelNotes::View& view_of(Trace& trace, Traced memory) {
  return trace.notes.view_of(trace.resolve(memory));
}

struct Address {
  Value memory;
  Value index;
};

Address address_of(Trace& trace, const TracedPlace& place) {
  const auto [memory, scale] = view_of(trace, place.memory).fields[place.field];
  const Value offset = trace.read({place.offset});
  return {memory, scale == 1 ? offset : offset * trace.builder.constant(scale)};
}

}  // namespace

Traced trace_extent(Traced memory, int axis) {
  Trace& trace = Trace::current("a View");
  const std::vector<Value>& extents = view_of(trace, memory).extents;
  const auto rank = static_cast<int>(extents.size());
  if (axis < -rank || axis >= rank)
    raise<ShapeError>("View::shape: there is no axis {} in a view of rank {}", axis, rank);
  return trace.declare(extents[axis < 0 ? axis + rank : axis]);
}

Traced trace_size(Traced memory) {
  Trace& trace = Trace::current("a View");
  Value size;
  for (const Value extent : view_of(trace, memory).extents) size = size ? size * extent : extent;
  return trace.declare(size);
}

TracedPlace trace_place(Traced memory, std::initializer_list<TracedOperand> indices) {
  Trace& trace = Trace::current("a View");
  const KernelNotes::View& view = view_of(trace, memory);
  Value offset = view.start ? view.start : trace.builder.constant(std::int64_t{0});
  bool runs_atomic = false;
  std::size_t axis = 0;
  for (const TracedOperand& index : indices) {
    const Value checked = trace.builder.add(
        Op::subscript, DType::int64, {trace.read(index).to(DType::int64), view.extents[axis]},
        view.first_site + axis + 1);
    offset = offset + checked * view.strides[axis++];
    runs_atomic |= trace.runs_atomic(index);
  }
  return {memory, trace.declare(offset, runs_atomic)};
}

void throw_bad_item(std::int64_t index, std::size_t count) {
  raise<IndexError>("index {} is outside a Vec, Mat or array member of {} items", index, count);
}

Traced trace_item_index(const TracedOperand& index, std::size_t count) {
  Trace& trace = Trace::current("an Expr");
  const auto extent = static_cast<std::int64_t>(count);
  trace.notes.sites.push_back({"a Vec, Mat or array member", 0, 1, 0, extent});
  return trace.declare(
      trace.builder.add(Op::subscript, DType::int64,
                        {trace.read(index).to(DType::int64), trace.builder.constant(extent)},
                        trace.notes.sites.size()));
}

Traced trace_load(const TracedPlace& place) {
  Trace& trace = Trace::current("a View");
  const auto [memory, index] = address_of(trace, place);
  const Value value = trace.builder.add(Op::load, memory.type(), {memory, index});
  return trace.declare(value, trace.runs_atomic({place.offset, true}));
}

void trace_store(const TracedPlace& place, const TracedOperand& value) {
  Trace& trace = Trace::current("a View");
  const auto [memory, index] = address_of(trace, place);
  trace.builder.statement(Op::store, {memory, index, trace.read(value)});
}

void trace_assign_named(const TracedPlace& place, Traced variable, const TracedOperand& value) {
  trace_assign(variable, value);
  Trace::current("a View").notes.named_elements.emplace_back(place.offset.id, variable.id);
}

Traced trace_update(Op op, const TracedPlace& place, Traced variable, const TracedOperand& value) {
  Trace& trace = Trace::current("a View");
  Builder& builder = trace.builder;
  const Value element = trace.resolve(variable);
  if (value.is_plain()) check_update_number(op, value.scalar, element.type());
  const Value operand = trace.read(value);
  const bool is_copy = place.memory.trace == 0;
  const auto [memory, index] = is_copy ? Address{} : address_of(trace, place);
  const Value old = is_copy ? builder.read(element)
                            : builder.add(Op::update, element.type(), {memory, index, operand},
                                          static_cast<std::uint64_t>(op));
  builder.assign(element, apply(op, {old, operand}).to(element.type()));
  return trace.declare(old, !is_copy);
}

Traced trace_atomic(Op op, const TracedPlace& place,
                    std::initializer_list<TracedOperand> operands) {
  Trace& trace = Trace::current_kernel(info(op).name);
  if (place.memory.trace == 0)
    raise<TraceError>("{} needs an element, as in a[i], but this is a copy of one", info(op).name);
  const auto [memory, index] = address_of(trace, place);
  const DType type = memory.type();
  if (trace.builder.function()[memory.id].op == Op::local) {
    raise<TraceError>("{}: a local array has only one thread; use a plain assignment",
                      info(op).name);
  }
  Instruction instruction{op, type, 0, {memory.id, index.id, no_id, no_id, no_id}};
  std::ranges::transform(operands, instruction.operands.begin() + 2,
                         [&](const TracedOperand& operand) {
                           if (operand.is_plain()) check_update_number(op, operand.scalar, type);
                           return trace.read(operand).to(type).id;
                         });
  return trace.declare(trace.builder.add(instruction), true);
}

}  // namespace onepass::detail::inline frontend
