// Fusion is one walk from the outputs to the inputs. When the walk reaches a node, every group that
// wants the node is known, and at which coordinates. So recomputing the node in those groups can be
// weighed against storing it.
#include "ir/planner/fusion.hpp"

#include <algorithm>
#include <bit>
#include <map>
#include <ranges>
#include <utility>

#include "ir/planner/draft_group.hpp"
#include "ir/planner/estimates.hpp"
#include "ir/planner/nesting.hpp"
#include "ir/planner/operand_layouts.hpp"
#include "ir/planner/operand_terms.hpp"
#include "ir/planner/piece_rules.hpp"

namespace onepass::detail::inline ir {
namespace {

/// An operand that a term is waiting for.
struct Use {
  Place user;
  std::size_t operand;
  DraftTerm wanted;
};

class Fuser {
 public:
  Fuser(const Graph& graph, std::span<const Id> names, const CostModel& model,
        const std::set<Id>& overwritten)
      : graph_(graph),
        names_(names),
        model_(model),
        overwritten_(overwritten),
        has_checks_(graph.contains(Op::check)),
        estimates_(graph),
        nesting_(graph, estimates_, model),
        uses_(graph.size()),
        must_store_(graph.size(), false) {}

  Fusion run() {
    for (Id node = graph_.size(); node-- > 0;) visit(node);
    for (const Id group : producers_first(groups_))
      fusion_.groups.push_back(finish(groups_[group], graph_, names_));
    return std::move(fusion_);
  }

 private:
  DraftTerm& at(Place place) { return groups_[place.group].terms[place.term]; }

  Place add_term(Id group, DraftTerm draft) {
    extend(draft, groups_[group].shape);
    groups_[group].terms.push_back(std::move(draft));
    return {group, static_cast<Id>(groups_[group].terms.size() - 1)};
  }

  /// Makes a term for each group and access in which the node is wanted.
  std::vector<Place> make_terms(Id node) {
    std::vector<Place> places;
    for (Use& use : std::exchange(uses_[node], {})) {
      extend(use.wanted, groups_[use.user.group].shape);
      auto same = std::ranges::find_if(places, [&](Place place) {
        const DraftTerm& term = at(place);
        return place.group == use.user.group && term.origin == use.wanted.origin &&
               term.access == use.wanted.access && term.need == use.wanted.need &&
               term.indexed == use.wanted.indexed;
      });
      if (same == places.end()) same = places.insert(same, add_term(use.user.group, use.wanted));
      at(*same).is_base |= use.wanted.is_base;
      at(*same).is_read |= use.wanted.is_read;
      at(*same).depth = std::max(at(*same).depth, use.wanted.depth);
      at(*same).starts_loop |= use.wanted.starts_loop;
      at(use.user).operands[use.operand] = same->term;
    }
    return places;
  }

  void visit(Id node) {
    const std::vector<Place> places = make_terms(node);
    let_readers_go_first(places);
    if (graph_[node].operand_count == 0) return;
    const bool is_wanted = must_store_[node] || (graph_[node].is(role::output) && !aliases(node));
    Cut cut = places.empty() ? Cut::none
              : is_wanted    ? forced_cut(node, places)
                             : cut_for(node, places);
    if (!is_wanted && cut == Cut::none) {
      for (const Place place : places) compute(place);
      return;
    }
    const Place home = find_home(node, places);
    if (cut == Cut::none) cut = cut_for_result(home, places);
    at(home).is_stored = true;
    at(home).is_nested = is_stored_from_pack(home);
    compute(home);
    count_temporary(groups_[home.group].written, node);
    for (const Place place : places) {
      if (place.group == home.group) continue;
      groups_[home.group].readers.push_back(place.group);
      at(home).cut = cut;
    }
  }

  /// Has the groups that read an array run before the one that writes to it, which can then do so
  /// in place.
  void let_readers_go_first(std::span<const Place> places) {
    const auto writer =
        std::ranges::find_if(places, [&](Place place) { return at(place).is_base; });
    const auto is_elsewhere = [&](Place place) { return place.group != writer->group; };
    if (writer == places.end() || std::ranges::none_of(places, is_elsewhere)) return;
    const std::vector<bool> is_after = groups_after({&*writer, 1});
    for (const Place place : places) {
      if (is_elsewhere(place) && !is_after[place.group])
        groups_[place.group].readers.push_back(writer->group);
    }
  }

