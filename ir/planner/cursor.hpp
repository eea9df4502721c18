// A place in the loops of a nest while its code is written: the indices that are bound there, and
// the values that are known. A term is computed once for each combination of the unrolled indices
// that it varies along, which is all that makes a register tile.
#pragma once

#include <map>
#include <set>

#include "ir/planner/body_writer.hpp"
#include "ir/planner/schedule.hpp"

namespace onepass::detail::inline ir {

/// The indices of one axis in one trip of its loop.
struct Indices {
  /// That of the first copy of the body, for this lane.
  Value first;
  /// The same from the start of the register tile or cache block.
  Value within;
  Step step{};
  /// On a tiled axis: the number of the register tile in its task.
  Value tile{};
};

/// Where a pack holds the elements of its term.
struct PackLayout {
  struct Pitch {
    std::size_t axis;
    /// From one index of a tile or block to the next. It is part of the code if `is_fixed`.
    Size within;
    bool is_fixed;
    /// From one register tile to the next, or 0 if the pack holds only one.
    Size tile = 0;
  };

  Value memory;
  std::vector<Pitch> pitches;
};

class Cursor {
 public:
  /// One of the unrolled copies of the body. Its digits are the numbers of the copy along each
  /// axis, the lowest for the axis that was bound first, so outer cursors understand it too.
  /// Each of up to 32 nested axes adds three bits.
  using Copy = __int128_t;

  /// Declares the leaves among `terms` as arguments. No axis is bound yet.
  Cursor(BodyWriter& body, const Nest& nest, const Schedule& schedule, const std::set<Id>& terms,
         std::uint16_t prefetch);

  /// The cursor inside one more loop.
  [[nodiscard]] Cursor at(std::size_t axis, const Indices& indices) const;
  /// From now on the term is read from the pack, which must outlive the cursor.
  void read_from(Id term, const PackLayout& pack) { packs_[term] = &pack; }

  /// Whether every axis that the term varies along is bound.
  [[nodiscard]] bool reaches(Id term) const { return (nest_->varies(term) & ~bound_) == 0; }
  /// Whether the term needs no operands here.
  [[nodiscard]] bool has(Id term) const {
    return packs_.contains(term) || values_.contains({term, 0});
  }
  /// The bits of a thread's lane number that the bound axes use.
  [[nodiscard]] int lane_bits() const;

  /// The copies that differ along these axes, in the order of their indices.
  [[nodiscard]] std::vector<Copy> copies(AxisSet axes) const;
  /// The first copy that has the same indices along these axes.
  [[nodiscard]] Copy along(AxisSet axes, Copy copy) const;

  /// The term must be reached, and the folds below it defined.
  Value value(Id term, Copy copy = 0);
  /// The values of a fold's operands.
  std::vector<Value> operands(Id fold, Copy copy = 0);
  void define(Id term, Copy copy, Value value) { values_[key(term, copy)] = value; }

  /// The position in an array with these strides, counting the bound axes only. Calls with the same
  /// `owner` share their arguments, so that value numbering can merge their arithmetic.
  [[nodiscard]] Value position(const Sizes& strides, Id owner, Copy copy = 0) const;
  [[nodiscard]] Value position(Id term, Copy copy = 0) const {
    return position(nest_->strides(term), nest_->group.terms[term].array, copy);
  }
  [[nodiscard]] Value position(const PackLayout& pack, Id owner, Copy copy) const;

 private:
  [[nodiscard]] std::pair<Id, Copy> key(Id term, Copy copy) const {
    return {term, along(nest_->varies(term), copy)};
  }
  /// Calls `visit(axis, indices, distance)` with each bound axis and the copy's distance along it.
  template <class Visit>
  void for_each_bound(Copy copy, const Visit& visit) const;
  [[nodiscard]] Value stride(Size number, Id owner) const;
  Value compute(Id term, Copy copy);

  BodyWriter* body_;
  const Nest* nest_;
  const Schedule* schedule_;
  /// From the outermost loop.
  std::vector<std::pair<std::size_t, Indices>> indices_;
  AxisSet bound_ = 0;
  std::map<Id, Value> opened_;
  std::map<Id, const PackLayout*> packs_;
  std::map<std::pair<Id, Copy>, Value> values_;
};

}  // namespace onepass::detail::inline ir
