// A loop that is unrolled stays behind its unrolled copy. It takes the last iterations, and any in
// which a bounds check would fail.
#include <algorithm>
#include <bit>
#include <optional>

#include "ir/kernel/builder.hpp"
#include "ir/passes/divergence.hpp"
#include "ir/passes/index_sums.hpp"
#include "ir/passes/loop_counts.hpp"
#include "ir/passes/passes.hpp"

namespace onepass::detail::inline ir {
namespace {

/// What a value inside a loop depends on, in rising order.
enum class Dependence : std::uint8_t { nothing, count, state };

struct RowLoop : CountedLoop {
  /// The position of the loop's `end`.
  Id last;
  std::int64_t iterations = 0;
  /// The comparisons that fail if an index which follows the count is out of range.
  std::set<Id> checks{};
  /// The loads that go before the unrolled iterations, and the stores that go after them.
  std::set<Id> moved{};
};

class RowLoopFinder {
 public:
  RowLoopFinder(const Function& function, const Divergence& divergence, const CountedLoop& loop)
      : function_(function),
        divergence_(divergence),
        loop_{loop, divergence.regions().end[loop.loop]} {}

  std::optional<RowLoop> find() {
    if (!divergence_.is_uniform(loop_.count) || divergence_.diverges(loop_.loop) ||
        function_[loop_.test + 2].op != Op::end || !classify_values() ||
        dependence(loop_.end) != Dependence::nothing)
      return std::nullopt;
    int narrowest = 0;
    for (Id id = loop_.loop; id < loop_.last; ++id) {
      if (!is_access(function_[id].op) || !walks_a_row(id) || !can_move(id)) continue;
      loop_.moved.insert(id);
      const int size = size_of(function_[function_[id].operands[0]].type);
      narrowest = narrowest == 0 ? size : std::min(narrowest, size);
    }
    if (loop_.moved.empty()) return std::nullopt;
    constexpr Id cache_line = 64;
    constexpr Id most_iterations = 16;
    constexpr Id most_instructions = 2048;
    loop_.iterations = std::bit_floor(std::min(
        {most_iterations, cache_line / narrowest, most_instructions / (loop_.last - loop_.loop)}));
    return loop_.iterations >= 4 ? std::optional(loop_) : std::nullopt;
  }

 private:
  [[nodiscard]] Dependence dependence(Id id) const {
    return id < loop_.loop ? Dependence::nothing : dependences_[id - loop_.loop];
  }

  /// How far the index moves in each iteration, if that is fixed.
  [[nodiscard]] std::optional<std::uint64_t> step_of(Id index) const {
    std::uint64_t step = 0;
    for (const auto& [id, factor] : IndexSum(function_, index).factors) {
      if (unwidened(function_, id) == loop_.count) {
        step += factor;
      } else if (dependence(id) != Dependence::nothing) {
        return std::nullopt;
      }
    }
    return step;
  }

  /// Whether the instruction is `extent <= unsigned(index)`, for an index that follows the count.
  [[nodiscard]] bool is_bounds_check(Id id) const {
    const auto [extent, index, c, d, e] = function_[id].operands;
    if (function_[id].op != Op::less_equal || function_[index].op != Op::cast ||
        function_[index].type != DType::uint64 || !divergence_.is_uniform(id))
      return false;
    const Id position = function_[index].operands[0];
    return dependence(extent) == Dependence::nothing &&
           (position == loop_.count ||
            (function_[position].type == DType::int64 && step_of(position) == 1));
  }

  /// False if the loop has a part that rules out moving its accesses.
  bool classify_values() {
    for (Id id = loop_.loop; id < loop_.last; ++id) {
      const Instruction& instruction = function_[id];
      const Op op = instruction.op;
      Dependence most = has(op, trait::stateful) ? Dependence::state : Dependence::nothing;
      for (const Id operand : instruction.inputs()) most = std::max(most, dependence(operand));
      if (id == loop_.count) most = Dependence::count;
      if (most == Dependence::count && is_bounds_check(id)) {
        loop_.checks.insert(id);
        most = Dependence::nothing;
      }
      dependences_.push_back(most);

      const bool ends_early =
          op == Op::leave && instruction.operands[0] <= loop_.loop && id != loop_.test + 1;
      if (op == Op::fail) first_fail_ = std::min(first_fail_, id);
      const bool is_seen = has(op, trait::effect) && op != Op::store && op != Op::fail;
      const bool is_memory = op == Op::shared || op == Op::local;
      if (ends_early || is_seen || is_memory || (op == Op::loop && id != loop_.loop)) return false;
    }
    return true;
  }

  [[nodiscard]] bool walks_a_row(Id id) const {
    const auto [memory, index, third, d, e] = function_[id].operands;
    const std::optional<std::uint64_t> step = step_of(index);
    constexpr std::uint64_t longest_step = 4;
    return divergence_.regions().parent[id] == loop_.loop && function_[memory].op == Op::buffer &&
           !is_complex(function_[memory].type) && dependence(index) == Dependence::count &&
           divergence_.variation(index) > Variation::consecutive && step && *step >= 1 &&
           *step <= longest_step &&
           (function_[id].op != Op::load || third == no_id ||
            dependence(third) == Dependence::nothing);
  }

