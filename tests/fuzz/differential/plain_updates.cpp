// It computes in `int64_t`, since the general `plain_launch` is too slow for 100,000 threads.
#include "plain_updates.hpp"

#include <algorithm>
#include <cmath>

#include "draft.hpp"

namespace onepass::fuzz {
namespace {

using T = Term::Kind;
using S = Statement::Kind;

constexpr std::int64_t most_statements = 4'000'000;

/// An integer, or a real or complex float with whole parts.
struct Whole {
  DType type = DType::int64;
  std::int64_t real = 0;
  std::int64_t imag = 0;
};

/// Up to here, the floating-point type holds all whole numbers. A double counts as a float.
std::int64_t most_whole(DType type) {
  return type == DType::bfloat16 ? 1 << 8 : type == DType::float16 ? 1 << 11 : 1 << 24;
}

Whole converted_to(DType type, Whole x) {
  if (type == x.type) return x;
  const bool may_round = !detail::is_integral(type) || !detail::is_integral(x.type);
  if (may_round && (detail::is_integral(type) || x.imag != 0 || x.type == DType::uint64 ||
                    x.real > most_whole(type) || x.real < -most_whole(type)))
    throw Invalid("a cast may round");
  switch (type) {
    case DType::bool_: return {type, x.real != 0};
    case DType::int8: return {type, static_cast<std::int8_t>(x.real)};
    case DType::int16: return {type, static_cast<std::int16_t>(x.real)};
    case DType::int32: return {type, static_cast<std::int32_t>(x.real)};
    case DType::uint8: return {type, static_cast<std::uint8_t>(x.real)};
    case DType::uint16: return {type, static_cast<std::uint16_t>(x.real)};
    case DType::uint32: return {type, static_cast<std::uint32_t>(x.real)};
    default: return {type, x.real};
  }
}

DType index_type(DType a, DType b) {
  if (a >= DType::uint32 || b >= DType::uint32) throw Invalid("an index has no signed type");
  return a == DType::int64 || b == DType::int64 ? DType::int64 : DType::int32;
}

std::int64_t arithmetic(Op op, std::int64_t a, std::int64_t b) {
  const auto x = static_cast<std::uint64_t>(a);
  const auto y = static_cast<std::uint64_t>(b);
  switch (op) {
    case Op::add: return static_cast<std::int64_t>(x + y);
    case Op::subtract: return static_cast<std::int64_t>(x - y);
    case Op::multiply: return static_cast<std::int64_t>(x * y);
    case Op::divide: return b == 0 ? 0 : b == -1 ? static_cast<std::int64_t>(-x) : a / b;
    case Op::modulo: return b == 0 || b == -1 ? 0 : a % b;
    case Op::bit_and: return a & b;
    case Op::bit_or: return a | b;
    case Op::bit_xor: return a ^ b;
    case Op::shift_left:
    case Op::shift_right:
      if (b < 0 || b > 31) throw Invalid("a shift is too far");
      return op == Op::shift_left ? a << b : a >> b;
    case Op::minimum: return a < b ? a : b;
    case Op::equal: return a == b;
    case Op::not_equal: return a != b;
    case Op::logical_and: return a != 0 && b != 0;
    case Op::logical_or: return a != 0 || b != 0;
    case Op::logical_not: return a == 0;
    case Op::less: return a < b;
    case Op::less_equal: return a <= b;
    case Op::greater_equal: return a >= b;
    default: throw Invalid("an index has no such op");
  }
}

/// An element, and what has been done to it since the threads were last in order.
struct Cell {
  Whole value;
  bool is_defined = false;
  /// No partial sum is larger.
  std::int64_t magnitude = 0;
  std::int64_t thread = -1;
  bool has_many_threads = false;
  /// Of the first access: `load`, `store`, or that of an update.
  Op op = Op::load;
  bool commutes = true;

  void touch(std::int64_t by, Op how) {
    if (how == Op::subtract && value.type != DType::bool_) how = Op::add;
    if (thread < 0) {
      thread = by;
      op = how;
    }
    has_many_threads |= by != thread;
    commutes &= how == op && how != Op::store;
    if (has_many_threads && !commutes) throw Invalid("threads race");
    if (how != Op::store && !is_defined) throw Invalid("shared memory is read before a write");
  }

  void set(const Whole& x) {
    value = converted_to(value.type, x);
    is_defined = true;
    if (!detail::is_integral(value.type)) magnitude = std::abs(x.real) + std::abs(x.imag);
  }

