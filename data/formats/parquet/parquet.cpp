#include "data/formats/parquet/format.hpp"

namespace onepass {
namespace {

namespace columnar = detail::columnar;
using detail::parquet_format::writer_opener;

columnar::Query query_of(std::string_view operation, const ParquetOptions& options) {
  return {operation, detail::parquet_format::open_reader, options.columns, options.exclude,
          options.filter};
}

}  // namespace

Table read_parquet(const std::string& path, const ParquetOptions& options) {
  return columnar::read_table(path, query_of("read_parquet", options));
}

Dataset scan_parquet(const std::vector<std::string>& paths, const ParquetOptions& options) {
  return columnar::scan_dataset(paths, query_of("scan_parquet", options));
}

void write_parquet(const std::string& path, const Table& table,
                   const ParquetWriteOptions& options) {
  columnar::write_table(path, table, writer_opener(options));
}

void write_parquet(const std::string& path, const Dataset& dataset,
                   const ParquetWriteOptions& options) {
  columnar::write_dataset(path, dataset, "write_parquet", writer_opener(options));
}

}  // namespace onepass
