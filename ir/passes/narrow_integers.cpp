// C++ computes on bytes in `int`. But the low bits of a sum or product depend only on the low bits
// of its operands, and small numbers compare in 8 or 16 bits as they do in 32.
#include <algorithm>
#include <map>
#include <optional>
#include <set>

#include "ir/core/arithmetic.hpp"
#include "ir/kernel/builder.hpp"
#include "ir/passes/passes.hpp"

namespace onepass::detail::inline ir {
namespace {

bool is_integer(DType type) { return is_integral(type) && type != DType::bool_; }
bool is_narrow(DType type) { return is_integral(type) && size_of(type) <= 2; }

struct Range {
  std::int64_t least;
  std::int64_t most;

  [[nodiscard]] bool lies_in(Range other) const {
    return other.least <= least && most <= other.most;
  }
};

/// The range of a type, limited to 31 bits so that the product of two ranges cannot overflow.
Range range_of(DType type) {
  if (type == DType::bool_) return {0, 1};
  const int bits = std::min(bit_width(type), 31);
  const std::int64_t count = std::int64_t{1} << bits;
  return is_signed(type) ? Range{-count / 2, count / 2 - 1} : Range{0, count - 1};
}

/// The low 16 bits of a quotient, for a uint16 dividend below 2^15. Vectors have no division, so it
/// multiplies by `2^(15 + shift) / |divisor|` rounded up, where `2^shift` is the least power of two
/// that reaches `|divisor|`. That errs by less than `1 / |divisor|`, and so keeps the whole part.
Value short_quotient(Value dividend, Value divisor) {
  const Value zero = divisor.like(0);
  const Value sign = (zero < divisor).to(DType::uint16) - (divisor < zero).to(DType::uint16);
  const Value wide = divisor.to(DType::uint64);
  const Value magnitude =
      least(select(divisor < zero, -wide, wide), wide.like(1 << 15)).to(DType::uint32);
  const auto number = [&](int n) { return magnitude.like(n); };
  Value shift = number(0);
  for (int bit = 0; bit < 15; ++bit)
    shift = shift + (number(1 << bit) < magnitude).to(DType::uint32);
  const Value scale = primitive(Op::shift_left, {number(1 << 15), shift});
  const Value factor = ((scale + magnitude - number(1)) / magnitude).to(DType::uint16);
  const Value product = (dividend + dividend).to(DType::uint32) * factor.to(DType::uint32);
  const Value high = primitive(Op::shift_right, {product, number(16)}).to(DType::uint16);
  return primitive(Op::shift_right, {high, shift.to(DType::uint16)}) * sign;
}

class Narrower {
 public:
  explicit Narrower(const Function& source)
      : source_(source), facts_(source.size()), copies_(source.size()) {}

  /// Returns nothing if no instruction gains from narrowing.
  std::optional<Function> run() {
    // Fixed values come first, so that all comparisons of a sum can be made at one place.
    for (Id id = 0; id < source_.size(); ++id) {
      facts_[id] = facts_of(source_[id]);
      if (facts_[id].is_fixed) copy(id);
      for (const Id operand : source_[id].inputs()) {
        const Id bound = bound_on(operand, source_[id]);
        facts_[operand].is_only_compared &=
            bound != no_id && !lies_in(bound, {UINT8_MAX, INT32_MAX});
      }
    }
    bool has_changed = false;
    for (Id id = 0; id < source_.size(); ++id) {
      const Op op = source_[id].op;
      if (op == Op::else_ || op == Op::end) made_.clear();
      if (!copies_[id]) copies_[id] = narrowed(id);
      if (facts_[id].is_fixed) continue;
      has_changed |= static_cast<bool>(copies_[id]);
      if (!copies_[id]) copy(id);
    }
    return has_changed ? std::optional(builder_.finish()) : std::nullopt;
  }

 private:
  static constexpr int deepest = 64;

  struct Facts {
    /// Whether the value is the same throughout a launch, so that converting it costs nothing.
    bool is_fixed = false;
    std::optional<Range> range{};
    /// How many ops separate the value from narrow or fixed values. `deepest` means that it may
    /// depend on wide data.
    int depth = deepest;
    /// How many values from 0 to 255 this is the sum of, or 0 if it is no such sum.
    int bytes = 0;
    /// Whether all its uses are comparisons with fixed values that may be below 255.
    bool is_only_compared = true;
  };

  void copy(Id id) {
    Instruction instruction = source_[id];
    for (Id& operand : instruction.inputs()) operand = copies_[operand].id;
    copies_[id] = builder_.add(instruction);
  }

  [[nodiscard]] bool lies_in(Id id, Range bounds) const {
    const std::optional<Range>& range = facts_[id].range;
    return range && range->lies_in(bounds);
  }

