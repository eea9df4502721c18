#include "ir/planner/strips.hpp"

#include <algorithm>
#include <ranges>

namespace onepass::detail::inline ir {
namespace {

bool is_in_memory(const FusionGroup& group, Id term) {
  return group.graph[term].op == Op::buffer || group.graph[term].is(role::output);
}

/// The lowest and the highest position that the first line of a layout reaches.
std::pair<Size, Size> first_line(const Layout& layout) {
  std::pair reach(layout.offset, layout.offset);
  for (std::size_t axis = 1; axis < layout.shape.size(); ++axis)
    (layout.strides[axis] < 0 ? reach.first : reach.second) +=
        (layout.shape[axis] - 1) * layout.strides[axis];
  return reach;
}

/// Whether a strip of the group is the same launch on other addresses, and as fast.
bool can_be_stripped(const FusionGroup& group, const CostModel& model) {
  if (group.shape.empty() || includes(group.inner | group.nested, 0)) return false;
  std::map<Id, Size> steps;
  for (Id term = 0; term < group.graph.size(); ++term) {
    const Op op = group.graph[term].op;
    const Layout& layout = group.terms[term].access.first;
    if ((!is_pointwise(op) && !is_fold(op)) || op == Op::check || op == Op::store) return false;
    if (op == Op::index && layout.strides[0] != 0) return false;
    if (!is_in_memory(group, term)) continue;
    const Size step = layout.strides[0];
    const auto is_longer = [&](Size other) { return magnitude(other) > magnitude(step); };
    // Every strip reads all of an array that does not move with it.
    const bool is_slower = step == 0 ? distinct_elements(layout) * size_of(group.graph[term].type) >
                                           model.scratch_bytes / 4
                                     : std::ranges::any_of(layout.strides, is_longer);
    if (is_slower || !group.terms[term].access.then.empty() ||
        steps.try_emplace(group.terms[term].array, step).first->second != step) {
      return false;
    }
  }
  return true;
}

class StripFinder {
 public:
  StripFinder(const Graph& graph, const Fusion& fusion, const CostModel& model)
      : groups_(fusion.groups), model_(model) {
    for (std::size_t number = 0; number < groups_.size(); ++number) {
      for (const Term& term : groups_[number].terms) last_user_[term.array] = number;
    }
    for (const Alias& alias : fusion.aliases) last_user_[alias.base] = SIZE_MAX;
    for (auto& [array, user] : last_user_) {
      if (array < graph.size() && graph[array].is(role::output)) user = SIZE_MAX;
    }
  }

  /// Starts from the group `last`, and takes on those before it for as long as they fit.
  std::optional<StrippedGroups> ending_at(std::size_t last) {
    if (element_count(groups_[last].shape) < tuning::least_strips * tuning::least_specialised ||
        !can_be_stripped(groups_[last], model_))
      return std::nullopt;
    halos_ = {{last, {}}};
    std::optional<StrippedGroups> best;
    Size line_bytes = 0;
    Size widest = 0;
    for (std::size_t first = last; first-- > 0;) {
      const std::optional<Halo> halo = halo_of(first, last);
      if (!halo) break;
      halos_[first] = *halo;
      widest = larger(widest, halo->last - halo->first);
      const FusionGroup& group = groups_[first];
      for (Id term = 0; term < group.graph.size(); ++term)
        line_bytes +=
            group.graph[term].is(role::output) ? group.terms[term].bytes / group.shape[0] : 0;

      const Size all_lines = groups_[last].shape[0];
      const Size line =
          element_count(select_axes(groups_[last].shape, ~groups_[last].nested)) / all_lines;
      const Size lines =
          larger(larger(model_.scratch_bytes / line_bytes, tuning::lines_for_each_of_halo * widest),
                 larger(ceil_divide(tuning::least_specialised, line), 2));
      if ((lines + widest) * line_bytes > tuning::largest_strip * model_.scratch_bytes) break;
      if (all_lines >= tuning::least_strips * lines)
        best = {first, {}, fit_lines(all_lines, lines), all_lines};
    }
    if (best) cut(*best, last);
    return best;
  }

 private:
  /// For line y of the last group, a group must compute its lines from y + `first` to y + `last`.
  struct Halo {
    Size first = 0;
    Size last = 0;
  };

  static Size fit_lines(Size all, Size most) { return ceil_divide(all, ceil_divide(all, most)); }

