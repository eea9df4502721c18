// C++ computes on bytes in `int`. But the low bits of a sum or product depend only on the low bits
// of its operands, and small numbers compare in 16 bits as they do in 32.
#include <algorithm>
#include <map>
#include <optional>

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

class Narrower {
 public:
  explicit Narrower(const Function& source)
      : source_(source), facts_(source.size()), copies_(source.size()) {}

  /// Returns nothing if no instruction gains from narrowing.
  std::optional<Function> run() {
    bool has_changed = false;
    for (Id id = 0; id < source_.size(); ++id) {
      const Op op = source_[id].op;
      if (op == Op::else_ || op == Op::end) made_.clear();
      facts_[id] = facts_of(source_[id]);
      copies_[id] = narrowed(source_[id]);
      has_changed |= static_cast<bool>(copies_[id]);
      if (copies_[id]) continue;
      Instruction copy = source_[id];
      for (Id& operand : copy.inputs()) operand = copies_[operand].id;
      copies_[id] = builder_.add(copy);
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
  };

  [[nodiscard]] bool lies_in(Id id, Range bounds) const {
    const std::optional<Range>& range = facts_[id].range;
    return range && range->lies_in(bounds);
  }

  [[nodiscard]] bool is_short_shift(const Instruction& shift) const {
    const auto [value, count, c, d, e] = shift.operands;
    return shift.op == Op::shift_right && lies_in(value, range_of(DType::uint16)) &&
           source_[count].op == Op::constant && lies_in(count, {0, 15});
  }

  /// The operands whose low bits decide the low bits of the result. Empty if high bits matter too.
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
      default: return in.first(is_short_shift(instruction) ? 1 : 0);
    }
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
      case Op::shift_right: return Range{0, a->most >> source_[instruction.operands[1]].immediate};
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
      const Value count = copies_[narrow.operands[1]].to(DType::uint16);
      value = primitive(Op::shift_right, {whole, count}).to(type);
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

  Value comparable(Id id) {
    if (is_small(id)) return low_bits(id, DType::int16);
    Value fixed = least(copies_[id], copies_[id].like(INT16_MAX));
    if (is_signed(fixed.type())) {
      const Value lowest = fixed.like(INT16_MIN);
      fixed = select(fixed < lowest, lowest, fixed);
    }
    return fixed.to(DType::int16);
  }

  /// Null if the instruction stays as it is.
  Value narrowed(const Instruction& instruction) {
    const auto [a, b, c, d, e] = instruction.operands;
    const bool compares = info(instruction.op).typing == Typing::comparison;
    if (!compares && instruction.op != Op::cast) return {};
    if (!is_integer(source_[a].type) || is_narrow(source_[a].type)) return {};
    if (!compares) {
      const bool gains = is_integer(instruction.type) && is_narrow(instruction.type) &&
                         facts_[a].depth > 0 && facts_[a].depth < deepest;
      return gains ? low_bits(a, instruction.type) : Value{};
    }
    const auto suits = [&](Id data, Id other) {
      return !facts_[data].is_fixed && is_small(data) &&
             (facts_[other].is_fixed || is_small(other));
    };
    if (!suits(a, b) && !suits(b, a)) return {};
    const Value left = comparable(a);
    return builder_.add(instruction.op, DType::bool_, {left, comparable(b)});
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
  return narrowed ? remove_dead_code(simplify(*narrowed)) : function;
}

}  // namespace onepass::detail::inline ir
