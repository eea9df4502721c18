// Finding the calls in a formula that look at other rows than their own.
#pragma once

#include "data/dataset/pipeline.hpp"
#include "data/formula/evaluate.hpp"
#include "data/formula/functions.hpp"

namespace onepass::detail::inline data::datasets {

/// A mergeable reduction, a scan or a window, whose arguments are elementwise.
struct Call {
  formula::Reach reach;
  std::string function;
  /// The whole call, and where that starts in the formula.
  std::string text;
  std::size_t offset = 0;
  /// For a scan: the text of its argument.
  std::string argument{};
  /// For a window: how many rows before and after its own it needs.
  std::int64_t before = 0;
  std::int64_t after = 0;
};

struct Calls {
  /// Those with no other inside them, from left to right.
  std::vector<Call> innermost;
  /// Whether some part of the formula needs all rows at once, as `rank` does.
  bool needs_all_rows = false;

  [[nodiscard]] bool is_elementwise() const { return innermost.empty() && !needs_all_rows; }
};

/// `input` tells the columns from constants such as `e`.
Calls calls_in(const formula::Formula& formula, const Pipeline& input);

}  // namespace onepass::detail::inline data::datasets
