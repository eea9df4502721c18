#include "runtime/device/spans.hpp"

#include <algorithm>
#include <cstring>

#include "runtime/support/recycling.hpp"

namespace onepass::detail::inline runtime {
namespace {

/// The absolute strides in bytes, with their extents, of the axes that have several elements.
auto steps_of(const RawSpan& span) {
  using Step = std::pair<std::int64_t, std::int64_t>;
  std::vector<Step, Recycler<Step>> steps;
  for (std::size_t axis = 0; axis < span.shape.size(); ++axis) {
    if (span.shape[axis] > 1)
      steps.emplace_back(std::abs(span.strides[axis]) * size_of(span.type), span.shape[axis]);
  }
  std::ranges::sort(steps);
  return steps;
}

/// The width of the band that the span keeps to, modulo `period`.
std::int64_t reach_within(const RawSpan& span, std::int64_t period) {
  std::int64_t reach = size_of(span.type);
  for (std::size_t axis = 0; axis < span.shape.size(); ++axis) {
    const std::int64_t step = std::abs(span.strides[axis]) * size_of(span.type);
    if (step != period && step % period != 0) reach += step * (span.shape[axis] - 1);
  }
  return reach;
}

}  // namespace

Footprint::Footprint(const RawSpan& span) : start(static_cast<char*>(span.data)) {
  if (element_count(span.shape) == 0) return;
  bytes = size_of(span.type);
  for (std::size_t axis = 0; axis < span.shape.size(); ++axis) {
    const std::int64_t reach = (span.shape[axis] - 1) * span.strides[axis] * size_of(span.type);
    bytes += std::abs(reach);
    offset -= std::min<std::int64_t>(reach, 0);
  }
  start -= offset;
}

void check_pointer(std::string_view operation, const RawSpan& span) {
  if (span.data == nullptr && element_count(span.shape) > 0) {
    raise<ValueError>("{}: a span of shape {} has a null pointer", operation,
                      ir::to_string(span.shape));
  }
  if ((reinterpret_cast<std::uintptr_t>(span.data) & (size_of(part_of(span.type)) - 1U)) != 0) {
    raise<ValueError>("{}: the span's pointer is not aligned for {}", operation,
                      name_of(span.type));
  }
}

void check_span(std::string_view operation, const RawSpan& span) {
  if (span.strides.size() != span.shape.size()) {
    raise<ShapeError>("{}: the strides {} do not match the shape {}; give one for each axis",
                      operation, ir::to_string(span.strides), ir::to_string(span.shape));
  }
  if (element_count(span.shape) == 0) return;
  check_pointer(operation, span);
  constexpr double max_reach = 0x1p62;
  double reach = 0;
  for (std::size_t axis = 0; axis < span.shape.size(); ++axis) {
    reach += std::abs(static_cast<double>(span.strides[axis])) *
             static_cast<double>(span.shape[axis] - 1);
  }
  if (reach * size_of(span.type) > max_reach) {
    raise<LimitError>("{}: the strides {} of shape {} overflow", operation,
                      ir::to_string(span.strides), ir::to_string(span.shape));
  }
}

void check_writable(std::string_view operation, const RawSpan& span) {
  if (is_row_major(span.shape, span.strides) || element_count(span.shape) == 0) return;
  std::int64_t reach = size_of(span.type);
  for (const auto& [step, extent] : steps_of(span)) {
    if (step < reach) {
      raise<ValueError>(
          "{}: with strides {}, a span of shape {} overlaps itself and cannot be written",
          operation, ir::to_string(span.strides), ir::to_string(span.shape));
    }
    reach += step * (extent - 1);
  }
}

bool may_overlap(const RawSpan& a, const RawSpan& b) {
  const Footprint first(a);
  const Footprint second(b);
  if (!first.overlaps(Memory(second.start, second.bytes, nullptr))) return false;
  for (const RawSpan* span : {&a, &b}) {
    for (std::size_t axis = 0; axis < span->shape.size(); ++axis) {
      const std::int64_t period = std::abs(span->strides[axis]) * size_of(span->type);
      if (period == 0 || span->shape[axis] == 1) continue;
      const std::int64_t gap = ((second.start - first.start) % period + period) % period;
      if (reach_within(a, period) <= gap && gap + reach_within(b, period) <= period) return false;
    }
  }
  return true;
}

DeviceMemorySpace* space_of(const RawSpan& span) {
  return kind_of(span.target) == kind_of(Target::cpu) ? nullptr
                                                      : device_for(span.target).memory_space();
}

std::shared_ptr<Memory> memory_of(const RawSpan& span) {
  const Footprint footprint(span);
  DeviceMemorySpace* space = space_of(span);
  if (space == nullptr || footprint.bytes == 0)
    return make_recycled<Memory>(footprint.start, footprint.bytes, space);
  return space->wrap(footprint.start, footprint.bytes, span.target.stream());
}

void scatter(const RawSpan& to, const void* from, const Shape& strides) {
  const std::int64_t count = element_count(to.shape);
  if (count == 0) return;
  const std::int64_t size = size_of(to.type);
  // The innermost axes that are dense on both sides move as one piece.
  std::size_t outer = to.shape.size();
  std::int64_t piece = 1;
  while (outer > 0 && to.strides[outer - 1] == piece && strides[outer - 1] == piece)
    piece *= to.shape[--outer];

  for (std::int64_t position = 0; position < count / piece; ++position) {
    std::int64_t target = 0;
    std::int64_t source = 0;
    std::int64_t rest = position;
    for (std::size_t axis = outer; axis-- > 0; rest /= to.shape[axis]) {
      target += rest % to.shape[axis] * to.strides[axis];
      source += rest % to.shape[axis] * strides[axis];
    }
    std::memcpy(static_cast<char*>(to.data) + target * size,
                static_cast<const char*>(from) + source * size, piece * size);
  }
}

}  // namespace onepass::detail::inline runtime
