#pragma once

#include <filesystem>
#include <onepass/csv_options.hpp>

#include "data/formats/table_file.hpp"

namespace onepass::detail::inline data {

/// The file's `names()` are `options.columns`, unless that list is empty.
std::shared_ptr<const TableFile> open_csv(const std::filesystem::path& path,
                                          const CsvOptions& options);

std::unique_ptr<TableWriter> csv_writer(const std::filesystem::path& path,
                                        const CsvWriteOptions& options);

}  // namespace onepass::detail::inline data
