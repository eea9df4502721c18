// Bounds checks. An out-of-range read cannot fail at once, since a traced
// `i > 0 && a[i - 1] < a[i]` reads both sides whatever `i` is. So the read gives a poisoned 0.
// Arithmetic propagates poison, a selection drops the poison of the arm not taken, and poison
// becomes a fault only where it would be observed: in a write or a branch.
#include <algorithm>
#include <set>
#include <utility>

#include "ir/kernel/builder.hpp"
#include "ir/passes/guards.hpp"
#include "ir/passes/loop_counts.hpp"
#include "ir/passes/passes.hpp"

namespace onepass::detail::inline ir {
namespace {

/// One subscript that may have been out of range, or the variables that remember one.
struct Taint {
  Value is_bad;
  Value site;
  Value index;
};

using Poison = std::vector<Taint>;

bool includes(std::span<const Taint> poison, Value is_bad) {
  return std::ranges::any_of(poison,
                             [&](const Taint& taint) { return taint.is_bad.id == is_bad.id; });
}

/// Extends `marks` to all that the marked values flow into, or with `backwards` to all that flows
/// into them. Values also flow through variables.
std::vector<bool> spread(const Function& function, std::vector<bool> marks, bool backwards) {
  for (bool changed = true; changed;) {
    changed = false;
    const auto flow = [&](Id from, Id to) {
      if (backwards) std::swap(from, to);
      if (marks[from] && !marks[to]) marks[to] = changed = true;
    };
    for (Id step = 0; step < function.size(); ++step) {
      const Id id = backwards ? function.size() - 1 - step : step;
      const Instruction& instruction = function[id];
      if (instruction.op == Op::assign) {
        flow(instruction.operands[1], instruction.operands[0]);
      } else if (!has(instruction.op, trait::effect)) {
        for (const Id operand : instruction.inputs()) flow(operand, id);
      }
    }
  }
  return marks;
}

class BoundsChecker {
 public:
  BoundsChecker(const Function& source, bool raises)
      : source_(source),
        counts_(source),
        guards_(source),
        raises_(raises),
        copies_(source.size()),
        poisons_(source.size()),
        shadows_(source.size()) {
    std::vector<bool> subscripts(source.size(), false);
    std::vector<bool> arms(source.size(), false);
    for (Id id = 0; id < source.size(); ++id) {
      subscripts[id] = source[id].op == Op::subscript;
      if (source[id].op == Op::where)
        arms[source[id].operands[1]] = arms[source[id].operands[2]] = true;
    }
    may_be_poisoned_ = spread(source, subscripts, false);
    may_be_discarded_ = spread(source, arms, true);
  }

  Function run() {
    std::vector<Id> last_use(source_.size());
    for (Id id = 0; id < source_.size(); ++id) {
      for (const Id operand : source_[id].inputs()) last_use[operand] = id;
    }
    for (Id id = 0; id < source_.size(); ++id) {
      copy(id);
      guards_.visit(id);
      for (const Id operand : source_[id].inputs()) {
        if (last_use[operand] == id) poisons_[operand] = Poison();
      }
    }
    return builder_.finish();
  }

 private:
  /// The variables that hold a variable's poison.
  struct Shadow {
    Taint variables;
    /// The last read of `is_bad`, as long as it is known to be current.
    Value unchanged_read;
  };

  void copy(Id id) {
    Instruction instruction = source_[id];
    const auto [first, second, third, d, e] = instruction.operands;
    const Op op = instruction.op;
    const Poison poison = op == Op::where ? of_selection(instruction) : of_operands(instruction);
    for (Id& operand : instruction.inputs()) operand = copies_[operand].id;

    if (op == Op::subscript) return subscript(id, poison);
    if (op == Op::if_ || has(op, trait::effect)) {
      fail_on(poison);
    } else if (op == Op::load && !poison.empty() && (raises_ || may_be_discarded_[id])) {
      instruction.operands[2] = (third == no_id ? ~any(poison) : copies_[third] & ~any(poison)).id;
      if (!may_be_discarded_[id]) instruction.flags |= flag::unlikely;
    }
    copies_[id] = builder_.add(instruction);

    if (op == Op::variable) {
      if (may_be_poisoned_[id]) declare_shadow(id, poison);
    } else if (op == Op::assign) {
      if (may_be_poisoned_[first]) assign_shadow(shadows_[first], poison);
    } else if (op == Op::read) {
      if (may_be_poisoned_[first]) poisons_[id] = {read_shadow(shadows_[first])};
    } else if (op == Op::load || !has(op, trait::stateful)) {
      poisons_[id] = poison;
    }
    track_scope(op);
  }

  void track_scope(Op op) {
    if (op == Op::else_ || op == Op::end) {
      for (const Id id : scopes_.back()) checked_.erase(id);
      scopes_.pop_back();
    }
    if (op == Op::else_ || has(op, trait::opens)) scopes_.emplace_back();
    if (op != Op::loop) return;
    for (Shadow& shadow : shadows_) shadow.unchanged_read = {};
  }

  void subscript(Id id, Poison poison) {
    const Value index = copies_[source_[id].operands[0]];
    const Value extent = copies_[source_[id].operands[1]];
    const Value site = builder_.constant(static_cast<std::int64_t>(source_[id].immediate));
    const auto [position, bound, c, d, e] = source_[id].operands;
    const std::int64_t fixed = natural_constant(source_, position);
    const bool is_inside = fixed >= 0 && fixed < natural_constant(source_, bound);
    if (!is_inside && !counts_.is_within(position, bound) && !guards_.is_within(position, bound)) {
      poison.push_back({extent.to(DType::uint64) <= index.to(DType::uint64), site, index});
    }
    copies_[id] = index;
    poisons_[id] = std::move(poison);
  }

