#include "runtime/io/csv/csv.hpp"

#include <onepass/csv.hpp>

#include "frontend/columns.hpp"

namespace onepass {

Table read_csv(const std::string& path, const CsvOptions& options) {
  const auto file = detail::open_csv(path, options);
  std::vector<detail::WantedColumn> columns;
  for (std::string& name : file->names()) columns.push_back({std::move(name)});
  const detail::FilePart all = file->parts({}, INT64_MAX).front();
  return detail::table_of(file->read(all, columns));
}

void write_csv(const std::string& path, const Table& table, const CsvWriteOptions& options) {
  const auto writer = detail::csv_writer(path, options);
  writer->append(detail::host_columns(table));
  writer->commit();
}

}  // namespace onepass
