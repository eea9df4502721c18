#include "data/exchange/external_memory.hpp"

#include "runtime/device/spans.hpp"

namespace onepass::detail::inline data {

NodePtr external_node(std::string_view operation, const RawSpan& span,
                      std::shared_ptr<const void> owner) {
  const std::size_t misalignment =
      reinterpret_cast<std::uintptr_t>(span.data) % size_of(part_of(span.type));
  RawSpan aligned = span;
  aligned.data = static_cast<char*>(span.data) - misalignment;
  check_shape(operation, span.shape, span.type);
  check_span(operation, aligned);

  DeviceMemorySpace* space = space_of(span);
  const Target target = space != nullptr ? span.target : default_target();
  const Stream stream = span.target.stream();
  if (element_count(span.shape) == 0) {
    return stored_node(span.type, span.shape, target,
                       std::make_shared<Buffer>(allocate(nullptr, 0, nullptr)));
  }

  const Footprint footprint(span);
  std::shared_ptr<Memory> memory =
      space != nullptr ? space->adopt(footprint.start, footprint.bytes, stream)
                       : std::make_shared<Memory>(footprint.start, footprint.bytes, nullptr);
  memory->owner = std::move(owner);
  if (misalignment != 0) {
    std::shared_ptr<Memory> copy = allocate(space, footprint.bytes, stream);
    copy_memory(*copy, stream, *memory, stream);
    memory = std::move(copy);
  }

  Layout layout = row_major(span.shape);
  layout.offset = footprint.offset / size_of(span.type);
  // Producers put anything in the stride of an axis that has one element.
  for (std::size_t axis = 0; axis < span.shape.size(); ++axis) {
    if (span.shape[axis] > 1) layout.strides[axis] = span.strides[axis];
  }
  NodePtr node =
      stored_node(span.type, layout, target, std::make_shared<Buffer>(std::move(memory)));
  if (overlaps_itself(layout)) node->marks = mark::window;
  return node;
}

}  // namespace onepass::detail::inline data
