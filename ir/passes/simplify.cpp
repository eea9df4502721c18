#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "ir/core/arithmetic.hpp"
#include "ir/passes/passes.hpp"

namespace onepass::detail::inline ir {
namespace {

struct InstructionHasher {
  std::size_t operator()(const Instruction& instruction) const {
    Hash hash;
    hash.add(std::span(&instruction, 1));
    return hash.low;
  }
};

class Simplifier {
 public:
  Simplifier(const Function& source, bool folds)
      : source_(source),
        folds_(folds),
        regions_(source),
        copies_(source.size(), no_id),
        assignments_(source.size()),
        known_(source.size()) {
    for (Id id = 0; id < source.size(); ++id) {
      if (source[id].op == Op::assign) assignments_[source[id].operands[0]].push_back(id);
    }
  }

  Function run() {
    for (Id id = 0; id < source_.size(); ++id) {
      const Op op = source_[id].op;
      if (op == Op::else_ || op == Op::end) close_scope();
      if (is_never_entered(id)) {
        id = regions_.end[id];
        continue;
      }
      copies_[id] = copy(id);
      if (op == Op::else_ || has(op, trait::opens)) scopes_.push_back({.start = id});
      if (is_jump(op)) id = last_of_scope(id);
    }
    return std::move(result_);
  }

 private:
  /// A region, or one arm of an `if`. What was learned in it is forgotten at its end.
  struct Scope {
    Id start = 0;
    std::vector<Id> numbered{};
    std::vector<Id> known{};
  };

  struct Known {
    Id value = no_id;
    Id since = 0;
  };

  void close_scope() {
    for (const Id id : scopes_.back().numbered) numbers_.erase(result_[id]);
    for (const Id variable : scopes_.back().known) known_[variable] = {};
    scopes_.pop_back();
  }

  [[nodiscard]] bool is_never_entered(Id id) const {
    const Instruction& instruction = source_[id];
    if (!folds_ || instruction.op != Op::if_ || !equals(copies_[instruction.operands[0]], 0)) {
      return false;
    }
    return regions_.otherwise[id] == no_id;
  }

  /// The last instruction of the scope around `id`, for skipping the dead code after a jump.
  [[nodiscard]] Id last_of_scope(Id id) const {
    while (id + 1 < source_.size() && source_[id + 1].op != Op::end &&
           source_[id + 1].op != Op::else_) {
      ++id;
      if (has(source_[id].op, trait::opens)) id = regions_.end[id];
    }
    return id;
  }

  Id copy(Id id) {
    Instruction instruction = source_[id];
    const Id variable = instruction.operands[0];
    for (Id& operand : instruction.inputs()) operand = copies_[operand];
    switch (instruction.op) {
      case Op::variable: learn(id, instruction.operands[0], id); break;
      case Op::assign: learn(variable, instruction.operands[1], id); break;
      case Op::load:
        if (instruction.operands[2] != no_id && equals(instruction.operands[2], 1)) {
          instruction.operands[2] = no_id;
        }
        if (folds_ && result_[instruction.operands[0]].has_flag(flag::read_only))
          return numbered(instruction);
        break;
      case Op::read:
        if (!still_known(variable, id)) learn(variable, append(instruction), id);
        return known_[variable].value;
      default: break;
    }
    return has(instruction.op, trait::stateful) ? append(instruction) : value(instruction);
  }

  void learn(Id variable, Id value, Id at) {
    known_[variable] = {value, at};
    scopes_.back().known.push_back(variable);
  }

  /// Whether the variable's known value still holds at `at`. It does not in a loop that began after
  /// the value was learned and that assigns the variable further down.
  [[nodiscard]] bool still_known(Id variable, Id at) const {
    const Known known = known_[variable];
    if (known.value == no_id) return false;
    const auto next = std::ranges::upper_bound(assignments_[variable], at);
    if (next == assignments_[variable].end()) return true;
    return std::ranges::none_of(scopes_, [&](const Scope& scope) {
      return scope.start > known.since && source_[scope.start].op == Op::loop &&
             *next < regions_.end[scope.start];
    });
  }

  Id append(const Instruction& instruction) {
    result_.code.push_back(instruction);
    return result_.size() - 1;
  }

