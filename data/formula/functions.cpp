#include "data/formula/functions.hpp"

#include <cmath>
#include <numbers>
#include <onepass/arrange.hpp>
#include <onepass/math.hpp>
#include <onepass/products.hpp>

#include "data/formula/constants.hpp"
#include "data/formula/evaluate.hpp"
#include "data/formula/operations.hpp"
#include "data/formula/times.hpp"
#include "frontend/array/tags.hpp"
#include "ir/core/types.hpp"

namespace onepass::detail::inline data::formula {
namespace {

/// Aliases from NumPy, pandas and Python, each with onepass's name. `remainder` has NumPy's
/// meaning.
constexpr std::pair<std::string_view, std::string_view> aliases[] = {
    {"arcsin", "asin"},       {"arccos", "acos"},
    {"arctan", "atan"},       {"arctan2", "atan2"},
    {"arcsinh", "asinh"},     {"arccosh", "acosh"},
    {"arctanh", "atanh"},     {"absolute", "abs"},
    {"power", "pow"},         {"remainder", "mod"},
    {"conjugate", "conj"},    {"angle", "arg"},
    {"std", "stddev"},        {"rolling_std", "rolling_stddev"},
    {"dayofweek", "weekday"}, {"isnull", "isna"},
    {"notnull", "notna"},     {"int", "int64"},
    {"float", "float64"},     {"deg2rad", "radians"},
    {"rad2deg", "degrees"},   {"complex", "make_complex"},
};

void add_ops(Callables& table) {
#define ONEPASS_ROW(name, ...) Op::name,
  for (const Op op : {ONEPASS_NUMPY_OPS(ONEPASS_ROW) ONEPASS_LAZY_OPS(ONEPASS_ROW) ONEPASS_STD_OPS(
           ONEPASS_ROW) ONEPASS_BIT_OPS(ONEPASS_ROW) Op::make_complex}) {
#undef ONEPASS_ROW
    Callable& function = table[info(op).name];
    function.parameters = {"x", "y", "z"};
    function.required = info(op).arity;
    function.parameters.resize(function.required);
    function.call = [op](const Arguments& in) { return compute(op, in.all()); };
  }
  table["where"].parameters = {"condition", "x", "y"};
  table["clip"].parameters = {"x", "min", "max"};
  table["pow"].call = [](const Arguments& in) { return power(in[0], in[1]); };
  table["conj"].call = [](const Arguments& in) {
    return is_complex(number_type(in[0])) ? compute(Op::conj, in.all()) : in[0];
  };
}

void add_casts(Callables& table) {
  for (std::size_t i = 0; i < std::size(dtype_table); ++i) {
    const auto type = static_cast<DType>(i);
    table[ir::name_of(type)] = {
        {"x"}, 1, [type](const Arguments& in) -> Term {
          const Term& x = in[0];
          if (type == DType::int64 && x.array() != nullptr &&
              may_hold_missing_time(tag_of(*x.array())))
            return with_tag(*x.array(), Tag::integer);
          if (is_complex(number_type(x)) && !is_complex(type))
            raise<TypeError>("{} has no such cast; use real, imag or abs first", describe(x));
          const bool becomes_real = x.as<Whole>() != nullptr && !is_integral(type);
          return array_of(becomes_real ? Term(scalar_beside(x, DType::float64)) : x).astype(type);
        }};
  }
}

Term with_same_bits(const Arguments& in) {
  const auto* name = in[1].as<std::string>();
  const std::optional<DType> type = name != nullptr ? dtype_named(*name) : std::nullopt;
  if (!type) raise<TypeError>("dtype must be the name of a type in quotes, such as 'uint32'");
  return Array<>(array_bit_cast(*type, array_of(in[0])));
}

void add_products(Callables& table) {
  table["matmul"] = {{"a", "b"}, 2, [](const Arguments& in) -> Term {
                       return matmul(array_of(in[0]), array_of(in[1]));
                     }};
  table["outer"] = {{"a", "b"}, 2, [](const Arguments& in) -> Term {
                      return outer(array_of(in[0]), array_of(in[1]));
                    }};
  table["vecdot"] = {{"a", "b", "axis"}, 2, [](const Arguments& in) -> Term {
                       return vecdot(array_of(in[0]), array_of(in[1]),
                                     in.integer("axis").value_or(-1));
                     }};
  for (const std::string_view name : {"matmul", "outer", "vecdot"}) {
    table[name].broadcasts = false;
    table[name].reach = Reach::array;
  }
}

/// Halves go to the even neighbour, as in Python and NumPy.
Term rounded(const Arguments& in) {
  const Term& x = in[0];
  const DType type = number_type(x);
  const std::int64_t decimals = in.integer("decimals").value_or(0);
  if (is_integral(type) && decimals >= 0) return x;
  if (decimals == 0) return compute(Op::rint, {x});
  const int most = computed_type(type) == DType::float32 ? 38 : 308;
  if (std::abs(decimals) > most)
    raise<ValueError>("decimals is {0}, and must be from -{1} to {1}", decimals, most);

  const Term scale = Scalar(std::pow(10.0, static_cast<double>(std::abs(decimals))));
  const Op there = decimals > 0 ? Op::multiply : Op::true_divide;
  const Op back = decimals > 0 ? Op::true_divide : Op::multiply;
  const Term scaled = compute(there, {x, scale});
  const Term result = compute(back, {compute(Op::rint, {scaled}), scale});
  if (!is_integral(type)) return compute(Op::where, {compute(Op::isinf, {scaled}), x, result});
  return missing_with(x, array_of(result).astype(type == DType::uint64 ? type : DType::int64));
}

Term is_missing(const Term& x) {
  if (x.as<Durations>() == nullptr && x.array() != nullptr && tag_of(*x.array()) != Tag::none)
    return isnan(*x.array());
  if (x.as<Text>() != nullptr) return compare(Op::equal, x, std::string());
  const Term numbers = x.is_constant() ? x : array_of(x);
  return compute(Op::not_equal, {numbers, numbers});
}

Callable of_one(Term (*function)(const Term&)) {
  return {{"x"}, 1, [function](const Arguments& in) { return function(in[0]); }};
}

Callable text_test(bool (*test)(std::string_view text, std::string_view part)) {
  return {{"text", "part"}, 2, [test](const Arguments& in) -> Term {
            const auto* column = in[0].as<Text>();
            const auto* part = in[1].as<std::string>();
            if (column == nullptr || part == nullptr) {
              raise<TypeError>("a text column and a string are needed, not {} and {}",
                               describe(in[0]), describe(in[1]));
            }
            return test_texts(*column, [&](const std::string& text) { return test(text, *part); });
          }};
}

Callables make_functions() {
  using std::numbers::pi;
  using View = std::string_view;
  Callables table;
  add_ops(table);
  add_casts(table);
  add_folds(table);
  add_products(table);
  add_array_functions(table);
  add_row_functions(table);
  add_calendar(table);
  table["roll"] = {
      {"x", "shift", "axis"}, 2, [](const Arguments& in) {
        return term_of(roll(is_temporal(in[0]) ? *in[0].array() : array_of(in[0]),
                            constant_axes("shift", in[1]), constant_axes("axis", in[2])));
      }};
  table["roll"].reach = Reach::array;
  table["bit_cast"] = {{"x", "dtype"}, 2, with_same_bits};
  table["round"] = {{"x", "decimals"}, 1, rounded};
  table["square"] = of_one([](const Term& x) { return power(x, Whole{2}); });
  table["radians"] =
      of_one([](const Term& x) { return compute(Op::multiply, {x, Scalar(pi / 180)}); });
  table["degrees"] =
      of_one([](const Term& x) { return compute(Op::multiply, {x, Scalar(180 / pi)}); });
  table["isna"] = of_one(is_missing);
  table["notna"] = of_one([](const Term& x) { return compute(Op::logical_not, {is_missing(x)}); });
  table["contains"] = text_test([](View text, View part) { return text.find(part) != View::npos; });
  table["startswith"] = text_test([](View text, View part) { return text.starts_with(part); });
  table["endswith"] = text_test([](View text, View part) { return text.ends_with(part); });
  for (const auto& [alias, name] : aliases) table[alias] = table.at(name);
  return table;
}

}  // namespace

Reach reach_of(const Step& step) {
  const auto found =
      step.kind == Step::Kind::call ? functions().find(callee(step)) : functions().end();
  return found != functions().end() ? found->second.reach : Reach::element;
}

bool takes_rows(const Step& step) {
  return reach_of(step) >= Reach::mergeable && reach_of(step) != Reach::array;
}

const Callables& functions() {
  static const Callables table = make_functions();
  return table;
}

}  // namespace onepass::detail::inline data::formula
