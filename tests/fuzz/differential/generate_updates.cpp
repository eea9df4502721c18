// Kernels whose threads may update the same elements. The library makes an update atomic unless it
// can prove that they do not, so the indices here lie just on either side of such a proof.
#include <bit>

#include "generator.hpp"
#include "terms.hpp"
#include "trace_updates.hpp"

namespace onepass::fuzz {
namespace {

using K = Step::Kind;
using T = Term::Kind;
using S = Statement::Kind;

/// An index, which lies from 0 to `most`.
struct Reach {
  Term term;
  std::int64_t most;
};

Reach operator+(const Reach& a, const Reach& b) {
  return {terms::apply(Op::add, {a.term, b.term}), a.most + b.most};
}
Reach operator*(const Reach& a, const Reach& b) {
  return {terms::apply(Op::multiply, {a.term, b.term}), a.most * b.most};
}
/// The divisor of these two is always `most`.
Reach operator/(const Reach& a, const Reach& b) {
  return {terms::apply(Op::divide, {a.term, b.term}), a.most / b.most};
}
Reach operator%(const Reach& a, const Reach& b) {
  return {terms::apply(Op::modulo, {a.term, b.term}), std::min(a.most, b.most - 1)};
}

Reach fixed(std::int64_t value) { return {terms::constant(value), value}; }

class TallyGenerator {
 public:
  /// The step has its threads, its number and the types of its arrays. The line has `keys` values.
  TallyGenerator(Dice& dice, Step& step, int keys)
      : dice_(dice), step_(step), threads_(step), type_(step.code.out), keys_(keys) {}

  /// Fills in the code, and the shape of the bins and the size of shared memory that it needs.
  void run() {
    const bool has_bits = detail::is_integral(type_) && dice_.one_in(3);
    op_ = has_bits ? dice_.one_of({Op::bit_and, Op::bit_or, Op::bit_xor, Op::bit_xor})
                   : dice_.one_of({Op::add, Op::add, Op::subtract});
    step_.code.variables = {DType::int64};
    step_.shape = {1};
    if (threads_.has_blocks && dice_.one_in(3)) return through_shared_memory();
    if (dice_.one_in(10)) return beside_own_elements();
    if (!has_bits && !detail::is_complex(type_) && type_ != DType::bool_ && dice_.one_in(12))
      return with_tickets();
    if (dice_.one_in(4)) step_.shape = {1, 1};
    step_.code.body = body();
    if (dice_.one_in(8)) append(step_.code.body, body());
    if (is_cut_short_ || dice_.one_in(40)) step_.shape[0] -= step_.shape[0] / 3;
  }

 private:
  using Body = std::vector<Statement>;

  static void append(Body& body, const Body& more) {
    body.insert(body.end(), more.begin(), more.end());
  }

  [[nodiscard]] Reach geometry(Geometry what, int axis = 0) const {
    return {{.kind = T::geometry, .type = DType::int64, .geometry = what, .number = axis},
            threads_.geometry(what, axis, threads_.all[axis] - 1)};
  }

  /// The compiler sees a constant, or something that only a launch tells.
  Reach amount(std::int64_t value) {
    if (value == threads_.all[0] && dice_.one_in(2)) return geometry(Geometry::grid_size);
    if (threads_.has_blocks && value == threads_.block[0] && dice_.one_in(2))
      return geometry(Geometry::block_dim);
    if (Exact(value) == step_.operands[2].number.value && !dice_.one_in(3))
      return {{T::parameter}, value};
    return fixed(value);
  }

  /// Half of the time, it is a little off.
  Reach about(std::int64_t value) {
    return amount(std::max<std::int64_t>(
        1, dice_.one_of({value, value, value, value, value - 1, value - 1, value + 1, value / 2})));
  }

  /// Different in each thread of the grid, or of a block.
  [[nodiscard]] Reach unique(Geometry place, Geometry size) const {
    if (geometry(place, 1).most == 0) return geometry(place);
    return geometry(place, 1) * geometry(size) + geometry(place);
  }

