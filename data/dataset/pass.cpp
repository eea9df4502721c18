#include "data/dataset/pass.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "data/dataset/message.hpp"
#include "data/dataset/steps.hpp"
#include "runtime/profile/timed.hpp"

namespace onepass::detail::inline data::datasets {
namespace {

std::vector<std::string> columns_to_read(std::span<const Recipe> recipes) {
  std::set<std::string_view> needed;
  for (const Recipe& recipe : recipes) needed.insert(recipe.inputs->begin(), recipe.inputs->end());
  std::vector<std::string> columns;
  for (const std::string& name : recipes[0].source->names) {
    if (needed.contains(name)) columns.push_back(name);
  }
  return columns;
}

}  // namespace

Pass::Pass(std::vector<Recipe> recipes, Purpose purpose, std::string_view title)
    : recipes_(std::move(recipes)),
      settings_(recipes_[0]),
      pool_limit_(settings_.memory_budget / 2),
      ranks_(settings_.cluster),
      schema_(*settings_.source, columns_to_read(recipes_)),
      reader_(*settings_.source, schema_, settings_.target) {
  ranks_.attempt([&] {
    settings_.source->require(columns_to_read(recipes_));
    device_for(settings_.target);
  });
  if (ranks_.size > 1) check_ranks_agree(title);
  schema_.start(ranks_);
  plan(purpose);
}

void Pass::check_ranks_agree(std::string_view title) {
  const std::vector<std::string> summaries = ranks_.share([&] {
    // The folders may be mounted in different places.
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

// The budget holds the partition that is being read, the one that is worked on, its results, and as
// much again for what the work and the writing need on the way.
void Pass::plan(Purpose purpose) {
  // Types that an earlier pass has found must not move the cuts, which set the rounding.
  std::vector<WantedColumn> columns = schema_.columns();
  if (!settings_.source->states_types) {
    for (WantedColumn& column : columns) column.type.reset();
  }
  const auto cut = [&](double growth) {
    const double memory = static_cast<double>(settings_.memory_budget) / (2 + 2 * growth);
    partitions_ = cut_files(*settings_.source, columns,
                            std::max<std::int64_t>(1, static_cast<std::int64_t>(memory)), ranks_);
  };
  const bool has_steps =
      std::ranges::any_of(recipes_, [](const Recipe& recipe) { return recipe.last != nullptr; });
  reader_.uploads = has_steps || purpose == Purpose::aggregates;
  cut(1);
  if (has_steps) {
    const std::string message = ranks_.share_from(0, [&] {
      std::string growth;
      put(growth, measure_growth());
      return growth;
    });
    if (const auto growth = MessageReader(message).take<double>(); growth > 1) cut(growth);
  }

  // Rows wait in memory for the end of a round. Aggregates are small, so ranks can meet less often.
  deal(partitions_, ranks_.size, purpose == Purpose::rows ? 1 : 8);
  bytes_before_.push_back(0);
  for (std::size_t i = 0; i < partitions_.size(); ++i) {
    bytes_before_.push_back(bytes_before_.back() + partitions_[i].part.bytes);
    if (partitions_[i].owner == ranks_.rank) own_.push_back(i);
  }
}

double Pass::measure_growth() {
  constexpr std::int64_t surely_small = 1000;
  const auto bytes_of = [](const Partition& each) { return each.part.bytes; };
  const std::int64_t largest = bytes_of(std::ranges::max(partitions_, {}, bytes_of));
  if (largest < settings_.memory_budget / surely_small) return 1;
  for (const Partition& partition : partitions_) {
    std::optional<Table> rows;
    while (!rows) rows = reader_.read(partition, nullptr);
    if (rows->rows() == 0) continue;
    reader_.put_back(partition, *rows);
    return std::ceil(growth_of(recipes_, *rows));
  }
  return 1;
}

std::optional<Table> Pass::read(std::size_t turn) {
  return reader_.read(partitions_[own_[turn]],
                      turn + 1 < own_.size() ? &partitions_[own_[turn + 1]] : nullptr);
}

std::optional<std::vector<Table>> Pass::compute(std::size_t turn) {
  const std::optional<Table> rows = read(turn);
  if (!rows) return std::nullopt;
  return apply_steps(recipes_, *rows, true);
}

Table Pass::compute_regardless(std::size_t recipe) {
  std::optional<Table> rows;
  while (!rows) rows = reader_.read(partitions_[0], nullptr);
  return apply_steps(std::span(recipes_).subspan(recipe, 1), *rows, false)[0];
}

void Pass::report(std::size_t partitions_done, bool finds_types) const {
  if (!settings_.report || ranks_.rank != 0) return;
  settings_.report({static_cast<std::int64_t>(partitions_done), std::ssize(partitions_),
                    bytes_before_[partitions_done], bytes_before_.back(), finds_types});
}

void Pass::report_turns(std::size_t turns, bool finds_types) const {
  report(turns < own_.size() ? own_[turns] : partitions_.size(), finds_types);
}

// Each rank goes round its partitions until it has been through them all with the same types.
void Pass::settle_types() {
  if (schema_.is_settled()) return;
  const bool uploads = std::exchange(reader_.uploads, false);
  do {
    ranks_.attempt([&] {
      report_turns(0, true);
      for (std::size_t turn = 0, fitted = 0; fitted < own_.size();) {
        const bool fits = read(turn).has_value();
        fitted = fits ? fitted + 1 : 0;
        if (fits) turn = (turn + 1) % own_.size();
        report_turns(fitted, true);
      }
      schema_.forget_widening();
    });
  } while (!schema_.agree(ranks_));
  schema_.settle();
  reader_.uploads = uploads;
}

std::optional<std::size_t> Pass::try_once(Consumer& consumer) {
  consumer.start();
  ranks_.attempt([&] { report(0, false); });
  std::size_t turn = 0;
  for (std::size_t merged = 0; merged < partitions_.size();) {
    std::size_t end = merged + 1;
    while (!partitions_[end - 1].ends_round) ++end;
    ranks_.attempt([&] {
      for (; turn < own_.size() && own_[turn] < end; ++turn) {
        const std::optional<std::vector<Table>> results = compute(turn);
        if (!results) return;
        consumer.take(own_[turn], *results);
      }
    });
    if (!schema_.agree(ranks_)) return end;
    for (; merged < end; ++merged) consumer.merge(merged, partitions_[merged].owner);
    ranks_.attempt([&] { report(merged, false); });
  }
  ranks_.meet();
  schema_.settle();
  return std::nullopt;
}

void Pass::run(Consumer& consumer) {
  const Timed timed(Activity::other, "pass over a dataset");
  // Starting again is cheap early on. Once that has cost a whole pass, the types are found first.
  std::size_t wasted = 0;
  while (true) {
    try {
      const std::optional<std::size_t> done = try_once(consumer);
      if (!done) return;
      wasted += *done;
      if (wasted <= partitions_.size()) continue;
    } catch (const TypeError&) {
      // The work may suit the types that later rows bring.
      if (schema_.is_settled()) throw;
    }
    settle_types();
  }
}

}  // namespace onepass::detail::inline data::datasets
