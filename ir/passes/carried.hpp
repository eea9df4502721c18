// Liveness across barriers: which values each thread must keep, and which it can compute again.
#pragma once

#include <vector>

#include "ir/passes/divergence.hpp"

namespace onepass::detail::inline ir {

class Carried {
 public:
  explicit Carried(const Function& thread);

  [[nodiscard]] const Regions& regions() const { return divergence_.regions(); }
  [[nodiscard]] bool is_uniform(Id id) const {
    return keeps_in_step_ && divergence_.is_uniform(id);
  }

  /// Whether the value is cheap to recompute from constants, indices and uniform values.
  /// Recomputing also keeps an index consecutive, which a copy loaded from memory would not be.
  [[nodiscard]] bool is_recomputed(Id id) const { return is_recomputed_[id]; }

  /// The values and variables that are live across the barrier, in order. Includes the operands of
  /// those that are recomputed.
  [[nodiscard]] std::vector<Id> across(Id barrier) const;

 private:
  const Function& thread_;
  Divergence divergence_;
  /// Whether all barriers are under uniform control flow. Otherwise threads may meet at one barrier
  /// in different iterations of its loop, and no value counts as uniform.
  bool keeps_in_step_;
  std::vector<bool> is_recomputed_;
  /// By instruction: the last position at which its value is live.
  std::vector<Id> needed_until_;
};

}  // namespace onepass::detail::inline ir