  void count_temporary(Temporaries& temporaries, Id array) const {
    if (graph_[array].is(role::output)) return;
    ++temporaries.count;
    temporaries.bytes += Cost(estimates_.count(array) * size_of(graph_[array].type));
  }

  /// Whether the node is a reduction or a small part of a temporary, and the group that computes it
  /// is small too. A loop that records such a value in each step must not store all steps first.
  bool summarises(const DraftGroup& group, Id node) {
    const Op op = graph_[node].op;
    if (op != Op::reduce && op != Op::view) return false;
    const Id operand = graph_.operands(node)[0];
    const Size count = estimates_.count(operand);
    if (op == Op::view && !is_small_part(element_count(group.shape), count)) return false;
    // The operand's other users are not known yet, so suppose that there is one.
    return is_write(graph_[operand].op) ||
           (graph_[operand].operand_count > 0 &&
            estimates_.reason_to_store(operand, 2, Cost(count)) != Cut::none);
  }

  /// Records an output as an alias if it is a view of an array that will be in memory.
  bool aliases(Id node) {
    if (graph_[node].op != Op::view) return false;
    const Alias alias = find_base(graph_, node, false);
    // A view would keep a write from taking over the memory.
    const bool is_in_the_way = estimates_.is_superseded(alias.base) &&
                               is_small_part(estimates_.count(node), estimates_.count(alias.base));
    if (alias.base == node || is_in_the_way) return false;
    must_store_[alias.base] = true;
    fusion_.aliases.push_back({names_[node], names_[alias.base], alias.layout});
    return true;
  }

  /// The reason why the node cannot be fused into its users' groups at any cost, or `Cut::none`.
  Cut forced_cut(Id node, std::span<const Place> places) {
    const Op op = graph_[node].op;
    for (const Place place : places) {
      if (at(place).is_gathered) return at(place).need;
    }
    if (is_opaque(op)) return cut_around(op);
    if (is_scatter(op)) return Cut::written;
    if (!is_fold(op)) return Cut::none;
    if (op != Op::reduce) return Cut::scan;
    if (places.size() > 1) return Cut::shared_reduction;
    return skips_checks(places[0])
               ? Cut::checked_rows
               : nesting_.fold_obstacle(groups_[places[0].group], at(places[0]));
  }

  /// Whether fusing a reduction would skip some of its rows. A bad index in any row must be an
  /// error, as it is on a target that fuses nothing.
  bool skips_checks(Place place) {
    const DraftTerm& term = at(place);
    return has_checks_ && (!term.access.then.empty() ||
                           distinct_elements(term.access.first) < estimates_.count(term.node));
  }

  /// Marks a reduction's terms as nested, if that is better than storing it.
  bool try_nesting(Id node, std::span<const Place> places) {
    Cost evaluations = 0;
    for (const Place place : places) {
      const DraftGroup& group = groups_[place.group];
      if (skips_checks(place) || !nesting_.can_nest(group, at(place))) return false;
      evaluations += nesting_.times_computed(group, at(place));
    }
    const bool is_long = estimates_.length(node) > tuning::short_axis;
    const auto shares_group = [&](Place place) {
      return std::ranges::count(places, place.group, &Place::group) > 1;
    };
    if (is_long && std::ranges::any_of(places, shares_group)) return false;
    if (!nesting_.is_worth_nesting(node, places.size(), evaluations)) return false;
    for (const Place place : places) at(place).is_nested = true;
    return true;
  }

  /// Whether the node is a small part of an array that a write is to change in place.
  [[nodiscard]] bool is_overwritten(Id node) const {
    return !overwritten_.empty() && std::ranges::any_of(graph_.operands(node), [&](Id operand) {
      return overwritten_.contains(names_[operand]) &&
             2 * estimates_.count(node) <= estimates_.count(operand);
    });
  }

