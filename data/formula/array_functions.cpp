// The rows of the function table in formulas. Each parameter's type says how its term is read.
#include <numeric>
#include <onepass/arrange.hpp>
#include <onepass/create.hpp>
#include <onepass/math.hpp>
#include <onepass/select.hpp>

#include "data/formula/constants.hpp"
#include "data/formula/functions.hpp"
#include "data/formula/operations.hpp"
#include "data/formula/times.hpp"
#include "frontend/array/nodes.hpp"
#include "frontend/array/tags.hpp"

namespace onepass::detail::inline data::formula {
namespace {

/// The most trips through its arrays that one call may take, and the most arrays in a list. They
/// keep a short formula from taking any amount of time or memory.
constexpr std::int64_t most_trips = 4096;
constexpr std::size_t most_listed = 16;

std::size_t count_arrays(const Term& term) {
  const auto* list = term.as<List>();
  if (list == nullptr) return term.array() != nullptr && term.array()->size() > 1 ? 1 : 0;
  return std::transform_reduce(list->items.begin(), list->items.end(), std::size_t{0}, std::plus(),
                               count_arrays);
}

/// Times keep their kind, and a list is an array with its items along the first axis.
Array<> operand_of(const Term& term) {
  const auto* list = term.as<List>();
  if (list == nullptr) return is_temporal(term) ? *term.array() : array_of(term);
  if (count_arrays(term) > most_listed)
    raise<LimitError>("a list holds {} arrays, over the limit of {}", count_arrays(term),
                      most_listed);
  if (list->items.empty()) return zeros({0});
  std::vector<Array<>> items;
  items.reserve(list->items.size());
  for (const Term& item : list->items) items.push_back(operand_of(item));
  return stack(items);
}

template <class T>
T read_as(std::string_view parameter, const Term& term) {
  const bool is_none = term.as<None>() != nullptr;
  if constexpr (std::is_same_v<T, Operand>) {
    if (term.is_constant()) return Operand(scalar_beside(term, number_type(term)));
    return is_none ? Operand() : Operand(operand_of(term));
  } else if constexpr (std::is_same_v<T, Axes>) {
    return constant_axes(parameter, term);
  } else if constexpr (std::is_same_v<T, Shape>) {
    return constant_integers(parameter, term);
  } else if constexpr (std::is_same_v<T, numpy::MaybeInt>) {
    return is_none ? T() : constant_integer(parameter, term);
  } else if constexpr (std::is_same_v<T, numpy::Word>) {
    if (const auto* word = term.as<std::string>()) return *word;
    raise<TypeError>("{} must be a string, not {}", parameter, describe(term));
  } else if constexpr (std::is_same_v<T, double>) {
    if (const std::optional<double> number = real_of(term)) return *number;
    raise<TypeError>("{} must be a constant real number, not {}", parameter, describe(term));
  } else {
    return static_cast<T>(constant_integer(parameter, term));
  }
}

template <class T>
T read_as(std::string_view parameter, const Arguments& in, const T& otherwise) {
  return in.has(parameter) ? read_as<T>(parameter, in.named(parameter)) : otherwise;
}

struct Parameter {
  enum class Kind : std::uint8_t { required, optional, named };

