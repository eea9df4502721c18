#include "ir/passes/reaches.hpp"

#include <algorithm>
#include <optional>
#include <ranges>
#include <set>

#include "ir/core/arithmetic.hpp"

namespace onepass::detail::inline ir {

std::vector<Id> subscripts_of(const Function& function, Id offset) {
  std::vector<Id> found;
  for (std::vector<Id> work{offset}; !work.empty();) {
    const Id id = work.back();
    work.pop_back();
    if (function[id].op == Op::subscript) {
      found.push_back(id);
    } else {
      work.insert(work.end(), function[id].inputs().begin(), function[id].inputs().end());
    }
  }
  std::ranges::sort(found, {}, [&](Id id) { return function[id].immediate; });
  return found;
}

namespace {

/// By instruction: whether it is computed from the thread's position or from a variable. Only
/// conditions of that kind can tell threads apart.
std::vector<bool> find_positional(const Function& function) {
  std::vector<bool> is_positional(function.size());
  for (Id id = 0; id < function.size(); ++id) {
    const Op op = function[id].op;
    is_positional[id] =
        op == Op::index || op == Op::thread_index || op == Op::block_index || op == Op::read ||
        (!has(op, trait::stateful) &&
         std::ranges::any_of(function[id].inputs(), [&](Id in) { return is_positional[in]; }));
  }
  return is_positional;
}

Int128 integer_value(Bits bits, DType type) {
  if (type == DType::uint64) return bits;
  return from_bits<std::int64_t>(convert_bits(bits, type, DType::int64));
}

}  // namespace

ReachFinder::ReachFinder(const Function& function)
    : function_(function),
      regions_(function),
      matters_(function.size()),
      assignments_(function.size()) {
  const std::vector<bool> is_positional = find_positional(function);
  std::vector<Id> work;
  for (Id id = 0; id < function.size(); ++id) {
    const auto [first, second, c, d, e] = function[id].operands;
    const Op op = function[id].op;
    if (op == Op::assign) assignments_[first].push_back(second);
    if ((op == Op::if_ || op == Op::assume) && is_positional[first]) work.push_back(first);
    if (!is_update_or_atomic(op) || function[first].op == Op::local) continue;
    for (const Id subscript : subscripts_of(function, second)) work.push_back(subscript);
  }
  while (!work.empty()) {
    const Id id = work.back();
    work.pop_back();
    const Instruction& instruction = function[id];
    if (matters_[id] || !is_integral(instruction.type)) continue;
    matters_[id] = true;
    const Op op = instruction.op;
    if (op == Op::parameter) slots_.push_back(instruction.immediate);
    if (has(op, trait::stateful) && op != Op::read && op != Op::variable) continue;
    work.insert(work.end(), instruction.inputs().begin(), instruction.inputs().end());
    work.insert(work.end(), assignments_[id].begin(), assignments_[id].end());
  }
}

/// One walk through the function, which gives each value a form. A form is exact: a value that
/// might have wrapped around becomes a new atom. Conditions narrow the atoms' ranges for as long as
/// they are known to hold.
class ReachFinder::Walk {
 public:
  /// `steps` has the variables that are known to count in steps without wrapping around, and gets
  /// those that this walk finds.
  Walk(const ReachFinder& finder, const Grid& grid, std::span<const std::uint64_t> arguments,
       std::map<Id, Int128>& steps)
      : finder_(finder), function_(finder.function_), arguments_(arguments), steps_(steps) {
    for (const Triple& counts : {grid.threads, grid.blocks(), grid.block}) {
      for (const std::int64_t count : counts) new_atom({0, count - 1});
    }
    for (Atom axis = 0; axis < 3; ++axis) {
      result_.splits.push_back({Affine::of(index_atoms + axis), grid.block[axis],
                                block_atoms + axis, thread_atoms + axis});
    }
  }

  Reaches run() {
    for (Id id = 0; id < function_.size(); ++id) {
      follow_control(id);
      const Op op = function_[id].op;
      if (op == Op::assign) find_step(function_[id]);
      if (is_update_or_atomic(op) && function_[function_[id].operands[0]].op != Op::local)
        add_reach(id);
      if (finder_.matters_[id]) forms_[id] = form_of(id);
    }
    return std::move(result_);
  }

 private:
  static constexpr Interval any_integer{-(Int128{1} << 64), Int128{1} << 64};

  Atom new_atom(Interval range) {
    ranges_.push_back(range);
    return static_cast<Atom>(ranges_.size() - 1);
  }

