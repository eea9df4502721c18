#include "data/dataset/run.hpp"

#include <algorithm>
#include <cmath>

#include "data/dataset/cut_check.hpp"
#include "data/dataset/same_columns.hpp"
#include "data/dataset/steps.hpp"
#include "data/dataset/traversal.hpp"

// NOLINTBEGIN(performance-unnecessary-value-param): a coroutine keeps its parameters.
namespace onepass::detail::inline data::datasets {
namespace {

/// Notes whether the ranks have told each other of a failure.
class WatchedCluster final : public Cluster {
 public:
  explicit WatchedCluster(std::shared_ptr<Cluster> cluster) : cluster_(std::move(cluster)) {}

  [[nodiscard]] int rank() const override { return cluster_->rank(); }
  [[nodiscard]] int size() const override { return cluster_->size(); }
  std::vector<std::string> all_gather(std::string bytes) override {
    // If the cluster itself fails, there is nobody left to tell.
    has_shared_failure = true;
    std::vector<std::string> all = cluster_->all_gather(std::move(bytes));
    has_shared_failure = std::ranges::any_of(all, Ranks::tells_of_failure);
    return all;
  }

  bool has_shared_failure = false;

 private:
  std::shared_ptr<Cluster> cluster_;
};

void perform_once(Pipeline settings, bool resolves_types, FunctionRef<void(Run&)> work) {
  std::shared_ptr<WatchedCluster> watched;
  if (settings.cluster != nullptr)
    settings.cluster = watched = std::make_shared<WatchedCluster>(settings.cluster);
  Run run(std::move(settings), resolves_types);
  try {
    work(run);
  } catch (const TypesWidened&) {
    throw;
  } catch (...) {
    if (watched != nullptr && watched->has_shared_failure) throw;
    // The other ranks wait in some collective operation, where the barrier tells them.
    run.ranks().attempt([] { throw; });
  }
  run.ranks().barrier();
}

/// Cuts the tables so that the steps' results for each take about `bytes` at most.
Stream cut_for_steps(Stream rows, Pipeline pipeline, std::int64_t bytes) {
  double growth = 0;
  while (const std::optional<Table> part = rows.next()) {
    if (growth == 0 && part->rows() > 0) {
      pipeline.inputs = std::make_shared<const std::vector<std::string>>(part->names());
      growth = std::max(growth_of({&pipeline, 1}, *part), 1.0);
    }
    const std::int64_t most =
        growth > 1 ? rows_within(*part, std::llround(static_cast<double>(bytes) / growth))
                   : std::max<std::int64_t>(part->rows(), 1);
    for (std::int64_t begin = 0; begin == 0 || begin < part->rows(); begin += most) {
      Table piece = rows_between(*part, begin, std::min(begin + most, part->rows()));
      co_yield piece;
    }
  }
}

/// The same pipeline, with a stage that ends at the user's last function. What that gives may
/// depend on the cuts, which must therefore not depend on the steps that one pass or another adds.
Pipeline with_fixed_cuts(const Pipeline& pipeline) {
  Pipeline head = pipeline;
  while (!head.last->is_opaque) head.last = std::shared_ptr(head.last->before);
  if (head.last == pipeline.last) return pipeline;
  head.names = nullptr;
  Pipeline rest = pipeline.staged([head](Run& run, const Needed&) { return run.rows(head, {}); });
  const std::vector<const Step*> steps = steps_of(pipeline);
  for (const Step* step : std::span(steps).subspan(steps_of(head).size())) rest = rest.then(*step);
  return rest;
}

}  // namespace

Run::Run(Pipeline settings, bool resolves_types)
    : settings_(std::move(settings)),
      resolves_types_(resolves_types),
      pool_limit_(piece_bytes()),
      ranks_(settings_.cluster) {}

Stream Run::from_files(Pipeline pipeline) {
  // The stages get the rest.
  pipeline.memory_budget = settings_.memory_budget / 2;
  pipeline.target = settings_.target;
  pipeline.report = settings_.report;
  pipeline.cluster = settings_.cluster;
  std::vector<Pipeline> one(1, pipeline);
  Traversal traversal(std::move(one), Traversal::Purpose::rows, "rows");
  if (resolves_types_) traversal.resolve_types();
  Stream all = traversal.stream();
  while (std::optional<Table> part = all.next()) co_yield *part;
}

Stream Run::from_stage(Pipeline pipeline, Needed needed) {
  const std::vector<const Step*> steps = steps_of(pipeline);
  Stream all = cut_for_steps((*pipeline.stage)(*this, pipeline.needed_for(needed)), pipeline,
                             3 * piece_bytes());
  const bool checks_cuts = has_opaque_step(pipeline);
  Table model, sample;
  bool has_rows = false;
  for (int count = 0; std::optional<Table> part = all.next();) {
    if (TableAccess::names(model).empty()) model = without_rows(*part);
    if (part->rows() == 0) continue;
    // The first rows are tried once it is clear that there is a cut.
    if (checks_cuts && count == 0) sample = detached(part->head(cut_check_rows));
    if (checks_cuts && count == 1) check_cuts(pipeline, std::exchange(sample, {}));
    count = std::min(count + 1, 2);
    for (const Step* step : steps) {
      if (part->rows() > 0) *part = step->function(std::move(*part));
    }
    if (part->rows() == 0) continue;
    has_rows = true;
    eval(*part);
    co_yield *part;
  }
  if (has_rows) co_return;
  for (const Step* step : steps) model = step->function(std::move(model));
  co_yield model;
}

Stream Run::rows(Pipeline pipeline, Needed needed) {
  // Where the names are not known, all columns stay, so that an error can suggest the nearest.
  if (needed && pipeline.names != nullptr && !pipeline.is_plain()) {
    Step narrowing;
    narrowing.function = [names = *needed](const Table& table) { return only(table, names); };
    narrowing.needs = std::identity();
    pipeline = pipeline.then(std::move(narrowing));
  }
  // Without a stage there is only one pass, and the ranks divide up all its steps.
  if (settings_.stage != nullptr && has_opaque_step(pipeline)) pipeline = with_fixed_cuts(pipeline);
  Stream all = pipeline.stage != nullptr ? from_stage(pipeline, needed)
                                         : from_files(pipeline.narrowed(needed));
  return mapped(std::move(all), [columns = SameColumns()](const Table& part) mutable {
    return columns.conform(part);
  });
}

std::shared_ptr<const Spill> Run::remembered(const std::shared_ptr<const void>& key,
                                             FunctionRef<Stream()> make) {
  if (const auto found = remembered_.find(key); found != remembered_.end()) return found->second;
  // No stage can ask again for a key that only this map holds.
  std::erase_if(remembered_, [](const auto& entry) { return entry.first.use_count() == 1; });
  const auto spill = std::make_shared<Spill>(target(), piece_bytes() / 4);
  Stream made = make();
  while (const std::optional<Table> part = made.next()) spill->add(*part);
  return remembered_[key] = spill;
}

void perform(const Pipeline& settings, bool resolves_types, FunctionRef<void(Run&)> work) {
  try {
    return perform_once(settings, resolves_types, work);
  } catch (const TypesWidened&) {  // NOLINT(bugprone-empty-catch): it starts again below.
  } catch (const TypeError&) {
    // The work may be valid for the wider types that later rows bring.
    if (resolves_types) throw;
  }
  perform_once(settings, true, work);
}

Stream just(Table table) { co_yield table; }

Table collected(Stream rows) {
  std::vector<Table> parts;
  while (std::optional<Table> part = rows.next()) parts.push_back(std::move(*part));
  return concatenate_rows(parts);
}

Stream mapped(Stream rows, std::function<Table(const Table&)> change) {
  while (std::optional<Table> part = rows.next()) {
    *part = change(*part);
    co_yield *part;
  }
}

}  // namespace onepass::detail::inline data::datasets
// NOLINTEND(performance-unnecessary-value-param)
