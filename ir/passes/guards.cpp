#include "ir/passes/guards.hpp"

#include <utility>

#include "ir/passes/loop_counts.hpp"

namespace onepass::detail::inline ir {

void Guards::visit(Id id) {
  const Op op = function_[id].op;
  if (has(op, trait::opens)) {
    scopes_.push_back({id});
    if (op == Op::if_) learn(function_[id].operands[0], true);
  }
  if (op != Op::else_ && op != Op::end) return;

  const Scope closed = std::move(scopes_.back());
  scopes_.pop_back();
  for (const auto fact : closed.facts) facts_.erase(fact);
  if (op == Op::else_) scopes_.push_back({closed.opener, true});
  const Instruction& opener = function_[closed.opener];
  // The code after an arm that ends in a jump is like the other arm.
  if (op == Op::else_ || (opener.op == Op::if_ && is_jump(function_[id - 1].op)))
    learn(opener.operands[0], closed.is_second_arm);
}

void Guards::learn(Id condition, bool holds, int depth) {
  // Conditions may share their parts, so an unlimited walk could take exponential time.
  constexpr int deepest = 10;
  if (depth > deepest) return;
  const Op op = function_[condition].op;
  const auto [a, b, c, d, e] = function_[condition].operands;
  if (op == Op::bit_xor && natural_constant(function_, b) == 1) return learn(a, !holds, depth + 1);
  // `a && b` is `where(a, b, false)`, and `a || c` is `where(a, true, c)`.
  if (op == Op::where && natural_constant(function_, holds ? c : b) == (holds ? 0 : 1)) {
    learn(a, holds, depth + 1);
    return learn(holds ? b : c, holds, depth + 1);
  }
  if ((op != Op::less && op != Op::less_equal) || !is_integral(function_[a].type)) return;

  const Id low = unwidened(function_, holds ? a : b);
  const Id high = unwidened(function_, holds ? b : a);
  std::vector<Facts::iterator>& learned = scopes_.back().facts;
  if (natural_constant(function_, low) >= 0) {
    learned.push_back(facts_.emplace(high, no_id));
  } else if ((op == Op::less) == holds) {
    learned.push_back(facts_.emplace(low, high));
  }
}

bool Guards::is_within(Id index, Id extent) const {
  index = unwidened(function_, index);
  bool is_natural = function_[index].op == Op::index;
  bool is_below = false;
  for (auto [fact, end] = facts_.equal_range(index); fact != end; ++fact) {
    is_natural |= fact->second == no_id;
    is_below |= fact->second != no_id && is_at_most(function_, fact->second, extent);
  }
  return is_natural && is_below;
}

}  // namespace onepass::detail::inline ir
