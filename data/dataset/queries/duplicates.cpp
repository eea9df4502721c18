// `Dataset::drop_duplicates`. A sort brings equal keys together, and a second one restores the
// order.
#include <onepass/math.hpp>

#include "data/dataset/queries/sort.hpp"

namespace onepass::detail::inline data::datasets {
namespace {

/// Adds the parts of complex keys as columns, and gives the names to sort by.
std::vector<std::string> add_sortable_keys(Table& rows, const std::vector<std::string>& keys) {
  std::vector<std::string> sortable;
  for (const std::string& key : Names(keys.begin(), keys.end())) {
    const Array<> values = TableAccess::find(rows, key).values;
    if (is_complex(values.dtype())) {
      rows.set(sortable.emplace_back(scratch_name("real " + key)), real(values));
      rows.set(sortable.emplace_back(scratch_name("imag " + key)), imag(values));
    } else {
      sortable.push_back(key);
    }
  }
  return sortable;
}

/// `first`, and then the rest.
Stream resumed(Table first, Stream rest) {
  co_yield first;
  while (std::optional<Table> part = rest.next()) co_yield *part;
}

Stream without_duplicates(Run& run, Stream rows, std::vector<std::string> keys,
                          DuplicatesOptions options) {
  Table first = rows.first();
  const std::vector<std::string> names = first.names();
  if (keys.empty()) keys = names;
  Table model = without_rows(first);
  const std::vector<std::string> sortable = add_sortable_keys(model, keys);

  const std::string row = scratch_name("row");
  Stream fewer = mapped(numbered(resumed(std::move(first), std::move(rows)), row), [=](Table part) {
    add_sortable_keys(part, keys);
    return part.drop_duplicates(sortable, options);
  });
  // The row to keep comes first among its equals.
  std::vector<std::string> order = sortable;
  order.push_back(row);
  std::vector<bool> descends(order.size(), false);
  descends.back() = options.keep_last;
  Stream distinct = mapped(sorted(run, std::move(fewer), order, {descends}),
                           [=, last = Table()](const Table& part) mutable {
                             const Table kept = appended(last, part).drop_duplicates(sortable);
                             const std::int64_t known = last.rows();
                             last = detached(part.tail(1));
                             return rows_between(kept, known, kept.rows());
                           });
  return mapped(sorted(run, std::move(distinct), {row}),
                [names](const Table& part) { return part.select(names); });
}

}  // namespace
}  // namespace onepass::detail::inline data::datasets

namespace onepass {

Dataset Dataset::drop_duplicates(const std::vector<std::string>& keys,
                                 detail::DuplicatesOptions options) const {
  using namespace detail::datasets;
  const detail::Pipeline& input = detail::DatasetAccess::pipeline(*this);
  for (const std::string& key : keys) input.require("drop_duplicates", key);
  return detail::DatasetAccess::dataset(input.staged([=](Run& run, const Needed& needed) {
    const Needed used = keys.empty() ? Needed() : with_names(needed, {keys.begin(), keys.end()});
    return without_duplicates(run, run.rows(input, used), keys, options);
  }));
}

}  // namespace onepass
