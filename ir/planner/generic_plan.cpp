#include "ir/planner/generic_plan.hpp"

#include <map>
#include <tuple>

#include "ir/core/strict_floats.hpp"

namespace onepass::detail::inline ir {

SizedStructure::SizedStructure(const Graph& graph) {
  Graph blank = graph;
  blank.map_sizes([&](Size size) {
    sizes.push_back(size);
    return Size();
  });
  structure = blank.hash();
}

void SizePattern::add(std::span<const std::int64_t> sizes) {
  if (first_.empty()) {
    first_.assign(sizes.begin(), sizes.end());
    symbols_.assign(sizes.size(), no_id);
  }
  std::map<std::tuple<Id, std::int64_t, std::int64_t>, Id> by_history;
  std::vector<Id> symbols = symbols_;
  std::vector<std::size_t> examples;
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    if (symbols[i] == no_id && sizes[i] == first_[i]) continue;
    const auto [entry, is_new] =
        by_history.try_emplace({symbols[i], first_[i], sizes[i]}, static_cast<Id>(examples.size()));
    if (is_new) examples.push_back(i);
    symbols[i] = entry->second;
  }
  symbols_ = std::move(symbols);
  examples_ = std::move(examples);
}

bool SizePattern::matches(std::span<const std::int64_t> sizes) const {
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    if (sizes[i] != (symbols_[i] == no_id ? first_[i] : sizes[examples_[symbols_[i]]]))
      return false;
  }
  return true;
}

std::vector<std::int64_t> SizePattern::values_in(std::span<const std::int64_t> sizes) const {
  std::vector<std::int64_t> values(examples_.size());
  std::ranges::transform(examples_, values.begin(), [&](std::size_t i) { return sizes[i]; });
  return values;
}

GenericPlan::GenericPlan(const Graph& graph, std::span<const std::int64_t> sizes,
                         SizePattern pattern, const CostModel& model, BodyCache& bodies)
    : pattern_(std::move(pattern)) {
  verify(graph);
  if (!pattern_.has_symbols()) {
    draft_ = draft_plan(graph, model, bodies);
    return;
  }
  SizeTrace::Recorder recorder;
  const std::vector<std::int64_t> values = pattern_.values_in(sizes);
  std::vector<Size> symbols(values.size());
  std::ranges::transform(values, symbols.begin(), [&](std::int64_t value) {
    return Size::from_word(recorder.add_input(value));
  });
  Graph generic = graph;
  std::size_t position = 0;
  generic.map_sizes([&](Size size) {
    const Id symbol = pattern_.symbol_at(position++);
    return symbol != no_id ? symbols[symbol] : size;
  });
  draft_ = draft_plan(generic, model, bodies);
  trace_ = recorder.finish();
}

std::optional<Plan> GenericPlan::for_sizes(std::span<const std::int64_t> sizes) const {
  const StrictFloats strict;
  std::vector<SizeTrace::Word> values;
  if (!pattern_.matches(sizes) || !trace_.replay(pattern_.values_in(sizes), values))
    return std::nullopt;
  return resolve(draft_, values);
}

Plan GenericPlan::for_own_sizes() const { return resolve(draft_, trace_.values()); }

void GenericPlan::drop_bodies() {
  for (DraftLaunch& launch : draft_.launches) launch.kernel.bodies = std::vector<Function>();
}

}  // namespace onepass::detail::inline ir
