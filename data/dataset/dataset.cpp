// Making datasets. Nothing here reads a row.
#include <algorithm>

#include "data/dataset/any_format.hpp"
#include "data/dataset/pipeline.hpp"
#include "data/formats/csv/csv.hpp"
#include "data/formats/hdf5/hdf5.hpp"
#include "runtime/support/allowance.hpp"

namespace onepass {

std::int64_t detail::default_memory_budget() {
  return static_cast<std::int64_t>(std::min(0x1p30, allowance().memory / 2));
}

namespace {

using detail::DatasetAccess;
using detail::Pipeline;
using detail::raise;
using namespace detail::datasets;

}  // namespace

Dataset detail::scan_files(const Format& format, const std::vector<std::string>& paths) {
  const auto source = std::make_shared<const Source>(format, paths);
  if (source->names.empty()) {
    raise<IoError>("{}: {} has no columns; scan files that hold a table", format.operation,
                   source->files[0].path);
  }
  const std::shared_ptr<const std::vector<std::string>> names(source, &source->names);
  return DatasetAccess::dataset({.source = source, .inputs = names, .names = names});
}

Dataset scan_csv(const std::vector<std::string>& paths, const CsvOptions& options) {
  return detail::scan_files({"scan_csv", false, detail::csv_opener(options)}, paths);
}

Dataset scan_hdf5(const std::vector<std::string>& paths, const Hdf5Options& options) {
  const auto open = [&](auto& path, std::size_t) { return detail::open_hdf5(path, options); };
  return detail::scan_files({"scan_hdf5", true, open}, paths);
}

Dataset Dataset::map_partitions(std::function<Table(Table)> f) const {
  if (!f) throw ValueError("Dataset::map_partitions: the function is empty");
  Pipeline pipeline = DatasetAccess::pipeline(*this);
  if (pipeline.is_plain()) pipeline.source->require(*pipeline.inputs);
  pipeline = pipeline.then({.before = nullptr, .function = std::move(f), .is_opaque = true});
  pipeline.names = nullptr;
  return DatasetAccess::dataset(std::move(pipeline));
}

Dataset Dataset::with_memory_budget(std::int64_t bytes) const {
  // A smaller budget is surely in the wrong unit.
  constexpr std::int64_t least = 16 << 10;
  if (bytes < least) {
    raise<ValueError>("Dataset::with_memory_budget: {} bytes is too little; give at least {}",
                      bytes, least);
  }
  Pipeline pipeline = DatasetAccess::pipeline(*this);
  pipeline.memory_budget = bytes;
  return DatasetAccess::dataset(std::move(pipeline));
}

Dataset Dataset::with_progress(std::function<void(const Progress&)> report) const {
  Pipeline pipeline = DatasetAccess::pipeline(*this);
  pipeline.report = std::move(report);
  return DatasetAccess::dataset(std::move(pipeline));
}

Dataset Dataset::to(Target target) const {
  Pipeline pipeline = DatasetAccess::pipeline(*this);
  pipeline.target = target;
  return DatasetAccess::dataset(std::move(pipeline));
}

Dataset detail::spread(const Dataset& dataset, std::shared_ptr<Cluster> cluster) {
  return spread(dataset, std::move(cluster), DatasetAccess::pipeline(dataset).target);
}

Dataset detail::spread(const Dataset& dataset, std::shared_ptr<Cluster> cluster, Target target) {
  Pipeline pipeline = DatasetAccess::pipeline(dataset);
  pipeline.cluster = std::move(cluster);
  pipeline.target = target;
  return DatasetAccess::dataset(std::move(pipeline));
}

}  // namespace onepass
