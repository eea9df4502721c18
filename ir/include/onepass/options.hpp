#pragma once

#include <string>

namespace onepass {

struct Options {
  /// Raise `IndexError` when a kernel indexes outside a view.
  bool check_bounds = true;
  /// Allow fused multiply-adds, reassociation and coarser approximations.
  bool fast_math = false;
  /// Take floating-point numbers below the normal range for zero, which some processors need to
  /// keep their speed.
  bool flush_denormals = false;
  /// Promise that a function of two numbers is associative and commutative, so that its `reduce`
  /// may take the elements in any order.
  bool reorderable = false;
  /// What errors call the function.
  std::string name{};
};

namespace detail::inline ir {

/// How far floating-point arithmetic may stray from IEEE 754.
struct FloatMode {
  bool fast_math = false;
  bool flush_denormals = false;
};

inline FloatMode float_mode_of(const Options& options) {
  return {options.fast_math, options.flush_denormals};
}

}  // namespace detail::inline ir
}  // namespace onepass
