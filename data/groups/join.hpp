#pragma once

#include <onepass/table.hpp>

namespace onepass::detail::inline data {

/// `Table::join`. With `expects_gaps`, the columns have the types that they would have if some rows
/// had no match, so that all parts of a larger left table give the same types.
Table join_tables(const Table& left, const Table& right, const std::vector<std::string>& keys,
                  const JoinOptions& options, bool expects_gaps = false);

}  // namespace onepass::detail::inline data
