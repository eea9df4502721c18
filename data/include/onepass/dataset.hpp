// Tables in files, which need not fit in memory, worked on one partition at a time.
#pragma once

#include <array>
#include <functional>
#include <iosfwd>
#include <iterator>
#include <memory>
#include <onepass/csv_options.hpp>
#include <onepass/hdf5_options.hpp>
#include <onepass/table.hpp>
#include <string>
#include <vector>

namespace onepass {

/// How far a traversal (one reading of all the files) has come. After a restart it counts from
/// zero.
struct Progress {
  std::int64_t partitions_done = 0;
  std::int64_t partitions = 0;
  std::int64_t bytes_done = 0;
  std::int64_t bytes = 0;
  /// Whether this traversal only finds the columns' types. The one that does the work comes later.
  bool finds_types = false;
};

/// Draws on the standard error if that is a terminal, and otherwise does nothing.
[[nodiscard]] ONEPASS_API std::function<void(const Progress&)> progress_bar();
/// Always draws. The stream must outlive the bar.
[[nodiscard]] ONEPASS_API std::function<void(const Progress&)> progress_bar(std::ostream& out);

namespace detail::inline data {

struct DatasetAccess;
struct AggregateSpec;
struct Pipeline;
class GroupedDataset;

struct AggregateOptions {
  /// Leaves out NaN and missing times, which otherwise make the result NaN or missing.
  bool skip_missing = false;
};

/// Goes once through a dataset's partitions.
class ONEPASS_API Partitions {
 public:
  class Iterator {
   public:
    using value_type = Table;
    using difference_type = std::ptrdiff_t;

    explicit Iterator(Partitions& all) : all_(&all) {}

    const Table& operator*() const { return all_->current_; }
    const Table* operator->() const { return &all_->current_; }
    Iterator& operator++() {
      all_->advance();
      return *this;
    }
    void operator++(int) { all_->advance(); }
    bool operator==(std::default_sentinel_t) const { return all_->current_.rows() == 0; }

   private:
    Partitions* all_;
  };

  explicit Partitions(const Pipeline& pipeline);
  Partitions(Partitions&&) noexcept;
  Partitions& operator=(Partitions&&) noexcept;
  ~Partitions();

  Iterator begin();
  static std::default_sentinel_t end() { return {}; }

 private:
  class State;
  void advance();

  std::unique_ptr<State> state_;
  Table current_;
};

}  // namespace detail::inline data

/// One number about a dataset, yet to be computed.
class ONEPASS_API Aggregate {
 public:
  /// Makes a traversal for this aggregate alone. The array has no axes.
  [[nodiscard]] Array<> compute() const;

 private:
  friend struct detail::DatasetAccess;
  explicit Aggregate(std::shared_ptr<const detail::AggregateSpec> spec) : spec_(std::move(spec)) {}

  std::shared_ptr<const detail::AggregateSpec> spec_;
};

/// Files, and what to do with their rows. It is a value that is cheap to copy, and holds no rows.
class ONEPASS_API Dataset {
 public:
  /// `f` gets some of the rows, and may give any columns and any number of rows. It runs on the
  /// calling thread, and may see a row more than once. Scans, windows and totals for each row
  /// belong in `with_column`: here they are a `ValueError` once the budget cuts a file.
  [[nodiscard]] Dataset map_partitions(std::function<Table(Table)> f) const;

  /// These columns, in this order. Before any `map_partitions`, the others are not even read.
  [[nodiscard]] Dataset select(const std::vector<std::string>& names) const;
  [[nodiscard]] Dataset select(std::initializer_list<std::string> names) const {
    return select(std::vector(names));
  }

  // These give the rows that the calls of `Table` give, wherever the partitions end.
  [[nodiscard]] Dataset drop(const std::vector<std::string>& names) const;
  [[nodiscard]] Dataset drop(std::initializer_list<std::string> names) const {
    return drop(std::vector(names));
  }
  [[nodiscard]] Dataset rename(const detail::Renaming& changes) const;
  [[nodiscard]] Dataset with_column(std::string_view name, std::string_view formula) const;
  [[nodiscard]] Dataset filter(std::string_view formula) const;
  [[nodiscard]] Dataset head(std::int64_t count = 5) const;
  [[nodiscard]] Dataset tail(std::int64_t count = 5) const;
  [[nodiscard]] Dataset drop_duplicates(const std::vector<std::string>& keys = {},
                                        detail::DuplicatesOptions options = {}) const;
  [[nodiscard]] Dataset drop_duplicates(std::initializer_list<std::string> keys,
                                        detail::DuplicatesOptions options = {}) const {
    return drop_duplicates(std::vector(keys), options);
  }
  [[nodiscard]] Dataset sort_by(std::string_view name,
                                const detail::SortOptions& options = {}) const {
    return sort_by(std::vector{std::string(name)}, options);
  }
  [[nodiscard]] Dataset sort_by(const std::vector<std::string>& names,
                                const detail::SortOptions& options = {}) const;
  [[nodiscard]] Dataset sort_by(std::initializer_list<std::string> names,
                                const detail::SortOptions& options = {}) const {
    return sort_by(std::vector(names), options);
  }
  [[nodiscard]] Dataset join(const Table& right, const std::vector<std::string>& keys,
                             const detail::JoinOptions& options = {}) const;
  [[nodiscard]] Dataset join(const Table& right, std::initializer_list<std::string> keys,
                             const detail::JoinOptions& options = {}) const {
    return join(right, std::vector(keys), options);
  }
  [[nodiscard]] detail::GroupedDataset group_by(const std::vector<std::string>& keys) const;
  [[nodiscard]] detail::GroupedDataset group_by(std::initializer_list<std::string> keys) const;
  [[nodiscard]] detail::GroupedDataset group_by(std::string_view key) const;
  // These two read the files at once.
  [[nodiscard]] Table aggregate(const detail::NamedFormulas& formulas) const;
  [[nodiscard]] Table describe() const;

