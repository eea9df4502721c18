// Finding a table in a file, and its columns. All of this needs a session.
#pragma once

#include <onepass/hdf5_options.hpp>

#include "data/formats/hdf5/object.hpp"
#include "data/formats/hdf5/row_reader.hpp"

namespace onepass::detail::inline data::hdf5 {

/// All of them, those that cannot be read too. Their names may repeat.
std::vector<StoredColumn> find_columns(RowReader& reader, const Hdf5Options& options);

/// For a group that has the attribute `pandas_type`.
std::vector<StoredColumn> pandas_columns(RowReader& reader, const Object& group,
                                         bool allows_plugins);

/// In quotes and with commas, and only the first few of many.
std::string listed(const std::vector<std::string>& names);

}  // namespace onepass::detail::inline data::hdf5
