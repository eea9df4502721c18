#pragma once

#include <onepass/csv_options.hpp>
#include <onepass/table.hpp>
#include <string>

namespace onepass {

/// Each column gets the first of bool, int64, uint64, float64, time, duration and text that holds
/// all its cells. What cannot be read, or could mean two things, is an `IoError` with the line and
/// column. The file may be compressed with gzip or zstd.
[[nodiscard]] ONEPASS_API Table read_csv(const std::string& path, const CsvOptions& options = {});

/// `read_csv` gives the same values back, but text that looks like values may need `types`. An
/// existing file is replaced only once the new one is complete. A name that ends in `.gz` or
/// `.zst` gives a compressed file.
ONEPASS_API void write_csv(const std::string& path, const Table& table,
                           const CsvWriteOptions& options = {});

}  // namespace onepass
