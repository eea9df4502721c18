#include "data/dataset/queries/carried.hpp"

#include <algorithm>

#include "data/dataset/run.hpp"
#include "data/formula/aggregation.hpp"

// NOLINTBEGIN(performance-unnecessary-value-param): a coroutine keeps its parameters.
namespace onepass::detail::inline data::datasets {
namespace {

/// A table with the formula's values as its only column.
Table values_of(const Table& rows, const std::string& name, const formula::Formula& formula) {
  Table values;
  TableAccess::set(values, name, formula::evaluate_within(rows, {}, formula));
  return values;
}

Table beside(Table rows, const std::string& name, const Table& values) {
  TableAccess::set(rows, name, TableAccess::find(values, name));
  return rows;
}

/// Holds the rows that a window still needs, and those that wait for later ones.
class Window {
 public:
  Window(std::string name, const Call& call)
      : name_(std::move(name)), formula_(call.text), before_(call.before), after_(call.after) {}

  /// The rows that these complete, with their values.
  Table add(const Table& rows) {
    waiting_ = appended(waiting_, rows);
    return release(std::max<std::int64_t>(waiting_.rows() - after_, 0));
  }
  Table finish() { return release(waiting_.rows()); }

 private:
  Table release(std::int64_t count) {
    const Table context = appended(earlier_, only(waiting_, formula_.names()));
    const std::int64_t begin = earlier_.rows(), end = begin + count;
    const Table values = rows_between(values_of(context, name_, formula_), begin, end);
    Table done = beside(waiting_.head(count), name_, values);
    earlier_ = detached(rows_between(context, std::max<std::int64_t>(end - before_, 0), end));
    waiting_ = detached(rows_between(waiting_, count, waiting_.rows()));
    return done;
  }

  std::string name_;
  formula::Formula formula_;
  std::int64_t before_;
  std::int64_t after_;
  Table earlier_;
  Table waiting_;
};

[[noreturn]] void refuse_other_rows() {
  throw ValueError(
      "Dataset: a second pass gives other rows than the first; have map_partitions give the same "
      "rows each time");
}

/// The next `count` rows of a stream. `ahead` holds those that have been read but not taken.
Table take_rows(Stream& stream, Table& ahead, std::int64_t count) {
  std::vector<Table> parts;
  while (count > ahead.rows()) {
    count -= ahead.rows();
    if (ahead.rows() > 0) parts.push_back(ahead);
    const std::optional<Table> more = stream.next();
    if (!more) refuse_other_rows();
    ahead = *more;
  }
  parts.push_back(ahead.head(count));
  ahead = rows_between(ahead, count, ahead.rows());
  return concatenate_rows(parts);
}

}  // namespace

// The last result so far goes in front of the next values, and so the scan goes on from it.
Stream with_scan(Stream rows, std::string name, Call call) {
  const formula::Formula argument(call.argument);
  const formula::Formula scan(fmt::format("{}({})", call.function, in_backquotes(name)));
  const bool skips_nan = call.function.starts_with("nan");
  return mapped(std::move(rows), [=, last = Table()](const Table& part) mutable {
    const std::int64_t carried = last.rows();
    // Once the total itself is NaN, as from inf - inf, so is every later row.
    if (skips_nan && carried > 0 && missing_in(TableAccess::find(last, name)).item(0))
      return beside(part, name, rows_at(last, repeated(0, part.rows(), target_of(part))));
    const Table results = values_of(appended(last, values_of(part, name, argument)), name, scan);
    eval(results);
    last = detached(results.tail(1));
    return beside(part, name, rows_between(results, carried, results.rows()));
  });
}

Stream with_window(Stream rows, std::string name, Call call) {
  Window window(name, call);
  while (std::optional<Table> part = rows.next()) {
    *part = window.add(*part);
    co_yield *part;
  }
  if (call.after == 0) co_return;
  Table rest = window.finish();
  co_yield rest;
}

Stream with_values(Stream rows, std::string name, Stream values) {
  Table ahead = values.first();
  while (std::optional<Table> part = rows.next()) {
    *part = beside(*part, name, take_rows(values, ahead, part->rows()));
    co_yield *part;
  }
  if (ahead.rows() > 0 || values.first().rows() > 0) refuse_other_rows();
}

}  // namespace onepass::detail::inline data::datasets
// NOLINTEND(performance-unnecessary-value-param)
