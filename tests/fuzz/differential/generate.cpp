#include "generate.hpp"

#include <numeric>
#include <onepass/detail/signature.hpp>

#include "draft.hpp"

namespace onepass::fuzz {
namespace {

using detail::is_complex;
using detail::is_integral;
using K = Step::Kind;

class Generator {
 public:
  explicit Generator(std::uint64_t seed) : dice_(seed) {}

  /// Most programs are small, as compiling takes the time. The others reach threads, the pieces of
  /// long rows, and kernels of many stages.
  Program run() {
    const int kind = dice_.below(2000);
    if (kind == 0) {
      room_ = 1'200'000;
      const int width = dice_.between(256, 3000);
      normalise(draft_.noise(dice_.real_type(), {room_ / width, width}, 1000));
    } else if (kind < 14) {
      room_ = dice_.one_of({20'000, 80'000, 80'000, 310'000});
      keep(draft_.input(dice_.real_type(), any_shape(true)));
      if (dice_.one_in(2)) dice_.one_in(2) ? view(any()) : elementwise(any());
      dice_.one_in(5) ? step() : fold(any());
    } else if (kind < 22) {
      many_columns();
    } else if (kind < 340) {
      launch(kind < 30 ? 14 : dice_.between(1, 4));
      if (dice_.one_in(20)) step();
    } else {
      room_ = dice_.one_of({40, 150, 150, 400, 400, 1500});
      keep(draft_.input(dice_.real_type(), any_shape(false)));
      for (int steps = kind < 370 ? 12 : dice_.one_of({1, 1, 2, 2, 2, 3, 4}); steps > 0; --steps)
        step();
    }
    return draft_.finish();
  }

 private:
  /// What is not kept is only read. An empty array would empty most of those that follow.
  void keep(const Named& x) {
    if (x.size() > 0 && x.size() <= 4 * room_ && x.rank() <= 5) pool_.push_back(x);
    if (x.size() == 0 && x.rank() > 0 && dice_.one_in(2))
      draft_.apply(Op::add, {draft_.cast(x, DType::float32), number(1)});
  }

  /// Mostly a recent one, which makes the graph deep as well as wide.
  Named any() { return pool_.rbegin()[dice_.one_in(4) ? dice_.below(std::ssize(pool_)) : 0]; }
  Named real(const Named& x) { return draft_.cast(x, detail::part_of(x.type)); }

  Shape any_shape(bool fills_room) {
    Shape shape;
    for (int rank = dice_.one_of({1, 1, 2, 2, 2, 3, 3, 4}); rank > 0; --rank) {
      const std::int64_t room = room_ / count_of(shape);
      const int near_power = (1 << dice_.between(2, fills_room ? 10 : 6)) + dice_.between(-1, 1);
      const std::int64_t extent = rank == 1 && (fills_room || dice_.one_in(2))
                                      ? dice_.between(fills_room ? room - room / 8 : 1, room)
                                      : dice_.one_of({1, 2, 3, 5, 6, near_power, near_power});
      shape.push_back(std::min(extent, room));
    }
    dice_.shuffle(shape);
    return shape;
  }

  /// Something that broadcasts to the shape, if possible from an earlier result.
  Named fitting(const Shape& shape) {
    const std::int64_t count = count_of(shape);
    for (int tries = 0; tries < 2; ++tries) {
      const Named x = dice_.one_of(pool_);
      const auto fits = [](std::int64_t from, std::int64_t to) { return from == to || from == 1; };
      if (x.shape.size() <= shape.size() &&
          std::equal(x.shape.begin(), x.shape.end(), shape.end() - x.rank(), fits)) {
        if (x.rank() > 0 && dice_.one_in(3)) return draft_.index(x, {slice({}, {}, -1)});
        if (dice_.one_in(2)) return x;
      } else if (x.size() >= count && dice_.one_in(2)) {
        const int start = dice_.between(0, x.size() - count);
        const Named flat = draft_.reshape(x, {x.size()});
        return draft_.reshape(draft_.index(flat, {slice(start, start + count)}), shape);
      }
    }
    Shape thinner;
    for (const std::int64_t extent : shape) {
      if (!thinner.empty() || !dice_.one_in(5)) thinner.push_back(dice_.one_in(4) ? 1 : extent);
    }
    return draft_.input(dice_.real_type(), thinner);
  }