  /// What a kernel might take for the number of its thread.
  Reach thread_number() {
    const bool is_local = is_shared_ && !dice_.one_in(4);
    const Geometry place = is_local ? Geometry::thread_idx : Geometry::grid;
    Reach x = geometry(place);
    const Reach y = geometry(place, 1);
    if (threads_.has_blocks && !is_local && dice_.one_in(2)) {
      const Reach thread = geometry(Geometry::thread_idx);
      const Reach block = geometry(Geometry::block_idx);
      switch (dice_.below(5)) {
        case 0: x = thread; break;
        case 1: x = block; break;
        case 2: x = thread * about(block.most + 1) + block; break;
        default: x = block * about(thread.most + 1) + thread;
      }
    }
    if (y.most == 0 && !dice_.one_in(8)) return x;
    switch (dice_.below(8)) {
      case 0: return x;
      case 1: return dice_.one_in(2) ? y : x + y;
      case 2: return x * about(y.most + 1) + y;
      default: break;
    }
    const Reach width = about(x.most + 1);
    if (dice_.one_in(2))
      guards_.push_back(
          terms::apply(dice_.one_of({Op::less, Op::less, Op::less_equal}), {x.term, width.term}));
    return y * width + x;
  }

  /// It wraps if there are enough threads, or if they are spread out first.
  Reach narrowed(const Reach& x) {
    const DType type = dice_.one_of(
        {DType::uint8, DType::uint8, DType::int8, DType::uint16, DType::int32, DType::uint32});
    const int bits = 8 * detail::size_of(type);
    if (bits == 32 && dice_.one_in(2)) return {terms::cast(DType::int32, x.term), x.most};
    const Reach spread = fixed(bits == 8 ? 1 : std::int64_t{1} << (bits - dice_.between(4, 8)));
    const Reach wide{terms::cast(DType::int64, x.term), x.most};
    Reach result{terms::cast(type, (bits == 8 ? x : wide * spread).term),
                 (std::int64_t{1} << bits) - 1};
    if (bits == 32) result.term = terms::cast(DType::int64, result.term);
    if (bits > 8) result = result / spread;
    if (detail::is_signed(type)) result.term = (result + fixed((result.most + 1) / 2)).term;
    return result;
  }

  Reach key_at(const Reach& x) {
    const Term place = terms::apply(Op::modulo, {x.term, {T::length, DType::int64}});
    return {{T::line, step_.code.line, {place}}, keys_ - 1};
  }

  Reach changed(const Reach& x) {
    const Reach k = amount(dice_.between(2, 5));
    const auto with = [&](Op op, const Reach& y) { return terms::apply(op, {x.term, y.term}); };
    switch (dice_.below(18)) {
      case 0:
        if (dice_.one_in(2))
          guards_.push_back(terms::apply(Op::equal, {(x % about(k.most)).term, fixed(0).term}));
        return x / k;
      case 1: return x % (dice_.one_in(2) ? k : about(x.most + 1));
      case 2: return x * amount(dice_.below(4));
      case 3: return x + k;
      case 4: return {terms::apply(Op::subtract, {fixed(x.most).term, x.term}), x.most};
      case 5: return {with(Op::shift_right, fixed(1)), x.most / 2};
      case 6: {
        const auto mask = static_cast<int>(std::bit_ceil<std::uint64_t>(x.most + 2) - 1);
        if (dice_.one_in(2)) return {with(Op::bit_xor, fixed(1)), x.most | 1};
        return {with(Op::bit_and, fixed(dice_.one_of({mask, mask / 2, mask - 1}))), x.most};
      }
      case 7: return {with(Op::minimum, about(x.most)), x.most};
      case 8:
      case 9: return narrowed(x);
      case 10: {
        const Reach row = x / k * about(k.most);
        return row + x % (dice_.one_in(2) ? k : about(k.most));
      }
      case 11: return dice_.one_in(2) ? fixed(dice_.below(3)) : x + key_at(x);
      case 12: return {with(Op::shift_left, fixed(1)), 2 * x.most};
      case 13: {
        // Division rounds towards 0, so more of these meet there.
        const Reach below_zero{with(Op::subtract, k), x.most};
        return (dice_.one_in(2) ? below_zero / k : below_zero % k) + k;
      }
      case 14: return {terms::apply(Op::where, {condition(x), x.term, (x / k).term}), x.most};
      default: return key_at(x);
    }
  }

  /// Makes room for it along the axis.
  Term index(Reach x, int axis = 0) {
    const bool is_short = is_shared_ || step_.shape.size() == 2;
    const std::int64_t room = axis == 1 ? 400 : is_short ? 1500 : 6 * threads_.count() + 600;
    if (x.most >= room) x = x % fixed(room);
    std::int64_t& extent = is_shared_ ? step_.amount : step_.shape[axis];
    extent = std::max(extent, x.most + 1);
    return x.term;
  }

