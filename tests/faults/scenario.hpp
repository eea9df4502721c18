// Work in steps, each of which is made to fail at every place where it can.
#pragma once

#include "support/test.hpp"

namespace onepass::test {

/// Makes one call of some kind fail.
struct Saboteur {
  /// The `nth` from now on, counted from 1.
  std::function<void(int nth)> arm;
  /// Says whether that call came.
  std::function<bool()> disarm;
  /// Without, nothing is cached until the step first gets through, so its planning fails too.
  bool retries = true;
};

/// Runs each step of some array work with the first, second, ... call failing, until none is left.
/// It must throw an `Error` or `std::bad_alloc`, or succeed. After an error the step must work, and
/// all arrays must be right. New sizes need new plans. Gives the failures made.
int sabotage_arrays(const Saboteur& saboteur, Target target, int size);

}  // namespace onepass::test