  Operand partner(const Named& x) {
    if (dice_.one_in(4)) return {.number = dice_.number(dice_.real_type())};
    return fitting(x.shape);
  }

  void elementwise(const Named& x) {
    const int kind = dice_.below(10);
    if (kind == 0) {
      const DType type =
          dice_.one_in(4) ? dice_.one_of({DType::complex64, DType::complex128}) : dice_.real_type();
      return keep(draft_.cast(x, type));
    }
    // The table of ops starts with the operators, and goes on to the maths functions.
    auto op = static_cast<Op>(dice_.between(0, static_cast<int>(kind < 4 ? Op::mod : Op::conj)));
    if (kind >= 7) op = dice_.one_of({Op::add, Op::subtract, Op::multiply, Op::where});
    if (op == Op::arg || (is_complex(x.type) && dice_.one_in(2)))
      op = dice_.one_of({Op::add, Op::multiply, Op::divide, Op::conj, Op::make_complex});
    std::vector<Operand> operands{x};
    while (std::ssize(operands) < detail::info(op).arity) operands.push_back(partner(x));
    dice_.shuffle(operands);
    keep(draft_.apply(op, operands));
  }

  test::Picks any_picks(const Shape& shape) {
    test::Picks picks;
    for (const std::int64_t extent : shape) {
      if (dice_.one_in(10)) picks.emplace_back(newaxis);
      const auto near = [&] { return dice_.between(-extent - 2, extent + 2); };
      switch (dice_.below(10)) {
        case 0: picks.emplace_back(dice_.between(-extent, extent - 1)); break;
        case 1: picks.emplace_back(slice{near(), near(), dice_.one_of({1, -1, 2})}); break;
        case 2:
        case 3: picks.emplace_back(slice({}, {}, dice_.one_of({-1, -1, 2, -3}))); break;
        case 4:
        case 5: picks.emplace_back(extent > 2 ? slice{dice_.below(2), -1} : slice()); break;
        default: picks.emplace_back(slice());
      }
    }
    return picks;
  }

  Shape shuffled_axes(const Named& x) {
    Shape axes = x.shape;
    std::iota(axes.begin(), axes.end(), 0);
    dice_.shuffle(axes);
    return axes;
  }

  void view(const Named& x) {
    const int kind = dice_.below(x.rank() == 0 ? 3 : 9);
    Shape shape;
    if (kind < 2) {
      for (int tries = dice_.below(7); tries > 0 && shape.size() < 3; --tries) {
        const auto extent =
            x.rank() > 0 && dice_.one_in(2) ? x.shape[dice_.below(x.rank())] : dice_.between(1, 6);
        if (x.size() / count_of(shape) % extent == 0) shape.push_back(extent);
      }
      shape.push_back(x.size() / count_of(shape));
      dice_.shuffle(shape);
      return keep(draft_.reshape(x, shape));
    }
    if (kind == 2) {
      shape.push_back(1);
      for (const std::int64_t extent : x.shape) shape.push_back(extent);
      for (std::int64_t& extent : shape) {
        if (extent == 1 && count_of(shape) <= room_) extent = dice_.between(1, 4);
      }
      return keep(draft_.broadcast(x, shape));
    }
    if (kind < 6) return keep(draft_.index(x, any_picks(x.shape)));
    if (kind < 8) {
      const Shape axes = shuffled_axes(x);
      for (const std::int64_t axis : axes) shape.push_back(x.shape[axis]);
      return keep(draft_.rearranged({.kind = K::transpose, .operands{x}, .list = axes}, shape));
    }
    const int axis = dice_.below(x.rank());
    const int window = dice_.between(1, std::min(x.shape[axis], 4 * room_ / x.size()));
    shape = x.shape;
    shape[axis] -= window - 1;
    shape.push_back(window);
    keep(draft_.rearranged({.kind = K::windows, .operands{x}, .axis = axis, .amount = window},
                           shape));
  }

