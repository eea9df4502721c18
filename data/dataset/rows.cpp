// A dataset's rows: collected or written.
#include <onepass/eval.hpp>

#include "data/dataset/any_format.hpp"
#include "data/dataset/run.hpp"
#include "data/dataset/same_columns.hpp"
#include "data/dataset/traversal.hpp"
#include "data/formats/csv/csv.hpp"
#include "data/formats/hdf5/hdf5.hpp"
#include "data/table/columns.hpp"
#include "runtime/support/new_file.hpp"

namespace onepass {
namespace {

using detail::DatasetAccess;
using detail::Pipeline;
using namespace detail::datasets;

struct Receiver {
  bool is_on_all_ranks;
  std::function<void()> start;
  /// Called at least once, and without rows only if there are none at all.
  std::function<void(const Table&)> append;
  std::function<void()> finish;
  /// Whether this rank's rows cannot be taken back, so that there must be no second `start`.
  bool starts_once = false;
};

/// Delivers all rows, in order, to a receiver on every rank or only on rank 0.
class Delivery final : public Consumer {
 public:
  Delivery(const Pipeline& pipeline, std::string_view title, Receiver receiver)
      : traversal({pipeline.narrowed({})}, Traversal::Purpose::rows, title),
        ranks_(traversal.ranks()),
        target_(pipeline.target),
        receiver_(std::move(receiver)) {}

  void run() {
    traversal.run(*this);
    on_receivers([&] {
      if (!columns_.has_seen_any()) receiver_.append(traversal.compute_first_partition(0));
      receiver_.finish();
    });
    ranks_.barrier();
  }

  Traversal traversal;

 private:
  void on_receivers(const std::function<void()>& work) {
    if (receiver_.is_on_all_ranks || ranks_.rank == 0) ranks_.attempt(work);
  }

  void start() override {
    waiting_.clear();
    columns_ = {};
    on_receivers(receiver_.start);
  }

  void take(std::size_t partition, std::span<const Table> results) override {
    if (results[0].rows() == 0) return;
    eval(results[0]);
    waiting_[partition] = results[0];
  }

  void merge(std::size_t partition, int owner) override {
    const Table table =
        ranks_.send_table(owner, waiting_[partition], receiver_.is_on_all_ranks, target_);
    waiting_.erase(partition);
    if (table.rows() > 0) on_receivers([&] { receiver_.append(columns_.conform(table)); });
  }

  Ranks& ranks_;
  Target target_;
  Receiver receiver_;
  SameColumns columns_;
  std::map<std::size_t, Table> waiting_;
};

void deliver(const Pipeline& pipeline, std::string_view title, const Receiver& receiver) {
  const auto starts_once = [&](Ranks& ranks) {
    return !ranks.broadcast(0, [&] { return receiver.starts_once ? "yes" : ""; }).empty();
  };
  if (pipeline.stage == nullptr) {
    Delivery delivery(pipeline, title, receiver);
    if (starts_once(delivery.traversal.ranks())) delivery.traversal.resolve_types();
    return delivery.run();
  }
  Ranks ranks(pipeline.cluster);
  perform(pipeline, starts_once(ranks), [&](Run& run) {
    const bool receives = receiver.is_on_all_ranks || run.ranks().rank == 0;
    if (receives) receiver.start();
    Stream rows = run.rows(pipeline, {});
    while (const std::optional<Table> part = rows.next()) {
      if (receives) receiver.append(*part);
    }
    run.ranks().barrier();
    if (receives) receiver.finish();
  });
}

}  // namespace

void detail::write_file(const std::string& path, const Dataset& dataset, std::string_view title,
                        const std::function<std::unique_ptr<detail::TableWriter>()>& open) {
  std::unique_ptr<detail::TableWriter> writer;
  deliver(DatasetAccess::pipeline(dataset), title,
          {.is_on_all_ranks = false,
           .start =
               [&] {
                 writer.reset();
                 writer = open();
               },
           .append = [&](const Table& rows) { writer->append(detail::host_columns(rows)); },
           .finish = [&] { writer->commit(); },
           .starts_once = detail::NewFile::is_stream(path)});
}

Table Dataset::collect() const {
  std::vector<Table> parts;
  Table all;
  deliver(DatasetAccess::pipeline(*this), "collect",
          {.is_on_all_ranks = true,
           .start = [&] { parts.clear(); },
           .append = [&](const Table& rows) { parts.push_back(rows); },
           .finish = [&] { all = detail::concatenate_rows(parts); }});
  return all;
}

std::vector<std::string> Dataset::names() const {
  Pipeline alone = DatasetAccess::pipeline(*this);
  if (alone.names != nullptr) return *alone.names;
  alone.cluster = nullptr;
  alone.report = nullptr;
  struct Found {
    std::vector<std::string> names;
  };
  try {
    deliver(alone, "names",
            {true, [] {}, [](const Table& rows) { throw Found{rows.names()}; }, [] {}});
  } catch (Found& found) {
    return std::move(found.names);
  }
  detail::internal_error("a traversal delivered no table");
}

void write_csv(const std::string& path, const Dataset& dataset, const CsvWriteOptions& options) {
  detail::write_file(path, dataset, "write_csv", [&] { return detail::csv_writer(path, options); });
}

void write_hdf5(const std::string& path, const Dataset& dataset, const Hdf5WriteOptions& options) {
  detail::write_file(path, dataset, "write_hdf5",
                     [&] { return detail::hdf5_writer(path, options); });
}

}  // namespace onepass
