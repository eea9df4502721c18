#include "runtime/eval/keeping.hpp"

#include <optional>

#include "ir/planner/cost_model.hpp"
#include "ir/planner/estimates.hpp"

namespace onepass::detail::inline runtime {
namespace {

/// Before a value has been needed twice, it is expected to be needed again this often.
constexpr double first_guess = 1.0 / 8;
/// Work that is used in a new place is compiled again, at about so many cycles for each node.
constexpr double code_cost = 1 << 16;
/// So few cycles for each element hide behind the traffic of the inputs.
constexpr double free_cost = 4;

class Keeper {
 public:
  explicit Keeper(Snapshot& snapshot)
      : snapshot_(snapshot), graph_(snapshot.graph()), facts_(tables_->facts) {
    facts_.resize(graph_.size());
    if (graph_.contains(Op::take)) find_fully_checked(graph_, true, tables_->is_checked);
    for (Id id = graph_.size(); id-- > 0;) note_demand(id);
  }

  void run(bool is_dry_run) {
    for (Id id = 0; id < graph_.size(); ++id) {
      if (!survives(id)) continue;
      add_up(id);
      if (!may_store(id) || !pays_to_store(id)) continue;
      snapshot_.keep(id);
      if (!is_stored_anyway(id) && graph_[id].op != Op::reduce && !facts_[id].has_history)
        stored_bytes_ += snapshot_.node(id).bytes();
    }
    for (Id id = 0; id < graph_.size() && !is_dry_run; ++id) {
      if (survives(id))
        snapshot_.node(id).times_computed.store(times(id) + facts_[id].share,
                                                std::memory_order_relaxed);
    }
  }

 private:
  struct Facts {
    /// The part of its elements that this evaluation computes.
    float share = 0;
    /// Whether a `take` reads it, directly or through views.
    bool is_gathered = false;
    /// Whether a later write has it as its base.
    bool is_superseded = false;
    /// Whether it stands on work that was computed before and has lost its name, as after
    /// `x = f(x)`. Every later step of the loop would compute that again.
    bool has_history = false;
    /// The cycles of the pending work under it, for one time and for all foreseen times.
    double once = 0;
    double foreseen = 0;
  };

  struct Tables {
    void clear() { facts.clear(); }
    [[nodiscard]] std::size_t capacity() const { return facts.capacity(); }

    std::vector<Facts> facts;
    std::vector<bool> is_checked;
  };

  [[nodiscard]] bool survives(Id id) const {
    return snapshot_.is_pending(id) && !snapshot_.is_dead(id) && !graph_[id].is(role::output);
  }
  [[nodiscard]] float times(Id id) const {
    return snapshot_.node(id).times_computed.load(std::memory_order_relaxed);
  }
  [[nodiscard]] double count(Id id) const { return static_cast<double>(graph_.count(id)); }

  void note_demand(Id id) {
    const Op op = graph_[id].op;
    Facts& facts = facts_[id];
    const bool is_whole = graph_[id].is(role::output) || (op == Op::reduce && facts.is_gathered);
    facts.share = is_whole ? 1 : std::min(facts.share, 1.0F);
    if (op == Op::take || (op == Op::view && facts.is_gathered))
      facts_[graph_.operands(id)[0]].is_gathered = true;
    for (const Id operand : graph_.operands(id)) {
      if (!snapshot_.is_pending(operand)) continue;
      const bool is_part = op == Op::view || op == Op::take;
      facts_[operand].share +=
          facts.share * (is_part ? static_cast<float>(count(id) / count(operand)) : 1);
    }
    if (is_write(op)) facts_[graph_.operands(id)[0]].is_superseded = true;
  }

  /// For computing all of the node once, from its operands.
  [[nodiscard]] double cycles_of(Id id) const {
    constexpr double sort_cost = 32;
    const Op op = graph_[id].op;
    // A fold has loops of its own, and reads its operands, which is half a trip through memory.
    if (is_fold(op)) {
      double cycles = tuning::launch_cost;
      for (const Id operand : graph_.operands(id))
        cycles += static_cast<double>(element_count(graph_.folded_shape(id))) +
                  tuning::store_cost / 2 * count(operand);
      return cycles;
    }
    if (is_sort(op)) return tuning::launch_cost + sort_cost * count(graph_.operands(id)[0]);
    // The reader of a join may have to store it for itself.
    return count(id) * (op == Op::join ? tuning::store_cost + free_cost
                                       : static_cast<double>(own_cost(graph_, id)));
  }

  void add_up(Id id) {
    Facts& facts = facts_[id];
    facts.once = cycles_of(id);
    facts.foreseen = facts.once * (times(id) + first_guess * facts.share) +
                     code_cost * std::min(times(id), 1.0F);
    for (const Id operand : graph_.operands(id)) {
      if (!survives(operand)) continue;
      // Each user takes a part of a shared operand's cost, so that none counts twice.
      const double users = snapshot_.uses(operand);
      facts.once += facts_[operand].once / users;
      facts.foreseen += facts_[operand].foreseen / users;
      facts.has_history |= facts_[operand].has_history ||
                           (times(operand) > times(id) && !snapshot_.is_held_outside(operand));
    }
  }

