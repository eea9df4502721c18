// What `Code` means, in plain C++ that shares nothing with the compiler. These throw `Invalid` if
// the results are not defined.
#pragma once

#include "program.hpp"

namespace onepass::fuzz {

struct OutOfRange : std::exception {};

/// Throws `OutOfRange` if the result comes from a bad index into the table.
Exact plain_call(const Code& code, Typed first, Typed second);

struct PlainLaunch {
  /// The error that the launch must end with, if any.
  std::string error;
  /// Poison reached a branch that may have no effect, and so may have been removed.
  bool may_fail = false;
  Values out;
  DType type;
  Shape shape;
};

PlainLaunch plain_launch(const Step& step, const test::Twin& line, const test::Twin& table);
/// `in` has an array for each operand of the step.
PlainLaunch plain_rows(const Step& step, std::vector<test::Twin> in);

}  // namespace onepass::fuzz
