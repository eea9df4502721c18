#include <algorithm>
#include <atomic>
#include <numeric>
#include <utility>

#include "ir/strict_floats.hpp"
#include "runtime/cpu/threads.hpp"
#include "runtime/host_memory.hpp"
#include "runtime/io/csv/boundaries.hpp"
#include "runtime/io/csv/csv.hpp"
#include "runtime/io/csv/encoding.hpp"
#include "runtime/io/csv/text_piece.hpp"
#include "runtime/io/csv/value_piece.hpp"
#include "runtime/nearest.hpp"
#include "runtime/profile/timed.hpp"

namespace onepass::detail {
namespace csv {
namespace {

constexpr double cycles_per_byte = 4;

struct ColumnPlan {
  std::size_t index;
  std::optional<ColumnType> fixed;
  std::optional<ColumnType> preferred;
};

/// About what a core's cache holds, but enough rows to pay for starting each column.
std::int64_t usual_chunk_bytes(const Layout& layout) {
  return std::clamp<std::int64_t>(static_cast<std::int64_t>(128 * layout.row_bytes), 256 << 10,
                                  4 << 20);
}

/// All the threads together hold no more than one in so many bytes of a part.
constexpr int least_chunks_per_thread = 4;

class PartReader {
 public:
  PartReader(const Context& context, std::span<const ColumnPlan> plans,
             std::vector<std::int64_t> starts, int threads)
      : context_(context),
        plans_(plans),
        starts_(std::move(starts)),
        workers_(threads),
        rows_(starts_.size()),
        columns_(plans.size()) {
    for (std::size_t i = 0; i < plans.size(); ++i) {
      columns_[i].values.resize(chunks());
      columns_[i].is_text = (plans[i].fixed ? plans[i].fixed : plans[i].preferred) == text_type;
      columns_[i].texts.resize(chunks());
    }
  }

  HostColumns read() {
    for_each_chunk([&](std::size_t chunk, Worker& worker) { read_chunk(chunk, worker); });
    std::partial_sum(rows_.begin(), rows_.end(), rows_.begin());

    HostColumns result{rows_.back()};
    for (std::size_t i = 0; i < plans_.size(); ++i) {
      const ColumnType type = type_of(i);
      columns_[i].is_text = type == text_type;
      result.columns.push_back({context_.layout.names[plans_[i].index], type,
                                allocate_host(result.rows * size_of(type.type))});
    }
    for_each_chunk([&](std::size_t chunk, Worker& worker) { finish_chunk(chunk, worker, result); });
    for (std::size_t i = 0; i < plans_.size(); ++i) {
      HostColumn& column = result.columns[i];
      if (!columns_[i].is_text) continue;
      column.texts = join_texts(columns_[i].texts, static_cast<std::int32_t*>(column.memory->data),
                                static_cast<int>(workers_.size()));
    }
    return result;
  }

 private:
  struct alignas(cache_line) Worker {
    Chunk chunk;
    /// For each column.
    std::vector<TextReader> texts;
    Arena arena;
  };

  struct Pieces {
    bool is_text = false;
    std::vector<ValuePiece> values;
    std::vector<TextPiece> texts;
  };

  [[nodiscard]] std::size_t chunks() const { return starts_.size() - 1; }

  /// Of several failures, it throws the first in the file.
  void for_each_chunk(const std::function<void(std::size_t, Worker&)>& task) {
    std::vector<std::exception_ptr> failures(chunks());
    std::atomic<std::int64_t> failed = INT64_MAX;
    parallel_for(std::ssize(failures), static_cast<int>(workers_.size()),
                 [&](std::int64_t chunk, std::int64_t end, int worker) {
                   for (; chunk < end && chunk < failed; ++chunk) {
                     try {
                       task(chunk, workers_[worker]);
                     } catch (...) {
                       failures[chunk] = std::current_exception();
                       failed = chunk;
                     }
                   }
                 });
    for (Worker& worker : workers_) worker.texts.clear();
    for (const std::exception_ptr& failure : failures) {
      if (failure) std::rethrow_exception(failure);
    }
  }

