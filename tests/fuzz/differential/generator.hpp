// Each of these functions adds a few steps to a program.
#pragma once

#include <functional>

#include "draft.hpp"
#include "generate.hpp"

namespace onepass::fuzz {

class Generator {
 public:
  explicit Generator(std::uint64_t seed) : dice_(seed) {}

  /// Most programs are small, as compiling takes the time. The others reach threads, the pieces of
  /// long rows, and kernels of many stages.
  Program run(Theme theme);

 private:
  void general();
  /// What is not kept is only read. An empty array would empty most of those that follow.
  void keep(const Named& x);
  /// Mostly a recent one, which makes the graph deep as well as wide.
  Named any();
  Named real(const Named& x);
  Shape any_shape(bool fills_room);
  /// Something that broadcasts to the shape, if possible from an earlier result.
  Named fitting(const Shape& shape);
  Operand partner(const Named& x);
  /// Numbers at or just beside the middle between two halves, which are then rounded.
  void near_ties();
  void on_bits(const Named& x);
  void elementwise(const Named& x);
  /// Enough of them that their width or stride becomes part of the code.
  void tiny_rows();
  /// Work that starts and ends in 8 or 16 bits.
  void narrow_integers();
  /// Graphs that differ in one detail and run in turn, so that one might get another's plan.
  void look_alikes();
  /// Groups with the same structure, which a later step may tie together.
  void many_columns();
  void step();
  void call(const Named& given);
  void launch(int size, bool has_warps = false, Code code = {});

  // generate_views.cpp
  test::Picks any_picks(const Shape& shape);
  Shape shuffled_axes(const Named& x);
  void view(const Named& x);
  /// An array against itself, shifted.
  void stencil(const Named& x);
  void take(const Named& x);
  void write(const Named& x);

  // generate_folds.cpp
  /// Floats that add up to the same in any order.
  Named whole(const Named& x);
  Named reduced(const Named& x, Fold fold, const Shape& axes, bool keeps_axes);
  /// Reductions of a row that flow back into it, as in softmax.
  void normalise(const Named& given);
  void fold(Named x);

  // generate_extremes.cpp
  void extreme_fold();

  // generate_nests.cpp
  Named small_numbers(DType type, const Shape& shape);
  /// `extents` has the rows, the columns, the length of each sum, and perhaps a batch.
  Named product(DType type, const Shape& extents);
  void nest();

  // generate_signs.cpp
  Named integers(DType type, std::int64_t count);
  void mixed_signs();
  void mixed_function();
  void mixed_loop();

  // generate_routines.cpp
  /// With a table and options, but no body yet.
  Code routine_code();
  void routine();
  void records();
  void rows();

  // generate_updates.cpp
  void colliding_updates();

  // generate_borrowed.cpp
  void rewritten_memory();

  // generate_writes.cpp
  /// An integer with no axes, from `least` to below `limit`.
  Named position(std::int64_t least, std::int64_t limit);
  /// Values for a part of `x`, often from `x` itself.
  Named values_for(const Named& x, const Shape& shape);
  void write_part(const Named& x);
  void use_positions(const Named& x);
  void scatter(const Named& x);
  void join(const Named& x);
  void roll_or_pad(const Named& x);
  /// Evaluates it together with some sound arrays.
  void attempt(const Named& x);
  /// One of those, or a step that uses what they give.
  void write_step();
  void versions();

  // generate_loops.cpp
  using Body = std::function<void(std::vector<Named>& state)>;
  /// `body` replaces the state by the next. The last state goes to the pool.
  void loop(Step::Loop kind, int trips, const std::vector<Operand>& state, const Body& body);
  Step::Loop any_loop();
  /// Something from the pool, with the type and shape of `old`.
  Named successor(const Named& old);
  void random_loop();
  void loops();

  // generate_stencils.cpp
  /// A box of this shape, which must fit.
  test::Picks box_in(const Shape& whole, const Shape& shape);
  /// `x`, moved by a few places, and cut or padded to the shape.
  Named shifted(Named x, const Shape& shape);
  Named mixed(const Named& a, const Named& b);
  Named advanced(const Named& x, const std::vector<Named>& fields);
  void time_steps();

  Dice dice_;
  Draft draft_{dice_};
  /// About the most elements that an array should have.
  std::int64_t room_ = 0;
  std::vector<Named> pool_;
  /// Of the open loops.
  std::vector<Named> counters_;
  /// How many of those are recorded, so that nothing in them can be evaluated.
  int recordings_ = 0;
};

}  // namespace onepass::fuzz
