// A CSV file as a dataset sees it: its names and its partitions.
#include <algorithm>
#include <numeric>
#include <utility>

#include "data/formats/csv/boundaries.hpp"
#include "data/formats/csv/csv.hpp"
#include "data/formats/csv/encoding.hpp"
#include "data/formats/csv/partition_reader.hpp"
#include "data/formats/csv/value_column.hpp"
#include "ir/core/strict_floats.hpp"
#include "runtime/profile/timed.hpp"
#include "runtime/support/nearest.hpp"

namespace onepass::detail::inline data {
namespace csv {
namespace {

void check(const CsvOptions& options) {
  if (const char c = options.delimiter.value_or(',');
      c == '"' || c == '\r' || c == '\n' || static_cast<unsigned char>(c) >= 0x80)
    raise<ValueError>("CsvOptions: the delimiter must be ASCII, and not a quote or a line end");
  if (const char c = options.decimal.value_or('.'); c != '.' && c != ',')
    raise<ValueError>("CsvOptions: the decimal mark is '.' or ',', not {:?}", c);
  for (const auto& count : {options.skip_lines, options.unit_rows, options.footer_lines}) {
    if (count && *count < 0)
      raise<ValueError>("CsvOptions: cannot leave out {} lines; give 0 or more", *count);
  }
  for (const CsvType& fixed : options.types) {
    if (kind_of(fixed.type) == Kind::complex)
      raise<TypeError>(
          "CsvOptions: \"{}\" cannot be {}; read the two parts as columns of their own",
          fixed.column, name_of(fixed.type));
  }
  std::vector<std::string> sorted = options.columns;
  std::ranges::sort(sorted);
  if (const auto twice = std::ranges::adjacent_find(sorted); twice != sorted.end())
    raise<ValueError>("CsvOptions: \"{}\" is in `columns` twice; name it once", *twice);
}

/// What the files of one scan share.
struct Scan {
  Scan(CsvOptions given, Storage storage) : options(std::move(given)), storage(storage) {
    check(options);
  }

  [[nodiscard]] Keeping keeping(std::size_t place) {
    return {storage, storage == Storage::memory ? nullptr : &streams, place};
  }

  void add(std::size_t place, const std::shared_ptr<const Document>& document) {
    conventions.add(place, document);
    const std::lock_guard lock(mutex);
    const Document* named =
        by_top.try_emplace(document->layout.top_cells, document).first->second.get();
    const Document* unnamed = document.get();
    if (named->layout.has_header == unnamed->layout.has_header) return;
    if (unnamed->layout.has_header) std::swap(named, unnamed);
    unnamed->report(
        OpenSource(unnamed->source),
        ParseError(unnamed->layout.top, 0,
                   fmt::format("this row looks like data here, and like names in {}; say "
                               "which in CsvOptions: {{.header = true}} or {{.header = false}}",
                               named->source.name())));
  }

  CsvOptions options;
  Storage storage;
  StreamCache streams;
  Conventions conventions{options};
  std::mutex mutex;
  /// A file for each distinct first row, which must mean the same in all files that have it.
  std::map<std::string_view, std::shared_ptr<const Document>> by_top;
};

class CsvFile final : public TableFile {
 public:
  CsvFile(const std::filesystem::path& path, std::shared_ptr<Scan> scan, std::size_t place)
      : scan_(std::move(scan)),
        document_(std::make_shared<Document>(path, options_, scan_->keeping(place))) {
    scan_->add(place, document_);
    by_name_.resize(layout_.names.size());
    std::iota(by_name_.begin(), by_name_.end(), 0);
    std::ranges::sort(by_name_, {}, [&](std::size_t i) -> auto& { return layout_.names[i]; });
    for (const std::string& name : options_.columns) index_of(name);
    for (const CsvType& fixed : options_.types) index_of(fixed.column);
  }

  [[nodiscard]] std::vector<std::string> names() const override {
    return options_.columns.empty() ? layout_.names : options_.columns;
  }

  [[nodiscard]] std::vector<FilePartition> partitions(std::span<const WantedColumn> columns,
                                                      std::int64_t memory) const override {
    const Timed timed(Activity::parsing, "cut CSV");
    const std::int64_t step = partition_bytes(plan(columns), static_cast<double>(memory));
    const std::int64_t end = document_->end();
    const OpenSource file(document_->source);
    try {
      const RowRange rows{file, layout_.delimiter, layout_.begin, end};
      const std::vector<std::int64_t> starts = document_->source.is_streamed()
                                                   ? streamed_row_starts(rows, step)
                                                   : row_starts(rows, step, Certainty::high);
      std::vector<FilePartition> partitions(starts.size() - 1);
      for (std::size_t i = 0; i < partitions.size(); ++i)
        partitions[i] = {starts[i], starts[i + 1], starts[i + 1] - starts[i]};
      return partitions;
    } catch (const ParseError& error) {
      document_->report(file, error);
    }
  }

