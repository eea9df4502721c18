// `Aggregate`s, as formulas of reductions. Many share one traversal, and every rank merges their
// states in partition order, which gives the same bits for any number of ranks.
#include <algorithm>
#include <onepass/math.hpp>

#include "data/dataset/queries/summary.hpp"
#include "data/dataset/same_columns.hpp"
#include "data/dataset/steps.hpp"
#include "data/dataset/traversal.hpp"

namespace onepass {

/// What an `Aggregate` computes: one statistic of one column of a pipeline's result.
struct detail::AggregateSpec {
  Pipeline pipeline;
  /// "sum", "min", "max", "mean" or "count".
  std::string_view function;
  /// Nothing for the number of rows.
  std::optional<std::string> column;
  bool skips_missing = false;

  [[nodiscard]] bool picks() const { return function == "min" || function == "max"; }
};

namespace {

using detail::AggregateSpec;
using detail::Column;
using detail::DatasetAccess;
using detail::Pipeline;
using detail::raise;
using detail::TableAccess;
using namespace detail::datasets;

Aggregate make_aggregate(const Dataset& dataset, std::string_view function,
                         std::optional<std::string> column, detail::AggregateOptions options = {}) {
  AggregateSpec spec{DatasetAccess::pipeline(dataset), function, std::move(column),
                     options.skip_missing};
  if (spec.column) spec.pipeline.require(function, *spec.column);
  return DatasetAccess::aggregate(std::make_shared<const AggregateSpec>(std::move(spec)));
}

bool can_share_traversal(const Pipeline& a, const Pipeline& b) {
  return a.source == b.source && a.cluster == b.cluster && a.target == b.target &&
         a.stage == b.stage && (a.stage == nullptr || a.last == b.last);
}

/// The aggregates of one pipeline's result.
class Statistics {
 public:
  explicit Statistics(std::vector<const AggregateSpec*> specs) : specs_(std::move(specs)) {
    for (const AggregateSpec* spec : specs_) {
      if (spec->column) names_.insert(*spec->column);
    }
  }

  [[nodiscard]] const Names& names() const { return names_; }

  /// The columns that the aggregates use.
  [[nodiscard]] Table operands(const Table& rows) const {
    for (const AggregateSpec* spec : specs_) {
      if (spec->column && spec->function != "count") check(*spec, *spec->column, rows);
    }
    return names_.empty() ? only(rows, {}) : rows.select(std::vector(names_.begin(), names_.end()));
  }

  /// The result of spec `i` is the column of that number.
  [[nodiscard]] detail::formula::Aggregation aggregation(const Table& operands) const {
    detail::NamedFormulas formulas{{"rows", "count()"}};
    for (std::size_t i = 0; i < specs_.size(); ++i) {
      const AggregateSpec& spec = *specs_[i];
      const std::string column = spec.column ? in_backquotes(*spec.column) : "";
      formulas.emplace_back(
          std::to_string(i),
          fmt::format("{}{}({})", spec.skips_missing ? "nan" : "", spec.function, column));
      // A formula's minimum always skips missing times, so they are counted.
      if (spec.column && spec.picks() && !spec.skips_missing &&
          may_hold_missing_time(TableAccess::find(operands, *spec.column).tag()))
        formulas.emplace_back(fmt::format("present {}", i), fmt::format("count({})", column));
    }
    return {{}, formulas};
  }

  /// `model` has the operands' columns.
  [[nodiscard]] std::vector<Array<>> results(MergedStates& states, const Table& model) const {
    for (const AggregateSpec* spec : specs_) {
      if (!states.is_empty() || !spec->picks()) continue;
      raise<ShapeError>(R"(Dataset::{}: column "{}" has no rows; check count() first)",
                        spec->function, spec->column.value_or(""));
    }
    const Table totals = states.finish(model);
    std::vector<Array<>> all;
    for (std::size_t i = 0; i < specs_.size(); ++i) {
      Column total = TableAccess::find(totals, std::to_string(i));
      if (const std::string present = fmt::format("present {}", i); totals.contains(present))
        total = missing_where((totals[present] < totals["rows"]).as<bool>(), total, "the result");
      all.push_back(total.tagged().reshape({}));
    }
    eval(all);
    return all;
  }

