#include "data/formula/aggregation.hpp"

#include <algorithm>

#include "data/formula/functions.hpp"
#include "data/formula/rows.hpp"
#include "runtime/profile/timed.hpp"

namespace onepass::detail::inline data::formula {
namespace {

/// Starts the name of a column of states, which goes on with the accumulator, the word and the
/// reduction's name. No text has this byte, so no key has such a name.
constexpr char state_mark = '\xFF';

Groups groups_of(const Table& table, const std::vector<std::string>& keys) {
  const Table chosen = table.select(keys);
  return {TableAccess::columns(chosen), table.rows(), target_of(table)};
}

Grouping grouping_of(const Table& table, const std::vector<std::string>& keys, Groups& groups) {
  return {.groups = groups, .keys = rows_at(table.select(keys), groups.first_rows())};
}

/// Each round runs the reductions whose operands are known, so most formulas take one.
std::vector<Column> evaluate_all(const Table& table, Grouping& grouping,
                                 std::span<const Formula* const> formulas, Wanted wanted) {
  const Scope scope = scope_of(table, &grouping);
  std::vector<Column> columns(formulas.size());
  std::vector<bool> is_done(formulas.size());
  do {
    for (std::size_t i = 0; i < formulas.size(); ++i) {
      if (is_done[i]) continue;
      const Part result = evaluate_in(scope, *formulas[i], wanted);
      is_done[i] = !result.is_pending;
      if (is_done[i]) columns[i] = column_of(result.term);
    }
  } while (grouping.reductions.run());
  return columns;
}

Table with_states(const Grouping& grouping) {
  Table table = grouping.keys;
  for (const auto& [name, known] : grouping.reductions.known) {
    for (std::size_t word = 0; word < known.states.size(); ++word) {
      const char accumulator = static_cast<char>('a' + static_cast<int>(known.accumulator));
      TableAccess::set(table, fmt::format("{}{}{}{}", state_mark, accumulator, word, name),
                       known.states[word]);
    }
  }
  eval(table);
  return table;
}

}  // namespace

Aggregation::Aggregation(std::vector<std::string> keys, const NamedFormulas& formulas)
    : keys_(std::move(keys)) {
  std::set<std::string_view> seen(keys_.begin(), keys_.end());
  for (const auto& [name, text] : formulas) {
    if (!seen.insert(name).second)
      raise<KeyError>("aggregate: there would be two columns \"{}\"; give each its own name", name);
    formulas_.emplace_back(name, Formula(text));
  }
}

std::set<std::string> Aggregation::names() const {
  std::set<std::string> all(keys_.begin(), keys_.end());
  for (const auto& [name, formula] : formulas_) all.merge(formula.names());
  return all;
}

Table Aggregation::results(const Table& rows, Grouping& grouping) const {
  std::vector<const Formula*> formulas;
  formulas.reserve(formulas_.size());
  for (const auto& [name, formula] : formulas_) formulas.push_back(&formula);
  const std::vector<Column> columns = evaluate_all(rows, grouping, formulas, Wanted::group);
  Table table = grouping.keys;
  for (std::size_t i = 0; i < columns.size(); ++i)
    TableAccess::set(table, formulas_[i].first, columns[i]);
  // A pending key would keep all the rows alive.
  eval(table);
  return table;
}

Table Aggregation::of(const Table& rows) const {
  const Timed timed(Activity::other, "aggregate");
  Groups groups = groups_of(rows, keys_);
  Grouping grouping = grouping_of(rows, keys_, groups);
  return results(rows, grouping);
}

bool Aggregation::is_mergeable() const {
  for (const auto& [name, formula] : formulas_) {
    // For each part on the stack, whether it has a reduction.
    std::vector<bool> reduces;
    for (const Step& step : formula.steps()) {
      const auto first = reduces.end() - static_cast<std::ptrdiff_t>(step.operands);
      const bool has_one = std::find(first, reduces.end(), true) != reduces.end();
      const bool last = step.is_chained && reduces.back();
      reduces.erase(first, reduces.end());
      const Reach reach = reach_of(step);
      if (reach > Reach::element_of_first && (reach != Reach::mergeable || has_one)) return false;
      reduces.push_back(has_one || reach == Reach::mergeable);
      if (step.is_chained) reduces.push_back(last);
    }
  }
  return true;
}

Table Aggregation::states_of(const Table& rows) const {
  Groups groups = groups_of(rows, keys_);
  Grouping grouping = grouping_of(rows, keys_, groups);
  const Scope scope = scope_of(rows, &grouping);
  // With a count, even formulas without a reduction have a state.
  grouping.reductions.want(count_name, {Accumulator::count});
  for (const auto& [name, formula] : formulas_) evaluate_in(scope, formula, Wanted::group);
  grouping.reductions.run();
  const Table states = with_states(grouping);
  return rows.rows() > 0 ? states : states.head(0);
}

std::map<std::string, Reductions::Known> Aggregation::states_in(const Table& states) const {
  std::map<std::string, Reductions::Known> known;
  for (const std::string& name : TableAccess::names(states).subspan(keys_.size())) {
    // `with_states` puts three characters before the name: the mark, the accumulator and the word.
    Reductions::Known& each = known[name.substr(3)];
    each.accumulator = static_cast<Accumulator>(name[1] - 'a');
    each.states.push_back(TableAccess::find(states, name));
  }
  return known;
}

Table Aggregation::merge(const Table& states) const {
  if (states.rows() == 0) return states;
  Groups groups = groups_of(states, keys_);
  Grouping grouping = grouping_of(states, keys_, groups);
  grouping.reductions.merge(states_in(states));
  return with_states(grouping);
}

Table Aggregation::finish(const Table& states, const Table& model) const {
  if (states.rows() == 0) return of(model);
  Groups groups = Groups::without_rows(states.rows(), target_of(states));
  Grouping grouping{.groups = groups, .keys = states.select(keys_)};
  grouping.reductions.known = states_in(states);
  return results(model, grouping);
}

Column evaluate_within(const Table& table, const std::vector<std::string>& keys,
                       const Formula& formula) {
  if (keys.empty()) return column_of(evaluate_in(scope_of(table), formula, Wanted::row).term);
  Groups groups = groups_of(table, keys);
  Grouping grouping = grouping_of(table, keys, groups);
  return evaluate_all(table, grouping, std::array{&formula}, Wanted::row)[0];
}

}  // namespace onepass::detail::inline data::formula
