#include "data/dataset/queries/grouped.hpp"

#include <algorithm>

#include "data/dataset/queries/calls.hpp"
#include "data/dataset/queries/columns.hpp"
#include "data/dataset/queries/formulas.hpp"
#include "data/dataset/queries/sort.hpp"
#include "data/dataset/queries/summary.hpp"

namespace onepass::detail::inline data::datasets {
namespace {

/// Of sorted rows: how many at the start have the keys of `previous`, and where the last group
/// starts.
std::pair<std::int64_t, std::int64_t> outer_groups(const Table& previous, const Table& keys) {
  const Table both = appended(previous, keys);
  const Groups groups(TableAccess::columns(both), both.rows(), target_of(both));
  std::vector<std::int64_t> starts = groups.first_rows().to_vector();
  starts.push_back(both.rows());
  std::ranges::sort(starts);
  const std::int64_t skipped = previous.rows();
  return {skipped > 0 ? starts[1] - skipped : 0,
          std::max<std::int64_t>(starts[starts.size() - 2] - skipped, 0)};
}

/// The formula's values within groups, as the column `name`, in the order of the input's rows.
Stream values_within(Run& run, const Pipeline& input, const std::vector<std::string>& keys,
                     const std::string& name, const formula::Formula& formula) {
  const std::string row = scratch_name("row");
  Names used = formula.names();
  used.insert(keys.begin(), keys.end());
  const auto results = std::make_shared<Spill>(run.target(), run.piece_bytes() / 4);
  for_whole_groups(
      run, numbered(run.rows(input, used), row), keys,
      [&](const std::shared_ptr<const Spill>& groups) {
        if (groups->size() <= 1 || calls_in(formula, input).needs_all_rows) {
          Table rows = collected(rows_in(groups));
          TableAccess::set(rows, name, formula::evaluate_within(rows, keys, formula));
          return results->add(rows.select({row, name}));
        }
        // One large group is a dataset of its own.
        Pipeline group = input.staged([groups](Run&, const Needed&) { return rows_in(groups); });
        group.names = std::make_shared<const std::vector<std::string>>(groups->model().names());
        Stream values = run.rows(with_formula(group, name, formula), Names{row, name});
        while (const std::optional<Table> part = values.next())
          results->add(part->select({row, name}));
      });
  return mapped(sorted(run, rows_in(results), {row}),
                [name](const Table& part) { return part.select({name}); });
}

/// Adds a scratch column with the formula's values within groups.
Pipeline with_group_values(const Pipeline& input, const std::vector<std::string>& keys,
                           const std::string& name, const formula::Formula& formula) {
  return with_computed(input, name,
                       [=](Run& run) { return values_within(run, input, keys, name, formula); });
}

}  // namespace

void for_whole_groups(Run& run, Stream rows, const std::vector<std::string>& keys,
                      FunctionRef<void(const std::shared_ptr<const Spill>&)> visit) {
  const auto visit_table = [&](const Table& table) {
    const auto whole = std::make_shared<Spill>(run.target(), INT64_MAX);
    whole->add(table);
    visit(whole);
  };
  // The last group so far, which the next table may continue. It is spilled once it is large.
  Table open, last_keys;
  std::shared_ptr<Spill> large;
  Stream in_order = sorted(run, std::move(rows), keys);
  while (const std::optional<Table> part = in_order.next()) {
    if (part->rows() == 0) return visit_table(*part);
    const auto [continuing, last_start] = outer_groups(last_keys, part->select(keys));
    last_keys = detached(part->select(keys).tail(1));
    if (continuing == part->rows()) {
      if (large == nullptr) large = std::make_shared<Spill>(run.target(), run.piece_bytes());
      large->add(std::exchange(open, without_rows(*part)));
      large->add(*part);
      continue;
    }
    const std::int64_t begin = large != nullptr ? continuing : 0;
    if (large != nullptr) {
      large->add(part->head(begin));
      visit(std::exchange(large, nullptr));
    }
    const Table whole = appended(open, rows_between(*part, begin, last_start));
    if (whole.rows() > 0) visit_table(whole);
    open = detached(rows_between(*part, last_start, part->rows()));
  }
  if (large != nullptr) return visit(large);
  visit_table(open);
}

}  // namespace onepass::detail::inline data::datasets

namespace onepass {

detail::GroupedDataset Dataset::group_by(const std::vector<std::string>& keys) const {
  if (!keys.empty()) static_cast<void>(select(keys));
  return {*this, keys};
}

detail::GroupedDataset Dataset::group_by(std::initializer_list<std::string> keys) const {
  return group_by(std::vector(keys));
}

detail::GroupedDataset Dataset::group_by(std::string_view key) const {
  return group_by({std::string(key)});
}

Table detail::GroupedDataset::aggregate(const NamedFormulas& formulas) const {
  using namespace datasets;
  const Pipeline& input = DatasetAccess::pipeline(dataset_);
  const formula::Aggregation aggregation(keys_, formulas);
  for (const auto& [name, text] : formulas)
    require_names(input, "aggregate", formula::Formula(text));
  Table result;
  perform(input, false, [&](Run& run) { result = aggregated(run, input, aggregation); });
  return result;
}

Dataset detail::GroupedDataset::with_column(std::string_view name, std::string_view formula) const {
  using namespace datasets;
  const Pipeline& input = DatasetAccess::pipeline(dataset_);
  const formula::Formula parsed(formula);
  require_names(input, "with_column", parsed);
  if (keys_.empty() || calls_in(parsed, input).is_elementwise())
    return DatasetAccess::dataset(with_formula(input, std::string(name), parsed));
  const std::string values = scratch_name("values");
  const Pipeline with_both =
      with_formula(with_group_values(input, keys_, values, parsed), std::string(name),
                   formula::Formula(in_backquotes(values)));
  return DatasetAccess::dataset(dropping(with_both, {values}));
}

Dataset detail::GroupedDataset::filter(std::string_view formula) const {
  using namespace datasets;
  const Pipeline& input = DatasetAccess::pipeline(dataset_);
  const formula::Formula parsed(formula);
  require_names(input, "filter", parsed);
  if (keys_.empty() || calls_in(parsed, input).is_elementwise())
    return DatasetAccess::dataset(filtered(input, parsed));
  const std::string values = scratch_name("values");
  const Pipeline kept = filtered(with_group_values(input, keys_, values, parsed),
                                 formula::Formula(in_backquotes(values)));
  return DatasetAccess::dataset(dropping(kept, {values}));
}

}  // namespace onepass
