// What a program must give.
//
// Each step runs alone on the interpreter, from stored row-major operands, so that no view is
// composed and nothing fuses. Where plain C++ knows the step, that must give the same.
//
// The last bits of a maths function are the target's own. So the target runs that step alone too,
// and once its answer is found close enough, the rest must follow from it bit for bit.
#pragma once

#include "tolerance.hpp"

namespace onepass::fuzz {

struct Expected : Reading {
  Tolerance tolerance{};
};

/// A reading that is not what was expected.
struct Difference {
  Expected expected;
  std::string description;
  bool is_about_error = false;
  /// Of the first wrong value.
  std::size_t position = 0;
};

std::optional<Difference> difference_of(const Reading& actual, const Expected& expected);

struct Expectation {
  std::vector<Expected> readings{};
  /// Whether it holds only for the target that it was made for.
  bool is_specific = false;
  /// Then a single step went wrong, and the readings stop there.
  std::optional<Difference> difference{};
};

/// Throws `Invalid` if there is no telling.
Expectation expectation_of(const Program& program, Target target);

}  // namespace onepass::fuzz
