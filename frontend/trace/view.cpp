#include <fmt/ranges.h>

#include <algorithm>
#include <cstdlib>
#include <onepass/detail/numbers.hpp>
#include <onepass/view.hpp>

#include "frontend/trace/kernel_notes.hpp"
#include "frontend/trace/trace.hpp"
#include "ir/kernel/apply.hpp"
#include "ir/kernel/grid.hpp"
#include "ir/passes/passes.hpp"

namespace onepass::detail::inline frontend {
namespace {

const KernelNotes::View& view_of(Trace& trace, Traced memory) {
  return *std::ranges::find(trace.kernel->views, trace.resolve(memory).id,
                            &KernelNotes::View::memory);
}

}  // namespace

Value KernelNotes::add_argument(Builder& builder, std::size_t number, DType type, std::size_t rank,
                                bool is_writable, std::uint32_t first_slot) {
  const Value memory = builder.add({.op = Op::buffer,
                                    .type = type,
                                    .flags = is_writable ? std::uint16_t{0} : flag::read_only,
                                    .immediate = first_slot});
  View& view = views.emplace_back(View{memory.id, {}, {}, sites.size()});
  for (std::uint32_t axis = 0; axis < rank; ++axis) {
    const std::uint32_t slot = first_slot + 1 + axis;
    view.extents.push_back(builder.add(Op::parameter, DType::int64, {}, slot));
    view.strides.push_back(builder.add(Op::parameter, DType::int64, {}, slot + rank));
    sites.push_back({fmt::format("argument {}", number), axis, rank, slot, 0});
  }
  return memory;
}

const Site& KernelNotes::first_site_of(std::uint64_t slot) const {
  return *std::ranges::find(sites, slot + 1, &Site::extent_slot);
}

Layout KernelNotes::layout_of(std::uint64_t slot, std::span<const std::uint64_t> slots) const {
  const std::size_t rank = first_site_of(slot).rank;
  Layout layout;
  for (std::size_t axis = 0; axis < rank; ++axis) {
    layout.shape.push_back(static_cast<std::int64_t>(slots[slot + 1 + axis]));
    layout.strides.push_back(static_cast<std::int64_t>(slots[slot + 1 + rank + axis]));
  }
  return layout;
}

std::string KernelNotes::name_element(std::uint64_t slot, std::int64_t offset,
                                      std::span<const std::uint64_t> slots) const {
  const Layout layout = layout_of(slot, slots);
  std::vector<std::size_t> axes;
  for (std::size_t axis = 0; axis < layout.shape.size(); ++axis) {
    if (layout.shape[axis] > 1) axes.push_back(axis);
    offset -= std::min<std::int64_t>(layout.strides[axis], 0) * (layout.shape[axis] - 1);
  }
  // A writable view does not overlap itself, so its strides are like the places of a number.
  std::ranges::sort(axes, std::greater(),
                    [&](std::size_t axis) { return std::abs(layout.strides[axis]); });
  std::vector<std::int64_t> indices(layout.shape.size());
  for (const std::size_t axis : axes) {
    const auto [steps, rest] = std::div(offset, std::abs(layout.strides[axis]));
    indices[axis] = layout.strides[axis] < 0 ? layout.shape[axis] - 1 - steps : Size(steps);
    offset = rest;
  }
  const std::string list = fmt::format("{}", fmt::join(indices, ", "));
  return fmt::format("element {} of {}", indices.size() > 1 ? "(" + list + ")" : list,
                     first_site_of(slot).memory);
}

Traced trace_memory(Op kind, DType type, const Shape& shape) {
  // What a GPU allows a thread. Shared memory depends on the card, so the launch checks it.
  constexpr std::int64_t max_local_bytes = std::int64_t{511} << 10;
  constexpr std::int64_t max_shared_bytes = std::int64_t{1} << 40;
  const std::string_view name = info(kind).name;
  Trace& trace = Trace::current_kernel(name);
  Builder& builder = trace.builder;
  check_shape(name, shape, type);
  const std::int64_t count = element_count(shape);
  if (count == 0) raise<ShapeError>("{}: the shape {} has no elements", name, to_string(shape));
  const std::int64_t bytes = MemoryMap(builder.function(), kind).bytes + count * size_of(type);
  if (const std::int64_t limit = kind == Op::local ? max_local_bytes : max_shared_bytes;
      bytes > limit) {
    raise<LimitError>("{}: {} bytes of {} memory are over the limit of {}", name, bytes, name,
                      limit);
  }

  const Value memory = builder.add(kind, type, {}, count);
  const auto ordinal = std::ranges::count(builder.function().code, kind, &Instruction::op);
  KernelNotes& notes = *trace.kernel;
  KernelNotes::View& view =
      notes.views.emplace_back(KernelNotes::View{memory.id, {}, {}, notes.sites.size()});
  const Shape strides = row_major_strides(shape);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    view.extents.push_back(builder.constant(shape[axis]));
    view.strides.push_back(builder.constant(strides[axis]));
    notes.sites.push_back(
        {fmt::format("{} array {}", name, ordinal), axis, shape.size(), 0, shape[axis]});
  }
  return trace.handle(memory);
}

