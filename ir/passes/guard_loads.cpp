// In C++, `p > t && s[t] > s[p]` does not read `s` unless `p > t`. Tracing records both sides, and
// the extra reads of shared memory would be races. So the instructions that only one arm of a
// selection needs are sunk to the selection, and their loads take its condition as their guard.
#include <ranges>

#include "ir/kernel/builder.hpp"
#include "ir/passes/passes.hpp"

namespace onepass::detail::inline ir {
namespace {

class LoadGuard {
 public:
  LoadGuard(const Function& source, bool with_writable)
      : source_(source),
        with_writable_(with_writable),
        owners_(source.size(), unknown),
        members_(2 * std::size_t{source.size()}),
        copies_(source.size()) {
    // Number the blocks of code between writes and branches. No instruction moves out of its block.
    std::vector<Id> blocks(source.size(), 0);
    for (Id id = 1; id < source.size(); ++id)
      blocks[id] = blocks[id - 1] + (is_movable(id) || source[id].op == Op::read ? 0 : 1);

    for (Id id = source.size(); id-- > 0;) {
      Arm& owner = owners_[id];
      if (owner == unknown || !is_movable(id) ||
          (owner != everywhere && blocks[id] != blocks[selection_of(owner)]))
        owner = everywhere;
      const std::span<const Id> in = source[id].inputs();
      for (std::size_t i = 0; i < in.size(); ++i) {
        const bool is_arm = source[id].op == Op::where && i > 0;
        owners_[in[i]] = around_both(owners_[in[i]], is_arm ? 2 * Arm{id} + i - 1 : owner);
      }
    }
    for (Id id = 0; id < source.size(); ++id) {
      if (owners_[id] != everywhere) members_[owners_[id]].push_back(id);
    }
  }

  Function run() {
    for (Id id = 0; id < source_.size(); ++id) {
      if (owners_[id] == everywhere) copy_with_arms(id);
    }
    return builder_.finish();
  }

 private:
  /// Twice a selection's position, plus 1 for the arm that a false condition takes. An arm that
  /// lies within another has the lower number.
  using Arm = std::uint64_t;
  static constexpr Arm everywhere = ~Arm{0};
  static constexpr Arm unknown = everywhere - 1;

  static Id selection_of(Arm arm) { return static_cast<Id>(arm / 2); }

  [[nodiscard]] bool is_movable(Id id) const {
    return source_[id].op == Op::load || !has(source_[id].op, trait::stateful);
  }

  /// The innermost arm that contains both arms.
  [[nodiscard]] Arm around_both(Arm a, Arm b) const {
    if (a == unknown) return b;
    while (a != b) {
      Arm& inner = a < b ? a : b;
      inner = owners_[selection_of(inner)];
    }
    return a;
  }

  // Uses an explicit stack, since a chain of selections nests as deeply as it is long.
  void copy_with_arms(Id root) {
    struct Step {
      Id id;
      Value guard;
      bool has_arms;
    };
    for (std::vector<Step> stack{{root, {}, false}}; !stack.empty();) {
      const auto [id, guard, has_arms] = stack.back();
      if (source_[id].op != Op::where || has_arms) {
        copy(id, guard);
        stack.pop_back();
        continue;
      }
      stack.back().has_arms = true;
      const Value condition = copies_[source_[id].operands[0]];
      for (const Arm side : {1, 0}) {
        const Value taken = side == 0 ? condition : ~condition;
        const Value inner = guard ? select(guard, taken, guard) : taken;
        for (const Id member : members_[2 * Arm{id} + side] | std::views::reverse)
          stack.push_back({member, inner, false});
      }
    }
  }

  /// A needless read of a buffer is harmless, and a mask would slow it down.
  [[nodiscard]] bool needs_guards(const Instruction& memory) const {
    return !memory.has_flag(flag::read_only) && (memory.op != Op::buffer || with_writable_);
  }

  void copy(Id id, Value guard) {
    Instruction instruction = source_[id];
    const bool takes_guard =
        instruction.op == Op::load && needs_guards(source_[instruction.operands[0]]);
    for (Id& operand : instruction.inputs()) operand = copies_[operand].id;
    if (takes_guard) instruction.operands[2] = guard.id;
    copies_[id] = builder_.add(instruction);
  }

  const Function& source_;
  const bool with_writable_;
  Builder builder_;
  /// By instruction: the innermost arm that holds all its uses.
  std::vector<Arm> owners_;
  /// By arm: the instructions that it owns.
  std::vector<std::vector<Id>> members_;
  std::vector<Value> copies_;
};

}  // namespace

Function guard_loads(const Function& function, bool with_writable) {
  return LoadGuard(function, with_writable).run();
}

}  // namespace onepass::detail::inline ir
