// Parquet's types that `from_arrow` lacks, as ones that it takes.
#pragma once

#include <arrow/type_fwd.h>

#include <string>

namespace onepass::detail::inline data::parquet_format {

/// Decimals become `int64` if they have no fraction, and otherwise `float64`. Times of day become
/// durations, and an extension type its storage type. All others stay.
std::shared_ptr<arrow::DataType> converted_type(const std::shared_ptr<arrow::DataType>& type);

/// `field` has the converted type, or any with the same layout.
std::shared_ptr<arrow::Array> converted(const std::shared_ptr<arrow::Array>& array,
                                        const arrow::Field& field, arrow::MemoryPool* pool);

}  // namespace onepass::detail::inline data::parquet_format
