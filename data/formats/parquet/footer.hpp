// An open file, and what its footer says of its columns.
#pragma once

#include <arrow/io/file.h>
#include <parquet/metadata.h>

#include "data/formats/parquet/pandas.hpp"

namespace onepass::detail::inline data::parquet_format {

struct ParquetColumn {
  /// Its name and type after conversion.
  std::shared_ptr<arrow::Field> field;
  /// The type in which Arrow reads it.
  std::shared_ptr<arrow::DataType> stored;
  /// Its number among the file's column chunks. Negative if it is nested, or a range.
  int leaf = -1;
  std::optional<RangeIndex> range{};
};

struct Footer {
  Footer(const std::string& path, arrow::MemoryPool* pool);

  /// Throws unless the chunk is in this file, and has a value for each row.
  [[nodiscard]] std::unique_ptr<parquet::ColumnChunkMetaData> chunk(int group, int leaf) const;

  std::shared_ptr<arrow::io::ReadableFile> file;
  parquet::ReaderProperties properties;
  std::shared_ptr<parquet::FileMetaData> metadata;
  std::vector<std::int64_t> group_rows;
  /// pandas' index comes first.
  std::vector<ParquetColumn> columns;
};

}  // namespace onepass::detail::inline data::parquet_format