  Id value(Instruction instruction) {
    auto& [a, b, c, d, e] = instruction.operands;
    if (has(instruction.op, trait::commutative) && goes_after(a, b)) std::swap(a, b);
    if (const Id simpler = rewrite(instruction); simpler != no_id) return simpler;
    return numbered(instruction);
  }

  Id numbered(const Instruction& instruction) {
    const auto [entry, is_new] = numbers_.try_emplace(instruction, result_.size());
    if (is_new) scopes_.back().numbered.push_back(append(instruction));
    return entry->second;
  }

  Id value(Op op, const Instruction& like, Id a, Id b = no_id, Id c = no_id) {
    Instruction made{op, like.type, like.flags, {a, b, c, no_id, no_id}};
    if (!computes_with_floats(result_, made)) made.flags &= ~flag::flush_denormals;
    return value(made);
  }

  Id constant(DType type, Bits bits) {
    return value({.op = Op::constant, .type = type, .immediate = bits});
  }

  [[nodiscard]] bool is_constant(Id id) const { return result_[id].op == Op::constant; }

  [[nodiscard]] bool equals(Id id, int number) const {
    return is_constant(id) &&
           result_[id].immediate == convert_bits(to_bits(number), DType::int32, result_[id].type);
  }

  /// The order of a commutative op's operands: by age, with constants last.
  [[nodiscard]] bool goes_after(Id a, Id b) const {
    return std::pair(is_constant(a), a) > std::pair(is_constant(b), b);
  }

  /// Returns an equal value that is cheaper, or `no_id`.
  Id rewrite(const Instruction& instruction) {
    const std::span<const Id> in = instruction.inputs();
    if (in.empty() || !folds_) return no_id;
    if (!has(instruction.op, trait::approximate) &&
        std::ranges::all_of(in, [&](Id id) { return is_constant(id); })) {
      const auto flushed = [&](Bits bits, DType type) {
        return instruction.has_flag(flag::flush_denormals) ? flush_denormal(bits, type) : bits;
      };
      const auto bits = [&](std::size_t i) {
        return i < in.size() ? flushed(result_[in[i]].immediate, result_[in[i]].type) : 0;
      };
      const Evaluator evaluate = evaluator(instruction.op, result_[in[0]].type, instruction.type);
      return constant(instruction.type,
                      flushed(evaluate(bits(0), bits(1), bits(2)), instruction.type));
    }
    if (instruction.op == Op::where) return rewrite_selection(instruction);
    if (instruction.op == Op::cast) return rewrite_cast(instruction);
    if (instruction.op == Op::bit_cast) return rewrite_bit_cast(instruction);
    if (instruction.op == Op::pow) return rewrite_power(instruction);
    if (is_integral(instruction.type)) return rewrite_integer(instruction);
    return instruction.has_flag(flag::fast_math) ? contract(instruction) : no_id;
  }

  Id rewrite_selection(const Instruction& instruction) {
    const auto [condition, a, b, d, e] = instruction.operands;
    if (a == b || equals(condition, 1)) return a;
    if (equals(condition, 0)) return b;
    if (instruction.type != DType::bool_) return no_id;
    if (equals(b, 0)) return value(Op::bit_and, instruction, condition, a);
    if (equals(a, 1)) return value(Op::bit_or, instruction, condition, b);
    return no_id;
  }

  /// Removes a cast to the same type, or an intermediate cast to a wider integer.
  Id rewrite_cast(const Instruction& instruction) {
    const Instruction inner = result_[instruction.operands[0]];
    if (inner.type == instruction.type) return instruction.operands[0];
    if (inner.op != Op::cast || !is_integral(inner.type)) return no_id;
    if (!widens(result_[inner.operands[0]].type, inner.type)) return no_id;
    return value(Op::cast, instruction, inner.operands[0]);
  }

  /// Removes a `bit_cast` that undoes another.
  [[nodiscard]] Id rewrite_bit_cast(const Instruction& instruction) const {
    const Instruction& inner = result_[instruction.operands[0]];
    if (inner.op != Op::bit_cast) return no_id;
    return result_[inner.operands[0]].type == instruction.type ? inner.operands[0] : no_id;
  }