  /// The memory that a traversal may hold at once, in each process. Unless set, it is 1 GiB or half
  /// the process's memory, whichever is less.
  [[nodiscard]] Dataset with_memory_budget(std::int64_t bytes) const;
  /// `report` runs on the calling thread, and may stop the traversal by throwing.
  [[nodiscard]] Dataset with_progress(std::function<void(const Progress&)> report) const;
  /// The same dataset, with its partitions and results on `target`.
  [[nodiscard]] Dataset to(Target target) const;

  // These have the types and values that the functions of the same names give on a whole column,
  // except that `min` and `max` skip a missing time or duration only with `skip_missing`.
  [[nodiscard]] Aggregate sum(std::string_view column, detail::AggregateOptions options = {}) const;
  [[nodiscard]] Aggregate min(std::string_view column, detail::AggregateOptions options = {}) const;
  [[nodiscard]] Aggregate max(std::string_view column, detail::AggregateOptions options = {}) const;
  [[nodiscard]] Aggregate mean(std::string_view column,
                               detail::AggregateOptions options = {}) const;
  /// The number of rows.
  [[nodiscard]] Aggregate count() const;
  /// The number of cells that are not NaN, a missing time or an empty text.
  [[nodiscard]] Aggregate count(std::string_view column) const;

  /// After `map_partitions`, this has to compute a partition.
  [[nodiscard]] std::vector<std::string> names() const;
  /// All rows. They come on top of the memory budget.
  [[nodiscard]] Table collect() const;
  /// For `for (const Table& part : dataset.partitions())`. Empty ones are left out.
  [[nodiscard]] detail::Partitions partitions() const;

 private:
  friend struct detail::DatasetAccess;
  explicit Dataset(std::shared_ptr<const detail::Pipeline> pipeline)
      : pipeline_(std::move(pipeline)) {}

  std::shared_ptr<const detail::Pipeline> pipeline_;
};

namespace detail::inline data {

/// A dataset and the keys of its groups. The calls are those of a table's groups.
class ONEPASS_API GroupedDataset {
 public:
  GroupedDataset(Dataset dataset, std::vector<std::string> keys)
      : dataset_(std::move(dataset)), keys_(std::move(keys)) {}

  /// Reads the files at once. The result comes on top of the memory budget.
  [[nodiscard]] Table aggregate(const NamedFormulas& formulas) const;
  [[nodiscard]] Dataset with_column(std::string_view name, std::string_view formula) const;
  [[nodiscard]] Dataset filter(std::string_view formula) const;

 private:
  Dataset dataset_;
  std::vector<std::string> keys_;
};

}  // namespace detail::inline data

/// The rows of each dataset in turn, as for tables. The result has the settings of the first.
[[nodiscard]] ONEPASS_API Dataset concatenate(const std::vector<Dataset>& datasets);

// Each takes a path, a pattern such as "logs/*.csv", or a list of those, and reads only the files'
// column names. A pattern's files come in natural order: 2.csv before 10.csv.
[[nodiscard]] ONEPASS_API Dataset scan_csv(const std::vector<std::string>& paths,
                                           const CsvOptions& options = {});
[[nodiscard]] inline Dataset scan_csv(const std::string& path, const CsvOptions& options = {}) {
  return scan_csv(std::vector{path}, options);
}
[[nodiscard]] inline Dataset scan_csv(std::initializer_list<std::string> paths,
                                      const CsvOptions& options = {}) {
  return scan_csv(std::vector(paths), options);
}

[[nodiscard]] ONEPASS_API Dataset scan_hdf5(const std::vector<std::string>& paths,
                                            const Hdf5Options& options = {});
[[nodiscard]] inline Dataset scan_hdf5(const std::string& path, const Hdf5Options& options = {}) {
  return scan_hdf5(std::vector{path}, options);
}
[[nodiscard]] inline Dataset scan_hdf5(std::initializer_list<std::string> paths,
                                       const Hdf5Options& options = {}) {
  return scan_hdf5(std::vector(paths), options);
}

// These write one file, partition by partition. The file gets its name only when it is complete.
ONEPASS_API void write_csv(const std::string& path, const Dataset& dataset,
                           const CsvWriteOptions& options = {});
ONEPASS_API void write_hdf5(const std::string& path, const Dataset& dataset,
                            const Hdf5WriteOptions& options = {});

/// Computes the aggregates. Those that stem from one scan share one traversal of its files.
[[nodiscard]] ONEPASS_API std::vector<Array<>> compute(const std::vector<Aggregate>& aggregates);

template <std::same_as<Aggregate>... More>
[[nodiscard]] std::array<Array<>, 1 + sizeof...(More)> compute(const Aggregate& first,
                                                               const More&... more) {
  std::array<Array<>, 1 + sizeof...(More)> results;
  auto result = results.begin();
  for (Array<>& each : compute(std::vector<Aggregate>{first, more...})) *result++ = std::move(each);
  return results;
}

}  // namespace onepass
