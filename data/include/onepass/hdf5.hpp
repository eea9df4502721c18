// Tables in HDF5 files.
#pragma once

#include <onepass/hdf5_options.hpp>
#include <onepass/table.hpp>
#include <string>

namespace onepass {

/// Reads a group of 1-D datasets, a compound dataset, or what pandas' `to_hdf` wrote.
[[nodiscard]] ONEPASS_API Table read_hdf5(const std::string& path, const Hdf5Options& options = {});

/// Writes a group with a dataset for each column. An existing file stays as it was until the new
/// one is complete.
ONEPASS_API void write_hdf5(const std::string& path, const Table& table,
                            const Hdf5WriteOptions& options = {});

}  // namespace onepass