  [[nodiscard]] HostColumns read(const FilePartition& partition,
                                 std::span<const WantedColumn> columns) const override {
    const StrictFloats strict;
    const Timed timed(Activity::parsing, "parse CSV", {}, partition.bytes);
    const std::vector<ColumnPlan> plans = plan(columns);
    OpenSource file(document_->source);
    // The byte before a row tells whether a line feed is the rest of CRLF.
    file.hold(std::max<std::int64_t>(partition.begin - 1, 0), partition.end);
    try {
      return read_partition({file, layout_, options_, scan_->conventions}, partition, plans);
    } catch (const ParseError& error) {
      document_->report(file, error);
    }
  }

 private:
  std::size_t index_of(const std::string& name) const {
    const auto found = std::ranges::lower_bound(
        by_name_, name, {}, [&](std::size_t i) -> auto& { return layout_.names[i]; });
    if (found == by_name_.end() || layout_.names[*found] != name)
      raise<KeyError>(R"({}: there is no column "{}"; the nearest is "{}")",
                      document_->source.name(), name, shown_name(nearest(name, layout_.names)));
    return *found;
  }

  [[nodiscard]] std::vector<ColumnPlan> plan(std::span<const WantedColumn> columns) const {
    std::vector<std::optional<ColumnType>> fixed(layout_.names.size());
    for (const CsvType& given : options_.types) {
      fixed[index_of(given.column)] = given.kind == ColumnKind::text ? text_type
                                      : is_temporal(given.kind)
                                          ? ColumnType{given.kind, DType::int64}
                                          : ColumnType{given.kind, given.type};
    }
    std::vector<ColumnPlan> plans;
    for (const WantedColumn& column : columns) {
      const std::size_t index = index_of(column.name);
      plans.push_back({index, fixed[index], column.type});
    }
    return plans;
  }

  /// Cutting a streamed file means decoding it, so the row starts of one cut serve all later ones.
  [[nodiscard]] std::vector<std::int64_t> streamed_row_starts(const RowRange& rows,
                                                              std::int64_t step) const {
    constexpr std::int64_t spacing = 256 << 10;
    if (step < 4 * spacing || rows.end - rows.begin <= step + step / 8)
      return row_starts(rows, step, Certainty::full);
    const std::lock_guard lock(mutex_);
    if (known_starts_.empty()) known_starts_ = row_starts(rows, spacing, Certainty::full);
    std::vector<std::int64_t> starts{rows.begin};
    for (std::size_t i = 1; i + 1 < known_starts_.size(); ++i) {
      if (known_starts_[i + 1] - starts.back() > step) starts.push_back(known_starts_[i]);
    }
    starts.push_back(rows.end);
    return starts;
  }

  /// How many bytes of the file can be read within `memory`, if all rows are like the first ones.
  [[nodiscard]] std::int64_t partition_bytes(std::span<const ColumnPlan> plans,
                                             double memory) const {
    // A value is held twice: in its parsed chunk and in the result. Every text may be distinct, and
    // then each also takes room in the tables that find duplicates.
    double per_row = 0;
    for (const ColumnPlan& plan : plans) {
      const double text = layout_.text_bytes[plan.index];
      const bool is_text = text > 0 || plan.fixed == text_type || plan.preferred == text_type;
      per_row += is_text ? 144 + 2 * std::max(text, 8.0) : 17;
    }
    // A streamed file also holds the partition's text.
    const double kept = per_row / layout_.row_bytes + (document_->source.is_streamed() ? 1 : 0);
    const double working =
        1.25 + (8.0 * static_cast<double>(layout_.names.size()) + 16) / layout_.row_bytes;
    const double bytes = memory / (kept + working / least_chunks_per_thread);
    // The last partition may be an eighth longer.
    return static_cast<std::int64_t>(std::clamp(bytes * 8 / 9, 1.0, 1e18));
  }

  std::shared_ptr<Scan> scan_;
  const CsvOptions& options_ = scan_->options;
  std::shared_ptr<const Document> document_;
  const Layout& layout_ = document_->layout;
  /// The positions of the columns, sorted by name.
  std::vector<std::size_t> by_name_;
  mutable Mutex mutex_;
  mutable std::vector<std::int64_t> known_starts_;
};

TableOpener opener(const CsvOptions& options, Storage storage) {
  return [scan = std::make_shared<Scan>(options, storage)](const std::filesystem::path& path,
                                                           std::size_t place) {
    const StrictFloats strict;
    const Timed timed(Activity::parsing, "open CSV");
    return std::make_shared<CsvFile>(path, scan, place);
  };
}

}  // namespace
}  // namespace csv

std::shared_ptr<const TableFile> open_csv(const std::filesystem::path& path,
                                          const CsvOptions& options) {
  return csv::opener(options, csv::Storage::memory)(path, 0);
}

TableOpener csv_opener(const CsvOptions& options) {
  return csv::opener(options, csv::Storage::temporary_file);
}

}  // namespace onepass::detail::inline data
