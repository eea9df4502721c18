#pragma once

#include <string>

namespace onepass {

struct Options {
  /// Raise `IndexError` when a kernel indexes outside a view.
  bool check_bounds = true;
  /// Allow fused multiply-adds, reassociation and coarser approximations.
  bool fast_math = false;
  /// Promise that a function of two numbers is associative and commutative, so that its `reduce`
  /// may take the elements in any order.
  bool reorderable = false;
  /// What errors call the function.
  std::string name{};
};

}  // namespace onepass
