#include "ir/planner/mapping.hpp"

namespace onepass::detail::inline ir {

std::optional<Mapping> mapping_of(const Access& access, const Sizes& array) {
  const Layout& layout = access.first;
  const auto [lowest, highest] = bounds_of(layout);
  if (!access.then.empty() || lowest < 0 || highest >= element_count(array)) return std::nullopt;
  const Sizes start = coordinates_of(layout.offset, array);
  Mapping mapping(array.size());
  for (std::size_t axis = 0; axis < array.size(); ++axis) mapping[axis].start = start[axis];

  for (std::size_t along = 0; along < layout.shape.size(); ++along) {
    if (layout.shape[along] == 1 || layout.strides[along] == 0) continue;
    const Sizes next = coordinates_of(layout.offset + layout.strides[along], array);
    bool has_moved = false;
    for (std::size_t axis = 0; axis < array.size(); ++axis) {
      const Size step = next[axis] - start[axis];
      if (step == 0) continue;
      const Size last = start[axis] + step * (layout.shape[along] - 1);
      if (has_moved || mapping[axis].along != AxisWalk::fixed || last < 0 || last >= array[axis])
        return std::nullopt;
      mapping[axis] = {start[axis], step, along};
      has_moved = true;
    }
  }
  return mapping;
}

}  // namespace onepass::detail::inline ir
