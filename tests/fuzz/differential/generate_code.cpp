#include "generate.hpp"
#include "plain_signs.hpp"
#include "terms.hpp"

namespace onepass::fuzz {
namespace {

using detail::is_integral;
using terms::apply;
using terms::cast;
using terms::constant;
using T = Term::Kind;
using S = Statement::Kind;

/// The variables that may differ between threads. A kernel has one more, which does not.
constexpr int free_variables = 3;

Term as_integer(Term x) { return is_integral(x.type) ? x : cast(DType::int32, std::move(x)); }

Term below(int limit, Term x) {
  return apply(Op::modulo, {cast(DType::uint8, std::move(x)), constant(limit)});
}

Term is_in_line(const Term& index) {
  return apply(Op::logical_and, {apply(Op::greater_equal, {index, constant(0)}),
                                 apply(Op::less, {index, {T::length, DType::int64}})});
}

class CodeGenerator {
 public:
  CodeGenerator(Dice& dice, Code& code, bool is_kernel, bool has_blocks, bool has_warps)
      : dice_(dice),
        code_(code),
        is_kernel_(is_kernel),
        has_blocks_(has_blocks),
        has_warps_(has_warps) {}

  void run(int size) {
    const bool cooperates = has_blocks_ && !dice_.one_in(4);
    is_careless_ = (is_kernel_ || dice_.has_routines()) && dice_.one_in(5);
    for (int i = is_kernel_ ? 0 : 2; i < free_variables; ++i)
      code_.body.push_back({S::assign, {is_kernel_ && i == 0 ? position() : term(1)}, i});
    if (has_warps_ && dice_.one_in(4))
      code_.body.push_back({.kind = S::branch, .terms{condition()}, .body{{S::return_}}});
    for (room_ = size; room_ > 0;)
      code_.body.push_back(statement({.is_together = cooperates, .warp_is_together = has_warps_}));
    if (cooperates && dice_.one_in(30)) {
      code_.body.push_back({.kind = S::branch, .terms{condition()}, .body{{S::barrier}}});
    }
    if (!is_kernel_) {
      const Op op = dice_.one_of({Op::add, Op::subtract, Op::bit_xor});
      code_.body.push_back(
          {S::assign, {apply(op, {apply(Op::add, {variable(2), variable(1)}), variable(0)})}, 2});
    }
    for (int i = 0; i < free_variables && is_kernel_; ++i)
      code_.body.push_back(
          code_.has_records()
              ? Statement{S::set_field, {variable(i)}, 0, dice_.one_in(2) ? any_field() : 0}
              : Statement{S::store, {constant(i), variable(i)}});
    if (has_warps_ && code_.out == DType::int64 && !code_.has(S::atomic) && dice_.one_in(3))
      code_.body.push_back({S::last_sum});
  }

  /// Nothing is stored at the end of most, so the loops decide what part of a row is written.
  void run_on_rows(int size) {
    is_on_rows_ = true;
    is_careless_ = dice_.one_in(6);
    for (int i = 0; i < free_variables; ++i) code_.body.push_back({S::assign, {term(1)}, i});
    for (int i = 0; i < size; ++i) {
      room_ = 2;
      if (dice_.one_in(5)) code_.body.push_back(statement({}));
      code_.body.push_back(row_loop());
      if (dice_.one_in(8))
        code_.body.back() = {.kind = S::branch, .terms{condition()}, .body{code_.body.back()}};
    }
    if (dice_.one_in(3))
      code_.body.push_back({S::store, {constant(0), variable(dice_.below(free_variables))}});
  }

 private:
  struct Context {
    int depth = 0;
    /// All live threads of a block come here together.
    bool is_together = false;
    bool may_leave = false;
    /// Of the innermost loop's body.
    bool loop_is_together = false;
    /// The same for the lanes of a warp, though some conditions are meant to break it.
    bool warp_is_together = false;
    bool loop_keeps_warps = false;
  };

  /// In the outermost loop, `step * counter + offset` lies in a row for each offset in this range.
  struct Walk {
    int step;
    int least;
    int most;
  };

  Term variable(int number) {
    return {.kind = T::variable, .type = code_.variables[number], .number = number};
  }

