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
      if (is_worth_storing(id)) snapshot_.keep(id);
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
  Estimates& estimates() { return estimates_ ? *estimates_ : estimates_.emplace(graph_); }

  void note_demand(Id id) {
    const Op op = graph_[id].op;
    Facts& facts = facts_[id];
    facts.share = graph_[id].is(role::output) ? 1 : std::min(facts.share, 1.0F);
    for (const Id operand : graph_.operands(id)) {
      if (!snapshot_.is_pending(operand)) continue;
      const bool is_part = op == Op::view || op == Op::take;
      facts_[operand].share +=
          facts.share * (is_part ? static_cast<float>(count(id) / count(operand)) : 1);
    }
    if (is_write(op)) facts_[graph_.operands(id)[0]].is_superseded = true;
  }

  void add_up(Id id) {
    Facts& facts = facts_[id];
    const Op op = graph_[id].op;
    // The reader of a join may have to store it for itself.
    const double cost =
        op == Op::join ? tuning::store_cost + free_cost : static_cast<double>(own_cost(graph_, id));
    facts.once = cost * count(id);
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

  bool is_worth_storing(Id id) {
    const Node& node = snapshot_.node(id);
    const Facts& facts = facts_[id];
    // Another run of the loop or call would compute all of these again.
    if (node.family != nullptr) return true;
    // Stored, the latest version takes over the memory of its base. Otherwise each reader copies
    // that.
    if (is_write(node.op)) return !facts.is_superseded;
    if (is_fold(node.op) && estimates().is_worth_keeping(id, times(id) > 0)) return true;

    // A generated array is cheap to compute again, and may belong to another target.
    const bool may_raise = (node.marks & mark::unguarded) != 0 &&
                           !(graph_.contains(Op::take) && tables_->is_checked[id]);
    if (node.runs_anywhere || may_raise || (node.marks & mark::window) != 0 ||
        !snapshot_.is_held_outside(id))
      return false;
    if (facts.has_history) return true;
    if (node.op == Op::view || (node.marks & mark::expansion) != 0 ||
        stored_bytes_ > most_unasked_bytes(node.bytes()) - node.bytes())
      return false;

    // Each later step of a loop stands on its state.
    const bool is_state = facts.share == 1 && node.succession.load(std::memory_order_relaxed) ==
                                                  Node::Succession::recurring;
    const double saved = facts.foreseen - std::min(facts.once, free_cost * count(id)) * times(id);
    if (!is_state && (saved <= tuning::store_cost * count(id) + tuning::launch_cost ||
                      saved <= estimates().store_cost(id) * count(id)))
      return false;
    stored_bytes_ += node.bytes();
    return true;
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
