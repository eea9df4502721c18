// An aggregate over some of the rows, and how such parts add up.
#pragma once

#include "data/dataset/recipe.hpp"

namespace onepass::detail::inline data {

struct Question {
  enum class Kind : std::uint8_t { sum, min, max, mean, count, rows };

  Recipe recipe;
  Kind kind;
  std::string column;
  bool skips_missing = false;

  [[nodiscard]] std::string_view name() const;
};

namespace datasets {

/// Plain bytes, so that it can go to other ranks.
struct Partial {
  std::int64_t rows = 0;
  /// The rows that count for a mean.
  std::int64_t present = 0;
  ColumnType column{};
  /// Sums are kept in 64 bits, whatever the column.
  Scalar value{};
};

/// Pending work, so that many can be evaluated together.
class PendingPartial {
 public:
  /// Of no rows.
  PendingPartial() = default;
  PendingPartial(const Question& question, const Table& table);

  void list_arrays(std::vector<const ArrayBase*>& arrays) const;
  [[nodiscard]] Partial read() const;

 private:
  Partial known_;
  std::optional<Array<>> value_;
  std::optional<Array<>> present_;
};

/// `next` has the rows that follow those of `total`.
void merge(const Question& question, Partial& total, const Partial& next);

Array<> answer(const Question& question, const Partial& total);

}  // namespace datasets
}  // namespace onepass::detail::inline data