  /// Whether the evaluation leaves it in memory in any case, so that keeping it is free. The latest
  /// version of an array takes over the memory of its base.
  [[nodiscard]] bool is_stored_anyway(Id id) const {
    const Op op = graph_[id].op;
    return snapshot_.node(id).family != nullptr || op == Op::scan || op == Op::rolling ||
           is_sort(op) || (is_write(op) && !facts_[id].is_superseded);
  }

  /// The limits that no saving overrides.
  [[nodiscard]] bool may_store(Id id) const {
    if (is_stored_anyway(id)) return true;
    const Node& node = snapshot_.node(id);
    // An old version would be in the way of the next write.
    if (is_write(node.op)) return false;
    if (node.op == Op::reduce) return true;

    // A generated array is cheap to compute again, and may belong to another target.
    const bool may_raise = (node.marks & mark::unguarded) != 0 &&
                           !(graph_.contains(Op::take) && tables_->is_checked[id]);
    if (node.runs_anywhere || may_raise || (node.marks & mark::window) != 0 ||
        !snapshot_.is_held_outside(id))
      return false;
    return facts_[id].has_history ||
           (node.op != Op::view && (node.marks & mark::expansion) == 0 &&
            stored_bytes_ <= most_unasked_bytes(node.bytes()) - node.bytes());
  }

  /// The cycles that later evaluations would be spared.
  [[nodiscard]] double foresee_saving(Id id) const {
    const Facts& facts = facts_[id];
    const bool is_state =
        facts.share == 1 && snapshot_.node(id).succession.load(std::memory_order_relaxed) ==
                                Node::Succession::recurring;
    // Each later step of a loop would compute its state again.
    if (facts.has_history || is_state) return infinity;
    return facts.foreseen - std::min(facts.once, free_cost * count(id)) * times(id);
  }

  bool pays_to_store(Id id) {
    if (is_stored_anyway(id)) return true;
    const double saved = foresee_saving(id);
    // Most evaluations end here, without the time that estimates take.
    if (saved <= tuning::store_cost * count(id)) return false;
    if (!estimates_) estimates_.emplace(graph_);
    const bool is_reduction = graph_[id].op == Op::reduce;
    // What is larger than its inputs, such as all distances between points, is most often on its
    // way into one more reduction, and is not needed again.
    const bool expands = is_reduction ? estimates_->count(id) > estimates_->input_size(id)
                                      : estimates_->is_pairwise(id);
    if (expands && (!snapshot_.is_held_outside(id) || (saved < infinity && times(id) == 0)))
      return false;
    return estimates_->pays_to_store(id, saved, !is_reduction);
  }

  Snapshot& snapshot_;
  const Graph& graph_;
  Reused<Tables> tables_;
  std::vector<Facts>& facts_;
  std::optional<Estimates> estimates_;
  std::int64_t stored_bytes_ = 0;
};

}  // namespace

void find_fully_checked(const Graph& graph, bool with_outputs, std::vector<bool>& is_checked) {
  is_checked.assign(graph.size(), false);
  for (Id id = graph.size(); id-- > 0;) {
    const Op op = graph[id].op;
    if (with_outputs && graph[id].is(role::output)) is_checked[id] = true;
    const std::span<const Id> operands = graph.operands(id);
    for (std::size_t i = 0; i < operands.size(); ++i) {
      const bool may_drop =
          (selects(op) && i > 0) ||
          (op == Op::view && distinct_elements(graph.layout(id)) < graph.count(operands[i]));
      const bool needs_all = op == Op::take ? i == 0 : !is_pointwise(op);
      if (needs_all || (is_checked[id] && !may_drop)) is_checked[operands[i]] = true;
    }
  }
}

bool should_read_in_part(Node& node) {
  // Planning and launching for one read takes about as long as computing so many elements.
  constexpr float read_cost = 1 << 18;
  constexpr std::int64_t large = 1 << 20;
  const std::int64_t count = element_count(node.shape);
  if (count < large || node.is_materialised() ||
      (node.marks & (mark::borrows | mark::may_fail)) != 0)
    return false;
  const float times = node.times_computed.load(std::memory_order_relaxed);
  if (count > tuning::vast && (node.marks & (mark::expansion | mark::window)) != 0) return true;
  node.times_computed.store(times + read_cost / static_cast<float>(count),
                            std::memory_order_relaxed);
  return times < 1;
}

void keep_what_pays(Snapshot& snapshot, bool is_dry_run) {
  if (snapshot.find_dead()) Keeper(snapshot).run(is_dry_run);
}

}  // namespace onepass::detail::inline runtime