  /// The reason to store the node, or `Cut::none` if its users should compute it.
  Cut cut_for(Id node, std::span<const Place> places) {
    const Op op = graph_[node].op;
    if (is_overwritten(node)) return Cut::overwritten;
    if (const Cut cut = forced_cut(node, places); cut != Cut::none || is_fold(op))
      return op == Op::reduce && cut != Cut::none && try_nesting(node, places) ? Cut::none : cut;
    const auto holds_enough = [&](Place place) {
      const DraftGroup& group = groups_[place.group];
      return group.summarised.are_enough() && summarises(group, node) &&
             !summarised_.contains({place.group, graph_.operands(node)[0]});
    };
    if (std::ranges::any_of(places, holds_enough)) return Cut::many_temporaries;
    if (is_piecewise(op))
      return model_.fuses ? pieces_.reason_to_store(node, places) : Cut::unfused_target;

    // Each layout that does not compose adds divisions to all the nodes below, as in a loop that
    // shuffles its state.
    constexpr std::size_t max_uneven = 3;
    const auto is_tangled = [&](Place place) { return at(place).access.then.size() > max_uneven; };
    if (std::ranges::any_of(places, is_tangled) && !estimates_.is_expansion(node))
      return Cut::too_many_reshapes;
    if (!model_.fuses)
      return op == Op::view || estimates_.is_expansion(node) ? Cut::none : Cut::unfused_target;

    // Storing the array under a view serves all its other views too.
    const auto is_in_box = [&](Place place) { return !at(place).origin.empty(); };
    if (op == Op::view && std::ranges::any_of(places, is_in_box)) return Cut::none;

    Cost evaluations = 0;
    for (const Place place : places) {
      // A loop over rows cannot be cut into stages, so a heavy operand is stored first.
      if (at(place).starts_loop && estimates_.is_heavy(node) && !estimates_.is_expansion(node)) {
        return Cut::heavy;
      }
      const DraftTerm& first = groups_[place.group].terms[0];
      if (groups_[place.group].inner && is_scatter(graph_[first.node].op) &&
          estimates_.cost(node) > tuning::most_scattered_cost && !estimates_.is_expansion(node)) {
        return Cut::heavy;
      }
      evaluations += nesting_.times_computed(groups_[place.group], at(place));
    }
    const bool is_reduced =
        std::ranges::all_of(places, [&](Place place) { return at(place).depth > 0; });
    return estimates_.reason_to_store(node, pieces_.count_copies(node, places), evaluations,
                                      is_reduced);
  }

  /// Why some users of a result are in a later group than the one that stores it.
  [[nodiscard]] Cut cut_for_result(Place home, std::span<const Place> places) const {
    if (!model_.fuses) return Cut::unfused_target;
    if (std::ranges::find(places, home.group, &Place::group) != places.end()) return Cut::result;
    const auto is_full = [&](Place place) { return groups_[place.group].is_full(); };
    return std::ranges::all_of(places, is_full) ? Cut::many_temporaries
                                                : Cut::result_read_otherwise;
  }

  /// Marks the groups that read, directly or not, from the groups of `places`.
  [[nodiscard]] std::vector<bool> groups_after(std::span<const Place> places) const {
    std::vector<bool> is_after(groups_.size(), false);
    std::vector<Id> stack;
    for (const Place place : places) stack.push_back(place.group);
    while (!stack.empty()) {
      const Id group = stack.back();
      stack.pop_back();
      for (const Id reader : groups_[group].readers) {
        if (!is_after[reader]) stack.push_back(reader);
        is_after[reader] = true;
      }
    }
    return is_after;
  }

  [[nodiscard]] bool is_stored_from_pack(Place place) {
    const DraftGroup& group = groups_[place.group];
    return graph_[at(place).node].op == Op::reduce &&
           nesting_.is_shared_by_rows(group, at(place)) && nesting_.can_nest(group, at(place));
  }