  /// Null unless only the groups up to `last` read the group's results, a line for each of theirs.
  [[nodiscard]] std::optional<Halo> halo_of(std::size_t number, std::size_t last) const {
    const FusionGroup& group = groups_[number];
    if (!can_be_stripped(group, model_)) return std::nullopt;
    Halo halo{INT64_MAX, INT64_MIN};
    for (Id term = 0; term < group.graph.size(); ++term) {
      if (!group.graph[term].is(role::output)) continue;
      const Term& stored = group.terms[term];
      const Size pitch = stored.access.first.strides[0];
      if (last_user_.at(stored.array) > last ||
          pitch * group.shape[0] * size_of(group.graph[term].type) != stored.bytes)
        return std::nullopt;
      for (std::size_t reader = number + 1; reader <= last; ++reader) {
        for (const Term& read : groups_[reader].terms) {
          if (read.array != stored.array) continue;
          if (read.access.first.strides[0] != pitch) return std::nullopt;
          const auto [lowest, highest] = first_line(read.access.first);
          halo = {smaller(halo.first, halos_.at(reader).first + lowest / pitch),
                  larger(halo.last, halos_.at(reader).last + highest / pitch)};
        }
      }
    }
    return halo.first <= halo.last ? std::optional(halo) : std::nullopt;
  }

  void cut(StrippedGroups& strips, std::size_t last) const {
    // By temporary: the line that its strip starts with.
    std::map<Id, Size> starts;
    for (std::size_t number = strips.first; number <= last; ++number) {
      const Halo halo = halos_.at(number);
      FusionGroup& group = strips.groups.emplace_back(groups_[number]);
      const Size all_lines = std::exchange(group.shape[0], strips.lines + halo.last - halo.first);
      for (Id id = 0; id < group.graph.size(); ++id) {
        Term& term = group.terms[id];
        if (group.graph[id].is(role::output) && number < last) {
          starts[term.array] = halo.first;
          term.bytes = term.bytes / all_lines * group.shape[0];
        }
        const auto start = starts.find(term.array);
        Layout& layout = term.access.first;
        layout.shape = group.shape;
        layout.offset +=
            (halo.first - (start != starts.end() ? start->second : 0)) * layout.strides[0];
      }
    }
  }

  const std::vector<FusionGroup>& groups_;
  const CostModel& model_;
  /// By array: the last group that has a term for it, or `SIZE_MAX` if it outlives them all.
  std::map<Id, std::size_t> last_user_;
  std::map<std::size_t, Halo> halos_;
};

}  // namespace

std::vector<StrippedGroups> find_strips(const Graph& graph, Fusion& fusion,
                                        const CostModel& model) {
  std::vector<StrippedGroups> found;
  if (model.parallelism != Parallelism::simd || fusion.groups.size() < 2) return found;
  StripFinder finder(graph, fusion, model);
  for (std::size_t last = fusion.groups.size(); last-- > 1;) {
    std::optional<StrippedGroups> strips = finder.ending_at(last);
    if (!strips) continue;
    for (FusionGroup& group :
         std::span(fusion.groups).subspan(strips->first, last - strips->first)) {
      for (Term& term : group.terms) term.cut = term.cut != Cut::none ? Cut::in_strips : Cut::none;
    }
    last = strips->first;
    found.insert(found.begin(), std::move(*strips));
  }
  return found;
}

void bind_to_strips(const FusionGroup& group, bool is_last, std::span<DraftLaunch> launches,
                    std::map<Id, Size>& temporaries) {
  std::map<Id, Size> line_bytes;
  for (Id term = 0; term < group.graph.size(); ++term) {
    if (!is_in_memory(group, term)) continue;
    line_bytes[group.terms[term].array] =
        group.terms[term].access.first.strides[0] * size_of(group.graph[term].type);
  }
  for (DraftLaunch& launch : launches) {
    for (DraftResult& result : launch.results) {
      result.is_for_each_worker = !is_last || !line_bytes.contains(result.array);
      if (!result.is_for_each_worker) continue;
      temporaries[result.array] = result.bytes = round_up(result.bytes, tuning::cache_line_bytes);
    }
    for (DraftBinding& binding : launch.bindings) {
      if (temporaries.contains(binding.array)) {
        binding.worker_bytes = temporaries[binding.array];
      } else if (line_bytes.contains(binding.array)) {
        binding.line_bytes = line_bytes[binding.array];
      }
    }
  }
}

}  // namespace onepass::detail::inline ir