  Term element(const Reach& x) {
    Term result{.kind = T::element, .type = type_, .number = is_shared_};
    if (is_shared_ || step_.shape.size() == 1) {
      result.operands = {index(x)};
      return result;
    }
    const Reach width = amount(dice_.between(2, 9));
    std::array place{x / width, x % (dice_.one_in(3) ? about(width.most) : width)};
    if (dice_.one_in(4)) place[1] = dice_.one_in(2) ? fixed(0) : place[1] / fixed(2);
    if (dice_.one_in(3) && threads_.all[1] > 1) {
      place = {geometry(Geometry::grid, 1), geometry(Geometry::grid)};
      Reach& either = place[dice_.below(2)];
      if (dice_.one_in(2)) either = either / fixed(2);
    }
    result.operands = {index(place[0]), index(place[1], 1)};
    return result;
  }

  /// A small whole number, so that sums are the same in any order.
  Term operand(const Reach& x) {
    const bool is_bool = type_ == DType::bool_;
    if (dice_.one_in(3))
      return terms::plain({DType::int32, Exact(is_bool ? 1 : dice_.between(1, 3))});
    const auto small = [&](DType type) {
      const Term rest = ((x + fixed(1)) % fixed(is_bool ? 2 : dice_.between(5, 9))).term;
      return terms::cast(type, is_bool ? rest : terms::apply(Op::subtract, {rest, fixed(2).term}));
    };
    if (dice_.one_in(3)) return small(other_operand_type(type_));
    const DType part = detail::part_of(type_);
    return part == type_ ? small(type_)
                         : terms::apply(Op::make_complex, {small(part), small(part)});
  }

  Statement update(const Term& element, const Reach& x) {
    Statement result{.kind = S::update, .terms{element}, .op = op_};
    const bool adds = op_ == Op::add || op_ == Op::subtract;
    if (adds && type_ != DType::bool_ && dice_.one_in(4))
      result.op = dice_.one_of({Op::add, Op::subtract});
    if (adds && dice_.one_in(4)) {
      result.number = dice_.below(2);
    } else {
      result.terms.push_back(operand(x));
    }
    return result;
  }

  Body updates(Reach x) {
    const Reach source = x;
    // One element, which a guard may leave to one thread.
    if (dice_.one_in(10)) x = fixed(0);
    for (int changes = dice_.one_of({0, 0, 0, 1, 1, 1, 2}); changes > 0; --changes) x = changed(x);
    if (!dice_.one_in(4)) {
      const Statement only = update(element(x), source);
      if (is_shared_ || !dice_.one_in(6)) return {only};
      is_cut_short_ = true;
      const Term& row = only.terms[0].operands[0];
      const Term is_inside = terms::apply(Op::less, {row, {T::extent, DType::int64}});
      return {{.kind = S::branch, .terms{is_inside}, .body{only}}};
    }
    // Neighbours, which may be those of the next thread too.
    const int stride = dice_.between(1, 3);
    if (stride > 1) x = x * amount(stride);
    const Term first = element(x);
    const Term second = element(x + fixed(dice_.between(stride - 1, stride)));
    Body both{update(first, source), update(second, source)};
    if (!dice_.one_in(4)) return both;
    return {
        {.kind = S::branch, .terms{(source % fixed(2)).term}, .body{both[0]}, .otherwise{both[1]}}};
  }

  static Statement loop(const Reach& begin, const Reach& end, const Reach& stride, Body body) {
    return {
        .kind = S::for_loop, .terms{begin.term, end.term, stride.term}, .body = std::move(body)};
  }

  /// Updates at the thread's number, perhaps in a loop.
  Body passes(const Reach& x) {
    const int count = threads_.count() > 50'000 ? 2 : dice_.between(2, 4);
    const Reach j{{T::counter}, count - 1};
    const Reach all = about(x.most + 1);
    const Reach variable{{T::variable, DType::int64}, x.most + count * all.most};
    switch (dice_.below(12)) {
      case 0:
      case 1: {
        const Reach end = fixed(all.most * count - dice_.below(2));
        return {loop(x, end, all, updates({{T::counter, DType::int64}, end.most - 1}))};
      }
      case 2: {
        const Reach begin = x * about(count);
        const Reach end = begin + fixed(count);
        const Body body = updates({{T::counter, DType::int64}, end.most});
        return {dice_.one_in(3) ? loop(end, begin, fixed(-1), body)
                                : loop(begin, end, fixed(1), body)};
      }
      case 3:
      case 4: {
        const Reach place =
            dice_.one_of({x + j, x * about(count - dice_.below(2)) + j, j * all + x, j});
        Body body = updates(place);
        if (dice_.one_in(3)) {
          // Without the last pass, the threads may keep apart.
          const Term is_last = terms::apply(dice_.one_of({Op::equal, Op::greater_equal}),
                                            {j.term, fixed(count - 1).term});
          const Statement leave{
              .kind = S::branch, .terms{is_last}, .body{{dice_.one_of({S::break_, S::continue_})}}};
          body.insert(dice_.one_in(2) ? body.begin() : body.end(), leave);
        }
        return {loop(fixed(0), amount(count), fixed(1), body)};
      }
      case 5: {
        Body body = updates(variable);
        body.push_back({S::assign, {(variable + all).term}});
        return {{S::assign, {x.term}}, loop(fixed(0), fixed(count), fixed(1), body)};
      }
      case 6: {
        const Statement reset{S::assign, {fixed(0).term}};
        Body body{{S::assign, {x.term}}, {.kind = S::branch, .terms{condition(x)}, .body{reset}}};
        append(body, updates({variable.term, x.most}));
        return body;
      }
      default: return updates(x);
    }
  }