  [[nodiscard]] Interval range_of(const Affine& form) const {
    Interval range{form.constant, form.constant};
    for (const auto& [atom, coefficient] : form.terms) range = range + ranges_[atom] * coefficient;
    return range;
  }

  [[nodiscard]] std::optional<Int128> constant_at(Id id) const {
    const Interval range = range_of(forms_.at(id));
    return range.is_point() ? std::optional(range.least) : std::nullopt;
  }

  /// Where no value is left, the code is never reached, and any one value will do.
  void narrow(Atom atom, Interval bounds) {
    Interval& range = ranges_[atom];
    undo_.emplace_back(atom, range);
    range.least = std::clamp(bounds.least, range.least, range.most);
    range.most = std::clamp(bounds.most, range.least, range.most);
  }

  /// Notes that `low + gap <= high`.
  void learn_order(const Affine& low, const Affine& high, Int128 gap = 0) {
    const Affine slack = high.plus(low, -1);
    const Int128 most = range_of(slack).most - gap;
    for (const auto& [atom, coefficient] : slack.terms) {
      const Int128 room = floor_quotient(most, absolute(coefficient));
      const auto [least, greatest] = ranges_[atom];
      narrow(atom,
             coefficient > 0 ? Interval{greatest - room, greatest} : Interval{least, least + room});
    }
  }

  void learn(Id condition, bool truth) {
    std::set<std::pair<Id, bool>> seen;
    // A stack, since a chain of `&&` nests as deeply as it is long.
    for (std::vector<std::pair<Id, bool>> facts{{condition, truth}}; !facts.empty();) {
      const auto [id, holds] = facts.back();
      facts.pop_back();
      if (!is_understood(id) || function_[id].type != DType::bool_ || constant_at(id) ||
          !seen.emplace(id, holds).second)
        continue;
      if (info(function_[id].op).typing == Typing::comparison) {
        learn_comparison(function_[id], holds);
      } else {
        add_implied(function_[id], holds, facts);
      }
    }
  }

  void learn_comparison(const Instruction& comparison, bool holds) {
    const Op op = comparison.op;
    const Affine& a = forms_.at(comparison.operands[0]);
    const Affine& b = forms_.at(comparison.operands[1]);
    if (op == Op::less || op == Op::less_equal) {
      learn_order(holds ? a : b, holds ? b : a, holds == (op == Op::less) ? 1 : 0);
    } else if (holds == (op == Op::equal)) {
      learn_order(a, b);
      learn_order(b, a);
    } else if (const Interval gap = range_of(b.plus(a, -1)); gap.least == 0 || gap.most == 0) {
      learn_order(gap.least == 0 ? a : b, gap.least == 0 ? b : a, 1);
    }
  }

  /// Adds what the value of a logical op says about its operands.
  void add_implied(const Instruction& logic, bool holds,
                   std::vector<std::pair<Id, bool>>& facts) const {
    const auto [a, b, c, d, e] = logic.operands;
    const auto is = [&](Id id, bool value) { return constant_at(id) == (value ? 1 : 0); };
    if (logic.op == Op::where) {
      if (is(a, true) || is(c, !holds)) facts.insert(facts.end(), {{a, true}, {b, holds}});
      if (is(a, false) || is(b, !holds)) facts.insert(facts.end(), {{a, false}, {c, holds}});
    }
    if (info(logic.op).typing != Typing::bitwise) return;
    for (const auto& [one, other] : {std::pair(a, b), std::pair(b, a)}) {
      if (logic.op == Op::bit_xor) {
        if (constant_at(other)) facts.emplace_back(one, holds != is(other, true));
      } else if (holds == (logic.op == Op::bit_and) || is(other, !holds)) {
        facts.emplace_back(one, holds);
      }
    }
  }

  void forget_since(std::size_t size) {
    for (; undo_.size() > size; undo_.pop_back()) ranges_[undo_.back().first] = undo_.back().second;
  }

  void follow_control(Id id) {
    const Op op = function_[id].op;
    if (has(op, trait::opens)) scopes_.push_back(undo_.size());
    if (op == Op::if_ || op == Op::assume) learn(function_[id].operands[0], true);
    if (op != Op::else_ && op != Op::end) return;

    const Id opener = finder_.regions_.parent[id];
    forget_since(scopes_.back());
    if (op == Op::end) scopes_.pop_back();
    const Id first_arm_end = std::min(finder_.regions_.otherwise[opener], id);
    if (function_[opener].op == Op::if_ &&
        (op == Op::else_ || is_jump(function_[first_arm_end - 1].op)))
      learn(function_[opener].operands[0], false);
  }