 private:
  static void check(const AggregateSpec& spec, const std::string& name, const Table& rows) {
    const detail::ColumnType type = TableAccess::find(rows, name).type();
    if (type.kind != ColumnKind::text && (type.kind != ColumnKind::time || spec.picks())) return;
    const bool may_be_stray = type.kind == ColumnKind::text && !spec.pipeline.source->states_types;
    raise<TypeError>(
        R"(Dataset::{}: column "{}" is {}; make numbers of it in map_partitions{})", spec.function,
        name, name_of(type),
        may_be_stray ? ", or give it a type in CsvOptions::types to find the cell that is no number"
                     : "");
  }

  std::vector<const AggregateSpec*> specs_;
  Names names_;
};

/// Computes the statistics of pipelines without stages in one traversal.
class Totals final : public Consumer {
 public:
  Totals(std::vector<Pipeline> pipelines, std::span<const Statistics> statistics,
         std::string_view title)
      : statistics_(statistics),
        target_(pipelines[0].target),
        traversal_(narrowed(std::move(pipelines)), Traversal::Purpose::aggregates, title) {}

  std::vector<std::vector<Array<>>> compute() {
    traversal_.run(*this);
    std::vector<std::vector<Array<>>> results;
    for (std::size_t i = 0; i < totals_.size(); ++i) {
      Total& total = totals_[i];
      // Even a sum of no rows has a type, which the first partition's result gives.
      traversal_.ranks().attempt([&] {
        if (!total.states) note(i, statistics_[i].operands(traversal_.compute_first_partition(i)));
      });
      traversal_.ranks().barrier();
      results.push_back(statistics_[i].results(*total.states, total.model));
    }
    return results;
  }

 private:
  /// The operands without rows, and the states of those of one partition.
  using Partial = std::pair<Table, Table>;
  struct Total {
    SameColumns columns;
    Table model;
    std::unique_ptr<MergedStates> states;
  };

  /// Pipelines that begin with the same step run it once, on the columns that any of them needs.
  [[nodiscard]] std::vector<Pipeline> narrowed(std::vector<Pipeline> all) const {
    const auto first_step = [](const Pipeline& each) {
      return each.last != nullptr ? steps_of(each)[0] : nullptr;
    };
    std::map<const Step*, Names> read;
    for (std::size_t i = 0; i < all.size(); ++i) {
      const Pipeline own = all[i].narrowed(statistics_[i].names());
      read[first_step(own)].insert(own.inputs->begin(), own.inputs->end());
    }
    for (Pipeline& pipeline : all) {
      std::vector<std::string> inputs =
          pipeline.is_plain() ? pipeline.source->names : *pipeline.inputs;
      const Names& names = read[first_step(pipeline)];
      std::erase_if(inputs, [&](const std::string& name) { return !names.contains(name); });
      pipeline.inputs = std::make_shared<const std::vector<std::string>>(std::move(inputs));
    }
    return all;
  }

  void note(std::size_t pipeline, const Table& operands) {
    Total& total = totals_[pipeline];
    if (!statistics_[pipeline].names().empty()) total.columns.conform(operands);
    if (total.states) return;
    total.model = without_rows(operands);
    total.states = std::make_unique<MergedStates>(statistics_[pipeline].aggregation(operands));
  }

  void start() override {
    totals_ = std::vector<Total>(statistics_.size());
    waiting_.clear();
  }

  void take(std::size_t partition, std::span<const Table> results) override {
    std::vector<Partial>& partials = waiting_[partition];
    partials.resize(results.size());
    for (std::size_t i = 0; i < results.size(); ++i) {
      if (results[i].rows() == 0) continue;
      const Table operands = statistics_[i].operands(results[i]);
      partials[i] = {without_rows(operands),
                     statistics_[i].aggregation(operands).states_of(operands)};
    }
  }

  void merge(std::size_t partition, int owner) override {
    Ranks& ranks = traversal_.ranks();
    std::vector<Partial> partials = std::move(waiting_[partition]);
    waiting_.erase(partition);
    partials.resize(totals_.size());
    for (std::size_t i = 0; i < totals_.size(); ++i) {
      const Table model = ranks.send_table(owner, partials[i].first, true, target_);
      const Table states = ranks.send_table(owner, partials[i].second, true, target_);
      if (states.rows() == 0) continue;
      ranks.attempt([&] {
        note(i, model);
        totals_[i].states->add(states);
      });
    }
  }