  Id rewrite_power(const Instruction& instruction) {
    const auto [x, y, c, d, e] = instruction.operands;
    const DType type = instruction.type;
    const float exponent = is_constant(y) ? product_exponent(result_[y].immediate, type) : 0;
    if (exponent == 0) return no_id;
    if (exponent != std::trunc(exponent)) return power_by_roots(instruction, exponent);
    // The reciprocal comes first, since the square may overflow where its reciprocal is not yet 0.
    const Id one = constant(type, convert_bits(to_bits(1), DType::int32, type));
    const Id base = exponent > 0 ? x : value(Op::divide, instruction, one, x);
    if (std::abs(exponent) == 1) return base;
    const Id square = value(Op::multiply, instruction, base, base);
    if (std::abs(exponent) == 2) return square;
    return value(Op::multiply, instruction, square, exponent == 3 ? base : square);
  }

  Id power_by_roots(const Instruction& instruction, float exponent) {
    const Id x = instruction.operands[0];
    const auto number = [&](double real) {
      return constant(instruction.type,
                      convert_bits(to_bits(real), DType::float64, instruction.type));
    };
    // Unlike `sqrt`, `pow` takes -0 and -infinity as positive.
    const Id is_lowest =
        value(Op::equal, {.op = Op::equal, .flags = instruction.flags}, x, number(-infinity));
    const Id base = value(Op::abs, instruction, x);
    Id root = value(Op::sqrt, instruction, value(Op::where, instruction, is_lowest, base, x));
    root = value(Op::abs, instruction, root);
    const auto whole = static_cast<int>(exponent);
    if (std::abs(exponent - static_cast<float>(whole)) < 0.5F)
      root = value(Op::sqrt, instruction, root);
    if (exponent < 0) {
      const Id rest = whole == 0 ? number(1) : value(Op::divide, instruction, number(1), base);
      return value(Op::divide, instruction, rest, root);
    }
    for (int factor = 0; factor < whole; ++factor)
      root = value(Op::multiply, instruction, root, base);
    return root;
  }

  /// Identities like these do not hold for floating point: think of -0, infinity and NaN.
  [[nodiscard]] Id rewrite_integer(const Instruction& instruction) const {
    const auto [a, b, c, d, e] = instruction.operands;
    switch (instruction.op) {
      case Op::add:
      case Op::subtract:
      case Op::bit_xor:
      case Op::shift_left:
      case Op::shift_right: return equals(b, 0) ? a : no_id;
      case Op::multiply: return equals(b, 1) ? a : equals(b, 0) ? b : no_id;
      case Op::divide: return equals(b, 1) ? a : no_id;
      case Op::bit_and: return a == b || equals(b, -1) ? a : equals(b, 0) ? b : no_id;
      case Op::bit_or: return a == b || equals(b, 0) ? a : equals(b, -1) ? b : no_id;
      default: return no_id;
    }
  }

  /// Turns a `fast_math` product and sum into one fused multiply-add.
  Id contract(const Instruction& instruction) {
    if (instruction.op != Op::add && instruction.op != Op::subtract) return no_id;
    const auto [a, b, c, d, e] = instruction.operands;
    const auto is_product = [&](Id id) {
      return result_[id].op == Op::multiply && result_[id].has_flag(flag::fast_math);
    };
    const auto signed_term = [&](Id id) {
      return instruction.op == Op::subtract ? value(Op::negate, instruction, id) : id;
    };
    if (is_product(a)) {
      const auto factors = result_[a].operands;
      return value(Op::fma, instruction, factors[0], factors[1], signed_term(b));
    }
    if (is_product(b)) {
      const auto factors = result_[b].operands;
      return value(Op::fma, instruction, signed_term(factors[0]), factors[1], a);
    }
    return no_id;
  }

  const Function& source_;
  const bool folds_;
  const Regions regions_;
  Function result_;
  std::vector<Id> copies_;
  std::vector<std::vector<Id>> assignments_;
  std::vector<Known> known_;
  std::vector<Scope> scopes_ = std::vector<Scope>(1);
  std::unordered_map<Instruction, Id, InstructionHasher> numbers_;
};

}  // namespace

Function number_values(const Function& function) { return Simplifier(function, false).run(); }

Function simplify(const Function& function) { return Simplifier(function, true).run(); }

}  // namespace onepass::detail::inline ir
