// The memory that a traced function declares for itself: shared and local arrays, and tables.
#include <algorithm>
#include <onepass/view.hpp>

#include "frontend/array/numbers.hpp"
#include "frontend/trace/kernel_notes.hpp"
#include "frontend/trace/trace.hpp"
#include "ir/kernel/grid.hpp"
#include "runtime/device/spans.hpp"

namespace onepass::detail::inline frontend {
namespace {

std::int64_t value_as_index(Scalar number) {
  return static_cast<std::int64_t>(std::min<Wide>(value_of(number), INT64_MAX));
}

std::string next_name(const Trace& trace, Op kind) {
  const auto is_alike = [&](const KernelNotes::View& view) {
    return trace.builder.function()[view.fields[0].memory.id].op == kind;
  };
  return fmt::format(
      "{} {}", kind == Op::table ? "constant table" : fmt::format("{} array", info(kind).name),
      std::ranges::count_if(trace.notes.views, is_alike) + 1);
}

/// Adds a row-major view. An extent is fixed, or else a parameter.
Traced add_view(Trace& trace, const std::string& name, std::vector<KernelNotes::View::Field> fields,
                const std::vector<Value>& extents) {
  KernelNotes& notes = trace.notes;
  KernelNotes::View& view = notes.views.emplace_back(
      KernelNotes::View{std::move(fields), extents, extents, notes.sites.size()});
  Value stride = trace.builder.constant(std::int64_t{1});
  for (std::size_t axis = extents.size(); axis-- > 0; stride = stride * extents[axis])
    view.strides[axis] = stride;
  for (std::size_t axis = 0; axis < extents.size(); ++axis) {
    const Instruction& extent = trace.builder.function()[extents[axis].id];
    const bool is_fixed = extent.op == Op::constant;
    notes.sites.push_back({name, axis, extents.size(),
                           is_fixed ? 0 : static_cast<std::uint32_t>(extent.immediate),
                           static_cast<std::int64_t>(extent.immediate)});
  }
  return trace.handle(view.fields[0].memory);
}

std::vector<Value> constants(Builder& builder, const Shape& shape) {
  std::vector<Value> values;
  for (const std::int64_t extent : shape) values.push_back(builder.constant(extent));
  return values;
}

void add_field(Builder& builder, std::vector<KernelNotes::View::Field>& fields,
               Instruction memory) {
  if (!fields.empty()) memory.flags |= flag::further_field;
  fields.push_back({builder.add(memory)});
}

Traced fixed_memory(Trace& trace, Op kind, std::span<const DType> types, const Shape& shape) {
  // What a GPU allows a thread. Shared memory depends on the card, so the launch checks it.
  constexpr std::int64_t max_local_bytes = std::int64_t{511} << 10;
  constexpr std::int64_t max_shared_bytes = std::int64_t{1} << 40;
  const std::string_view name = info(kind).name;
  std::vector<KernelNotes::View::Field> fields;
  for (const DType type : types) {
    check_shape(name, shape, type);
    const std::int64_t count = element_count(shape);
    if (count == 0) raise<ShapeError>("{}: the shape {} has no elements", name, to_string(shape));
    const std::int64_t bytes =
        MemoryMap(trace.builder.function(), kind).bytes + count * size_of(type);
    if (const std::int64_t limit = kind == Op::local ? max_local_bytes : max_shared_bytes;
        bytes > limit) {
      raise<LimitError>("{}: {} bytes of {} memory are over the limit of {}", name, bytes, name,
                        limit);
    }
    add_field(trace.builder, fields,
              {.op = kind, .type = type, .immediate = static_cast<std::uint64_t>(count)});
  }
  return add_view(trace, next_name(trace, kind), std::move(fields),
                  constants(trace.builder, shape));
}

/// A `result` marks each extent for `SharedSizes`, and the kernel reads it from its slot. The
/// length stays an operand of the memory until the kernel is specialised.
Traced memory_sized_at_launch(Trace& trace, std::span<const DType> types,
                              std::initializer_list<TracedOperand> given) {
  Builder& builder = trace.builder;
  SizedAtLaunch sized{next_name(trace, Op::shared), {}, trace.notes.slot_count++};
  std::vector<Value> extents;
  for (const TracedOperand& extent : given) {
    const std::uint32_t slot = sized.extent_slots.emplace_back(trace.notes.slot_count++);
    const Value value = trace.read(extent).to(DType::int64);
    builder.statement(Op::result, {value}, slot);
    extents.push_back(extent.is_plain() ? builder.constant(value_as_index(extent.scalar))
                                        : builder.add(Op::parameter, DType::int64, {}, slot));
  }
  const Value length = builder.add(Op::parameter, DType::int64, {}, sized.length_slot);
  std::vector<KernelNotes::View::Field> fields;
  for (const DType type : types)
    add_field(builder, fields, {Op::shared, type, 0, {length.id, no_id, no_id, no_id, no_id}});
  return add_view(trace, trace.notes.sized_at_launch.emplace_back(sized).name, std::move(fields),
                  extents);
}

}  // namespace

Traced trace_memory(Op kind, std::span<const DType> fields,
                    std::initializer_list<TracedOperand> extents) {
  const std::string_view what = info(kind).name;
  Trace& trace = kind == Op::shared ? Trace::current_grid(what) : Trace::current_kernel(what);
  if (!std::ranges::all_of(extents, &TracedOperand::is_plain))
    return memory_sized_at_launch(trace, fields, extents);
  Shape shape;
  for (const TracedOperand& extent : extents) shape.push_back(value_as_index(extent.scalar));
  return fixed_memory(trace, kind, fields, shape);
}

void check_table_rank(const Shape& shape, int rank) {
  if (std::ssize(shape) == rank) return;
  raise<ShapeError>("constant: the values have shape {}; write constant<T, {}>", to_string(shape),
                    shape.size());
}

Traced trace_table(const ElementType& element, const RawSpan& values) {
  // docs/limits.md states this number.
  constexpr std::int64_t max_bytes = 64 << 10;
  Trace& trace = Trace::current("constant");
  Shape shape;
  for (std::size_t axis = 0; axis + element.axes.size() < values.shape.size(); ++axis)
    shape.push_back(values.shape[axis]);
  const std::int64_t count = element_count(shape);
  if (count == 0) raise<ShapeError>("constant: the shape {} has no elements", to_string(shape));
  if (count > max_bytes / element.bytes) {
    raise<LimitError>(
        "constant: {} elements of {} bytes are over the limit of {} bytes; pass them as a View, or "
        "use take",
        count, element.bytes, max_bytes);
  }
  if (space_of(values) != nullptr) throw ValueError("constant: the values must be on the host");

  std::vector<KernelNotes::View::Field> fields;
  for (const auto& [type, offset] : element.fields) {
    std::vector<std::byte> bytes;
    for (std::int64_t i = 0; i < count; ++i) {
      std::int64_t units = 0;
      std::int64_t rest = i;
      for (std::size_t axis = shape.size(); axis-- > 0; rest /= shape[axis])
        units += rest % shape[axis] * values.strides[axis];
      const std::byte* field = static_cast<const std::byte*>(values.data) +
                               units / element_count(element.axes) * element.bytes + offset;
      bytes.insert(bytes.end(), field, field + size_of(type));
    }
    fields.push_back({trace.builder.table(type, bytes)});
  }
  return add_view(trace, next_name(trace, Op::table), std::move(fields),
                  constants(trace.builder, shape));
}

}  // namespace onepass::detail::inline frontend