  /// An array against itself, shifted.
  void stencil(const Named& x) {
    const int axis = x.rank() > 0 ? dice_.below(x.rank()) : 0;
    if (x.rank() == 0 || x.shape[axis] < 2) return view(x);
    const int shift = dice_.between(1, std::min<std::int64_t>(x.shape[axis] - 1, 3));
    const auto part = [&](const slice& range) {
      test::Picks picks(axis, slice());
      picks.emplace_back(range);
      return draft_.index(x, picks);
    };
    keep(draft_.apply(Op::subtract, {part(slice(shift, {})), part(slice(0, -shift))}));
  }

  /// Floats that add up to the same in any order.
  Named whole(const Named& x) {
    return x.is_whole ? x : draft_.cast(draft_.cast(x, DType::int16), x.type);
  }

  Named reduced(const Named& x, Fold fold, const Shape& axes, bool keeps_axes) {
    Step step{.kind = K::reduce,
              .operands{x},
              .type = result_of(fold, x.type),
              .fold = fold,
              .list = axes,
              .keeps_axes = keeps_axes};
    if (fold == Fold::var || fold == Fold::stddev) step.ddof = dice_.one_in(3);
    for (int axis = 0; axis < x.rank(); ++axis) {
      const bool stays = std::ranges::count(axes, axis) == 0;
      if (stays || keeps_axes) step.shape.push_back(stays ? x.shape[axis] : 1);
    }
    return draft_.add(step, x.is_whole && fold != Fold::mean && fold != Fold::nanmean);
  }

  /// Reductions of a row that flow back into it, as in softmax.
  void normalise(const Named& given) {
    if (given.rank() == 0) return view(given);
    Named x = whole(real(given));
    const Shape axis{dice_.one_in(3) ? dice_.below(x.rank()) : x.rank() - 1};
    for (int rounds = dice_.between(1, 2); rounds > 0; --rounds) {
      if (dice_.one_in(2)) {
        const Named costly = draft_.apply(dice_.one_of({Op::sqrt, Op::log, Op::sin}), {x});
        x = whole(draft_.apply(Op::multiply, {costly, number(100)}));
      }
      const Fold fold = dice_.one_of({Fold::sum, Fold::max, Fold::min, Fold::argmax});
      x = draft_.apply(Op::subtract, {x, reduced(x, fold, axis, true)});
    }
    keep(x);
  }

  void fold(Named x) {
    if (x.rank() == 0) return view(x);
    const int kind = dice_.below(10);
    const int axis = dice_.below(x.rank());
    const Fold fold =
        kind < 2   ? dice_.one_of({Fold::sum, Fold::sum, Fold::sum, Fold::prod})
        : kind < 4 ? dice_.one_of({Fold::sum, Fold::min, Fold::max, Fold::mean, Fold::stddev})
        : kind < 6 ? dice_.one_of({Fold::sum, Fold::argmin, Fold::argmax})
                   : static_cast<Fold>(dice_.between(0, static_cast<int>(Fold::nanmean)));
    if (needs_order(fold) || fold == Fold::prod) x = real(x);
    if (fold == Fold::prod && !dice_.one_in(4)) {
      // Factors that neither overflow nor make the product 0.
      x = is_integral(x.type)
              ? draft_.apply(Op::bit_or, {x, number(1)})
              : draft_.cast(draft_.apply(Op::where, {draft_.apply(Op::less, {x, number(0)}),
                                                     number(-1), number(1)}),
                            x.type);
    }
    const DType type = result_of(fold, x.type);
    const bool rounds = !is_integral(type) && !needs_order(fold);
    if (rounds && dice_.one_in(2)) x = whole(x);
    const bool is_exact = !rounds || (x.is_whole && fold != Fold::var && fold != Fold::stddev);

    Step step{
        .kind = K::scan, .operands{x}, .type = type, .shape = x.shape, .fold = fold, .axis = axis};
    if (kind >= 2 && kind < 4) {
      step.kind = K::rolling;
      const std::int64_t extent = x.shape[axis];
      step.amount = dice_.between(extent > 17 && dice_.one_in(2) ? 17 : 1,
                                  std::min<std::int64_t>(extent, dice_.one_of({20, 80, 1200})));
      step.shape[axis] -= step.amount - 1;
      step.ddof = fold == Fold::stddev && dice_.one_in(3);
    }
    const Shape order = shuffled_axes(x);
    const Shape axes(std::vector(
        order.begin(), order.begin() + (dice_.one_in(2) ? 1 : dice_.between(1, x.rank()))));
    const Named result = kind < 4 ? draft_.add(step, x.is_whole && fold != Fold::mean)
                                  : reduced(x, fold, axes, dice_.one_in(2));
    if (is_exact) keep(result);
    // A sibling shares the pass.
    if (kind >= 4 && dice_.one_in(6)) reduced(x, dice_.one_of({Fold::sum, Fold::all}), axes, false);
  }

