#include "generate.hpp"

#include <cmath>

#include "generator.hpp"
#include "records.hpp"

namespace onepass::fuzz {

using detail::is_complex;
using K = Step::Kind;

Program Generator::run(Theme theme) {
  switch (theme) {
    case Theme::general: general(); break;
    case Theme::extremes: extreme_fold(); break;
    case Theme::signs: mixed_signs(); break;
    case Theme::updates: colliding_updates(); break;
    case Theme::borrowed: rewritten_memory(); break;
    case Theme::nests: nest(); break;
    case Theme::writes: versions(); break;
    case Theme::loops: loops(); break;
    case Theme::stencils: time_steps(); break;
    case Theme::warps: launch(dice_.between(1, 7), true); break;
    case Theme::routines: routine(); break;
    case Theme::records: records(); break;
    case Theme::rows: rows(); break;
    case Theme::halves:
      dice_.add_halves();
      if (dice_.one_in(10)) {
        near_ties();
        break;
      }
      if (!dice_.one_in(3)) return run(Theme::general);
      return run(dice_.one_of({Theme::updates, Theme::nests, Theme::writes, Theme::loops}));
  }
  return draft_.finish();
}

void Generator::general() {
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
  } else if (kind >= 1980) {
    // Just long enough to be cut into pieces.
    room_ = dice_.between(65'537, 70'000);
    fold(draft_.noise(dice_.real_type(), {room_}, 30'000));
  } else if (kind >= 1960) {
    tiny_rows();
  } else if (kind >= 1860) {
    narrow_integers();
  } else if (kind >= 1820) {
    look_alikes();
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
}

void Generator::keep(const Named& x) {
  if (x.size() > 0 && x.size() <= 4 * room_ && x.rank() <= 5) pool_.push_back(x);
  if (x.size() > 0 || dice_.one_in(2)) return;
  const Fold fold = dice_.one_of({Fold::sum, Fold::prod, Fold::mean, Fold::all});
  const int axis = dice_.below(x.rank());
  reduced(draft_.apply(Op::add, {real(x), number(1)}), fold, {axis}, false);
}

Named Generator::any() {
  return pool_.rbegin()[dice_.one_in(4) ? dice_.below(std::ssize(pool_)) : 0];
}

Named Generator::real(const Named& x) { return draft_.cast(x, detail::part_of(x.type)); }

Shape Generator::any_shape(bool fills_room) {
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

Named Generator::fitting(const Shape& shape) {
  const std::int64_t count = count_of(shape);
  for (int tries = 0; tries < 2; ++tries) {
    Named x = dice_.one_of(pool_);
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

Operand Generator::partner(const Named& x) {
  if (dice_.one_in(4)) return {.number = dice_.number(dice_.real_type())};
  return fitting(x.shape);
}

void Generator::near_ties() {
  const DType half = dice_.one_of(test::half_types);
  const DType type = dice_.one_of({DType::float32, DType::float64, DType::int32, DType::int64});
  const int digits = half == DType::float16 ? 11 : 8;
  const int top = half == DType::float16 ? 5 : detail::is_integral(type) ? 53 : 120;
  room_ = 70;
  Step input{.kind = K::input, .type = type, .shape{room_}};
  for (int i = 0; i < 20; ++i) {
    const Exact tie = dice_.between(1 << (digits - 1), 1 << digits) + Exact{0.5};
    const Exact nudge = std::ldexp(Exact(dice_.between(-1, 1)), -dice_.between(2, 50));
    const int exponent = dice_.between(detail::is_integral(type) ? 1 : -25 - top, top);
    const Exact size = std::ldexp(tie + nudge, exponent);
    input.palette.push_back(test::oracle_cast(i % 2 == 0 ? size : -size, DType::float64, type));
  }
  keep(draft_.cast(draft_.add(input), half));
  if (dice_.one_in(2)) step();
}

void Generator::on_bits(const Named& x) {
  const Named y = draft_.bit_cast(x, dice_.type_as_large_as(x.type));
  keep(dice_.one_in(2) ? y : draft_.apply(dice_.one_of(test::bit_counts), {y}));
}

void Generator::elementwise(const Named& x) {
  if (dice_.has_halves() && dice_.one_in(3))
    return dice_.one_in(2) ? on_bits(real(x)) : keep(draft_.cast(x, dice_.real_type()));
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

void Generator::tiny_rows() {
  room_ = 17'000;
  const int width = dice_.between(2, 15);
  if (dice_.one_in(2)) {
    keep(draft_.input(dice_.real_type(), {room_ / width, width}));
  } else {
    const Named all = draft_.input(dice_.real_type(), {room_, dice_.between(2, 4)});
    keep(draft_.index(all, {slice({}, {}), std::int64_t{dice_.below(2)}}));
  }
  for (int steps = dice_.between(1, 2); steps > 0; --steps) elementwise(any());
}

void Generator::narrow_integers() {
  room_ = 100;
  const auto input = [&] { return draft_.input(dice_.narrow_type(), {room_}); };
  const auto other = [&]() -> Operand {
    if (dice_.one_in(2)) return dice_.one_in(2) ? any() : input();
    return {.number = dice_.number(dice_.one_of({DType::int32, DType::uint32, DType::int64}))};
  };
  keep(input());
  // Numbers in an expression are arguments of its kernel. Only a function has constants.
  if (dice_.one_in(2)) {
    const Named x = any();
    const Named y = input();
    for (int functions = 0; functions < 3; ++functions) {
      Step step{.kind = K::call, .operands{x, y}, .shape = x.shape, .code{{x.type, y.type}}};
      generate_narrow_function(dice_, step.code);
      step.type = step.code.variables.back();
      draft_.add(step);
    }
    return;
  }
  for (int steps = dice_.between(1, 4); steps > 0; --steps) {
    const Op op = dice_.one_of({Op::add, Op::subtract, Op::multiply, Op::bit_xor, Op::shift_right,
                                Op::minimum, Op::maximum, Op::less, Op::equal, Op::greater_equal});
    std::vector<Operand> operands{any(), other()};
    dice_.shuffle(operands);
    keep(draft_.apply(op, operands));
  }
  keep(draft_.cast(any(), dice_.narrow_type()));
}

void Generator::look_alikes() {
  const int side = dice_.between(2, 12);
  const Named x = draft_.noise(dice_.real_type(), {side, side}, 100);
  const int detail = dice_.below(4);
  for (int turn = 0; turn < 2; ++turn) {
    const Op op = detail == 0 && turn == 1 ? Op::subtract : Op::add;
    const Named source = detail == 1 && turn == 1 ? draft_.index(x, {slice({}, {}, -1)}) : x;
    Named y = draft_.apply(op, {source, number(turn + 1)});
    if (detail == 2) y = draft_.index(y, {slice(turn, turn + side - 1)});
    if (detail == 3) y = reduced(y, Fold::max, {turn}, false);
    draft_.add({K::read, {draft_.apply(Op::multiply, {y, number(3)})}});
  }
  // Otherwise the last graph could reuse its memory, which is a second difference.
  draft_.add({K::read, {x}});
}

void Generator::many_columns() {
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

void Generator::step() {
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

void Generator::call(const Named& given) {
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

void Generator::launch(int size, bool has_warps, Code code) {
  Step step{.kind = K::launch, .is_column_major = dice_.one_in(8), .code = std::move(code)};
  const int rows = dice_.one_of({1, 1, 1, 2, 3});
  step.list = {dice_.one_of({dice_.between(1, 20), dice_.between(21, 100), 32, 64}), rows};
  if (dice_.one_in(100)) step.list = {dice_.between(300, 3000), 7};
  if (step.list[0] <= 100 && dice_.one_in(2))
    step.list = {std::min(step.list[0], std::int64_t{70} / rows), rows, dice_.between(1, 3),
                 1 + dice_.one_in(5)};
  if (has_warps && !dice_.one_in(4)) {
    step.list = {dice_.one_of({32, 64, 96, 16, dice_.between(1, 100)}), rows, dice_.between(1, 2),
                 1 + dice_.one_in(5)};
  }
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
  step.code.is_sized_at_launch &= threads.has_blocks;
  // A constant table has at most 64 KiB.
  step.code.record.from_is_constant &= length <= 500;
  generate_kernel(dice_, step.code, size, threads.has_blocks, has_warps);
  step.type = step.code.out;
  step.shape = {cell_count, threads.count() + 1};
  if (step.code.has_records()) {
    step.type = DType::uint8;
    step.shape = {std::ssize(Records(step, length).to.bytes())};
  }
  room_ = count_of(step.shape);
  keep(draft_.add(step));
}

Theme theme_of(std::uint64_t seed) {
  // Updates have by far the most cases.
  constexpr std::array turns{Theme::updates, Theme::extremes, Theme::signs, Theme::updates,
                             Theme::borrowed};
  if (seed % 32 == 3) return Theme::nests;
  if (seed % 16 == 5) return Theme::writes;
  if (seed % 16 == 11) return Theme::warps;
  if (seed % 16 == 13) return Theme::halves;
  if (seed % 16 == 1) return Theme::routines;
  if (seed % 32 == 10) return Theme::rows;
  if (seed % 32 == 26) return Theme::records;
  if (seed % 32 == 9) return Theme::loops;
  if (seed % 64 == 25) return Theme::stencils;
  return seed % 8 == 7 ? turns[seed / 8 % turns.size()] : Theme::general;
}

Program generate(std::uint64_t seed) { return Generator(seed).run(theme_of(seed)); }

}  // namespace onepass::fuzz
