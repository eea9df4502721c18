// A program under way. It knows the type and shape of each result, so that what follows fits.
#pragma once

#include <set>

#include "dice.hpp"

namespace onepass::fuzz {

std::int64_t count_of(const Shape& shape);

/// An array of the program.
struct Named {
  int name;
  DType type;
  Shape shape;
  /// Its elements are probably small integers, which add up exactly in any order.
  bool is_whole;

  [[nodiscard]] int rank() const { return static_cast<int>(shape.size()); }
  [[nodiscard]] std::int64_t size() const { return count_of(shape); }
  operator Operand() const { return {name}; }
};

class Draft {
 public:
  explicit Draft(Dice& dice) : dice_(dice) {}

  Named add(Step step, bool is_whole = false);
  /// A step that only moves the elements of its first operand.
  Named rearranged(Step step, const Shape& shape);

  Named input(DType type, const Shape& shape);
  /// Integers from `-limit` to `limit`, cast to the type.
  Named noise(DType type, const Shape& shape, std::int64_t limit);
  /// Real operands that the op does not take become integers.
  Named apply(Op op, std::vector<Operand> operands);
  Named cast(const Named& x, DType type);
  Named bit_cast(const Named& x, DType type);
  Named index(const Named& x, const test::Picks& picks);
  Named reshape(const Named& x, const Shape& shape);
  Named broadcast(const Named& x, const Shape& shape);

  /// `positions` replace the first integer picks.
  Named assign(const Named& x, const test::Picks& picks, const Named& values,
               const std::vector<Operand>& positions = {}, bool catches = false);
  Named concatenate(const std::vector<Named>& parts, int axis);
  Named roll(const Named& x, const Shape& shifts, int axis);
  /// In any mode. `widths` has two for each axis.
  Named pad(const Named& x, const Shape& widths);

  /// Gives the counter and then the state, as the body sees them.
  std::vector<Named> begin_loop(Step::Loop loop, const Operand& count,
                                const std::vector<Operand>& state);
  /// Gives the last state.
  std::vector<Named> end_loop(const Named& counter, const std::vector<Named>& next);

  /// Of an array of this shape, once indexed.
  static Shape shape_of(const Shape& shape, const test::Picks& picks);

  /// Evaluating it may be an error, so it is only read alone.
  void may_fail(const Named& x) { may_fail_.insert(x.name); }
  /// It is not read.
  void hide(const Named& x) { hidden_.insert(x.name); }
  /// Reads all that nothing uses and a few others, together or one by one.
  Program finish();

 private:
  Dice& dice_;
  Program program_;
  std::vector<Named> results_;
  std::set<int> may_fail_;
  std::set<int> hidden_;
};

inline Operand number(std::int64_t value) { return {.number{DType::int32, Exact(value)}}; }

}  // namespace onepass::fuzz