  [[nodiscard]] bool is_short_shift(const Instruction& shift) const {
    const auto [value, count, c, d, e] = shift.operands;
    return shift.op == Op::shift_right && lies_in(value, range_of(DType::uint16)) &&
           facts_[count].is_fixed;
  }

  [[nodiscard]] bool is_short_division(const Instruction& division) const {
    const auto [dividend, divisor, c, d, e] = division.operands;
    return division.op == Op::divide && lies_in(dividend, {0, INT16_MAX}) &&
           facts_[divisor].is_fixed;
  }

  /// The operands whose low bits decide the low bits of the result, or which fit in 16 bits. Empty
  /// if high bits matter too.
  [[nodiscard]] std::span<const Id> deciding(const Instruction& instruction) const {
    const std::span<const Id> in = instruction.inputs();
    switch (instruction.op) {
      case Op::add:
      case Op::subtract:
      case Op::multiply:
      case Op::negate:
      case Op::bit_and:
      case Op::bit_or:
      case Op::bit_xor: return in;
      case Op::where: return in.subspan(1);
      case Op::cast: return in.first(is_integral(source_[in[0]].type) ? 1 : 0);
      case Op::abs: return in.first(is_small(in[0]) ? 1 : 0);
      default:
        return in.first(is_short_shift(instruction) || is_short_division(instruction) ? 1 : 0);
    }
  }

  /// The least that the second operand can be, or 0 if that may be less.
  [[nodiscard]] std::int64_t least_of_second(const Instruction& instruction) const {
    const std::optional<Range>& range = facts_[instruction.operands[1]].range;
    return range ? std::max<std::int64_t>(range->least, 0) : 0;
  }

  /// The range that the result would have without overflow, if known.
  [[nodiscard]] std::optional<Range> exact_range(const Instruction& instruction) const {
    if (instruction.op == Op::constant) {
      const auto number = static_cast<std::int64_t>(
          convert_bits(instruction.immediate, instruction.type, DType::int64));
      return Range{number, number};
    }
    const std::span<const Id> in = deciding(instruction);
    if (in.empty()) return std::nullopt;
    const std::optional<Range>& a = facts_[in.front()].range;
    const std::optional<Range>& b = facts_[in.back()].range;
    if (!a || !b) return std::nullopt;
    switch (instruction.op) {
      case Op::cast: return a;
      case Op::add: return Range{a->least + b->least, a->most + b->most};
      case Op::subtract: return Range{a->least - b->most, a->most - b->least};
      case Op::negate: return Range{-a->most, -a->least};
      case Op::multiply: {
        const auto [least, most] = std::minmax(
            {a->least * b->least, a->least * b->most, a->most * b->least, a->most * b->most});
        return Range{least, most};
      }
      case Op::where: return Range{std::min(a->least, b->least), std::max(a->most, b->most)};
      case Op::abs: return Range{0, std::max(-a->least, a->most)};
      case Op::shift_right:
        return Range{0, a->most >> std::min<std::int64_t>(least_of_second(instruction), 16)};
      case Op::divide: {
        const std::int64_t divisor = least_of_second(instruction);
        if (divisor > 0) return Range{0, a->most / divisor};
        return Range{is_signed(instruction.type) ? -a->most : 0, a->most};
      }
      default: return std::nullopt;
    }
  }

  [[nodiscard]] Facts facts_of(const Instruction& instruction) const {
    const Op op = instruction.op;
    const std::span<const Id> in = instruction.inputs();
    Facts facts;
    facts.is_fixed = op == Op::constant || op == Op::parameter ||
                     (!has(op, trait::stateful) && !in.empty() &&
                      std::ranges::all_of(in, [&](Id each) { return facts_[each].is_fixed; }));
    if (!is_integral(instruction.type)) return facts;

    facts.range = exact_range(instruction);
    if (facts.range && !facts.range->lies_in(range_of(instruction.type))) facts.range.reset();
    if (!facts.range && is_narrow(instruction.type)) facts.range = range_of(instruction.type);

    if (facts.is_fixed || is_narrow(instruction.type)) {
      facts.depth = 0;
    } else if (const std::span<const Id> operands = deciding(instruction); !operands.empty()) {
      const auto depth_of = [&](Id operand) { return facts_[operand].depth; };
      facts.depth = std::min(deepest, 1 + depth_of(std::ranges::max(operands, {}, depth_of)));
    }
    if (facts.depth == deepest || !facts.range) return facts;
    if (facts.range->lies_in(range_of(DType::uint8))) {
      facts.bytes = 1;
    } else if (op == Op::add && facts_[in[0]].bytes > 0 && facts_[in[1]].bytes > 0 &&
               !is_narrow(instruction.type)) {
      facts.bytes = facts_[in[0]].bytes + facts_[in[1]].bytes;
    }
    return facts;
  }

