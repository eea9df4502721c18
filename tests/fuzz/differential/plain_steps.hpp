#pragma once

#include "execute.hpp"

namespace onepass::fuzz {

test::Twin twin_of(const Array<>& array);

/// The result in plain C++, unless the step is one that only the interpreter knows or is too large.
std::optional<Reading> plain_result(const Step& step, const std::vector<Array<>>& arrays);

/// The name of the error with which the step must refuse its plain numbers or its types, or empty.
std::string_view plain_refusal(const Step& step, const std::vector<Array<>>& arrays);

}  // namespace onepass::fuzz