  Term condition(const Reach& x) {
    if (dice_.one_in(8)) return terms::apply(Op::logical_not, {condition(x)});
    if (dice_.one_in(5)) {
      const Op op = dice_.one_of({Op::logical_and, Op::logical_or, Op::bit_and, Op::bit_xor});
      return terms::apply(op, {condition(x), condition(x)});
    }
    const Reach place =
        dice_.one_of({x, geometry(Geometry::grid), geometry(Geometry::grid, 1),
                      geometry(threads_.has_blocks ? Geometry::thread_idx : Geometry::grid)});
    const Op op = dice_.one_of(
        {Op::equal, Op::equal, Op::not_equal, Op::less, Op::less_equal, Op::greater_equal});
    const int bound = dice_.one_in(2) ? dice_.below(3) : dice_.between(0, place.most);
    return terms::apply(op, {place.term, amount(bound).term});
  }

  Body body() {
    const Reach x = thread_number();
    if (dice_.one_in(4)) guards_.push_back(condition(x));
    const std::vector<Term> outer = std::exchange(guards_, {});
    Body result = passes(x);
    // These may use a loop's counter or the variable, so they go right around the updates.
    for (const Term& guard : std::exchange(guards_, {})) guard_updates(result, guard);
    for (Term guard : outer) {
      if (dice_.one_in(3)) {
        const Op either = dice_.one_of({Op::logical_or, Op::bit_or});
        guard = terms::apply(either, {guard, condition(x)});
      }
      const Term fails = terms::apply(Op::logical_not, {guard});
      const Statement idle{S::assign, {x.term}};
      const int form = dice_.below(is_shared_ ? 3 : 5);
      if (form < 2) {
        result = {{.kind = S::branch, .terms{guard}, .body = result}};
      } else if (form == 2) {
        result = {{.kind = S::branch, .terms{fails}, .body{idle}, .otherwise = result}};
      } else {
        result.insert(result.begin(), {.kind = S::branch, .terms{fails}, .body{{S::return_}}});
      }
    }
    return result;
  }

  static void guard_updates(Body& body, const Term& guard) {
    for (Statement& each : body) {
      guard_updates(each.body, guard);
      if (each.kind == S::update) each = {.kind = S::branch, .terms{guard}, .body{each}};
    }
  }

  /// Updates that would not collide, if the barriers between them were all there.
  Body phases() {
    const Reach x = unique(Geometry::thread_idx, Geometry::block_dim);
    Body result;
    for (int shift = 0; shift < 2; ++shift) {
      result.push_back(update(element(x + fixed(std::int64_t{shift} * dice_.between(1, 3))), x));
      if (dice_.one_in(2)) result.push_back({S::barrier});
    }
    if (dice_.one_in(3)) return result;
    return {loop(fixed(0), fixed(dice_.between(2, 3)), fixed(1), result)};
  }

  /// Each block fills bins of its own, and then adds them to those of all.
  void through_shared_memory() {
    is_shared_ = true;
    const Body middle = dice_.one_in(3) ? phases() : body();
    const Reach i{{T::counter, DType::int64}, step_.amount - 1};
    const Term own = element(i);
    is_shared_ = false;
    const Term start = terms::cast(type_, terms::constant(op_ == Op::bit_and ? -1 : 0));
    const Statement clear{.kind = S::update, .terms{own, start}, .op = Op::store};
    const Reach place = dice_.one_in(2) ? i : geometry(Geometry::block_idx) * about(i.most + 1) + i;
    const Statement flush{.kind = S::update, .terms{element(place), own}, .op = op_};
    const auto for_each_bin = [&](const Statement& statement) {
      return loop(unique(Geometry::thread_idx, Geometry::block_dim), fixed(step_.amount),
                  fixed(threads_.in_block()), {statement});
    };
    step_.code.body = {for_each_bin(clear), {S::barrier}};
    append(step_.code.body, middle);
    append(step_.code.body, {{S::barrier}, for_each_bin(flush)});
  }