  void read_text(std::size_t chunk, std::size_t column, Worker& worker) {
    worker.texts.resize(plans_.size());
    columns_[column].texts[chunk] = worker.texts[column].read(context_, worker.chunk, chunk,
                                                              plans_[column].index, worker.arena);
  }

  void read_chunk(std::size_t chunk, Worker& worker) {
    worker.chunk.load(context_, starts_[chunk], starts_[chunk + 1]);
    rows_[chunk + 1] = static_cast<std::int64_t>(worker.chunk.rows());
    for (std::size_t i = 0; i < plans_.size(); ++i) {
      Pieces& column = columns_[i];
      ValuePiece& piece = column.values[chunk];
      const ColumnPlan& plan = plans_[i];
      if (!column.is_text)
        piece = read_values(context_, worker.chunk, plan.index, plan.fixed, worker.arena);
      if (column.is_text || piece.contents.has(Contents::text)) read_text(chunk, i, worker);
    }
  }

  [[nodiscard]] ColumnType type_of(std::size_t column) const {
    const ColumnPlan& plan = plans_[column];
    if (plan.fixed) return *plan.fixed;
    Contents all;
    for (const ValuePiece& piece : columns_[column].values) all.add(piece.contents);
    return plan.preferred && all.fits(*plan.preferred) ? *plan.preferred : all.final_type();
  }

  /// Values in a column that has turned out to be text are read again, to keep their spelling.
  void finish_chunk(std::size_t chunk, Worker& worker, const HostColumns& result) {
    bool is_loaded = false;
    for (std::size_t i = 0; i < plans_.size(); ++i) {
      const ValuePiece& piece = columns_[i].values[chunk];
      const HostColumn& column = result.columns[i];
      if (piece.values.empty()) continue;
      if (columns_[i].is_text) {
        if (!std::exchange(is_loaded, true))
          worker.chunk.load(context_, starts_[chunk], starts_[chunk + 1]);
        if (worker.chunk.rows() != piece.values.size())
          raise<IoError>("cannot read {}: it is being changed", context_.file.source().name());
        read_text(chunk, i, worker);
      } else {
        copy_values(
            piece, column.type,
            static_cast<char*>(column.memory->data) + rows_[chunk] * size_of(column.type.type));
      }
    }
  }

  const Context& context_;
  std::span<const ColumnPlan> plans_;
  std::vector<std::int64_t> starts_;
  std::vector<Worker> workers_;
  /// Before each chunk, once all are read.
  std::vector<std::int64_t> rows_;
  std::vector<Pieces> columns_;
};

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

class CsvFile final : public TableFile {
 public:
  CsvFile(const std::filesystem::path& path, CsvOptions options)
      : options_(std::move(options)), source_(path, options_.encoding) {
    const OpenSource file(source_);
    try {
      layout_ = find_layout(file, options_);
    } catch (const Mistake& mistake) {
      report(file, mistake);
    }
    by_name_.resize(layout_.names.size());
    std::iota(by_name_.begin(), by_name_.end(), 0);
    std::ranges::sort(by_name_, {}, [&](std::size_t i) -> auto& { return layout_.names[i]; });
    for (const std::string& name : options_.columns) index_of(name);
    for (const CsvType& fixed : options_.types) index_of(fixed.column);
  }

  [[nodiscard]] std::vector<std::string> names() const override {
    return options_.columns.empty() ? layout_.names : options_.columns;
  }

  [[nodiscard]] std::vector<FilePart> parts(std::span<const WantedColumn> columns,
                                            std::int64_t memory) const override {
    const Timed timed(Activity::parsing, "cut CSV");
    const OpenSource file(source_);
    try {
      const std::vector<std::int64_t> starts =
          row_starts({file, layout_.delimiter, layout_.begin, layout_.end},
                     part_bytes(plan(columns), static_cast<double>(memory)), Certainty::high);
      std::vector<FilePart> parts(starts.size() - 1);
      for (std::size_t i = 0; i < parts.size(); ++i)
        parts[i] = {starts[i], starts[i + 1], starts[i + 1] - starts[i]};
      return parts;
    } catch (const Mistake& mistake) {
      report(file, mistake);
    }
  }

