#include <arrow/array.h>
#include <arrow/array/builder_binary.h>
#include <arrow/c/bridge.h>
#include <arrow/io/interfaces.h>
#include <arrow/record_batch.h>
#include <arrow/util/compression.h>
#include <arrow/util/thread_pool.h>
#include <fmt/format.h>
#include <parquet/arrow/writer.h>

#include <algorithm>

#include "data/formats/parquet/errors.hpp"
#include "data/formats/parquet/format.hpp"

namespace onepass::detail::inline data::parquet_format {
namespace {

using Codec = arrow::Compression::type;

Codec codec_of(const ParquetWriteOptions& options) {
  constexpr std::pair<std::string_view, Codec> codecs[] = {
      {"snappy", Codec::SNAPPY}, {"zstd", Codec::ZSTD}, {"gzip", Codec::GZIP},
      {"brotli", Codec::BROTLI}, {"lz4", Codec::LZ4},   {"none", Codec::UNCOMPRESSED}};
  const std::string& name = options.compression;
  const auto* found = std::ranges::find(codecs, name, [](const auto& each) { return each.first; });
  if (found == std::end(codecs)) {
    throw ValueError(fmt::format(
        "write_parquet: there is no compression \"{}\"; choose snappy, zstd, gzip, brotli, lz4 or "
        "none",
        name));
  }
  const Codec codec = found->second;
  if (!arrow::util::Codec::IsAvailable(codec))
    throw ValueError(fmt::format("write_parquet: this Arrow lacks {}; choose another", name));
  if (!options.compression_level) return codec;
  if (!arrow::util::Codec::SupportsCompressionLevel(codec))
    throw ValueError(
        fmt::format("write_parquet: {} has no compression_level; leave it unset", name));
  const int least = checked(arrow::util::Codec::MinimumCompressionLevel(codec));
  const int most = checked(arrow::util::Codec::MaximumCompressionLevel(codec));
  if (*options.compression_level < least || *options.compression_level > most) {
    throw ValueError(fmt::format("write_parquet: compression_level is {}, and {} takes {} to {}",
                                 *options.compression_level, name, least, most));
  }
  return codec;
}

class Sink final : public arrow::io::OutputStream {
 public:
  explicit Sink(std::function<void(std::string_view)> write) : write_(std::move(write)) {}

  using OutputStream::Write;
  arrow::Status Write(const void* bytes, std::int64_t count) override {
    if (is_closed_) return arrow::Status::IOError("the file is closed");
    try {
      write_({static_cast<const char*>(bytes), static_cast<std::size_t>(count)});
    } catch (const IoError&) {
      error = std::current_exception();
      return arrow::Status::IOError("the file cannot be written");
    }
    position_ += count;
    return arrow::Status::OK();
  }
  arrow::Status Close() override {
    is_closed_ = true;
    return arrow::Status::OK();
  }
  [[nodiscard]] arrow::Result<std::int64_t> Tell() const override { return position_; }
  [[nodiscard]] bool closed() const override { return is_closed_; }

  /// Why writing has failed. An exception must not pass through Arrow.
  std::exception_ptr error;

 private:
  std::function<void(std::string_view)> write_;
  std::int64_t position_ = 0;
  bool is_closed_ = false;
};

/// A text column. It is written as plain strings: other programs would take a dictionary for
/// categories, and it may hold texts that no row has.
class Texts {
 public:
  explicit Texts(const arrow::Array& column)
      : codes_(static_cast<const arrow::DictionaryArray&>(column).indices()->data()),
        texts_(static_cast<const arrow::DictionaryArray&>(column).dictionary()) {}

  [[nodiscard]] std::string_view at(std::int64_t row) const {
    if (texts_->type_id() == arrow::Type::STRING)
      return static_cast<const arrow::StringArray&>(*texts_).GetView(codes_.Value(row));
    return static_cast<const arrow::LargeStringArray&>(*texts_).GetView(codes_.Value(row));
  }

  [[nodiscard]] std::shared_ptr<arrow::Array> decoded(std::int64_t begin, std::int64_t end) const {
    arrow::StringBuilder builder(arrow::system_memory_pool());
    for (std::int64_t row = begin; row < end; ++row)
      check(codes_.IsNull(row) ? builder.AppendNull() : builder.Append(at(row)));
    return checked(builder.Finish());
  }

 private:
  arrow::Int32Array codes_;
  std::shared_ptr<arrow::Array> texts_;
};

bool is_text(const arrow::DataType& type) { return type.id() == arrow::Type::DICTIONARY; }

class ParquetWriter final : public columnar::Writer {
 public:
  ParquetWriter(columnar::Output output, std::shared_ptr<parquet::WriterProperties> properties)
      : sink_(std::make_shared<Sink>(std::move(output.write))),
        group_bytes_(std::max<std::int64_t>(output.memory, 1 << 20)),
        properties_(std::move(properties)) {}
  ParquetWriter(const ParquetWriter&) = delete;
  ParquetWriter& operator=(const ParquetWriter&) = delete;
  /// Arrow's writer would add a footer, and so make half of the rows in a pipe look like all.
  ~ParquetWriter() override { static_cast<void>(sink_->Close()); }

