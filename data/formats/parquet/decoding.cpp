#include "data/formats/parquet/decoding.hpp"

#include <arrow/array.h>
#include <arrow/record_batch.h>
#include <fmt/format.h>

#include <algorithm>

#include "data/formats/parquet/errors.hpp"

namespace onepass::detail::inline data::parquet_format {
namespace {

using Encoding = parquet::Encoding;

bool is_dictionary_encoding(Encoding::type encoding) {
  return encoding == Encoding::PLAIN_DICTIONARY || encoding == Encoding::RLE_DICTIONARY;
}

/// Texts that a file stores once are not repeated for each row. Where the writer's dictionary
/// overflowed, most are distinct, and Arrow would only hash them before we do.
bool keeps_dictionary(const Footer& footer, std::span<const int> groups, int leaf) {
  const auto is_plain_data = [](const parquet::PageEncodingStats& pages) {
    return pages.page_type != parquet::PageType::DICTIONARY_PAGE &&
           !is_dictionary_encoding(pages.encoding);
  };
  bool pays = false;
  for (const int group : groups) {
    const auto chunk = footer.chunk(group, leaf);
    const std::vector<Encoding::type>& encodings = chunk->encodings();
    // Arrow makes no dictionary from these.
    for (const auto delta : {Encoding::DELTA_BYTE_ARRAY, Encoding::DELTA_LENGTH_BYTE_ARRAY}) {
      if (std::ranges::count(encodings, delta) > 0) return false;
    }
    pays |= std::ranges::any_of(encodings, is_dictionary_encoding) &&
            std::ranges::none_of(chunk->encoding_stats(), is_plain_data);
  }
  return pays;
}

}  // namespace

Decoding::Decoding(const Footer& footer, columnar::RowRange rows,
                   std::span<const std::size_t> columns, std::int64_t batch_rows,
                   arrow::TimeUnit::type int96_unit)
    : rows_(std::move(rows)) {
  // Both of these would use Arrow's own threads.
  parquet::ArrowReaderProperties properties(/*use_threads=*/false);
  properties.set_pre_buffer(false);
  properties.set_batch_size(batch_rows);
  properties.set_coerce_int96_timestamp_unit(int96_unit);
  for (const std::size_t place : columns) {
    const ParquetColumn& column = footer.columns[place];
    const arrow::Type::type type = column.stored->id();
    if (arrow::is_string(type) || type == arrow::Type::STRING_VIEW)
      properties.set_read_dictionary(column.leaf,
                                     keeps_dictionary(footer, rows_.groups, column.leaf));
  }

  auto file = parquet::ParquetFileReader::Open(footer.file, footer.properties, footer.metadata);
  if (rows_.skip > 0) {
    auto skipper =
        std::make_unique<PageSkipper>(footer, std::move(file), rows_.groups[0], rows_.skip);
    skipper_ = skipper.get();
    file = std::make_unique<parquet::ParquetFileReader>();
    file->Open(std::move(skipper));
  }
  reader_ = checked(parquet::arrow::FileReader::Make(footer.properties.memory_pool(),
                                                     std::move(file), properties));
}

void Decoding::for_each_batch(
    const ParquetColumn& column,
    const std::function<void(const std::shared_ptr<arrow::Array>&)>& take) const {
  if (rows_.count == 0) return;
  const auto batches = checked(reader_->GetRecordBatchReader(rows_.groups, {column.leaf}));
  for (std::int64_t decoded = 0, left = rows_.count; left > 0;) {
    const std::shared_ptr<arrow::RecordBatch> batch = checked(batches->Next());
    if (batch == nullptr) {
      throw IoError(
          fmt::format("it is damaged: column \"{}\" lacks some rows", column.field->name()));
    }
    const std::int64_t start = decoded + (skipper_ != nullptr ? skipper_->skipped(column.leaf) : 0);
    decoded += batch->num_rows();
    const std::int64_t before = std::clamp<std::int64_t>(rows_.skip - start, 0, batch->num_rows());
    const std::int64_t count = std::min(left, batch->num_rows() - before);
    if (count > 0) take(batch->column(0)->Slice(before, count));
    left -= count;
  }
}

}  // namespace onepass::detail::inline data::parquet_format
