#include "data/formats/parquet/footer.hpp"

#include <fmt/format.h>
#include <parquet/arrow/schema.h>
#include <parquet/file_reader.h>

#include <algorithm>

#include "data/formats/parquet/conversions.hpp"
#include "data/formats/parquet/errors.hpp"

namespace onepass::detail::inline data::parquet_format {
namespace {

std::vector<std::int64_t> rows_of_groups(const parquet::FileMetaData& metadata) {
  std::vector<std::int64_t> rows;
  std::int64_t left = metadata.num_rows();
  for (int group = 0; group < metadata.num_row_groups(); ++group) {
    rows.push_back(metadata.RowGroup(group)->num_rows());
    if (rows.back() < 0 || rows.back() > left) throw IoError("it is damaged: it has too many rows");
    left -= rows.back();
  }
  if (left != 0) throw IoError("it is damaged: its row groups lack some of its rows");
  // No count of rows or bytes can overflow below this.
  constexpr std::int64_t most_rows = std::int64_t{1} << 53;
  if (metadata.num_rows() > most_rows) throw LimitError("it declares over 2^53 rows");
  return rows;
}

std::vector<ParquetColumn> stored_columns(const parquet::FileMetaData& metadata) {
  parquet::arrow::SchemaManifest manifest;
  check(parquet::arrow::SchemaManifest::Make(metadata.schema(), metadata.key_value_metadata(),
                                             parquet::ArrowReaderProperties(), &manifest));
  std::vector<ParquetColumn> columns;
  for (const parquet::arrow::SchemaField& each : manifest.schema_fields) {
    const std::shared_ptr<arrow::DataType>& type = each.field->type();
    // Arrow gives the names of an enum as bytes.
    const bool is_enum = each.is_leaf() && type->id() == arrow::Type::BINARY &&
                         metadata.schema()->Column(each.column_index)->logical_type()->is_enum();
    columns.push_back(
        {arrow::field(each.field->name(), is_enum ? arrow::utf8() : converted_type(type)), type,
         each.column_index});
  }
  return columns;
}

/// Puts the index first, and names it as `read_hdf5` does.
void add_index(std::vector<ParquetColumn>& columns, const PandasIndex& index) {
  const auto name_of = [](const ParquetColumn& column) { return column.field->name(); };
  const auto free_name = [&](std::string name) {
    while (std::ranges::count(columns, name, name_of) > 0) name += "_index";
    return name;
  };
  if (index.range) {
    const std::string name = free_name(index.range->name.value_or("index"));
    columns.insert(columns.begin(),
                   {arrow::field(name, arrow::int64()), arrow::int64(), -1, index.range});
  }
  auto next = columns.begin();
  for (std::size_t level = 0; level < index.levels.size(); ++level) {
    const std::string& stored = index.levels[level];
    const auto found = std::ranges::find(next, columns.end(), stored, name_of);
    if (found == columns.end()) continue;
    if (stored.starts_with("__index_level_")) {
      found->field = found->field->WithName(
          free_name(index.levels.size() == 1 ? "index" : fmt::format("level_{}", level)));
    }
    std::rotate(next++, found, found + 1);
  }
}

}  // namespace

Footer::Footer(const std::string& path, arrow::MemoryPool* pool)
    : file(checked(arrow::io::ReadableFile::Open(path, pool))), properties(pool) {
  // Otherwise a column chunk is read whole, however large it is.
  properties.enable_buffered_stream();
  properties.set_page_checksum_verification(true);
  metadata = parquet::ParquetFileReader::Open(file, properties)->metadata();
  group_rows = rows_of_groups(*metadata);
  columns = stored_columns(*metadata);
  add_index(columns, pandas_index(metadata->key_value_metadata().get(), metadata->num_rows()));
}

std::unique_ptr<parquet::ColumnChunkMetaData> Footer::chunk(int group, int leaf) const {
  std::unique_ptr<parquet::ColumnChunkMetaData> found =
      metadata->RowGroup(group)->ColumnChunk(leaf);
  if (!found->file_path().empty()) throw IoError("its rows are in other files; read those");
  if (found->num_values() != group_rows[group] ||
      found->type() != metadata->schema()->Column(leaf)->physical_type()) {
    throw IoError(fmt::format("it is damaged: a column does not fit row group {}", group));
  }
  return found;
}

}  // namespace onepass::detail::inline data::parquet_format
