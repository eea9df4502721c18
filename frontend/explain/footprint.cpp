#include "frontend/explain/footprint.hpp"

#include <algorithm>
#include <compare>
#include <numeric>
#include <set>

namespace onepass::detail::inline frontend {
namespace {

/// A layout's elements without their order: the strides are positive and rise, and axes that
/// overlap or continue each other are one.
struct Lattice {
  struct Axis {
    std::int64_t stride;
    std::int64_t extent;

    std::strong_ordering operator<=>(const Axis&) const = default;
  };

  explicit Lattice(const Layout& layout) : first(layout.offset) {
    std::vector<Axis> moving;
    for (std::size_t i = 0; i < layout.shape.size(); ++i) {
      if (layout.shape[i] == 1 || layout.strides[i] == 0) continue;
      first += std::min<std::int64_t>(0, (layout.shape[i] - 1) * layout.strides[i]);
      moving.push_back({std::abs(layout.strides[i]), layout.shape[i]});
    }
    std::ranges::sort(moving);
    last = first;
    for (const auto [stride, extent] : moving) {
      if (!axes.empty() && stride % axes.back().stride == 0 &&
          stride / axes.back().stride <= axes.back().extent) {
        axes.back().extent += (extent - 1) * (stride / axes.back().stride);
      } else {
        axes.push_back({stride, extent});
      }
    }
    for (const auto [stride, extent] : axes) {
      may_repeat |= stride <= last - first;
      last += (extent - 1) * stride;
      count *= extent;
    }
  }

  /// The length of the lattice's intervals: how many consecutive elements are `step` apart.
  [[nodiscard]] std::int64_t interval_length(std::int64_t step) const {
    return !axes.empty() && axes[0].stride == step ? axes[0].extent : 1;
  }

  [[nodiscard]] std::vector<std::int64_t> interval_starts(std::int64_t step) const {
    std::vector<std::int64_t> starts{first};
    starts.reserve(count / interval_length(step));
    for (const auto [stride, extent] : std::span(axes).subspan(interval_length(step) > 1 ? 1 : 0)) {
      const std::size_t more = starts.size() * (extent - 1);
      for (std::size_t i = 0; i < more; ++i) starts.push_back(starts[i] + stride);
    }
    return starts;
  }

  std::strong_ordering operator<=>(const Lattice&) const = default;

  std::int64_t first;
  std::int64_t last = 0;
  std::int64_t count = 1;
  bool may_repeat = false;
  std::vector<Axis> axes;
};

std::int64_t count_covered(const std::set<Lattice>& lattices, std::int64_t step) {
  std::vector<std::pair<std::int64_t, std::int64_t>> intervals;
  for (const Lattice& lattice : lattices) {
    for (const std::int64_t start : lattice.interval_starts(step))
      intervals.emplace_back(start, start + lattice.interval_length(step) * step);
  }
  std::ranges::sort(intervals);
  std::int64_t covered = 0;
  std::int64_t reached = intervals[0].first;
  for (const auto& [begin, end] : intervals) {
    covered += std::max<std::int64_t>(0, end - std::max(begin, reached));
    reached = std::max(reached, end);
  }
  return covered / step;
}

}  // namespace

Amount count_union(std::span<const Layout> layouts) {
  std::set<Lattice> lattices;
  for (const Layout& layout : layouts) lattices.emplace(layout);
  if (lattices.empty()) return {};
  const Lattice& lowest = *lattices.begin();
  if (lattices.size() == 1 && !lowest.may_repeat) return {lowest.count};

  // All elements are a multiple of this apart.
  std::int64_t step = 0;
  std::int64_t last = lowest.last;
  for (const Lattice& lattice : lattices) {
    step = std::gcd(step, lattice.first - lowest.first);
    for (const Lattice::Axis& axis : lattice.axes) step = std::gcd(step, axis.stride);
    last = std::max(last, lattice.last);
  }
  step = std::max<std::int64_t>(step, 1);
  const std::int64_t between = (last - lowest.first) / step + 1;

  constexpr std::int64_t most_intervals = 1 << 20;
  std::int64_t intervals = 0;
  std::int64_t bound = 0;
  for (const Lattice& lattice : lattices) {
    if (!lattice.may_repeat && lattice.count == between) return {between};
    intervals += std::min(lattice.count / lattice.interval_length(step), most_intervals);
    bound += std::min(lattice.count, between - bound);
  }
  return intervals < most_intervals ? Amount{count_covered(lattices, step)} : Amount{bound, false};
}

}  // namespace onepass::detail::inline frontend