  std::span<const Statistics> statistics_;
  Target target_;
  Traversal traversal_;
  std::vector<Total> totals_;
  /// By partition, this rank's partial results that are yet to be merged.
  std::map<std::size_t, std::vector<Partial>> waiting_;
};

std::vector<Array<>> compute_staged(const Pipeline& pipeline, const Statistics& statistics) {
  std::vector<Array<>> results;
  perform(pipeline, false, [&](Run& run) {
    Stream rows = run.rows(pipeline, statistics.names());
    const Table first = statistics.operands(rows.first());
    const Table model = without_rows(first);
    const detail::formula::Aggregation aggregation = statistics.aggregation(model);
    MergedStates states(aggregation);
    if (first.rows() > 0) states.add(aggregation.states_of(first));
    while (const std::optional<Table> part = rows.next())
      states.add(aggregation.states_of(statistics.operands(*part)));
    results = statistics.results(states, model);
  });
  return results;
}

/// The specs can share a traversal.
std::vector<Array<>> compute_together(std::span<const AggregateSpec* const> specs) {
  // There is a pipeline for each distinct last step.
  std::vector<Pipeline> pipelines;
  std::vector<std::vector<const AggregateSpec*>> of_pipeline;
  std::vector<std::pair<std::size_t, std::size_t>> places;
  std::string title = "aggregates";
  for (const AggregateSpec* spec : specs) {
    const Pipeline& pipeline = spec->pipeline;
    const std::size_t same =
        std::ranges::find(pipelines, pipeline.last, &Pipeline::last) - pipelines.begin();
    if (same == pipelines.size()) pipelines.push_back(pipeline);
    // Plain pipelines may have selected different columns.
    if (pipeline.is_plain() && spec->column && !pipelines[same].has(*spec->column)) {
      pipelines[same].add_name(*spec->column);
      pipelines[same].inputs = pipelines[same].names;
    }
    of_pipeline.resize(pipelines.size());
    places.emplace_back(same, of_pipeline[same].size());
    of_pipeline[same].push_back(spec);
    pipelines[0].memory_budget = std::min(pipelines[0].memory_budget, pipeline.memory_budget);
    if (!pipelines[0].report) pipelines[0].report = pipeline.report;
    title += fmt::format(" {}({}, {}, {})", spec->function, spec->column.value_or(""),
                         spec->skips_missing, pipeline.last != nullptr);
  }
  const std::vector<Statistics> statistics(of_pipeline.begin(), of_pipeline.end());
  if (pipelines[0].stage != nullptr) return compute_staged(pipelines[0], statistics[0]);
  const std::vector<std::vector<Array<>>> totals = Totals(pipelines, statistics, title).compute();
  std::vector<Array<>> results;
  results.reserve(places.size());
  for (const auto& [pipeline, place] : places) results.push_back(totals[pipeline][place]);
  return results;
}

}  // namespace

Aggregate Dataset::sum(std::string_view column, detail::AggregateOptions options) const {
  return make_aggregate(*this, "sum", std::string(column), options);
}

Aggregate Dataset::min(std::string_view column, detail::AggregateOptions options) const {
  return make_aggregate(*this, "min", std::string(column), options);
}

Aggregate Dataset::max(std::string_view column, detail::AggregateOptions options) const {
  return make_aggregate(*this, "max", std::string(column), options);
}

Aggregate Dataset::mean(std::string_view column, detail::AggregateOptions options) const {
  return make_aggregate(*this, "mean", std::string(column), options);
}

Aggregate Dataset::count() const { return make_aggregate(*this, "count", std::nullopt); }

Aggregate Dataset::count(std::string_view column) const {
  return make_aggregate(*this, "count", std::string(column));
}

Array<> Aggregate::compute() const { return onepass::compute(std::vector{*this})[0]; }

std::vector<Array<>> compute(const std::vector<Aggregate>& aggregates) {
  std::vector<Array<>> results(aggregates.size());
  std::vector<bool> is_done(aggregates.size(), false);
  for (std::size_t first = 0; first < aggregates.size(); ++first) {
    if (is_done[first]) continue;
    std::vector<const AggregateSpec*> specs;
    std::vector<std::size_t> places;
    for (std::size_t i = first; i < aggregates.size(); ++i) {
      const AggregateSpec& spec = DatasetAccess::spec(aggregates[i]);
      if (i > first && !can_share_traversal(spec.pipeline, specs[0]->pipeline)) continue;
      specs.push_back(&spec);
      places.push_back(i);
      is_done[i] = true;
    }
    auto place = places.begin();
    for (Array<>& each : compute_together(specs)) results[*place++] = std::move(each);
  }
  return results;
}

}  // namespace onepass
