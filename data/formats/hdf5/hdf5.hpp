#pragma once

#include <filesystem>
#include <onepass/hdf5_options.hpp>

#include "data/formats/table_file.hpp"

namespace onepass::detail::inline data {

/// Its `names` are those that the options choose. A part counts rows. Each column keeps the type
/// that it has in the file, unless the one wanted is wider, or is text.
std::shared_ptr<const TableFile> open_hdf5(const std::filesystem::path& path,
                                           const Hdf5Options& options);

std::unique_ptr<TableWriter> hdf5_writer(const std::filesystem::path& path,
                                         const Hdf5WriteOptions& options);

/// Since all rows are known, each column can lie in one piece.
void save_hdf5(const std::filesystem::path& path, const HostColumns& table,
               const Hdf5WriteOptions& options);

}  // namespace onepass::detail::inline data
