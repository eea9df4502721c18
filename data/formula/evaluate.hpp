// Running a parsed formula over names, and perhaps within groups.
#pragma once

#include <functional>
#include <map>
#include <set>

#include "data/formula/parser.hpp"
#include "data/formula/term.hpp"
#include "data/groups/reductions.hpp"

namespace onepass::detail::inline data::formula {

/// A formula's text and its steps, which point into the text.
class Formula {
 public:
  /// Throws `SyntaxError` or `LimitError`.
  explicit Formula(std::string_view given);

  [[nodiscard]] std::string_view text() const { return *text_; }
  [[nodiscard]] std::span<const Step> steps() const { return steps_; }
  /// All that may name a column. Some may be constants, such as `pi`.
  [[nodiscard]] std::set<std::string> names() const;

 private:
  std::shared_ptr<const std::string> text_;
  std::vector<Step> steps_;
};

/// The name of the function that a step calls.
std::string callee(const Step& call);

/// What a term has an element for, within groups. A constant serves any.
enum class Level : std::uint8_t { constant, group, row };

/// The value of a part of a formula.
struct Part {
  Term term;
  // Only within groups:
  Level level = Level::constant;
  /// Whether it is a stand-in, because it needs reductions that have yet to run.
  bool is_pending = false;
  /// Equal for parts that are written alike.
  std::string key{};
};

/// The groups that some formulas are evaluated in, and what they share.
struct Grouping {
  Groups& groups;
  Reductions reductions{groups};
  /// With a row for each group.
  Table keys{};
  /// By key: the calls that are done, so that no later round repeats them.
  std::map<std::string, Term> calls{};
};

/// Where names are looked up.
struct Scope {
  /// "column" or "variable".
  std::string_view noun;
  std::function<std::optional<Term>(const std::string&)> find;
  std::function<std::vector<std::string>()> names;
  /// The result's shape for a formula that uses no name.
  Shape shape_of_constant;
  /// That of the rows, if the names are a table's columns.
  std::optional<Target> target{};
  Grouping* grouping = nullptr;
};

/// The table must outlive it.
Scope scope_of(const Table& table, Grouping* grouping = nullptr);

/// What the result must be. `group` and `row` repeat a constant or a reduction to make a column.
enum class Wanted : std::uint8_t { array, group, row };

/// Within groups, evaluate again after `Reductions::run` for as long as the result is pending.
Part evaluate_in(const Scope& scope, const Formula& formula, Wanted wanted);

}  // namespace onepass::detail::inline data::formula
