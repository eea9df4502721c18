// Whether a launch may write a result into the memory of one of its inputs.
#pragma once

#include <functional>
#include <unordered_map>

#include "ir/planner/fusion.hpp"

namespace onepass::detail::inline ir {

/// All reads and writes of memory in an elementwise group.
class Accesses {
 public:
  struct Place {
    std::size_t cell;
    Id term;
  };

  explicit Accesses(const FusionGroup& group);

  /// Whether each element of `input` that the group reads is either not written by `result`, or
  /// written at the same index of the loop. `comes_first(read, write)` must then hold too.
  /// Without that function, the places where the result only repeats the input count as not
  /// written.
  [[nodiscard]] bool may_share(Id result, Id input,
                               const std::function<bool(Place, Place)>& comes_first) const;

 private:
  std::span<const FusionGroup> cells_;
  /// By array.
  std::unordered_map<Id, std::vector<Place>> places_;
};

/// Lets each write of the group start as its base and leave the unchanged elements alone, where
/// that pays. `may_overwrite` says whether an array is dead after the group. Gives the bases that
/// would be copied for a small write, only because they are still being read.
std::vector<Id> plan_writes(FusionGroup& group, const std::function<bool(Id)>& may_overwrite,
                            const std::function<bool(Id)>& is_read_later);

}  // namespace onepass::detail::inline ir
