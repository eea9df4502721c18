// Runs a formula's steps on a stack, and builds the same graph as the C++ expression would. None of
// the formula's text enters that graph: names only choose arrays, and constants become the kernel's
// arguments.
#include "data/formula/evaluate.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <numbers>
#include <numeric>
#include <onepass/arrange.hpp>
#include <onepass/formula.hpp>

#include "data/formula/functions.hpp"
#include "data/formula/operations.hpp"
#include "data/formula/rows.hpp"
#include "data/formula/source.hpp"
#include "data/formula/times.hpp"
#include "ir/core/strict_floats.hpp"
#include "ir/core/types.hpp"
#include "runtime/profile/timed.hpp"
#include "runtime/support/nearest.hpp"

namespace onepass::detail::inline data::formula {
namespace {

std::optional<Scalar> named_constant(std::string_view name) {
  if (name == "pi") return std::numbers::pi;
  if (name == "e") return std::numbers::e;
  if (name == "inf") return std::numeric_limits<double>::infinity();
  if (name == "nan" || name == "NaN") return std::numeric_limits<double>::quiet_NaN();
  if (name == "true" || name == "false") return name == "true";
  return std::nullopt;
}

Term literal_term(const Literal& literal) {
  return std::visit(
      []<class T>(const T& value) -> Term {
        if constexpr (Number<T>) {
          return Scalar(value);
        } else {
          return value;
        }
      },
      literal);
}

/// The place among a call's operands of the one for its first parameter, or else their number.
std::size_t subject_of(const Step& call) {
  const std::vector<std::string_view>& parameters = functions().at(callee(call)).parameters;
  if (call.keywords.size() < call.operands || parameters.empty()) return 0;
  return std::ranges::find(call.keywords, parameters[0]) - call.keywords.begin();
}

class Evaluation {
 public:
  Evaluation(std::string_view text, const Scope& scope) : text_(text), scope_(scope) {}

  Part run(std::span<const Step> steps, Wanted wanted) {
    gives_column_ = wanted != Wanted::array;
    for (const Step& step : steps) at(step, [&] { perform(step); });
    Part result = std::move(stack_.back());
    result.term = at(steps.back(), [&] {
      return wanted == Wanted::array ? as_array(result.term) : as_column(result, wanted);
    });
    return result;
  }

 private:
  template <class E>
  [[noreturn]] void point_at(const Step& step, const E& error) const {
    const std::string_view spelling = step.token.spelling;
    std::string message = error.what();
    if (step.kind >= Step::Kind::call && !std::is_same_v<E, KeyError>) {
      // The library's own messages start with the function's name.
      if (message.starts_with(fmt::format("{}: ", spelling))) message.erase(0, spelling.size() + 2);
      message = fmt::format("in {}: {}", in_quotes(spelling), message);
    }
    throw E(pointing_at(text_, spelling.data() - text_.data(), message));
  }

  /// Runs `action`. An error keeps its type, and gains a pointer to the step's place in the
  /// formula.
  template <class F>
  std::invoke_result_t<F> at(const Step& step, const F& action) const {
    try {
      return action();
    } catch (const TypeError& error) {
      point_at(step, error);
    } catch (const ShapeError& error) {
      point_at(step, error);
    } catch (const ValueError& error) {
      point_at(step, error);
    } catch (const KeyError& error) {
      point_at(step, error);
    } catch (const LimitError& error) {
      point_at(step, error);
    }
  }

  [[nodiscard]] Term as_array(const Term& last) const {
    const Array<> result = is_temporal(last) ? tagged_array_of(last) : array_of(last);
    return uses_names_ ? result : broadcast_to(result.reshape({}), scope_.shape_of_constant);
  }

  [[nodiscard]] Term as_column(Part last, Wanted wanted) const {
    if (wanted == Wanted::group && last.level == Level::row)
      throw TypeError(
          "this has a value for each row, but a group needs one; reduce it, as in sum(x) or "
          "first(x)");
    if (wanted == Wanted::row) spread_to_rows(last);
    return repeated_for(last.term, wanted == Wanted::row ? scope_.shape_of_constant[0]
                                                         : scope_.grouping->groups.count());
  }