  void take(const Named& x) {
    if (x.rank() == 0) return view(x);
    const bool is_guarded = dice_.one_in(2);
    const int axis = is_guarded ? x.rank() - 1 : dice_.below(x.rank());
    const std::int64_t extent = x.shape[axis];
    Shape wanted{dice_.between(1, dice_.one_in(2) ? extent / 5 + 1 : extent + 3)};
    if (x.size() <= room_ && dice_.one_in(4)) wanted.push_back(dice_.between(1, 3));
    const DType type = dice_.integer_type();
    const Named indices =
        is_guarded ? draft_.noise(type, wanted, extent + dice_.below(3))
                   : draft_.apply(Op::modulo, {draft_.cast(fitting(wanted), type), number(extent)});
    std::vector<std::int64_t> shape(x.shape.begin(), x.shape.end());
    shape.insert(shape.erase(shape.begin() + axis), indices.shape.begin(), indices.shape.end());
    Named picked = draft_.rearranged({.kind = K::take, .operands{x, indices}, .axis = axis}, shape);
    if (!is_guarded) return keep(picked);

    draft_.may_fail(picked);
    if (dice_.one_in(2)) draft_.may_fail(picked = draft_.apply(Op::add, {picked, partner(picked)}));
    if (dice_.one_in(6)) draft_.may_fail(picked = draft_.reshape(picked, picked.shape));
    if (dice_.one_in(3)) {
      if (dice_.one_in(3)) draft_.may_fail(picked = reduced(picked, Fold::any, {0}, false));
      if (dice_.one_in(4)) return;
      draft_.may_fail(picked = draft_.index(picked, any_picks(picked.shape)));
      if (dice_.one_in(2)) draft_.may_fail(draft_.apply(Op::logical_not, {picked}));
      return;
    }
    const Named is_inside = draft_.apply(
        Op::logical_and, {draft_.apply(Op::less, {indices, number(extent)}),
                          draft_.apply(Op::greater_equal, {indices, number(-extent)})});
    const Op guard = is_complex(picked.type)
                         ? Op::where
                         : dice_.one_of({Op::where, Op::where, Op::logical_and, Op::logical_or});
    keep(guard == Op::where ? draft_.apply(guard, {is_inside, picked, partner(picked)})
         : guard == Op::logical_and
             ? draft_.apply(guard, {is_inside, picked})
             : draft_.apply(guard, {draft_.apply(Op::logical_not, {is_inside}), picked}));
  }

  void write(const Named& x) {
    if (x.rank() == 0 || !dice_.one_in(3)) {
      const test::Picks part = any_picks(x.shape);
      const Named values = draft_.cast(fitting(Draft::shape_of(x.shape, part)), x.type);
      return keep(draft_.add({.kind = K::assign,
                              .operands{x, values},
                              .type = x.type,
                              .shape = x.shape,
                              .picks = part},
                             x.is_whole && values.is_whole));
    }
    const Named other = draft_.broadcast(draft_.cast(fitting(x.shape), x.type), x.shape);
    Step step{.kind = dice_.one_of({K::concatenate, K::stack}),
              .operands{x, other},
              .type = x.type,
              .axis = dice_.below(x.rank())};
    dice_.shuffle(step.operands);
    std::vector<std::int64_t> shape(x.shape.begin(), x.shape.end());
    if (step.kind == K::stack) shape.insert(shape.begin() + step.axis, 1);
    shape[step.axis] *= 2;
    step.shape = shape;
    keep(draft_.add(step, x.is_whole && other.is_whole));
  }

