// The functions that a formula can call.
#pragma once

#include <functional>
#include <map>

#include "data/formula/arguments.hpp"

namespace onepass::detail::inline data::formula {

struct Callable {
  std::vector<std::string_view> parameters;
  std::size_t required;
  std::function<Term(const Arguments&)> call;
  /// Set where a second argument without a name could mean two things.
  std::string_view pairwise{};
};

using Callables = std::map<std::string_view, Callable>;

const Callables& functions();

/// Reductions, scans and rolling windows.
void add_folds(Callables& table);

}  // namespace onepass::detail::inline data::formula
