#pragma once

#include <filesystem>
#include <onepass/hdf5_options.hpp>

#include "data/formats/table_file.hpp"

namespace onepass::detail::inline data {

/// The file's `names` are the columns that the options choose, and its parts count rows. Each
/// column keeps the type that it has in the file, unless the wanted type is wider, or is text.
std::shared_ptr<const TableFile> open_hdf5(const std::filesystem::path& path,
                                           const Hdf5Options& options);

/// Reads a whole table.
HostColumns load_hdf5(const std::filesystem::path& path, const Hdf5Options& options);

std::unique_ptr<TableWriter> hdf5_writer(const std::filesystem::path& path,
                                         const Hdf5WriteOptions& options);

/// Writes a whole table. Since all rows are known, each column can be stored contiguously.
void save_hdf5(const std::filesystem::path& path, const HostColumns& table,
               const Hdf5WriteOptions& options);

}  // namespace onepass::detail::inline data