  /// Threads draw numbers from a few counters, and count how often each number comes up.
  void with_tickets() {
    const Reach x = unique(Geometry::grid, Geometry::grid_size);
    const Reach counter = dice_.one_of({fixed(0), x % fixed(3), x / fixed(2), x});
    const Reach low_bits{terms::apply(Op::bit_and, {{T::variable, DType::int64}, fixed(63).term}),
                         63};
    const Statement draw{.kind = S::update,
                         .terms{element(counter + fixed(64))},
                         .number = dice_.below(2),
                         .op = op_,
                         .is_ticket = true};
    step_.code.body = {draw, update(element(low_bits), low_bits)};
  }

  /// Each thread stores, reads and updates an even element, while the odd ones are shared.
  void beside_own_elements() {
    const Reach x = unique(Geometry::grid, Geometry::grid_size);
    const Term own = element(x * fixed(2));
    const Term other = element(changed(x) % fixed(x.most + 1) * fixed(2) + fixed(1));
    const Term start = terms::cast(type_, (x % fixed(3)).term);
    step_.code.body = {update(own, x),
                       {.kind = S::update, .terms{own, start}, .op = Op::store},
                       update(own, x),
                       {.kind = S::update, .terms{other, own}, .op = op_}};
    dice_.shuffle(step_.code.body);
  }

  Dice& dice_;
  Step& step_;
  Threads threads_;
  DType type_;
  int keys_;
  Op op_ = Op::add;
  /// Whether elements are those of shared memory.
  bool is_shared_ = false;
  /// Whether an update is guarded by the number of bins, so that there should be too few.
  bool is_cut_short_ = false;
  /// Conditions that would keep the threads apart, or nearly.
  std::vector<Term> guards_;
};

Shape tally_threads(Dice& dice) {
  // Enough for several cores, and for private bins to pay.
  const bool is_large = dice.one_in(16);
  const int count = is_large ? dice.between(100'000, 120'000)
                             : dice.between(2, dice.one_of({20, 300, 300, 3000}));
  const int rows = dice.one_in(3) ? dice.between(2, is_large ? 400 : 6) : 1;
  const int width = count / rows + 1;
  if (!dice.one_in(3)) return {width, rows};
  const int block_width = std::min(width, dice.one_of({is_large ? 256 : 3, 32, 50, 64}));
  const int block_rows = std::min(rows, dice.between(1, 3));
  return {block_width, block_rows, width / block_width, rows / block_rows};
}

}  // namespace

void Generator::colliding_updates() {
  const DType type =
      dice_.one_in(8) ? dice_.one_of({DType::complex64, DType::complex128}) : dice_.real_type();
  Step step{.kind = K::tally, .type = type, .list = tally_threads(dice_)};
  const std::int64_t width = Threads(step).all[0];
  const int keys = dice_.one_of({2, 2, 5, 40, 256});
  Step line{.kind = K::input,
            .type = dice_.one_of({DType::uint8, DType::int32, DType::int64}),
            .shape{dice_.between(50, 1000)}};
  for (int i = 0; i < std::min(keys, 12); ++i)
    line.palette.push_back(keys > 12 ? dice_.below(keys) : i);
  const auto any_number = [&] {
    return number(dice_.one_of<std::int64_t>({0, 1, 2, 2, 3, width - 1, width, width + 1}));
  };
  step.operands = {draft_.add(line), {}, any_number()};
  step.code.line = line.type;
  step.code.out = type;
  TallyGenerator(dice_, step, keys).run();

  // The bins may be a view in which all elements lie in one place.
  const bool is_broadcast = dice_.one_in(10);
  Named bins = draft_.noise(detail::part_of(type), is_broadcast ? Shape{} : step.shape,
                            type == DType::bool_    ? 1
                            : detail::is_half(type) ? 10
                                                    : 100);
  bins = draft_.broadcast(draft_.cast(bins, type), step.shape);
  if (dice_.one_in(8)) bins = draft_.index(bins, {slice({}, {}, -1)});
  step.operands[1] = bins;

  // What was proved for one launch need not hold for the next.
  if (Threads(step).count() < 50'000 && dice_.one_in(4)) {
    Step before = step;
    if (dice_.one_in(2)) {
      before.operands[2] = number(dice_.below(3));
    } else {
      before.list[dice_.one_in(2) ? before.list.size() - 1 : before.list.size() - 2] = 1;
    }
    step.operands[1] = draft_.add(before);
  }
  draft_.add(step);
}

}  // namespace onepass::fuzz
