// Parquet as a columnar format, on Apache Arrow's library.
#pragma once

#include <onepass/parquet.hpp>

#include "data/formats/columnar/format.hpp"

namespace onepass::detail::inline data::parquet_format {

std::unique_ptr<columnar::Reader> open_reader(const std::string& path, std::int64_t memory);

/// Throws `ValueError` for wrong options.
columnar::OpenWriter writer_opener(const ParquetWriteOptions& options);

}  // namespace onepass::detail::inline data::parquet_format