  /// Looks for `v = v + step`, as the only assignment to `v`.
  void find_step(const Instruction& assignment) {
    const auto [variable, value, c, d, e] = assignment.operands;
    if (!finder_.matters_[variable] || finder_.assignments_[variable].size() > 1) return;
    const auto& [step, terms] = forms_.at(value);
    if (terms.size() != 1 || terms.begin()->second != 1 || absolute(step) > max_coefficient) return;
    const auto read = reads_.find(terms.begin()->first);
    if (read != reads_.end() && read->second == variable) steps_.emplace(variable, step);
  }

  Affine read(Id variable) {
    const Interval limits = Interval::of(function_[variable].type);
    const auto step = steps_.find(variable);
    if (step == steps_.end()) {
      const Atom atom = new_atom(limits);
      reads_[atom] = variable;
      return Affine::of(atom);
    }
    const Affine trips = Affine::of(new_atom({0, any_integer.most}));
    Affine form = forms_.at(variable).plus(trips, step->second);
    learn_order({limits.least}, form);
    learn_order(form, {limits.most});
    return form;
  }

  /// Puts the halves of a split back together, and takes the high half off a whole.
  [[nodiscard]] Affine recombined(Affine form) const {
    for (const auto& [whole, radix, high, low] : result_.splits) {
      const Int128 coefficient = form.coefficient(high);
      if (coefficient == 0 || coefficient % radix != 0 || !form.is_modest()) continue;
      const Affine zero = whole.plus(Affine::of(high), -radix).plus(Affine::of(low), -1);
      Affine other = form.plus(zero, coefficient / radix);
      if (other.terms.size() < form.terms.size() || form.coefficient(low) * radix == coefficient)
        form = std::move(other);
    }
    return form;
  }

  /// The quotient or the remainder.
  std::optional<Affine> divided(const Affine& whole, std::optional<Int128> radix,
                                bool is_quotient) {
    const Interval range = range_of(whole);
    if (!radix || *radix <= 0 || *radix > max_coefficient || range.least < 0) return std::nullopt;
    if (range.most < *radix) return is_quotient ? Affine{} : whole;
    std::vector<Split>& splits = result_.splits;
    auto split = std::ranges::find_if(
        splits, [&](const Split& each) { return each.radix == *radix && each.whole == whole; });
    if (split == splits.end())
      split = splits.insert(split, {whole, *radix, new_atom(any_integer), new_atom(any_integer)});
    narrow(split->high, {range.least / *radix, range.most / *radix});
    narrow(split->low, {0, *radix - 1});
    return Affine::of(is_quotient ? split->high : split->low);
  }

  static std::optional<Affine> scaled(const Affine& form, std::optional<Int128> factor) {
    if (!factor || absolute(*factor) > max_coefficient) return std::nullopt;
    return Affine{}.plus(form, *factor);
  }

  [[nodiscard]] std::optional<Affine> compared(Op op, const Affine& a, const Affine& b) const {
    const auto [least, most] = range_of(b.plus(a, -1));
    if (op == Op::equal || op == Op::not_equal) {
      if (least != most && least <= 0 && 0 <= most) return std::nullopt;
      return Affine{(least == 0) == (op == Op::equal) ? 1 : 0};
    }
    const Int128 gap = op == Op::less ? 1 : 0;
    if (least < gap && gap <= most) return std::nullopt;
    return Affine{least >= gap ? 1 : 0};
  }

  std::optional<Affine> bitwise(Op op, const Affine& form, Int128 mask) {
    if (mask == 0) return op == Op::bit_and ? Affine{} : form;
    if (const Interval range = range_of(form); range.is_point()) {
      const Int128 x = range.least;
      return Affine{op == Op::bit_and ? x & mask : op == Op::bit_or ? x | mask : x ^ mask};
    }
    const bool keeps_low_bits = op == Op::bit_and && (mask & (mask + 1)) == 0;
    return keeps_low_bits ? divided(form, mask + 1, false) : std::nullopt;
  }

