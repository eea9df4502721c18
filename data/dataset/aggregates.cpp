// Computes many aggregates in one traversal. Every rank merges the partial results in partition
// order, which gives the same bits for any number of ranks.
#include <algorithm>
#include <onepass/eval.hpp>

#include "data/dataset/message.hpp"
#include "data/dataset/partial.hpp"
#include "data/dataset/traversal.hpp"

namespace onepass {
namespace {

using detail::AggregateSpec;
using detail::DatasetAccess;
using detail::Pipeline;
using namespace detail::datasets;

Aggregate make_aggregate(const Dataset& dataset, AggregateSpec::Kind kind, std::string_view column,
                         detail::AggregateOptions options) {
  AggregateSpec spec{DatasetAccess::pipeline(dataset), kind, std::string(column),
                     options.skip_missing};
  if (kind != AggregateSpec::Kind::rows) spec.pipeline.require(spec.name(), column);
  return DatasetAccess::aggregate(std::make_shared<const AggregateSpec>(std::move(spec)));
}

bool can_share_traversal(const Pipeline& a, const Pipeline& b) {
  return a.source == b.source && a.cluster == b.cluster && a.target == b.target;
}

/// A column to read only for counting rows: the first that all files have, if there is one.
std::string any_column(const Pipeline& pipeline) {
  for (const std::string& name : *pipeline.inputs) {
    const auto has = [&](const SourceFile& file) {
      return std::ranges::binary_search(*file.names, name) && file.table->can_read(name);
    };
    if (std::ranges::all_of(pipeline.source->files, has)) return name;
  }
  return pipeline.inputs->front();
}

class Totals final : public Consumer {
 public:
  explicit Totals(std::vector<const AggregateSpec*> specs)
      : specs_(std::move(specs)),
        traversal_(pipelines(), Traversal::Purpose::aggregates, title()) {}

  std::vector<Array<>> compute() {
    traversal_.run(*this);
    // Even a sum of no rows has a type, which the first partition's result gives.
    std::map<std::size_t, Table> without_rows;
    for (std::size_t i = 0; i < specs_.size(); ++i) {
      if (totals_[i].rows > 0) continue;
      const std::string message = traversal_.ranks().broadcast(0, [&] {
        const auto [entry, is_new] = without_rows.try_emplace(pipeline_of_[i]);
        if (is_new) entry->second = traversal_.compute_first_partition(pipeline_of_[i]);
        return evaluate({PendingPartial(*specs_[i], entry->second)});
      });
      totals_[i] = MessageReader(message).take<Partial>();
    }
    std::vector<Array<>> results;
    results.reserve(specs_.size());
    for (std::size_t i = 0; i < specs_.size(); ++i)
      results.push_back(final_value(*specs_[i], totals_[i]));
    return results;
  }

 private:
  /// The pipelines to run: one for each distinct last step, and one for all aggregates of the
  /// files' own columns. Fills in `pipeline_of_`.
  std::vector<Pipeline> pipelines() {
    std::vector<Pipeline> all;
    std::vector<std::string> plain_columns;
    for (const AggregateSpec* spec : specs_) {
      const Pipeline& pipeline = spec->pipeline;
      const auto same = std::ranges::find(all, pipeline.last, &Pipeline::last);
      pipeline_of_.push_back(same - all.begin());
      if (same == all.end()) all.push_back(pipeline);
      all[0].memory_budget = std::min(all[0].memory_budget, pipeline.memory_budget);
      if (!all[0].report) all[0].report = pipeline.report;
      if (pipeline.last == nullptr && spec->kind != AggregateSpec::Kind::rows &&
          std::ranges::count(plain_columns, spec->column) == 0) {
        plain_columns.push_back(spec->column);
      }
    }
    for (Pipeline& pipeline : all) {
      if (pipeline.last != nullptr) continue;
      if (plain_columns.empty()) plain_columns.push_back(any_column(pipeline));
      pipeline.inputs = std::make_shared<const std::vector<std::string>>(plain_columns);
    }
    return all;
  }

  [[nodiscard]] std::string title() const {
    std::string text = "aggregates";
    for (const AggregateSpec* spec : specs_) {
      text += fmt::format(" {}({}, {}, {})", spec->name(), spec->column, spec->skips_missing,
                          spec->pipeline.last != nullptr);
    }
    return text;
  }

  static std::string evaluate(const std::vector<PendingPartial>& pending) {
    std::vector<const detail::ArrayBase*> arrays;
    for (const PendingPartial& each : pending) each.list_arrays(arrays);
    detail::evaluate_arrays(arrays, {});
    std::string message;
    for (const PendingPartial& each : pending) put(message, each.read());
    return message;
  }

  void start() override {
    totals_.assign(specs_.size(), {});
    waiting_.clear();
  }

  void take(std::size_t partition, std::span<const Table> results) override {
    std::vector<PendingPartial> pending(specs_.size());
    for (std::size_t i = 0; i < specs_.size(); ++i) {
      const Table& table = results[pipeline_of_[i]];
      if (table.rows() > 0) pending[i] = PendingPartial(*specs_[i], table);
    }
    waiting_[partition] = evaluate(pending);
  }

  void merge(std::size_t partition, int owner) override {
    const std::string message = traversal_.ranks().broadcast(
        owner, [&] { return std::move(waiting_.extract(partition).mapped()); });
    MessageReader reader(message);
    for (std::size_t i = 0; i < specs_.size(); ++i)
      detail::datasets::merge(*specs_[i], totals_[i], reader.take<Partial>());
  }

  std::vector<const AggregateSpec*> specs_;
  /// For each spec, the index of its pipeline in the traversal.
  std::vector<std::size_t> pipeline_of_;
  Traversal traversal_;
  std::vector<Partial> totals_;
  /// By partition, this rank's serialised `Partial`s that are yet to be merged.
  std::map<std::size_t, std::string> waiting_;
};

}  // namespace

Aggregate Dataset::sum(std::string_view column, detail::AggregateOptions options) const {
  return make_aggregate(*this, AggregateSpec::Kind::sum, column, options);
}

Aggregate Dataset::min(std::string_view column, detail::AggregateOptions options) const {
  return make_aggregate(*this, AggregateSpec::Kind::min, column, options);
}

Aggregate Dataset::max(std::string_view column, detail::AggregateOptions options) const {
  return make_aggregate(*this, AggregateSpec::Kind::max, column, options);
}

Aggregate Dataset::mean(std::string_view column, detail::AggregateOptions options) const {
  return make_aggregate(*this, AggregateSpec::Kind::mean, column, options);
}

Aggregate Dataset::count() const {
  return make_aggregate(*this, AggregateSpec::Kind::rows, "", {});
}

Aggregate Dataset::count(std::string_view column) const {
  return make_aggregate(*this, AggregateSpec::Kind::count, column, {});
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
    for (Array<>& each : Totals(std::move(specs)).compute()) results[*place++] = std::move(each);
  }
  return results;
}

}  // namespace onepass