Traced trace_extent(Traced memory, int axis) {
  Trace& trace = Trace::current_kernel("a View");
  const std::vector<Value>& extents = view_of(trace, memory).extents;
  const auto rank = static_cast<int>(extents.size());
  if (axis < -rank || axis >= rank)
    raise<ShapeError>("View::shape: there is no axis {} in a view of rank {}", axis, rank);
  return trace.declare(extents[axis < 0 ? axis + rank : axis]);
}

Traced trace_size(Traced memory) {
  Trace& trace = Trace::current_kernel("a View");
  Value size;
  for (const Value extent : view_of(trace, memory).extents) size = size ? size * extent : extent;
  return trace.declare(size);
}

TracedPlace trace_place(Traced memory, std::initializer_list<TracedOperand> indices) {
  Trace& trace = Trace::current_kernel("a View");
  const KernelNotes::View& view = view_of(trace, memory);
  Value offset = trace.builder.constant(std::int64_t{0});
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

Traced trace_load(const TracedPlace& place) {
  Trace& trace = Trace::current_kernel("a View");
  const Value memory = trace.resolve(place.memory);
  const Value value =
      trace.builder.add(Op::load, memory.type(), {memory, trace.read({place.offset})});
  return trace.declare(value, trace.runs_atomic({place.offset, true}));
}

void trace_store(const TracedPlace& place, const TracedOperand& value) {
  Trace& trace = Trace::current_kernel("a View");
  trace.builder.statement(
      Op::store, {trace.resolve(place.memory), trace.read({place.offset}), trace.read(value)});
}

void trace_assign_named(Traced variable, const TracedOperand& value) {
  trace_assign(variable, value);
  Trace::current_kernel("a View").kernel->named_elements.push_back(variable.id);
}

Traced trace_update(Op op, const TracedPlace& place, Traced variable, const TracedOperand& value) {
  Trace& trace = Trace::current_kernel("a View");
  Builder& builder = trace.builder;
  const Value element = trace.resolve(variable);
  if (value.is_plain()) check_update_number(op, value.scalar, element.type());
  const Value operand = trace.read(value);
  const bool is_copy = place.memory.trace == 0;
  const Value old = is_copy
                        ? builder.read(element)
                        : builder.add({Op::update,
                                       element.type(),
                                       builder.is_fast_math() ? flag::fast_math : std::uint16_t{0},
                                       {trace.resolve(place.memory).id,
                                        trace.read({place.offset}).id, operand.id, no_id, no_id},
                                       static_cast<std::uint64_t>(op)});
  builder.assign(element, apply(op, {old, operand}).to(element.type()));
  return trace.declare(old, !is_copy);
}

Traced trace_atomic(Op op, const TracedPlace& place,
                    std::initializer_list<TracedOperand> operands) {
  Trace& trace = Trace::current_kernel(info(op).name);
  if (place.memory.trace == 0)
    raise<TraceError>("{} needs an element, as in a[i], but this is a copy of one", info(op).name);
  const Value memory = trace.resolve(place.memory);
  if (trace.builder.function()[memory.id].op == Op::local) {
    raise<TraceError>("{}: a local array has only one thread; use a plain assignment",
                      info(op).name);
  }
  Instruction instruction{
      op, memory.type(), 0, {memory.id, trace.read({place.offset}).id, no_id, no_id, no_id}};
  std::ranges::transform(operands, instruction.operands.begin() + 2,
                         [&](const TracedOperand& operand) {
                           if (operand.is_plain())
                             check_update_number(op, operand.scalar, memory.type());
                           return trace.read(operand).to(memory.type()).id;
                         });
  return trace.declare(trace.builder.add(instruction), true);
}

void check_named_elements(const Function& function, const KernelNotes& notes) {
  if (notes.named_elements.empty()) return;
  const Regions regions(function);
  const std::vector<bool> live = find_live(function);
  // By variable: from where on a read may see an assignment, and the last read that matters.
  std::vector<Id> changed_from(function.size(), no_id);
  std::vector<Id> last_read(function.size(), 0);
  for (Id id = 0; id < function.size(); ++id) {
    const Id variable = function[id].operands[0];
    if (function[id].op == Op::read && live[id]) last_read[variable] = id;
    if (function[id].op != Op::assign) continue;
    changed_from[variable] = std::min(changed_from[variable], id);
    for (Id region = regions.parent[id]; region != no_id && region > variable;
         region = regions.parent[region]) {
      if (function[region].op == Op::loop)
        changed_from[variable] = std::min(changed_from[variable], region);
    }
  }
  if (std::ranges::any_of(notes.named_elements, [&](Id variable) {
        return last_read[variable] < changed_from[variable];
      })) {
    throw TraceError(
        "an element was given a name and assigned, but never read: the name holds a copy, so write "
        "a[i] = x to store, or declare it as Expr<T> if a copy is meant");
  }
}

}  // namespace onepass::detail::inline frontend