  Term geometry(Geometry what) {
    // A row has no number, but the scalar argument differs between rows too.
    if (is_on_rows_) return cast(DType::int64, {T::parameter});
    return {.kind = T::geometry, .type = DType::int64, .geometry = what, .number = dice_.one_in(5)};
  }

  Term leaf(bool is_uniform) {
    if (walk_ && dice_.one_in(2)) return row_element(*walk_);
    if (code_.has_records() && !is_uniform && dice_.one_in(3)) return field();
    if (code_.is_sized_at_launch && !is_uniform && dice_.one_in(6))
      return {T::local, code_.cells, {row(0)}};
    if (dice_.has_routines() && dice_.one_in(8)) return lookup(is_uniform);
    const int kind = dice_.below(is_kernel_ ? 10 : 7);
    if (kind < 2 || (is_uniform && !is_kernel_)) {
      const Typed number = dice_.number(dice_.one_in(2) ? DType::int32 : dice_.real_type());
      return {.type = number.type, .value = number.value};
    }
    if (kind < 4 && !counters_.empty()) {
      const int level = dice_.below(std::ssize(counters_));
      return {.kind = T::counter, .type = counters_.rbegin()[level], .number = level};
    }
    if (kind < 7) return variable(is_uniform ? free_variables : dice_.below(free_variables));
    if (kind == 7 && !is_uniform) return position();
    if (has_warps_ && !is_uniform && dice_.one_in(2))
      return dice_.one_in(3) ? Term{T::lane, DType::int64} : near_warp_edge();
    if (has_blocks_ && dice_.one_in(2))
      return geometry(
          dice_.one_of({Geometry::block_idx, Geometry::block_idx, Geometry::block_dim}));
    return dice_.one_in(3) ? geometry(Geometry::grid_size) : Term{T::parameter};
  }

  /// Adds so much that it wraps somewhere among the threads.
  Term wrapping(const Term& x) {
    const DType type = dice_.one_of({DType::int32, DType::uint32, DType::int64, DType::int8});
    const Exact edge = std::ranges::max(test::edge_values(type)) - dice_.below(30);
    return cast(type, apply(Op::add, {cast(type, x), {.type = type, .value = edge}}));
  }

  /// Something that follows the thread's index, which the CPU's analysis cares about.
  Term position() {
    Term x = geometry(has_blocks_ && dice_.one_in(3) ? Geometry::thread_idx : Geometry::grid);
    for (int steps = dice_.below(4); steps > 0; --steps) {
      switch (dice_.below(6)) {
        case 0: x = cast(dice_.integer_type(), x); break;
        case 1: x = apply(Op::multiply, {x, constant(dice_.between(-1, 3))}); break;
        case 2: x = apply(Op::subtract, {as_integer(leaf(true)), x}); break;
        case 3: x = wrapping(x); break;
        default: x = apply(dice_.one_of({Op::add, Op::subtract}), {x, as_integer(leaf(true))});
      }
    }
    return x;
  }

  /// Something that the lanes of a warp may well share, or just do not.
  Term near_warp_edge() {
    Term x = geometry(has_blocks_ && !dice_.one_in(3) ? Geometry::thread_idx : Geometry::grid);
    if (dice_.one_in(3)) x = cast(dice_.integer_type(), x);
    const int edge = dice_.one_of({32, 32, 64}) - (dice_.one_in(8) ? dice_.between(-1, 2) : 0);
    switch (dice_.below(9)) {
      case 0: return apply(Op::less, {x, constant(edge)});
      case 1: return apply(Op::greater_equal, {x, constant(edge)});
      case 2: return apply(Op::greater, {x, constant(edge - 1)});
      case 3: return apply(Op::less_equal, {x, constant(edge - 1)});
      case 4: return apply(Op::shift_right, {x, constant(dice_.one_of({4, 5, 5, 5, 6}))});
      case 5: {
        const Term lane = dice_.one_in(2) ? apply(Op::modulo, {x, constant(edge)})
                                          : apply(Op::bit_and, {x, constant(edge - 1)});
        return apply(Op::subtract, {x, lane});
      }
      default: return apply(Op::divide, {x, constant(edge)});
    }
  }

