#include "data/dataset/cut_check.hpp"

#include <algorithm>
#include <onepass/compare.hpp>

#include "data/dataset/steps.hpp"

namespace onepass::detail::inline data::datasets {
namespace {

/// Whether a column has the same values in both tables, in any order: a function may sort its rows.
bool has_same_values(const Table& a, const Table& b, const std::string& name) {
  // Kernels for other lengths may add up a row's terms in another order.
  const DType type = TableAccess::find(a, name).values.dtype();
  const CompareOptions options{.rtol = size_of(part_of(type)) < 8 ? 1e-4 : 1e-9};
  const Table one = a.select({name}), other = b.select({name});
  return compare(one, other, options).equal() ||
         (!is_complex(type) && compare(one.sort_by(name), other.sort_by(name), options).equal());
}

/// A column of `whole`, the step's result for the rows, that changes when those are cut.
std::optional<std::string> changed_by_cut(const Step& step, const Table& rows, const Table& whole) {
  if (rows.rows() < 4 || whole.rows() == 0) return std::nullopt;
  const std::int64_t cut = rows.rows() / 2;
  const Table first = step.function(rows.head(cut)), second = step.function(rows.tail(-cut));
  // Otherwise the function summarises each partition, which is allowed.
  if (first.rows() + second.rows() != whole.rows()) return std::nullopt;
  const Table joined = concatenate({first, second});
  for (const std::string& name : TableAccess::names(whole)) {
    // Values that differ on each call, as random ones do, are no fault of the cut.
    if (!has_same_values(whole, joined, name) && has_same_values(whole, step.function(rows), name))
      return name;
  }
  return std::nullopt;
}

}  // namespace

bool has_opaque_step(const Pipeline& pipeline) {
  return std::ranges::any_of(steps_of(pipeline), &Step::is_opaque);
}

void check_cuts(const Pipeline& pipeline, const Table& rows) {
  std::optional<std::string> changed;
  try {
    Table sample = rows.head(cut_check_rows);
    for (const Step* step : steps_of(pipeline)) {
      if (changed || sample.rows() == 0) break;
      const Table whole = step->function(sample);
      if (step->is_opaque) changed = changed_by_cut(*step, sample, whole);
      sample = whole;
    }
  } catch (...) {  // NOLINT(bugprone-empty-catch): if it is no fault of the sample, it recurs.
  }
  if (!changed) return;
  raise<ValueError>(
      R"(Dataset::map_partitions: column "{}" depends on other rows of its partition, so it would )"
      "change with the memory budget; write the scan, window or total as a formula in with_column",
      *changed);
}

}  // namespace onepass::detail::inline data::datasets
