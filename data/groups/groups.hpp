// The rows of a table, in groups of equal keys. Groups are numbered in the order of their keys.
#pragma once

#include "data/groups/accumulators.hpp"

namespace onepass::detail::inline data {

/// What takes work is found when it is first asked for, so one thread at a time may use it.
class Groups {
 public:
  /// Without keys, all rows are one group, even if there are none.
  Groups(std::span<const Column> keys, std::int64_t rows, Target target);
  /// Groups whose rows are not at hand, since their states are known already.
  static Groups without_rows(std::int64_t count, Target target);

  [[nodiscard]] std::int64_t count() const { return count_; }
  [[nodiscard]] std::int64_t rows() const { return rows_; }
  [[nodiscard]] Target target() const { return target_; }
  [[nodiscard]] bool is_whole() const { return is_whole_; }

  // For each group:
  [[nodiscard]] const Positions& sizes() const { return sizes_; }
  [[nodiscard]] const Positions& first_rows() const { return first_rows_; }
  /// Where it starts in `order`. One more element gives the end of the last.
  const Positions& starts();

  // For each row:
  const Positions& ids();
  /// The rows of the first group, then those of the second, and so on. They keep their order.
  const Positions& order();
  /// Where it is in `order`.
  const Positions& places();

  /// The values of the rows in the order of their groups, and the way back.
  Array<> sorted(const Array<>& values);
  Array<> unsorted(const Array<>& values);

  std::vector<States> accumulate(std::span<const Accumulation> all);
  Array<> accumulate_running(const Accumulation& one);

 private:
  void find_by_counting(const Positions& codes, std::int64_t range);
  void find_by_sorting(const Array<>& codes);

  std::int64_t rows_;
  Target target_;
  bool is_whole_;
  std::int64_t count_ = 0;
  Positions sizes_;
  Positions first_rows_;
  /// If the codes are few: the walk that takes each for a group, and those that some row has.
  std::optional<Walk> by_code_;
  Positions used_codes_;
  std::optional<Positions> starts_, ids_, order_, places_;
};

}  // namespace onepass::detail::inline data