  Statement collective(const Context& context) {
    const int target = dice_.below(free_variables);
    if (dice_.one_in(10)) return {.kind = S::fence, .number = has_blocks_ && dice_.one_in(2)};
    const Term lane = dice_.one_in(2)   ? constant(dice_.between(-1, 33))
                      : dice_.one_in(2) ? position()
                                        : as_integer(term(1));
    if (has_blocks_ && dice_.one_in(8)) return {S::warp_exchange, {term(1), lane}, target};
    const auto last = context.is_together ? Collective::exclusive_scan : Collective::warp_max;
    const int number = dice_.below(static_cast<int>(last) + 1);
    const auto what = static_cast<Collective>(number);
    const Term value = dice_.one_in(3) ? variable(dice_.below(free_variables)) : term(2);
    Statement result{S::collective, {value, lane}, target, number};
    if (what >= Collective::block_sum && what <= Collective::block_max && dice_.one_in(2))
      result.variable = free_variables;
    if (what < Collective::ballot || what > Collective::warp_max || room_ <= 0 || dice_.one_in(2))
      return result;
    // The lanes agree on the result, so they stay together in a branch on it.
    Context inner = context;
    ++inner.depth;
    inner.is_together = false;
    inner.may_leave &= !context.loop_is_together;
    const Statement branch{
        .kind = S::branch, .terms{below(2, variable(target))}, .body = body(inner)};
    return {S::scope, {term(0)}, target, 0, {result, branch}};
  }

  Term lookup(bool is_uniform) {
    const int size = static_cast<int>(code_.constants.size());
    const Term index = as_integer(term(1, is_uniform));
    if (!dice_.one_in(3)) {
      const int limit = is_careless_ && dice_.one_in(3) ? size + 1 : size;
      return {T::lookup, code_.constant_type, {below(limit, index)}};
    }
    const Term is_inside = apply(Op::logical_and, {apply(Op::greater_equal, {index, constant(0)}),
                                                   apply(Op::less, {index, constant(size)})});
    return apply(Op::where, {is_careless_ ? condition(is_uniform) : is_inside,
                             {T::lookup, code_.constant_type, {index}},
                             constant(1)});
  }

  Statement draw() {
    const int target = dice_.below(free_variables);
    if (dice_.one_in(2))
      return {
          S::draw, {}, target, static_cast<int>(dice_.one_of({DType::float32, DType::float64}))};
    return {S::draw, {term(0), term(1)}, target, static_cast<int>(dice_.integer_type())};
  }

  /// Threads may part in it, and no `break_` reaches out of it.
  Statement call(const Context& context) {
    const Context inner{context.depth + 1};
    ++open_calls_;
    Statement result{S::call, {term(1)}, dice_.below(free_variables), 0, body(inner)};
    result.body.push_back(branch(inner));
    --open_calls_;
    return result;
  }

  int any_field() { return dice_.below(std::ssize(code_.record.fields)); }

  /// Into `from`, which is as long as the line.
  Term record_index() {
    const Term length{T::length, DType::int64};
    Term index = dice_.one_in(2) ? geometry(Geometry::grid) : position();
    if (is_careless_ && dice_.one_in(2)) return index;
    return apply(Op::modulo, {cast(DType::uint32, index), length});
  }

  Term field() {
    const int number = any_field();
    Term result{.kind = T::field, .type = code_.record.fields[number], .number = number};
    if (dice_.one_in(2)) return result;
    if (dice_.one_in(2)) {
      result.operands = {record_index()};
      return result;
    }
    result.operands = {position()};
    return apply(Op::where, {is_in_line(result.operands[0]), result, constant(1)});
  }

  Statement record_statement(Context context) {
    if (dice_.one_in(3)) return {S::set_field, {term(1)}, 0, any_field()};
    Statement result{S::set_record, {term(1)}, 0, any_field()};
    ++context.depth;
    if (room_ > 0 && dice_.one_in(2)) result.body = body(context);
    if (dice_.one_in(2)) return result;
    // A branch around the body would part threads that may meet at a barrier in it.
    if (dice_.one_in(2) || (context.is_together && !result.body.empty())) {
      result.terms.push_back(record_index());
      return result;
    }
    // Neighbours read neighbouring records, which a CPU loads as whole vectors.
    result.terms.push_back(geometry(Geometry::grid));
    return {.kind = S::branch, .terms{is_in_line(result.terms[1])}, .body{result}};
  }

