// Finding a table in a file, and its columns.
#pragma once

#include <onepass/hdf5_options.hpp>

#include "data/formats/hdf5/object.hpp"
#include "data/formats/hdf5/row_reader.hpp"

namespace onepass::detail::inline data::hdf5 {

/// All columns of the table, including those that cannot be read. Their names may repeat.
std::vector<StoredColumn> find_columns(RowReader& reader, const Hdf5Options& options);

/// The columns of a group that has the attribute `pandas_type`. Needs a session.
std::vector<StoredColumn> pandas_columns(RowReader& reader, const Object& group,
                                         const Hdf5Options& options);

/// The names for a message: quoted, separated by commas, and only the first few of many.
std::string listed(const std::vector<std::string>& names);

}  // namespace onepass::detail::inline data::hdf5
