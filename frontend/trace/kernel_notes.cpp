#include "frontend/trace/kernel_notes.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cstdlib>
#include <map>

#include "ir/passes/passes.hpp"

namespace onepass::detail::inline frontend {
namespace {

void check_alignment(const ElementType& element, std::size_t number) {
  for (const auto& [type, offset] : element.fields) {
    if (offset % size_of(type) == 0 && element.bytes % size_of(type) == 0) continue;
    raise<TypeError>(
        "argument {}: its struct of {} bytes has a {} at byte {}, but both must be multiples of "
        "{}; use alignas, and do not pack it",
        number, element.bytes, name_of(type), offset, size_of(type));
  }
}

}  // namespace

void ViewSlots::locate_fields(std::span<std::uint64_t> slots) const {
  if (!is_compound()) return;
  const std::int64_t unit = size_of(element.unit);
  for (std::size_t i = 0; i < element.fields.size(); ++i) {
    // An array's axes may have any strides, so count the field's place along each.
    std::int64_t rest = element.fields[i].offset / unit;
    std::uint64_t place = slots[address] + element.fields[i].offset % unit;
    for (std::size_t axis = element.axes.size(); axis-- > 0; rest /= element.axes[axis])
      place += rest % element.axes[axis] * slots[stride(rank + axis)] * unit;
    slots[field(i)] = place;
  }
}

Value KernelNotes::add_argument(Builder& builder, std::size_t number, const ElementType& element,
                                std::size_t rank, bool is_writable) {
  check_alignment(element, number);
  const ViewSlots& slots = arguments.emplace_back(ViewSlots{number, element, rank, slot_count});
  slot_count = slots.end();
  View& view = views.emplace_back(View{.fields = {}, .first_site = sites.size()});
  for (std::size_t i = 0; i < element.fields.size(); ++i) {
    view.fields.push_back({builder.add({.op = Op::buffer,
                                        .type = element.fields[i].type,
                                        .flags = is_writable ? std::uint16_t{0} : flag::read_only,
                                        .immediate = slots.field(i)}),
                           slots.scale(i)});
  }
  for (std::size_t axis = 0; axis < rank; ++axis) {
    view.extents.push_back(builder.add(Op::parameter, DType::int64, {}, slots.extent(axis)));
    view.strides.push_back(builder.add(Op::parameter, DType::int64, {}, slots.stride(axis)));
    sites.push_back({fmt::format("argument {}", number), axis, rank, slots.extent(axis), 0});
  }

  // Where elements are dense, neighbouring threads touch neighbouring memory. So they do where a
  // stride of 1 shows that each field has an array of its own.
  const std::int64_t units = element_count(element.axes);
  likely_values.push_back({slots.stride(rank - 1), units});
  if (units > 1) likely_values.push_back({slots.stride(rank - 1), 1, false});
  const Shape dense = row_major_strides(element.axes);
  for (std::size_t axis = 0; axis < dense.size(); ++axis)
    likely_values.push_back({slots.stride(rank + axis), dense[axis]});
  return view.fields[0].memory;
}

KernelNotes::View& KernelNotes::view_of(Value handle) {
  return *std::ranges::find(views, handle.id,
                            [](const View& view) { return view.fields[0].memory.id; });
}

const ViewSlots& KernelNotes::argument_of(std::uint64_t slot) const {
  return *std::ranges::find_if(arguments, [&](const ViewSlots& view) { return slot < view.end(); });
}

Layout KernelNotes::layout_of(std::uint64_t slot, std::span<const std::uint64_t> slots) const {
  const ViewSlots& view = argument_of(slot);
  const std::int64_t scale = view.scale(slot - view.field(0));
  Layout layout;
  for (std::size_t axis = 0; axis < view.rank; ++axis) {
    layout.shape.push_back(static_cast<std::int64_t>(slots[view.extent(axis)]));
    layout.strides.push_back(static_cast<std::int64_t>(slots[view.stride(axis)]) * scale);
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
  return fmt::format("element {} of argument {}", indices.size() > 1 ? "(" + list + ")" : list,
                     argument_of(slot).number);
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
  std::map<Id, bool> is_read;
  for (const auto& [element, variable] : notes.named_elements)
    is_read[element] |= last_read[variable] >= changed_from[variable];
  if (std::ranges::any_of(is_read, [](const auto& element) { return !element.second; })) {
    throw TraceError(
        "an element was given a name and assigned, but never read: the name holds a copy, so write "
        "a[i] = x to store, or declare it as Expr<T> if a copy is meant");
  }
}

}  // namespace onepass::detail::inline frontend
