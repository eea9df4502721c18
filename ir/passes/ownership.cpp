// Two threads meet at an element if all their subscripts are equal. Each such equation may force
// an atom to have the same value in both, as a digit of a number must. If that comes to hold for
// their positions, they are one thread.
#include "ir/passes/ownership.hpp"

#include <algorithm>
#include <optional>

namespace onepass::detail::inline ir {
namespace {

Int128 common_divisor(Int128 a, Int128 b) {
  while (b != 0) a = std::exchange(b, a % b);
  return absolute(a);
}

/// The only multiple of 0 is 0.
bool has_multiple(Interval range, Int128 divisor) {
  if (divisor == 0) return range.least <= 0 && 0 <= range.most;
  return floor_quotient(range.most, divisor) * divisor >= range.least;
}

/// `constant + Σ coefficient × unknown = 0`.
struct Equation {
  struct Term {
    Int128 coefficient;
    Interval unknown;
    /// Set if the unknown is this atom's value in one thread less its value in the other.
    std::optional<Atom> atom{};
  };

  Int128 constant = 0;
  std::vector<Term> terms{};

  void add(const Term& term) {
    if (term.unknown.is_point()) {
      constant += term.coefficient * term.unknown.least;
    } else {
      terms.push_back(term);
    }
  }

  [[nodiscard]] bool may_hold() const {
    Interval sum{constant, constant};
    Int128 divisor = 0;
    for (const Term& term : terms) {
      sum = sum + term.unknown * term.coefficient;
      divisor = common_divisor(divisor, term.coefficient);
    }
    return has_multiple(sum, 0) && has_multiple({constant, constant}, divisor);
  }

  /// Whether the digit must be 0: the smaller terms cannot cancel it, nor make it a multiple of
  /// the larger ones.
  [[nodiscard]] bool forces_zero(const Term& digit) const {
    Interval smaller{constant, constant};
    Int128 larger = 0;
    for (const Term& term : terms) {
      if (absolute(term.coefficient) > absolute(digit.coefficient)) {
        larger = common_divisor(larger, term.coefficient);
      } else if (&term != &digit) {
        smaller = smaller + term.unknown * term.coefficient;
      }
    }
    const auto may_be = [&](Interval values) {
      return values.least <= values.most &&
             has_multiple(smaller + values * digit.coefficient, larger);
    };
    const auto [least, most] = digit.unknown;
    return !may_be({std::max<Int128>(least, 1), most}) &&
           !may_be({least, std::min<Int128>(most, -1)});
  }
};

/// What follows if two threads reach the same element, each with one instruction.
class Meeting {
 public:
  Meeting(const Reach& first, const Reach& second, bool is_in_one_block)
      : first_(first), second_(second) {
    for (const auto& [atom, range] : first.ranges) {
      const auto other = second.ranges.find(atom);
      if (range.is_point() && other != second.ranges.end() && other->second == range)
        equal_.insert(atom);
    }
    if (is_in_one_block) equal_.insert({block_atoms, block_atoms + 1, block_atoms + 2});
  }

  bool is_possible(std::span<const Split> splits) {
    for (std::size_t known = SIZE_MAX; std::exchange(known, equal_.size()) != equal_.size();) {
      for (std::size_t axis = 0; axis < first_.subscripts.size(); ++axis) {
        if (!equate(first_.subscripts[axis], second_.subscripts[axis])) return false;
      }
      for (const Split& split : splits) {
        if (equal_.contains(split.high) && equal_.contains(split.low) &&
            !equate(split.whole, split.whole))
          return false;
      }
    }
    return !equal_.contains(index_atoms) || !equal_.contains(index_atoms + 1) ||
           !equal_.contains(index_atoms + 2);
  }

 private:
  /// Takes it that `a` in the first thread equals `b` in the second. False if that cannot be.
  bool equate(const Affine& a, const Affine& b) {
    Equation equation{a.constant - b.constant};
    for (const auto& [atom, coefficient] : a.terms) {
      const Interval range = first_.ranges.at(atom);
      if (b.coefficient(atom) != coefficient) {
        equation.add({coefficient, range});
      } else if (!equal_.contains(atom)) {
        equation.add({coefficient, range + second_.ranges.at(atom) * -1, atom});
      }
    }
    for (const auto& [atom, coefficient] : b.terms) {
      if (a.coefficient(atom) != coefficient) equation.add({-coefficient, second_.ranges.at(atom)});
    }
    for (const Equation::Term& term : equation.terms) {
      if (term.atom && equation.forces_zero(term)) equal_.insert(*term.atom);
    }
    return equation.may_hold();
  }