  /// The term with so many elements, of which it has either that many or one.
  [[nodiscard]] Term repeated_for(const Term& term, std::int64_t count) const {
    const auto* string = term.as<std::string>();
    Column column = string != nullptr ? TableAccess::column_of(Text{*string}) : column_of(term);
    const Shape shape = column.values.shape();
    if (shape == Shape{count} && term.array() != nullptr) return term;
    if (shape != Shape{count} && column.values.size() != 1) {
      raise<ShapeError>("the result has shape {}, but a column needs {} values", to_string(shape),
                        count);
    }
    const Target target = scope_.target.value_or(column.values.target());
    return term_of(column.moved(
        [&](const Array<>& values) { return broadcast_to(values.flatten().to(target), {count}); }));
  }

  /// Gives each row the value of its group.
  void spread_to_rows(Part& part) const {
    if (scope_.grouping == nullptr || part.level != Level::group) return;
    part.level = Level::row;
    part.term = term_at(part.term, scope_.grouping->groups.ids());
  }

  [[nodiscard]] static Term term_at(const Term& term, const Positions& rows) {
    if (const auto* list = term.as<List>()) {
      List found;
      for (const Term& item : list->items) found.items.push_back(term_at(item, rows));
      return found;
    }
    if (term.as<Text>() != nullptr) return term_of(rows_at(column_of(term), rows));
    if (term.array() == nullptr || term.array()->shape().empty()) return term;
    if (const auto* durations = term.as<Durations>())
      return Durations{looked_up(durations->values, rows), looked_up(durations->reals, rows)};
    return term_of(looked_up(*term.array(), rows));
  }

  /// Within groups: brings the operands to one level, and describes the step's result.
  Part align(const Step& step, std::span<Part> operands) const {
    Part result{None{}, Level::constant, false, std::string(step.token.spelling)};
    for (const Part& operand : operands) {
      result.level = std::max(result.level, operand.level);
      result.is_pending |= operand.is_pending;
      result.key += fmt::format(" {}:{}", operand.key.size(), operand.key);
    }
    result.key += fmt::format(" {} {} {}", static_cast<int>(step.kind), static_cast<int>(step.op),
                              fmt::join(step.keywords, ","));
    const Reach reach = reach_of(step);
    const auto is_constant = [](const Part& part) { return part.level == Level::constant; };
    if (reach == Reach::array ? result.level != Level::constant
                              : reach == Reach::element_of_first && !operands.empty() &&
                                    (step.keywords.size() == operands.size() ||
                                     !std::ranges::all_of(operands.subspan(1), is_constant))) {
      throw TypeError(
          "this does not work within groups; apply it to the table first, with with_column");
    }
    for (Part& operand : operands) {
      if (takes_rows(step) || result.level == Level::row) spread_to_rows(operand);
    }
    if (!takes_rows(step)) return result;
    result.level = reach <= Reach::reduction ? Level::group : Level::row;
    return result;
  }

  void perform(const Step& step) {
    const auto first = stack_.end() - static_cast<std::ptrdiff_t>(step.operands);
    std::vector<Part> parts(std::move_iterator{first}, std::move_iterator{stack_.end()});
    stack_.erase(first, stack_.end());
    const std::optional<Part> chained =
        step.is_chained ? std::optional(parts.back()) : std::nullopt;
    Part result = scope_.grouping != nullptr ? align(step, parts) : Part{};
    std::vector<Term> operands;
    operands.reserve(parts.size());
    for (Part& part : parts) operands.push_back(std::move(part.term));
    // For a column, as in SQL, a constant or a total stands for each row: sum(1) counts them.
    if (gives_column_ && takes_rows(step) && subject_of(step) < operands.size()) {
      Term& subject = operands[subject_of(step)];
      const bool is_column = subject.array() != nullptr || subject.as<Text>() != nullptr;
      const bool is_single =
          scope_.grouping != nullptr ? parts[subject_of(step)].level == Level::constant
          : is_column                ? column_of(subject).values.size() == 1
                      : subject.is_constant() || subject.as<std::string>() != nullptr;
      if (is_single) subject = repeated_for(subject, scope_.shape_of_constant[0]);
    }

    const auto function =
        step.kind == Step::Kind::call ? functions().find(callee(step)) : functions().end();
    const bool broadcasts = function == functions().end() || function->second.broadcasts;
    if (step.kind == Step::Kind::list) {
      result.term = List{std::move(operands)};
    } else {
      if (broadcasts) check_shapes(operands);
      result.term = result_of(step, operands, result);
      if (!broadcasts) check_shapes({&result.term, 1});
    }
    stack_.push_back(std::move(result));
    if (chained) stack_.push_back(*chained);
  }

