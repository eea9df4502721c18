#include "ir/planner/draft_plan.hpp"

#include <algorithm>

namespace onepass::detail::inline ir {
namespace {

/// Copies any part of a draft, with plain numbers.
class Resolver {
 public:
  explicit Resolver(std::span<const SizeTrace::Word> values) : values_(values) {}

  template <class T>
  T operator()(Symbolic<T> number) const {
    const std::size_t position = SizeTrace::position_of(number.word());
    return std::bit_cast<T>(number.is_symbol() && position < values_.size() ? values_[position]
                                                                            : number.word());
  }

  template <class T>
  auto operator()(const std::vector<T>& drafts) const {
    std::vector<decltype((*this)(drafts[0]))> all;
    all.reserve(drafts.size());
    for (const T& draft : drafts) all.push_back((*this)(draft));
    return all;
  }

  Sizes operator()(Sizes sizes) const {
    std::ranges::transform(sizes, sizes.begin(), *this);
    return sizes;
  }

  // Taking each struct apart makes sure that no field is forgotten.

  Alias operator()(const Alias& draft) const {
    const auto& [node, base, layout] = draft;
    const Resolver& r = *this;
    return {node, base, {r(layout.shape), r(layout.strides), r(layout.offset)}};
  }

  Binding operator()(const DraftBinding& draft) const {
    const auto& [slot, array, byte_offset, line_bytes, worker_bytes] = draft;
    const Resolver& r = *this;
    return {slot, array, r(byte_offset), r(line_bytes), r(worker_bytes)};
  }

  Result operator()(const DraftResult& draft) const {
    const auto& [array, bytes, reuses, is_for_each_worker, starts_as, bytes_written,
                 starts_as_zeros] = draft;
    const Resolver& r = *this;
    return {array,     r(bytes),         reuses,         is_for_each_worker,
            starts_as, r(bytes_written), starts_as_zeros};
  }

  Region operator()(const DraftRegion& draft) const {
    const auto& [extent, first_stage, stage_count, cost, largest_chain, first_line, lines,
                 line_elements] = draft;
    const Resolver& r = *this;
    return {{r(extent.width), r(extent.height)},
            first_stage,
            stage_count,
            r(cost),
            r(largest_chain),
            r(first_line),
            r(lines),
            r(line_elements)};
  }

  LineAccess operator()(const DraftLineAccess& draft) const {
    const auto& [array, writes, pitch, lines, distance, wraps, bytes] = draft;
    const Resolver& r = *this;
    return {array, writes, r(pitch), r(lines), r(distance), wraps, r(bytes)};
  }

  Sorting operator()(const BasicSorting<Size>& draft) const {
    const auto& [op, type, rows, length, ranks, shares_ranks] = draft;
    const Resolver& r = *this;
    return {op, type, r(rows), r(length), r(ranks), shares_ranks};
  }

  Launch operator()(const DraftLaunch& draft) const {
    const auto& [label, group, share, kernel, regions, sorting, invocation, arguments, bindings,
                 inputs, results, expired, bytes, cached_columns, loops, strips, lines,
                 line_accesses, work] = draft;
    const Resolver& r = *this;
    return {label,       group,
            share,       kernel,
            r(regions),  sorting ? std::optional(r(*sorting)) : std::nullopt,
            invocation,  r(arguments),
            r(bindings), inputs,
            r(results),  expired,
            r(bytes),    r(cached_columns),
            loops,       {strips.launches, r(strips.lines), r(strips.all_lines)},
            r(lines),    r(line_accesses),
            r(work)};
  }

 private:
  std::span<const SizeTrace::Word> values_;
};

}  // namespace

void start_as(DraftLaunch& launch, Id result, Id base) {
  std::ranges::find(launch.results, result, &DraftResult::array)->starts_as = base;
  const auto place = std::ranges::lower_bound(launch.inputs, base);
  if (place == launch.inputs.end() || *place != base) launch.inputs.insert(place, base);
}

Plan resolve(const DraftPlan& draft, std::span<const SizeTrace::Word> values) {
  const Resolver r(values);
  Plan plan{r(draft.launches), r(draft.aliases), draft.array_count, draft.sites, draft.checkpoints};
  for (auto& [number, site] : plan.sites) site.shape = r(site.shape);
  return plan;
}

}  // namespace onepass::detail::inline ir