  std::string_view name;
  Kind kind;
};

/// Named parameters go last, also after the axes of a reduction.
Callable callable_of(std::initializer_list<Parameter> parameters,
                     Array<> (*call)(const Arguments&)) {
  const auto on_their_target = [call](const Arguments& in) {
    const auto array = [&](std::size_t place) {
      const bool is_array = place < in.all().size() && in[place].array() != nullptr;
      return is_array ? Operand(*in[place].array()) : Operand();
    };
    const TargetOf target({array(0), array(1), array(2)});
    return term_of(call(in));
  };
  Callable function{.parameters = {}, .required = 0, .call = on_their_target, .broadcasts = false};
  using enum Parameter::Kind;
  for (const Parameter::Kind kind : {required, optional, named}) {
    for (const Parameter& parameter : parameters) {
      if (parameter.kind == kind) function.parameters.push_back(parameter.name);
    }
    if (kind == required) function.required = function.parameters.size();
  }
  return function;
}

// NOLINTBEGIN(readability-identifier-naming, bugprone-macro-parentheses)
#define ONEPASS_NAME_array(x) \
  , { #x, Parameter::Kind::required }
#define ONEPASS_NAME_real ONEPASS_NAME_array
#define ONEPASS_NAME_required(T, p) \
  , { #p, Parameter::Kind::required }
#define ONEPASS_NAME_optional(T, p, value) \
  , { #p, Parameter::Kind::optional }
#define ONEPASS_NAME_named(T, p, value) \
  , { #p, Parameter::Kind::named }

#define ONEPASS_READ_array(x) , operand_of(in.named(#x))
#define ONEPASS_READ_real ONEPASS_READ_array
#define ONEPASS_READ_required(T, p) , read_as<T>(#p, in.named(#p))
#define ONEPASS_READ_optional(T, p, value) , read_as<T>(#p, in, value)
#define ONEPASS_READ_named ONEPASS_READ_optional

#define ONEPASS_ADD(name, rule, ...)                                                              \
  table[#name] = callable_of({ONEPASS_LIST(ONEPASS_NAME, __VA_ARGS__)}, [](const Arguments& in) { \
    return numpy::name(ONEPASS_LIST(ONEPASS_READ, __VA_ARGS__));                                  \
  });
#define ONEPASS_ADD_REDUCTION(name, rule, ...)                                                    \
  table[#name] =                                                                                  \
      callable_of({ONEPASS_LIST(ONEPASS_NAME, __VA_ARGS__),                                       \
                   {"axis", Parameter::Kind::optional},                                           \
                   {"keepdims", Parameter::Kind::optional}},                                      \
                  [](const Arguments& in) {                                                       \
                    return numpy::name(ONEPASS_LIST(ONEPASS_READ, __VA_ARGS__),                   \
                                       constant_axes("axis", in.named("axis")), in.keeps_dims()); \
                  });
// NOLINTEND(readability-identifier-naming, bugprone-macro-parentheses)

void add_rows(Callables& table) {
  using numpy::Int, numpy::MaybeInt, numpy::Word;
  ONEPASS_ARRAY_FUNCTIONS(ONEPASS_ADD, ONEPASS_ADD, ONEPASS_ADD_REDUCTION)
}

/// As in pandas, the first elements are missing, so that the result fits its table. So integers
/// become `float64`, once they are subtracted.
Term padded_diff(const Arguments& in) {
  const Array<> given = operand_of(in[0]);
  const TargetOf target({given});
  const bool is_plain_integer = is_integral(given.dtype()) && tag_of(given) == Tag::none;
  const Array<> x = is_plain_integer ? given.astype(DType::int64) : given;
  const std::int64_t axis = read_as<std::int64_t>("axis", in, -1);
  const Array<> steps =
      numpy::diff(x, read_as<std::int64_t>("n", in, 1), axis, read_as<Operand>("prepend", in, {}),
                  read_as<Operand>("append", in, {}));
  const std::size_t along = checked_axis("diff", axis, x.shape());
  std::vector<std::pair<std::int64_t, std::int64_t>> widths(x.shape().size());
  widths[along].first = x.shape()[along] - steps.shape()[along];
  if (widths[along].first <= 0) return term_of(steps);
  if (may_hold_missing_time(tag_of(steps)))
    return term_of(pad(steps, widths, {.value = missing_time}));
  return pad(steps.astype(result_of(Fold::mean, steps.dtype())), widths,
             {.value = std::numeric_limits<float>::quiet_NaN()});
}

std::int64_t shorter_length(const Arguments& in) {
  return std::min(operand_of(in[0]).size(), operand_of(in[1]).size());
}

/// Nested calls of `where`, which gives constants and times their types.
Term selected(const Arguments& in) {
  const auto* conditions = in[0].as<List>();
  const auto* choices = in[1].as<List>();
  if (conditions == nullptr || choices == nullptr || conditions->items.empty() ||
      conditions->items.size() != choices->items.size()) {
    throw ValueError("condlist and choicelist must be lists of one length, and not empty");
  }
  Term result = in.has("default") ? in[2] : Whole{0};
  for (std::size_t i = choices->items.size(); i-- > 0;) {
    if (!conditions->items[i].is_bool())
      raise<TypeError>("condition {} is {}, not bool", i, describe(conditions->items[i]));
    result = compute(Op::where, {conditions->items[i], choices->items[i], result});
  }
  return result;
}

}  // namespace

void add_array_functions(Callables& table) {
  add_rows(table);
  table["diff"].call = padded_diff;
  const auto limit = [&](std::string_view name, std::string_view what,
                         std::int64_t (*count_trips)(const Arguments&)) {
    table[name].call = [=, call = table[name].call](const Arguments& in) {
      if (const std::int64_t trips = count_trips(in); trips > most_trips)
        raise<LimitError>("{} is {}, over the limit of {}", what, trips, most_trips);
      return call(in);
    };
  };
  limit("diff", "n", [](const Arguments& in) { return in.integer("n").value_or(1); });
  limit("polyval", "the length of p", [](const Arguments& in) { return operand_of(in[0]).size(); });
  limit("convolve", "the length of the shorter array", shorter_length);
  limit("correlate", "the length of the shorter array", shorter_length);
  limit("isin", "the length of the shorter array", [](const Arguments& in) {
    return is_complex(operand_of(in[0]).dtype()) || is_complex(operand_of(in[1]).dtype())
               ? shorter_length(in)
               : 1;
  });
  table["select"] = {{"condlist", "choicelist", "default"}, 2, selected, {}, false};
  // With a list it is `in`, which also takes texts and dates.
  table["isin"].call = [on_arrays = table["isin"].call](const Arguments& in) {
    if (in[1].as<List>() == nullptr || in[0].as<List>() != nullptr) return on_arrays(in);
    const Term found = is_member(in[0], in[1]);
    return read_as("invert", in, false) ? compute(Op::logical_not, {found}) : found;
  };
}

}  // namespace onepass::detail::inline data::formula
