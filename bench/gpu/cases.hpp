// onepass's side of each GPU benchmark. runner/cases.py has the inputs and the expected results.
#pragma once

#include <functional>
#include <onepass/array.hpp>
#include <string>
#include <vector>

namespace onepass::bench {

using Arrays = std::vector<Array<>>;

/// Takes inputs that are on the card. The results may be pending.
using Case = std::function<Arrays(const Arrays& inputs)>;

/// Throws `std::invalid_argument` if there is no such case.
const Case& case_named(const std::string& name);

}  // namespace onepass::bench