  Term result_of(const Step& step, std::span<const Term> operands, Part& result) {
    switch (step.kind) {
      case Step::Kind::literal: return literal_term(step.token.value);
      case Step::Kind::name: return look_up(step.token, result.level);
      case Step::Kind::call: return call(step, operands, result);
      case Step::Kind::comparison:
        if (step.is_ambiguous && std::ranges::any_of(operands, &Term::is_bool)) {
          throw TypeError(
              "beside &, | or ^, numexpr and pandas read a comparison of conditions differently; "
              "write (a & b) == c or a & (b == c)");
        }
        return compare(step.op, operands[0], operands[1]);
      case Step::Kind::membership: {
        const Term found = is_member(operands[0], operands[1]);
        return step.op == Op::equal ? found : compute(Op::logical_not, {found});
      }
      default: return operate(step.op, operands);
    }
  }

  Term look_up(const Token& token, Level& level) {
    const auto& name = std::get<std::string>(token.value);
    if (std::optional<Term> found = scope_.find(name)) {
      uses_names_ = true;
      note_extents(column_of(*found).values.shape());
      // A key has one value for each group.
      const bool is_key = scope_.grouping != nullptr && scope_.grouping->keys.contains(name);
      level = is_key ? Level::group : Level::row;
      if (is_key) return term_of(TableAccess::find(scope_.grouping->keys, name));
      return std::move(*found);
    }
    const bool is_plain = token.kind == Token::Kind::name;
    if (const std::optional<Scalar> constant = named_constant(name); constant && is_plain)
      return *constant;
    const std::vector<std::string> names = scope_.names();
    std::string hint = names.empty()
                           ? "there are none at all"
                           : fmt::format("the nearest is {}", in_quotes(nearest(name, names)));
    if (is_plain && functions().contains(name)) hint += fmt::format(", or call {}(...)", name);
    raise<KeyError>("there is no {} {}; {}", scope_.noun, in_quotes(name), hint);
  }

  Term call(const Step& step, std::span<const Term> operands, Part& result) {
    const std::string name = callee(step);
    const auto found = functions().find(name);
    if (found == functions().end()) {
      if (scope_.find(name))
        raise<KeyError>("{} is a {}, not a function; write * to multiply", in_quotes(name),
                        scope_.noun);
      std::vector<std::string> names;
      for (const auto& entry : functions()) names.emplace_back(entry.first);
      raise<KeyError>("there is no function {}; the nearest is {}", in_quotes(name),
                      in_quotes(nearest(name, names)));
    }
    const Callable& function = found->second;
    if (!function.pairwise.empty() && operands.size() - step.keywords.size() > 1) {
      raise<TypeError>("write {}(a, b) to choose between two, or {}(a, axis=0) to reduce an axis",
                       function.pairwise, name);
    }
    Rows rows(scope_, operands.subspan(subject_of(step)), result.key, result.is_pending);
    const Arguments in(function.parameters, function.required, operands, step.keywords, rows);
    // `count()` stands for the table's rows, though it names none.
    uses_names_ |= operands.empty();
    if (scope_.grouping == nullptr || result.level == Level::constant ||
        function.reach < Reach::mergeable)
      return function.call(in);

    if (in.has("axis") || in.has("keepdims"))
      throw TypeError("within groups there is no axis to name");
    if (const auto done = scope_.grouping->calls.find(result.key);
        done != scope_.grouping->calls.end())
      return done->second;
    const Term term = function.call(in);
    result.is_pending |= rows.is_pending();
    if (!result.is_pending) scope_.grouping->calls.emplace(result.key, term);
    return term;
  }