  /// Computes the value in the narrow `type`, with the same result as a cast to that type.
  Value low_bits(Id id, DType type) {
    if (facts_[id].depth == 0) return copies_[id].to(type);
    if (const auto known = made_.find({id, type}); known != made_.end()) return known->second;
    Instruction narrow = source_[id];
    Value value;
    if (narrow.op == Op::cast) {
      value = low_bits(narrow.operands[0], type);
    } else if (narrow.op == Op::shift_right) {
      const Value whole = low_bits(narrow.operands[0], DType::uint16);
      const Value count = copies_[narrow.operands[1]].to(DType::uint64);
      value = primitive(Op::shift_right, {whole, least(count, count.like(16)).to(DType::uint16)})
                  .to(type);
    } else if (narrow.op == Op::divide) {
      value =
          short_quotient(low_bits(narrow.operands[0], DType::uint16), copies_[narrow.operands[1]])
              .to(type);
    } else if (narrow.op == Op::abs) {
      value = primitive(Op::abs, {low_bits(narrow.operands[0], DType::int16)}).to(type);
    } else {
      for (Id& operand : narrow.inputs()) {
        const bool chooses = narrow.op == Op::where && &operand == narrow.operands.data();
        operand = (chooses ? copies_[operand] : low_bits(operand, type)).id;
      }
      narrow.type = type;
      value = builder_.add(narrow);
    }
    return made_[{id, type}] = value;
  }

  /// Whether the value can be compared as an int16. The least and greatest int16 are excluded,
  /// since they stand for all values beyond them once the other side is clamped.
  [[nodiscard]] bool is_small(Id id) const {
    return facts_[id].depth < deepest && lies_in(id, {INT16_MIN + 1, INT16_MAX - 1});
  }

  /// The nearest value to a fixed one in the range of a narrow type.
  Value clamped(Id id, DType type) {
    const Range range = range_of(type);
    const Value fixed = least(copies_[id], copies_[id].like(static_cast<double>(range.most)));
    if (!is_signed(fixed.type())) return fixed;
    const Value lowest = fixed.like(static_cast<double>(range.least));
    return select(fixed < lowest, lowest, fixed);
  }

  Value compare_words(const Instruction& comparison) {
    const auto side = [&](Id id) {
      return is_small(id) ? low_bits(id, DType::int16) : clamped(id, DType::int16).to(DType::int16);
    };
    const Value left = side(comparison.operands[0]);
    return builder_.add(comparison.op, DType::bool_, {left, side(comparison.operands[1])});
  }

  /// Compares the stand-ins for the fixed operand and for the other one, in the original order.
  Value compare(const Instruction& comparison, Value data, Value bound) {
    if (facts_[comparison.operands[0]].is_fixed) std::swap(data, bound);
    return builder_.add(comparison.op, DType::bool_, {data, bound});
  }

  /// Compares a byte with a fixed value. One beyond 0 to 255 gives the same answer for all bytes,
  /// which is the answer for the nearest byte.
  Value compare_byte(const Instruction& comparison, Id data, Id bound) {
    const Value nearest = clamped(bound, DType::uint8);
    const Value inside =
        compare(comparison, low_bits(data, DType::uint8), nearest.to(DType::uint8));
    const Value beyond = compare(comparison, nearest, copies_[bound]);
    const bool holds_if_equal = comparison.op == Op::equal || comparison.op == Op::less_equal;
    return holds_if_equal ? inside & beyond : inside | beyond;
  }

  /// A sum of bytes, or 255 if it is more.
  Value saturated(Id id) {
    if (facts_[id].bytes == 1) return low_bits(id, DType::uint8);
    const Value a = saturated(source_[id].operands[0]);
    const Value sum = a + saturated(source_[id].operands[1]);
    return select(a <= sum, sum, sum.like(UINT8_MAX));
  }

  /// The fixed value that the instruction compares `data` with, or `no_id`.
  [[nodiscard]] Id bound_on(Id data, const Instruction& instruction) const {
    const auto [a, b, c, d, e] = instruction.operands;
    if (info(instruction.op).typing != Typing::comparison || (a != data && b != data)) return no_id;
    const Id other = a == data ? b : a;
    return facts_[other].is_fixed ? other : no_id;
  }

