#include "data/formula/arguments.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "data/formula/constants.hpp"
#include "data/formula/source.hpp"
#include "ir/core/types.hpp"

namespace onepass::detail::inline data::formula {

Arguments::Arguments(std::span<const std::string_view> parameters, std::size_t required,
                     std::span<const Term> terms, std::span<const std::string_view> keywords,
                     Rows& rows)
    : parameters_(parameters),
      terms_(parameters.size()),
      is_given_(parameters.size()),
      rows_(rows) {
  const auto refuse = [&](const std::string& problem) {
    raise<TypeError>("{}; the parameters are ({})", problem, fmt::join(parameters, ", "));
  };
  const std::size_t unnamed = terms.size() - keywords.size();
  if (unnamed > parameters.size()) refuse(fmt::format("{} arguments are too many", terms.size()));
  for (std::size_t i = 0; i < terms.size(); ++i) {
    std::size_t place = i;
    if (i >= unnamed) {
      const std::string_view keyword = keywords[i - unnamed];
      place = std::ranges::find(parameters, keyword) - parameters.begin();
      if (place == parameters.size())
        refuse(fmt::format("there is no parameter {} (write == to compare)", in_quotes(keyword)));
      if (is_given_[place]) refuse(fmt::format("{} is given twice", keyword));
    }
    is_given_[place] = true;
    terms_[place] = terms[i];
  }
  for (std::size_t place = 0; place < required; ++place) {
    if (!is_given_[place]) refuse(fmt::format("the argument {} is missing", parameters[place]));
  }
}

const Term& Arguments::named(std::string_view parameter) const {
  static const Term none;
  const auto found = std::ranges::find(parameters_, parameter);
  return found != parameters_.end() ? terms_[found - parameters_.begin()] : none;
}

std::optional<std::int64_t> Arguments::integer(std::string_view parameter) const {
  const Term& term = named(parameter);
  if (term.as<None>() != nullptr) return std::nullopt;
  return constant_integer(parameter, term);
}

bool Arguments::has(std::string_view parameter) const {
  const auto found = std::ranges::find(parameters_, parameter);
  return found != parameters_.end() && is_given_[found - parameters_.begin()];
}

Shape constant_integers(std::string_view parameter, const Term& term) {
  const auto* list = term.as<List>();
  Shape numbers;
  for (const Term& each : list != nullptr ? std::span(list->items) : std::span(&term, 1))
    numbers.push_back(constant_integer(parameter, each));
  return numbers;
}

Axes constant_axes(std::string_view parameter, const Term& term) {
  Axes axes = Axes::all();
  if (term.as<None>() == nullptr) axes.list = constant_integers(parameter, term);
  return axes;
}

std::int64_t constant_integer(std::string_view parameter, const Term& term) {
  const std::optional<Whole> whole = whole_of(term);
  if (!whole) {
    raise<TypeError>("{} must be a constant integer, not {}{}", parameter,
                     term.as<Array<>>() != nullptr ? "an array of " : "", describe(term));
  }
  if (*whole < -INT64_MAX || *whole > INT64_MAX)
    raise<LimitError>("{} is {}, which does not fit in 64 bits", parameter, *whole);
  return static_cast<std::int64_t>(*whole);
}

}  // namespace onepass::detail::inline data::formula
