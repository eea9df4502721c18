#include "data/formula/times.hpp"

#include <algorithm>
#include <onepass/create.hpp>
#include <onepass/math.hpp>

#include "data/formats/csv/times.hpp"
#include "data/formula/operations.hpp"
#include "data/formula/source.hpp"
#include "frontend/array/tags.hpp"
#include "ir/core/types.hpp"

namespace onepass::detail::inline data::formula {
namespace {

std::int64_t time_in_string(const Term& term) {
  const auto* date = term.as<std::string>();
  if (date == nullptr) {
    raise<TypeError>(
        "times go with times, durations or a date such as '2020-04-03', not with {}; int64(t) "
        "gives "
        "their nanoseconds",
        describe(term));
  }
  // A year or a month stands for its start.
  const std::string_view rest = date->size() == 4 ? "-01-01" : date->size() == 7 ? "-01" : "";
  const csv::TimeReadings readings = csv::parse_time(*date + std::string(rest));
  const std::optional<std::int64_t> time = readings.in_order[0];
  if (!time || readings.needs_order) {
    raise<ValueError>(
        "{} is not a date from 1678 to 2261 with its year first; write it as '2020-04-03' or "
        "'2020-04-03 12:30'",
        in_quotes(*date));
  }
  return *time;
}

/// `later - earlier` in `float64`. Times may lie more than 2^63 nanoseconds apart, so the halves
/// are subtracted separately.
Array<> real_time_between(const Array<>& later, const Array<>& earlier) {
  const Array<> a = untagged(later);
  const Array<> b = untagged(earlier);
  const Array<> between = ((a >> 32) - (b >> 32)) * 0x1p32 + ((a & UINT32_MAX) - (b & UINT32_MAX));
  return where(isnan(later) || isnan(earlier), std::numeric_limits<double>::quiet_NaN(), between);
}

}  // namespace

Array<> tagged_array_of(const Term& term) {
  return is_temporal(term) ? *term.array() : with_tag(full({}, time_in_string(term)), Tag::time);
}

Term nanoseconds_of(const Term& term) {
  if (is_temporal(term)) return untagged(*term.array());
  return Whole{time_in_string(term)};
}

std::optional<Term> on_times(Op op, std::span<const Term> operands) {
  const Typing typing = info(op).typing;
  const bool compares = typing == Typing::comparison;
  const std::span<const Term> values = operands.subspan(first_converted(op));
  const auto has_times = [](const Term& term) { return term.as<Times>() != nullptr; };
  const bool is_on_times = std::ranges::any_of(values, has_times);
  const auto string = std::ranges::find_if(
      values, [](const Term& term) { return term.as<std::string>() != nullptr; });
  if (string != values.end() && std::ranges::any_of(values, is_temporal)) {
    // Beside a time, a string is a date, unless only a duration would do.
    const std::string& text = std::get<std::string>(*string);
    if (!is_on_times || op == Op::add || (op == Op::subtract && duration_if_any(text))) {
      std::vector<Term> read(operands.begin(), operands.end());
      read[&*string - operands.data()] =
          term_of(with_tag(full({}, duration_in(text)), Tag::duration));
      return compute(op, read);
    }
  }
  const bool keeps_kind = op == Op::add || op == Op::subtract || op == Op::where ||
                          typing == Typing::common ||
                          (!is_on_times && (op == Op::negate || op == Op::abs));
  if (!(compares || keeps_kind) || !(is_on_times || std::ranges::all_of(values, is_temporal)))
    return std::nullopt;

  std::vector<Array<>> arrays;
  if (op == Op::where) arrays.push_back(array_of(operands[0]));
  for (const Term& value : values) arrays.push_back(tagged_array_of(value));
  std::vector<ArrayOperand> in;
  in.reserve(arrays.size());
  for (const Array<>& array : arrays) in.push_back(array_operand(array));
  const Array<> result = apply_with_tags(op, in);
  if (is_on_times) {
    if (tag_of(result) != Tag::duration) return term_of(result);
    return Durations{result, real_time_between(arrays[0], arrays[1])};
  }

  std::vector<Term> reals(operands.size());
  std::ranges::transform(operands, reals.begin(), array_of);
  const Array<> in_reals = array_of(compute(op, reals));
  if (!compares) return Durations{result, in_reals};
  return where(isnan(arrays[0]) || isnan(arrays[1]), in_reals, result);
}

}  // namespace onepass::detail::inline data::formula