  void add_unchecked(Poison& into, const Poison& from) const {
    // Neither list has duplicates, so search only the old part of `into`. A long sum gathers
    // thousands of taints.
    const std::size_t known = into.size();
    for (const Taint& taint : from) {
      if (!checked_.contains(taint.is_bad.id) && !includes({into.data(), known}, taint.is_bad))
        into.push_back(taint);
    }
  }

  [[nodiscard]] Poison of_operands(const Instruction& instruction) const {
    Poison poison;
    for (const Id operand : instruction.inputs()) add_unchecked(poison, poisons_[operand]);
    return poison;
  }

  Poison of_selection(const Instruction& selection) {
    // An arm with more taints has them merged, or a chain of selections would take quadratic space.
    constexpr std::size_t most_kept_apart = 8;
    const auto [condition, a, b, d, e] = selection.operands;
    Poison poison;
    add_unchecked(poison, poisons_[condition]);
    for (const Id arm : {a, b}) {
      Poison with_arm = poison;
      add_unchecked(with_arm, poisons_[arm]);
      Poison own(with_arm.begin() + std::ssize(poison), with_arm.end());
      if (own.size() > most_kept_apart) own = {merged(own)};
      for (const Taint& taint : own) {
        const Value is_taken = a == b     ? taint.is_bad
                               : arm == a ? copies_[condition]
                                          : ~copies_[condition];
        poison.push_back({taint.is_bad & is_taken, taint.site, taint.index});
      }
    }
    return poison;
  }

  Value any(const Poison& poison) {
    Value result = builder_.constant(false);
    for (const Taint& taint : poison) result = result | taint.is_bad;
    return result;
  }

  /// One taint that is bad if any is, with the site and index of the first bad one.
  Taint merged(const Poison& poison) {
    Taint result = poison.back();
    for (auto taint = poison.rbegin() + 1; taint != poison.rend(); ++taint) {
      result = {taint->is_bad | result.is_bad, select(taint->is_bad, taint->site, result.site),
                select(taint->is_bad, taint->index, result.index)};
    }
    return result;
  }

  /// Emits `handle` under a test for any bad taint, so that the site and index are computed only on
  /// the way to an error.
  template <class F>
  void when_bad(const Poison& poison, F handle) {
    if (poison.empty()) return;
    builder_.when(any(poison), [&] { handle(merged(poison)); }, flag::unlikely);
  }

  void fail_on(const Poison& poison) {
    if (!raises_) return;
    when_bad(poison, [&](const Taint& taint) {
      const auto thread = [&](int axis) { return builder_.add(Op::index, DType::int64, {}, axis); };
      builder_.statement(Op::fail, {taint.site, taint.index, thread(0), thread(1), thread(2)});
    });
    for (const Taint& taint : poison) {
      checked_.insert(taint.is_bad.id);
      scopes_.back().push_back(taint.is_bad.id);
    }
  }

  void declare_shadow(Id variable, const Poison& poison) {
    const auto declare = [&](Scalar zero) {
      return builder_.add(Op::variable, zero.type, {builder_.constant(zero)});
    };
    shadows_[variable] = {{declare(false), declare(std::int64_t{0}), declare(std::int64_t{0})}, {}};
    assign_shadow(shadows_[variable], poison);
  }

  void assign_shadow(Shadow& shadow, Poison poison) {
    // A variable that is updated from itself keeps its poison, so no iteration has to copy it.
    const Id own = std::exchange(shadow.unchanged_read, {}).id;
    const bool keeps_own =
        std::erase_if(poison, [&](const Taint& taint) { return taint.is_bad.id == own; }) > 0;
    if (!keeps_own)
      builder_.statement(Op::assign, {shadow.variables.is_bad, builder_.constant(false)});
    when_bad(poison, [&](const Taint& taint) {
      builder_.statement(Op::assign, {shadow.variables.is_bad, builder_.constant(true)});
      builder_.statement(Op::assign, {shadow.variables.site, taint.site});
      builder_.statement(Op::assign, {shadow.variables.index, taint.index});
    });
  }

  Taint read_shadow(Shadow& shadow) {
    const auto read = [&](Value variable) {
      return builder_.add(Op::read, variable.type(), {variable});
    };
    const Taint taint{read(shadow.variables.is_bad), read(shadow.variables.site),
                      read(shadow.variables.index)};
    shadow.unchanged_read = taint.is_bad;
    return taint;
  }

  const Function& source_;
  const LoopCounts counts_;
  Guards guards_;
  const bool raises_;
  Builder builder_;
  // By instruction of the source:
  std::vector<Value> copies_;
  std::vector<Poison> poisons_;
  std::vector<Shadow> shadows_;
  std::vector<bool> may_be_poisoned_;
  std::vector<bool> may_be_discarded_;
  /// The `is_bad` conditions that have been checked, and so are false from here on. `scopes_` lists
  /// them by the open region in which they were checked.
  std::set<Id> checked_;
  std::vector<std::vector<Id>> scopes_ = std::vector<std::vector<Id>>(1);
};

}  // namespace

Function check_bounds(const Function& function, bool raises, bool finds_races) {
  // Number the values first: every traced value starts as a variable, and each would need a shadow.
  const Function numbered = remove_dead_code(number_values(function));
  return BoundsChecker(remove_dead_code(guard_loads(numbered, finds_races)), raises).run();
}

}  // namespace onepass::detail::inline ir
