#include "data/formats/columnar/format.hpp"

#include "data/dataset/any_format.hpp"
#include "data/dataset/pipeline.hpp"
#include "data/dataset/schema.hpp"
#include "data/formats/columnar/files.hpp"
#include "data/formats/limits.hpp"
#include "data/table/columns.hpp"

namespace onepass::detail::inline data::columnar {
namespace {

/// As much as a partition has by default.
std::int64_t part_memory() { return default_memory_budget() / 4; }

std::vector<WantedColumn> all_columns(const TableFile& file) {
  std::vector<WantedColumn> columns;
  for (std::string& name : file.names()) columns.push_back({std::move(name)});
  return columns;
}

/// The filter, with its columns in the types that they have in all files together.
std::shared_ptr<const RowFilter> scan_filter(const datasets::Source& source, const Query& query) {
  if (query.filter.empty()) return nullptr;
  const auto filter = std::make_shared<RowFilter>(query.filter, source.names);
  std::vector<std::string> names;
  for (const WantedColumn& column : filter->columns) names.push_back(column.name);
  source.require(names);
  datasets::Ranks alone(nullptr);
  datasets::Schema schema(source, names);
  schema.start(alone);
  filter->bind(table_of(source.files[0].table->read({}, schema.columns())), source.names);
  if (!filter->is_elementwise) {
    raise<ValueError>(
        "{}: the filter needs other rows than the one that it judges, and a scan has only a "
        "partition at a time; compute the likes of mean(x) first, and put the number in",
        query.operation);
  }
  return filter;
}

}  // namespace

Table read_table(const std::string& path, const Query& query) {
  const auto whole = open_file(path, query.open, std::make_shared<StoredTypes>());
  std::shared_ptr<RowFilter> filter;
  if (!query.filter.empty()) {
    const std::vector<std::string> names = whole->names();
    filter = std::make_shared<RowFilter>(query.filter, names);
    filter->bind(table_of(whole->read({}, filter->columns)), names);
  }
  const auto file = selected(whole, path, query, filter, default_target());
  const std::vector<WantedColumn> columns = all_columns(*file);
  if (columns.empty()) return {};

  // The rows that a filter drops need not all fit in memory.
  const bool reads_parts = filter != nullptr && filter->is_elementwise;
  std::vector<Table> parts;
  double bytes = 0;
  for (const FilePartition& part :
       file->partitions(columns, reads_parts ? part_memory() : INT64_MAX)) {
    HostColumns rows = file->read(part, columns);
    for (const HostColumn& column : rows.columns)
      bytes += static_cast<double>(column.memory->bytes);
    require_memory(bytes, fmt::format("cannot read {}: its rows", path), "scan it");
    parts.push_back(table_of(std::move(rows)));
  }
  return concatenate_rows(parts);
}

Dataset scan_dataset(const std::vector<std::string>& paths, const Query& query) {
  const auto types = std::make_shared<StoredTypes>();
  const auto open = [&](auto& path, std::size_t) { return open_file(path, query.open, types); };
  const datasets::Source whole({query.operation, true, open}, paths);
  const std::shared_ptr<const RowFilter> filter = scan_filter(whole, query);

  std::vector<std::string> files;
  files.reserve(whole.files.size());
  for (const datasets::SourceFile& file : whole.files) files.push_back(file.path);
  const auto select = [&, target = default_target()](auto&, std::size_t place) {
    return selected(whole.files[place].table, files[place], query, filter, target);
  };
  return scan_files({query.operation, true, select}, files);
}

void write_table(const std::string& path, const Table& table, const OpenWriter& open) {
  const std::unique_ptr<TableWriter> writer = new_writer(path, open, part_memory());
  writer->append(host_columns(table));
  writer->commit();
}

void write_dataset(const std::string& path, const Dataset& dataset, std::string_view operation,
                   const OpenWriter& open) {
  const std::int64_t memory = DatasetAccess::pipeline(dataset).memory_budget / 4;
  write_file(path, dataset, operation, [&] { return new_writer(path, open, memory); });
}

}  // namespace onepass::detail::inline data::columnar
