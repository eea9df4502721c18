// Many aggregates in one pass. Parts are merged in the order of the partitions on every rank, which
// is what gives the same bits for any number of ranks.
#include <algorithm>
#include <onepass/eval.hpp>

#include "data/dataset/message.hpp"
#include "data/dataset/partial.hpp"
#include "data/dataset/pass.hpp"

namespace onepass {
namespace {

using detail::DatasetAccess;
using detail::Question;
using detail::Recipe;
using namespace detail::datasets;

Aggregate ask(const Dataset& dataset, Question::Kind kind, std::string_view column,
              detail::AggregateOptions options) {
  Question question{DatasetAccess::recipe(dataset), kind, std::string(column),
                    options.skip_missing};
  if (kind != Question::Kind::rows) question.recipe.require(question.name(), column);
  return DatasetAccess::aggregate(std::make_shared<const Question>(std::move(question)));
}

bool can_share_pass(const Recipe& a, const Recipe& b) {
  return a.source == b.source && a.cluster == b.cluster && a.target == b.target;
}

/// Any column tells the number of rows. This is the first that all files have, if there is one.
std::string any_column(const Recipe& recipe) {
  for (const std::string& name : *recipe.inputs) {
    const auto has = [&](const SourceFile& file) {
      return std::ranges::binary_search(*file.names, name);
    };
    if (std::ranges::all_of(recipe.source->files, has)) return name;
  }
  return recipe.inputs->front();
}

class Totals final : public Consumer {
 public:
  explicit Totals(std::vector<const Question*> questions)
      : questions_(std::move(questions)), pass_(recipes(), Pass::Purpose::aggregates, title()) {}

  std::vector<Array<>> compute() {
    pass_.run(*this);
    // Even a sum of no rows has a type.
    std::map<std::size_t, Table> without_rows;
    for (std::size_t i = 0; i < questions_.size(); ++i) {
      if (totals_[i].rows > 0) continue;
      const std::string message = pass_.ranks().share_from(0, [&] {
        const auto [entry, is_new] = without_rows.try_emplace(recipe_of_[i]);
        if (is_new) entry->second = pass_.compute_regardless(recipe_of_[i]);
        return evaluate({PendingPartial(*questions_[i], entry->second)});
      });
      totals_[i] = MessageReader(message).take<Partial>();
    }
    std::vector<Array<>> answers;
    answers.reserve(questions_.size());
    for (std::size_t i = 0; i < questions_.size(); ++i)
      answers.push_back(answer(*questions_[i], totals_[i]));
    return answers;
  }

 private:
  /// One for each last step, and one for all the questions about the files' own columns.
  std::vector<Recipe> recipes() {
    std::vector<Recipe> all;
    std::vector<std::string> plain_columns;
    for (const Question* question : questions_) {
      const Recipe& recipe = question->recipe;
      const auto same = std::ranges::find(all, recipe.last, &Recipe::last);
      recipe_of_.push_back(same - all.begin());
      if (same == all.end()) all.push_back(recipe);
      all[0].memory_budget = std::min(all[0].memory_budget, recipe.memory_budget);
      if (!all[0].report) all[0].report = recipe.report;
      if (recipe.last == nullptr && question->kind != Question::Kind::rows &&
          std::ranges::count(plain_columns, question->column) == 0) {
        plain_columns.push_back(question->column);
      }
    }
    for (Recipe& recipe : all) {
      if (recipe.last != nullptr) continue;
      if (plain_columns.empty()) plain_columns.push_back(any_column(recipe));
      recipe.inputs = std::make_shared<const std::vector<std::string>>(plain_columns);
    }
    return all;
  }

  [[nodiscard]] std::string title() const {
    std::string text = "aggregates";
    for (const Question* question : questions_) {
      text += fmt::format(" {}({}, {}, {})", question->name(), question->column,
                          question->skips_missing, question->recipe.last != nullptr);
    }
    return text;
  }

  static std::string evaluate(const std::vector<PendingPartial>& pending) {
    std::vector<const detail::ArrayBase*> arrays;
    for (const PendingPartial& each : pending) each.list_arrays(arrays);
    detail::evaluate_arrays(arrays, false);
    std::string message;
    for (const PendingPartial& each : pending) put(message, each.read());
    return message;
  }

  void start() override {
    totals_.assign(questions_.size(), {});
    waiting_.clear();
  }

  void take(std::size_t partition, std::span<const Table> results) override {
    std::vector<PendingPartial> pending(questions_.size());
    for (std::size_t i = 0; i < questions_.size(); ++i) {
      const Table& table = results[recipe_of_[i]];
      if (table.rows() > 0) pending[i] = PendingPartial(*questions_[i], table);
    }
    waiting_[partition] = evaluate(pending);
  }

  void merge(std::size_t partition, int owner) override {
    const std::string message = pass_.ranks().share_from(
        owner, [&] { return std::move(waiting_.extract(partition).mapped()); });
    MessageReader reader(message);
    for (std::size_t i = 0; i < questions_.size(); ++i)
      detail::datasets::merge(*questions_[i], totals_[i], reader.take<Partial>());
  }

  std::vector<const Question*> questions_;
  std::vector<std::size_t> recipe_of_;
  Pass pass_;
  std::vector<Partial> totals_;
  std::map<std::size_t, std::string> waiting_;
};

}  // namespace

Aggregate Dataset::sum(std::string_view column, detail::AggregateOptions options) const {
  return ask(*this, Question::Kind::sum, column, options);
}

Aggregate Dataset::min(std::string_view column, detail::AggregateOptions options) const {
  return ask(*this, Question::Kind::min, column, options);
}

Aggregate Dataset::max(std::string_view column, detail::AggregateOptions options) const {
  return ask(*this, Question::Kind::max, column, options);
}

Aggregate Dataset::mean(std::string_view column, detail::AggregateOptions options) const {
  return ask(*this, Question::Kind::mean, column, options);
}

Aggregate Dataset::count() const { return ask(*this, Question::Kind::rows, "", {}); }

Aggregate Dataset::count(std::string_view column) const {
  return ask(*this, Question::Kind::count, column, {});
}

Array<> Aggregate::compute() const { return onepass::compute(std::vector{*this})[0]; }

std::vector<Array<>> compute(const std::vector<Aggregate>& aggregates) {
  std::vector<Array<>> answers(aggregates.size());
  std::vector<bool> is_done(aggregates.size(), false);
  for (std::size_t first = 0; first < aggregates.size(); ++first) {
    if (is_done[first]) continue;
    std::vector<const Question*> questions;
    std::vector<std::size_t> places;
    for (std::size_t i = first; i < aggregates.size(); ++i) {
      const Question& question = DatasetAccess::question(aggregates[i]);
      if (i > first && !can_share_pass(question.recipe, questions[0]->recipe)) continue;
      questions.push_back(&question);
      places.push_back(i);
      is_done[i] = true;
    }
    auto place = places.begin();
    for (Array<>& each : Totals(std::move(questions)).compute())
      answers[*place++] = std::move(each);
  }
  return answers;
}

}  // namespace onepass
