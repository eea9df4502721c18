// Divergence analysis: which values and branches differ between threads that run together. SIMD
// code keeps uniform values scalar, and a barrier under uniform branches needs no check.
#pragma once

#include <vector>

#include "ir/kernel/function.hpp"

namespace onepass::detail::inline ir {

/// How a value changes from one thread to the next.
enum class Variation : std::uint8_t { uniform, consecutive, strided, varying };

/// The outermost place at which a value can be computed.
enum class Level : std::uint8_t {
  launch,
  row,
  /// A part of a row in which no comparison of the index with a fixed bound changes its result.
  segment,
  element,
};

/// The threads that the analysis compares with each other.
enum class ThreadScope : std::uint8_t {
  /// The lanes of a vector: neighbouring threads within one segment.
  lanes,
  /// The lanes of a warp, which need not run in step.
  warp,
  /// All threads of a block.
  block,
};

class Divergence {
 public:
  Divergence(const Function& function, ThreadScope scope);

  [[nodiscard]] const Regions& regions() const { return regions_; }
  [[nodiscard]] Variation variation(Id id) const { return facts_[id].variation; }
  [[nodiscard]] bool is_uniform(Id id) const { return variation(id) == Variation::uniform; }
  [[nodiscard]] Level level(Id id) const { return facts_[id].level; }

  /// Whether the value is `index` 0 plus something that is fixed for the segment.
  [[nodiscard]] bool follows_index(Id id) const { return facts_[id].follows_index; }
  /// Whether the instruction compares a value that follows the index with one that is fixed for the
  /// row. A segment ends where the result changes.
  [[nodiscard]] bool ends_segments(Id id) const;

  /// Whether the instruction is a bounds check, as a guarded load or an `if`, that has one result
  /// for a whole segment.
  [[nodiscard]] bool is_checked_per_segment(Id id) const;

  /// Whether some threads may skip part of the region, and go on after it. For `no_id`: whether
  /// some threads may return early.
  [[nodiscard]] bool diverges(Id region) const {
    return region == no_id ? returns_partly_ : facts_[region].is_partial;
  }
  /// Whether some threads might skip a barrier or a `reconverge` without having returned.
  [[nodiscard]] bool diverges_at_a_barrier() const;
  /// Whether a region diverges that lies around `inner` and inside `outer`.
  [[nodiscard]] bool diverges_between(Id inner, Id outer) const;
  /// For a `leave` or `return`: whether only some of its target's threads may take it. For an
  /// `assign`: whether threads that skip it may still read the variable.
  [[nodiscard]] bool is_partial(Id id) const { return facts_[id].is_partial; }

 private:
  struct Facts {
    Variation variation = Variation::uniform;
    Level level = Level::element;
    bool follows_index = false;
    bool is_partial = false;

    bool operator==(const Facts&) const = default;
  };

  void visit(Id id);
  void update(Id id, Facts facts);
  [[nodiscard]] Facts of_arithmetic(Id id) const;
  [[nodiscard]] Facts of_load(Id id) const;
  [[nodiscard]] Variation of_linear(const Instruction& instruction) const;
  [[nodiscard]] bool is_skipped_by_readers(Id assignment) const;

  const Function& function_;
  ThreadScope scope_;
  Regions regions_;
  std::vector<Facts> facts_;
  std::vector<Id> last_read_;
  Id first_jump_ = no_id;
  bool returns_partly_ = false;
  bool changed_ = false;
};

}  // namespace onepass::detail::inline ir
