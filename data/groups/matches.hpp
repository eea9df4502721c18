// Which rows of two tables go together in a join.
#pragma once

#include <span>

#include "data/table/columns.hpp"

namespace onepass::detail::inline data {

/// A key of the left table and one of the right.
struct KeyPair {
  Column left;
  Column right;
};

/// The right table's rows by key. A missing key matches nothing.
class Matches {
 public:
  /// The kinds of each pair can match.
  explicit Matches(std::span<const KeyPair> keys);

  /// For each row of one side, whether the other has its key.
  [[nodiscard]] Array<bool> left_is_matched() const;
  [[nodiscard]] Array<bool> right_is_matched() const;

  struct Pairs {
    /// Nothing if each left row comes once.
    std::optional<Positions> left;
    /// -1 for a left row without a match.
    Positions right;
  };
  /// In the order of the left rows, and then of the right ones. `check` gets their number before
  /// they are built.
  [[nodiscard]] Pairs pairs(bool keeps_unmatched, FunctionRef<void(double)> check) const;

 private:
  /// For each code, the last of the rows that have it, or -1.
  [[nodiscard]] Array<> last_rows(const Positions& codes, std::int64_t unmatched) const;

  /// The codes of each side. A missing key has `range_` on the left, and one more on the right.
  Positions left_;
  Positions right_;
  std::int64_t range_ = 0;
};

/// For each left row, the right row whose last key is nearest below or equal to its own, among
/// those whose other keys are equal; or -1. Of several such rows it is the last. `looks_ahead`
/// takes the first of those that are nearest above or equal.
Positions nearest_rows(std::span<const KeyPair> keys, bool looks_ahead);

}  // namespace onepass::detail::inline data