  [[nodiscard]] HostColumns read(const FilePart& part,
                                 std::span<const WantedColumn> columns) const override {
    const StrictFloats strict;
    const Timed timed(Activity::parsing, "parse CSV", {}, part.bytes);
    const std::vector<ColumnPlan> plans = plan(columns);
    const OpenSource file(source_);
    const Context context{file, layout_, options_, conventions_};
    const std::int64_t bytes = part.end - part.begin;
    const int threads = threads_for(cycles_per_byte * static_cast<double>(bytes));
    const std::int64_t step = std::clamp<std::int64_t>(bytes / least_chunks_per_thread / threads,
                                                       16 << 10, usual_chunk_bytes(layout_));
    const RowRange rows{file, layout_.delimiter, part.begin, part.end};
    try {
      try {
        return PartReader(context, plans, row_starts(rows, step, Certainty::guess), threads).read();
      } catch (const Mistake&) {
        // It may be the guess that was wrong, and not the file.
        return PartReader(context, plans, row_starts(rows, step, Certainty::full), threads).read();
      }
    } catch (const Mistake& mistake) {
      report(file, mistake);
    }
  }

 private:
  [[noreturn]] void report(const OpenSource& file, const Mistake& mistake) const {
    const std::string message =
        fmt::format("{}, line {}, column {}{}: {}", source_.name(), file.line_at(mistake.offset),
                    mistake.column + 1,
                    mistake.column < layout_.names.size()
                        ? fmt::format(" (\"{}\")", shown_name(layout_.names[mistake.column]))
                        : "",
                    mistake.what());
    if (dynamic_cast<const OverLimit*>(&mistake) != nullptr) throw LimitError(message);
    throw IoError(message);
  }

  std::size_t index_of(const std::string& name) const {
    const auto found = std::ranges::lower_bound(
        by_name_, name, {}, [&](std::size_t i) -> auto& { return layout_.names[i]; });
    if (found == by_name_.end() || layout_.names[*found] != name)
      raise<KeyError>(R"({}: there is no column "{}"; the nearest is "{}")", source_.name(), name,
                      shown_name(nearest(name, layout_.names)));
    return *found;
  }

  [[nodiscard]] std::vector<ColumnPlan> plan(std::span<const WantedColumn> columns) const {
    std::vector<std::optional<ColumnType>> fixed(layout_.names.size());
    for (const CsvType& given : options_.types) {
      fixed[index_of(given.column)] = given.kind == ColumnKind::text ? text_type
                                      : given.kind == ColumnKind::time
                                          ? time_type
                                          : ColumnType{given.kind, given.type};
    }
    std::vector<ColumnPlan> plans;
    for (const WantedColumn& column : columns) {
      const std::size_t index = index_of(column.name);
      plans.push_back({index, fixed[index], column.type});
    }
    return plans;
  }

  /// How much of the file can be read in so much memory, if it goes on as it starts.
  [[nodiscard]] std::int64_t part_bytes(std::span<const ColumnPlan> plans, double memory) const {
    // A value is in its piece and in the result. A text may be unlike all others, and then it is
    // also in the tables that find that out.
    double per_row = 0;
    for (const ColumnPlan& plan : plans) {
      const double text = layout_.text_bytes[plan.index];
      const bool is_text = text > 0 || plan.fixed == text_type || plan.preferred == text_type;
      per_row += is_text ? 144 + 2 * std::max(text, 8.0) : 17;
    }
    const double kept = per_row / layout_.row_bytes;
    const double working =
        1.25 + (8.0 * static_cast<double>(layout_.names.size()) + 16) / layout_.row_bytes;
    const double bytes = memory / (kept + working / least_chunks_per_thread);
    // The last part may be an eighth longer.
    return static_cast<std::int64_t>(std::clamp(bytes * 8 / 9, 1.0, 1e18));
  }

  CsvOptions options_;
  Source source_;
  Layout layout_;
  std::vector<std::size_t> by_name_;
  mutable Conventions conventions_{layout_, options_};
};

}  // namespace
}  // namespace csv

std::shared_ptr<const TableFile> open_csv(const std::filesystem::path& path,
                                          const CsvOptions& options) {
  const StrictFloats strict;
  const Timed timed(Activity::parsing, "open CSV");
  csv::check(options);
  return std::make_shared<csv::CsvFile>(path, options);
}

}  // namespace onepass::detail