  /// The form of an op's result, if that does not wrap around.
  std::optional<Affine> computed(const Instruction& instruction) {
    const std::span<const Id> in = instruction.inputs();
    const Affine& a = forms_.at(in.front());
    const Affine& b = forms_.at(in.back());
    const std::optional<Int128> first = constant_at(in.front());
    const std::optional<Int128> last = constant_at(in.back());
    const bool is_shift_count = last && 0 <= *last && *last < bit_width(instruction.type);
    const auto power = is_shift_count ? std::optional(Int128{1} << *last) : std::nullopt;
    switch (const Op op = instruction.op) {
      case Op::subscript:
      case Op::cast: return a;
      case Op::add: return a.plus(b);
      case Op::subtract: return a.plus(b, -1);
      case Op::negate: return scaled(a, -1);
      case Op::multiply: return last ? scaled(a, last) : scaled(b, first);
      case Op::shift_left: return scaled(a, power);
      case Op::shift_right: return divided(a, power, true);
      case Op::divide:
      case Op::modulo: return divided(a, last, op == Op::divide);
      case Op::where:
        return first ? std::optional(forms_.at(in[*first != 0 ? 1 : 2])) : std::nullopt;
      case Op::bit_and:
      case Op::bit_or:
      case Op::bit_xor:
        return last ? bitwise(op, a, *last) : first ? bitwise(op, b, *first) : std::nullopt;
      default: return info(op).typing == Typing::comparison ? compared(op, a, b) : std::nullopt;
    }
  }

  /// Whether the instruction is arithmetic on integers that have forms.
  [[nodiscard]] bool is_understood(Id id) const {
    const std::span<const Id> in = function_[id].inputs();
    return finder_.matters_[id] && !has(function_[id].op, trait::stateful) && !in.empty() &&
           std::ranges::all_of(in, [&](Id operand) { return finder_.matters_[operand]; });
  }

  Affine form_of(Id id) {
    const Instruction& instruction = function_[id];
    const auto axis = static_cast<Atom>(instruction.immediate);
    switch (instruction.op) {
      case Op::constant: return {integer_value(instruction.immediate, instruction.type)};
      case Op::parameter:
        return {integer_value(arguments_[instruction.immediate], instruction.type)};
      case Op::index: return Affine::of(index_atoms + axis);
      case Op::block_index: return Affine::of(block_atoms + axis);
      case Op::thread_index: return Affine::of(thread_atoms + axis);
      case Op::variable: return forms_.at(instruction.operands[0]);
      case Op::read: return read(instruction.operands[0]);
      default: break;
    }
    const Interval limits = Interval::of(instruction.type);
    if (const std::optional<Affine> form =
            is_understood(id) ? computed(instruction) : std::nullopt) {
      Affine simpler = recombined(*form);
      if (simpler.is_modest() && range_of(simpler).lies_in(limits)) return simpler;
    }
    return Affine::of(new_atom(limits));
  }

  void add_reach(Id id) {
    // A thread whose subscript is out of range does not get as far as the update.
    const std::size_t before = undo_.size();
    Reach reach{id, {}, {}};
    for (const Id subscript : subscripts_of(function_, function_[id].operands[1])) {
      const Affine& form = reach.subscripts.emplace_back(forms_.at(subscript));
      learn_order({}, form);
      learn_order(form, forms_.at(function_[subscript].operands[1]), 1);
    }
    const auto note = [&](const Affine& form) {
      for (const auto& term : form.terms) reach.ranges[term.first] = ranges_[term.first];
    };
    for (Atom atom = 0; atom < position_atom_count; ++atom) note(Affine::of(atom));
    for (const Affine& form : reach.subscripts) note(form);
    for (const auto& split : result_.splits | std::views::reverse) {
      if (!reach.ranges.contains(split.high) && !reach.ranges.contains(split.low)) continue;
      for (const Affine& form : {split.whole, Affine::of(split.high), Affine::of(split.low)})
        note(form);
    }
    result_.all.push_back(std::move(reach));
    forget_since(before);
  }

  const ReachFinder& finder_;
  const Function& function_;
  std::span<const std::uint64_t> arguments_;
  std::map<Id, Int128>& steps_;
  /// By instruction. A variable's is that of its first value.
  std::map<Id, Affine> forms_;
  /// By atom: its range here, and the variable that it is a read of.
  std::vector<Interval> ranges_;
  std::map<Atom, Id> reads_;
  /// The ranges as they were before each narrowing, and how many there were as each region opened.
  std::vector<std::pair<Atom, Interval>> undo_;
  std::vector<std::size_t> scopes_;
  Reaches result_;
};

Reaches ReachFinder::find(const Grid& grid, std::span<const std::uint64_t> arguments) const {
  for (std::map<Id, Int128> steps;;) {
    const std::size_t known = steps.size();
    Reaches reaches = Walk(*this, grid, arguments, steps).run();
    if (steps.size() == known) return reaches;
  }
}

}  // namespace onepass::detail::inline ir