  Term row_index(const Walk& walk) {
    Term index{
        .kind = T::counter, .type = counters_[0], .number = static_cast<int>(counters_.size()) - 1};
    if (walk.step > 1) index = apply(Op::multiply, {index, constant(walk.step)});
    const int slip = is_careless_ && dice_.one_in(4) ? 1 : 0;
    const int offset = dice_.between(walk.least - slip, walk.most + slip);
    return offset == 0 ? index : apply(Op::add, {index, constant(offset)});
  }

  Term row_element(const Walk& walk) {
    const Term index = row_index(walk);
    if (dice_.one_in(5)) return {T::own, code_.out, {index}};
    if (dice_.one_in(3)) return {T::table, code_.table, {constant(dice_.below(2)), index}};
    return {T::line, code_.line, {index}};
  }

  /// A loop along the rows, which most often may be unrolled with its loads and stores moved.
  Statement row_loop() {
    const int step = dice_.one_of({1, 1, 1, 1, 2, 3});
    const int begin = dice_.one_of({0, 0, 0, 1, 2});
    const int margin = dice_.one_of({0, 0, 0, 1, 2});
    Term end{T::length, DType::int64};
    if (margin > 0) end = apply(Op::subtract, {end, constant(margin)});
    if (step > 1) end = apply(Op::divide, {end, constant(step)});
    if (dice_.one_in(10)) end = apply(Op::minimum, {end, {T::parameter}});
    if (dice_.one_in(5)) end = cast(DType::int32, end);
    Statement result{S::for_loop, {constant(begin), end}, 0, dice_.one_in(12) ? 2 : 1};

    const Walk walk{step, -begin * step, margin + step - 1};
    walk_ = walk;
    counters_.push_back(loop_type(DType::int32, end.type));
    const auto store = [&] { return Statement{S::store, {row_index(walk), term(2)}}; };
    for (int i = dice_.below(3); i > 0; --i) {
      const int target = dice_.below(free_variables);
      if (dice_.one_in(4)) {
        result.body.push_back(statement({.depth = 1, .may_leave = true}));
      } else if (dice_.one_in(3)) {
        result.body.push_back(store());
      } else {
        result.body.push_back({S::assign, {apply(Op::add, {variable(target), term(1)})}, target});
      }
    }
    result.body.push_back(store());
    if (dice_.one_in(8))
      result.body.back() = {.kind = S::branch, .terms{condition()}, .body{result.body.back()}};
    dice_.shuffle(result.body);
    counters_.pop_back();
    walk_.reset();
    return result;
  }

  Term row(int depth) {
    if (!counters_.empty() && !walk_ && dice_.one_in(3)) return {T::counter, counters_.back()};
    if (dice_.one_in(2)) return constant(dice_.below(cell_count));
    return below(is_careless_ && dice_.one_in(4) ? cell_count + 1 : cell_count, term(depth));
  }

  Term read(int depth, bool is_uniform) {
    if (!is_uniform && dice_.one_in(3)) {
      return dice_.one_in(2) ? Term{T::local, code_.cells, {row(depth)}}
                             : Term{T::own, code_.out, {row(depth)}};
    }
    const Term index =
        !is_uniform && dice_.one_in(2) ? position() : as_integer(term(depth, is_uniform));
    const Term length{T::length, DType::int64};
    const Term wrapped = apply(Op::modulo, {cast(DType::uint32, index), length});
    Term element{T::line, code_.line, {index}};
    const Term is_inside = is_in_line(index);
    switch (dice_.below(is_careless_ ? 9 : 6)) {
      case 0: return {T::line, code_.line, {wrapped}};
      // The table has at least two rows, each as long as the line.
      case 1: return {T::table, code_.table, {below(2, leaf(is_uniform)), wrapped}};
      case 2:
        return apply(Op::logical_and, {is_inside, apply(Op::less, {element, leaf(is_uniform)})});
      case 3: {
        const Term other{T::table, code_.table, {constant(dice_.below(2)), index}};
        return apply(Op::where, {apply(Op::logical_not, {is_inside}), leaf(is_uniform),
                                 apply(Op::add, {element, other})});
      }
      case 4:
      case 5: return apply(Op::where, {is_inside, element, leaf(is_uniform)});
      // Right at the end, or poison that may never be seen.
      case 6: return {T::line, code_.line, {apply(Op::minimum, {wrapped, length})}};
      case 7: return apply(Op::where, {condition(is_uniform), element, leaf(is_uniform)});
      default: return element;
    }
  }