  /// Whether a group that wants the node anyway visits all of it, and so can store it too.
  bool can_store(Place place, std::span<const Place> places) {
    const DraftGroup& group = groups_[place.group];
    const DraftTerm& term = at(place);
    const Layout& layout = term.access.first;
    const Op op = graph_[term.node].op;
    if (is_piecewise(op) && !pieces_.has_room(group, term)) return false;
    if (!model_.fuses || term.is_gathered || !term.access.then.empty() || !term.origin.empty() ||
        is_scatter(op) || term.is_base ||
        std::ranges::count(places, place.group, &Place::group) > 1 ||
        !covers_once(layout, estimates_.count(term.node))) {
      return false;
    }
    if (is_fold(op))
      return nesting_.fold_obstacle(group, term) == Cut::none || is_stored_from_pack(place);
    if (!group.inner) return is_row_major(layout.shape, layout.strides);
    const AxisSet invariant = group.invariant(term);
    // A scan's group cannot store other results: it may go over its input more than once, and
    // beyond the length of its result.
    return group.may_reduce && (invariant == 0 || invariant == *group.inner) &&
           (moving_axes(layout.strides) & group.nested) == 0 && !estimates_.is_heavy(term.node);
  }

  /// Chooses the term that stores the node: one that a user's group has anyway, else a new term in
  /// a group of the same shape, else the first term of a new group.
  Place find_home(Id node, std::span<const Place> places) {
    if (graph_[node].op == Op::invoke) return add_invocation(node);
    if (is_sort(graph_[node].op)) {
      groups_.push_back({.shape = graph_.shape(graph_.operands(node)[0])});
      return add_term(static_cast<Id>(groups_.size() - 1), {node});
    }
    std::vector<bool> is_too_late = groups_after(places);
    const auto is_open = [&](Id group) { return !is_too_late[group] && !groups_[group].is_full(); };
    for (const Place place : places) {
      if (is_open(place.group) && !is_overwritten(node) && can_store(place, places)) return place;
    }
    for (const Place place : places) is_too_late[place.group] = true;

    const Op op = graph_[node].op;
    DraftTerm root{node, {squeezed(graph_.shape(node))}};
    if (op == Op::scan || op == Op::rolling) {
      const bool is_apart = places.empty() && !groups_.empty();
      return add_scan(std::move(root), is_apart ? Cut::scan : Cut::none);
    }
    if (is_scatter(op)) {
      const Layout written{graph_.shape(graph_.operands(node)[1]), graph_.strides(node),
                           graph_[node].payload.scatter().offset};
      root.access.first = select_axes(written, long_axes(written.shape));
      const Sizes& shape = root.access.first.shape;
      if (const AxisSet indices = all_axes(shape) & ~moving_axes(root.access.first.strides);
          indices != 0) {
        groups_.push_back({.shape = shape, .inner = indices});
        return add_term(static_cast<Id>(groups_.size() - 1), std::move(root));
      }
    }
    const Sizes shape = root.access.first.shape;
    // In a shared group, the copy might come after the write.
    if (is_overwritten(node)) {
      groups_.push_back({.shape = shape, .may_reduce = op == Op::reduce});
      return add_term(static_cast<Id>(groups_.size() - 1), std::move(root));
    }
    const bool may_reduce = op == Op::reduce || (model_.fuses && estimates_.has_reduction(node) &&
                                                 !estimates_.is_heavy(node));
    // Try only the latest groups. Older ones are mostly other steps of a loop, and run too late as
    // well.
    constexpr int most_tried = 8;
    std::vector<Id>& alike = groups_by_shape_[{{shape.begin(), shape.end()}, may_reduce}];
    Cut apart = groups_.empty() ? Cut::none
                : !model_.fuses ? Cut::unfused_target
                : groups_by_shape_.contains({{shape.begin(), shape.end()}, !may_reduce})
                    ? Cut::other_loops
                    : Cut::other_shape;
    for (const Id group : alike | std::views::reverse | std::views::take(most_tried)) {
      DraftTerm joined = root;
      extend(joined.access.first, groups_[group].shape);
      if (!model_.fuses || is_too_late[group]) continue;
      apart = obstacle_to_joining(groups_[group], joined);
      if (apart == Cut::none) return add_term(group, std::move(joined));
    }
    alike.push_back(static_cast<Id>(groups_.size()));
    groups_.push_back(
        {.shape = shape, .may_reduce = may_reduce, .apart = places.empty() ? apart : Cut::none});
    return add_term(alike.back(), std::move(root));
  }

