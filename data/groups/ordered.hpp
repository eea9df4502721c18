// What depends on the order of the rows within each group, or on the order of their values.
#pragma once

#include "data/groups/groups.hpp"

namespace onepass::detail::inline data {

/// For each row, how many of its group come before it.
Positions places_within(Groups& groups);

// These give a row of the same group for each row, or -1 if there is none.
/// The row that is `count` before it.
Positions rows_before(Groups& groups, std::int64_t count);
/// The nearest row, from itself backwards or forwards, that `is_present`.
Positions nearest_present(Groups& groups, const Array<bool>& is_present, bool looks_ahead);

enum class Ties : std::uint8_t { average, min, max, first, dense };

/// Ranks from 1 within each group, as `float64`. A missing value has NaN.
Array<> ranks_within(Groups& groups, const Column& values, Ties ties, bool is_descending);

/// For each group, the number of its distinct values that are not missing.
Positions count_distinct(Groups& groups, const Column& values);

/// For each group, what `reduce` makes of its values. That gets matrices of floats with a row for
/// each of some groups, filled up with NaN, and gives a number for each row.
Array<> reduce_as_rows(Groups& groups, const Array<>& values,
                       FunctionRef<Array<>(const Array<>&)> reduce);

}  // namespace onepass::detail::inline data
