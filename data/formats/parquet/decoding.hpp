// Decodes a range of rows, each column on the thread that asks for it.
#pragma once

#include <parquet/arrow/reader.h>

#include "data/formats/columnar/format.hpp"
#include "data/formats/parquet/footer.hpp"
#include "data/formats/parquet/page_skipper.hpp"

namespace onepass::detail::inline data::parquet_format {

class Decoding {
 public:
  Decoding(const Footer& footer, columnar::RowRange rows, std::span<const std::size_t> columns,
           std::int64_t batch_rows, arrow::TimeUnit::type int96_unit = arrow::TimeUnit::NANO);

  /// Gives `take` the rows of a column that is stored, in order and in Arrow's own type.
  void for_each_batch(const ParquetColumn& column,
                      const std::function<void(const std::shared_ptr<arrow::Array>&)>& take) const;

 private:
  columnar::RowRange rows_;
  std::unique_ptr<parquet::arrow::FileReader> reader_;
  /// The reader owns it. Null if the range starts with a row group.
  const PageSkipper* skipper_ = nullptr;
};

}  // namespace onepass::detail::inline data::parquet_format
