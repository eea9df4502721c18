// Cutting and measuring the tables that a stream passes on.
#pragma once

#include <set>

#include "data/table/columns.hpp"

namespace onepass::detail::inline data::datasets {

/// The names of the columns that some work uses. It may also hold names that are no columns.
using Names = std::set<std::string>;

/// The columns that have these names, in the table's order. If there is none, the first column
/// stays, since a table without columns has no rows.
Table only(const Table& table, const Names& names);

/// The same columns and types. It holds none of the table's memory.
Table without_rows(const Table& table);
/// A view, which keeps all the table's memory alive.
Table rows_between(const Table& table, std::int64_t begin, std::int64_t end);
/// A copy that holds only its own rows, and only the texts that those have.
Table detached(const Table& table);
/// The rows of `earlier` and then of `later`. Either may have no rows, and then needs no columns.
Table appended(const Table& earlier, const Table& later);

/// About the memory of the columns, with their texts.
std::int64_t bytes_in(const Table& table);
/// How many of the table's rows take about `bytes`, but not so few that each call is all overhead.
std::int64_t rows_within(const Table& table, std::int64_t bytes);

/// The name of a column that is added for a while, and that no user sees.
std::string scratch_name(std::string_view purpose);
/// The name as a formula spells it.
std::string in_backquotes(std::string_view name);

}  // namespace onepass::detail::inline data::datasets