  /// Whether no check comes before a load, and no iteration reads an element that an earlier one
  /// wrote, or writes it again.
  [[nodiscard]] bool can_move(Id id) const {
    const Instruction& memory = function_[function_[id].operands[0]];
    // A load after a check relies on it, and has no guard of its own.
    if (function_[id].op == Op::load && id > first_fail_) return false;
    if (memory.has_flag(flag::read_only)) return true;
    const IndexSum own(function_, function_[id].operands[1]);
    const std::uint64_t step = step_of(function_[id].operands[1]).value_or(0);
    for (Id other = loop_.loop; other < loop_.last; ++other) {
      const auto [its_memory, index, c, d, e] = function_[other].operands;
      if (other == id || !is_access(function_[other].op) ||
          function_[its_memory].op != Op::buffer ||
          function_[its_memory].immediate != memory.immediate)
        continue;
      const IndexSum its(function_, index);
      if (its.factors != own.factors || !walks_a_row(other)) return false;
      const std::uint64_t gap = std::min(its.constant - own.constant, own.constant - its.constant);
      if (gap >= step || (gap == 0 && function_[std::min(id, other)].op == Op::store)) return false;
    }
    return true;
  }

  const Function& function_;
  const Divergence& divergence_;
  RowLoop loop_;
  Id first_fail_ = no_id;
  /// By instruction, from the start of the loop.
  std::vector<Dependence> dependences_;
};

class Unroller {
 public:
  explicit Unroller(const Function& source) : source_(source), copies_(source.size()) {}

  Function run(const std::map<Id, RowLoop>& loops) {
    for (Id id = 0; id < source_.size(); ++id) {
      if (const auto found = loops.find(id); found != loops.end()) unroll(found->second);
      copies_[id] = builder_.add(with_copies(id));
    }
    return builder_.finish();
  }

 private:
  [[nodiscard]] Instruction with_copies(Id id) const {
    Instruction instruction = source_[id];
    for (Id& operand : instruction.inputs()) operand = copies_[operand].id;
    return instruction;
  }

  /// Copies what the iteration `ahead` of `count` computes from the count alone.
  void copy_indices(const RowLoop& loop, Value count, std::int64_t ahead, bool passes_checks) {
    std::vector<bool> is_known(loop.last - loop.loop);
    const auto known = [&](Id id) { return id < loop.loop || is_known[id - loop.loop]; };
    for (Id id = loop.count; id < loop.last; ++id) {
      const Instruction& instruction = source_[id];
      if (unwidened(source_, id) == loop.count) {
        // Widening first shows how far apart the indices are. The sum is below `end`, so it fits.
        const Value wide = count.to(instruction.type);
        copies_[id] = wide + wide.like(static_cast<double>(ahead));
      } else if (passes_checks && loop.checks.contains(id)) {
        copies_[id] = builder_.constant(false);
      } else if (!has(instruction.op, trait::stateful) &&
                 std::ranges::all_of(instruction.inputs(), known)) {
        copies_[id] = builder_.add(with_copies(id));
      } else {
        copies_[id] = {};
        continue;
      }
      is_known[id - loop.loop] = true;
    }
  }

  /// Whether all the iterations exist and pass their checks. If the first and the last index are in
  /// range, so are those between.
  Value has_room(const RowLoop& loop, Value count) {
    Value fits = builder_.constant(true);
    for (const std::int64_t ahead : {std::int64_t{0}, loop.iterations - 1}) {
      copy_indices(loop, count, ahead, false);
      for (const Id check : loop.checks) fits = fits & ~copies_[check];
    }
    const Value end = copies_[loop.end];
    const Value left = (end - count).to(dtype_with(Kind::unsigned_integer, size_of(end.type())));
    return fits & (count < end) & (left.like(static_cast<double>(loop.iterations)) <= left);
  }

  void unroll(const RowLoop& loop) {
    const Value counter = copies_[source_[loop.count].operands[0]];
    const Value unrolled = builder_.statement(Op::loop);
    const Value count = builder_.read(counter);
    builder_.when(~has_room(loop, count), [&] { builder_.statement(Op::leave, {unrolled}); });

    std::map<std::pair<std::int64_t, Id>, Value> loaded;
    for (std::int64_t ahead = 0; ahead < loop.iterations; ++ahead) {
      copy_indices(loop, count, ahead, true);
      for (const Id id : loop.moved) {
        if (source_[id].op == Op::load) loaded[{ahead, id}] = builder_.add(with_copies(id));
      }
    }
    std::vector<Instruction> stores;
    for (std::int64_t ahead = 0; ahead < loop.iterations; ++ahead) {
      copy_indices(loop, count, ahead, true);
      // The test for the end takes three instructions, and the last one assigns the counter.
      for (Id id = loop.test + 3; id < loop.last - 1; ++id) {
        if (!loop.moved.contains(id)) {
          if (!copies_[id]) copies_[id] = builder_.add(with_copies(id));
        } else if (source_[id].op == Op::load) {
          copies_[id] = loaded.at({ahead, id});
        } else {
          stores.push_back(with_copies(id));
        }
      }
    }
    for (const Instruction& store : stores) builder_.add(store);
    builder_.assign(counter, count + count.like(static_cast<double>(loop.iterations)));
    builder_.statement(Op::end);
  }

  const Function& source_;
  Builder builder_;
  std::vector<Value> copies_;
};

}  // namespace

Function unroll_row_loops(const Function& function) {
  const std::vector<CountedLoop> counted = find_counted_loops(function);
  if (counted.empty()) return function;
  const Divergence divergence(function, ThreadScope::lanes);
  std::map<Id, RowLoop> loops;
  for (const CountedLoop& loop : counted) {
    if (auto found = RowLoopFinder(function, divergence, loop).find())
      loops.emplace(loop.loop, std::move(*found));
  }
  return Unroller(function).run(loops);
}

}  // namespace onepass::detail::inline ir