  void update(Op how, const Whole& x) {
    const DType type = value.type;
    if (type == DType::bool_ && x.real != 0 && x.real != 1) throw Invalid("the order matters");
    if (detail::is_integral(type)) {
      if (!detail::is_integral(x.type)) throw Invalid("an update may round");
      value = converted_to(type, {DType::int64, arithmetic(how, value.real, x.real)});
      return;
    }
    const Whole term = converted_to(type, x);
    magnitude += std::abs(term.real) + std::abs(term.imag);
    if (magnitude > most_whole(type) || how > Op::subtract) throw Invalid("an update may round");
    value = {type, arithmetic(how, value.real, term.real), arithmetic(how, value.imag, term.imag)};
  }
};

struct BadIndex : std::exception {};

class Tally {
 public:
  Tally(const Step& step, const Reading& line, const Reading& bins)
      : step_(step), threads_(step), shape_(bins.shape), bins_(count_of(bins.shape), blank()) {
    for (const Exact x : line.values) line_.push_back(whole_part(x));
    const Exact* part = bins.values.data();
    for (Cell& cell : bins_) {
      Whole x{bins.type, whole_part(*part++)};
      if (detail::is_complex(bins.type)) x.imag = whole_part(*part++);
      cell.set(x);
    }
  }

  Values run() {
    for (block_[1] = 0; block_[1] < threads_.all[1] / threads_.block[1]; ++block_[1]) {
      for (block_[0] = 0; block_[0] < threads_.all[0] / threads_.block[0]; ++block_[0]) run_block();
    }
    Values values;
    for (const Cell& cell : bins_) {
      const auto& [type, real, imag] = cell.value;
      values.push_back(type == DType::uint64 ? Exact(static_cast<std::uint64_t>(real))
                                             : Exact(real));
      if (detail::is_complex(type)) values.push_back(Exact(imag));
    }
    return values;
  }

 private:
  struct State {
    /// A tally has one variable.
    std::int64_t variable = 0;
    /// The `break_`, `continue_` or `return_` that it is following.
    std::optional<S> jump{};
  };

  [[nodiscard]] Cell blank() const { return {{step_.code.out}}; }

  static std::int64_t whole_part(Exact x) {
    if (x != std::rint(x) || std::isinf(x) || (x == 0 && std::signbit(x)))
      throw Invalid("an element is no whole number");
    return x < 0 ? static_cast<std::int64_t>(x)
                 : static_cast<std::int64_t>(static_cast<std::uint64_t>(x));
  }

  void run_block() {
    shared_.assign(step_.amount, blank());
    states_.assign(threads_.in_block(), {});
    run_together(step_.code.body);
  }

  /// The threads of the block take turns, from one barrier or loop over barriers to the next.
  void run_together(std::span<const Statement> body) {
    const auto is_barrier = [](const Statement& each) { return each.kind == S::barrier; };
    const auto meets = [&](const Statement& each) {
      return is_barrier(each) ||
             (each.kind == S::for_loop && std::ranges::any_of(each.body, is_barrier));
    };
    const auto meeting = std::ranges::find_if(body, meets);
    const std::span<const Statement> before(body.begin(), meeting);
    const std::int64_t width = threads_.block[0];
    for (std::int64_t i = 0; i < std::ssize(states_) && !before.empty(); ++i) {
      place_[0] = block_[0] * width + i % width;
      place_[1] = block_[1] * threads_.block[1] + i / width;
      thread_ = place_[1] * threads_.all[0] + place_[0];
      state_ = &states_[i];
      run(before);
    }
    if (meeting == body.end()) return;
    if (is_barrier(*meeting)) {
      for (Cell& cell : shared_) cell = {cell.value, cell.is_defined, cell.magnitude};
    } else if (std::ranges::count(meeting->terms, T::constant, &Term::kind) == 3) {
      loop(*meeting, true);
    } else {
      throw Invalid("a barrier may be divergent");
    }
    run_together({meeting + 1, body.end()});
  }

  Cell& cell_of(const Term& element) {
    const bool is_shared = element.number == 1;
    const std::size_t rank = element.operands.size();
    if (element.kind != T::element || rank != (is_shared ? 1 : shape_.size()) ||
        (is_shared && shared_.empty()))
      throw Invalid("that is no element");
    std::int64_t offset = 0;
    for (std::size_t axis = 0; axis < rank; ++axis) {
      const std::int64_t extent = is_shared ? step_.amount : shape_[axis];
      const std::int64_t index = integer_of(element.operands[axis]);
      if (index < 0 || index >= extent) throw BadIndex{};
      offset = offset * extent + index;
    }
    return (is_shared ? shared_ : bins_)[offset];
  }

  std::int64_t integer_of(const Term& term) {
    const Whole x = value(term);
    if (x.type > DType::uint32) throw Invalid("an index is no integer");
    return x.real;
  }

  Whole applied(const Term& term) {
    const Whole a = value(term.operands[term.op == Op::where ? 1 : 0]);
    const Whole b = value(term.operands.back());
    if (term.op == Op::where)
      return {index_type(a.type, b.type), integer_of(term.operands[0]) != 0 ? a.real : b.real};
    if (term.op == Op::make_complex) {
      const DType part = detail::part_of(step_.code.out);
      if (a.type != part || b.type != part) throw Invalid("the parts have another type");
      return {step_.code.out, a.real, b.real};
    }
    const bool shifts = term.op == Op::shift_left || term.op == Op::shift_right;
    const DType type = index_type(a.type, shifts ? a.type : b.type);
    return converted_to(type, {DType::int64, arithmetic(term.op, a.real, b.real)});
  }