  void note_extents(const Shape& shape) {
    longest_.resize(std::max(longest_.size(), shape.size()), 1);
    for (std::size_t i = 0; i < shape.size(); ++i)
      longest_[i] = std::max(longest_[i], static_cast<double>(shape[shape.size() - 1 - i]));
  }

  /// Checks that the operands broadcast, and limits the result's size. Reductions and scans move
  /// axes, so broadcasting their results again and again could ask for any amount of memory.
  void check_shapes(std::span<const Term> operands) const {
    constexpr double always_allowed = 1 << 24;
    Shape shape;
    for (const Term& operand : operands) {
      const Array<>* array = operand.array();
      if (array == nullptr) continue;
      const std::optional<Shape> both = broadcast(shape, array->shape());
      if (!both) {
        raise<ShapeError>(
            "the shapes {} and {} do not broadcast; from the last axis backwards, extents must be "
            "equal or 1",
            to_string(shape), to_string(array->shape()));
      }
      shape = *both;
    }
    const auto product = [](const auto& extents) {
      return std::accumulate(extents.begin(), extents.end(), 1.0, std::multiplies<double>());
    };
    if (product(shape) > std::max(always_allowed, product(longest_))) {
      raise<LimitError>(
          "the shape {} is larger than all the variables broadcast together; check axis and "
          "keepdims",
          to_string(shape));
    }
  }

  std::string_view text_;
  const Scope& scope_;
  std::vector<Part> stack_;
  bool gives_column_ = false;
  bool uses_names_ = false;
  /// The greatest extents among the arrays that were named, from the last axis backwards.
  std::vector<double> longest_;
};

}  // namespace

std::string callee(const Step& call) {
  return call.token.is("@") ? "matmul" : std::get<std::string>(call.token.value);
}

Formula::Formula(std::string_view given) {
  const StrictFloats strict;
  const Timed timed(Activity::parsing, "parse formula");
  text_ = std::make_shared<std::string>(given);
  steps_ = parse(*text_);
}

std::set<std::string> Formula::names() const {
  std::set<std::string> found;
  for (const Step& step : steps_) {
    if (step.kind == Step::Kind::name) found.insert(std::get<std::string>(step.token.value));
  }
  return found;
}

Scope scope_of(const Table& table, Grouping* grouping) {
  const auto find = [&table](const std::string& name) -> std::optional<Term> {
    if (!table.contains(name)) return std::nullopt;
    return term_of(TableAccess::find(table, name));
  };
  return {"column",         find,    [&table] { return table.names(); }, Shape{table.rows()},
          target_of(table), grouping};
}

Part evaluate_in(const Scope& scope, const Formula& formula, Wanted wanted) {
  const StrictFloats strict;
  return Evaluation(formula.text(), scope).run(formula.steps(), wanted);
}

}  // namespace onepass::detail::inline data::formula

namespace onepass {

using namespace detail::formula;

Array<> evaluate(std::string_view formula, const Table& table) {
  return *evaluate_in(scope_of(table), Formula(formula), Wanted::array).term.array();
}

Array<> evaluate(std::string_view formula, const std::map<std::string, Array<>>& variables) {
  const auto find = [&](const std::string& name) -> std::optional<Term> {
    const auto found = variables.find(name);
    if (found == variables.end()) return std::nullopt;
    return term_of(found->second);
  };
  const auto names = [&] {
    std::vector<std::string> all;
    all.reserve(variables.size());
    for (const auto& variable : variables) all.push_back(variable.first);
    return all;
  };
  return *evaluate_in({"variable", find, names, Shape{}}, Formula(formula), Wanted::array)
              .term.array();
}

}  // namespace onepass