  const Reach& first_;
  const Reach& second_;
  /// The atoms that have the same value in both threads.
  std::set<Atom> equal_;
};

/// Tells whether a thread passes a barrier on every way between two instructions.
class BarrierOrder {
 public:
  BarrierOrder(const Function& function, const Regions& regions)
      : function_(function), regions_(regions) {
    for (Id id = 0; id < function.size(); ++id) {
      if (function[id].op == Op::barrier) barriers_.push_back(id);
    }
  }

  /// `first` does not come after `second`.
  [[nodiscard]] bool separates(Id first, Id second) const {
    if (!has_barrier_before(second, first)) return false;
    Id loop = regions_.parent[first];
    while (loop != no_id && (function_[loop].op != Op::loop || regions_.end[loop] < second))
      loop = regions_.parent[loop];
    return loop == no_id || has_barrier_before(first, loop) || has_barrier_after(second, loop);
  }

 private:
  /// Whether a barrier after `start` is passed on every way to `id`.
  [[nodiscard]] bool has_barrier_before(Id id, Id start) const {
    return std::ranges::any_of(barriers_, [&](Id barrier) {
      const Id region = regions_.parent[barrier];
      if (barrier < start || id < barrier || region == no_id)
        return start < barrier && barrier < id;
      const Id otherwise = regions_.otherwise[region];
      return id < (barrier < otherwise ? std::min(otherwise, regions_.end[region])
                                       : regions_.end[region]);
    });
  }

  /// Whether a barrier is passed on every way from `id` to the end of the loop's iteration.
  [[nodiscard]] bool has_barrier_after(Id id, Id loop) const {
    for (; id < regions_.end[loop]; ++id) {
      const Instruction& instruction = function_[id];
      if (instruction.op == Op::leave && instruction.operands[0] <= loop) return false;
      if (instruction.op == Op::barrier && regions_.parent[id] == loop) return true;
    }
    return false;
  }

  const Function& function_;
  const Regions& regions_;
  std::vector<Id> barriers_;
};

/// Checks each reach into one memory against itself and those before it. The reaches of an unrolled
/// loop differ only in their constants, and so form a *family*, within which only the distance
/// between two matters.
class MemoryCheck {
 public:
  /// `barriers` is for shared memory, and otherwise null.
  MemoryCheck(std::span<const Split> splits, const BarrierOrder* barriers)
      : splits_(splits), barriers_(barriers) {}

  /// False if two threads may meet.
  bool add(const Reach& reach) {
    // Pairs take quadratic time, so a memory with more reaches than this counts as contended.
    constexpr std::size_t most_reaches = 1024;
    const auto relative = std::ranges::find_if(earlier_, [&](const Member& other) {
      return other.family == other.reach && are_related(*other.reach, reach);
    });
    const Member member{&reach, relative != earlier_.end() ? relative->family : &reach};
    earlier_.push_back(member);
    return earlier_.size() <= most_reaches &&
           std::ranges::none_of(earlier_,
                                [&](const Member& other) { return may_meet(other, member); });
  }

 private:
  struct Member {
    const Reach* reach;
    /// The first of its family.
    const Reach* family;
  };

  static bool are_related(const Reach& a, const Reach& b) {
    return a.ranges == b.ranges &&
           std::ranges::equal(a.subscripts, b.subscripts, {}, &Affine::terms, &Affine::terms);
  }

  bool may_meet(const Member& first, const Member& second) {
    key_.assign({first.family->instruction, second.family->instruction});
    for (std::size_t axis = 0; axis < first.reach->subscripts.size(); ++axis)
      key_.push_back(first.reach->subscripts[axis].constant -
                     second.reach->subscripts[axis].constant);
    if (apart_.contains(key_)) return false;
    if (barriers_ != nullptr &&
        barriers_->separates(first.reach->instruction, second.reach->instruction))
      return false;
    if (Meeting(*first.reach, *second.reach, barriers_ != nullptr).is_possible(splits_))
      return true;
    apart_.insert(key_);
    return false;
  }

  std::span<const Split> splits_;
  const BarrierOrder* barriers_;
  std::vector<Member> earlier_;
  /// The pairs that cannot meet, as their families and the differences of their constants.
  std::set<std::vector<Int128>> apart_;
  std::vector<Int128> key_;
};

}  // namespace

std::set<Id> find_contended(const Function& function, const Regions& regions,
                            const Reaches& reaches) {
  const BarrierOrder barriers(function, regions);
  std::set<Id> contended;
  std::map<Id, MemoryCheck> checks;
  for (const Reach& reach : reaches.all) {
    const Id memory = function[reach.instruction].operands[0];
    if (contended.contains(memory)) continue;
    const BarrierOrder* in_block = function[memory].op == Op::shared ? &barriers : nullptr;
    if (!checks.try_emplace(memory, reaches.splits, in_block).first->second.add(reach))
      contended.insert(memory);
  }
  return contended;
}

}  // namespace onepass::detail::inline ir