  Term term(int depth, bool is_uniform = false) {
    if (depth == 0 || dice_.one_in(5)) return leaf(is_uniform);
    const auto operand = [&] { return term(depth - 1, is_uniform); };
    if (dice_.has_halves() && dice_.one_in(8)) {
      const Term x = operand();
      if (dice_.one_in(2)) return apply(dice_.one_of(test::bit_counts), {x});
      return {T::cast, dice_.type_as_large_as(x.type), {x}, Op::bit_cast};
    }
    switch (dice_.below(is_kernel_ ? 12 : 10)) {
      case 0: return {T::cast, dice_.real_type(), {operand()}};
      case 1: return apply(Op::where, {condition(is_uniform), operand(), operand()});
      case 2:
        return apply(
            dice_.one_of({Op::negate, Op::bit_not, Op::logical_not, Op::abs, Op::sqrt, Op::floor}),
            {leaf(is_uniform)});
      case 3:
      case 4:
      case 5: {
        const Op op = dice_.one_in(8) ? dice_.one_of({Op::minimum, Op::maximum})
                                      : dice_.one_of(test::binary_operators);
        return apply(op, {operand(), operand()});
      }
      case 10:
      case 11: return read(depth - 1, is_uniform);
      default: {
        const Op op = dice_.one_of({Op::add, Op::subtract, Op::multiply});
        return apply(op, {operand(), operand()});
      }
    }
  }

  Term condition(bool is_uniform = false) {
    const Op op = dice_.one_of(
        {Op::less, Op::less_equal, Op::greater, Op::greater_equal, Op::equal, Op::not_equal});
    const int kind = dice_.below(4);
    if (kind == 0 && is_kernel_ && !is_uniform) {
      if (dice_.one_in(2)) {
        const Term x = wrapping(geometry(Geometry::grid));
        return apply(op, {x, {.type = x.type, .value = Exact(dice_.below(70))}});
      }
      return apply(op, {position(), dice_.one_in(2) ? constant(dice_.below(70)) : leaf(true)});
    }
    if (kind == 1) return apply(op, {term(1, is_uniform), leaf(is_uniform)});
    const int limit = dice_.between(2, 4);
    return below(limit, term(kind == 2 ? 1 : 0, is_uniform));
  }

  std::vector<Statement> body(const Context& context) {
    std::vector<Statement> statements;
    const int count = dice_.between(1, 3);
    while (statements.empty() || (std::ssize(statements) < count && room_ > 0))
      statements.push_back(statement(context));
    return statements;
  }

  Statement branch(Context context) {
    const bool is_uniform = is_kernel_ && dice_.one_in(context.is_together ? 2 : 5);
    const bool is_by_warp = context.warp_is_together && !is_uniform && !dice_.one_in(3);
    Statement result{S::branch, {is_by_warp ? near_warp_edge() : condition(is_uniform)}};
    context.warp_is_together &= is_uniform || is_by_warp;
    context.may_leave &= context.warp_is_together || !context.loop_keeps_warps;
    ++context.depth;
    context.is_together &= is_uniform;
    context.may_leave &= context.is_together || !context.loop_is_together;
    const bool has_result = open_calls_ > 0 || (dice_.has_routines() && !is_kernel_);
    const bool returns = has_result ? dice_.one_in(2) : is_kernel_ && dice_.one_in(8);
    const bool leaves = !returns && context.may_leave && !dice_.one_in(3);
    if ((!returns && !leaves) || dice_.one_in(2)) result.body = body(context);
    if (returns)
      result.body.push_back(has_result ? Statement{S::return_value, {term(1)}}
                                       : Statement{S::return_});
    if (leaves) result.body.push_back({dice_.one_of({S::break_, S::continue_})});
    if (dice_.has_routines() && dice_.one_in(3)) {
      result.number = 1;
      result.otherwise = {branch(context)};
    } else if (dice_.one_in(3)) {
      result.otherwise = body(context);
    }
    return result;
  }

