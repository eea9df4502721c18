#include "data/formula/term.hpp"

#include <onepass/create.hpp>
#include <onepass/math.hpp>

#include "data/formula/constants.hpp"
#include "data/formula/source.hpp"
#include "frontend/array/tags.hpp"
#include "ir/core/types.hpp"

namespace onepass::detail::inline data::formula {
namespace {

std::optional<DType> type_if_number(const Term& term) {
  if (const auto* array = term.as<Array<>>()) return array->dtype();
  if (const auto* scalar = term.as<Scalar>()) return scalar->type;
  if (term.as<Whole>() != nullptr) return DType::int64;
  if (term.as<Durations>() != nullptr) return DType::float64;
  return std::nullopt;
}

}  // namespace

bool Term::is_bool() const {
  return type_if_number(*this) == DType::bool_ ||
         (array() != nullptr && tag_of(*array()) == Tag::condition);
}

const Array<>* Term::array() const {
  if (const auto* times = as<Times>()) return &times->values;
  if (const auto* durations = as<Durations>()) return &durations->values;
  return as<Array<>>();
}

DType number_type(const Term& term) {
  if (const std::optional<DType> type = type_if_number(term)) return *type;
  std::string_view remedy;
  if (term.as<Text>() != nullptr) remedy = "; compare it with a string";
  if (term.as<std::string>() != nullptr) remedy = "; a column's name goes between back quotes";
  if (term.as<Times>() != nullptr) remedy = "; int64(t) gives their nanoseconds";
  if (term.as<List>() != nullptr)
    remedy = "; a list goes after \"in\", or is an argument such as \"axis=\"";
  raise<TypeError>("numbers are needed, not {}{}", describe(term), remedy);
}

std::string describe(const Term& term) {
  if (const auto* whole = term.as<Whole>()) return fmt::format("the integer {}", *whole);
  if (term.as<Durations>() != nullptr) return "durations";
  if (const std::optional<DType> type = type_if_number(term))
    return std::string(ir::name_of(*type));
  if (const auto* string = term.as<std::string>())
    return fmt::format("the string {}", in_quotes(*string));
  if (term.as<Text>() != nullptr) return "text";
  if (term.as<Times>() != nullptr) return "times";
  return term.as<List>() != nullptr ? "a list" : "None";
}

Term term_of(const Array<>& array) {
  if (tag_of(array) == Tag::time) return Times{array};
  if (tag_of(array) == Tag::duration) return Durations{array, array.astype(DType::float64)};
  return array;
}

Term term_of(const Column& column) {
  return column.kind == ColumnKind::text ? Term(TableAccess::text_of(column))
                                         : term_of(column.tagged());
}

Column column_of(const Term& term) {
  if (const auto* text = term.as<Text>()) return TableAccess::column_of(*text);
  return Column::of(term.array() != nullptr ? *term.array() : array_of(term));
}

Array<> missing_with(const Term& source, const Array<>& result) {
  const Array<>* array = source.array();
  if (array == nullptr || !may_hold_missing_time(tag_of(*array)) || result.dtype() != DType::int64)
    return result;
  return with_tag(where(isnan(*array), missing_time, result), Tag::integer);
}

Array<> array_of(const Term& term) {
  const DType type = number_type(term);
  if (const auto* array = term.as<Array<>>()) return *array;
  if (const auto* durations = term.as<Durations>()) return durations->reals;
  return Array<>(make_full("evaluate", Shape{}, scalar_beside(term, type)));
}

}  // namespace onepass::detail::inline data::formula
