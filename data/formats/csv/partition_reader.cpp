#include "data/formats/csv/partition_reader.hpp"

#include <algorithm>
#include <atomic>
#include <functional>
#include <numeric>
#include <utility>

#include "data/formats/csv/boundaries.hpp"
#include "data/formats/csv/text_column.hpp"
#include "data/formats/csv/value_column.hpp"
#include "runtime/device/host_memory.hpp"
#include "runtime/support/threads.hpp"

namespace onepass::detail::inline data::csv {
namespace {

constexpr double cycles_per_byte = 4;

/// About what a core's cache holds, but enough rows to pay for starting each column.
std::int64_t usual_chunk_bytes(const Layout& layout) {
  return std::clamp<std::int64_t>(static_cast<std::int64_t>(128 * layout.row_bytes), 256 << 10,
                                  4 << 20);
}

ColumnType type_for(const ColumnPlan& plan, Contents contents) {
  if (plan.fixed) return *plan.fixed;
  return plan.preferred && contents.fits(*plan.preferred) ? *plan.preferred : contents.type();
}

class PartitionReader {
 public:
  PartitionReader(const Context& context, std::span<const ColumnPlan> plans,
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
      const ColumnPlan& plan = plans_[i];
      const Contents contents = contents_of(i);
      const bool is_blank = !plan.fixed && !plan.preferred && contents.is_blank();
      const ColumnType type = is_blank ? text_type : type_for(plan, contents);
      columns_[i].is_text = type == text_type;
      result.columns.push_back({.name = context_.layout.names[plan.index],
                                .type = type,
                                .memory = allocate_host(result.rows * size_of(type.type)),
                                .is_blank = is_blank});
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
    /// One reader for each column.
    std::vector<TextReader> texts;
    Arena arena;
  };

  /// One column, with an entry for each chunk in both lists.
  struct ParsedColumn {
    bool is_text = false;
    std::vector<ParsedValues> values;
    std::vector<CodedTexts> texts;
  };

  [[nodiscard]] std::size_t chunks() const { return starts_.size() - 1; }

  /// Runs `task` on all chunks in parallel. Of several failures, throws the first in the file.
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
      ParsedColumn& column = columns_[i];
      ParsedValues& parsed = column.values[chunk];
      const ColumnPlan& plan = plans_[i];
      if (!column.is_text)
        parsed = read_values(context_, worker.chunk, plan.index, plan.fixed, worker.arena);
      if (column.is_text || parsed.contents.has(Contents::text)) read_text(chunk, i, worker);
    }
  }

  [[nodiscard]] Contents contents_of(std::size_t column) const {
    Contents all;
    for (const ParsedValues& parsed : columns_[column].values) all.add(parsed.contents);
    return all;
  }

  /// Copies the chunk's values into the result. Values in a column that has turned out to be text
  /// are read again instead, to keep their spelling.
  void finish_chunk(std::size_t chunk, Worker& worker, const HostColumns& result) {
    bool is_loaded = false;
    for (std::size_t i = 0; i < plans_.size(); ++i) {
      const ParsedValues& parsed = columns_[i].values[chunk];
      const HostColumn& column = result.columns[i];
      if (parsed.values.empty()) continue;
      if (columns_[i].is_text) {
        if (!std::exchange(is_loaded, true))
          worker.chunk.load(context_, starts_[chunk], starts_[chunk + 1]);
        if (worker.chunk.rows() != parsed.values.size())
          raise<IoError>("cannot read {}: it is being changed", context_.file.source().name());
        read_text(chunk, i, worker);
      } else {
        copy_values(
            parsed, column.type,
            static_cast<char*>(column.memory->data) + rows_[chunk] * size_of(column.type.type));
      }
    }
  }

  const Context& context_;
  std::span<const ColumnPlan> plans_;
  /// The file offset of each chunk, and then the end.
  std::vector<std::int64_t> starts_;
  std::vector<Worker> workers_;
  /// The number of rows before each chunk, once all chunks are read.
  std::vector<std::int64_t> rows_;
  std::vector<ParsedColumn> columns_;
};

}  // namespace

HostColumns read_partition(const Context& context, const FilePartition& partition,
                           std::span<const ColumnPlan> plans) {
  const std::int64_t bytes = partition.end - partition.begin;
  const int threads = threads_for(cycles_per_byte * static_cast<double>(bytes));
  const std::int64_t step = std::clamp<std::int64_t>(bytes / least_chunks_per_thread / threads,
                                                     16 << 10, usual_chunk_bytes(context.layout));
  const RowRange rows{context.file, context.layout.delimiter, partition.begin, partition.end};
  try {
    return PartitionReader(context, plans, row_starts(rows, step, Certainty::guess), threads)
        .read();
  } catch (const ParseError&) {
    // The guessed row starts may have been wrong, and not the file.
    return PartitionReader(context, plans, row_starts(rows, step, Certainty::full), threads).read();
  }
}

}  // namespace onepass::detail::inline data::csv