  /// Why a group of the right shape cannot store one more result, or `Cut::none`.
  [[nodiscard]] Cut obstacle_to_joining(const DraftGroup& group, const DraftTerm& result) const {
    const Op op = graph_[result.node].op;
    if (group.is_full()) return Cut::many_temporaries;
    if (op == Op::reduce) return nesting_.fold_obstacle(group, result);
    return pieces_.has_room(group, result) ? Cut::none : Cut::many_pieces;
  }

  /// All results of one run of a subgraph share a group, which has nothing else.
  Place add_invocation(Id node) {
    const std::span<const Id> operands = graph_.operands(node);
    std::vector<Id> key(operands.begin(), operands.end());
    key.push_back(graph_[node].callee);
    key.push_back(graph_[node].roles & role::float_mode);
    const auto [entry, is_new] =
        invocations_.try_emplace(std::move(key), static_cast<Id>(groups_.size()));
    const auto is_same_result = [&](const DraftTerm& term) {
      return term.is_stored &&
             graph_[term.node].payload.call().result == graph_[node].payload.call().result;
    };
    // Two equal calls have their own results.
    if (!is_new && std::ranges::any_of(groups_[entry->second].terms, is_same_result))
      entry->second = static_cast<Id>(groups_.size());
    if (entry->second == groups_.size()) groups_.push_back({.shape = {}});
    return add_term(entry->second, {node});
  }

  /// Starts a group for a scan or rolling window. The group has the shape of the input, which is
  /// longer than the result of a rolling window.
  Place add_scan(DraftTerm root, Cut apart) {
    const Sizes input = graph_.folded_shape(root.node);
    const AxisSet axes = long_axes(input);
    const AxisSet before = axes & (graph_[root.node].folded_axes() - 1);
    root.access.first.strides = select_axes(row_major_strides(graph_.shape(root.node)), axes);
    root.step =
        element_count(select_axes(graph_.shape(root.node), graph_[root.node].folded_axes()));
    groups_.push_back({.shape = select_axes(input, axes),
                       .inner = AxisSet{1} << std::popcount(before),
                       .apart = apart});
    return add_term(static_cast<Id>(groups_.size() - 1), std::move(root));
  }

  /// Makes the group compute the term, which then waits for its operands.
  void compute(Place place) {
    DraftTerm& term = at(place);
    DraftGroup& group = groups_[place.group];
    if (summarises(group, term.node)) {
      const Id operand = graph_.operands(term.node)[0];
      if (summarised_.emplace(place.group, operand).second)
        count_temporary(group.summarised, operand);
    }
    std::vector<DraftTerm> operands = operand_terms(graph_, nesting_, group, term);
    term.is_computed = true;
    term.operands.resize(operands.size());
    for (std::size_t i = 0; i < operands.size(); ++i)
      uses_[operands[i].node].push_back({place, i, std::move(operands[i])});
  }

  const Graph& graph_;
  std::span<const Id> names_;
  const CostModel& model_;
  const std::set<Id>& overwritten_;
  const bool has_checks_;
  Estimates estimates_;
  Nesting nesting_;
  // By node:
  std::vector<std::vector<Use>> uses_;
  std::vector<bool> must_store_;

  std::vector<DraftGroup> groups_;
  std::map<std::pair<std::vector<Size>, bool>, std::vector<Id>> groups_by_shape_;
  /// Each group with each temporary that it has counted as `summarised`.
  std::set<std::pair<Id, Id>> summarised_;
  /// By operands, callee and roles.
  std::map<std::vector<Id>, Id> invocations_;
  PieceRules pieces_{graph_, estimates_, groups_};
  Fusion fusion_;
};

}  // namespace

Fusion fuse(const Graph& graph, std::span<const Id> names, const CostModel& model,
            const std::set<Id>& overwritten) {
  return Fuser(graph, names, model, overwritten).run();
}

}  // namespace onepass::detail::inline ir
