// Times and durations in formulas. Between themselves they follow the rules of `Array<>`.
#pragma once

#include <onepass/detail/op.hpp>
#include <span>

#include "data/formula/term.hpp"

namespace onepass::detail::inline data::formula {

inline bool is_temporal(const Term& term) {
  return term.as<Times>() != nullptr || term.as<Durations>() != nullptr;
}

/// Times, durations, or the time that a string gives.
Array<> tagged_array_of(const Term& term);

/// The same as plain integers. A string gives a constant.
Term nanoseconds_of(const Term& term);

/// A number and a unit, in lower case and the singular.
struct Amount {
  std::string_view count;
  std::string unit;
};
/// Those of a text such as '1h 30min'. A unit alone counts once. Empty if the text has another
/// form.
std::vector<Amount> amounts_in(std::string_view text);
/// `count * each`, unless that has a fraction or is out of range.
std::optional<std::int64_t> times_whole(std::string_view count, std::int64_t each);

/// In nanoseconds. The second throws `ValueError` for a text that is no duration.
std::optional<std::int64_t> duration_if_any(std::string_view text);
std::int64_t duration_in(std::string_view text);

/// The result of an op on times or durations. Nothing if the operands count as numbers.
std::optional<Term> on_times(Op op, std::span<const Term> operands);

}  // namespace onepass::detail::inline data::formula
