#include "data/dataset/traversal.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "data/dataset/cut_check.hpp"
#include "data/dataset/message.hpp"
#include "data/dataset/steps.hpp"
#include "runtime/profile/timed.hpp"

namespace onepass::detail::inline data::datasets {
namespace {

std::vector<std::string> columns_to_read(std::span<const Pipeline> pipelines) {
  std::set<std::string_view> needed;
  for (const Pipeline& pipeline : pipelines)
    needed.insert(pipeline.inputs->begin(), pipeline.inputs->end());
  std::vector<std::string> columns;
  for (const std::string& name : pipelines[0].source->names) {
    if (needed.contains(name)) columns.push_back(name);
  }
  return columns;
}

}  // namespace

Traversal::Traversal(std::vector<Pipeline> pipelines, Purpose purpose, std::string_view title)
    : pipelines_(std::move(pipelines)),
      settings_(pipelines_[0]),
      pool_limit_(settings_.memory_budget / 2),
      ranks_(settings_.cluster),
      schema_(*settings_.source, columns_to_read(pipelines_)),
      reader_(*settings_.source, schema_, settings_.target) {
  ranks_.attempt([&] {
    settings_.source->require(columns_to_read(pipelines_));
    device_for(settings_.target);
  });
  if (ranks_.size > 1) check_ranks_agree(title);
  schema_.start(ranks_);
  plan(purpose);
}

void Traversal::check_ranks_agree(std::string_view title) {
  const std::vector<std::string> summaries = ranks_.all_gather([&] {
    // Only file names are compared, since each rank may mount the folders in a different place.
    std::string details(title);
    for (const SourceFile& file : settings_.source->files) {
      put_text(details, std::filesystem::path(file.path).filename().string());
      put(details, file.bytes);
    }
    for (const WantedColumn& column : schema_.columns()) put_text(details, column.name);
    return fmt::format("{} of {} columns in {} files with a budget of {} bytes (digest {:x})",
                       title.substr(0, title.find(' ')), schema_.columns().size(),
                       settings_.source->files.size(), settings_.memory_budget,
                       std::hash<std::string>()(details));
  });
  for (int rank = 1; rank < ranks_.size; ++rank) {
    if (summaries[rank] == summaries[0]) continue;
    raise<ValueError>(
        "Dataset: rank 0 asks for {}, but rank {} for {}; all ranks must see the "
        "same files and ask the same of them",
        summaries[0], rank, summaries[rank]);
  }
}

// The budget holds the partition that is being read, the one that is being processed, its results,
// and as much again as those results for the temporaries of computing and writing.
void Traversal::plan(Purpose purpose) {
  // Ignore the types that an earlier traversal has found. They would move the partition boundaries,
  // and so change the rounding.
  std::vector<WantedColumn> columns = schema_.columns();
  if (!settings_.source->states_types) {
    for (WantedColumn& column : columns) column.type.reset();
  }
  const auto cut = [&](double growth) {
    const double memory = static_cast<double>(settings_.memory_budget) / (2 + 2 * growth);
    partitions_ =
        partition_files(*settings_.source, columns,
                        std::max<std::int64_t>(1, static_cast<std::int64_t>(memory)), ranks_);
  };
  const bool has_steps = std::ranges::any_of(
      pipelines_, [](const Pipeline& pipeline) { return pipeline.last != nullptr; });
  reader_.uploads = has_steps || purpose == Purpose::aggregates;
  cut(1);
  if (has_steps) {
    const std::string message = ranks_.broadcast(0, [&] {
      std::string growth;
      put(growth, measure_growth());
      return growth;
    });
    if (const auto growth = MessageReader(message).take<double>(); growth > 1) cut(growth);
    ranks_.broadcast(0, [&] {
      check_functions();
      return std::string();
    });
  }

  // Rows wait in memory for the end of their batch. Aggregates are small, so their batches can be
  // larger, and the ranks synchronise less often.
  assign_owners(partitions_, ranks_.size, purpose == Purpose::rows ? 1 : 8);
  bytes_before_.push_back(0);
  for (std::size_t i = 0; i < partitions_.size(); ++i) {
    bytes_before_.push_back(bytes_before_.back() + partitions_[i].part.bytes);
    if (partitions_[i].owner == ranks_.rank) own_.push_back(i);
  }
}

double Traversal::measure_growth() {
  constexpr std::int64_t surely_small = 1000;
  const auto bytes_of = [](const Partition& each) { return each.part.bytes; };
  const std::int64_t largest = bytes_of(std::ranges::max(partitions_, {}, bytes_of));
  if (largest < settings_.memory_budget / surely_small) return 1;
  for (const Partition& partition : partitions_) {
    std::optional<Table> rows;
    while (!rows) rows = reader_.read(partition, nullptr);
    if (rows->rows() == 0) continue;
    reader_.put_back(partition, *rows);
    return std::ceil(growth_of(pipelines_, *rows));
  }
  return 1;
}

void Traversal::check_functions() {
  if (std::ranges::none_of(pipelines_, has_opaque_step)) return;
  const auto cut = std::ranges::adjacent_find(partitions_, {}, &Partition::file);
  if (cut == partitions_.end()) return;
  std::optional<Table> rows;
  while (!rows) rows = reader_.read(*cut, nullptr);
  reader_.put_back(*cut, *rows);
  for (const Pipeline& pipeline : pipelines_) check_cuts(pipeline, rows->select(*pipeline.inputs));
}

std::optional<Table> Traversal::read(std::size_t own_index) {
  return reader_.read(partitions_[own_[own_index]],
                      own_index + 1 < own_.size() ? &partitions_[own_[own_index + 1]] : nullptr);
}

std::optional<std::vector<Table>> Traversal::compute(std::size_t own_index) {
  const std::optional<Table> rows = read(own_index);
  if (!rows) return std::nullopt;
  return apply_steps(pipelines_, *rows, true);
}

Table Traversal::compute_first_partition(std::size_t pipeline) {
  std::optional<Table> rows;
  while (!rows) rows = reader_.read(partitions_[0], nullptr);
  return apply_steps(std::span(pipelines_).subspan(pipeline, 1), *rows, false)[0];
}

void Traversal::report(std::size_t partitions_done, bool finds_types) const {
  if (!settings_.report || ranks_.rank != 0) return;
  settings_.report({static_cast<std::int64_t>(partitions_done), std::ssize(partitions_),
                    bytes_before_[partitions_done], bytes_before_.back(), finds_types});
}

void Traversal::report_own(std::size_t done, bool finds_types) const {
  report(done < own_.size() ? own_[done] : partitions_.size(), finds_types);
}

// Each rank cycles through its partitions until it has read them all with the same types.
void Traversal::resolve_types() {
  if (schema_.is_final()) return;
  const bool uploads = std::exchange(reader_.uploads, false);
  do {
    ranks_.attempt([&] {
      report_own(0, true);
      for (std::size_t own_index = 0, fitted = 0; fitted < own_.size();) {
        const bool fits = read(own_index).has_value();
        fitted = fits ? fitted + 1 : 0;
        if (fits) own_index = (own_index + 1) % own_.size();
        report_own(fitted, true);
      }
      schema_.forget_widening();
    });
  } while (!schema_.agree(ranks_));
  schema_.finalise();
  reader_.uploads = uploads;
}

std::optional<std::size_t> Traversal::try_once(Consumer& consumer) {
  consumer.start();
  ranks_.attempt([&] { report(0, false); });
  std::size_t own_index = 0;
  for (std::size_t merged = 0; merged < partitions_.size();) {
    std::size_t end = merged + 1;
    while (!partitions_[end - 1].ends_batch) ++end;
    ranks_.attempt([&] {
      for (; own_index < own_.size() && own_[own_index] < end; ++own_index) {
        const std::optional<std::vector<Table>> results = compute(own_index);
        if (!results) return;
        consumer.take(own_[own_index], *results);
      }
    });
    if (!schema_.agree(ranks_)) return end;
    for (; merged < end; ++merged) consumer.merge(merged, partitions_[merged].owner);
    ranks_.attempt([&] { report(merged, false); });
  }
  ranks_.barrier();
  schema_.finalise();
  return std::nullopt;
}

Stream Traversal::stream() {
  ranks_.attempt([&] { report(0, false); });
  bool has_rows = false;
  std::size_t own_index = 0;
  for (std::size_t sent = 0; sent < partitions_.size();) {
    std::size_t end = sent + 1;
    while (!partitions_[end - 1].ends_batch) ++end;
    std::map<std::size_t, Table> waiting;
    ranks_.attempt([&] {
      for (; own_index < own_.size() && own_[own_index] < end; ++own_index) {
        const std::optional<std::vector<Table>> results = compute(own_index);
        if (!results) return;
        if (results->front().rows() > 0) eval(waiting[own_[own_index]] = results->front());
      }
    });
    if (!schema_.agree(ranks_)) {
      resolve_types();
      throw TypesWidened{};
    }
    for (; sent < end; ++sent) {
      Table rows =
          ranks_.send_table(partitions_[sent].owner, waiting[sent], true, settings_.target);
      waiting.erase(sent);
      ranks_.barrier();
      if (rows.rows() == 0) continue;
      has_rows = true;
      co_yield rows;
    }
    ranks_.attempt([&] { report(sent, false); });
  }
  ranks_.barrier();
  schema_.finalise();
  if (has_rows) co_return;
  Table none = compute_first_partition(0);
  co_yield none;
}

void Traversal::run(Consumer& consumer) {
  const Timed timed(Activity::other, "pass over a dataset");
  // A restart is cheap early on. Once restarts have cost a whole traversal, resolve the types
  // first.
  std::size_t wasted = 0;
  while (true) {
    try {
      const std::optional<std::size_t> done = try_once(consumer);
      if (!done) return;
      wasted += *done;
      if (wasted <= partitions_.size()) continue;
    } catch (const TypeError&) {
      // The work may be valid for the wider types that later rows bring.
      if (schema_.is_final()) throw;
    }
    resolve_types();
  }
}

}  // namespace onepass::detail::inline data::datasets