  Statement loop(const Context& context) {
    const bool is_uniform = is_kernel_ && dice_.one_in(2);
    const bool is_by_warp = context.warp_is_together && !is_uniform && !dice_.one_in(3);
    Statement result{S::for_loop};
    if (is_by_warp) {
      result = {S::for_loop, {constant(0), below(4, near_warp_edge())}, 0, 1};
    } else if (dice_.one_in(3)) {
      result = {S::while_loop, {condition(is_uniform)}};
    } else {
      const Term bound = dice_.one_in(4)
                             ? constant(dice_.between(2, cell_count + (is_careless_ ? 1 : -1)))
                             : below(6, term(1, is_uniform));
      result.terms = {dice_.one_in(3) ? below(3, leaf(is_uniform)) : constant(0), bound};
      if (dice_.one_in(3)) result.terms[1] = cast(dice_.integer_type(), bound);
      result.number = dice_.one_of({1, 1, 1, 2, -1, -2});
      if (result.number < 0) std::swap(result.terms[0], result.terms[1]);
    }
    counters_.push_back(result.kind == S::for_loop
                            ? loop_type(result.terms[0].type, result.terms[1].type)
                            : DType::int32);
    const bool is_together = context.is_together && is_uniform;
    const bool keeps_warps = context.warp_is_together && (is_uniform || is_by_warp);
    const Context inner{context.depth + 1, is_together, true,
                        is_together,       keeps_warps, keeps_warps};
    result.body = body(inner);
    if (dice_.one_in(2)) {
      const Statement exit = branch(inner);
      result.body.insert(result.body.begin() + dice_.below(std::ssize(result.body) + 1), exit);
    }
    counters_.pop_back();
    return result;
  }

  Statement statement(const Context& context) {
    --room_;
    if (has_warps_ && dice_.one_in(context.warp_is_together ? 2 : 12)) return collective(context);
    if (code_.has_records() && dice_.one_in(2)) return record_statement(context);
    if (code_.is_sized_at_launch && dice_.one_in(5)) return {S::set_local, {row(1), term(1)}};
    if (dice_.has_routines() && dice_.one_in(4))
      return context.depth < 3 && dice_.one_in(2) ? call(context) : draw();
    const int target = dice_.below(free_variables);
    if (context.is_together && dice_.one_in(3)) {
      if (dice_.one_in(6)) return {S::barrier};
      if (dice_.one_in(6)) return {S::assign, {term(1, true)}, free_variables};
      if (dice_.one_in(4)) return {S::exchange, {term(1), leaf(true)}, free_variables};
      return {S::exchange, {term(1), dice_.one_in(2) ? position() : term(1)}, target};
    }
    if (is_kernel_ && dice_.one_in(12)) {
      // A variable holds poison, until it is overwritten.
      const Term index = position();
      const Statement read{S::assign, {{T::line, code_.line, {index}}}, target};
      const Statement repair{.kind = S::branch,
                             .terms{apply(Op::logical_not, {is_in_line(index)})},
                             .body{{S::assign, {leaf(true)}, target}}};
      return {.kind = S::branch, .terms{condition()}, .body{read, repair}};
    }
    if (context.depth < 3 && room_ > 0 && !dice_.one_in(context.depth == 0 ? 4 : 2)) {
      if (!dice_.one_in(8)) return dice_.one_in(2) ? branch(context) : loop(context);
      return {S::scope, {term(1)}, target, 0, body(context)};
    }
    switch (dice_.below(is_kernel_ ? 10 : 7)) {
      case 0: return {S::swap, {}, target, (target + 1) % free_variables};
      case 1:
      case 2:
      case 3: return {S::assign, {term(2)}, target};
      case 7: return {S::set_local, {row(1), term(1)}};
      case 8: return {S::store, {row(1), term(1)}};
      case 9:
        if (!is_on_rows_ && is_integral(code_.out) && detail::size_of(code_.out) >= 4)
          return {S::atomic, {row(1), term(1)}};
        [[fallthrough]];
      default: return {S::assign, {apply(Op::add, {variable(target), term(1)})}, target};
    }
  }