  void write(ArrowSchema* schema, ArrowArray* batch, int threads) override {
    reporting([&] {
      const auto rows = checked(arrow::ImportRecordBatch(batch, schema));
      if (file_ == nullptr) open(*rows->schema(), threads);
      // The calling thread only waits for the pool.
      if (pool_ != nullptr) check(pool_->SetCapacity(threads));
      write_slices(*rows);
    });
  }

  void close() override {
    reporting([&] { check(file_->Close()); });
  }

 private:
  void reporting(const std::function<void()>& work) const try {
    guarded(work);
    if (sink_->error) std::rethrow_exception(sink_->error);
  } catch (const IoError&) {
    if (sink_->error) std::rethrow_exception(sink_->error);
    throw;
  }

  void open(const arrow::Schema& first, int threads) {
    arrow::FieldVector fields = first.fields();
    for (auto& field : fields) {
      if (is_text(*field->type())) field = field->WithType(arrow::utf8());
    }
    schema_ = arrow::schema(fields);
    parquet::ArrowWriterProperties::Builder options;
    // Only Arrow's note in the footer has durations and the names of zones.
    options.store_schema();
    options.set_use_threads(threads > 1);
    if (threads > 1) {
      pool_ = checked(arrow::internal::ThreadPool::Make(threads));
      options.set_executor(pool_.get());
    }
    file_ = checked(parquet::arrow::FileWriter::Open(*schema_, arrow::system_memory_pool(), sink_,
                                                     properties_, options.build()));
  }

  /// Decodes only a slice of the texts at a time. A row group stays in memory until it is whole, so
  /// it ends early if its rows are long.
  void write_slices(const arrow::RecordBatch& rows) {
    std::vector<Texts> texts;
    std::int64_t fixed_bytes = 0;
    for (const auto& column : rows.columns()) {
      if (is_text(*column->type())) texts.emplace_back(*column);
      fixed_bytes += std::max(1, column->type()->byte_width());
    }
    const std::int64_t slice_bytes = std::min<std::int64_t>(group_bytes_ / 8, 16 << 20);
    const std::int64_t group_rows = properties_->max_row_group_length();
    for (std::int64_t begin = 0, end = 0; begin < rows.num_rows(); begin = end) {
      if (held_rows_ == group_rows || held_bytes_ >= group_bytes_) {
        check(file_->NewBufferedRowGroup());
        held_rows_ = held_bytes_ = 0;
      }
      const std::int64_t last = begin + std::min(rows.num_rows() - begin, group_rows - held_rows_);
      std::int64_t bytes = 0;
      for (; end < last && bytes < slice_bytes; ++end) {
        bytes += fixed_bytes;
        for (const Texts& column : texts) bytes += std::ssize(column.at(end));
      }
      arrow::ArrayVector slice;
      auto text = texts.begin();
      for (int i = 0; i < rows.num_columns(); ++i) {
        const auto& column = rows.column(i);
        slice.push_back(
            is_text(*column->type())
                ? text++->decoded(begin, end)
                : checked(column->Slice(begin, end - begin)->View(schema_->field(i)->type())));
      }
      check(file_->WriteRecordBatch(*arrow::RecordBatch::Make(schema_, end - begin, slice)));
      held_rows_ += end - begin;
      held_bytes_ += bytes;
    }
  }

  std::shared_ptr<Sink> sink_;
  std::int64_t group_bytes_;
  std::shared_ptr<parquet::WriterProperties> properties_;
  std::shared_ptr<arrow::Schema> schema_;
  std::shared_ptr<arrow::internal::ThreadPool> pool_;
  std::unique_ptr<parquet::arrow::FileWriter> file_;
  /// The size of the row group that is open.
  std::int64_t held_rows_ = 0;
  std::int64_t held_bytes_ = 0;
};

}  // namespace

columnar::OpenWriter writer_opener(const ParquetWriteOptions& options) {
  if (options.row_group_rows < 1) {
    throw ValueError(fmt::format("write_parquet: row_group_rows is {}; give at least 1",
                                 options.row_group_rows));
  }
  parquet::WriterProperties::Builder builder;
  builder.memory_pool(arrow::system_memory_pool());
  builder.compression(codec_of(options));
  if (options.compression_level) builder.compression_level(*options.compression_level);
  builder.max_row_group_length(options.row_group_rows);
  builder.enable_page_checksum();
  return [properties = builder.build()](columnar::Output output) {
    return std::make_unique<ParquetWriter>(std::move(output), properties);
  };
}

}  // namespace onepass::detail::inline data::parquet_format