  /// The loads among the terms of a sum that would give the same if they were made at `at`.
  [[nodiscard]] std::vector<Id> recent_loads(Id at, Id sum) const {
    std::vector<Id> loads;
    std::set<Id> terms{sum};
    for (Id id = at; id-- > 0 && !terms.empty();) {
      const Op op = source_[id].op;
      if (has(op, trait::effect) || has(op, trait::opens) || op == Op::else_ || op == Op::end)
        break;
      if (terms.erase(id) == 0) continue;
      if (op == Op::load) loads.push_back(id);
      if (op == Op::add || op == Op::cast)
        terms.insert(source_[id].inputs().begin(), source_[id].inputs().end());
    }
    std::ranges::reverse(loads);
    return loads;
  }

  /// Makes the comparisons of a sum of bytes with fixed values, from `first` to the end of its
  /// region. If all those values are below 255, as in a count of neighbours, the sum may stop at
  /// 255. That is known only at the launch, so both forms are written.
  void compare_sum(Id first, Id sum) {
    struct Comparison {
      Id id;
      Id bound;
      Value answer;
    };
    std::vector<Comparison> comparisons;
    Value all_fit = builder_.constant(true);
    for (Id id = first; id < source_.size() && !has(source_[id].op, trait::opens) &&
                        source_[id].op != Op::else_ && source_[id].op != Op::end;
         ++id) {
      const Id bound = bound_on(sum, source_[id]);
      if (bound == no_id) continue;
      comparisons.push_back({id, bound, builder_.variable(builder_.constant(false))});
      all_fit = all_fit &
                (copies_[bound].to(DType::uint64) < builder_.constant(std::uint64_t{UINT8_MAX}));
    }
    // Each form loads for itself, since widening is free only as part of a load.
    const std::vector<Id> loads = recent_loads(first, sum);
    const auto arm = [&](const auto& answer_to) {
      const auto made_outside = made_;
      std::vector<Value> outside;
      for (const Id load : loads) {
        outside.push_back(copies_[load]);
        copy(load);
      }
      for (const auto& [id, bound, answer] : comparisons)
        builder_.assign(answer, answer_to(source_[id], bound));
      for (std::size_t i = 0; i < loads.size(); ++i) copies_[loads[i]] = outside[i];
      made_ = made_outside;
    };
    builder_.statement(Op::if_, {all_fit});
    arm([&](const Instruction& comparison, Id bound) {
      return compare(comparison, saturated(sum), copies_[bound].to(DType::uint8));
    });
    builder_.statement(Op::else_);
    arm([&](const Instruction& comparison, Id /*bound*/) { return compare_words(comparison); });
    builder_.statement(Op::end);
    for (const auto& [id, bound, answer] : comparisons) copies_[id] = builder_.read(answer);
  }

  /// Whether the value is a sum that gains from saturation.
  [[nodiscard]] bool is_count(Id id) const {
    constexpr int fewest = 4;
    return facts_[id].bytes >= fewest && facts_[id].is_only_compared;
  }

  /// Null if the instruction stays as it is.
  Value narrowed(Id id) {
    const Instruction& instruction = source_[id];
    const auto [a, b, c, d, e] = instruction.operands;
    const bool compares = info(instruction.op).typing == Typing::comparison;
    if (!compares && instruction.op != Op::cast) return {};
    if (!is_integer(source_[a].type) || is_narrow(source_[a].type)) return {};
    if (!compares) {
      const bool gains = is_integer(instruction.type) && is_narrow(instruction.type) &&
                         facts_[a].depth > 0 && facts_[a].depth < deepest;
      return gains ? low_bits(a, instruction.type) : Value{};
    }
    const auto [data, other] = facts_[a].is_fixed ? std::pair(b, a) : std::pair(a, b);
    if (!is_small(data) || !(facts_[other].is_fixed || is_small(other))) return {};
    if (facts_[data].bytes == 1 && facts_[other].is_fixed)
      return compare_byte(instruction, data, other);
    if (facts_[data].bytes == 1 && facts_[other].bytes == 1) {
      const Value left = low_bits(a, DType::uint8);
      return builder_.add(instruction.op, DType::bool_, {left, low_bits(b, DType::uint8)});
    }
    if (!is_count(data)) return compare_words(instruction);
    compare_sum(id, data);
    return copies_[id];
  }

  const Function& source_;
  Builder builder_;
  std::vector<Facts> facts_;
  std::vector<Value> copies_;
  /// What `low_bits` has made in the regions that are still open.
  std::map<std::pair<Id, DType>, Value> made_;
};

}  // namespace

Function narrow_integers(const Function& function) {
  const auto is_narrow_integer = [](const Instruction& each) {
    return is_integer(each.type) && is_narrow(each.type);
  };
  if (std::ranges::none_of(function.code, is_narrow_integer)) return function;
  const std::optional<Function> narrowed = Narrower(function).run();
  return narrowed ? remove_dead_code(simplify(remove_dead_code(*narrowed))) : function;
}

}  // namespace onepass::detail::inline ir
