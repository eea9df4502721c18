// Starts a column in the middle of a row group, and reads only the headers of the pages before.
#pragma once

#include <parquet/file_reader.h>

#include "data/formats/parquet/footer.hpp"

namespace onepass::detail::inline data::parquet_format {

/// The contents of a file, less the pages that lie wholly within the first `rows` of one row group.
/// Only for columns that are not nested, whose values are rows.
class PageSkipper final : public parquet::ParquetFileReader::Contents {
 public:
  PageSkipper(const Footer& footer, std::unique_ptr<parquet::ParquetFileReader> file, int group,
              std::int64_t rows)
      : footer_(footer),
        file_(std::move(file)),
        group_(group),
        rows_(rows),
        skipped_(footer.metadata->num_columns(), 0) {}

  /// The rows that the column lacks. It is known once a value has been read.
  [[nodiscard]] std::int64_t skipped(int column) const { return skipped_[column]; }

  std::shared_ptr<parquet::RowGroupReader> GetRowGroup(int group) override;

  void Close() override { file_->Close(); }
  [[nodiscard]] std::shared_ptr<parquet::FileMetaData> metadata() const override {
    return footer_.metadata;
  }
  std::shared_ptr<parquet::PageIndexReader> GetPageIndexReader() override {
    return file_->GetPageIndexReader();
  }
  parquet::BloomFilterReader& GetBloomFilterReader() override {
    return file_->GetBloomFilterReader();
  }

 private:
  class Group;

  const Footer& footer_;
  std::unique_ptr<parquet::ParquetFileReader> file_;
  int group_;
  std::int64_t rows_;
  std::vector<std::int64_t> skipped_;
};

}  // namespace onepass::detail::inline data::parquet_format
