// What `Code` means, in plain C++ that shares nothing with the compiler. Both throw `Invalid` if
// the results are not defined.
#pragma once

#include "program.hpp"

namespace onepass::fuzz {

Exact plain_call(const Code& code, Typed first, Typed second);

struct PlainLaunch {
  /// The error that the launch must end with, if any.
  std::string error;
  /// Poison reached a branch that may have no effect, and so may have been removed.
  bool may_fail = false;
  Values out;
};

PlainLaunch plain_launch(const Step& step, const test::Twin& line, const test::Twin& table);

}  // namespace onepass::fuzz
