#include "data/dataset/steps.hpp"

#include <algorithm>
#include <ranges>
#include <set>

#include "data/table/columns.hpp"
#include "frontend/array/nodes.hpp"

namespace onepass::detail::inline data::datasets {
namespace {

using Results = std::map<const Step*, Table>;

Table apply(const Pipeline& pipeline, const Table& rows, bool stops_when_empty, Results& results) {
  std::vector<const Step*> steps;
  const Step* step = pipeline.last.get();
  for (; step != nullptr && !results.contains(step); step = step->before.get())
    steps.push_back(step);
  Table table = step != nullptr ? results[step] : rows.select(*pipeline.inputs);
  for (const Step* each : steps | std::views::reverse) {
    if (table.rows() > 0 || !stops_when_empty) table = each->function(std::move(table));
    results[each] = table;
  }
  return table;
}

/// The share of a dictionary that falls to `some` of the `all` rows that it was made for.
std::int64_t bytes_of(const Dictionary& texts, std::int64_t some, std::int64_t all) {
  std::int64_t bytes = 0;
  for (const std::string& text : texts)
    bytes += std::ssize(text) + std::int64_t{sizeof(std::string)};
  return bytes * some / std::max(all, std::ssize(texts));
}

}  // namespace

std::vector<Table> apply_steps(std::span<const Pipeline> pipelines, const Table& rows,
                               bool stops_when_empty) {
  Results results;
  std::vector<Table> tables;
  for (const Pipeline& pipeline : pipelines)
    tables.push_back(apply(pipeline, rows, stops_when_empty, results));
  return tables;
}

std::vector<const Step*> steps_of(const Pipeline& pipeline) {
  std::vector<const Step*> steps;
  for (const Step* step = pipeline.last.get(); step != nullptr; step = step->before.get())
    steps.push_back(step);
  std::ranges::reverse(steps);
  return steps;
}

double growth_of(std::span<const Pipeline> pipelines, const Table& rows) {
  constexpr std::int64_t trial_rows = 1024;
  const Table sample = rows.head(trial_rows);
  Results results;
  for (const Pipeline& pipeline : pipelines) {
    try {
      apply(pipeline, sample, false, results);
    } catch (...) {  // NOLINT(bugprone-empty-catch): if it is no fault of the sample, it recurs.
    }
  }

  std::set<const void*> counted;
  const auto new_bytes = [&](const Table& table, std::int64_t rows_behind_texts) {
    // Count at least the sample's rows, since a filter may keep all rows of another partition.
    const std::int64_t length = std::max(table.rows(), sample.rows());
    std::int64_t bytes = 0;
    for (const Column& column : TableAccess::columns(table)) {
      if (counted.insert(&node_of(column.values)).second)
        bytes += length * size_of(column.values.dtype());
      if (column.texts != nullptr && counted.insert(column.texts.get()).second)
        bytes += bytes_of(*column.texts, length, rows_behind_texts);
    }
    return bytes;
  };
  const std::int64_t input = new_bytes(sample, rows.rows());
  std::int64_t added = 0;
  for (const auto& [step, table] : results)
    added += new_bytes(table, std::max(table.rows(), sample.rows()));
  return static_cast<double>(added) / static_cast<double>(input);
}

}  // namespace onepass::detail::inline data::datasets