  void call(const Named& given) {
    Step step{K::call};
    if (given.rank() > 0 && dice_.one_in(4)) {
      const Named x = draft_.cast(given, dice_.integer_type());
      step = {.kind = K::fold, .operands{x}, .shape = x.shape, .axis = dice_.below(x.rank())};
      step.shape[step.axis] = 1;
      step.code.variables.assign(3, x.type);
    } else {
      const Named x = real(given);
      const Named y = real(fitting(x.shape));
      step = {.kind = K::call, .operands{x, y}, .shape = x.shape, .code{{x.type, y.type}}};
    }
    generate_function(dice_, step.code, dice_.below(step.kind == K::fold || room_ > 2000 ? 3 : 6));
    step.type = step.code.variables.back();
    keep(draft_.add(step));
  }

  void launch(int size) {
    Step step{.kind = K::launch, .is_column_major = dice_.one_in(8)};
    const int rows = dice_.one_of({1, 1, 1, 2, 3});
    step.list = {dice_.one_of({dice_.between(1, 20), dice_.between(21, 100), 32, 64}), rows};
    if (dice_.one_in(100)) step.list = {dice_.between(300, 3000), 7};
    if (step.list[0] <= 100 && dice_.one_in(2))
      step.list = {std::min(step.list[0], std::int64_t{70} / rows), rows, dice_.between(1, 3),
                   1 + dice_.one_in(5)};
    const Threads threads(step);
    const int length = dice_.between(1, threads.all[0] + 8);
    const auto argument = [&](const Shape& shape) {
      const Named x = draft_.noise(dice_.real_type(), shape, dice_.one_of({5, 1000}));
      return dice_.one_in(6) ? draft_.index(x, {slice({}, {}, -1)}) : x;
    };
    const Named line = argument({length});
    const Named table = argument({2, length});
    step.operands = {line, table, number(dice_.between(-3, 70))};
    step.code.line = line.type;
    step.code.table = table.type;
    generate_kernel(dice_, step.code, size, threads.has_blocks);
    step.type = step.code.out;
    step.shape = {cell_count, threads.count() + 1};
    room_ = count_of(step.shape);
    keep(draft_.add(step));
  }

  /// Groups with the same structure, which a later step may tie together.
  void many_columns() {
    room_ = dice_.one_of({100, 1000, 6000});
    const Shape shape = any_shape(true);
    const DType type = dice_.real_type();
    const Op op = dice_.one_of({Op::add, Op::subtract, Op::multiply});
    const int width = dice_.one_of({2, 5, 14});
    for (int groups = dice_.between(2, 40 / width + 1); groups > 0; --groups) {
      Named total =
          !pool_.empty() && dice_.one_in(4) ? dice_.one_of(pool_) : draft_.noise(type, shape, 20);
      for (int i = 1; i < width; ++i)
        total = draft_.apply(op, {total, draft_.noise(type, shape, 20)});
      keep(total);
    }
    if (dice_.one_in(3)) return;
    Named total = pool_[0];
    for (const Named& group : pool_) total = draft_.apply(Op::add, {total, group});
    keep(total);
    if (dice_.one_in(3)) return fold(total);
    if (dice_.one_in(2)) return;
    for (const Named& group : pool_) draft_.apply(Op::subtract, {group, total});
  }

  void step() {
    const Named x = any();
    const int kind = dice_.below(30);
    if (kind < 9) return elementwise(x);
    if (kind < 15) return view(x);
    if (kind < 16) return stencil(x);
    if (kind < 21) return fold(x);
    if (kind < 22) return normalise(x);
    if (kind < 24) return take(x);
    if (kind < 26) return write(x);
    if (kind < 28) return call(x);
    const K order = dice_.one_of({K::eval, K::eval, K::read, K::copy, K::copy_out});
    if (order == K::eval || order == K::read) {
      draft_.add({order, {x}});
      return elementwise(x);
    }
    keep(draft_.rearranged({order, {real(x)}}, x.shape));
  }

  Dice dice_;
  Draft draft_{dice_};
  /// About the most elements that an array should have.
  std::int64_t room_ = 0;
  std::vector<Named> pool_;
};

}  // namespace

Program generate(std::uint64_t seed) { return Generator(seed).run(); }

}  // namespace onepass::fuzz
