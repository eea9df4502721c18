// Runs a formula's steps on a stack, and builds the same graph as the C++ expression would. None of
// the formula's text enters that graph: names only choose arrays, and constants become the kernel's
// arguments.
#include <algorithm>
#include <numbers>
#include <numeric>
#include <onepass/arrange.hpp>
#include <onepass/formula.hpp>

#include "data/formula/functions.hpp"
#include "data/formula/operations.hpp"
#include "data/formula/parser.hpp"
#include "data/formula/source.hpp"
#include "data/formula/times.hpp"
#include "ir/core/strict_floats.hpp"
#include "ir/core/types.hpp"
#include "runtime/profile/timed.hpp"
#include "runtime/support/nearest.hpp"

namespace onepass::detail::inline data::formula {
namespace {

/// Where names are looked up.
struct Scope {
  /// "column" or "variable".
  std::string_view noun;
  std::function<std::optional<Term>(const std::string&)> find;
  std::function<std::vector<std::string>()> names;
  /// The result's shape for a formula that uses no name.
  Shape shape_of_constant;
};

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

std::string callee(const Step& call) {
  return call.token.is("@") ? "matmul" : std::get<std::string>(call.token.value);
}

class Evaluation {
 public:
  Evaluation(std::string_view text, const Scope& scope) : text_(text), scope_(scope) {}

  Array<> run(std::span<const Step> steps) {
    for (const Step& step : steps) at(step, [&] { perform(step); });
    Array<> result = at(steps.back(), [&] {
      const Term& last = stack_.back();
      return is_temporal(last) ? tagged_array_of(last) : array_of(last);
    });
    return uses_names_ ? result : broadcast_to(result.reshape({}), scope_.shape_of_constant);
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

  void perform(const Step& step) {
    const auto first = stack_.end() - static_cast<std::ptrdiff_t>(step.operands);
    std::vector<Term> operands(std::move_iterator{first}, std::move_iterator{stack_.end()});
    stack_.erase(first, stack_.end());
    if (step.kind == Step::Kind::list) {
      stack_.emplace_back(List{std::move(operands)});
      return;
    }
    const auto function =
        step.kind == Step::Kind::call ? functions().find(callee(step)) : functions().end();
    const bool broadcasts = function == functions().end() || function->second.broadcasts;
    if (broadcasts) check_shapes(operands);
    stack_.push_back(result_of(step, operands));
    if (!broadcasts) check_shapes({&stack_.back(), 1});
    if (step.is_chained) stack_.push_back(std::move(operands.back()));
  }

  Term result_of(const Step& step, std::span<const Term> operands) {
    switch (step.kind) {
      case Step::Kind::literal: return literal_term(step.token.value);
      case Step::Kind::name: return look_up(step.token);
      case Step::Kind::call: return call(step, operands);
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

  Term look_up(const Token& token) {
    const auto& name = std::get<std::string>(token.value);
    if (std::optional<Term> found = scope_.find(name)) {
      uses_names_ = true;
      if (const Array<>* array = found->array()) note_extents(array->shape());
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

  [[nodiscard]] Term call(const Step& step, std::span<const Term> operands) const {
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
    return function.call({function.parameters, function.required, operands, step.keywords});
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
  std::vector<Term> stack_;
  bool uses_names_ = false;
  /// The greatest extents among the arrays that were named, from the last axis backwards.
  std::vector<double> longest_;
};

Array<> evaluate_in(const Scope& scope, std::string_view text) {
  const StrictFloats strict;
  const Timed timed(Activity::parsing, "parse formula");
  return Evaluation(text, scope).run(parse(text));
}

}  // namespace
}  // namespace onepass::detail::inline data::formula

namespace onepass {

using detail::formula::Term;

Array<> evaluate(std::string_view formula, const Table& table) {
  const auto find = [&](const std::string& name) -> std::optional<Term> {
    if (!table.contains(name)) return std::nullopt;
    if (table.kind(name) == ColumnKind::text) return table.text(name);
    return detail::formula::term_of(table[name]);
  };
  return detail::formula::evaluate_in(
      {"column", find, [&] { return table.names(); }, Shape{table.rows()}}, formula);
}

Array<> evaluate(std::string_view formula, const std::map<std::string, Array<>>& variables) {
  const auto find = [&](const std::string& name) -> std::optional<Term> {
    const auto found = variables.find(name);
    if (found == variables.end()) return std::nullopt;
    return detail::formula::term_of(found->second);
  };
  const auto names = [&] {
    std::vector<std::string> all;
    all.reserve(variables.size());
    for (const auto& variable : variables) all.push_back(variable.first);
    return all;
  };
  return detail::formula::evaluate_in({"variable", find, names, Shape{}}, formula);
}

}  // namespace onepass
