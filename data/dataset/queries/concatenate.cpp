// The rows of several datasets in turn, and the first or last rows of one.
#include <algorithm>

#include "data/dataset/run.hpp"

// NOLINTBEGIN(performance-unnecessary-value-param): a coroutine keeps its parameters.
namespace onepass::detail::inline data::datasets {
namespace {

Table widened_to(const Table& model, const Table& rows) {
  Table result = rows.select(model.names());
  for (const std::string& name : TableAccess::names(model)) {
    const std::array both{TableAccess::find(model, name), TableAccess::find(rows, name)};
    if (both[0].type() != both[1].type() || both[0].tag() != both[1].tag())
      TableAccess::set(result, name,
                       concatenate_columns(both, fmt::format("concatenate: column \"{}\"", name)));
  }
  return result;
}

Stream in_turn(Run& run, std::vector<Pipeline> inputs, Needed needed) {
  // The first table of each input tells the types that all widen to. The first input is started
  // only once, or the work would double with each level of concatenations.
  std::vector<Table> models(inputs.size());
  for (std::size_t i = 1; i < inputs.size(); ++i)
    models[i] = without_rows(run.rows(inputs[i], needed).first());
  std::optional<Table> model;
  for (const Pipeline& input : inputs) {
    Stream rows = run.rows(input, needed);
    while (std::optional<Table> part = rows.next()) {
      if (!model) {
        models[0] = without_rows(*part);
        model = concatenate(models);
      }
      *part = widened_to(*model, *part);
      co_yield *part;
    }
  }
}

Stream first_rows(Stream rows, std::int64_t count) {
  while (std::optional<Table> part = rows.next()) {
    *part = part->head(count);
    count -= part->rows();
    co_yield *part;
    if (count == 0) break;
  }
}

Stream count_of(Stream rows) {
  std::int64_t count = 0;
  while (const std::optional<Table> part = rows.next()) count += part->rows();
  Table table;
  table.set("rows", Array<std::int64_t>{count});
  return just(table);
}

/// The number of the input's rows less `count`, but not below 0. It takes an earlier pass.
std::int64_t all_but(std::int64_t count, Run& run, const Pipeline& input,
                     const std::shared_ptr<const void>& key) {
  const auto counted = run.remembered(key, [&] { return count_of(run.rows(input, Names())); });
  return std::max<std::int64_t>(counted->at(0)["rows"].item<std::int64_t>(0) - count, 0);
}

}  // namespace
}  // namespace onepass::detail::inline data::datasets
// NOLINTEND(performance-unnecessary-value-param)

namespace onepass {

Dataset concatenate(const std::vector<Dataset>& datasets) {
  using namespace detail::datasets;
  if (datasets.empty()) throw ValueError("concatenate: there is no dataset; give at least one");
  std::vector<detail::Pipeline> inputs;
  inputs.reserve(datasets.size());
  for (const Dataset& dataset : datasets)
    inputs.push_back(detail::DatasetAccess::pipeline(dataset));
  const bool are_names_known =
      std::ranges::all_of(inputs, [](const auto& each) { return each.names != nullptr; });
  for (std::size_t i = 1; i < inputs.size() && are_names_known; ++i) {
    for (const std::string& name : *inputs[0].names) inputs[i].require("concatenate", name);
    for (const std::string& name : *inputs[i].names) inputs[0].require("concatenate", name);
  }
  detail::Pipeline output = inputs[0].staged([=](Run& run, const Needed& needed) {
    if (!are_names_known || !needed) return in_turn(run, inputs, {});
    // All inputs must give the same columns, also if only their rows are counted.
    const std::vector<std::string>& names = *inputs[0].names;
    const bool has_any =
        std::ranges::any_of(names, [&](const std::string& name) { return needed->contains(name); });
    return in_turn(run, inputs, has_any ? needed : Names{names[0]});
  });
  if (!are_names_known) output.names = nullptr;
  return detail::DatasetAccess::dataset(std::move(output));
}

Dataset Dataset::head(std::int64_t count) const {
  using namespace detail::datasets;
  const detail::Pipeline& input = detail::DatasetAccess::pipeline(*this);
  return detail::DatasetAccess::dataset(
      input.staged([=, key = new_key()](Run& run, const Needed& needed) {
        const std::int64_t kept =
            count >= 0 ? count : all_but(-std::max(count, -INT64_MAX), run, input, key);
        return first_rows(run.rows(input, needed), kept);
      }));
}

Dataset Dataset::tail(std::int64_t count) const {
  using namespace detail::datasets;
  const detail::Pipeline& input = detail::DatasetAccess::pipeline(*this);
  return detail::DatasetAccess::dataset(
      input.staged([=, key = new_key()](Run& run, const Needed& needed) {
        std::int64_t to_skip =
            count >= 0 ? all_but(count, run, input, key) : -std::max(count, -INT64_MAX);
        return mapped(run.rows(input, needed), [to_skip](const Table& part) mutable {
          const std::int64_t skipped = std::min(to_skip, part.rows());
          to_skip -= skipped;
          return rows_between(part, skipped, part.rows());
        });
      }));
}

}  // namespace onepass
