// Partial aggregates: computing one for a partition, and merging them into the final value.
#pragma once

#include "data/dataset/pipeline.hpp"

namespace onepass::detail::inline data {

/// What an `Aggregate` computes: one statistic of one column of a pipeline's result.
struct AggregateSpec {
  /// `count` counts a column's cells that are not missing, and `rows` counts all rows.
  enum class Kind : std::uint8_t { sum, min, max, mean, count, rows };

  Pipeline pipeline;
  Kind kind;
  std::string column;
  bool skips_missing = false;

  [[nodiscard]] std::string_view name() const;
};

namespace datasets {

/// An aggregate over some of the rows. It is trivially copyable, so that it can go to other ranks.
struct Partial {
  std::int64_t rows = 0;
  /// The result of a count, and the divisor of a mean: `rows`, less the missing cells that are
  /// skipped.
  std::int64_t present = 0;
  ColumnType column{};
  /// That of the column, which says how a value is missing.
  Tag tag = Tag::none;
  /// Sums are kept in 64 bits, whatever the column.
  Scalar value{};
  /// The part of a sum of doubles that comes from huge addends, in units of `huge_unit`.
  double huge = 0;
};

/// A `Partial` as lazy arrays, so that the aggregates of a partition can be evaluated together.
class PendingPartial {
 public:
  /// The partial aggregate of no rows.
  PendingPartial() = default;
  PendingPartial(const AggregateSpec& spec, const Table& table);

  /// Appends the arrays that `read` needs to `arrays`.
  void list_arrays(std::vector<const ArrayBase*>& arrays) const;
  [[nodiscard]] Partial read() const;

 private:
  Partial known_;
  std::optional<Array<>> value_;
  std::optional<Array<>> huge_;
  std::optional<Array<>> present_;
};

/// Merges `next` into `total`. The rows of `next` follow those of `total`.
void merge(const AggregateSpec& spec, Partial& total, const Partial& next);

/// The aggregate's result, from the merged partials of all rows.
Array<> final_value(const AggregateSpec& spec, const Partial& total);

}  // namespace datasets
}  // namespace onepass::detail::inline data
