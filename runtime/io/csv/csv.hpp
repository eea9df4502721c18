#pragma once

#include <filesystem>
#include <onepass/csv_options.hpp>

#include "runtime/io/table_file.hpp"

namespace onepass::detail {

/// Its names are `options.columns`, if there are any.
std::shared_ptr<const TableFile> open_csv(const std::filesystem::path& path,
                                          const CsvOptions& options);

std::unique_ptr<TableWriter> csv_writer(const std::filesystem::path& path,
                                        const CsvWriteOptions& options);

}  // namespace onepass::detail