  Whole value(const Term& term) {
    switch (term.kind) {
      case T::constant:
      case T::plain: return {term.type, static_cast<std::int64_t>(term.value)};
      case T::variable: return {DType::int64, state_->variable};
      case T::counter:
        if (term.number >= std::ssize(counters_)) throw Invalid("a counter is outside its loop");
        return counters_[counters_.size() - 1 - term.number];
      case T::apply: return applied(term);
      case T::cast: return converted_to(term.type, value(term.operands[0]));
      case T::geometry:
        return {DType::int64, threads_.geometry(term.geometry, term.number, place_[term.number])};
      case T::parameter:
        return {DType::int32, static_cast<std::int64_t>(step_.operands[2].number.value)};
      case T::length: return {DType::int64, std::ssize(line_)};
      case T::extent: return {DType::int64, shape_[0]};
      case T::line: {
        const std::int64_t index = integer_of(term.operands[0]);
        if (index < 0 || index >= std::ssize(line_)) throw Invalid("a key is poisoned");
        return {step_.code.line, line_[index]};
      }
      default: return read(term);
    }
  }

  Whole read(const Term& element) {
    try {
      Cell& cell = cell_of(element);
      cell.touch(thread_, Op::load);
      return cell.value;
    } catch (const BadIndex&) {
      throw Invalid("a value is poisoned");
    }
  }

  void loop(const Statement& loop, bool has_barrier) {
    const Whole begin = value(loop.terms[0]);
    const Whole end = value(loop.terms[1]);
    const Whole stride = value(loop.terms[2]);
    const DType type = index_type(index_type(begin.type, end.type), stride.type);
    if (stride.real == 0) throw Invalid("a loop stands still");
    for (std::int64_t i = begin.real; stride.real > 0 ? i < end.real : i > end.real;
         i += stride.real) {
      counters_.push_back({type, i});
      has_barrier ? run_together(loop.body) : run(loop.body);
      counters_.pop_back();
      if (!state_->jump || state_->jump == S::return_) continue;
      if (has_barrier) throw Invalid("a barrier may be divergent");
      if (std::exchange(state_->jump, {}) == S::break_) return;
    }
  }

  void run(std::span<const Statement> body) {
    if (++statements_ > most_statements) throw Invalid("it takes too long");
    for (const Statement& statement : body) {
      if (state_->jump) return;
      run(statement);
    }
  }

  /// Which thread gets which is open, so the generator uses a ticket alike in all of them.
  void draw_ticket(const Statement& update, Cell& cell) {
    cell.touch(thread_, Op::atomic_exchange);
    const std::int64_t before = cell.value.real;
    cell.update(update.op, {DType::int32, 1});
    state_->variable = update.number == 1 ? before : cell.value.real;
  }

  void run(const Statement& statement) {
    const std::vector<Term>& in = statement.terms;
    switch (statement.kind) {
      case S::assign: state_->variable = integer_of(in[0]); return;
      case S::branch: return run(integer_of(in[0]) != 0 ? statement.body : statement.otherwise);
      case S::for_loop: return loop(statement, false);
      case S::break_:
      case S::continue_:
      case S::return_: state_->jump = statement.kind; return;
      case S::update: {
        const Whole x = in.size() > 1 ? value(in[1]) : Whole{DType::int32, 1};
        Cell& cell = cell_of(in[0]);
        if (statement.is_ticket) return draw_ticket(statement, cell);
        cell.touch(thread_, statement.op);
        return statement.op == Op::store ? cell.set(x) : cell.update(statement.op, x);
      }
      default: throw Invalid("a tally has no such statement");
    }
  }

  const Step& step_;
  Threads threads_;
  Shape shape_;
  std::vector<std::int64_t> line_;
  std::vector<Cell> bins_, shared_;
  std::vector<State> states_;
  std::int64_t statements_ = 0;

  // Of the thread that is running:
  std::array<std::int64_t, 2> block_{}, place_{};
  std::int64_t thread_ = 0;
  State* state_ = nullptr;
  std::vector<Whole> counters_;
};

}  // namespace

Reading plain_tally(const Step& step, const Reading& line, const Reading& bins) {
  if (line.type != step.code.line || line.shape.size() != 1 || bins.type != step.code.out ||
      bins.shape.size() != step.shape.size())
    throw Invalid("an argument does not fit");
  try {
    return {step.name, "", "", bins.type, bins.shape, Tally(step, line, bins).run()};
  } catch (const BadIndex&) {
    return {step.name, "IndexError"};
  }
}

}  // namespace onepass::fuzz
