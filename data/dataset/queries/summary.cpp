#include "data/dataset/queries/summary.hpp"

#include <algorithm>

#include "data/dataset/queries/grouped.hpp"

namespace onepass::detail::inline data::datasets {
namespace {

/// The states are found by a step, so that the ranks divide that work up.
Table merged_from_parts(Run& run, const Pipeline& input, const formula::Aggregation& aggregation) {
  Table model;
  Step summarise;
  summarise.function = [&](const Table& rows) {
    model = without_rows(rows);
    return aggregation.states_of(rows);
  };
  summarise.needs = [&](const Needed&) { return Needed(aggregation.names()); };
  Pipeline of_states = input.then(std::move(summarise));
  of_states.names = nullptr;

  MergedStates merged(aggregation);
  Stream states = run.rows(of_states, {});
  while (const std::optional<Table> part = states.next()) merged.add(*part);

  // A rank that had no rows has not seen their columns.
  const std::vector<std::string> has_model = run.ranks().all_gather(
      [&] { return std::string(TableAccess::names(model).empty() ? "" : "yes"); });
  const auto owner = static_cast<int>(std::ranges::find(has_model, "yes") - has_model.begin());
  return merged.finish(run.ranks().send_table(owner, model, true, run.target()));
}

Table from_whole_groups(Run& run, const Pipeline& input, const formula::Aggregation& aggregation) {
  Stream rows = run.rows(input, aggregation.names());
  if (aggregation.keys().empty()) return aggregation.of(collected(std::move(rows)));
  std::vector<Table> results;
  for_whole_groups(run, std::move(rows), aggregation.keys(),
                   [&](const std::shared_ptr<const Spill>& groups) {
                     results.push_back(detached(aggregation.of(collected(rows_in(groups)))));
                   });
  return concatenate_rows(results);
}

}  // namespace

void MergedStates::add(const Table& states) {
  if (states.rows() == 0) return;
  if (!parts_.empty()) later_rows_ += states.rows();
  const bool has_texts = std::ranges::any_of(
      TableAccess::columns(states), [](const Column& each) { return each.texts != nullptr; });
  parts_.push_back(has_texts ? detached(states) : states);
  // Waiting until the later rows are as many as the merged ones keeps the work linear.
  constexpr std::int64_t few_rows = 1024;
  constexpr std::size_t few_parts = 16;
  if (later_rows_ >= parts_[0].rows() && (later_rows_ > few_rows || parts_.size() >= few_parts))
    merge();
}

void MergedStates::merge() {
  if (parts_.size() <= 1) return;
  const Table all = concatenate_rows(std::exchange(parts_, {}));
  parts_.push_back(aggregation_.merge(all));
  later_rows_ = 0;
}

Table MergedStates::finish(const Table& model) {
  merge();
  return aggregation_.finish(parts_.empty() ? Table() : parts_[0], model);
}

Table aggregated(Run& run, const Pipeline& input, const formula::Aggregation& aggregation) {
  return aggregation.is_mergeable() ? merged_from_parts(run, input, aggregation)
                                    : from_whole_groups(run, input, aggregation);
}

}  // namespace onepass::detail::inline data::datasets

namespace onepass {

Table Dataset::aggregate(const detail::NamedFormulas& formulas) const {
  return group_by({}).aggregate(formulas);
}

}  // namespace onepass
