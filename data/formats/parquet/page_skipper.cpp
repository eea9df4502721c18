#include "data/formats/parquet/page_skipper.hpp"

#include <arrow/buffer.h>
#include <parquet/column_reader.h>

#include <utility>

namespace onepass::detail::inline data::parquet_format {
namespace {

/// A file from some position on. Arrow passes over a page by reading it and dropping the bytes, so
/// this is told when they need not be read.
class PageStream final : public arrow::io::InputStream {
 public:
  PageStream(std::shared_ptr<arrow::io::RandomAccessFile> file, std::int64_t position)
      : file_(std::move(file)), position_(position) {}

  /// It holds for the next read, unless the header of a page is looked at before.
  void drop_next() { drops_ = true; }

  arrow::Result<std::string_view> Peek(std::int64_t bytes) override {
    drops_ = false;
    ARROW_ASSIGN_OR_RAISE(peeked_, file_->ReadAt(position_, bytes));
    return std::string_view(*peeked_);
  }
  arrow::Result<std::shared_ptr<arrow::Buffer>> Read(std::int64_t bytes) override {
    const std::int64_t start = std::exchange(position_, position_ + bytes);
    if (std::exchange(drops_, false)) return std::make_shared<arrow::Buffer>(std::string_view());
    return file_->ReadAt(start, bytes);
  }
  arrow::Result<std::int64_t> Read(std::int64_t bytes, void* to) override {
    return file_->ReadAt(std::exchange(position_, position_ + bytes), bytes, to);
  }
  arrow::Status Close() override { return arrow::Status::OK(); }
  [[nodiscard]] arrow::Result<std::int64_t> Tell() const override { return position_; }
  [[nodiscard]] bool closed() const override { return false; }

 private:
  std::shared_ptr<arrow::io::RandomAccessFile> file_;
  std::int64_t position_;
  std::shared_ptr<arrow::Buffer> peeked_;
  bool drops_ = false;
};

std::int64_t first_page_of(const parquet::ColumnChunkMetaData& chunk) {
  const std::int64_t dictionary = chunk.has_dictionary_page() ? chunk.dictionary_page_offset() : 0;
  return dictionary > 0 ? std::min(dictionary, chunk.data_page_offset()) : chunk.data_page_offset();
}

}  // namespace

class PageSkipper::Group final : public parquet::RowGroupReader::Contents {
 public:
  explicit Group(PageSkipper& owner) : owner_(owner), whole_(owner.file_->RowGroup(owner.group_)) {}

  std::unique_ptr<parquet::PageReader> GetColumnPageReader(int column) override {
    // This refuses a chunk that is encrypted, or lies outside the file.
    whole_->GetColumnPageReader(column);
    const Footer& footer = owner_.footer_;
    const auto chunk = footer.chunk(owner_.group_, column);
    const auto stream = std::make_shared<PageStream>(footer.file, first_page_of(*chunk));
    // Old versions of Arrow compressed pages that they marked as uncompressed.
    const bool always_compressed = footer.metadata->writer_version().VersionLt(
        parquet::ApplicationVersion::PARQUET_CPP_10353_FIXED_VERSION());
    auto pages = parquet::PageReader::Open(
        stream, chunk->num_values(), chunk->compression(), footer.properties,
        *footer.metadata->schema()->Column(column), always_compressed);
    std::int64_t& skipped = owner_.skipped_[column] = 0;
    pages->set_data_page_filter([&skipped, stream, rows = owner_.rows_,
                                 is_before = true](const parquet::DataPageStats& page) mutable {
      is_before = is_before && skipped + page.num_values <= rows;
      if (!is_before) return false;
      skipped += page.num_values;
      stream->drop_next();
      return true;
    });
    return pages;
  }
  [[nodiscard]] const parquet::RowGroupMetaData* metadata() const override {
    return whole_->metadata();
  }
  [[nodiscard]] const parquet::ReaderProperties* properties() const override {
    return &owner_.footer_.properties;
  }

 private:
  PageSkipper& owner_;
  std::shared_ptr<parquet::RowGroupReader> whole_;
};

std::shared_ptr<parquet::RowGroupReader> PageSkipper::GetRowGroup(int group) {
  if (group != group_) return file_->RowGroup(group);
  return std::make_shared<parquet::RowGroupReader>(std::make_unique<Group>(*this));
}

}  // namespace onepass::detail::inline data::parquet_format
