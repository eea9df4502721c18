#pragma once

#include <filesystem>
#include <functional>
#include <onepass/csv_options.hpp>

#include "data/formats/table_file.hpp"

namespace onepass::detail::inline data {

/// The file's `names()` are `options.columns`, unless that list is empty.
std::shared_ptr<const TableFile> open_csv(const std::filesystem::path& path,
                                          const CsvOptions& options);

/// Opens the files of one scan, which share their decimal mark and date order. None may be read
/// until all are open.
TableOpener csv_opener(const CsvOptions& options);

/// With `is_whole`, the first piece has all the rows.
std::unique_ptr<TableWriter> csv_writer(const std::filesystem::path& path,
                                        const CsvWriteOptions& options, bool is_whole = false);

}  // namespace onepass::detail::inline data