  Dice& dice_;
  Code& code_;
  bool is_kernel_;
  bool has_blocks_;
  bool has_warps_;
  /// Some indices are then out of range.
  bool is_careless_ = false;
  int room_ = 0;
  std::vector<DType> counters_;
  int open_calls_ = 0;
  bool is_on_rows_ = false;
  std::optional<Walk> walk_;
};

/// Arithmetic on the two arguments with constants, from which the compiler can tell its range.
class NarrowGenerator {
 public:
  NarrowGenerator(Dice& dice, const Code& code) : dice_(dice), code_(code) {}

  Term term(int depth) {
    if (depth == 0) {
      const int number = dice_.below(2);
      return {.kind = T::variable, .type = code_.variables[number], .number = number};
    }
    const Term x = term(depth - 1);
    switch (dice_.below(9)) {
      case 0: return cast(dice_.one_in(3) ? dice_.integer_type() : dice_.narrow_type(), x);
      case 1: return apply(Op::negate, {x});
      case 2: return apply(Op::where, {comparison(depth - 1), x, partner(depth - 1)});
      case 3:
      case 4: return apply(Op::shift_right, {x, constant(dice_.between(0, 17))});
      case 5: return combined({Op::bit_and, Op::bit_or, Op::bit_xor, Op::minimum}, x, depth - 1);
      default: return combined({Op::add, Op::subtract, Op::multiply}, x, depth - 1);
    }
  }

  Term comparison(int depth) {
    return combined({Op::less, Op::less_equal, Op::equal}, term(depth), depth);
  }

 private:
  Term partner(int depth) {
    if (dice_.one_in(2)) return term(dice_.between(0, depth));
    const int power = dice_.one_of({0, 4, 128, 256, 32'768, 65'536, -128, -32'768});
    return constant(power + dice_.between(-2, 2));
  }

  Term combined(std::initializer_list<Op> ops, const Term& x, int depth) {
    std::vector operands{x, partner(depth)};
    dice_.shuffle(operands);
    return apply(dice_.one_of(ops), std::move(operands));
  }

  Dice& dice_;
  const Code& code_;
};

}  // namespace

void generate_narrow_function(Dice& dice, Code& code) {
  code.variables.push_back(dice.narrow_type());
  NarrowGenerator generator(dice, code);
  const int depth = dice.between(1, 4);
  code.body.push_back(
      {S::assign, {dice.one_in(3) ? generator.comparison(depth) : generator.term(depth)}, 2});
}

void generate_function(Dice& dice, Code& code, int size) {
  while (std::ssize(code.variables) < free_variables) code.variables.push_back(dice.real_type());
  CodeGenerator(dice, code, false, false, false).run(size);
}

void generate_rows(Dice& dice, Code& code, int size) {
  code.variables = {dice.integer_type(), dice.real_type(), dice.real_type(), DType::int32};
  code.out = dice.real_type();
  code.cells = dice.real_type();
  CodeGenerator(dice, code, true, false, false).run_on_rows(size);
}

void generate_kernel(Dice& dice, Code& code, int size, bool has_blocks, bool has_warps) {
  code.variables = {dice.integer_type(), dice.real_type(), dice.real_type(), DType::int32};
  code.out = dice.one_in(4) ? dice.real_type() : dice.one_of({DType::int64, DType::float64});
  code.cells = dice.real_type();
  code.atomic = dice.one_of({Op::atomic_add, Op::atomic_add, Op::atomic_min, Op::atomic_max});
  if (has_warps)
    code.atomic = dice.one_of({code.atomic, Op::atomic_or, Op::atomic_xor, Op::atomic_and});
  CodeGenerator(dice, code, true, has_blocks, has_warps).run(size);
}

}  // namespace onepass::fuzz
